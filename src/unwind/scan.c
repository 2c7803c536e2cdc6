/* Past the point where a stack cannot be followed, looks for frames by their return addresses. One
 * counts only if CFI leads on from it, and even then it may be left over from an earlier call. */
#include "walk.h"

enum {
  BYTES_SCANNED = 256 << 10,
  MAX_TRIALS = 256,
  MAX_CHAINS = 16,
  SHORTEST_CHAIN = 3,
  MAX_CHAIN_FRAMES = 1024
};

static bool is_return_address(const Process *process, uint64_t address) {
  const Module *module = process_module_at(process, address);
  uint64_t target = 0;
  return module && module->file && process_is_executable(process, address) &&
         process->arch->call_before(process_memory(process), address, &target) != CALL_NONE;
}

/* Walks on from the return address at `slot`, and keeps the frames if they make a chain. */
static bool try_chain(Stack *stack, Unwinder *unwinder, uint64_t slot, uint64_t pc) {
  const Arch *arch = stack->process->arch;
  Registers registers = {0};
  uint64_t fp = process_word_or_zero(stack->process, slot - arch->platform.word_size);
  registers_set(&registers, arch->pc, pc);
  registers_set(&registers, arch->sp, slot - arch->return_slot);
  /* If the callee kept a frame pointer, the caller's is just below. */
  if (fp > slot && arch->frame_state) registers_set(&registers, arch->fp, fp);
  guint start = stack->frames->len;
  stack_walk_from(stack, unwinder, &registers, FOUND_BY_SCAN, start + MAX_CHAIN_FRAMES);
  bool is_kept = stack->end == END_OUTERMOST ||
                 (stack->end != END_BAD_RETURN_ADDRESS && stack->end != END_NO_PROGRESS &&
                  stack->frames->len - start >= SHORTEST_CHAIN);
  for (guint i = start; i < stack->frames->len; i++)
    stack_frame(stack, i)->found_by = FOUND_BY_SCAN;
  if (!is_kept) g_array_set_size(stack->frames, start);
  return is_kept;
}

static bool add_next_chain(Stack *stack, Unwinder *unwinder, unsigned *trials) {
  const Process *process = stack->process;
  uint64_t start = 0;
  for (guint i = stack->frames->len; i-- > 0 && !core_holds(process->core, start);)
    start = stack_frame(stack, i)->sp & -process->word_size;
  const Segment *segment = core_segment_at(process->core, start);
  /* A return address above its caller's stack pointer is that of the frame itself. */
  for (uint64_t at = MAX(process->arch->return_slot + (int64_t)process->word_size, 0);
       segment && at < MIN(BYTES_SCANNED, segment->range.end - start) && *trials < MAX_TRIALS;
       at += process->word_size) {
    Cursor word = cursor_over(core_view(process->core, start + at, process->word_size));
    uint64_t pc = core_code_address(process->core, cursor_word(&word));
    if (!is_return_address(process, pc) || !debug_info_site(unwinder->info, pc - 1)->row) continue;
    ++*trials;
    if (try_chain(stack, unwinder, start + at, pc)) return true;
  }
  return false;
}

void stack_scan(Stack *stack, Unwinder *unwinder) {
  StackEnd end = stack->end;
  uint64_t bad_return_address = stack->bad_return_address;
  unsigned trials = 0;
  for (unsigned i = 0;
       i < MAX_CHAINS && stack->end != END_OUTERMOST && stack->end != END_FRAME_LIMIT; i++)
    if (!add_next_chain(stack, unwinder, &trials)) break;
  stack->end = end;
  stack->bad_return_address = bad_return_address;
}
