/* The asyncio tasks that are on no thread's stack, and where each waits. */
#include "coreinspect/base/text.h"
#include "private.h"

enum { DEEPEST_AWAIT = 64, MOST_TASKS = 1 << 20, LARGEST_TASK = 512, ROWS_DISPLAYED = 10 };

/* Tasks that stand at the same places. */
typedef struct {
  guint count, depth;
  const PythonSite *sites[DEEPEST_AWAIT]; /* outermost first */
  bool is_cut;
} Group;

typedef struct {
  Python *python;
  GHashTable *groups; /* Group, by itself */
  guint tasks;
  Absence absence;
} Census;

static guint hash_group(const void *key) {
  const Group *group = key;
  guint hash = 0;
  for (guint i = 0; i < group->depth; i++) hash = hash * 31 + g_direct_hash(group->sites[i]);
  return hash;
}

static gboolean is_same_group(const void *first, const void *second) {
  const Group *a = first;
  const Group *b = second;
  return a->is_cut == b->is_cut && memcmp(a->sites, b->sites, sizeof a->sites) == 0;
}

/* The frame of a generator or coroutine, unless that runs, has ended or has not begun. */
static uint64_t suspended_frame(Reader *reader, uint64_t coroutine) {
  const PythonLayout *layout = reader->layout;
  uint64_t frame = layout->generator.frame ? coroutine + layout->generator.frame
                                           : object_word(reader, coroutine, 0);
  if (!frame) return 0;
  if (!layout->generator.state)
    return reader_word(reader, frame + layout->generator.stack_top) &&
                   reader_int(reader, frame + layout->frame.instruction) >= 0
               ? frame
               : 0;
  uint64_t place = (layout->generator.frame ? coroutine : frame) + layout->generator.state;
  uint8_t rank = reader_uint(reader, place, 1) - layout->generator.first_suspended;
  return rank < layout->generator.suspended_states ? frame : 0;
}

/* What a suspended coroutine awaits is the topmost object on its frame's stack. */
static uint64_t awaited_by(Reader *reader, uint64_t frame) {
  const PythonLayout *layout = reader->layout;
  uint64_t field = frame + layout->generator.stack_top;
  uint64_t top = !layout->generator.counts_stack
                     ? reader_word(reader, field)
                     : reader_words(reader, reader_int(reader, field)) +
                           (layout->generator.stack_base
                                ? reader_word(reader, frame + layout->generator.stack_base)
                                : frame + layout->frame.locals);
  uint64_t word = reader_word(reader, top - reader_words(reader, layout->generator.awaited_depth));
  uint64_t object = word & ~(uint64_t)layout->frame.pointer_tags;
  return object_class(reader, object)->kind == CLASS_ASYNC_STEP ? object_word(reader, object, 0)
                                                                : object;
}

/* A task's layout changes with each version, so its words are searched: a pending one holds just
 * one coroutine. */
static uint64_t coroutine_of(const Python *python, uint64_t task, Reader *reader) {
  const PythonClass *class = object_class(reader, task);
  uint64_t size = MIN(type_word(reader, class->address, TYPE_BASIC_SIZE), LARGEST_TASK);
  if (class->kind != CLASS_TASK) return object_stored(reader, task, "_coro");
  for (uint64_t at = task + size; at > task + python->layout.object.header;) {
    uint64_t word = reader_word(reader, at -= reader_words(reader, 1));
    Reader trial = reader_of(python);
    if (word && object_is_alive(&trial, word) &&
        object_class(&trial, word)->kind == CLASS_COROUTINE)
      return word;
  }
  return 0;
}

static void count_task(Census *census, uint64_t task) {
  Python *python = census->python;
  Reader reader = reader_of(python);
  Group group = {0};
  for (uint64_t next = coroutine_of(python, task, &reader); next;) {
    ClassKind kind = object_class(&reader, next)->kind;
    uint64_t frame =
        kind == CLASS_COROUTINE || kind == CLASS_GENERATOR ? suspended_frame(&reader, next) : 0;
    if (!frame || (group.is_cut = group.depth == DEEPEST_AWAIT)) break;
    const PythonSite *site = python_site_of(python, &reader, frame);
    if (site) group.sites[group.depth++] = site;
    /* A plain generator may stand at a yield, with anything on its stack. */
    next = site && kind == CLASS_COROUTINE ? awaited_by(&reader, frame) : 0;
  }
  if (reader.absence) census->absence = reader.absence;
  group.is_cut |= reader.absence != PRESENT;
  if (!group.depth) return;
  Group *known = g_hash_table_lookup(census->groups, &group);
  if (!known) g_hash_table_add(census->groups, known = g_memdup2(&group, sizeof group));
  known->count++;
}

