/* Turns [frames], [list] and [value] blocks into sections. */
#include "coreinspect/value/container.h"
#include "coreinspect/value/tls.h"
#include "private.h"

typedef struct {
  Frameworks *frameworks;
  Framework *framework;
  const FormatOptions *format;
  ReportSection *section;
  const Block *block;
  Evaluation evaluation;
  bool is_unrecognised; /* in some thread */
} Run;

static void begin(Run *run, const Block *block, Module *module, Position position) {
  run->block = block;
  run->frameworks->depth = 0;
  run->evaluation = frameworks_begin(run->frameworks, run->framework, run->format);
  /* Summaries that this row leads to draw on the same steps. */
  run->frameworks->depth = 1;
  run->evaluation.module = module;
  run->evaluation.position = position;
}

static const char *tier_of(Run *run) {
  DebugInfo *info = inspector_debug_info(run->frameworks->inspector);
  return debug_info_tier(info, run->framework->modules->pdata[0]);
}

static bool is_stripped(Run *run) { return strcmp(tier_of(run), "stripped") == 0; }

/* False for a name that this build does not have. */
static bool resolves(Run *run, const Entry *entry, Value value) {
  Framework *framework = run->framework;
  if (value.absence != ABSENT_INVALID) return true;
  if (!framework->first_mistake && !block_says(run->block, "optional", "yes"))
    framework->first_mistake = profile_message(framework->profile, entry, value.column, value.text);
  return false;
}

static Value evaluate(Run *run, const char *key) {
  const Entry *entry = block_entry(run->block, key);
  Value value =
      entry ? expr_evaluate(entry->expr, &run->evaluation) : value_absent(NULL, ABSENT_EMPTY);
  resolves(run, entry, value);
  return value;
}

static int64_t number_or(Run *run, const char *key, int64_t otherwise) {
  uint64_t number = 0;
  return value_integer(run->evaluation.inspector, evaluate(run, key), &number) ? otherwise
                                                                               : (int64_t)number;
}

static char *raw_text(Run *run, const char *key) {
  enum { LONGEST = 4096 };
  g_autoptr(GString) text = g_string_new(NULL);
  Range source;
  bool is_whole =
      !value_text(run->evaluation.inspector, evaluate(run, key), LONGEST, text, &source);
  return is_whole && text->len ? g_strdup(text->str) : NULL;
}

static void read_span(Run *run, SourceSpan *span) {
  span->file = raw_text(run, "source.file");
  if (!span->file) return;
  span->line = number_or(run, "source.line", 0);
  span->column = number_or(run, "source.column", -1);
  span->end_line = number_or(run, "source.end-line", span->line);
  span->end_column = number_or(run, "source.end-column", span->column < 0 ? -1 : span->column + 1);
  span->first_line = number_or(run, "source.first-line", 0);
  span->cached_line = raw_text(run, "source.text");
}

static void add_reason(Row *row, Absence absence) {
  g_ptr_array_add(row->details, absence_text(absence_code(absence)));
}

/* Says why the section has no rows, or lacks some. That there is no such state needs no saying. */
static void note_absence(Run *run, Absence absence) {
  run->is_unrecognised |= absence == ABSENT_NOT_RECOGNISED;
  /* In a stripped module, that a name is not found does not show that the thing is not there. */
  if (absence == ABSENT_INVALID && is_stripped(run)) absence = ABSENT_NO_DEBUG_INFO;
  if (absence && absence != ABSENT_INVALID && absence != ABSENT_NOT_ALLOCATED &&
      absence != ABSENT_EMPTY)
    run->section->absence = absence;
}

