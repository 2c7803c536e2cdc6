/* A program that ended itself, and what it said. */
#include <signal.h>

#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/runtime/last_words.h"
#include "rules.h"

static bool is_self_inflicted(const Case *c) {
  const SignalInfo *signal = &c->signal;
  const CpuState *cpu = &c->cause->stack->thread->cpu;
  if (!signal->has_details)
    return is_called_by_runtime(c, "abort") || (!c->handler_stub && !cpu->is_blocked);
  return signal->code <= 0 && signal->sender == c->process->core->pid &&
         (c->handler_stub || !cpu->is_blocked);
}

static bool rule_assertion(Case *c, const char *message) {
  g_autoptr(GRegex) pattern =
      g_regex_new("^(?:[^:]*: )?(.+?):(\\d+): (?:.*?: )?Assertion `(.*)' failed",
                  G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(pattern, message, 0, &match)) return false;
  g_autofree char *line = g_match_info_fetch(match, 2);
  Cause *cause = c->cause;
  cause->file = g_match_info_fetch(match, 1);
  cause->line = g_ascii_strtoull(line, NULL, 10);
  cause->identity = g_match_info_fetch(match, 3);
  cause->message = g_strdup_printf("Assertion `%s' failed", cause->identity);
  if (strcmp(cause->file, "malloc.c") == 0 &&
      (is_called_by_runtime(c, "alloc") || is_called_by_runtime(c, "free")))
    return conclude(c, "heap-corruption", "heap corruption");
  return conclude(c, "assertion", "assertion failed");
}

static bool rule_glibc_message(Case *c) {
  static const char *const of_malloc[] = {"malloc",       "free(",           "realloc(",
                                          "double free",  "corrupted ",      "munmap_chunk",
                                          "mremap_chunk", "invalid fastbin", "tcache"};
  g_autofree char *message = glibc_abort_message(c->inspector);
  if (!message) return false;
  g_string_append(c->cause->detail, ": glibc stopped the program");
  if (rule_assertion(c, message)) return true;
  c->cause->message = g_strdup(g_strchomp(message));
  if (strstr(message, "stack smashing detected")) {
    cite(c,
         "the function's stack canary was overwritten, by an overrun of one of its local arrays");
    return conclude(c, "stack-corruption", "smashed stack canary");
  }
  for (size_t i = 0; i < G_N_ELEMENTS(of_malloc); i++) {
    if (!strstr(message, of_malloc[i])) continue;
    infer(c, "the allocator noticed it here; the damage may have been done earlier");
    return conclude(c, "heap-corruption", "heap corruption");
  }
  if (strstr(message, "ssertion")) return conclude(c, "assertion", "assertion failed");
  return conclude(
      c, "abort",
      strstr(message, "*** ") ? "_FORTIFY_SOURCE check failed" : "fatal error in the C library");
}

/* Needs no symbols: one of the innermost frames is in a call that the function's code leads to. */
static bool is_under(Case *c, uint64_t function) {
  enum { FRAMES = 6, MOST_INSTRUCTIONS = 200 };
  const Stack *stack = c->cause->stack;
  const Frame *end = MIN(c->frame + FRAMES, stack_last_sure_frame(stack) + 1);
  g_autoptr(GPtrArray) reached = g_ptr_array_new();
  g_ptr_array_add(reached, (void *)function);
  for (guint i = 0; i < MIN(reached->len, MOST_INSTRUCTIONS); i++) {
    Instruction next;
    if (!decode_at(c, (uint64_t)reached->pdata[i], &next)) continue;
    uint64_t after = next.address + next.length;
    for (const Frame *frame = c->frame; next.kind == INSTRUCTION_CALL && frame < end; frame++)
      if (frame->pc == after) return true;
    bool goes_on = next.kind != INSTRUCTION_JUMP && next.kind != INSTRUCTION_RETURN &&
                   next.kind != INSTRUCTION_TRAP;
    const uint64_t successors[] = {goes_on ? after : 0, next.branch_target};
    for (size_t j = 0; j < G_N_ELEMENTS(successors); j++)
      if (successors[j] && !g_ptr_array_find(reached, (void *)successors[j], NULL))
        g_ptr_array_add(reached, (void *)successors[j]);
  }
  return false;
}

