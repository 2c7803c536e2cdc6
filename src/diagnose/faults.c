/* Signals that the CPU raised: bad accesses, and instructions that cannot run. */
#include <signal.h>

#include "coreinspect/base/text.h"
#include "coreinspect/value/naming.h"
#include "rules.h"

enum { NULL_PAGE = 4096, LARGEST_OFFSET = 1 << 26, STACK_PROBE_REACH = 64 << 10 };

static void describe_access(Diagnosis *diag) {
  Cause *cause = diag->cause;
  cause->access = diag->operand ? (diag->operand->is_write ? "write" : "read") : cause->access;
  cause->access_size = diag->operand ? diag->operand->size : 0;
  g_string_append(cause->detail, ": ");
  if (cause->access_size)
    g_string_append_printf(cause->detail, "%s of %u byte%s", cause->access, cause->access_size,
                           cause->access_size == 1 ? "" : "s");
  else
    g_string_append(cause->detail, cause->access ? "jump" : "access");
  if (cause->has_address)
    g_string_append_printf(cause->detail, " %s %s",
                           cause->access && !cause->access_size ? "to" : "at",
                           spell_address(diag, cause->address));
}

static void note_instruction(Diagnosis *diag) {
  const Module *module = diag->frame->site->module;
  uint64_t address = diag->instruction.address;
  g_autofree char *text = diag->has_instruction
                              ? decoder_spell(diag->decoder, process_memory(diag->process), address)
                              : NULL;
  if (text && module)
    add_evidence(diag, "%s+0x%" G_GINT64_MODIFIER "x  %s", module->name, address - module->bias,
                 text);
  if (diag->is_deduced)
    add_inference(
        diag,
        "the kernel's record of the fault is not in the core, but this instruction must fault");
}

static const char *access_word(const Diagnosis *diag) {
  return diag->cause->access ? diag->cause->access : "access";
}

static bool rule_overflow(Diagnosis *diag) {
  const Stack *stack = diag->cause->stack;
  uint64_t address = diag->cause->address;
  const Segment *home = NULL;
  for (const Frame *frame = diag->frame;
       frame < diag->frame + 3 && frame <= stack_frame(stack, stack->frames->len - 1) && !home;
       frame++)
    home = core_writable_segment_at(diag->process->core, frame->cfa ? frame->cfa : frame->sp);
  /* Without unwind information, the stack is what lies just above the stack pointer. */
  if (!home && stack->frames->len == 1)
    home = core_writable_segment_at(diag->process->core, diag->frame->sp + STACK_PROBE_REACH);
  if (!home || address >= home->range.start || address + STACK_PROBE_REACH < diag->frame->sp ||
      (diag->frame->sp > home->range.start && address + NULL_PAGE < diag->frame->sp &&
       diag->frame->sp - home->range.start > STACK_PROBE_REACH))
    return false;
  g_autofree char *size = text_size(home->range.end - home->range.start);
  uint64_t own = diag->frame->cfa > diag->frame->sp ? diag->frame->cfa - diag->frame->sp : 0;
  g_autofree char *own_size = text_size(own);
  g_autofree char *depth = text_count(stack_depth(stack));
  if (own > STACK_PROBE_REACH)
    add_evidence(diag, "that is past the end of the stack: this one frame takes %s", own_size);
  else
    add_evidence(diag, "that is past the end of the stack, whose %s hold %s frames", size, depth);
  return conclude(diag, CAUSE_STACK_OVERFLOW, "stack overflow");
}

static bool rule_null(Diagnosis *diag) {
  const MemoryOperand *operand = diag->operand;
  uint64_t address = diag->cause->address;
  int base = operand ? operand->base : NO_REGISTER;
  bool is_from_null = base != NO_REGISTER && diag->registers.value[base] == 0 &&
                      operand->index == NO_REGISTER && !operand->is_thread_relative &&
                      address + LARGEST_OFFSET < 2 * (uint64_t)LARGEST_OFFSET;
  if (address >= NULL_PAGE && !is_from_null) return false;
  if (base != NO_REGISTER) name_null_pointer(diag, diag->frame, &diag->instruction, base, address);
  return conclude(diag, CAUSE_NULL_DEREFERENCE, "null pointer %s",
                  diag->cause->access ? diag->cause->access : "dereference");
}

