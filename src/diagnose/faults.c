/* Accesses to memory that the CPU refused. */
#include <signal.h>

#include "coreinspect/base/text.h"
#include "coreinspect/diagnose/signature.h"
#include "coreinspect/value/naming.h"
#include "rules.h"

enum { LARGEST_OFFSET = 1 << 26, MEMORY_TAG_ERROR = 9, CONTROL_PROTECTION_ERROR = 10 };

static void describe_access(Diagnosis *diag) {
  Cause *cause = diag->cause;
  cause->access = diag->operand ? (diag->operand->is_write ? "write" : "read") : cause->access;
  cause->access_size = diag->operand ? diag->operand->size : 0;
  g_string_append(cause->detail, ": ");
  if (cause->access_size)
    g_string_append_printf(cause->detail, "%s of %u byte%s", cause->access, cause->access_size,
                           plural(cause->access_size));
  else
    g_string_append(cause->detail, cause->access ? "jump" : "access");
  if (cause->has_address)
    g_string_append_printf(cause->detail, " %s %s",
                           cause->access && !cause->access_size ? "to" : "at",
                           spell_address(diag, cause->address));
}

void note_instruction(Diagnosis *diag) {
  const Module *module = diag->frame->site->module;
  uint64_t address = diag->instruction.address;
  g_autofree char *text = diag->has_instruction ? code_spell(diag->code, address) : NULL;
  if (text && module)
    add_evidence(diag, "%s+0x%" G_GINT64_MODIFIER "x  %s", module->name, address - module->bias,
                 text);
  if (diag->is_deduced)
    add_inference(
        diag,
        "the kernel's record of the fault is not in the core, but this instruction must fault");
}

const char *access_word(const Diagnosis *diag) {
  return diag->cause->access ? diag->cause->access : "access";
}

static bool rule_null(Diagnosis *diag) {
  const MemoryOperand *operand = diag->operand;
  uint64_t address = diag->cause->address;
  int base = operand ? operand->base : NO_REGISTER;
  bool is_from_null = base != NO_REGISTER && diag->registers.value[base] == 0 &&
                      (operand->index == NO_REGISTER || operand->scale > 1) &&
                      !operand->is_thread_relative &&
                      address + LARGEST_OFFSET < 2 * (uint64_t)LARGEST_OFFSET;
  if (address >= NULL_PAGE && !is_from_null) return false;
  if (base != NO_REGISTER && is_wild_index(diag, base)) {
    add_evidence(diag,
                 "the base pointer is valid; the index or offset that was added to it is not");
    return conclude(diag, CAUSE_BAD_ADDRESS, "%s at a bad address", access_word(diag));
  }
  if (base != NO_REGISTER) name_null_pointer(diag, diag->frame, base, address);
  note_failed_allocation(diag, base);
  return conclude(diag, CAUSE_NULL_DEREFERENCE, "null pointer %s",
                  diag->cause->access ? diag->cause->access : "dereference");
}

/* Most CPUs have their constants in the same segment. */
static bool is_code(const Process *process, const Module *module, uint64_t address) {
  return process_is_executable(process, address) &&
         (!module->file || module->is_generated ||
          address - module->bias < elf_file_code_range(module->file).end);
}

static bool may_be_guard_page(const Process *process, uint64_t address) {
  const Core *core = process->core;
  const Segment *segment = core_segment_at(core, address);
  return core->is_by_gdb && segment && segment->flags == PF_R &&
         !ranges_find(core->mappings, address) && !process_module_at(process, address);
}

static void note_past_end(Diagnosis *diag, const Segment *before) {
  uint64_t distance = diag->cause->address - before->range.end;
  g_autofree char *bytes =
      g_strdup_printf("%" G_GUINT64_FORMAT " byte%s", distance, plural(distance));
  add_evidence(
      diag, "nothing is mapped there; it is %s past the end of %s", distance ? bytes : "just",
      range_contains(before->range, diag->frame->sp) ? "this thread's stack" : "a mapping");
}

