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

static uint64_t top_of_own_stack(const Core *core, const Thread *thread, uint64_t sp) {
  uint64_t top = top_by_anchor(core, sp, core_auxv(core, AT_RANDOM));
  return top || thread->tid == core->pid ? top
                                         : top_by_anchor(core, sp, thread->cpu.thread_pointer);
}

Range used_stack(const Core *core, const Thread *thread, uint64_t sp) {
  uint64_t top = top_of_own_stack(core, thread, sp);
  const Segment *own = core_segment_at(core, sp);
  if (!top) top = own ? sp + MIN(ON_OTHER_STACK, own->range.end - sp) : sp;
  return (Range){sp - MIN(sp, core->arch->red_zone), top};
}

/* Pointers that lead only to zeros are ignored: they are to a part of the stack that was never
 * used. */
Range interrupted_stack(const Core *core, const Thread *thread, Range other) {
  unsigned word = core->arch->platform.word_size;
  uint64_t anchor =
      thread->tid == core->pid ? core_auxv(core, AT_RANDOM) : thread->cpu.thread_pointer;
  if (other.start >= other.end ||
      top_of_own_stack(core, thread, other.start + core->arch->red_zone))
    return (Range){0};
  uint64_t start = other.start + core->arch->red_zone;
  uint64_t lowest = anchor;
  for (Cursor words = cursor_over(core_view(core, start, other.end - start)); words.left >= word;) {
    uint64_t pointer = cursor_word(&words);
    if (pointer >= lowest || !top_by_anchor(core, pointer, anchor)) continue;
    uint64_t inside = MAX(pointer, core_segment_at(core, anchor)->range.start);
    if (!bytes_are_zero(core_view(core, inside, RECORDED_PAGE_SIZE))) lowest = inside;
  }
  return lowest < anchor ? used_stack(core, thread, lowest) : (Range){0};
}
