#include "coreinspect/base/text.h"
#include "coreinspect/lang/native/last_words.h"
#include "statement.h"

/* The code that panics passes its own place, which finds its frame where no symbol does. */
static void blame_place(Diagnosis *diag, const RustPanic *panic) {
  enum { MOST_FRAMES = 24 };
  const Frame *last = frame_within(diag, MOST_FRAMES);
  const Frame *found = NULL;
  for (const Frame *frame = diag->frame; frame <= last; frame++) {
    const Routine *routine = NULL;
    const Instruction *call = frame_step(diag, frame, &routine);
    g_autoptr(GArray) statements =
        call ? read_statements(diag, routine, call, &(Registers){0}) : NULL;
    for (guint i = 0; statements && i < statements->len; i++) {
      const Statement *said = &g_array_index(statements, Statement, i);
      if (said->line == panic->line && said->column == panic->column) found = frame;
    }
    if (found) break;
  }
  if (found) blame_from(diag, found->number);
}

bool read_rust_panic(Diagnosis *diag) {
  Cause *cause = diag->cause;
  bool is_named =
      is_called_by_runtime(diag, "::panicking::") || is_called_by_runtime(diag, "rust_panic");
  bool has_names = position_at(cause->stack, cause->blamed).source->function;
  RustPanic panic = {0};
  if ((has_names && !is_named) ||
      (!rust_find_panic(diag->process, diag->frame->sp, &panic) && !is_named))
    return false;
  if (!is_named) blame_place(diag, &panic);
  cause->message = panic.text;
  cause->file = panic.file;
  cause->line = panic.line;
  g_string_append(cause->detail, ": a Rust panic aborted the program");
  if (panic.file)
    (is_named ? add_evidence : add_inference)(diag, "panicked at %s:%u:%u", panic.file, panic.line,
                                              panic.column);
  /* The column outlasts shifted lines. A place in std moves with each release. */
  if (panic.file && !file_is_toolchains(panic.file)) {
    cause->column = panic.column;
    cause->identity = g_strdup_printf("%s %u", path_basename(panic.file), panic.column);
  } else if (panic.text) {
    cause->identity = g_strndup(panic.text, strcspn(panic.text, G_CSET_DIGITS ":`\"'"));
  }
  return conclude(diag, CAUSE_PANIC, "panic");
}
