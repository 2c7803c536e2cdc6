#include <signal.h>

#include "builder.h"
#include "coreinspect/base/text.h"

json_t *build_crash(Builder *builder) {
  const SignalInfo *signal = &builder->process->core->signal;
  const Stack *stack = builder->stacks->pdata[0];
  const SourceFrame *top = stack_frame(stack, 0)->site->frames;
  bool is_snapshot = signal->number == 0 || signal->number == SIGSTOP;
  g_autofree char *name = is_snapshot ? NULL : signal_name(signal->number);
  g_autoptr(GString) summary = g_string_new(is_snapshot ? "snapshot" : name);
  if (top->function) g_string_append_printf(summary, " in %s", top->function);
  if (top->file && top->line)
    g_string_append_printf(summary, " (%s:%u)", path_basename(top->file), top->line);

  json_t *crash = json_object();
  put(crash, "signal", builder_text(builder, name));
  put(crash, "tid", json_integer(stack->thread->tid));
  put(crash, "kind", json_string(is_snapshot ? "snapshot" : "unknown"));
  put(crash, "address",
      signal_info_has_address(signal) ? builder_address(builder, signal->address) : json_null());
  put(crash, "summary", builder_text(builder, summary->str));
  put(crash, "message", json_null());
  return crash;
}