static void note_place(Diagnosis *diag) {
  uint64_t address = diag->cause->address;
  const Core *core = diag->process->core;
  const Segment *segment = core_segment_at(core, address);
  const Segment *before = core_segment_at(core, address - NULL_PAGE);
  const Module *module = process_module_at(diag->process, address);
  const Mapping *mapping = ranges_find(core->mappings, address);
  g_autoptr(GString) name = g_string_new(NULL);
  if (address_append_name(diag->inspector, address, 0, name, NULL))
    g_string_append_c(g_string_prepend(name, " ("), ')');
  if (sign_extend(address, core->arch->canonical_bits) != (int64_t)address)
    add_evidence(diag, "that address is not canonical: no memory can be there");
  else if (segment && !(segment->flags & PF_R))
    add_evidence(diag, "that is a guard page: mapped, but with no access allowed");
  else if (module && is_accessible(diag->process, address, 1, false))
    add_evidence(diag, "that is %s of %s%s",
                 process_is_executable(diag->process, address)    ? "code"
                 : is_accessible(diag->process, address, 1, true) ? "data"
                                                                  : "read-only data",
                 module->name, name->str);
  else if (mapping)
    add_evidence(diag, "that is offset %" G_GUINT64_FORMAT " of %s",
                 mapping->file_offset + address - mapping->range.start, mapping->path);
  else if (segment)
    add_evidence(diag, "that is %s memory that holds no code",
                 segment->flags & PF_W ? "writable" : "read-only");
  else if (before)
    add_evidence(diag,
                 "nothing is mapped there; it is %" G_GUINT64_FORMAT
                 " bytes past the end of a mapping",
                 address - before->range.end);
  else
    add_evidence(diag, "nothing is mapped there");
}

static bool conclude_smashed(Diagnosis *diag, const char *what, uint64_t value) {
  add_evidence(diag, "the saved %s was overwritten with %s", what, spell_address(diag, value));
  return conclude(diag, CAUSE_STACK_CORRUPTION, "smashed %s", what);
}

/* The pc itself is bad. A call leaves its return address on the stack; a return pops it. */
static bool rule_execute(Diagnosis *diag) {
  Cause *cause = diag->cause;
  const Stack *stack = cause->stack;
  const Frame *caller = diag->frame < stack_frame(stack, stack->frames->len - 1) &&
                                diag->frame[1].found_by != FOUND_BY_SCAN
                            ? diag->frame + 1
                            : NULL;
  uint64_t popped = 0;
  const Module *module = process_module_at(diag->process, cause->address);
  const GElf_Phdr *load = module ? module_load_at(module, cause->address) : NULL;
  if (load && load->p_flags & PF_X && !process_is_executable(diag->process, cause->address)) {
    add_evidence(diag, "that is code of %s, whose page the program has made non-executable",
                 module->name);
    return conclude(diag, CAUSE_BAD_ADDRESS, "jump to code that may not run");
  }
  /* With a link register, a return leaves its target there, and a call the address after it. */
  if (!caller && diag->process->arch->has_link_register && stack->end != END_TRUNCATED)
    return conclude_smashed(diag, "return address", cause->address);
  if (!caller &&
      !process_read_word(diag->process, diag->frame->sp - diag->process->word_size, &popped) &&
      popped == cause->address)
    return conclude_smashed(diag, "return address", popped);
  if (rule_freed_object(diag)) return true;
  Instruction call;
  if (cause->address >= NULL_PAGE) {
    note_place(diag);
    return conclude(diag, CAUSE_BAD_ADDRESS, "call to a bad address");
  }
  if (caller && decode_call(diag, caller, &call))
    name_null_pointer(diag, caller, &call, call.source, 0);
  return conclude(diag, CAUSE_NULL_CALL, "call through a null pointer");
}

