#include "coreinspect/heap/areas.h"

#include "coreinspect/lang/native/waits.h"
#include "state.h"

enum { PAGE = 4096, SMALLEST_STACK = 16384 };

/* glibc's record of a thread lies at the end of its stack, and has that stack's start and size and
 * the size of its guard. Returns where in `searched` those are, or 0. */
static uint64_t find_stack_bounds(const Process *process, Range searched, Range *stack) {
  uint64_t word = process->word_size;
  Bytes bytes = core_view(process->core, searched.start, searched.end - searched.start);
  for (size_t at = 0; at + 3 * word <= bytes.size; at += word) {
    uint64_t start = word_at(bytes, at);
    uint64_t size = word_at(bytes, at + word);
    uint64_t guard = word_at(bytes, at + 2 * word);
    if (!start || (start | size | guard) % PAGE || size < SMALLEST_STACK || guard >= size ||
        start > searched.start || start + size - (searched.start + at) > 2 * PAGE)
      continue;
    *stack = (Range){start, start + size};
    return searched.start + at;
  }
  return 0;
}

/* A record is on a doubly linked list, and on some CPUs starts with its own address. */
static uint64_t find_record_start(const Process *process, uint64_t bounds) {
  uint64_t word = process->word_size;
  uint64_t start = 0;
  for (uint64_t at = bounds; bounds - at < PAGE; at -= word) {
    uint64_t next = process_word_or_zero(process, at);
    if (start && next == at) return at;
    if (next != at && process_word_or_zero(process, next + word) == at) start = at;
  }
  return start;
}

static void claim_stack(GArray *claims, Range stack, uint64_t lowest, const Thread *thread) {
  Area parts[] = {{{stack.start, lowest}, AREA_UNUSED_STACK, thread},
                  {{lowest, stack.end}, AREA_STACK, thread}};
  bool is_full = lowest <= stack.start;
  g_array_append_vals(claims, parts + is_full, 2 - is_full);
}

static uint64_t stack_pointer(const Process *process, const Thread *thread) {
  return thread->cpu.registers.value[process->arch->sp];
}

/* makecontext gives a fiber's first frame a return address that follows no call. */
static bool is_in_fiber(const Stack *stack) {
  const Frame *last = stack_last_sure_frame(stack);
  return last->site->address == last->pc && !frame_was_interrupted(last) && !last->is_signal_stub;
}

/* A thread that is on another stack may come back to any part of this one. A signal's or a fiber's
 * stack may be an array in one of its frames. */
static uint64_t lowest_in_use(const Heap *heap, const Thread *thread, Range range) {
  uint64_t lowest = stack_pointer(heap->process, thread);
  if (!range_contains(range, lowest)) return range.start;
  FOR_EACH_POINTER (const Stack, stack, heap->inputs.stacks) {
    if (stack->thread != thread) continue;
    if (is_in_fiber(stack)) return range.start;
    FOR_EACH_ELEMENT (const Frame, frame, stack->frames)
      if (range_contains(range, frame->sp)) lowest = MIN(lowest, frame->sp);
  }
  return MAX(range.start, lowest - heap->process->arch->red_zone);
}

static Range first_stack(const Core *core) {
  const Segment *segment = core_writable_segment_at(core, core_auxv(core, AT_RANDOM));
  Range range = segment ? segment->range : (Range){0};
  while (segment && (segment = core_writable_segment_at(core, range.start - 1)) &&
         segment->range.start < range.start)
    range.start = segment->range.start;
  return range;
}

static void claim_live_stacks(const Heap *heap, GArray *claims) {
  const Process *process = heap->process;
  Range first = first_stack(process->core);
  FOR_EACH_ELEMENT (const Thread, thread, process->core->threads) {
    Range stack = first;
    if (!find_stack_bounds(process, thread_record(process, thread), &stack) &&
        !range_contains(first, stack_pointer(process, thread)))
      continue;
    claim_stack(claims, stack, lowest_in_use(heap, thread, stack), thread);
  }
}