/* An exception is also current inside a catch block, so std::terminate must be on the stack, or the
 * exception must show that it was called. */
static bool rule_exception(Case *c) {
  Cause *cause = c->cause;
  if (is_called_by_runtime(c, "__cxa_pure_virtual")) {
    infer(c, "the object is being constructed or destroyed, or has been destroyed");
    return conclude(c, "abort", "call of a pure virtual function");
  }
  bool is_terminating =
      is_called_by_runtime(c, "terminate") || is_called_by_runtime(c, "__cxa_throw") ||
      is_called_by_runtime(c, "rethrow") || is_called_by_runtime(c, "__gxx_personality");
  CxxException exception;
  if (!cxx_current_exception(c->inspector, cause->stack->thread, &exception))
    return is_terminating && conclude(c, "abort",
                                      is_called_by_runtime(c, "throw")
                                          ? "std::terminate, for an exception that cannot be read"
                                          : "std::terminate without an exception");
  cause->exception = g_strdup(exception.type);
  /* The program dealt with a caught one, and never meant its text to be seen. */
  if (!is_terminating && !exception.found_no_handler && !is_under(c, exception.terminate_handler)) {
    g_free(exception.what);
    cite(c, "the thread was handling a %s", exception.type);
    return false;
  }
  cause->message = exception.what;
  cause->identity = name_normalize(exception.type);
  g_string_append(cause->detail, ": std::terminate was called");
  if (exception.is_rethrown || is_called_by_runtime(c, "rethrow"))
    cite(c, "it was rethrown here; the frames that first threw it are gone");
  else if (is_terminating && (!is_called_by_runtime(c, "__cxa_throw") ||
                              is_called_by_runtime(c, "__gxx_personality")))
    infer(c, "it reached a noexcept function or a destructor");
  return conclude(c, "uncaught-exception", "uncaught %s", exception.type);
}

bool rule_abort(Case *c) {
  if (c->cause->signal != SIGABRT || !is_self_inflicted(c)) return false;
  if (rule_glibc_message(c) || rule_exception(c)) return true;
  g_string_append(c->cause->detail, ": the program aborted itself");
  if (is_called_by_runtime(c, "__stack_chk_fail"))
    return conclude(c, "stack-corruption", "smashed stack canary");
  if (is_called_by_runtime(c, "assert")) return conclude(c, "assertion", "assertion failed");
  return conclude(c, "abort", "abort");
}

bool rule_panic(Case *c) {
  Cause *cause = c->cause;
  bool is_deliberate = cause->signal == SIGABRT
                           ? is_self_inflicted(c)
                           : c->has_instruction && c->instruction.kind == INSTRUCTION_TRAP;
  bool is_named = is_called_by_runtime(c, "::panicking::") || is_called_by_runtime(c, "rust_panic");
  bool has_names = position_at(cause->stack, cause->blamed).source->function;
  RustPanic panic = {0};
  if (!is_deliberate || (has_names && !is_named) ||
      (!rust_find_panic(c->process, c->frame->sp, &panic) && !is_named))
    return false;
  cause->message = panic.text;
  cause->file = panic.file;
  cause->line = panic.line;
  g_string_append(cause->detail, ": a Rust panic aborted the program");
  if (panic.file)
    (is_named ? cite : infer)(c, "panicked at %s:%u:%u", panic.file, panic.line, panic.column);
  /* Without symbols, every panic has the same innermost frames. */
  if (!is_named) cause->identity = g_strdup_printf("%s:%u", panic.file, panic.line);
  return conclude(c, "panic", "panic");
}