static void read_details(Run *run, Row *row) {
  enum { MOST_DETAILS = 64 };
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  Absence end =
      value_list_items(run->evaluation.inspector, evaluate(run, "details"), MOST_DETAILS, items);
  for (guint i = 0; i < items->len; i++) {
    g_autoptr(GString) text = g_string_new(NULL);
    Absence gap = PRESENT;
    Absence absence =
        template_append_value(&run->evaluation, g_array_index(items, Value, i), text, &gap);
    if (absence)
      add_reason(row, absence);
    else if (text->len)
      g_ptr_array_add(row->details, g_strdup(text->str));
  }
  if (end && end != ABSENT_EMPTY && end != ABSENT_INVALID && end != ABSENT_NULL_POINTER)
    add_reason(row, end);
  if (end == ABSENT_OVER_BUDGET) note_absence(run, end);
}

static void read_fields(Run *run, Row *row) {
  FOR_EACH_POINTER (const Entry, entry, run->block->entries) {
    if (!g_str_has_prefix(entry->key, "field.")) continue;
    g_autoptr(GString) text = g_string_new(NULL);
    Value failure = template_expand(entry->expr, &run->evaluation, text);
    if (resolves(run, entry, failure) && text->len)
      row_add_field(row, entry->key + strlen("field."), text->str);
  }
}

static Row *add_row(Run *run) {
  if (block_entry(run->block, "when")) {
    Value condition = evaluate(run, "when");
    run->framework->has_resolved |=
        condition.absence != ABSENT_INVALID && run->block->kind == BLOCK_VALUE;
    bool is_true = false;
    Absence doubt = value_truth(run->evaluation.inspector, condition, &is_true);
    if (doubt != ABSENT_NULL_POINTER) note_absence(run, doubt);
    if (!is_true) return NULL;
  }
  if (run->section->rows->len == SECTION_MAX_ROWS) {
    run->section->absence = ABSENT_OVER_BUDGET;
    return NULL;
  }
  const Entry *line = block_entry(run->block, "line");
  g_autoptr(GString) text = g_string_new(NULL);
  Value failure = template_expand(line->expr, &run->evaluation, text);
  bool is_resolved = resolves(run, line, failure);
  run->framework->has_resolved |= is_resolved;
  /* A frame or an element is worth a row by being there; a value only if it can be read. */
  if (run->block->kind == BLOCK_VALUE && (!is_resolved || failure.absence == ABSENT_NOT_ALLOCATED ||
                                          failure.absence == ABSENT_NO_DEBUG_INFO)) {
    note_absence(run, failure.absence);
    return NULL;
  }
  Row *row = report_section_add_row(run->section);
  row->text = g_strdup(g_strstrip(text->str));
  read_fields(run, row);
  read_details(run, row);
  read_span(run, &row->span);
  if (!run->frameworks->steps_left || failure.absence == ABSENT_OVER_BUDGET)
    note_absence(run, ABSENT_OVER_BUDGET);
  return row;
}

static void run_list(Run *run, const Block *block, Module *module, Position position) {
  Inspector *inspector = run->frameworks->inspector;
  Value each = evaluate(run, "each");
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  Absence absence = value_list_items(inspector, each, SECTION_MAX_ROWS, items);
  if (absence == ABSENT_INVALID && !each.absence) {
    absence = each.type ? ABSENT_INVALID : ABSENT_NO_DEBUG_INFO;
    if (each.type)
      resolves(run, block_entry(block, "each"), value_invalid(inspector, "this is no container"));
  }
  run->framework->has_resolved |= items->len || absence == PRESENT || absence == ABSENT_EMPTY ||
                                  absence == ABSENT_NOT_ALLOCATED;
  note_absence(run, absence);
  for (guint i = 0; i < items->len; i++) {
    Value item = g_array_index(items, Value, i);
    if (item.absence) {
      run->section->absence = item.absence;
      continue;
    }
    begin(run, block, module, position);
    Binding index = {"index", value_from_size(inspector, i), .outer = run->evaluation.bindings};
    Binding it = {"it", item, .outer = &index};
    run->evaluation.bindings = &it;
    Row *row = add_row(run);
    if (row) row->subject = item;
  }
}

typedef struct {
  Run *run;
  const GPtrArray *blocks;
  GHashTable *matches; /* the block for each function that was met, or NULL */
} FrameRun;