/* A general protection fault has no address, so take the instruction's target or operand. */
static bool find_protection_fault(Diagnosis *diag, bool *is_execute) {
  Cause *cause = diag->cause;
  const Instruction *instruction = &diag->instruction;
  InstructionKind kind = diag->has_instruction ? instruction->kind : INSTRUCTION_OTHER;
  *is_execute = !diag->operand && (kind == INSTRUCTION_CALL || kind == INSTRUCTION_JUMP ||
                                   kind == INSTRUCTION_RETURN);
  if (*is_execute && instruction->source != NO_REGISTER && kind != INSTRUCTION_RETURN) {
    cause->address = diag->registers.value[instruction->source];
    return true;
  }
  if (!diag->operand && diag->has_instruction && instruction->memory_count && !*is_execute)
    diag->operand = instruction->memory;
  if (*is_execute)
    return instruction->memory_count &&
           operand_address(diag, instruction->memory, &cause->address) &&
           !process_read_word(diag->process, cause->address, &cause->address);
  return diag->operand && operand_address(diag, diag->operand, &cause->address);
}

static bool rule_data_access(Diagnosis *diag) {
  Cause *cause = diag->cause;
  const Stack *stack = cause->stack;
  const Core *core = diag->process->core;
  InstructionKind kind = diag->has_instruction ? diag->instruction.kind : INSTRUCTION_OTHER;
  if (rule_overflow(diag)) return true;
  if ((kind == INSTRUCTION_RETURN || kind == INSTRUCTION_POP_FRAME) && diag->operand &&
      !diag->operand->is_write)
    return conclude_smashed(diag, "frame pointer", cause->address);
  if (rule_null(diag) || rule_freed_object(diag)) return true;
  const Mapping *mapping = ranges_find(core->mappings, cause->address);
  if (cause->signal == SIGBUS && mapping && diag->signal.code == BUS_ADRERR) {
    note_place(diag);
    add_inference(diag,
                  "the file is shorter than its mapping, or its storage is full or has failed");
    return conclude(diag, CAUSE_FILE_MAPPING, "%s beyond the end of a mapped file",
                    access_word(diag));
  }
  /* An overrun that reached the return address has passed over the frame's pointers. */
  if (stack->end == END_BAD_RETURN_ADDRESS &&
      stack_last_sure_frame(stack)->number <= cause->blamed + 1 && diag->frame->site->row)
    return conclude_smashed(diag, "return address", stack->bad_return_address);
  bool is_readable = is_accessible(diag->process, cause->address, 1, false);
  bool is_writable = is_accessible(diag->process, cause->address, 1, true);
  if (is_readable && diag->signal.code == SI_KERNEL && diag->operand &&
      cause->address % MAX(diag->operand->size, 1)) {
    add_evidence(diag, "this instruction needs an address that is a multiple of %u",
                 diag->operand->size);
    return conclude(diag, CAUSE_BAD_ADDRESS, "misaligned %s", access_word(diag));
  }
  note_place(diag);
  if (is_readable && !is_writable && cause->signal == SIGSEGV &&
      (!diag->operand || diag->operand->is_write))
    return conclude(diag, CAUSE_READ_ONLY_WRITE, "write to read-only memory");
  return conclude(diag, CAUSE_BAD_ADDRESS, "%s at a bad address", access_word(diag));
}

