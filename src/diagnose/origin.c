/* Finds the first thing that went wrong. A handler may have re-raised it, aborted or crashed. */
#include <signal.h>

#include "coreinspect/code/routine.h"
#include "rules.h"

bool is_accessible(const Process *process, uint64_t address, unsigned size, bool is_write) {
  const uint64_t ends[] = {address, address + MAX(size, 1) - 1};
  for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
    const Segment *segment = core_segment_at(process->core, ends[i]);
    const Module *module = segment ? NULL : process_module_at(process, ends[i]);
    const GElf_Phdr *load = module ? module_load_at(module, ends[i]) : NULL;
    uint32_t flags = segment                                         ? segment->flags
                     : load                                          ? load->p_flags
                     : ranges_find(process->core->mappings, ends[i]) ? PF_R
                                                                     : 0;
    if (!(flags & (is_write ? PF_W : PF_R))) return false;
  }
  return true;
}

static void look_at(Diagnosis *diag, const Frame *frame) {
  diag->frame = frame;
  diag->cause->origin = frame->number;
  frame_registers(diag->cause->stack, frame, &diag->registers);
  diag->has_instruction = false;
  diag->operand = NULL;
}

static void decode(Diagnosis *diag) {
  diag->has_instruction = code_decode(diag->code, diag->frame->pc, &diag->instruction);
}

/* Some CPUs report a breakpoint at the next instruction. A debugger's is not in the core. */
static bool find_breakpoint(Diagnosis *diag) {
  unsigned advance = diag->process->arch->breakpoint_advance;
  const Routine *routine = routine_of(diag->code, diag->frame->site);
  uint64_t address = diag->frame->pc - advance;
  const Instruction *whole = routine ? routine_instruction_at(routine, address) : NULL;
  Instruction trap;
  if ((whole && whole->address != address) || !code_decode(diag->code, address, &trap) ||
      trap.kind != INSTRUCTION_TRAP || (advance && trap.length != advance))
    return false;
  diag->instruction = trap;
  return diag->has_instruction = true;
}

/* Finds the access that covers the signal's address or, if it has none, one that must fault. */
static bool find_operand(Diagnosis *diag, bool has_address) {
  uint64_t rounding = diag->process->arch->fault_rounding;
  for (unsigned i = 0; diag->has_instruction && i < diag->instruction.memory_count; i++) {
    const MemoryOperand *operand = &diag->instruction.memory[i];
    uint64_t address = diag->signal.address;
    /* A gather or scatter has a vector of addresses, and no other access that could fault. */
    bool is_only_one = has_address && operand->is_opaque && diag->instruction.memory_count == 1;
    if ((!is_only_one && !operand_address(diag, operand, &address)) ||
        (has_address ? diag->signal.address - (address & ~rounding) >=
                           MAX(operand->size, 1) + (address & rounding)
                     : is_accessible(diag->process, address, operand->size, operand->is_write)))
      continue;
    diag->operand = operand;
    if (!has_address || (rounding && !is_only_one))
      diag->signal.address = MAX(address, has_address ? diag->signal.address : 0);
    return true;
  }
  return false;
}

bool may_have_raised(const Diagnosis *diag, int number) {
  if (number != SIGILL && number != SIGFPE) return false;
  return !diag->has_instruction || !diag->instruction.is_basic;
}

/* Checks that the instruction would raise this signal, and works out what the kernel would say. */
static bool deduce_fault(Diagnosis *diag, int number) {
  SignalInfo before = diag->signal;
  decode(diag);
  diag->signal = (SignalInfo){number, true, .code = 1, .address = diag->frame->pc};
  InstructionKind kind = origin_kind(diag);
  diag->is_deduced = number == SIGFPE ? kind == INSTRUCTION_DIVIDE
                     : number == SIGILL
                         ? kind == INSTRUCTION_TRAP
                         : signal_is_fault(number) &&
                               (!diag->frame->site->is_executable || find_operand(diag, false));
  if (!diag->is_deduced) diag->signal = before;
  return diag->is_deduced;
}

static bool has_misaligned_vector(const Diagnosis *diag) {
  enum { SMALLEST_VECTOR = 16 };
  const MemoryOperand *operand = diag->instruction.memory;
  uint64_t address = 0;
  return diag->instruction.memory_count && operand->size >= SMALLEST_VECTOR &&
         operand_address(diag, operand, &address) && address % operand->size;
}

