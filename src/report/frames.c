#include "coreinspect/analysis/folds.h"
#include "reporter.h"

/* Shorter folds are for display only: JSON lists their frames. */
enum { LONG_RECURSION = 1000, MOST_FUNCTIONS_NAMED = 4 };

void put_place(Reporter *reporter, json_t *entry, const SourceFrame *source) {
  put(entry, "function", reporter_name(reporter, source->function));
  put(entry, "file", reporter_name(reporter, source->file));
  put(entry, "line", json_count_or_null(source->line));
}

void put_address(Reporter *reporter, json_t *entry, const Frame *frame) {
  const Site *site = frame->site;
  put(entry, "pc", reporter_address(reporter, frame->pc));
  put(entry, "module", reporter_name(reporter, site->module ? site->module->name : NULL));
  put(entry, "offset", site->module ? json_hex(frame->pc - site->module->bias) : json_null());
}

/* All that a native frame's entry is made from. Equal variables have one entry. */
typedef struct {
  const SourceFrame *source;
  uint64_t pc;
  uint32_t number;
  FoundBy found_by;
  json_t *arguments, *locals; /* may be NULL */
} FrameKey;

static guint hash_frame(const void *data) {
  const FrameKey *key = data;
  guint hash = g_direct_hash(key->source) * 31 + key->number;
  const json_t *lists[] = {key->arguments, key->locals};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    for (size_t j = 0; j < json_array_size(lists[i]); j++)
      hash = hash * 31 + g_direct_hash(json_array_get(lists[i], j));
  return hash;
}

static bool is_same_list(const json_t *a, const json_t *b) { return a == b || json_equal(a, b); }

static gboolean is_same_frame(const void *a, const void *b) {
  const FrameKey *left = a;
  const FrameKey *right = b;
  return left->source == right->source && left->pc == right->pc && left->number == right->number &&
         left->found_by == right->found_by && is_same_list(left->arguments, right->arguments) &&
         is_same_list(left->locals, right->locals);
}

GHashTable *shared_frames_create(void) {
  return g_hash_table_new_full(hash_frame, is_same_frame, g_free, (GDestroyNotify)json_decref);
}

static json_t *describe_native_frame(Reporter *reporter, Position position) {
  const Frame *frame = position.frame;
  const Site *site = frame->site;
  const SourceFrame *source = position.source;
  json_t *entry = json_object();
  put(entry, "index", json_integer(position_number(position)));
  put_address(reporter, entry, frame);
  put_place(reporter, entry, source);
  put(entry, "column", json_count_or_null(source->column));
  if (source->language) put(entry, "language", reporter_name(reporter, source->language));
  bool is_inlined = source != site_outermost(site);
  put(entry, "inlined", json_boolean(is_inlined));
  if (site->twin_count && !is_inlined)
    put(entry, "same_code_as", reporter_texts(reporter, site->twins, site->twin_count));
  put(entry, "found_by", reporter_name(reporter, found_by_name(frame->found_by)));
  if (frame->is_signal_stub) put(entry, "signal_handler_called", json_true());
  return entry;
}

static json_t *build_native_frame(Reporter *reporter, Position position, bool with_locals) {
  const Frame *frame = position.frame;
  bool has_variables =
      frame->found_by != FOUND_BY_SCAN && position.source->scope && !reporter->omits_arguments;
  g_autoptr(json_t) arguments =
      has_variables ? build_variables(reporter, position, VARIABLES_ARGUMENTS) : NULL;
  g_autoptr(json_t) locals =
      has_variables && with_locals ? build_variables(reporter, position, VARIABLES_LOCALS) : NULL;
  FrameKey key = {position.source, frame->pc, position_number(position),
                  frame->found_by, arguments, locals};
  GHashTable *shared = reporter->shared_frames;
  json_t *entry = shared ? g_hash_table_lookup(shared, &key) : NULL;
  if (entry) return json_incref(entry);
  entry = describe_native_frame(reporter, position);
  if (arguments) put(entry, "arguments", json_incref(arguments));
  if (locals) put(entry, "locals", json_incref(locals));
  if (shared) g_hash_table_insert(shared, g_memdup2(&key, sizeof key), json_incref(entry));
  return entry;
}

json_t *build_runtime_place(Reporter *reporter, const SourceFrame *source) {
  json_t *entry = json_object();
  put_place(reporter, entry, source);
  put(entry, "column", json_count_or_null(source->column));
  if (source->package_path)
    put(entry, "package_path", reporter_name(reporter, source->package_path));
  return entry;
}