bool rule_fault(Diagnosis *diag) {
  Cause *cause = diag->cause;
  if ((cause->signal != SIGSEGV && cause->signal != SIGBUS) || !diag->signal.has_details ||
      diag->signal.code <= 0 ||
      (diag->has_instruction && diag->instruction.kind == INSTRUCTION_TRAP))
    return false;
  cause->address = diag->signal.address;
  bool is_execute =
      !diag->operand && (cause->address == diag->frame->pc || !diag->frame->site->is_executable);
  cause->has_address =
      signal_info_has_address(&diag->signal) || find_protection_fault(diag, &is_execute);
  if (!diag->frame->site->is_executable) {
    is_execute = cause->has_address = true;
    cause->address = diag->frame->pc;
  }
  if (is_execute) cause->access = "execute";
  describe_access(diag);
  if (!cause->has_address)
    conclude(diag, CAUSE_BAD_ADDRESS, "protection fault");
  else if (is_execute && diag->has_instruction && diag->instruction.kind == INSTRUCTION_RETURN)
    conclude_smashed(diag, "return address", cause->address);
  else if (is_execute)
    rule_execute(diag);
  else
    rule_data_access(diag);
  note_instruction(diag);
  return true;
}

static bool read_divisor(Diagnosis *diag, int64_t *divisor) {
  const Instruction *divide = &diag->instruction;
  uint64_t word = divide->source == NO_REGISTER ? 0 : diag->registers.value[divide->source];
  uint64_t address = 0;
  if (!diag->has_instruction || divide->kind != INSTRUCTION_DIVIDE ||
      (divide->source == NO_REGISTER &&
       (!divide->memory_count || !operand_address(diag, divide->memory, &address) ||
        process_read_uint(diag->process, address, MIN(divide->source_size, sizeof word), &word))))
    return false;
  *divisor = sign_extend(word, 8 * (uint64_t)divide->source_size);
  return true;
}

static void rule_arithmetic(Diagnosis *diag) {
  int64_t divisor = 0;
  bool is_known = read_divisor(diag, &divisor);
  if (diag->signal.code != FPE_INTDIV && diag->signal.code != FPE_FLTDIV) {
    conclude(diag, CAUSE_UNKNOWN, "floating-point exception");
  } else if (divisor) {
    add_evidence(diag,
                 "the divisor is %" G_GINT64_FORMAT ", and the quotient does not fit its type",
                 divisor);
    conclude(diag, CAUSE_UNKNOWN, "overflow in an integer division");
  } else {
    if (is_known) add_evidence(diag, "the divisor is 0");
    if (!is_known && diag->signal.code == FPE_INTDIV)
      add_inference(diag, "the divisor was 0, unless the quotient overflowed");
    conclude(diag, CAUSE_DIVISION_BY_ZERO, "division by zero");
  }
}

bool rule_instruction(Diagnosis *diag) {
  Cause *cause = diag->cause;
  if (diag->signal.has_details && diag->signal.code <= 0) return false;
  /* Some CPUs report a breakpoint at the next instruction. A debugger's is not in the core. */
  for (uint64_t back = 0; cause->signal == SIGTRAP &&
                          back <= diag->process->arch->breakpoint_advance && !diag->has_instruction;
       back++)
    diag->has_instruction = decode_at(diag, diag->frame->pc - back, &diag->instruction) &&
                            diag->instruction.kind == INSTRUCTION_TRAP;
  bool is_trap = diag->has_instruction && diag->instruction.kind == INSTRUCTION_TRAP;
  if (cause->signal == SIGFPE && diag->signal.has_details) {
    rule_arithmetic(diag);
  } else if (is_trap) {
    add_inference(diag,
                  "compilers emit it for __builtin_trap, for failed checks, and where behaviour is "
                  "undefined");
    conclude(diag, CAUSE_ILLEGAL_INSTRUCTION, "trap instruction");
  } else if (cause->signal == SIGILL) {
    if (!diag->lacks_decoder)
      add_inference(diag, diag->has_instruction
                              ? "this CPU does not have the instruction"
                              : "the bytes there are no instruction that is known");
    conclude(diag, CAUSE_ILLEGAL_INSTRUCTION, "illegal instruction");
  } else {
    return false;
  }
  cause->has_address = true;
  cause->address = diag->frame->pc;
  note_instruction(diag);
  return true;
}
