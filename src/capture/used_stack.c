#include "used_stack.h"

#include "coreinspect/image/source.h"

enum { ON_OTHER_STACK = 64 << 10, ABOVE_ANCHOR = 256 << 10, LARGEST_OVERSHOOT = 8 << 20 };

/* The end of the stack near whose top `anchor` lies, if `sp` is on it or has overflowed it. */
static uint64_t top_by_anchor(const Core *core, uint64_t sp, uint64_t anchor) {
  const Segment *stack = core_writable_segment_at(core, anchor);
  const Segment *own = core_writable_segment_at(core, sp);
  if (!stack || sp > anchor || (own ? own != stack : sp + LARGEST_OVERSHOOT < stack->range.start))
    return 0;
  /* Stacks without guard mappings between them form one segment. */
  return stack->range.end - anchor <= ABOVE_ANCHOR ? stack->range.end : anchor + RECORDED_PAGE_SIZE;
}

Range used_stack(const Core *core, const Thread *thread, uint64_t sp) {
  uint64_t top = top_by_anchor(core, sp, core_auxv(core, AT_RANDOM));
  if (!top && thread->tid != core->pid) top = top_by_anchor(core, sp, thread->cpu.thread_pointer);
  const Segment *own = core_segment_at(core, sp);
  if (!top) top = own ? sp + MIN(ON_OTHER_STACK, own->range.end - sp) : sp;
  return (Range){sp - MIN(sp, core->arch->red_zone), top};
}
