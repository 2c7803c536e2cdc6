/* Rust does not panic when an allocation fails: a hook prints its size, and the program aborts. */
#include "statement.h"

enum { FRAMES_TO_HOOK = 4, MOST_FRAMES = 12, LARGEST_ALIGNMENT = 4096 };

static bool is_at_words(Diagnosis *diag, uint64_t address) {
  static const char words[] = "memory allocation of ";
  uint8_t bytes[sizeof words];
  /* A newer format has the length first. */
  return !process_read(diag->process, address, bytes, sizeof bytes) &&
         memmem(bytes, sizeof bytes, words, strlen(words));
}

/* Asks of each address that a small function has, and of the word there. */
static bool refers_to(Diagnosis *diag, uint64_t function,
                      bool (*is_wanted)(Diagnosis *, uint64_t)) {
  enum { LARGEST = 1024 };
  const Module *module = process_module_at(diag->process, function);
  Range range = module ? module_unwind_range(module, function) : (Range){0, 0};
  g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  if (!range.end || range.end - range.start > LARGEST) return false;
  routine_list_addresses(routine_of(diag->code, &(Site){.address = function}), addresses);
  FOR_EACH_ELEMENT (const uint64_t, address, addresses)
    if (is_wanted(diag, *address) || is_wanted(diag, process_word_or_zero(diag->process, *address)))
      return true;
  return false;
}

static bool is_hook(Diagnosis *diag, uint64_t function) {
  return refers_to(diag, function, is_at_words);
}

/* Without symbols, the function that aborts is known by the hook that it has run. */
static bool has_run_hook(Diagnosis *diag, const Frame *frame) {
  return !frame->site->frames->function &&
         function_never_returns(diag->code, frame->site->address) &&
         refers_to(diag, frame->site->address, is_hook);
}

/* The size and the alignment are passed on together, in an order that differs between releases. */
static uint64_t size_passed_by(Diagnosis *diag, const Frame *frame) {
  uint64_t pair[2];
  if (!argument_passed_by(diag, frame, 0, &pair[0]) ||
      !argument_passed_by(diag, frame, 1, &pair[1]))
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
  const Frame *last = frame_within(diag, 2 * MOST_FRAMES);
  const Frame *frame = diag->frame;
  while (frame < last && frame_is_of_libc(frame)) frame++;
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
  if (!may_show_number(diag->facts, size)) size = 0;
  cause->message =
      size ? g_strdup_printf("memory allocation of %" G_GUINT64_FORMAT " bytes failed", size)
           : g_strdup("memory allocation failed");
  if (size) add_inference(diag, "the size is the one that was passed to Rust's handler");
  g_string_append(cause->detail, ": Rust aborts when an allocation fails");
  return conclude(diag, CAUSE_OUT_OF_MEMORY, "out of memory");
}
