/* The runtime's variables have no names in a stripped binary, so each is known by what it holds. */
#include "runtime.h"

enum { MOST_MACHINES = 1 << 17, MOST_REASONS = 256, MOST_SEARCHED = 1 << 26 };

/* What the runtime saves of a goroutine points back at it. */
static bool is_goroutine(const GoTable *table, uint64_t g) {
  return g && go_word(table, g + table->layout.g_self) == g;
}

static Range searched(Range range) {
  return (Range){range.start, MIN(range.end, range.start + MOST_SEARCHED)};
}

Range go_all_goroutines(const GoTable *table) {
  Range bss = searched(table->bss);
  for (uint64_t at = bss.start; at < bss.end; at += GO_WORD) {
    uint64_t count = go_word(table, at + GO_WORD);
    uint64_t room = count ? go_word(table, at + 2UL * GO_WORD) : 0;
    if (!count || count > room || room > INT32_MAX) continue;
    uint64_t first = go_word(table, at);
    if (is_goroutine(table, go_word(table, first)) &&
        is_goroutine(table, go_word(table, first + (count - 1) * GO_WORD)))
      return (Range){first, first + count * GO_WORD};
  }
  return (Range){0, 0};
}

static bool is_machine(const GoTable *table, uint64_t m) {
  uint64_t g = core_writable_segment_at(table->process->core, m)
                   ? go_word(table, m + table->layout.m_system)
                   : 0;
  return g && go_word(table, g + table->layout.g_m) == m &&
         go_word(table, g + table->layout.g_low) <= go_word(table, g + table->layout.g_high) &&
         go_word(table, m + table->layout.m_tid) <= INT32_MAX;
}

static GArray *find_machines(const GoTable *table) {
  GArray *machines = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  Range bss = searched(table->bss);
  for (uint64_t at = bss.start; at < bss.end; at += GO_WORD)
    for (uint64_t m = go_word(table, at); m && machines->len < MOST_MACHINES &&
                                          is_machine(table, m) && g_hash_table_add(seen, (void *)m);
         m = go_word(table, m + table->layout.m_next))
      g_array_append_val(machines, m);
  return machines;
}

uint64_t go_machine_of(GoTable *table, int32_t tid, uint64_t sp) {
  const GoLayout *layout = &table->layout;
  if (!table->machines) table->machines = find_machines(table);
  uint64_t found = 0;
  /* An m that a thread of C has borrowed and given back may keep that thread's id. */
  FOR_EACH_ELEMENT (const uint64_t, m, table->machines)
    if (tid && go_word(table, *m + layout->m_tid) == (uint64_t)tid &&
        (!found || range_contains(go_stack_of(table, go_word(table, *m + layout->m_system)), sp)))
      found = *m;
  if (found || !tid) return found;
  const uint64_t stacks[] = {layout->m_system, layout->m_signal, layout->m_current};
  FOR_EACH_ELEMENT (const uint64_t, m, table->machines)
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++)
      if (range_contains(go_stack_of(table, go_word(table, *m + stacks[i])), sp)) return *m;
  return 0;
}

/* An array of strings that has this one, and starts with an empty one. */
static uint64_t find_reasons(const GoTable *table) {
  static const char known[] = "chan receive (nil chan)";
  Bytes data = go_file_bytes(table, table->data.start, table->data.end - table->data.start);
  for (uint64_t at = GO_WORD; at < data.size; at += GO_WORD) {
    if (bytes_uint(data, at, GO_WORD) != strlen(known)) continue;
    g_autofree char *text = go_string(table, table->data.start + at - GO_WORD);
    if (g_strcmp0(text, known) != 0) continue;
    while (bytes_uint(data, at, GO_WORD)) at -= 2UL * GO_WORD;
    return table->data.start + at - GO_WORD;
  }
  return 0;
}

GPtrArray *go_wait_reasons(const GoTable *table) {
  enum { LONGEST = 64 };
  GPtrArray *reasons = g_ptr_array_new_with_free_func(g_free);
  for (uint64_t at = find_reasons(table); at && reasons->len < MOST_REASONS; at += 2UL * GO_WORD) {
    uint64_t length = go_word(table, at + GO_WORD);
    Bytes text = go_file_bytes(table, go_word(table, at), length);
    if (length > LONGEST || (reasons->len && !text.size)) break;
    g_ptr_array_add(reasons, bytes_to_string(text));
  }
  return reasons;
}
