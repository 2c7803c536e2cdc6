#include "walk.h"

Stack *stack_of_task(DebugInfo *info, const Thread *task, FoundBy found_by) {
  Unwinder unwinder = {.info = info};
  Stack *stack = stack_create(info, task);
  stack_walk_from(stack, &unwinder, &task->cpu.registers, found_by, STACK_MAX_FRAMES);
  unwinder_clear(&unwinder);
  FOR_EACH_ELEMENT (Frame, frame, stack->frames) debug_info_describe(info, frame->site);
  stack_number_frames(stack);
  return stack;
}
