/* Makes [type] blocks the way that values read. */
#include "private.h"

/* Summaries call on one another through the values in them, which may form a cycle. */
enum { MAX_SUMMARY_DEPTH = 12 };

typedef struct {
  const Framework *framework;
  const Block *block;
} Cover;

typedef struct {
  const Frameworks *frameworks;
  GArray *covers;
} CoverSearch;

static void add_covers(const CoverSearch *search, const char *class) {
  const GArray *detected = search->frameworks->detected;
  FOR_EACH_ELEMENT (const Framework, framework, detected) {
    for (guint j = 0; j < framework->profile->blocks->len; j++) {
      Cover cover = {framework, framework->profile->blocks->pdata[j]};
      if (cover.block->kind == BLOCK_TYPE && any_name_matches(cover.block->names, class))
        g_array_append_val(search->covers, cover);
    }
  }
}

static bool collect_covers(Type *type, const void *search) {
  add_covers(search, type_class_name(type));
  return false;
}

/* Visits the class and then its bases, so the most specific block comes first. */
static const GArray *covers_of(Frameworks *frameworks, Value object) {
  char *const *names = value_is_object(object) ? object.model->class_names(object) : NULL;
  void *class = names ? (void *)names : object.type;
  GArray *covers = g_hash_table_lookup(frameworks->blocks, class);
  if (covers) return covers;
  covers = g_array_new(FALSE, FALSE, sizeof(Cover));
  CoverSearch search = {frameworks, covers};
  for (; names && *names; names++) add_covers(&search, *names);
  Value unused;
  value_find_base(frameworks->inspector, value_absent(object.type, ABSENT_EMPTY), collect_covers,
                  &search, &unused);
  g_hash_table_insert(frameworks->blocks, class, covers);
  return covers;
}

/* Tries each block that has the key. One that names what this build lacks leaves it to the next. */
static bool apply(Frameworks *frameworks, Value object, const char *key,
                  const FormatOptions *format, GString *text, Value *result) {
  DebugInfo *info = inspector_debug_info(frameworks->inspector);
  const GArray *covers = covers_of(frameworks, object);
  FOR_EACH_ELEMENT (const Cover, cover, covers) {
    const Entry *entry = block_entry(cover->block, key);
    if (!entry) continue;
    *result = value_absent(NULL, ABSENT_OVER_BUDGET);
    if (frameworks->depth == MAX_SUMMARY_DEPTH)
      return text ? g_string_append(text, "...") != NULL : true;
    Evaluation evaluation = frameworks_begin(frameworks, cover->framework, format);
    evaluation.self = &object;
    if (value_is_object(object)) evaluation.position.stack = object.stack;
    size_t start = text ? text->len : 0;
    g_auto(SearchScope) scope G_GNUC_UNUSED = search_everywhere(info);
    frameworks->depth++;
    *result = text ? template_expand(entry->expr, &evaluation, text)
                   : expr_evaluate(entry->expr, &evaluation);
    frameworks->depth--;
    if (result->absence != ABSENT_INVALID) return true;
    if (text) g_string_truncate(text, start);
  }
  return false;
}

/* A handle is a pointer that reads as what it points to. */
static bool follow_handle(Frameworks *frameworks, Value *object) {
  Type *target = type_target(object->type);
  if (!target || type_kind(target) != TYPE_STRUCT) return false;
  const GPtrArray *handles = frameworks->handles;
  for (guint i = 0; i < handles->len; i++) {
    if (!any_name_matches(handles->pdata[i], type_class_name(target))) continue;
    *object = value_pointee(frameworks->inspector, *object, 0);
    return !value_probe(frameworks->inspector, *object);
  }
  return false;
}

static bool summarize(void *frameworks, Value object, const FormatOptions *format, GString *out) {
  if (object.type && type_kind(object.type) == TYPE_POINTER && !follow_handle(frameworks, &object))
    return false;
  Value failure;
  if (!apply(frameworks, object, "summary", format, out, &failure)) return false;
  if (failure.absence || failure.gap) inspector_note_gap(((Frameworks *)frameworks)->inspector);
  return true;
}

static bool list_items(void *frameworks, Value object, Value *items) {
  static const FormatOptions format = {.limits = {0, 0, 0, 0}};
  return apply(frameworks, object, "items", &format, NULL, items);
}

void frameworks_install_type_hooks(Frameworks *frameworks) {
  for (guint i = 0; i < frameworks->detected->len; i++) {
    const GPtrArray *blocks = g_array_index(frameworks->detected, Framework, i).profile->blocks;
    for (guint j = 0; j < blocks->len; j++)
      if (block_says(blocks->pdata[j], "handle", "yes"))
        g_ptr_array_add(frameworks->handles, ((const Block *)blocks->pdata[j])->names);
  }
  inspector_set_type_hooks(frameworks->inspector, (TypeHooks){frameworks, summarize, list_items});
}
