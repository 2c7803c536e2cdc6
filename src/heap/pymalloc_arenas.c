/* The table of arenas has no exported name, so it is found by what it holds. */
#include "coreinspect/lang/language.h"
#include "pymalloc.h"

enum { ENTRY_SIZE = 48, SHORTEST_TABLE = 16, LONGEST_TABLE = 1 << 22 };

typedef struct {
  uint64_t start; /* 0 if the entry is spare */
  uint64_t next;  /* entry */
  Range pools;
  uint64_t used_end;
  bool is_sound;
} Entry;

static Entry read_entry(const Pymalloc *pymalloc, uint64_t address) {
  Bytes bytes = core_view(pymalloc->process->core, address, ENTRY_SIZE);
  Entry entry = {bytes_uint(bytes, 0, 8), bytes_uint(bytes, 32, 8),
                 .used_end = bytes_uint(bytes, 8, 8)};
  uint64_t size = pymalloc->pool_size;
  uint64_t count = bytes_uint(bytes, 20, 4);
  entry.pools.start = (entry.start + size - 1) & -size;
  entry.pools.end = entry.pools.start + count * size;
  /* One pool is lost if the arena is not aligned. */
  uint64_t room = count + (entry.start != entry.pools.start);
  entry.is_sound = entry.start && (room == 64 || room == 128) && entry.used_end % size == 0 &&
                   entry.used_end - entry.pools.start <= count * size &&
                   bytes_uint(bytes, 16, 4) <= count &&
                   process_is_mapped(pymalloc->process, entry.start);
  return entry;
}

/* Spare entries are chained. */
static bool is_spare(const Pymalloc *pymalloc, uint64_t table, Entry entry) {
  enum { CONVINCING_LINKS = 3 };
  for (int i = 0; i < CONVINCING_LINKS; i++, entry = read_entry(pymalloc, entry.next))
    if (entry.start || (entry.next - table) % ENTRY_SIZE ||
        (entry.next - table) / ENTRY_SIZE >= LONGEST_TABLE)
      return false;
  return true;
}

static bool is_member(const Pymalloc *pymalloc, uint64_t table, uint64_t index) {
  Entry entry = read_entry(pymalloc, table + index * ENTRY_SIZE);
  if (!entry.is_sound) return is_spare(pymalloc, table, entry);
  return !core_holds(pymalloc->process->core, entry.pools.start) ||
         pool_arena_index(pymalloc, entry.pools.start) == (int64_t)index;
}

static bool goes_on_at(const Pymalloc *pymalloc, uint64_t table, uint64_t index) {
  for (uint64_t i = index; i < index + SHORTEST_TABLE; i++)
    if (is_member(pymalloc, table, i)) return true;
  return false;
}

static uint64_t table_length(const Pymalloc *pymalloc, uint64_t table) {
  uint64_t length = SHORTEST_TABLE;
  while (length < LONGEST_TABLE && goes_on_at(pymalloc, table, length)) length *= 2;
  return length;
}

static void add_table(const Pymalloc *pymalloc, uint64_t table, uint64_t length) {
  for (uint64_t at = table; at < table + length * ENTRY_SIZE; at += ENTRY_SIZE) {
    Entry entry = read_entry(pymalloc, at);
    if (!core_holds(pymalloc->process->core, at + ENTRY_SIZE - 1))
      heap_note_missing(pymalloc->heap, at + ENTRY_SIZE - 1);
    else if (entry.is_sound)
      heap_add_region(pymalloc->heap, (Region){{entry.start, entry.pools.end},
                                               entry.pools,
                                               PYMALLOC_ALIGNMENT,
                                               .data = entry.used_end});
    else if (entry.start)
      heap_add_doubt(pymalloc->heap, "an arena of Python's is damaged, or was being changed");
  }
}

/* The interpreter's variables point to the table's start, and to entries that have room. */
static uint64_t find_main_table(const Pymalloc *pymalloc) {
  const Module *module = pymalloc->module;
  const Core *core = pymalloc->process->core;
  uint64_t lowest = 0;
  FOR_EACH_HEADER (load, module, PT_LOAD) {
    uint64_t at = (module->bias + load->p_vaddr) & -8;
    uint64_t end = load->p_flags & PF_W ? at + load->p_memsz : at;
    for (Bytes bytes; at < end; at += bytes.size ? bytes.size : 4096 - at % 4096) {
      bytes = core_view(core, at, end - at);
      for (Cursor words = cursor_over(bytes); words.left;) {
        uint64_t word = cursor_word(&words);
        if (word && word % PYMALLOC_ALIGNMENT == 0 && !range_contains(module->range, word) &&
            (!lowest || word < lowest) && read_entry(pymalloc, word).is_sound)
          lowest = word;
      }
    }
  }
  int64_t index = pool_arena_index(pymalloc, read_entry(pymalloc, lowest).pools.start);
  return lowest - MAX(index, 0) * ENTRY_SIZE;
}

/* From 3.12 on, the length follows the table's address. */
static bool add_table_named_at(const Pymalloc *pymalloc, uint64_t address) {
  uint64_t table = process_word_or_zero(pymalloc->process, address);
  uint64_t length = process_uint_or_zero(pymalloc->process, address + 8, 4);
  if (length < SHORTEST_TABLE || length > LONGEST_TABLE || length & (length - 1) ||
      !read_entry(pymalloc, table).is_sound || !is_member(pymalloc, table, 0))
    return false;
  add_table(pymalloc, table, length);
  return true;
}

/* An interpreter may have an allocator of its own: within its record in 3.12, and later apart. */
static void add_own_table(const Pymalloc *pymalloc, uint64_t interpreter) {
  enum { SEARCHED = 16 << 10, AT_TABLE = 512 };
  for (uint64_t at = interpreter; at < interpreter + SEARCHED; at += 8)
    if (add_table_named_at(pymalloc, at) ||
        add_table_named_at(pymalloc, process_word_or_zero(pymalloc->process, at) + AT_TABLE))
      return;
}

void pymalloc_add_arenas(void *state) {
  const Pymalloc *pymalloc = state;
  if (!pymalloc->has_pools) return;
  uint64_t table = find_main_table(pymalloc);
  if (table)
    add_table(pymalloc, table, table_length(pymalloc, table));
  else if (pymalloc->sample)
    heap_add_doubt(pymalloc->heap, "Python's table of arenas was not found");
  for (guint i = 0; pymalloc->runtimes && i < pymalloc->runtimes->len; i++) {
    const Runtime *runtime = pymalloc->runtimes->pdata[i];
    if (!runtime->language->interpreters) continue;
    FOR_EACH_ELEMENT (const uint64_t, interpreter, runtime->language->interpreters(runtime->state))
      add_own_table(pymalloc, *interpreter);
  }
}
