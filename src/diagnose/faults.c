/* Signals that the CPU raised: bad accesses, and instructions that cannot run. */
#include <signal.h>

#include "coreinspect/base/text.h"
#include "coreinspect/value/naming.h"
#include "rules.h"

enum { NULL_PAGE = 4096, LARGEST_OFFSET = 1 << 26, STACK_PROBE_REACH = 64 << 10 };

static bool is_canonical(uint64_t address) { return sign_extend(address, 49) == (int64_t)address; }

static void describe_access(Case *c) {
  Cause *cause = c->cause;
  cause->access = c->operand ? (c->operand->is_write ? "write" : "read") : cause->access;
  cause->access_size = c->operand ? c->operand->size : 0;
  g_string_append(cause->detail, ": ");
  if (cause->access_size)
    g_string_append_printf(cause->detail, "%s of %u byte%s", cause->access, cause->access_size,
                           cause->access_size == 1 ? "" : "s");
  else
    g_string_append(cause->detail, cause->access ? "jump" : "access");
  if (cause->has_address)
    g_string_append_printf(cause->detail, " %s %s",
                           cause->access && !cause->access_size ? "to" : "at",
                           spell_address(c, cause->address));
}

static void cite_instruction(Case *c) {
  const Module *module = c->frame->site->module;
  uint64_t address = c->instruction.address;
  g_autofree char *text =
      c->has_instruction ? decoder_spell(c->decoder, process_memory(c->process), address) : NULL;
  if (text && module)
    cite(c, "%s+0x%" G_GINT64_MODIFIER "x  %s", module->name, address - module->bias, text);
  if (c->is_deduced)
    infer(c,
          "the kernel's record of the fault is not in the core, but this instruction must fault");
}

static const char *access_word(const Case *c) {
  return c->cause->access ? c->cause->access : "access";
}

static bool rule_overflow(Case *c) {
  const Stack *stack = c->cause->stack;
  uint64_t address = c->cause->address;
  const Segment *home = NULL;
  for (const Frame *frame = c->frame;
       frame < c->frame + 3 && frame <= stack_frame(stack, stack->frames->len - 1) && !home;
       frame++) {
    home = core_segment_at(c->process->core, frame->cfa ? frame->cfa : frame->sp);
    if (home && !(home->flags & PF_W)) home = NULL;
  }
  if (!home && stack->frames->len == 1) {
    /* Without unwind information, the stack is what lies just above the stack pointer. */
    home = core_segment_at(c->process->core, c->frame->sp + STACK_PROBE_REACH);
    if (home && !(home->flags & PF_W)) home = NULL;
  }
  if (!home || address >= home->range.start || address + STACK_PROBE_REACH < c->frame->sp ||
      (c->frame->sp > home->range.start && address + NULL_PAGE < c->frame->sp &&
       c->frame->sp - home->range.start > STACK_PROBE_REACH))
    return false;
  g_autofree char *size = text_size(home->range.end - home->range.start);
  uint64_t own = c->frame->cfa > c->frame->sp ? c->frame->cfa - c->frame->sp : 0;
  g_autofree char *own_size = text_size(own);
  g_autofree char *depth = text_count(stack_depth(stack));
  if (own > STACK_PROBE_REACH)
    cite(c, "that is past the end of the stack: this one frame takes %s", own_size);
  else
    cite(c, "that is past the end of the stack, whose %s hold %s frames", size, depth);
  return conclude(c, "stack-overflow", "stack overflow");
}

static bool rule_null(Case *c) {
  const MemoryOperand *operand = c->operand;
  uint64_t address = c->cause->address;
  int base = operand ? operand->base : NO_REGISTER;
  bool is_from_null = base != NO_REGISTER && c->registers.value[base] == 0 &&
                      operand->index == NO_REGISTER && !operand->is_thread_relative &&
                      address + LARGEST_OFFSET < 2 * (uint64_t)LARGEST_OFFSET;
  if (address >= NULL_PAGE && !is_from_null) return false;
  if (base != NO_REGISTER) name_null_pointer(c, c->frame, &c->instruction, base, address);
  return conclude(c, "null-dereference", "null pointer %s",
                  c->cause->access ? c->cause->access : "dereference");
}