static bool has_thread(const Process *process, Range stack) {
  FOR_EACH_ELEMENT (const Thread, thread, process->core->threads)
    if (range_contains(stack, thread->cpu.thread_pointer) ||
        range_contains(stack, stack_pointer(process, thread)))
      return true;
  return false;
}

/* glibc keeps the stacks of threads that have ended. Only their records still hold anything. */
static void claim_dead_stacks(const Heap *heap, Range segment, GArray *claims) {
  const Process *process = heap->process;
  for (Range last = {.start = segment.end}; last.start > segment.start;) {
    uint64_t end = last.start;
    const RegionEntry *region = ranges_find(heap->outer, end - 1);
    if (region) {
      last = region->range;
      continue;
    }
    uint64_t bounds = find_stack_bounds(process, (Range){end - PAGE, end}, &last);
    if (!bounds) return;
    uint64_t record = has_thread(process, last) ? 0 : find_record_start(process, bounds);
    if (record) claim_stack(claims, last, record, NULL);
  }
}

static AreaKind plain_kind(const Process *process, const Segment *segment, uint64_t address) {
  const Module *module = process_module_at(process, address);
  if (!module || module->is_generated)
    return ranges_find(process->core->mappings, address) ? AREA_FILE : AREA_ANONYMOUS;
  /* What only the dynamic linker wrote is read-only by now. */
  const GElf_Phdr *load = module_load_at(module, segment->range.end - 1);
  return segment->flags & PF_W || (load && load->p_flags & PF_W) ? AREA_GLOBALS : AREA_FILE;
}

/* The element of `table` at the start of `range`, which is cut where that changes. */
static const void *cut_at(GArray *table, Range *range) {
  const Range *found = ranges_find(table, range->start);
  guint next = ranges_after(table, range->start);
  if (found) range->end = MIN(range->end, found->end);
  if (next < table->len)
    range->end =
        MIN(range->end,
            ((const Range *)(void *)(table->data + next * g_array_get_element_size(table)))->start);
  return found;
}

static void divide_segment(const Heap *heap, const Segment *segment, GArray *claims) {
  for (Range part = segment->range; part.start < part.end;
       part = (Range){part.end, segment->range.end}) {
    if (cut_at(heap->outer, &part) || cut_at(heap->nested, &part)) continue;
    const Area *claim = cut_at(claims, &part);
    /* The kernel joins a module's zeroed data with the mapping after it. */
    const Module *module = process_module_at(heap->process, part.start);
    if (module) part.end = MIN(part.end, ((module->range.end - 1) | (PAGE - 1)) + 1);
    if (part.end <= part.start) return;
    Area area = {part, claim ? claim->kind : plain_kind(heap->process, segment, part.start),
                 claim ? claim->thread : NULL};
    g_array_append_val(heap->areas, area);
  }
}

const GArray *heap_areas(Heap *heap) {
  if (heap->areas) return heap->areas;
  const Core *core = heap->process->core;
  heap_walk(heap);
  heap->areas = g_array_new(FALSE, FALSE, sizeof(Area));
  g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(Area));
  FOR_EACH_ELEMENT (const Range, range, heap->records)
    g_array_append_vals(claims, &(Area){*range, .kind = AREA_RECORDS}, 1);
  claim_live_stacks(heap, claims);
  for (const Segment *segment = NULL; (segment = segment_after(core, segment));)
    if (segment->flags & PF_W && !ranges_find(core->mappings, segment->range.start))
      claim_dead_stacks(heap, segment->range, claims);
  ranges_sort(claims);
  /* Address space that is only reserved has no rights. */
  for (const Segment *segment = NULL; (segment = segment_after(core, segment));)
    if (segment->flags & PF_R) divide_segment(heap, segment, claims);
  return heap->areas;
}
