/* Freeing an object overwrites its first word, so a virtual call on it goes through a link of the
 * allocator. The proof is a free block whose first word leads to the faulting address. */
#include "coreinspect/runtime/last_words.h"
#include "rules.h"

enum {
  LARGEST_VTABLE = 4096,
  FRAME_BYTES_SCANNED = 4096,
  PAGE_SHIFT = 12,
  BLOCK_ALIGNMENT = 16,
  CALL_REACH = 8
};

static bool explains_fault(Case *c, uint64_t object) {
  const Cause *cause = c->cause;
  uint64_t table = 0;
  if (!glibc_block_is_free(c->process, object) || process_read_word(c->process, object, &table))
    return false;
  if (strcmp(cause->access ? cause->access : "", "execute") != 0)
    return cause->address - table < LARGEST_VTABLE;
  for (uint64_t slot = 0, target = 0;
       slot < LARGEST_VTABLE && !process_read_word(c->process, table + slot, &target);
       slot += WORD_SIZE)
    if (target == cause->address) return true;
  return false;
}

static uint64_t find_object(Case *c) {
  const Arch *arch = c->process->arch;
  /* After a call, only the object that it was given counts. */
  if (g_strcmp0(c->cause->access, "execute") == 0)
    return explains_fault(c, c->registers.value[arch->first_argument])
               ? c->registers.value[arch->first_argument]
               : 0;
  for (unsigned i = 0; i < arch->register_count; i++)
    if (registers_has(&c->registers, i) && explains_fault(c, c->registers.value[i]))
      return c->registers.value[i];
  /* Unoptimized code has overwritten the register, and has the pointer in its frame. */
  Bytes frame = bytes_slice(core_bytes_at(c->process->core, c->frame->sp), 0,
                            MIN(c->frame->cfa - c->frame->sp, FRAME_BYTES_SCANNED));
  for (Cursor words = cursor_over(frame); words.left;) {
    uint64_t word = cursor_uint(&words, WORD_SIZE);
    if (explains_fault(c, word)) return word;
  }
  /* The link of the last block in a list is just the number of its own page. */
  uint64_t base =
      c->operand && c->operand->base != NO_REGISTER ? c->registers.value[c->operand->base] : 0;
  for (uint64_t back = 0; base && back < LARGEST_VTABLE / 16; back += WORD_SIZE) {
    uint64_t page = (base - back) << PAGE_SHIFT;
    for (uint64_t object = page;
         core_segment_at(c->process->core, page) && object < page + (1 << PAGE_SHIFT);
         object += BLOCK_ALIGNMENT)
      if (explains_fault(c, object)) return object;
  }
  return 0;
}

static bool leads_to_call(Case *c) {
  Instruction next = c->instruction;
  for (unsigned i = 0; c->has_instruction && i < CALL_REACH; i++) {
    if (next.kind == INSTRUCTION_CALL || next.kind == INSTRUCTION_JUMP)
      return next.source != NO_REGISTER || next.memory[0].base != (int)c->process->arch->sp;
    if (!decode_at(c, next.address + next.length, &next)) break;
  }
  return g_strcmp0(c->cause->access, "execute") == 0;
}

bool rule_freed_object(Case *c) {
  uint64_t object = find_object(c);
  if (!object) return false;
  cite(c, "the object at %s is free in glibc's allocator, whose link has replaced its first word",
       spell_address(c, object));
  return conclude(
      c, "use-after-free",
      leads_to_call(c) ? "virtual call on a freed object" : "pointer read from a freed object");
}