static bool run_frame(void *data, Position position, RuntimeFrame runtime) {
  Run *run = ((FrameRun *)data)->run;
  const GPtrArray *blocks = ((FrameRun *)data)->blocks;
  GHashTable *matches = ((FrameRun *)data)->matches;
  if (!runtime.model && position.frame->found_by == FOUND_BY_SCAN) return true;
  void *found = NULL;
  if (!g_hash_table_lookup_extended(matches, position.source, NULL, &found)) {
    for (guint i = 0; i < blocks->len && !found; i++) {
      const Block *block = blocks->pdata[i];
      begin(run, block, NULL, position);
      run->evaluation.runtime_frame = runtime;
      if (block->kind == BLOCK_FRAMES && frames_block_matches(block, &run->evaluation))
        found = (void *)block;
    }
    g_hash_table_insert(matches, (void *)position.source, found);
  }
  const char *class = NULL;
  bool is_nameless = !runtime.model && !position.source->function && position.frame->site->row &&
                     g_ptr_array_find(run->framework->modules, position.frame->site->module, NULL);
  Absence doubt = PRESENT;
  for (guint i = 0; i < blocks->len && !found && is_nameless; i++) {
    begin(run, blocks->pdata[i], NULL, position);
    if (run->block->kind != BLOCK_FRAMES) continue;
    Absence absence = frame_class_by_vtable(run->block, &run->evaluation, &class);
    if (class) found = blocks->pdata[i];
    if (!doubt && !block_says(run->block, "optional", "yes")) doubt = absence;
  }
  if (!found && doubt && is_stripped(run)) note_absence(run, doubt);
  if (!found) return true;
  begin(run, found, NULL, position);
  evaluation_move(&run->evaluation, position, runtime);
  run->evaluation.subject_class = class;
  Row *row = add_row(run);
  if (row && !runtime.model) row->frame = position_number(position);
  run->section->explains_frames |= block_says(found, "fold", "yes");
  return true;
}

static bool has_same_rows(const GPtrArray *rows, guint first, guint second) {
  if (rows->len - second != second - first) return false;
  for (guint i = 0; first + i < second; i++)
    if (strcmp(((Row *)rows->pdata[first + i])->text, ((Row *)rows->pdata[second + i])->text) != 0)
      return false;
  return true;
}

/* Each module that has the framework linked in has its own state, unless they share it. */
static void run_in_modules(Run *run, const Block *block, const Stack *stack) {
  GPtrArray *rows = run->section->rows;
  guint first = rows->len;
  bool has_detect = block_entry(run->framework->profile->blocks->pdata[0], "detect");
  for (guint i = 0; i < (has_detect ? run->framework->modules->len : 1); i++) {
    Module *module = has_detect ? run->framework->modules->pdata[i] : NULL;
    guint own = rows->len;
    begin(run, block, module, (Position){.stack = stack});
    if (block->kind == BLOCK_LIST)
      run_list(run, block, module, (Position){.stack = stack});
    else
      add_row(run);
    if (has_same_rows(rows, first, own)) g_ptr_array_set_size(rows, (gint)own);
  }
}

static bool is_per_thread(const Block *block) {
  return block->kind == BLOCK_FRAMES || block_says(block, "scope", "thread");
}

