#include "tail_calls.h"
#include "walk.h"

Stack *stack_create(DebugInfo *info, const Thread *thread) {
  Stack *stack = g_new0(Stack, 1);
  stack->process = debug_info_process(info);
  stack->info = info;
  stack->thread = thread;
  stack->frames = g_array_new(FALSE, FALSE, sizeof(Frame));
  stack->register_pool = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  return stack;
}

Stack *stack_walk_thread(Unwinder *unwinder, guint thread, guint limit) {
  const Core *core = debug_info_process(unwinder->info)->core;
  Stack *stack = stack_create(unwinder->info, &g_array_index(core->threads, Thread, thread));
  stack_walk_from(stack, unwinder, &stack->thread->cpu.registers, FOUND_BY_CONTEXT, limit);
  return stack;
}

void stack_destroy(Stack *stack) {
  g_array_unref(stack->frames);
  g_array_unref(stack->register_pool);
  g_free(stack);
}

void stack_number_frames(Stack *stack) {
  uint32_t number = 0;
  for (guint i = 0; i < stack->frames->len; i++) {
    stack_frame(stack, i)->number = number;
    number += stack_frame(stack, i)->site->frame_count;
  }
}

GPtrArray *stacks_walk(DebugInfo *info, guint first, guint end) {
  GPtrArray *stacks = g_ptr_array_new_full(end - first, (GDestroyNotify)stack_destroy);
  Unwinder unwinder = {.info = info};
  for (guint i = first; i < end; i++) {
    Stack *stack = stack_walk_thread(&unwinder, i, STACK_MAX_FRAMES);
    stack_scan(stack, &unwinder);
    g_ptr_array_add(stacks, stack);
  }
  unwinder_clear(&unwinder);
  return stacks;
}

GPtrArray *stacks_describe(GPtrArray *stacks, DebugInfo *info, const ModuleWork *work) {
  debug_info_describe_all(info, work);
  stacks_add_tail_calls(stacks, info);
  for (guint i = 0; i < stacks->len; i++) stack_number_frames(stacks->pdata[i]);
  return stacks;
}

Frame *stack_last_sure_frame(const Stack *stack) {
  Frame *frame = stack_frame(stack, stack->frames->len - 1);
  while (frame->found_by == FOUND_BY_SCAN) frame--;
  return frame;
}

uint32_t stack_depth(const Stack *stack) {
  const Frame *last = stack_frame(stack, stack->frames->len - 1);
  return last->number + last->site->frame_count;
}

static int compare_number(const void *key, const void *element) {
  uint32_t number = *(const uint32_t *)key;
  const Frame *frame = element;
  return (number >= frame->number + frame->site->frame_count) - (number < frame->number);
}

Frame *stack_frame_numbered(const Stack *stack, uint32_t number) {
  return bsearch(&number, stack->frames->data, stack->frames->len, sizeof(Frame), compare_number);
}

/* A set is stored as its mask and then its known values. The pc and sp are in the Frame, so the
 * frames of a recursion that leaves the other registers alone share one set. */
uint32_t stack_store_registers(Stack *stack, const Registers *registers) {
  const Arch *arch = stack->process->arch;
  uint64_t packed[1 + ARCH_MAX_REGISTERS];
  guint count = 0;
  packed[count++] = registers->known;
  for (uint64_t left = registers->known & ~(register_bit(arch->pc) | register_bit(arch->sp)); left;
       left &= left - 1)
    packed[count++] = registers->value[__builtin_ctzll(left)];

  GArray *pool = stack->register_pool;
  uint32_t last = stack->frames->len ? stack_frame(stack, stack->frames->len - 1)->registers : 0;
  if (pool->len - last == count &&
      memcmp(&g_array_index(pool, uint64_t, last), packed, count * sizeof *packed) == 0)
    return last;
  g_array_append_vals(pool, packed, count);
  return pool->len - count;
}

void frame_registers(const Stack *stack, const Frame *frame, Registers *registers) {
  const Arch *arch = stack->process->arch;
  const uint64_t *packed = &g_array_index(stack->register_pool, uint64_t, frame->registers);
  registers->known = frame->found_by == FOUND_BY_TAIL_CALL ? 0 : *packed++;
  for (uint64_t left = registers->known; left; left &= left - 1) {
    unsigned number = __builtin_ctzll(left);
    registers->value[number] = number == arch->pc   ? frame->pc
                               : number == arch->sp ? frame->sp
                                                    : *packed++;
  }
}

const char *found_by_name(FoundBy found_by) {
  static const char *const names[] = {
      [FOUND_BY_CONTEXT] = "context",     [FOUND_BY_CFI] = "cfi",
      [FOUND_BY_SIGNAL] = "signal",       [FOUND_BY_FRAME_POINTER] = "frame-pointer",
      [FOUND_BY_LINK] = "link",           [FOUND_BY_TAIL_CALL] = "tail-call",
      [FOUND_BY_SCAN] = "scan",           [FOUND_BY_SWITCH] = "stack-switch",
      [FOUND_BY_INTERRUPT] = "interrupt",
  };
  return names[found_by];
}

const char *stack_end_name(StackEnd end) {
  static const char *const names[] = {
      [END_OUTERMOST] = "outermost",
      [END_NO_UNWIND_INFO] = "no-unwind-info",
      [END_FILE_MISSING] = "file-missing",
      [END_WRONG_BUILD] = "wrong-build",
      [END_TRUNCATED] = "truncated",
      [END_NOT_DUMPED] = "not-dumped",
      [END_BAD_STACK_POINTER] = "bad-stack-pointer",
      [END_BAD_RETURN_ADDRESS] = "bad-return-address",
      [END_NO_PROGRESS] = "no-progress",
      [END_FRAME_LIMIT] = "frame-limit",
  };
  return names[end];
}
