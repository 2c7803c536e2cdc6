/* Freeing an object overwrites its first word, so a virtual call on it goes through a link of the
 * allocator. The proof is a free block whose first word leads to the faulting address. */
#include "coreinspect/heap/allocator.h"
#include "rules.h"

enum { LARGEST_VTABLE = 4096, FRAME_BYTES_SCANNED = 4096, PAGE_SHIFT = 12, CALL_REACH = 8 };

static bool explains_fault(Diagnosis *diag, uint64_t object) {
  const Cause *cause = diag->cause;
  uint64_t table = 0;
  if (!heap_find_free_block(diag->process, object) ||
      process_read_word(diag->process, object, &table))
    return false;
  if (strcmp(cause->access ? cause->access : "", "execute") != 0)
    return cause->address - table < LARGEST_VTABLE;
  for (uint64_t slot = 0, target = 0;
       slot < LARGEST_VTABLE && !process_read_word(diag->process, table + slot, &target);
       slot += diag->process->word_size)
    if (target == cause->address) return true;
  return false;
}

static uint64_t find_object(Diagnosis *diag) {
  const Arch *arch = diag->process->arch;
  /* If the call has already jumped, its first argument is the only candidate. */
  if (g_strcmp0(diag->cause->access, "execute") == 0)
    return explains_fault(diag, diag->registers.value[arch->arguments[0]])
               ? diag->registers.value[arch->arguments[0]]
               : 0;
  for (unsigned i = 0; i < arch->register_count; i++)
    if (registers_has(&diag->registers, i) && explains_fault(diag, diag->registers.value[i]))
      return diag->registers.value[i];
  /* Unoptimized code has overwritten the register, and has the pointer in its frame. */
  Bytes frame = core_view(diag->process->core, diag->frame->sp,
                          MIN(diag->frame->cfa - diag->frame->sp, FRAME_BYTES_SCANNED));
  for (Cursor words = cursor_over(frame); words.left;) {
    uint64_t word = cursor_word(&words);
    if (explains_fault(diag, word)) return word;
  }
  /* The link of the last block in a list is just the number of its own page. */
  uint64_t base = diag->operand && diag->operand->base != NO_REGISTER
                      ? diag->registers.value[diag->operand->base]
                      : 0;
  for (uint64_t back = 0; base && back < LARGEST_VTABLE / 16; back += diag->process->word_size) {
    uint64_t page = (base - back) << PAGE_SHIFT;
    for (uint64_t object = page;
         core_segment_at(diag->process->core, page) && object < page + (1 << PAGE_SHIFT);
         object += 2 * diag->process->word_size)
      if (explains_fault(diag, object)) return object;
  }
  return 0;
}

static bool leads_to_call(Diagnosis *diag) {
  Instruction next = diag->instruction;
  for (unsigned i = 0; diag->has_instruction && i < CALL_REACH; i++) {
    if (next.kind == INSTRUCTION_CALL || next.kind == INSTRUCTION_JUMP)
      return next.source != NO_REGISTER || next.memory[0].base != (int)diag->process->arch->sp;
    if (!code_decode(diag->code, next.address + next.length, &next)) break;
  }
  return g_strcmp0(diag->cause->access, "execute") == 0;
}

static bool conclude_freed(Diagnosis *diag, uint64_t object) {
  if (!object) return false;
  add_evidence(diag,
               "the object at %s is free in %s's allocator, whose link has replaced its first word",
               spell_address(diag, object), heap_find_free_block(diag->process, object)->name);
  return conclude(
      diag, CAUSE_USE_AFTER_FREE,
      leads_to_call(diag) ? "virtual call on a freed object" : "pointer read from a freed object");
}

bool rule_freed_object(Diagnosis *diag) { return conclude_freed(diag, find_object(diag)); }

bool rule_last_freed_object(Diagnosis *diag) {
  uint64_t object = diag->operand && diag->operand->base != NO_REGISTER
                        ? find_loaded_address(diag, diag->operand->base)
                        : 0;
  return object && explains_fault(diag, object) && conclude_freed(diag, object);
}