bool is_under_abort(const Stack *stack, uint32_t start) {
  enum { REACH = 8 };
  for (uint32_t number = start; number < MIN(stack_depth(stack), start + REACH); number++) {
    Position position = position_at(stack, number);
    if (position.frame->is_signal_stub) break;
    if (g_strcmp0(position.source->function, "abort") == 0) return true;
  }
  return false;
}

/* An illegal instruction or a trap of floating point, by a signal frame's siginfo or else by the
 * signal of its recorded trap. */
static bool take_instructions_fault(Diagnosis *diag, SignalInfo told, int trapped) {
  if (may_have_raised(diag, told.number) && told.code > 0 && told.address == diag->frame->pc)
    diag->signal = told;
  else if (may_have_raised(diag, trapped))
    diag->signal = (SignalInfo){trapped, true, .code = trapped == SIGFPE ? FPE_FLTINV : SI_KERNEL};
  else
    return false;
  return true;
}

static bool is_protection_fault(Trap trap) {
  return (trap.signal == SIGSEGV || trap.signal == SIGBUS) && !trap.has_address;
}

/* The kernel fills in siginfo only for handlers that ask for it, and never clears the record of the
 * thread's last trap. Each is believed only where the interrupted instruction bears it out. */
static bool read_handled_fault(Diagnosis *diag, const Frame *stub) {
  const Arch *arch = diag->process->arch;
  int final = diag->cause->final_signal;
  SignalInfo told = signal_info_in_frame(diag->process->core, stub->sp);
  Trap trap = arch->read_trap(process_memory(diag->process), stub->sp);
  look_at(diag, stub + 1);
  decode(diag);
  diag->is_deduced = false;
  diag->signal = (SignalInfo){trap.signal, true, .code = trap.has_address ? 1 : SI_KERNEL,
                              .address = trap.address};
  if (trap.has_address &&
      (trap.address == diag->frame->pc || find_operand(diag, true) ||
       (!diag->has_instruction && told.address == trap.address) ||
       (!diag->has_instruction && diag->frame->site->is_executable && signal_is_fault(final)))) {
    bool is_told = (told.number == SIGSEGV || told.number == SIGBUS) && told.code > 0 &&
                   told.address == trap.address;
    if (is_told && arch->fault_rounding) told.address = diag->signal.address;
    if (is_told) diag->signal = told;
    if (!is_told && diag->operand &&
        is_accessible(diag->process, trap.address, 1, diag->operand->is_write) &&
        ranges_find(diag->process->core->mappings, trap.address))
      diag->signal = (SignalInfo){SIGBUS, true, .code = BUS_ADRERR, .address = trap.address};
    return true;
  }
  if (is_under_abort(diag->cause->stack, diag->frame->number)) {
    diag->signal =
        (SignalInfo){SIGABRT, true, .code = SI_TKILL, .sender = diag->process->core->pid};
    return true;
  }
  bool is_for_trap =
      trap.signal && (trap.signal == final || trap.signal == find_handled_signal(diag, stub));
  if (take_instructions_fault(diag, told, is_for_trap ? trap.signal : 0)) return true;
  if (is_protection_fault(trap) && diag->has_instruction &&
      (find_operand(diag, false) || diag->instruction.kind != INSTRUCTION_OTHER || is_for_trap ||
       has_misaligned_vector(diag)))
    return true;
  if (trap.signal == SIGILL && origin_kind(diag) == INSTRUCTION_TRAP) return true;
  if (trap.signal == SIGTRAP && find_breakpoint(diag)) {
    diag->signal = (SignalInfo){SIGTRAP, true, .code = SI_KERNEL};
    return true;
  }
  /* Any signal may come at a division. */
  bool may_be_division = final == SIGFPE || !division_is_harmless(diag);
  return (may_be_division && deduce_fault(diag, SIGFPE)) || deduce_fault(diag, SIGILL) ||
         deduce_fault(diag, SIGSEGV);
}

