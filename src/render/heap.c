#include "coreinspect/base/text.h"
#include "layout.h"

enum { MOST_ROWS = 20, MOST_DAMAGE = 10, MOST_STEPS = 20, NAME_COLUMN = 28 };

/* "1.5 MiB in 20 blocks". The caller frees it. */
static char *amount_text(const json_t *amount) {
  g_autofree char *size = text_size(get_integer(amount, "bytes"));
  g_autofree char *count = text_count(get_integer(amount, "count"));
  return g_strdup_printf("%s in %s block%s", size, count, plural(get_integer(amount, "count")));
}

/* A negative count is left out. */
static void start_row(Page *page, long long bytes, long long count) {
  g_autofree char *size = text_size(bytes);
  g_autofree char *number = count < 0 ? g_strdup("") : text_count(count);
  page_writef(page, STYLE_PLAIN, "%12s  %12s  ", size, number);
}

static void render_memory_row(Page *page, long long bytes, long long count, const char *what) {
  if (!bytes && count < 0) return;
  start_row(page, bytes, count);
  page_line(page, STYLE_PLAIN, what);
}

static void render_memory(Page *page, const json_t *tree) {
  const json_t *memory = json_object_get(tree, "memory");
  const json_t *used = json_object_get(tree, "used");
  const json_t *spare = json_object_get(tree, "free");
  page_heading(page, "Where the memory is", BLOCK_OPEN);
  if (used) {
    render_memory_row(page, get_integer(used, "bytes"), get_integer(used, "count"), "heap in use");
    render_memory_row(page, get_integer(spare, "bytes"), get_integer(spare, "count"), "heap free");
  }
  render_memory_row(page, get_integer(memory, "overhead"), -1, "heap headers and records");
  render_memory_row(page, get_integer(memory, "unread"), -1, "heap that could not be read");
  render_memory_row(page, get_integer(memory, "stacks"), -1, "stacks in use");
  render_memory_row(page, get_integer(memory, "unused_stacks"), -1, "room for stacks");
  render_memory_row(page, get_integer(memory, "globals"), -1, "globals");
  render_memory_row(page, get_integer(memory, "files"), -1, "code and mapped files");
  render_memory_row(page, get_integer(memory, "other"), -1,
                    used ? "other mappings" : "other mappings, with the heap");
}

static void write_root(Page *page, const json_t *root) {
  if (get_integer(root, "tid"))
    page_writef(page, STYLE_PLAIN, "thread %lld  ", get_integer(root, "tid"));
  page_write_wrapped(page, STYLE_NAME, NAME_COLUMN + 2, get_string_or(root, "name", ""));
  if (has_value(root, "kind", "thread-local")) page_write(page, STYLE_FAINT, "  thread-local");
}

/* Of types or holders. */
static void render_table(Page *page, const char *heading, const json_t *rows) {
  long long bytes = 0;
  long long count = 0;
  if (json_array_size(rows)) page_heading(page, heading, BLOCK_OPEN);
  FOR_EACH_IN (row, rows) {
    if (row_index >= MOST_ROWS) {
      bytes += get_integer(row, "bytes");
      count += get_integer(row, "count");
      continue;
    }
    start_row(page, get_integer(row, "bytes"), get_integer(row, "count"));
    write_root(page, row);
    if (has_value(row, "known_by", "shape")) page_write(page, STYLE_FAINT, "  (inferred)");
    if (get_string(row, "example"))
      page_writef(page, STYLE_FAINT, "  as at %s", get_string(row, "example"));
    page_end_line(page);
  }
  if (!count) return;
  start_row(page, bytes, count);
  page_linef(page, STYLE_FAINT, "%zu more; see --format json", json_array_size(rows) - MOST_ROWS);
}

char *heap_block_text(const json_t *block) {
  g_autofree char *size = text_count(get_integer(block, "size"));
  const char *what = has_value(block, "state", "free")       ? "free"
                     : has_value(block, "state", "internal") ? "the allocator's own"
                     : has_value(block, "state", "unread")   ? "that could not be read"
                                                             : "in use";
  return g_strdup_printf("%s, %s bytes%s %s%s%s", get_string_or(block, "start", ""), size,
                         has_value(block, "state", "unread") ? "" : ",", what,
                         get_string(block, "type") ? ": " : "", get_string_or(block, "type", ""));
}

