/* What an allocator stumbled over. The block is among those that its frames were working on. */
#include "blocks.h"
#include "coreinspect/code/arguments.h"
#include "coreinspect/unwind/frame_view.h"
#include "statement.h"

enum { DEEPEST_CALL = 12, MOST_GLANCES = 4, MOST_NOTED = 2 };

void note_damage(Diagnosis *diag, const Neighbourhood *place) {
  const char *block = spell_block(diag, place->block);
  if (place->damage == DAMAGE_DOUBLE_FREE) {
    add_evidence(diag, "%s was freed twice", block);
    return;
  }
  bool is_header = place->damage == DAMAGE_HEADER;
  if (!is_header && place->block.state != BLOCK_FREE) {
    add_evidence(diag, "a list of free blocks that starts in %s leads to no block", block);
    add_inference(diag, "a free block was written to, and has been handed out again since");
    return;
  }
  add_evidence(diag, "the %s of %s is overwritten", is_header ? "header" : "link", block);
  if (place->before.allocator)
    add_inference(diag, "%s%s, right before it, was overrun",
                  is_header ? "" : "it was written after it was freed, or ",
                  spell_block(diag, place->before));
}

static bool is_with_allocator(const Diagnosis *diag, const Frame *frame) {
  return frame < MIN(diag->frame + DEEPEST_CALL, stack_last_sure_frame(diag->cause->stack)) &&
         frame_is_plumbing(&diag->facts->classifier,
                           (Position){diag->cause->stack, frame, site_outermost(frame->site)});
}

/* The pointer that the program gave back, or 0. */
static uint64_t find_released(Diagnosis *diag) {
  const Frame *frame = diag->frame;
  for (; is_with_allocator(diag, frame); frame++) {
    const Routine *routine = NULL;
    const Instruction *call = frame_step(diag, frame + 1, &routine);
    if (!call || !text_matches(diag, "^((__libc_|c)?free|(__libc_)?realloc)(@|$)|^_Zd[la]Pv",
                               code_symbol_name(diag->code, code_destination(diag->code, call))))
      continue;
    Statement statement;
    uint64_t pointer = 0;
    read_statement(diag, frame + 1, &statement);
    return statement.trace.count && trace_argument(&statement.trace, 0, 0, &pointer) ? pointer : 0;
  }
  return 0;
}

static bool is_near_damage(Diagnosis *diag, uint64_t address, Neighbourhood *place) {
  if (!glance_at(diag, address, place)) return false;
  return place->is_damaged ||
         (place->after.allocator && glance_at(diag, place->after.range.start, place) &&
          place->is_damaged);
}

/* The allocator's registers lead to a block's header, which starts two words before it. */
static bool find_damage(Diagnosis *diag, uint64_t released, Neighbourhood *place) {
  const Process *process = diag->process;
  if (is_near_damage(diag, released, place)) return true;
  g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
  for (const Frame *frame = diag->frame; is_with_allocator(diag, frame); frame++) {
    Registers registers;
    frame_registers(diag->cause->stack, frame, &registers);
    for (unsigned i = 0; i < process->arch->register_count; i++) {
      uint64_t block = registers.value[i] + 2 * process->word_size;
      if (registers_has(&registers, i) && g_hash_table_size(tried) < MOST_GLANCES &&
          may_be_in_heap(diag, block) && g_hash_table_add(tried, (void *)block) &&
          is_near_damage(diag, block, place))
        return true;
    }
  }
  return false;
}

static void note_other_damage(Diagnosis *diag) {
  Heap *heap = heap_to_walk(diag);
  const GArray *all = heap ? heap_damage(heap) : NULL;
  Neighbourhood place;
  for (guint i = 0; all && i < MIN(all->len, MOST_NOTED); i++)
    if (heap_find(heap, g_array_index(all, Damage, i).block, &place) && place.is_damaged)
      note_damage(diag, &place);
  if (all && all->len > MOST_NOTED)
    add_evidence(diag, "other damaged blocks, which `coreinspect heap` lists: %u",
                 all->len - MOST_NOTED);
}

static void note_released(Diagnosis *diag, uint64_t pointer, const Neighbourhood *place) {
  uint64_t offset = pointer - place->block.range.start;
  if (place->block.state == BLOCK_FREE)
    add_evidence(diag, "%s was being freed, and is free already", spell_address(diag, pointer));
  else if (offset && offset < block_size(place->block) && place->block.state == BLOCK_USED)
    (place->is_inferred ? add_inference : add_evidence)(
        diag, "the pointer that was being freed is %" G_GUINT64_FORMAT " bytes into %s", offset,
        spell_block(diag, place->block));
}

/* glibc says "double free or corruption" where it cannot tell; the block's neighbour can. */
bool conclude_corruption(Diagnosis *diag) {
  const char *message = diag->cause->message;
  uint64_t released = find_released(diag);
  Neighbourhood given;
  Neighbourhood place;
  bool is_known = glance_at(diag, released, &given);
  if (released && !process_is_mapped(diag->process, released) &&
      rule_freed_argument(diag, released))
    return true;
  bool is_said = text_matches(diag, "double free detected|\\((fast)?top\\)", message);
  bool is_damaged = !is_said && find_damage(diag, released, &place);
  bool is_twice = is_said || (is_damaged ? place.damage == DAMAGE_DOUBLE_FREE
                                         : is_known && given.block.state == BLOCK_FREE &&
                                               released % (2 * diag->process->word_size) == 0);
  if (is_twice || (!is_damaged && text_matches(diag, "\\(!prev\\)", message)))
    set_identity(diag, "double free");
  conclude(diag, CAUSE_HEAP_CORRUPTION, "heap corruption%s", is_twice ? " by a double free" : "");
  if (!is_twice)
    add_inference(diag, "the allocator noticed it here; the damage may have been done earlier");
  if (is_damaged)
    note_damage(diag, &place);
  else if (is_known)
    note_released(diag, released, &given);
  if (!is_damaged && !is_twice) note_other_damage(diag);
  return true;
}

/* malloc is given no pointer, so a bad one is from its own records. free may have been given it. */
bool rule_fault_in_allocator(Diagnosis *diag) {
  const Frame *frame = diag->frame;
  bool takes_pointer = false;
  bool is_inside = false;
  for (; is_with_allocator(diag, frame) && frame->site->module == diag->frame->site->module;
       frame++) {
    const char *name = site_outermost(frame->site)->function;
    takes_pointer |= text_matches(diag, "^(__GI_)?(__libc_|c)?(free|realloc)$", name);
    is_inside |= text_matches(diag, "^(__GI_)?(__libc_)?[mc]alloc$", name);
  }
  return (is_inside ||
          (takes_pointer && find_damage(diag, find_released(diag), &(Neighbourhood){0}))) &&
         conclude_corruption(diag);
}
