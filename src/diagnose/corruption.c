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
  return frame < frame_within(diag, DEEPEST_CALL) &&
         frame_is_plumbing(&diag->facts->classifier,
                           (Position){diag->cause->stack, frame, site_outermost(frame->site)});
}

static bool is_release(Diagnosis *diag, const char *name) {
  return text_matches(diag, "^(__GI_)?(__libc_|c)?(free|realloc)(@|$)|^_Zd[la]Pv", name);
}

/* A tail call or a function pointer leaves no call to read, but free may still have its argument.
 */
static uint64_t find_own_argument(Diagnosis *diag, const Frame *frame) {
  if (!is_release(diag, frame_name(frame))) return 0;
  g_autoptr(GArray) traces = traces_in(diag, frame);
  uint64_t pointer = 0;
  FOR_EACH_ELEMENT (const Trace, trace, traces)
    if (starts_at_entry(diag, frame, trace) && trace_argument(trace, trace->count - 1, 0, &pointer))
      return pointer;
  return 0;
}

/* The pointer that the program gave back, or 0. */
static uint64_t find_released(Diagnosis *diag) {
  uint64_t pointer = 0;
  for (const Frame *frame = diag->frame; !pointer && is_with_allocator(diag, frame); frame++) {
    if (is_release(diag, name_called_by(diag, frame + 1)) &&
        argument_passed_by(diag, frame + 1, 0, &pointer))
      break;
    pointer = find_own_argument(diag, frame);
  }
  return pointer;
}

static bool is_near_damage(Diagnosis *diag, uint64_t address, Neighbourhood *place) {
  if (!glance_at(diag, address, place)) return false;
  return place->is_damaged ||
         (place->after.allocator && glance_at(diag, place->after.range.start, place) &&
          place->is_damaged);
}

static bool is_free(Diagnosis *diag, uint64_t address, Neighbourhood *place) {
  return glance_at(diag, address, place) && place->block.state == BLOCK_FREE;
}

/* The allocator's registers lead to a block's header, which starts two words before it. */
static bool find_in_registers(Diagnosis *diag, bool (*fits)(Diagnosis *, uint64_t, Neighbourhood *),
                              Neighbourhood *place) {
  const Process *process = diag->process;
  g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
  for (const Frame *frame = diag->frame; is_with_allocator(diag, frame); frame++) {
    Registers registers;
    frame_registers(diag->cause->stack, frame, &registers);
    for (unsigned i = 0; i < process->arch->register_count; i++) {
      uint64_t block = registers.value[i] + 2 * process->word_size;
      if (registers_has(&registers, i) && g_hash_table_size(tried) < MOST_GLANCES &&
          may_be_in_heap(diag, block) && g_hash_table_add(tried, (void *)block) &&
          fits(diag, block, place))
        return true;
    }
  }
  return false;
}

static bool find_damage(Diagnosis *diag, uint64_t released, Neighbourhood *place) {
  return is_near_damage(diag, released, place) || find_in_registers(diag, is_near_damage, place);
}

void note_other_damage(Diagnosis *diag) {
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

/* A fiber's stack may be a block, so the stack is asked about last. */
static bool conclude_foreign(Diagnosis *diag, uint64_t pointer) {
  const Process *process = diag->process;
  const Module *module = process_module_at(process, pointer);
  static const char start[] = "the pointer that was being freed is";
  Neighbourhood place;
  if (glance_at(diag, pointer, &place)) {
    uint64_t offset = pointer - place.block.range.start;
    if (!offset || offset >= block_size(place.block) || place.block.state != BLOCK_USED ||
        place.is_damaged)
      return false;
    (place.is_inferred ? add_inference : add_evidence)(
        diag, "%s %" G_GUINT64_FORMAT " bytes into %s", start, offset,
        spell_block(diag, place.block));
    add_inference(diag, "%s",
                  offset == process->word_size
                      ? "it was moved on, or came from `new[]` and went to `delete`"
                      : "it was moved on, or was freed before and its memory handed out again");
    return conclude(diag, CAUSE_HEAP_CORRUPTION, "free of a pointer into the middle of a block");
  }
  if (module && !module->is_generated) {
    add_evidence(diag, "%s in %s", start, module->name);
    return conclude(diag, CAUSE_HEAP_CORRUPTION, "free of a pointer to a global or a constant");
  }
  const Frame *last = stack_last_sure_frame(diag->cause->stack);
  if (!is_on_stack(diag, pointer) || pointer < diag->frame->sp || pointer >= last->sp) return false;
  add_evidence(diag, "%s in a frame of this thread", start);
  return conclude(diag, CAUSE_HEAP_CORRUPTION, "free of a pointer to the stack");
}

/* glibc says "double free or corruption" where it cannot tell; the block's neighbour can. */
bool conclude_corruption(Diagnosis *diag) {
  const char *message = diag->cause->message;
  uint64_t released = find_released(diag);
  Neighbourhood given;
  Neighbourhood place;
  if (released && !process_is_mapped(diag->process, released) &&
      rule_freed_argument(diag, released))
    return true;
  bool is_said = text_matches(diag, "double free detected|\\((fast)?top\\)", message);
  bool is_damaged = !is_said && find_damage(diag, released, &place);
  if (!is_said && !is_damaged && conclude_foreign(diag, released)) return true;
  bool looks_free = !is_damaged && text_matches(diag, "\\(!prev\\)", message);
  bool was_free = released ? is_free(diag, released, &given)
                           : looks_free && find_in_registers(diag, is_free, &given);
  bool is_twice =
      is_said || (is_damaged ? place.damage == DAMAGE_DOUBLE_FREE
                             : was_free && released % (2 * diag->process->word_size) == 0);
  if (is_twice || looks_free) set_identity(diag, "double free");
  conclude(diag, CAUSE_HEAP_CORRUPTION, "heap corruption%s", is_twice ? " by a double free" : "");
  if (!is_twice)
    add_inference(diag, "the allocator noticed it here; the damage may have been done earlier");
  if (is_damaged)
    note_damage(diag, &place);
  else if (was_free && released)
    add_evidence(diag, "%s was being freed, and is free already", spell_address(diag, released));
  else if (was_free)
    add_inference(diag, "what was being freed lies in %s", spell_block(diag, given.block));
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
    const char *name = frame_name(frame);
    takes_pointer |= is_release(diag, name);
    is_inside |= text_matches(diag, "^(__GI_)?(__libc_)?[mc]alloc$", name);
  }
  if (is_inside) return conclude_corruption(diag);
  if (!takes_pointer) return false;
  uint64_t released = find_released(diag);
  return find_damage(diag, released, &(Neighbourhood){0}) ? conclude_corruption(diag)
                                                          : conclude_foreign(diag, released);
}