static void cite_place(Case *c) {
  uint64_t address = c->cause->address;
  const Core *core = c->process->core;
  const Segment *segment = core_segment_at(core, address);
  const Segment *before = core_segment_at(core, address - NULL_PAGE);
  const Module *module = process_module_at(c->process, address);
  const Mapping *mapping = ranges_find(core->mappings, address);
  g_autoptr(GString) name = g_string_new(NULL);
  if (address_append_name(c->inspector, address, 0, name, NULL))
    g_string_append_c(g_string_prepend(name, " ("), ')');
  if (!is_canonical(address))
    cite(c, "that address is not canonical: no memory can be there");
  else if (segment && !(segment->flags & PF_R))
    cite(c, "that is a guard page: mapped, but with no access allowed");
  else if (module && is_accessible(c->process, address, 1, false))
    cite(c, "that is %s of %s%s",
         process_is_executable(c->process, address)    ? "code"
         : is_accessible(c->process, address, 1, true) ? "data"
                                                       : "read-only data",
         module->name, name->str);
  else if (mapping)
    cite(c, "that is offset %" G_GUINT64_FORMAT " of %s",
         mapping->file_offset + address - mapping->range.start, mapping->path);
  else if (segment)
    cite(c, "that is %s memory that holds no code",
         segment->flags & PF_W ? "writable" : "read-only");
  else if (before)
    cite(c, "nothing is mapped there; it is %" G_GUINT64_FORMAT " bytes past the end of a mapping",
         address - before->range.end);
  else
    cite(c, "nothing is mapped there");
}

static bool conclude_smashed(Case *c, const char *what, uint64_t value) {
  cite(c, "the saved %s was overwritten with %s", what, spell_address(c, value));
  return conclude(c, "stack-corruption", "smashed %s", what);
}

/* The pc itself is bad. A call leaves its return address on the stack; a return has just taken it.
 */
static bool rule_execute(Case *c) {
  Cause *cause = c->cause;
  const Stack *stack = cause->stack;
  const Frame *caller =
      c->frame < stack_frame(stack, stack->frames->len - 1) && c->frame[1].found_by != FOUND_BY_SCAN
          ? c->frame + 1
          : NULL;
  uint64_t popped = 0;
  /* With a link register, a return leaves its target there, and a call the address after it. */
  if (!caller && c->process->arch->has_link_register && stack->end != END_TRUNCATED)
    return conclude_smashed(c, "return address", cause->address);
  if (!caller && !process_read_word(c->process, c->frame->sp - WORD_SIZE, &popped) &&
      popped == cause->address)
    return conclude_smashed(c, "return address", popped);
  if (rule_freed_object(c)) return true;
  Instruction call;
  if (cause->address >= NULL_PAGE) {
    cite_place(c);
    return conclude(c, "bad-address", "call to a bad address");
  }
  if (caller && decode_call(c, caller, &call)) name_null_pointer(c, caller, &call, call.source, 0);
  return conclude(c, "null-call", "call through a null pointer");
}

/* A general protection fault has no address: it is a target or an operand that no page could hold.
 */
static bool find_protection_fault(Case *c, bool *is_execute) {
  Cause *cause = c->cause;
  const Instruction *instruction = &c->instruction;
  InstructionKind kind = c->has_instruction ? instruction->kind : INSTRUCTION_OTHER;
  *is_execute = !c->operand && (kind == INSTRUCTION_CALL || kind == INSTRUCTION_JUMP ||
                                kind == INSTRUCTION_RETURN);
  if (*is_execute && instruction->source != NO_REGISTER && kind != INSTRUCTION_RETURN) {
    cause->address = c->registers.value[instruction->source];
    return true;
  }
  if (!c->operand && c->has_instruction && instruction->memory_count && !*is_execute)
    c->operand = instruction->memory;
  if (*is_execute)
    return instruction->memory_count && operand_address(c, instruction->memory, &cause->address) &&
           !process_read_word(c->process, cause->address, &cause->address);
  return c->operand && operand_address(c, c->operand, &cause->address);
}

static bool rule_data_access(Case *c) {
  Cause *cause = c->cause;
  const Stack *stack = cause->stack;
  const Core *core = c->process->core;
  InstructionKind kind = c->has_instruction ? c->instruction.kind : INSTRUCTION_OTHER;
  if (rule_overflow(c)) return true;
  if ((kind == INSTRUCTION_RETURN || kind == INSTRUCTION_POP_FRAME) && c->operand)
    return conclude_smashed(c, "frame pointer", cause->address);
  if (rule_null(c) || rule_freed_object(c)) return true;
  const Mapping *mapping = ranges_find(core->mappings, cause->address);
  if (cause->signal == SIGBUS && mapping && c->signal.code == BUS_ADRERR) {
    cite_place(c);
    infer(c, "the file is shorter than its mapping, or its storage is full or has failed");
    return conclude(c, "file-mapping", "%s beyond the end of a mapped file", access_word(c));
  }
  /* An overrun that reached the return address has passed over the frame's pointers. */
  if (stack->end == END_BAD_RETURN_ADDRESS &&
      stack_last_sure_frame(stack)->number <= cause->blamed + 1 && c->frame->site->row)
    return conclude_smashed(c, "return address", stack->bad_return_address);
  bool is_readable = is_accessible(c->process, cause->address, 1, false);
  bool is_writable = is_accessible(c->process, cause->address, 1, true);
  if (is_readable && c->signal.code == SI_KERNEL && c->operand &&
      cause->address % MAX(c->operand->size, 1)) {
    cite(c, "this instruction needs an address that is a multiple of %u", c->operand->size);
    return conclude(c, "bad-address", "misaligned %s", access_word(c));
  }
  cite_place(c);
  if (is_readable && !is_writable && cause->signal == SIGSEGV &&
      (!c->operand || c->operand->is_write))
    return conclude(c, "read-only-write", "write to read-only memory");
  return conclude(c, "bad-address", "%s at a bad address", access_word(c));
}