static void render_block(Page *page, const char *label, const json_t *block) {
  g_autofree char *text = json_is_object(block) ? heap_block_text(block) : NULL;
  if (text) page_field(page, label, STYLE_PLAIN, text);
}

static const char *damage_text(const char *kind) {
  if (strcmp(kind, "header") == 0) return "its header is overwritten";
  return strcmp(kind, "link") == 0 ? "its link to the next free block is overwritten"
                                   : "it was freed twice";
}

static void render_damage(Page *page, const json_t *tree) {
  long long count = get_integer(tree, "damage_count");
  if (count) page_heading(page, "Damage", BLOCK_OPEN);
  FOR_EACH_ITEM (damage, tree, "damage") {
    if (damage_index == MOST_DAMAGE) break;
    if (damage_index) page_end_line(page);
    const char *kind = get_string_or(damage, "kind", "");
    const json_t *before = json_object_get(damage, "before");
    g_autofree char *text =
        g_strdup_printf("%s: %s", get_string_or(damage, "address", ""), damage_text(kind));
    page_field(page, "Block", STYLE_ALARM, text);
    if (strcmp(kind, "double-free") == 0 || !json_is_object(before)) continue;
    render_block(page, "Before it", before);
    page_field(page, "", STYLE_FAINT,
               strcmp(kind, "header") == 0 ? "an overrun of that block is the likely source"
                                           : "the header between them is sound, so a write after "
                                             "free is the likely source");
  }
  if (count > MOST_DAMAGE) page_linef(page, STYLE_FAINT, "... %lld more", count - MOST_DAMAGE);
}

static void render_doubts(Page *page, const char *label, const json_t *owner) {
  FOR_EACH_ITEM (doubt, owner, "doubts")
    page_field(page, doubt_index ? "" : label, STYLE_WARNING, json_string_value(doubt));
}

static void render_leaks(Page *page, const json_t *tree) {
  const json_t *unreached = json_object_get(tree, "unreached");
  const json_t *found = unreached ? unreached : json_object_get(tree, "leaked");
  if (!found) return;
  g_autofree char *amount = amount_text(found);
  g_autofree char *heading =
      g_strdup_printf(unreached ? "Not proven to be leaks: %s with no pointer in sight"
                                : "Leaked: %s that nothing points to",
                      amount);
  if (!count_items(found, "types"))
    page_heading(page, unreached ? "No leak was found in what could be read" : "Nothing has leaked",
                 BLOCK_OPEN);
  render_table(page, heading, json_object_get(found, "types"));
  render_doubts(page, "Because", found);
  render_table(page, "What keeps the most alive", json_object_get(tree, "holders"));
}

static void render_chain(Page *page, const json_t *chain) {
  const json_t *root = json_object_get(chain, "root");
  if (!json_is_object(root)) {
    page_field(page, "Held by", STYLE_WARNING,
               get_flag(chain, "leaked")
                   ? "nothing: it has leaked"
                   : "nothing in sight, but not all memory could be searched");
    return;
  }
  page_heading(page, "A shortest chain of pointers to it", BLOCK_OPEN);
  page_move_to(page, 2);
  write_root(page, root);
  page_end_line(page);
  size_t count = count_items(chain, "steps");
  FOR_EACH_ITEM (step, chain, "steps") {
    if (count > MOST_STEPS && step_index == MOST_STEPS / 2)
      page_linef(page, STYLE_FAINT, "  ... %lld more", get_integer(chain, "length") - MOST_STEPS);
    if (step_index >= MOST_STEPS / 2 && count - step_index > MOST_STEPS / 2) continue;
    g_autofree char *text = heap_block_text(step);
    page_writef(page, STYLE_PLAIN, "  -> %s", text);
    if (json_object_get(step, "offset"))
      page_writef(page, STYLE_FAINT, "  at +%lld", get_integer(step, "offset"));
    page_end_line(page);
  }
}

