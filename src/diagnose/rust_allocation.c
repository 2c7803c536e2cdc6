/* Rust does not panic when an allocation fails: a hook prints its size, and the program aborts. */
#include "statement.h"

enum { FRAMES_TO_HOOK = 4, MOST_FRAMES = 12, INSTRUCTIONS_SKIMMED = 64, LARGEST_ALIGNMENT = 4096 };

static bool is_at_words(const Process *process, uint64_t address) {
  static const char words[] = "memory allocation of ";
  uint8_t bytes[sizeof words];
  /* A newer format has the length first. */
  return !process_read(process, address, bytes, sizeof bytes) &&
         memmem(bytes, sizeof bytes, words, strlen(words));
}

static uint64_t address_taken_by(CodeReader *code, const Instruction *step) {
  if (step->kind == INSTRUCTION_CALL) return code_destination(code, step);
  return step->kind == INSTRUCTION_OFFSET && step->source == NO_REGISTER ? step->constant : 0;
}

static bool is_hook(Diagnosis *diag, uint64_t function) {
  Instruction next = {function, .length = 0};
  for (int i = 0; i < INSTRUCTIONS_SKIMMED && next.kind != INSTRUCTION_RETURN &&
                  code_decode(diag->code, next.address + next.length, &next);
       i++) {
    uint64_t address = address_taken_by(diag->code, &next);
    if (is_at_words(diag->process, address) ||
        is_at_words(diag->process, process_word_or_zero(diag->process, address)))
      return true;
  }
  return false;
}

/* Without symbols, the function that aborts is known by the hook that it has run. */
static bool has_run_hook(Diagnosis *diag, const Frame *frame) {
  enum { LARGEST = 40 };
  const Routine *routine =
      frame->site->frames->function ? NULL : routine_of(diag->code, frame->site);
  if (!routine || routine->instructions->len > LARGEST) return false;
  FOR_EACH_ELEMENT (const Instruction, step, routine->instructions)
    if (is_hook(diag, address_taken_by(diag->code, step))) return true;
  return false;
}

/* The size and the alignment are passed on together, in an order that differs between releases. */
static uint64_t size_passed_by(Diagnosis *diag, const Frame *frame) {
  Statement call;
  uint64_t pair[2];
  read_statement(diag, frame, &call);
  if (!call.trace.count || !trace_argument(&call.trace, 0, 0, &pair[0]) ||
      !trace_argument(&call.trace, 0, 1, &pair[1]))
    return 0;
  uint64_t alignment = MIN(pair[0], pair[1]);
  uint64_t size = MAX(pair[0], pair[1]);
  return alignment && alignment <= LARGEST_ALIGNMENT && !(alignment & (alignment - 1)) &&
                 !(size % alignment) && !process_is_mapped(diag->process, size)
             ? size
             : 0;
}

bool read_rust_allocation_failure(Diagnosis *diag) {
  Cause *cause = diag->cause;
  const Frame *last = MIN(stack_last_sure_frame(cause->stack), diag->frame + 2 * MOST_FRAMES);
  const Frame *frame = diag->frame;
  while (frame < last && frame->site->module && module_is_runtime(frame->site->module)) frame++;
  bool has_failed =
      is_called_by_runtime(diag, "rust_oom") || is_called_by_runtime(diag, "alloc_error");
  for (const Frame *end = MIN(frame + FRAMES_TO_HOOK, last); !has_failed && frame < end; frame++)
    has_failed = has_run_hook(diag, frame);
  if (!has_failed) return false;
  uint64_t size = 0;
  for (; frame < last; frame++) {
    if (!size) size = size_passed_by(diag, frame);
    if (!function_never_returns(diag->code, frame->site->address)) break;
  }
  if (!frame->site->frames->function) blame_from(diag, frame->number);
  cause->message =
      size ? g_strdup_printf("memory allocation of %" G_GUINT64_FORMAT " bytes failed", size)
           : g_strdup("memory allocation failed");
  if (size) add_inference(diag, "the size is the one that was passed to Rust's handler");
  g_string_append(cause->detail, ": Rust aborts when an allocation fails");
  return conclude(diag, CAUSE_OUT_OF_MEMORY, "out of memory");
}
