#include "roots.h"

#include "coreinspect/heap/areas.h"
#include "coreinspect/value/tls.h"
#include "state.h"

static void add_thread(const Heap *heap, const Thread *thread, GArray *sources) {
  g_array_append_vals(sources, &(RootSource){.kind = ROOT_FRAME, .thread = thread}, 1);
  FOR_EACH_POINTER (Module, module, heap->process->modules) {
    const GElf_Phdr *tls = module_header(module, PT_TLS);
    uint64_t start = 0;
    if (tls && tls->p_memsz && !tls_block(heap->inputs.inspector, thread, module, &start))
      g_array_append_vals(
          sources,
          &(RootSource){{start, start + tls->p_memsz}, ROOT_THREAD_LOCAL, thread, .module = module},
          1);
  }
}

static void add_unread(const Region *region, GArray *sources) {
  for (size_t i = 0; i < region->cell_count; i++) {
    const Cell *cell = &region->cells[i];
    for (uint64_t bits = cell->starts & cell->state[0] & cell->state[1]; bits; bits &= bits - 1)
      g_array_append_vals(sources,
                          &(RootSource){region_block(region, i * 64 + __builtin_ctzll(bits)).range,
                                        .kind = ROOT_OTHER},
                          1);
  }
}

/* A program may have taken all rights from memory that it will use again. An arena's room to grow
 * has none either, but is empty. */
static void add_locked(const Heap *heap, GArray *sources) {
  const Core *core = heap->process->core;
  for (const Segment *segment = NULL; (segment = segment_after(core, segment));) {
    uint64_t start = segment->range.start;
    if (segment->flags & PF_R || !core_holds(core, start) || ranges_find(core->mappings, start))
      continue;
    const Region *before = heap_region_at(heap, start - 1);
    if (!heap_region_at(heap, start) && !(before && before->alignment))
      g_array_append_vals(sources,
                          &(RootSource){segment->range, ROOT_OTHER, .may_be_untouched = true}, 1);
  }
}

static void add_runtime_globals(const Heap *heap, GArray *sources) {
  g_autoptr(GArray) globals = g_array_new(FALSE, FALSE, sizeof(RuntimeGlobal));
  for (guint i = 0; heap->inputs.runtimes && i < heap->inputs.runtimes->len; i++) {
    const Runtime *runtime = heap->inputs.runtimes->pdata[i];
    if (runtime->language->add_globals) runtime->language->add_globals(runtime->state, globals);
  }
  FOR_EACH_ELEMENT (const RuntimeGlobal, global, globals)
    g_array_append_vals(sources, &(RootSource){.kind = ROOT_GLOBAL, .global = *global}, 1);
}

/* libc's blocks are often partly unwritten, and old pointers there lead into the program's. */
unsigned root_turn(const RootSource *source) {
  return source->is_of_runtime ? 2 * ROOT_FRAME + 1 : 2 * source->kind;
}

static int compare_turns(const void *a, const void *b) {
  return (int)root_turn(a) - (int)root_turn(b);
}

static void source_clear(void *source) { g_free(((RootSource *)source)->global.name); }

GArray *roots_list(Heap *heap) {
  const Core *core = heap->process->core;
  GArray *sources = g_array_new(FALSE, FALSE, sizeof(RootSource));
  g_array_set_clear_func(sources, source_clear);
  add_runtime_globals(heap, sources);
  const GArray *areas = heap_areas(heap);
  FOR_EACH_ELEMENT (const Area, area, areas) {
    bool is_writable = core_writable_segment_at(core, area->range.start);
    if (area->kind == AREA_UNUSED_STACK || area->kind == AREA_RECORDS ||
        (area->kind == AREA_FILE && !is_writable))
      continue;
    /* Of anonymous memory, the program may have asked that it be left out. */
    RootSource source = {area->range, ROOT_OTHER, area->thread,
                         .may_be_untouched = area->kind != AREA_ANONYMOUS || !is_writable};
    if (area->kind == AREA_GLOBALS) {
      source.kind = ROOT_GLOBAL;
      source.is_of_runtime = module_is_runtime(process_module_at(heap->process, area->range.start));
    }
    if (area->kind == AREA_STACK) source.kind = ROOT_FRAME;
    g_array_append_val(sources, source);
  }
  FOR_EACH_ELEMENT (const Thread, thread, core->threads) add_thread(heap, thread, sources);
  FOR_EACH_POINTER (const Region, region, heap->regions) add_unread(region, sources);
  add_locked(heap, sources);
  g_array_sort(sources, compare_turns);
  return sources;
}
