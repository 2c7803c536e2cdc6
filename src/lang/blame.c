/* Picks the frame to blame, by the owners of a thread's frames. */
#include "coreinspect/lang/owner.h"

enum { NATIVE_FRAMES_EXAMINED = 512, RUNTIME_FRAMES_EXAMINED = 4096 };

/* In a static program, the C library's inner functions have any name, but no lines. A libc that was
 * built with lines is known by the functions that start a program or a thread. */
static bool is_linked_in_library(Position position, uint32_t end) {
  const Module *module = position.frame->site->module;
  if (position.source->file || !process_is_static(position.stack->process)) return false;
  for (uint32_t number = position_number(position) + 1; number < end; number++) {
    Position outer = position_at(position.stack, number);
    if (function_starts_thread(outer.source->function)) break;
    if (outer.frame->site->module == module && outer.source->file) return true;
  }
  return false;
}

/* The first of the frames with the best owner, among those of runtimes or the native ones. */
static uint32_t blame_among(const Classifier *classifier, FrameList list, uint32_t start,
                            bool of_runtimes) {
  uint32_t end = frame_list_length(list);
  if (!of_runtimes) end = MIN(end, start + NATIVE_FRAMES_EXAMINED);
  uint32_t best = of_runtimes ? UINT32_MAX : start;
  CodeOwner best_owner = CODE_RUNTIME;
  for (uint32_t i = start, seen = 0;
       i < end && seen < RUNTIME_FRAMES_EXAMINED && best_owner != CODE_USER; i++) {
    LogicalFrame frame = frame_list_at(list, i);
    if (of_runtimes ? !frame.runtime : frame.position.frame->found_by == FOUND_BY_SCAN) continue;
    if (!seen++) best = i;
    CodeOwner owner = frame_owner(classifier, frame);
    if (owner <= best_owner ||
        (!of_runtimes && owner == CODE_USER && is_linked_in_library(frame.position, end)))
      continue;
    best = i;
    best_owner = owner;
  }
  /* A tail call may have left no frame of the program's. What it called says more than the start.
   */
  while (!of_runtimes && best_owner == CODE_RUNTIME && best && best < end &&
         function_starts_thread(frame_list_at(list, best).position.source->function))
    best--;
  return best;
}

uint32_t stack_blame(const Classifier *classifier, const Stack *stack, uint32_t start) {
  return blame_among(classifier, native_frames(stack), start, false);
}

uint32_t thread_blame(const Classifier *classifier, const LogicalThread *thread, uint32_t start) {
  FrameList list = thread->list;
  uint32_t blamed = stack_blame(classifier, list.stack, start);
  if (!list.frames ||
      !(frame_list_at(list, frame_list_index_of(list, blamed)).roles & ROLE_INTERPRETER))
    return blamed;
  for (uint32_t number = start; number < blamed; number++)
    if (frame_owner(classifier, frame_list_at(native_frames(list.stack), number)) == CODE_LIBRARY)
      return number;
  return blamed;
}

uint32_t runtime_blame(const Classifier *classifier, FrameList list) {
  return list.frames ? blame_among(classifier, list, 0, true) : UINT32_MAX;
}