/* False if the interrupted instruction may have raised it in a way that was not worked out. */
static bool must_have_been_sent(const Diagnosis *diag, const Frame *stub, int number) {
  const Instruction *step = &diag->instruction;
  bool may_access = !diag->has_instruction || step->memory_count || step->may_access_more;
  if (number == SIGILL || number == SIGFPE) return !may_have_raised(diag, number);
  return number == SIGABRT ||
         ((number == SIGSEGV || number == SIGBUS) && !code_lacks_decoder(diag->code) &&
          !(may_access && thread_has_trapped(diag->process, stub)));
}

/* A crash handler that has aborted. Handlers of other signals do work, and an abort in that is its
 * own fault. */
static bool read_signal_before_abort(Diagnosis *diag, const Frame *stub, SignalInfo told) {
  int number = find_handled_signal(diag, stub);
  bool is_told = told.number == number && signal_info_has_sender(&told) && told.code >= SI_TKILL;
  if (!(is_told ? signal_is_fault(number) || number == SIGABRT
                : must_have_been_sent(diag, stub, number)))
    return false;
  diag->signal = is_told ? told : (SignalInfo){.number = number};
  return true;
}

/* A handled signal that is no fault was sent. It counts only if the handler died of the same one,
 * or is a crash handler that aborted. */
static bool read_handled_signal(Diagnosis *diag, const Frame *stub) {
  int final = diag->cause->final_signal;
  SignalInfo told = signal_info_in_frame(diag->process->core, stub->sp);
  bool has_aborted = is_under_abort(diag->cause->stack, 0);
  if (!has_sent_last_signal(diag->cause->stack)) return false;
  if (has_aborted && read_signal_before_abort(diag, stub, told)) return true;
  bool is_told = told.number == final &&
                 ((told.code <= 0 && told.code >= SI_TKILL) || (final == SIGSYS && told.code == 1));
  diag->signal = is_told ? told : (SignalInfo){.number = final};
  return is_told || (diag->process->core->signal.code <= 0 && !has_aborted);
}

bool thread_is_sending_signal(const Process *process, const CpuState *cpu) {
  const char *call = process->arch->system_call_name(cpu->system_call);
  return call && (g_str_has_suffix(call, "kill") || g_str_has_suffix(call, "sigqueueinfo"));
}

/* Searches from the outermost signal frame, which is that of the earliest signal. */
static bool find_handler(Diagnosis *diag, const Stack *stack, bool takes_any) {
  diag->cause->stack = stack;
  for (guint i = stack->frames->len - 1; i-- > 0;) {
    const Frame *stub = stack_frame(stack, i);
    if (!stub->is_signal_stub ||
        !(read_handled_fault(diag, stub) || (takes_any && read_handled_signal(diag, stub))))
      continue;
    diag->cause->signal = diag->signal.number;
    diag->handler_stub = stub;
    return true;
  }
  return false;
}

/* The last signal came from the process, but not from a call that this thread is in. A handler that
 * raises its own signal and returns gets it back like that, where the first one had come. */
static void read_returned_handler(Diagnosis *diag) {
  const Process *process = diag->process;
  int number = diag->signal.number;
  uint64_t left = find_returned_handler(diag);
  SignalInfo told = left ? signal_info_in_frame(process->core, left) : (SignalInfo){0};
  Trap trap = left ? process->arch->read_trap(process_memory(process), left) : (Trap){0};
  if (told.number != number) told = (SignalInfo){0};
  diag->has_handler_returned = true;
  if (signal_info_names_sender(&told)) {
    diag->signal = told;
    return;
  }
  if (signal_is_fault(number) &&
      (deduce_fault(diag, number) ||
       take_instructions_fault(diag, told, trap.signal == number ? number : 0)))
    return;
  if (trap.signal == number && is_protection_fault(trap)) {
    diag->signal = (SignalInfo){number, true, .code = SI_KERNEL};
    return;
  }
  /* Only a handler can have sent it, if there is no other thread. */
  diag->has_handler_returned = process->core->threads->len == 1 || may_have_raised(diag, number);
  if (diag->has_handler_returned) diag->signal = (SignalInfo){.number = number};
}

