#include "coreinspect/capture/keep.h"

#include "coreinspect/image/write.h"
#include "used_stack.h"

enum {
  PAGE = RECORDED_PAGE_SIZE,
  OBJECT_SIZE = 256,           /* what is taken to belong to an object, from a pointer to it on */
  BLOCK_HEADER = 16,           /* and before it */
  SEARCHED_STACK = 128 << 10,  /* of one stack, for pointers */
  FIRST_GLOBALS = 64 << 10,    /* of each range, before any gets more */
  DEPTH = 3,                   /* as from a variable by an object and its vtable to its type */
  THREAD_RECORD_SIZE = 4 << 10 /* on both sides of a thread pointer */
};

typedef struct {
  Core *core;
  uint64_t most;    /* that core_recorded_size may reach */
  GHashTable *seen; /* the pointers that were followed */
} Keeper;

static uint64_t room_left(const Keeper *keeper) {
  return keeper->most - MIN(core_recorded_size(keeper->core), keeper->most);
}

/* For one more page or object, with its row of the segment table. */
static bool has_room(const Keeper *keeper) { return room_left(keeper) >= PAGE + OBJECT_SIZE; }

static void keep_all(const Core *core, Range range) {
  for (uint64_t at = range.start; at < range.end && at >= range.start;) {
    size_t size = core_view(core, at, range.end - at).size;
    /* A live process gives nothing of a range that has one bad page. */
    if (!size) size = core_view(core, at, MIN(range.end - at, PAGE - at % PAGE)).size;
    const Segment *next = core_segment_from(core, at);
    if (!next) break;
    at = size ? at + size : MAX(at + PAGE - at % PAGE, next->range.start);
  }
}

static void keep_each(const Core *core, const GArray *ranges) {
  FOR_EACH_ELEMENT (const Range, range, ranges) keep_all(core, *range);
}

/* Debuggers read a module's first page in one piece, for its build-id. */
static void keep_headers(const Core *core) {
  const Segment *vdso = core_segment_at(core, core_auxv(core, AT_SYSINFO_EHDR));
  if (vdso) keep_all(core, vdso->range);
  FOR_EACH_ELEMENT (const Mapping, mapping, core->mappings)
    if (!mapping->file_offset) core_view(core, mapping->range.start, PAGE);
}

/* The pages that the first `most` bytes of each range lie on. */
static void keep_pages(const Keeper *keeper, const GArray *ranges, uint64_t most) {
  FOR_EACH_ELEMENT (const Range, range, ranges) {
    uint64_t end = range->start + MIN(range->end - range->start, most);
    for (uint64_t at = range->start - range->start % PAGE; at < end && has_room(keeper); at += PAGE)
      keep_all(keeper->core, (Range){at, at + PAGE});
  }
}

static void follow(const Keeper *keeper, uint64_t pointer, GArray *found) {
  const Segment *segment = core_segment_at(keeper->core, pointer);
  if (!segment || segment->flags & PF_X || !has_room(keeper) ||
      !g_hash_table_add(keeper->seen, GSIZE_TO_POINTER(pointer / BLOCK_HEADER)))
    return;
  uint64_t start = MAX(pointer - BLOCK_HEADER, segment->range.start);
  start -= start % keeper->core->arch->platform.word_size;
  size_t size = core_view(keeper->core, start, pointer - start + OBJECT_SIZE).size;
  if (size) g_array_append_val(found, ((Range){start, start + size}));
}

/* Keeps what the words of `ranges`, which are kept, point to. Returns the ranges of that. */
static GArray *follow_all(const Keeper *keeper, const GArray *ranges) {
  GArray *found = g_array_new(FALSE, FALSE, sizeof(Range));
  unsigned word = keeper->core->arch->platform.word_size;
  FOR_EACH_ELEMENT (const Range, range, ranges) {
    Cursor words = cursor_over(
        core_view(keeper->core, range->start, MIN(range->end - range->start, SEARCHED_STACK)));
    cursor_take(&words, -range->start % word);
    while (words.left >= word && has_room(keeper)) follow(keeper, cursor_word(&words), found);
  }
  return found;
}