bool rule_fault(Case *c) {
  Cause *cause = c->cause;
  if ((cause->signal != SIGSEGV && cause->signal != SIGBUS) || !c->signal.has_details ||
      c->signal.code <= 0 || (c->has_instruction && c->instruction.kind == INSTRUCTION_TRAP))
    return false;
  cause->address = c->signal.address;
  bool is_execute =
      !c->operand && (cause->address == c->frame->pc || !c->frame->site->is_executable);
  cause->has_address = signal_info_has_address(&c->signal) || find_protection_fault(c, &is_execute);
  if (!c->frame->site->is_executable) {
    is_execute = cause->has_address = true;
    cause->address = c->frame->pc;
  }
  if (is_execute) cause->access = "execute";
  describe_access(c);
  if (!cause->has_address)
    conclude(c, "bad-address", "protection fault");
  else if (is_execute && c->has_instruction && c->instruction.kind == INSTRUCTION_RETURN)
    conclude_smashed(c, "return address", cause->address);
  else if (is_execute)
    rule_execute(c);
  else
    rule_data_access(c);
  cite_instruction(c);
  return true;
}

static bool read_divisor(Case *c, int64_t *divisor) {
  const Instruction *divide = &c->instruction;
  uint64_t word = divide->source == NO_REGISTER ? 0 : c->registers.value[divide->source];
  uint64_t address = 0;
  if (!c->has_instruction || divide->kind != INSTRUCTION_DIVIDE ||
      (divide->source == NO_REGISTER &&
       (!divide->memory_count || !operand_address(c, divide->memory, &address) ||
        process_read(c->process, address, &word, MIN(divide->source_size, WORD_SIZE)))))
    return false;
  *divisor = sign_extend(word, 8 * (uint64_t)divide->source_size);
  return true;
}

static void rule_arithmetic(Case *c) {
  int64_t divisor = 0;
  bool is_known = read_divisor(c, &divisor);
  if (c->signal.code != FPE_INTDIV && c->signal.code != FPE_FLTDIV) {
    conclude(c, "unknown", "floating-point exception");
  } else if (divisor) {
    cite(c, "the divisor is %" G_GINT64_FORMAT ", and the quotient does not fit its type", divisor);
    conclude(c, "unknown", "overflow in an integer division");
  } else {
    if (is_known) cite(c, "the divisor is 0");
    if (!is_known && c->signal.code == FPE_INTDIV)
      infer(c, "the divisor was 0, unless the quotient overflowed");
    conclude(c, "division-by-zero", "division by zero");
  }
}

bool rule_instruction(Case *c) {
  Cause *cause = c->cause;
  if (c->signal.has_details && c->signal.code <= 0) return false;
  /* x86 reports a breakpoint at the instruction after it. A debugger's own is not in the core. */
  for (uint64_t back = 0; cause->signal == SIGTRAP && back < 2 && !c->has_instruction; back++)
    c->has_instruction = decode_at(c, c->frame->pc - back, &c->instruction) &&
                         c->instruction.kind == INSTRUCTION_TRAP;
  bool is_trap = c->has_instruction && c->instruction.kind == INSTRUCTION_TRAP;
  if (cause->signal == SIGFPE && c->signal.has_details) {
    rule_arithmetic(c);
  } else if (is_trap) {
    infer(c,
          "compilers emit it for __builtin_trap, for failed checks, and where behaviour is "
          "undefined");
    conclude(c, "illegal-instruction", "trap instruction");
  } else if (cause->signal == SIGILL) {
    if (!c->lacks_decoder)
      infer(c, c->has_instruction ? "this CPU does not have the instruction"
                                  : "the bytes there are no instruction that is known");
    conclude(c, "illegal-instruction", "illegal instruction");
  } else {
    return false;
  }
  cause->has_address = true;
  cause->address = c->frame->pc;
  cite_instruction(c);
  return true;
}
