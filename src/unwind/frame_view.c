#include "coreinspect/unwind/frame_view.h"

#include "coreinspect/debuginfo/calls.h"

/* An argument that a recursion passes on unchanged is chased through each of its frames. */
enum { MAX_CALLERS_ASKED = 64 };

static Absence entry_value(const FrameContext *context, EntryKey key, WideWord *value) {
  const FrameView *view = (const FrameView *)context;
  const Stack *stack = view->stack;
  const Frame *frame = view->frame;
  if (frame_was_interrupted(frame) && frame->pc == frame->site->function_entry && !key.parameter &&
      !key.is_dereferenced && registers_has(&view->registers, key.register_number)) {
    *value = view->registers.value[key.register_number];
    return PRESENT;
  }
  if (frame == stack_frame(stack, stack->frames->len - 1)) return ABSENT_OPTIMIZED_OUT;
  if (view->depth == MAX_CALLERS_ASKED) return ABSENT_OPTIMIZED_OUT;
  const Frame *caller = frame + 1;
  const CallSite *call =
      call_site_at(caller->site, caller->pc, caller->found_by == FOUND_BY_TAIL_CALL);
  if (!call || frame_was_interrupted(caller) || caller->found_by == FOUND_BY_SCAN)
    return ABSENT_OPTIMIZED_OUT;
  FrameView outer;
  frame_view_init(&outer, stack, caller);
  outer.depth = view->depth + 1;
  /* The proofs come last, because they may need the units of other functions. */
  Absence absence = call_site_argument(call, key, &outer.context, value);
  return absence || !call_site_enters(call, &outer.context, frame->site) ||
                 function_may_reenter(frame->site)
             ? ABSENT_OPTIMIZED_OUT
             : PRESENT;
}

static bool spared_register(const FrameContext *context, unsigned number, uint64_t *value) {
  const FrameView *view = (const FrameView *)context;
  const Frame *inner = view->frame;
  if (register_bit(number) & context->process->arch->callee_saved ||
      inner->found_by != FOUND_BY_CFI)
    return false;
  while (!frame_was_interrupted(inner) && view->frame - inner < MAX_CALLERS_ASKED) inner--;
  Registers registers;
  frame_registers(view->stack, inner, &registers);
  *value = registers_has(&registers, number) ? registers.value[number] : 0;
  return registers_has(&registers, number);
}

static Bytes vector_registers_of(FrameView *view) {
  const Process *process = view->stack->process;
  const Frame *frame = view->frame;
  if (frame->found_by == FOUND_BY_CONTEXT) return view->stack->thread->vector_registers;
  size_t size = (size_t)process->arch->vector_register_count * ARCH_VECTOR_SIZE;
  uint64_t area = size && frame->found_by == FOUND_BY_SIGNAL
                      ? process->arch->signal_vector_area(process_memory(process), frame[-1].sp)
                      : 0;
  if (!area || process_read(process, area, view->vector_registers, size)) return (Bytes){0};
  return (Bytes){view->vector_registers, size, process->arch->platform};
}

void frame_view_init(FrameView *view, const Stack *stack, const Frame *frame) {
  view->stack = stack;
  view->frame = frame;
  view->depth = 0;
  frame_registers(stack, frame, &view->registers);
  view->context = (FrameContext){
      .process = stack->process,
      .registers = &view->registers,
      .vector_registers = vector_registers_of(view),
      .cfa = frame->cfa,
      .scope = frame->site->frames->scope,
      .spared_register = spared_register,
      .entry_value = entry_value,
  };
}