/* `blocks` are all that have the section's name; the first gives its title, place and scope. */
static void run_section(Run *run, const GPtrArray *blocks, const GPtrArray *stacks,
                        GPtrArray *sections) {
  const Block *first = blocks->pdata[0];
  g_autoptr(GHashTable) matches = g_hash_table_new(NULL, NULL);
  bool is_of_threads = is_per_thread(first);
  for (guint i = 0; i < (is_of_threads ? stacks->len : 1); i++) {
    uint64_t lookups = tls_lookup_count(run->frameworks->inspector);
    const Stack *stack = stacks->pdata[i];
    g_autoptr(ReportSection) section = run->section =
        report_section_create(profile_name(run->framework->profile), first->names[0],
                              is_per_thread(first) ? stack : NULL);
    if (block_text(first, "title")) section->title = block_text(first, "title");
    section->place = block_says(first, "place", "heading")   ? PLACE_HEADING
                     : block_says(first, "place", "summary") ? PLACE_SUMMARY
                                                             : PLACE_SECTION;
    if (first->kind == BLOCK_FRAMES)
      inspector_visit_frames(run->frameworks->inspector, stack, run_frame,
                             &(FrameRun){run, blocks, matches});
    for (guint b = 0; b < blocks->len; b++)
      if (((const Block *)blocks->pdata[b])->kind != BLOCK_FRAMES)
        run_in_modules(run, blocks->pdata[b], stack);
    /* Some versions of a framework have one for the process where others have one a thread. */
    if (i == 0 && first->kind != BLOCK_FRAMES &&
        lookups == tls_lookup_count(run->frameworks->inspector)) {
      is_of_threads = false;
      section->stack = NULL;
    }
    section->tier = tier_of(run);
    if (section->rows->len || section->absence)
      g_ptr_array_add(sections, g_steal_pointer(&section));
  }
}

static bool run_framework(Run *run, const GPtrArray *stacks, GPtrArray *sections) {
  const GPtrArray *all = run->framework->profile->blocks;
  g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
  bool has_state = false;
  for (guint i = 0; i < all->len; i++) {
    const Block *first = all->pdata[i];
    has_state |= first->kind > BLOCK_FRAMES;
    if (first->kind < BLOCK_FRAMES || !g_hash_table_add(done, first->names[0])) continue;
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    for (guint j = i; j < all->len; j++) {
      const Block *block = all->pdata[j];
      if (block->kind >= BLOCK_FRAMES && strcmp(block->names[0], first->names[0]) == 0)
        g_ptr_array_add(blocks, (void *)block);
    }
    run_section(run, blocks, stacks, sections);
  }
  return (run->framework->has_resolved &&
          (!run->is_unrecognised || run->framework->version || run->framework->has_laid)) ||
         (!has_state && !run->framework->first_mistake);
}

static void note_undetected(const Frameworks *frameworks, GPtrArray *problems) {
  for (guint i = 0, next = 0; i < frameworks->profiles->len; i++) {
    const Profile *profile = frameworks->profiles->pdata[i];
    if (next < frameworks->detected->len &&
        g_array_index(frameworks->detected, Framework, next).profile == profile)
      next++;
    else if (!profile->built_in_text)
      g_ptr_array_add(problems,
                      g_strdup_printf("the profile %s does not apply: %s", profile_name(profile),
                                      block_entry(profile->blocks->pdata[0], "detect")
                                          ? "no module has what its `detect` names"
                                          : "the first of its `modules` is not loaded"));
  }
}

void frameworks_run(Frameworks *frameworks, const GPtrArray *stacks, const FormatOptions *format,
                    GPtrArray *sections, GPtrArray *problems) {
  DebugInfo *info = inspector_debug_info(frameworks->inspector);
  g_auto(SearchScope) scope G_GNUC_UNUSED = search_everywhere(info);
  FOR_EACH_ELEMENT (Framework, framework, frameworks->detected) {
    const Module *module = framework->modules->pdata[0];
    Run run = {.frameworks = frameworks, .framework = framework, .format = format};
    bool has_resolved = run_framework(&run, stacks, sections);
    /* A built-in profile covers many versions, and no build has all that it names. */
    if (has_resolved && (!framework->first_mistake || framework->profile->built_in_text)) continue;
    g_ptr_array_add(problems, g_strdup_printf("the profile %s applies to %s, but %s: %s",
                                              profile_name(framework->profile), module->name,
                                              has_resolved ? "not all of it resolves"
                                                           : "nothing of it resolves",
                                              framework->first_mistake && !run.is_unrecognised
                                                  ? framework->first_mistake
                                                  : "its state is empty or was not recognised"));
  }
  frameworks->depth = 0;
  note_undetected(frameworks, problems);
}
