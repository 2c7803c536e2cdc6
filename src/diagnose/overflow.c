/* A stack overflow is an access to the thread's newest frame that lies past the end of its stack.
 */
#include <signal.h>

#include "coreinspect/base/text.h"
#include "rules.h"

enum { STACK_PROBE_REACH = 64 << 10, FRAMES_EXAMINED = 3 };

/* A pointer that runs off the stack's end is far below the stack pointer. So is a probe, but that
 * is made from the stack pointer alone. */
static bool is_in_newest_frame(const Diagnosis *diag) {
  const Arch *arch = diag->process->arch;
  const MemoryOperand *operand = diag->operand;
  bool is_probe = !operand || (operand->base == (int)arch->sp && operand->index == NO_REGISTER);
  uint64_t reach = is_probe ? STACK_PROBE_REACH * (operand ? 4 : 1)
                            : arch->red_zone + 2 * NULL_PAGE * (arch->has_link_register);
  return diag->cause->address + reach >= diag->frame->sp;
}

static const Segment *find_home(const Diagnosis *diag) {
  const Stack *stack = diag->cause->stack;
  const Core *core = diag->process->core;
  const Frame *end = MIN(diag->frame + FRAMES_EXAMINED, stack_frame(stack, stack->frames->len));
  const Segment *home = NULL;
  for (const Frame *frame = diag->frame; frame < end && !home; frame++)
    home = core_writable_segment_at(core, frame->cfa ? frame->cfa : frame->sp);
  /* Without unwind information, the stack is what lies just above the stack pointer. */
  return home || stack->frames->len > 1
             ? home
             : core_writable_segment_at(core, diag->frame->sp + STACK_PROBE_REACH);
}

/* Which function was the one too many is chance; those that repeat are the bug. */
static void blame_recursion(Diagnosis *diag) {
  enum { NEWEST = 256, EXAMINED = 4096, TURNS = 8 };
  const Frame *end = frame_within(diag, EXAMINED);
  for (const Frame *frame = diag->frame; frame < MIN(end, diag->frame + NEWEST); frame++) {
    unsigned turns = 0;
    for (const Frame *other = frame; other < end && turns < TURNS; other++)
      turns += other->site == frame->site ||
               (frame->site->function_entry &&
                other->site->function_entry == frame->site->function_entry);
    if (turns < TURNS) continue;
    blame_from(diag, frame->number);
    return;
  }
}

bool rule_overflow(Diagnosis *diag) {
  const Stack *stack = diag->cause->stack;
  const Frame *frame = diag->frame;
  uint64_t address = diag->cause->address;
  const Segment *home = find_home(diag);
  if (!home || !is_in_newest_frame(diag)) return false;
  /* Since glibc 2.42 the guard is part of the stack's own mapping, where nothing else can fault. */
  bool is_in_guard = range_contains(home->range, address) && diag->signal.number == SIGSEGV &&
                     address < MAX(frame->cfa, frame->sp) + NULL_PAGE;
  bool is_past_end =
      address < home->range.start &&
      (frame->sp <= home->range.start || frame->sp - home->range.start <= 4 * STACK_PROBE_REACH);
  if (!is_in_guard && !is_past_end) return false;
  const Frame *outermost = stack_last_sure_frame(stack);
  g_autofree char *size = text_size(is_in_guard && range_contains(home->range, outermost->sp)
                                        ? outermost->sp - MIN(address, outermost->sp)
                                        : home->range.end - home->range.start);
  uint64_t own = frame->cfa > frame->sp ? frame->cfa - frame->sp : 0;
  g_autofree char *own_size = text_size(own);
  g_autofree char *depth = text_count(stack_depth(stack));
  if (own > STACK_PROBE_REACH)
    add_evidence(diag, "that is past the end of the stack: this one frame takes %s", own_size);
  else
    add_evidence(diag, "that is past the end of the stack, whose %s hold %s frames", size, depth);
  if (own <= STACK_PROBE_REACH) blame_recursion(diag);
  return conclude(diag, CAUSE_STACK_OVERFLOW, "stack overflow");
}