static void take_last_signal(Diagnosis *diag, const Stack *stack) {
  const SignalInfo *last = &diag->process->core->signal;
  diag->cause->stack = stack;
  look_at(diag, stack_frame(stack, 0));
  diag->signal = *last;
  diag->is_deduced = false;
  diag->handler_stub = NULL;
  diag->has_handler_returned = false;
  diag->cause->signal = last->number;
  bool is_from_cpu = last->has_details && last->code > 0;
  if (last->number == SIGTRAP && (is_from_cpu || !last->has_details)) find_breakpoint(diag);
  /* On s390x only a fault in memory leaves the pc at its instruction. */
  if (diag->process->arch->breakpoint_signal == SIGILL &&
      (last->number == SIGILL || last->number == SIGFPE)) {
    if (last->number == SIGILL && (is_from_cpu || !last->has_details)) find_breakpoint(diag);
    return;
  }
  if (signal_info_has_sender(last) && last->sender == diag->process->core->pid &&
      stack->thread->cpu.system_call < 0) {
    read_returned_handler(diag);
  } else if (signal_is_fault(last->number) && is_from_cpu) {
    decode(diag);
    find_operand(diag, signal_info_has_address(last));
  } else if (signal_is_fault(last->number) && !last->has_details) {
    deduce_fault(diag, last->number);
  }
}

bool cause_may_be_in_other_thread(const Core *core) {
  return signal_dumps_core(core->signal.number) && signal_info_has_sender(&core->signal) &&
         core->signal.sender == core->pid &&
         (core->signal.code == SI_USER || core->signal.number != SIGABRT ||
          g_array_index(core->threads, Thread, 0).cpu.is_blocked);
}

/* kill() leaves the choice of a thread to the kernel, and a handler may leave the ending to a
 * logger's thread. A thread that has found an error of its own is not overruled: it ends in abort,
 * whatever the other thread's signal is. Returns the other thread's index, or 0. */
static guint find_other_thread(Diagnosis *diag) {
  const GPtrArray *stacks = diag->facts->stacks;
  const SignalInfo *last = &diag->process->core->signal;
  bool has_aborted = is_under_abort(stacks->pdata[0], 0);
  for (guint i = 1; i < stacks->len && !has_aborted; i++)
    if (find_handler(diag, stacks->pdata[i], false)) return i;
  for (guint i = 1; i < stacks->len && last->code == SI_USER && !has_aborted; i++) {
    const Stack *stack = stacks->pdata[i];
    const CpuState *cpu = &stack->thread->cpu;
    if (!thread_is_sending_signal(diag->process, cpu) ||
        (int)cpu->system_call_arguments[1] != last->number)
      continue;
    take_last_signal(diag, stack);
    return i;
  }
  return 0;
}

void find_origin(Diagnosis *diag) {
  const Stack *first = diag->facts->stacks->pdata[0];
  const Core *core = diag->process->core;
  diag->cause->final_signal = core->signal.number;
  bool is_found = signal_dumps_core(core->signal.number) && find_handler(diag, first, true);
  if (!is_found) take_last_signal(diag, first);
  guint other = !is_found && !diag->is_deduced && cause_may_be_in_other_thread(core)
                    ? find_other_thread(diag)
                    : 0;
  if (!is_found && !other) take_last_signal(diag, first);
  blame_thread(diag, other);
}

const Frame *find_handled_fault(const Diagnosis *diag, const Stack *stack, SignalInfo *signal) {
  Cause cause = {0};
  Diagnosis own = {diag->facts, diag->inspector, diag->process, &cause, .code = diag->code};
  if (!find_handler(&own, stack, false)) return NULL;
  *signal = own.signal;
  return own.frame;
}

void take_origin(Diagnosis *diag, guint thread, const Frame *frame, const SignalInfo *signal) {
  Cause *cause = diag->cause;
  cause->stack = g_array_index(diag->facts->threads, LogicalThread, thread).list.stack;
  cause->final_signal = diag->process->core->signal.number;
  cause->signal = signal->number ? signal->number : cause->final_signal;
  look_at(diag, frame);
  diag->signal = *signal;
  if (frame->found_by == FOUND_BY_SIGNAL) diag->handler_stub = frame - 1;
  if (signal->number == SIGTRAP && signal->code > 0) {
    find_breakpoint(diag);
  } else if (signal_is_fault(signal->number) && signal->code > 0) {
    decode(diag);
    find_operand(diag, signal_info_has_address(signal));
  }
  blame_thread(diag, thread);
}
