#include "coreinspect/lang/native/last_words.h"
#include "rules.h"

bool read_rust_panic(Diagnosis *diag) {
  Cause *cause = diag->cause;
  bool is_named =
      is_called_by_runtime(diag, "::panicking::") || is_called_by_runtime(diag, "rust_panic");
  bool has_names = position_at(cause->stack, cause->blamed).source->function;
  RustPanic panic = {0};
  if ((has_names && !is_named) ||
      (!rust_find_panic(diag->process, diag->frame->sp, &panic) && !is_named))
    return false;
  cause->message = panic.text;
  cause->file = panic.file;
  cause->line = panic.line;
  g_string_append(cause->detail, ": a Rust panic aborted the program");
  if (panic.file)
    (is_named ? add_evidence : add_inference)(diag, "panicked at %s:%u:%u", panic.file, panic.line,
                                              panic.column);
  /* Without symbols, every panic has the same innermost frames. */
  if (!is_named) cause->identity = g_strdup_printf("%s:%u", panic.file, panic.line);
  return conclude(diag, CAUSE_PANIC, "panic");
}
