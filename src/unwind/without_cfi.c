#include "without_cfi.h"

#include "code_paths.h"
#include "coreinspect/image/symbols.h"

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

/* A function that has no frame of its own has its return address at the top of the stack, or under
 * what it pushed. Down there only a direct call to this very function is proof. */
static bool step_by_link(const Process *process, const Frame *frame, uint64_t function,
                         const Registers *registers, Registers *caller) {
  bool has_run = frame->site->is_executable;
  unsigned limit = function ? MAX_PUSHED_WORDS : 1;
  for (unsigned depth = 0; depth < limit; depth++) {
    if (!process->arch->step_by_link(process_memory(process), registers, depth, caller)) break;
    uint64_t target = 0;
    CallKind call = call_that_led_here(process, caller, &target);
    if (call == CALL_DIRECT && target == function) return true;
    if (call == CALL_NONE || depth > 0 || !frame_was_interrupted(frame)) continue;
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
         arch->step_by_frame_pointer(process_memory(process), registers, caller) &&
         may_return_to(process, frame, caller);
}

bool step_without_cfi(const Process *process, Unwinder *unwinder, Frame *frame,
                      const Registers *registers, Registers *caller, FoundBy *found_by) {
  const Arch *arch = process->arch;
  uint64_t function = function_start(frame);
  FrameState state = frame->site->is_executable
                         ? arch->frame_state(process_memory(process), function, frame->pc,
                                             frame_was_interrupted(frame))
                         : FRAME_NOT_LINKED;
  bool has_code = state != FRAME_LINKED && frame->site->is_executable;
  if (has_code && !unwinder->decoder) unwinder->decoder = decoder_create(arch);
  if ((has_code && step_by_code_paths(process, unwinder->decoder, function, registers, caller)) ||
      (state != FRAME_LINKED && step_by_link(process, frame, function, registers, caller)))
    *found_by = FOUND_BY_LINK;
  else if (state != FRAME_NOT_LINKED && step_by_frame_pointer(process, frame, registers, caller))
    *found_by = FOUND_BY_FRAME_POINTER;
  else
    return false;
  frame->cfa = caller->value[arch->sp];
  return true;
}