static bool may_count(Census *census) {
  if (++census->tasks > MOST_TASKS) census->absence = ABSENT_OVER_BUDGET;
  return census->tasks <= MOST_TASKS;
}

static void count_weak_set(Census *census, Reader *reader, uint64_t set) {
  uint64_t references = object_stored(reader, set, "data");
  Items items = references ? items_of(reader, references) : (Items){0};
  for (uint64_t reference, unused;
       items_next(reader, &items, &reference, &unused) && may_count(census);)
    count_task(census, object_word(reader, reference, 0));
}

static void count_ring(Census *census, Reader *reader, uint64_t head, uint64_t offset_in_task) {
  for (uint64_t node = head, next; (next = reader_word(reader, node)) != head; node = next) {
    uint64_t back = reader_word(reader, next + reader_words(reader, 1));
    if (!reader_expect(reader, back == node) || !may_count(census)) return;
    count_task(census, next - offset_in_task);
  }
}

/* From 3.14 on, native tasks are linked to a thread's state, or to the interpreter once that has
 * gone. A section of the module that implements them says where. */
static void count_linked(Census *census, Reader *reader) {
  enum { NODE = 6, INTERPRETERS_HEAD = 8, THREADS_HEAD = 12, WORDS };
  const Python *python = census->python;
  FOR_EACH_POINTER (const Module, module, python->process->modules) {
    if (module != python->runtime.module && !g_str_has_prefix(module->name, "_asyncio.")) continue;
    if (!module->file) census->absence = module_absence(module);
    Bytes table =
        section_whole(module->file ? elf_file_section(module->file, ".AsyncioDebug") : NULL);
    if (table.size < reader_words(reader, WORDS)) continue;
    table.platform = python->process->arch->platform;
    uint64_t at[WORDS];
    for (unsigned i = 0; i < WORDS; i++)
      at[i] = bytes_uint(table, reader_words(reader, i), reader_words(reader, 1));
    count_ring(census, reader, python->main_interpreter + at[INTERPRETERS_HEAD], at[NODE]);
    FOR_EACH_ELEMENT (const uint64_t, state, python->main_states)
      count_ring(census, reader, *state + at[THREADS_HEAD], at[NODE]);
  }
}

static int compare_groups(const void *first, const void *second) {
  const Group *a = *(const Group *const *)first;
  const Group *b = *(const Group *const *)second;
  int order = (a->count < b->count) - (a->count > b->count);
  for (guint i = 0; !order && i < MIN(a->depth, b->depth); i++) {
    const SourceFrame *left = &a->sites[i]->source;
    const SourceFrame *right = &b->sites[i]->source;
    order = strcmp(left->file, right->file);
    if (!order) order = (left->line > right->line) - (left->line < right->line);
  }
  return order ? order : (int)a->depth - (int)b->depth;
}

static void add_group(ReportSection *section, const Group *group) {
  Row *row = report_section_add_row(section);
  g_autofree char *count = text_count(group->count);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%s task%s in ", count, plural(group->count));
  for (guint i = 0; i < group->depth; i++) {
    g_autofree char *place = source_frame_text(&group->sites[i]->source);
    g_string_append_printf(text, "%s%s", i ? " > " : "", place);
  }
  row->text = g_string_free(g_string_append(text, group->is_cut ? " > ..." : ""), FALSE);
  row_add_fieldf(row, "count", "%u", group->count);
  python_add_site_fields(row, group->sites[0]);
}

void python_add_tasks(Python *python, const SectionRequest *request, GPtrArray *sections) {
  Reader reader = reader_of(python);
  uint64_t module = python_module(&reader, "asyncio.tasks");
  if (!module) return;
  g_autoptr(GHashTable) groups = g_hash_table_new_full(hash_group, is_same_group, g_free, NULL);
  Census census = {python, .groups = groups};
  Items globals = object_attributes(&reader, module);
  uint64_t set = items_find(&reader, globals, "_scheduled_tasks");
  count_weak_set(&census, &reader, set ? set : items_find(&reader, globals, "_all_tasks"));
  count_linked(&census, &reader);
  if (reader.absence) census.absence = reader.absence;
  guint count = 0;
  g_autofree void **sorted = g_hash_table_get_keys_as_array(groups, &count);
  if (!count && !census.absence) return;
  qsort(sorted, count, sizeof *sorted, compare_groups);
  ReportSection *section = report_section_create("python", "tasks", NULL);
  section->title = "Suspended asyncio tasks";
  section->tier = "symbols";
  section->absence = count > SECTION_MAX_ROWS ? ABSENT_OVER_BUDGET : census.absence;
  section->rows_displayed = request->no_fold ? 0 : ROWS_DISPLAYED;
  for (guint i = 0; i < MIN(count, SECTION_MAX_ROWS); i++) add_group(section, sorted[i]);
  g_ptr_array_add(sections, section);
}