static void render_address(Page *page, const json_t *tree, const json_t *at) {
  const json_t *block = json_object_get(at, "block");
  long long offset = get_integer(at, "offset");
  const char *what = has_value(block, "state", "free")       ? "a free block"
                     : has_value(block, "state", "used")     ? "a block in use"
                     : has_value(block, "state", "internal") ? "the allocator's own memory"
                                                             : "a stretch that could not be read";
  g_autoptr(GString) title = g_string_new(get_string_or(at, "address", ""));
  if (!json_is_object(block))
    g_string_append(title, count_items(tree, "doubts") ? " is in no block that was found"
                                                       : " is in no block of the heap");
  else if (offset > 0)
    g_string_append_printf(title, " is %lld byte%s into %s", offset, plural(offset), what);
  else
    g_string_append_printf(title, " is %s of %s", offset ? "in the header" : "the start", what);
  page_title(page, title->str);
  render_block(page, "Block", block);
  if (get_string(at, "damaged"))
    page_field(page, "Damage", STYLE_ALARM, damage_text(get_string(at, "damaged")));
  render_block(page, "Before it", json_object_get(at, "before"));
  render_block(page, "After it", json_object_get(at, "after"));
  render_doubts(page, "Inexact", tree);
  render_warnings(page, tree);
  if (json_object_get(at, "chain")) render_chain(page, json_object_get(at, "chain"));
}

/* What a reader of line one alone would miss. */
static void append_findings(GString *title, const json_t *tree) {
  enum { WORTH_SAYING = 4 << 20 };
  long long used = MAX(get_integer(json_object_get(tree, "used"), "bytes"), WORTH_SAYING);
  const struct {
    long long bytes, least;
    const char *words;
  } findings[] = {
      {get_integer(json_object_get(tree, "leaked"), "bytes"), 0, "has leaked"},
      {get_integer(json_object_get(tree, "free"), "bytes"), used, "more is free"},
      {get_integer(json_object_get(tree, "memory"), "other"), used, "more is in other mappings"},
  };
  if (get_integer(tree, "damage_count")) g_string_append(title, "; the heap is damaged");
  for (size_t i = 0; i < G_N_ELEMENTS(findings); i++) {
    g_autofree char *size = text_size(findings[i].bytes);
    if (findings[i].bytes > findings[i].least)
      g_string_append_printf(title, "; %s %s", size, findings[i].words);
  }
}

static void render_totals(Page *page, const json_t *tree) {
  const json_t *used = json_object_get(tree, "used");
  const json_t *largest = json_array_get(json_object_get(tree, "types"), 0);
  g_autofree char *amount = amount_text(used);
  g_autoptr(GString) title = g_string_new(program_name(tree));
  if (!used)
    g_string_append_printf(title, ": the heap cannot be read: %s",
                           get_string_or(tree, "unavailable", ""));
  else
    g_string_append_printf(
        title, " has %s%s",
        !count_items(tree, "doubts") ? ""
        : get_integer(json_object_get(tree, "memory"), "unread") && !count_items(tree, "damage")
            ? "at least "
            : "about ",
        amount);
  if (largest)
    g_string_append_printf(
        title, "; the largest type is %s, with %.0f%%", get_string_or(largest, "name", ""),
        100.0 * get_integer(largest, "bytes") / MAX(get_integer(used, "bytes"), 1));
  if (used) append_findings(title, tree);
  page_title(page, title->str);
  g_autoptr(GString) names = g_string_new(get_string_or(tree, "allocator", "unknown"));
  FOR_EACH_ITEM (name, tree, "other_allocators")
    if (json_is_string(name)) g_string_append_printf(names, " and %s", json_string_value(name));
  page_field(page, "Allocator", STYLE_PLAIN, names->str);
  render_doubts(page, "Inexact", tree);
  render_warnings(page, tree);
  render_damage(page, tree);
  render_memory(page, tree);
  render_table(page, "Blocks in use, by type", json_object_get(tree, "types"));
}

static void lay_out_heap(Page *page, const json_t *tree) {
  if (json_object_get(tree, "at"))
    render_address(page, tree, json_object_get(tree, "at"));
  else
    render_totals(page, tree);
  render_leaks(page, tree);
}

void render_heap(GString *out, const json_t *tree, const RenderOptions *options) {
  render_with(out, tree, options, lay_out_heap);
}