static void keep_pointees(Keeper *keeper, const GArray *stacks, guint threads, unsigned depth) {
  const Core *core = keeper->core;
  g_hash_table_remove_all(keeper->seen);
  g_autoptr(GArray) level = g_array_new(FALSE, FALSE, sizeof(Range));
  for (guint i = 0; i < threads; i++) {
    const CpuState *cpu = &g_array_index(core->threads, Thread, i).cpu;
    for (unsigned number = 0; number < core->arch->register_count; number++)
      follow(keeper, cpu->registers.value[number], level);
  }
  g_autoptr(GArray) from_stacks = follow_all(keeper, stacks);
  g_array_append_vals(level, from_stacks->data, from_stacks->len);
  while (--depth) {
    g_autoptr(GArray) above = level;
    level = follow_all(keeper, above);
  }
}

/* In the order of their use. On a first turn each gets half of what is left, so none is starved. */
static void keep_most_useful(Keeper *keeper, const Needs *needs, const GArray *first_stacks,
                             const GArray *all_stacks) {
  guint threads = keeper->core->threads->len;
  const struct {
    const GArray *ranges;
    guint threads;   /* whose registers lead somewhere too; 0 if no pointer is followed */
    uint64_t extent; /* in pointers, or else in bytes */
  } steps[] = {
      {first_stacks, 1, 1},
      {needs->near_globals, 0, FIRST_GLOBALS},
      {all_stacks, threads, 1},
      {needs->read, 0, UINT64_MAX},
      {first_stacks, 1, DEPTH},
      {needs->near_globals, 0, UINT64_MAX},
      {all_stacks, threads, DEPTH},
      {needs->other_globals, 0, FIRST_GLOBALS},
      {needs->other_globals, 0, UINT64_MAX},
  };
  uint64_t most = keeper->most;
  for (int is_first_turn = true; is_first_turn >= 0; is_first_turn--) {
    for (size_t i = 0; i < G_N_ELEMENTS(steps) && has_room(keeper); i++) {
      if (is_first_turn) keeper->most -= room_left(keeper) / 2;
      if (steps[i].threads)
        keep_pointees(keeper, steps[i].ranges, steps[i].threads, steps[i].extent);
      else
        keep_pages(keeper, steps[i].ranges, steps[i].extent);
      keeper->most = most;
    }
  }
}

void keep_memory(Core *core, const Needs *needs, uint64_t size) {
  core_start_recording(core);
  g_autoptr(GArray) first_stacks = g_array_new(FALSE, FALSE, sizeof(Range));
  g_autoptr(GArray) all_stacks = g_array_new(FALSE, FALSE, sizeof(Range));
  /* The needs of a running process are of a moment ago. */
  FOR_EACH_ELEMENT (const Thread, thread, core->threads) {
    Range used = used_stack(core, thread, thread->cpu.registers.value[core->arch->sp]);
    uint64_t record = thread->cpu.thread_pointer;
    g_array_append_val(all_stacks, used);
    keep_all(core, interrupted_stack(core, thread, used));
    if (record && !range_contains(used, record))
      keep_all(core, (Range){record - THREAD_RECORD_SIZE, record + THREAD_RECORD_SIZE});
  }
  g_array_append_vals(first_stacks, all_stacks->data, 1);
  g_array_append_vals(first_stacks, needs->first_stacks->data, needs->first_stacks->len);
  g_array_append_vals(all_stacks, needs->first_stacks->data, needs->first_stacks->len);
  g_array_append_vals(all_stacks, needs->other_stacks->data, needs->other_stacks->len);
  keep_each(core, all_stacks);
  keep_each(core, needs->read);
  keep_headers(core);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  uint64_t head = core_shrunk_head_size(core);
  keep_most_useful(&(Keeper){core, size - MIN(head, size), seen}, needs, first_stacks, all_stacks);
}
