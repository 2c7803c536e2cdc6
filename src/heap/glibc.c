/* The table for glibc's malloc, and whether a thread was in the middle of it. */
#include "glibc.h"

#include "coreinspect/image/symbols.h"
#include "coreinspect/lang/native/frame_traits.h"
#include "coreinspect/lang/native/last_words.h"
#include "state.h"

Region *glibc_region_at(const Glibc *glibc, uint64_t address) {
  const RegionEntry *entry = ranges_find(glibc->heap->outer, address);
  return entry && entry->region->state == glibc && entry->region->data != NO_ARENA ? entry->region
                                                                                   : NULL;
}

bool range_is_mapped(const Core *core, Range range) {
  const Segment *segment = NULL;
  for (uint64_t at = range.start; at < range.end; at = segment->range.end)
    if (!(segment = core_segment_at(core, at))) return false;
  return range.start < range.end;
}

void glibc_report(const Glibc *glibc, const Arena *arena, DamageKind kind, uint64_t block) {
  /* A change under way holds its arena's lock, except in a thread's cache or a process with one
   * thread. */
  if (glibc->is_changing && (!arena || arena->is_locked || glibc->process->core->threads->len == 1))
    heap_add_doubt(glibc->heap, "some of malloc's records are half written");
  else
    heap_add_damage(glibc->heap, kind, block);
}

/* Without a name, malloc's code is known by the arena that it keeps in a register. */
static bool keeps_arena(const Glibc *glibc, const Stack *stack, const Frame *frame) {
  Registers registers;
  frame_registers(stack, frame, &registers);
  registers.known &= glibc->process->arch->callee_saved;
  for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++)
    FOR_EACH_ELEMENT (const Arena, arena, glibc->arenas)
      if (registers_has(&registers, i) && registers.value[i] &&
          registers.value[i] == arena->record.start)
        return true;
  return false;
}

static bool is_inside(const Glibc *glibc, const Stack *stack) {
  enum { DEEPEST = 12 };
  for (guint i = 0, left = 0; i < MIN(stack->frames->len, WAIT_FRAMES_EXAMINED); i++) {
    const Frame *frame = stack_frame(stack, i);
    if (frame_was_interrupted(frame)) left = DEEPEST;
    if (frame->site->module != glibc->libc) left = 0;
    if (!left) continue;
    left--;
    if (frame_name(frame) ? frame_is_of_malloc(frame) : keeps_arena(glibc, stack, frame))
      return true;
  }
  return false;
}

/* True for a thread that was running nameless code of libc, and was not in a system call or a
 * fault. */
static bool may_be_inside(const Glibc *glibc, const Stack *stack) {
  const Core *core = glibc->process->core;
  if (stack->thread->cpu.system_call >= 0 ||
      (stack->thread == &g_array_index(core->threads, Thread, 0) &&
       signal_is_fault(core->signal.number)))
    return false;
  guint i = 0;
  for (; i < stack->frames->len && stack_frame(stack, i)->site->module == glibc->libc; i++)
    if (frame_name(stack_frame(stack, i))) return false;
  return i;
}

static void check_threads(Glibc *glibc) {
  const Core *core = glibc->process->core;
  bool has_failed = false; /* malloc itself, so that what is wrong was wrong before */
  bool may_be_changing = false;
  FOR_EACH_POINTER (const Stack, stack, glibc->inputs->stacks) {
    may_be_changing |= may_be_inside(glibc, stack);
    if (!is_inside(glibc, stack)) continue;
    glibc->is_changing = true;
    if (stack->thread != &g_array_index(core->threads, Thread, 0)) continue;
    g_autofree char *message = glibc_abort_message(glibc->inputs->inspector);
    has_failed = message || signal_info_has_address(&core->signal);
  }
  FOR_EACH_ELEMENT (const Arena, arena, glibc->arenas) glibc->is_changing |= arena->is_locked;
  if (glibc->is_changing)
    heap_add_doubt(glibc->heap,
                   "a thread is inside malloc or free, so its block may be miscounted");
  else if (may_be_changing)
    heap_add_doubt(glibc->heap, "a thread runs code that has no name, and may be malloc's");
  glibc->is_changing = (glibc->is_changing || may_be_changing) && !has_failed;
}

static void close_glibc(void *state) {
  Glibc *glibc = state;
  g_array_unref(glibc->arenas);
  g_clear_pointer(&glibc->lists, g_array_unref);
  g_free(glibc);
}

/* The modules that may have a malloc. dlmopen, or dlopen in a static program, loads another libc,
 * and libc_malloc_debug does the work itself if it is told to check. */
static GPtrArray *list_copies(const Process *process) {
  GPtrArray *copies = g_ptr_array_new();
  Module *program = process->executable;
  FOR_EACH_POINTER (Module, module, process->modules)
    if (g_str_has_prefix(module->name, "libc.so.") || g_str_has_prefix(module->name, "libc-2."))
      g_ptr_array_add(copies, module);
  if (program && (!copies->len || !module_header(program, PT_INTERP)))
    g_ptr_array_insert(copies, 0, program);
  FOR_EACH_POINTER (Module, module, process->modules)
    if (g_str_has_prefix(module->name, "libc_malloc_debug.")) g_ptr_array_insert(copies, 0, module);
  return copies;
}

static Module *choose_copy(const Glibc *glibc) {
  g_autoptr(GPtrArray) copies = list_copies(glibc->process);
  for (guint i = 0; i < copies->len; i++)
    if (i + 1 == copies->len || glibc_copy_is_used(glibc, copies->pdata[i]))
      return copies->pdata[i];
  return NULL;
}

static void check_other_copies(const Glibc *glibc) {
  g_autoptr(GPtrArray) copies = list_copies(glibc->process);
  FOR_EACH_POINTER (const Module, module, copies)
    if (module != glibc->libc && glibc_copy_is_used(glibc, module))
      heap_add_doubt(glibc->heap,
                     "a second malloc, in %s, has a heap that counts as other mappings",
                     module->name);
}

static void *open_glibc(Heap *heap, const HeapInputs *inputs) {
  const Process *process = inspector_process(inputs->inspector);
  Glibc *glibc = g_new(Glibc, 1);
  *glibc = (Glibc){heap, inputs, process, .word = process->word_size,
                   .arenas = g_array_new(FALSE, TRUE, sizeof(Arena))};
  glibc->libc = choose_copy(glibc);
  uint64_t missing = 0;
  if (glibc->libc && !process->is_minimised && glibc_find_arenas(glibc, &missing)) return glibc;
  guint regions = heap->regions->len;
  if (missing) glibc_salvage_heaps(glibc);
  if (heap->regions->len > regions) {
    heap_note_missing(heap, missing);
    return glibc;
  }
  if (!heap_allocator_name(heap) && (missing || process->is_minimised))
    heap_decline(heap, NULL, "the allocator's records are missing, since %s",
                 missing_memory_reason(process_read(process, missing, &(uint8_t){0}, 1)));
  close_glibc(glibc);
  return NULL;
}

static void survey(void *state) {
  Glibc *glibc = state;
  check_threads(glibc);
  check_other_copies(glibc);
  glibc_find_mappings(glibc);
  if (!glibc->is_salvaged) heap_add_records(glibc->heap, glibc_arena(glibc, 0)->record);
}

const Allocator allocator_glibc = {
    "glibc",
    .open = open_glibc,
    .close = close_glibc,
    .glance = glibc_glance,
    .may_have_unmapped = glibc_may_have_unmapped,
    .survey = survey,
    .read_region = glibc_read_region,
    .finish = glibc_mark_listed,
};
