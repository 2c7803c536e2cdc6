#include "blocks.h"

#include "coreinspect/base/text.h"
#include "coreinspect/heap/census.h"
#include "coreinspect/image/source.h"

enum { MOST_BYTES_WALKED = 512 << 20 };

static Heap *heap_of(Diagnosis *diag) {
  const Facts *facts = diag->facts;
  if (!diag->heap)
    diag->heap = heap_open((HeapInputs){diag->inspector, facts->stacks, facts->runtimes,
                                        facts->jobs, MOST_BYTES_WALKED});
  return diag->heap;
}

bool is_on_stack(const Diagnosis *diag, uint64_t address) {
  const Segment *segment = core_segment_at(diag->process->core, diag->frame->sp);
  return segment && range_contains(segment->range, address);
}

bool may_be_in_heap(const Diagnosis *diag, uint64_t address) {
  return core_writable_segment_at(diag->process->core, address) && !is_on_stack(diag, address) &&
         !process_module_at(diag->process, address);
}

bool glance_at(Diagnosis *diag, uint64_t address, Neighbourhood *found) {
  return may_be_in_heap(diag, address) && heap_glance(heap_of(diag), address, found);
}

bool may_have_unmapped(Diagnosis *diag, uint64_t pointer) {
  return heap_may_have_unmapped(heap_of(diag), pointer);
}

bool starts_at_entry(Diagnosis *diag, const Frame *frame, const Trace *trace) {
  return trace->steps[trace->count - 1]->address == routine_of(diag->code, frame->site)->entry;
}

Heap *heap_to_walk(Diagnosis *diag) {
  const Core *core = diag->process->core;
  if (!diag->facts->wants_details) return NULL;
  if (core->is_shrunk) core_note_missed(core);
  return core->is_shrunk || core_is_recording(core) ? NULL : heap_of(diag);
}

const char *spell_block(Diagnosis *diag, Block block) {
  g_autofree char *type = heap_block_type(heap_of(diag), block);
  g_autofree char *size = text_count(block_size(block));
  g_autoptr(GString) text =
      g_string_new(block.state == BLOCK_FREE ? "the free block" : "the block");
  if (block.state != BLOCK_UNREAD) g_string_append_printf(text, " of %s bytes", size);
  g_string_append_printf(text, " at %s", spell_address(diag, block.range.start));
  if (type) g_string_append_printf(text, " (%s)", type);
  return g_string_chunk_insert(diag->texts, text->str);
}
