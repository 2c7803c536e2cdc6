/* Finds the first thing that went wrong. A handler may have re-raised it, aborted or crashed. */
#include <signal.h>

#include "rules.h"

bool is_accessible(const Process *process, uint64_t address, unsigned size, bool is_write) {
  const uint64_t ends[] = {address, address + MAX(size, 1) - 1};
  for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
    const Segment *segment = core_segment_at(process->core, ends[i]);
    const Module *module = segment ? NULL : process_module_at(process, ends[i]);
    const Elf64_Phdr *load = module ? module_load_at(module, ends[i]) : NULL;
    uint32_t flags = segment                                         ? segment->flags
                     : load                                          ? load->p_flags
                     : ranges_find(process->core->mappings, ends[i]) ? PF_R
                                                                     : 0;
    if (!(flags & (is_write ? PF_W : PF_R))) return false;
  }
  return true;
}

static void look_at(Case *c, const Frame *frame) {
  c->frame = frame;
  c->cause->origin = frame->number;
  frame_registers(c->cause->stack, frame, &c->registers);
  c->has_instruction = false;
  c->operand = NULL;
}

static void decode(Case *c) { c->has_instruction = decode_at(c, c->frame->pc, &c->instruction); }

/* Finds the access that covers the signal's address or, if it has none, one that must fault. */
static bool find_operand(Case *c, bool has_address) {
  for (unsigned i = 0; c->has_instruction && i < c->instruction.memory_count; i++) {
    const MemoryOperand *operand = &c->instruction.memory[i];
    uint64_t address = 0;
    if (!operand_address(c, operand, &address) ||
        (has_address ? c->signal.address - address >= MAX(operand->size, 1)
                     : is_accessible(c->process, address, operand->size, operand->is_write)))
      continue;
    c->operand = operand;
    if (!has_address) c->signal.address = address;
    return true;
  }
  return false;
}

/* Checks that the instruction would raise this signal, and works out what the kernel would say. */
static bool deduce_fault(Case *c, int number) {
  SignalInfo before = c->signal;
  decode(c);
  c->signal = (SignalInfo){number, true, .code = 1, .address = c->frame->pc};
  InstructionKind kind = c->has_instruction ? c->instruction.kind : INSTRUCTION_OTHER;
  c->is_deduced = number == SIGFPE   ? kind == INSTRUCTION_DIVIDE
                  : number == SIGILL ? kind == INSTRUCTION_TRAP
                                     : signal_is_fault(number) && (!c->frame->site->is_executable ||
                                                                   find_operand(c, false));
  if (!c->is_deduced) c->signal = before;
  return c->is_deduced;
}

static bool is_under_abort(const Stack *stack, uint32_t start) {
  enum { REACH = 8 };
  for (uint32_t number = start; number < MIN(stack_depth(stack), start + REACH); number++) {
    Position position = position_at(stack, number);
    if (position.frame->is_signal_stub) break;
    if (g_strcmp0(position.source->function, "abort") == 0) return true;
  }
  return false;
}

/* The kernel fills in siginfo only for handlers that ask for it, and never clears the record of the
 * thread's last trap. Each is believed only where the interrupted instruction bears it out. */
static bool read_handled_signal(Case *c, const Frame *stub) {
  const Arch *arch = c->process->arch;
  int final = c->cause->final_signal;
  SignalInfo told =
      signal_info_parse(core_bytes_at(c->process->core, stub->sp + arch->siginfo_offset));
  Trap trap = arch->read_trap(process_memory(c->process), stub->sp);
  look_at(c, stub + 1);
  decode(c);
  c->is_deduced = false;
  c->signal = (SignalInfo){trap.signal, true, .code = trap.has_address ? 1 : SI_KERNEL,
                           .address = trap.address};
  if (trap.has_address &&
      (trap.address == c->frame->pc || find_operand(c, true) ||
       (!c->has_instruction && told.address == trap.address) ||
       (!c->has_instruction && c->frame->site->is_executable && signal_is_fault(final)))) {
    bool is_told = (told.number == SIGSEGV || told.number == SIGBUS) && told.code > 0 &&
                   told.address == trap.address;
    if (is_told) c->signal = told;
    if (!is_told && c->operand &&
        is_accessible(c->process, trap.address, 1, c->operand->is_write) &&
        ranges_find(c->process->core->mappings, trap.address))
      c->signal = (SignalInfo){SIGBUS, true, .code = BUS_ADRERR, .address = trap.address};
    return true;
  }
  if (is_under_abort(c->cause->stack, c->frame->number)) {
    c->signal = (SignalInfo){SIGABRT, true, .code = SI_TKILL, .sender = c->process->core->pid};
    return true;
  }
  if (trap.signal && !trap.has_address && trap.signal != SIGFPE && c->has_instruction &&
      (find_operand(c, false) || c->instruction.kind != INSTRUCTION_OTHER || trap.signal == final))
    return true;
  if (deduce_fault(c, SIGFPE) || deduce_fault(c, SIGILL) || deduce_fault(c, SIGSEGV)) return true;
  /* Anything else came from outside, and counts only if the handler died of the same signal. */
  bool is_told = told.number == final && told.code <= 0 && told.code >= SI_TKILL;
  c->signal = is_told ? told : (SignalInfo){.number = final};
  return is_told || (c->process->core->signal.code <= 0 && !is_under_abort(c->cause->stack, 0));
}

void cite_handler(Case *c) {
  const Frame *stub = c->handler_stub;
  const SignalInfo *last = &c->process->core->signal;
  if (!stub) return;
  const char *name =
      stub->number ? position_at(c->cause->stack, stub->number - 1).source->function : NULL;
  g_autofree char *handler = g_strjoin(" ", "its handler", name, NULL);
  g_autofree char *final = signal_name(last->number);
  if (last->has_details && last->code > 0)
    cite(c, "%s then crashed in turn, with %s", handler, final);
  else if (last->number == c->signal.number)
    cite(c, "%s then raised it again", handler);
  else if (last->number == SIGABRT)
    cite(c, "%s then aborted", handler);
  else
    cite(c, "%s then raised %s", handler, final);
}

void find_origin(Case *c) {
  const Stack *stack = c->cause->stack;
  const SignalInfo *last = &c->process->core->signal;
  c->cause->final_signal = last->number;
  for (guint i = stack->frames->len - 1; i-- > 0 && signal_dumps_core(last->number);) {
    const Frame *stub = stack_frame(stack, i);
    if (!stub->is_signal_stub || !read_handled_signal(c, stub)) continue;
    c->cause->signal = c->signal.number;
    c->handler_stub = stub;
    return;
  }
  look_at(c, stack_frame(stack, 0));
  c->signal = *last;
  c->is_deduced = false;
  c->cause->signal = last->number;
  if (!signal_is_fault(last->number)) return;
  if (last->has_details && last->code > 0) {
    decode(c);
    find_operand(c, signal_info_has_address(last));
  } else if (!last->has_details ||
             (last->sender == c->process->core->pid && stack->thread->cpu.system_call < 0)) {
    /* A handler that raises its own signal and returns gets it back at the faulting instruction. */
    deduce_fault(c, last->number);
  }
}