void note_place(Diagnosis *diag) {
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
  else if (may_be_guard_page(diag->process, address))
    add_evidence(diag, "that is a guard page or read-only memory; gdb's cores do not say which");
  else if (module && is_accessible(diag->process, address, 1, false))
    add_evidence(diag, "that is %s of %s%s",
                 is_code(diag->process, module, address)          ? "code"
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
    note_past_end(diag, before);
  else
    add_evidence(diag, "nothing is mapped there");
}

bool conclude_smashed(Diagnosis *diag, const char *what, uint64_t value) {
  add_evidence(diag, "the saved %s was overwritten with %s", what, spell_address(diag, value));
  return conclude(diag, CAUSE_STACK_CORRUPTION, "smashed %s", what);
}

/* A general protection fault has no address, so take the instruction's target or operand. */
static bool find_protection_fault(Diagnosis *diag, bool *is_execute) {
  Cause *cause = diag->cause;
  const Instruction *instruction = &diag->instruction;
  InstructionKind kind = origin_kind(diag);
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

/* An overrun that reached the return address has passed over the frame's pointers, and the bad one
 * is among them. A stack that was set up by hand has no return address either. */
static bool comes_from_overrun(const Diagnosis *diag) {
  enum { LARGEST_FRAME = 1 << 16 };
  const Stack *stack = diag->cause->stack;
  const Frame *last = stack_last_sure_frame(stack);
  if (stack->end != END_BAD_RETURN_ADDRESS || !stack->bad_return_address ||
      !diag->frame->site->row || is_unloaded_code(diag->process, stack->bad_return_address))
    return false;
  /* The overrun may have gone on to the end of the stack. */
  const Segment *home = core_segment_at(diag->process->core, last->sp);
  if (home && diag->cause->address - home->range.end < NULL_PAGE) return true;
  if (last->number > diag->cause->blamed + 1) return false;
  Bytes frame = core_view(diag->process->core, last->sp, MIN(last->cfa - last->sp, LARGEST_FRAME));
  for (Cursor words = cursor_over(frame); words.left;)
    if (diag->cause->address + NULL_PAGE - cursor_word(&words) < 2 * NULL_PAGE) return true;
  return false;
}

/* The function that writes is blamed. The array may be a caller's, and many may share the writer.
 */
static bool conclude_overrun(Diagnosis *diag) {
  const Stack *stack = diag->cause->stack;
  const Frame *victim = stack_last_sure_frame(stack);
  const char *name = victim == blamed_frame(diag->cause) ? NULL : frame_name(victim);
  if (name) {
    Position owner = {stack, victim, site_outermost(victim->site)};
    diag->cause->identity = signature_frame_name((LogicalFrame){.position = owner});
  }
  g_autofree char *what = g_strconcat("return address", name ? " of " : NULL, name, NULL);
  return conclude_smashed(diag, what, stack->bad_return_address);
}

static int64_t signed_address(const Diagnosis *diag) {
  return sign_extend(diag->cause->address, 8 * diag->process->word_size);
}

/* With an offset added, the address wraps round to look like that of a null pointer. A byte at -1
 * may as well be the one before a null pointer. */
static bool rule_minus_one(Diagnosis *diag) {
  int base = diag->operand ? diag->operand->base : NO_REGISTER;
  int64_t address = signed_address(diag);
  if (base == NO_REGISTER || address < (diag->operand->size > 1 ? -1 : 0) ||
      address >= LARGEST_OFFSET || !is_from_minus_one(diag, base) || comes_from_overrun(diag))
    return false;
  add_inference(diag, "a call may have failed: mmap returns -1, as MAP_FAILED");
  return conclude(diag, CAUSE_BAD_ADDRESS, "%s through the pointer -1", access_word(diag));
}

static bool rule_below_null(Diagnosis *diag) {
  int64_t address = signed_address(diag);
  if (address >= 0 || address <= -NULL_PAGE) return false;
  add_inference(diag,
                "it may be the last element of an empty array whose pointer is null, or an "
                "error code that was taken for a pointer");
  return conclude(diag, CAUSE_BAD_ADDRESS, "%s at address %d", access_word(diag), (int)address);
}

static bool rule_data_access(Diagnosis *diag) {
  Cause *cause = diag->cause;
  const Core *core = diag->process->core;
  InstructionKind kind = origin_kind(diag);
  if (cause->signal == SIGSEGV && diag->signal.code == MEMORY_TAG_ERROR) {
    add_evidence(diag, "the pointer's tag is not that of the memory: it is stale or out of bounds");
    return conclude(diag, CAUSE_BAD_ADDRESS, "%s with the wrong memory tag", access_word(diag));
  }
  if (rule_overflow(diag)) return true;
  if ((kind == INSTRUCTION_RETURN || kind == INSTRUCTION_POP_FRAME) && diag->operand &&
      !diag->operand->is_write)
    return conclude_smashed(diag, "frame pointer", cause->address);
  if (rule_fault_in_allocator(diag) || rule_freed_object(diag) || rule_minus_one(diag) ||
      rule_null(diag) || rule_poison(diag))
    return true;
  const Mapping *mapping = ranges_find(core->mappings, cause->address);
  if (cause->signal == SIGBUS && mapping && diag->signal.code == BUS_ADRERR) {
    note_place(diag);
    add_inference(diag,
                  "the file is shorter than its mapping, or its storage is full or has failed");
    return conclude(diag, CAUSE_FILE_MAPPING, "%s beyond the end of a mapped file",
                    access_word(diag));
  }
  if (comes_from_overrun(diag)) return conclude_overrun(diag);
  if (rule_below_null(diag)) return true;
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
      !may_be_guard_page(diag->process, cause->address) &&
      (!diag->operand || diag->operand->is_write))
    return conclude(diag, CAUSE_READ_ONLY_WRITE, "write to read-only memory");
  return conclude(diag, CAUSE_BAD_ADDRESS, "%s at a bad address", access_word(diag));
}

bool rule_fault(Diagnosis *diag) {
  Cause *cause = diag->cause;
  if ((cause->signal != SIGSEGV && cause->signal != SIGBUS) || !diag->signal.has_details ||
      diag->signal.code <= 0 || origin_kind(diag) == INSTRUCTION_TRAP)
    return false;
  if (cause->signal == SIGSEGV && diag->signal.code == CONTROL_PROTECTION_ERROR) {
    add_evidence(diag, "the CPU's shadow stack has another return address than the stack");
    return conclude(diag, CAUSE_STACK_CORRUPTION, "return to the wrong place");
  }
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
  else if (is_execute && origin_kind(diag) == INSTRUCTION_RETURN)
    conclude_smashed(diag, "return address", cause->address);
  else if (is_execute)
    rule_bad_pc(diag);
  else
    rule_data_access(diag);
  note_instruction(diag);
  return true;
}
