#include "without_cfi.h"

#include "code_paths.h"
#include "coreinspect/image/symbols.h"
#include "link_paths.h"

enum {
  MAX_PUSHED_WORDS = 64,
  /* How far into a function of unknown size a direct call's target may lie before the pc. */
  UNNAMED_FUNCTION_REACH = 4096,
};

static uint64_t function_start(const Frame *frame) {
  Symbol symbol;
  const Site *site = frame->site;
  /* A cold part runs in a frame that its function set up elsewhere. */
  return site->module && module_symbol_at(site->module, site->address, SYMBOL_CODE, &symbol) &&
                 !strstr(symbol.name, ".cold")
             ? symbol.address
             : 0;
}

/* Also takes any signature off the caller's pc. */
static CallKind call_that_led_here(const Process *process, Registers *caller, uint64_t *target) {
  uint64_t return_address = core_code_address(process->core, caller->value[process->arch->pc]);
  registers_set(caller, process->arch->pc, return_address);
  MemoryReader memory = process_memory(process);
  if (process->arch->is_signal_return(memory, return_address)) return CALL_INDIRECT;
  if (!process_is_executable(process, return_address - 1)) return CALL_NONE;
  return process->arch->call_before(memory, return_address, target);
}

/* The caller's registers for a function that has pushed `depth` words and nothing else. */
static bool take_link(const Process *process, const Registers *callee, unsigned depth,
                      Registers *caller) {
  const Arch *arch = process->arch;
  *caller = *callee;
  if (arch->has_link_register) {
    caller->known &= (arch->callee_saved & ~register_bit(arch->link)) | register_bit(arch->sp);
    registers_set(caller, arch->pc, callee->value[arch->link]);
    return !depth && registers_has(callee, arch->link) &&
           core_code_address(process->core, callee->value[arch->link]) != callee->value[arch->pc];
  }
  /* What was pushed was saved in order to be overwritten. The frame pointer is kept, because code
   * that has no CFI can only be walked at all if it leaves that register to frames. */
  caller->known &= depth ? register_bit(arch->fp) : arch->callee_saved;
  uint64_t slot = callee->value[arch->sp] + depth * process->word_size;
  registers_set(caller, arch->sp, slot + process->word_size);
  caller->known |= register_bit(arch->pc);
  return !process_read_word(process, slot, &caller->value[arch->pc]);
}

static bool follow_chain(const Process *process, uint64_t fp, Registers *caller) {
  const Arch *arch = process->arch;
  uint64_t next = 0;
  if (arch->chain == CHAIN_NONE || process_read_word(process, fp, &next)) return false;
  uint64_t sp = arch->chain == CHAIN_BACK ? next : fp + 2 * process->word_size;
  caller->known = register_bit(arch->pc);
  registers_set(caller, arch->fp, next);
  registers_set(caller, arch->sp, sp);
  return !process_read_word(process, sp + arch->return_slot, &caller->value[arch->pc]);
}

/* A function that has no frame of its own has its return address at the top of the stack, or under
 * what it pushed. Down there only a direct call to this very function is proof. */
static bool step_by_link(const Process *process, const Frame *frame, uint64_t function,
                         const Registers *registers, Registers *caller) {
  bool has_run = frame->site->is_executable;
  unsigned limit = function ? MAX_PUSHED_WORDS : 1;
  for (unsigned depth = 0; depth < limit; depth++) {
    if (!take_link(process, registers, depth, caller)) break;
    uint64_t target = 0;
    CallKind call = call_that_led_here(process, caller, &target);
    if (call == CALL_DIRECT && target == function) return true;
    if (call == CALL_NONE || depth > 0 || !frame_was_interrupted(frame)) continue;
    /* Arm returns by popping the pc, which leaves an earlier call's address in the link register.
     */
    if (!has_run && call == CALL_DIRECT && process->arch->has_link_register && frame->pc &&
        core_code_address(process->core, process_word_or_zero(
                                             process, frame->sp - process->word_size)) == frame->pc)
      break;
    /* The call may have gone through the PLT or a tail call, so its target need not be here. */
    if (!has_run || function || call == CALL_INDIRECT) return true;
    if (call == CALL_DIRECT && frame->pc - target < UNNAMED_FUNCTION_REACH) return true;
  }
  return false;
}

static bool is_generated_code(const Process *process, uint64_t address) {
  const Module *module = process_module_at(process, address);
  return process_is_executable(process, address) && (!module || module->is_generated);
}

/* A JVM's interpreter pushes its return addresses and jumps, so no call stands before them. */
static bool may_return_to(const Process *process, const Frame *frame, Registers *caller) {
  uint64_t target = 0;
  return call_that_led_here(process, caller, &target) != CALL_NONE ||
         (is_generated_code(process, frame->pc) &&
          is_generated_code(process, caller->value[process->arch->pc]));
}

static bool step_by_frame_pointer(const Process *process, const Frame *frame,
                                  const Registers *registers, Registers *caller) {
  const Arch *arch = process->arch;
  if (!registers_has(registers, arch->fp)) return false;
  uint64_t fp = registers->value[arch->fp];
  /* After an overflow the stack pointer is just below its segment. */
  const Segment *own = core_writable_segment_at(process->core, frame->sp);
  bool is_on_stack = !own || range_contains(own->range, fp);
  return fp >= frame->sp && fp % process->word_size == 0 && is_on_stack &&
         follow_chain(process, fp, caller) && may_return_to(process, frame, caller);
}

bool step_by_code(const Process *process, Unwinder *unwinder, Frame *frame,
                  const Registers *registers, Registers *caller, FoundBy *found_by) {
  if (!step_by_link_paths(process, unwinder, frame, function_start(frame), registers, caller))
    return false;
  *found_by = FOUND_BY_LINK;
  frame->cfa = caller->value[process->arch->sp] + process->arch->cfa_bias;
  return true;
}

/* Without a frame record, a function that has made a call has a frame, and any other may have. */
static FrameState find_frame_state(const Process *process, const Frame *frame, uint64_t function) {
  if (!frame->site->is_executable) return FRAME_NOT_LINKED;
  if (!process->arch->frame_state)
    return frame_was_interrupted(frame) ? FRAME_NOT_LINKED : FRAME_LINKED;
  return process->arch->frame_state(process_memory(process), function, frame->pc,
                                    frame_was_interrupted(frame));
}

bool step_without_cfi(const Process *process, Unwinder *unwinder, Frame *frame,
                      const Registers *registers, Registers *caller, FoundBy *found_by) {
  const Arch *arch = process->arch;
  uint64_t function = function_start(frame);
  if (!arch->frame_state && frame->site->is_executable &&
      step_by_code(process, unwinder, frame, registers, caller, found_by))
    return true;
  FrameState state = find_frame_state(process, frame, function);
  bool has_code = state != FRAME_LINKED && frame->site->is_executable && !arch->has_link_register;
  if ((has_code &&
       step_by_code_paths(process, unwinder_decoder(unwinder), function, registers, caller)) ||
      (state != FRAME_LINKED && step_by_link(process, frame, function, registers, caller)))
    *found_by = FOUND_BY_LINK;
  else if (state != FRAME_NOT_LINKED && step_by_frame_pointer(process, frame, registers, caller))
    *found_by = FOUND_BY_FRAME_POINTER;
  else
    return false;
  frame->cfa = caller->value[arch->sp] + arch->cfa_bias;
  return true;
}