json_t *build_frame(Reporter *reporter, FrameList list, uint32_t index, bool with_locals) {
  LogicalFrame frame = frame_list_at(list, index);
  if (!frame.runtime) return build_native_frame(reporter, frame.position, with_locals);
  const Language *language = frame.runtime->language;
  const Frame *runner = frame.position.frame;
  json_t *entry = build_runtime_place(reporter, frame.position.source);
  put(entry, "language", reporter_name(reporter, language->name));
  g_autofree char *label = reporter->labels_frames ? frame_list_label(list, index) : NULL;
  if (label) put(entry, "label", json_string(label));
  if (runner) put(entry, "run_by", json_integer(runner->number + runner->site->frame_count - 1));
  SourceSpan span;
  if (language->find_source && language->find_source(frame.runtime->state, frame.record,
                                                     analysis_sources(reporter->analysis), &span))
    put(entry, "source", build_source(reporter, &span, 0, 0));
  if (with_locals && language->locals) put(entry, "locals", build_locals(reporter, frame));
  return entry;
}

/* In a woven list not every frame has a number, so a recursion there has no "first". */
static json_t *build_fold(Reporter *reporter, FrameList list, const Fold *fold) {
  static const char *const names[] = {"recursion", "depth", "runtime", "start-up"};
  uint32_t count = fold->end - fold->first;
  bool is_numbered = fold->kind >= FOLD_RUNTIME || !list.frames;
  json_t *entry = json_pack("{ss}", "kind", names[fold->kind]);
  if (is_numbered)
    put(entry, "first", json_integer(position_number(frame_list_at(list, fold->first).position)));
  put(entry, "count", json_integer(count));
  if (is_numbered)
    put(entry, "listed", json_boolean(fold->kind >= FOLD_RUNTIME || count <= LONG_RECURSION));
  if (fold->period) put(entry, "period", json_integer(fold->period));
  if (fold->kind == FOLD_DEPTH && is_numbered) {
    g_autoptr(GPtrArray) functions = fold_functions(list.stack, fold);
    put(entry, "functions",
        reporter_texts(reporter, functions->pdata, MIN(functions->len, MOST_FUNCTIONS_NAMED)));
  } else if (fold->kind == FOLD_RUNTIME) {
    Position outermost = frame_list_at(list, fold->end - 1).position;
    g_autofree char *function = frame_public_name(outermost);
    put(entry, "function", reporter_text(reporter, function));
    put(entry, "module", reporter_name(reporter, outermost.frame->site->module->name));
  }
  return entry;
}

/* For a woven list, `frames` and `folds` are one array: a fold replaces its frames. */
static void append_list(Reporter *reporter, FrameList list, json_t *frames, json_t *folds) {
  g_autoptr(GArray) found = analysis_folds(reporter->analysis, list);
  for (uint32_t i = 0, next = 0; i <= found->len; i++) {
    const Fold *fold = i < found->len ? &g_array_index(found, Fold, i) : NULL;
    for (uint32_t end = fold ? fold->first : frame_list_length(list); next < end; next++)
      json_array_append_new(frames, build_frame(reporter, list, next, reporter->options->locals));
    if (!fold) break;
    json_array_append_new(folds, build_fold(reporter, list, fold));
    if (folds == frames || reporter->style.only_what_is_displayed ||
        (fold->kind < FOLD_RUNTIME && fold->end - fold->first > LONG_RECURSION))
      next = fold->end;
  }
}

void put_frames(Reporter *reporter, json_t *entry, const LogicalThread *thread) {
  json_t *folds = json_array();
  json_t *frames = json_array();
  /* Where there is a woven list, text shows that one. */
  bool omitted_arguments = reporter->omits_arguments;
  reporter->omits_arguments |= thread->is_woven && reporter->style.only_what_is_displayed;
  append_list(reporter, native_frames(thread->list.stack), frames, folds);
  reporter->omits_arguments = omitted_arguments;
  put(entry, "folds", folds);
  put(entry, "frames", frames);
  if (!thread->is_woven) return;
  g_autoptr(GArray) displayed = analysis_displayed_frames(reporter->analysis, thread);
  json_t *woven = json_array();
  append_list(reporter, (FrameList){thread->list.stack, displayed}, woven, woven);
  put(entry, "woven", woven);
}
