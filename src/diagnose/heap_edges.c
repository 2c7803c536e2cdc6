/* Faults where the heap ends, or where a part of it once was. */
#include "blocks.h"

enum { PAGE = 4096, LARGEST_HEADER = 16 };

/* An overrun that comes as far as this has passed over the header of the heap's last block. */
static bool rule_ran_off(Diagnosis *diag) {
  uint64_t end = diag->cause->address & -(uint64_t)PAGE;
  Neighbourhood last;
  if (!diag->operand->is_write || !glance_at(diag, end - 1, &last) || !last.is_damaged ||
      last.damage != DAMAGE_HEADER)
    return false;
  add_evidence(diag, "the heap ends there, and the header of its last block is overwritten");
  note_other_damage(diag);
  return conclude(diag, CAUSE_HEAP_CORRUPTION,
                  "heap corruption, an overrun that went on to the end of the heap");
}

static bool rule_unmapped_block(Diagnosis *diag) {
  int base = diag->operand->base;
  uint64_t pointer = base == NO_REGISTER ? 0 : diag->registers.value[base];
  if (pointer < NULL_PAGE || !(pointer % PAGE) || pointer % PAGE > LARGEST_HEADER ||
      process_is_mapped(diag->process, pointer) || !may_have_unmapped(diag, pointer))
    return false;
  note_place(diag);
  add_inference(diag, "%s was a block so large that `free` or `realloc` unmapped it",
                spell_address(diag, pointer));
  return conclude(diag, CAUSE_BAD_ADDRESS, "%s at a bad address", diag->cause->access);
}

bool rule_beyond_heap(Diagnosis *diag) {
  return diag->operand && !is_accessible(diag->process, diag->cause->address, 1, false) &&
         (rule_ran_off(diag) || rule_unmapped_block(diag));
}
