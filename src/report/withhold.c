/* Knows which kind of text lies where in a tree. Fresh and stored trees take the same way. */
#include "withhold.h"

#include "reporter.h"

typedef struct {
  unsigned shown;
  const ScreenRules *rules;
  ValueScreen *screen;
  GHashTable *seen; /* the strings that many frames share */
} Walk;

static void mask(const Walk *walk, json_t *string, TextKind kind) {
  for (size_t i = 0; i < json_array_size(string); i++) mask(walk, json_array_get(string, i), kind);
  const char *text = json_string_value(string);
  g_autofree char *masked = text ? masker_apply(walk->rules->masker, text, kind) : NULL;
  if (masked) json_string_set(string, masked);
}

/* "what happened: message". Before the colon stand names, which may end in "token" too. */
static void mask_headline(const Walk *walk, json_t *string, TextKind kind, bool keeps_message) {
  const char *text = json_string_value(string);
  const char *colon = text ? strstr(text, ": ") : NULL;
  if (!colon) return;
  g_autofree char *message = masker_apply(walk->rules->masker, colon + strlen(": "), kind);
  g_autoptr(GString) whole = g_string_new_len(text, colon - text);
  if (keeps_message)
    g_string_append_printf(whole, ": %s", message ? message : colon + strlen(": "));
  json_string_set(string, whole->str);
}

static void replace_string(const ScreenedValue *value, const char *text) {
  json_string_set(value->owner, text);
}

static void screen_strings(const Walk *walk, json_t *strings, bool is_message) {
  for (size_t i = 0; i < MAX(json_array_size(strings), 1); i++) {
    json_t *string = json_is_array(strings) ? json_array_get(strings, i) : strings;
    value_screen_add(walk->screen,
                     (ScreenedValue){"", "", json_string_value(string), 0, string, 0, is_message});
  }
  value_screen_finish(walk->screen, replace_string);
}

/* Replaces the list's item with a copy that has this value. */
static void replace_in_list(json_t *list, size_t index, const char *text) {
  json_t *entry = json_copy(json_array_get(list, index));
  put(entry, "value", json_string(text));
  json_array_set_new(list, index, entry);
}

static void replace_check(const ScreenedValue *value, const char *text) {
  replace_in_list(value->owner, value->index, text);
}

/* Threads share frames, and frames their variables, and a number may be part of a key in only one
 * of them. The index counts the arguments and then the locals. */
static void replace_variable(const ScreenedValue *value, const char *text) {
  json_t *frame = json_copy(json_array_get(value->owner, value->frame));
  size_t argument_count = json_array_size(json_object_get(frame, "arguments"));
  bool is_local = value->index >= argument_count;
  const char *key = is_local ? "locals" : "arguments";
  json_t *list = json_copy(json_object_get(frame, key));
  replace_in_list(list, value->index - (is_local ? argument_count : 0), text);
  put(frame, key, list);
  json_array_set_new(value->owner, value->frame, frame);
}

/* `place` has the owner, the frame and the first index. */
static void add_variables(const Walk *walk, const json_t *list, ScreenedValue place) {
  for (size_t i = 0; i < json_array_size(list); i++, place.index++) {
    const json_t *entry = json_array_get(list, i);
    place.name = text_at(entry, "name");
    place.type = text_at(entry, "type");
    place.text = json_string_value(json_object_get(entry, "value"));
    value_screen_add(walk->screen, place);
  }
}

static uint64_t number_at(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

/* Past the last fold, an empty range that no frame reaches. */
static Range fold_range(const json_t *fold) {
  uint64_t first = fold ? number_at(fold, "first") : UINT64_MAX;
  return (Range){first, first + number_at(fold, "count")};
}

/* Only JSON has the folded frames, so they must not bear on what text shows of the others. */
static void screen_frames(const Walk *walk, json_t *frames, const json_t *folds) {
  for (int folded = false; folded <= (json_array_size(folds) > 0); folded++) {
    Range fold = {0};
    for (size_t i = 0, next = 0; i < json_array_size(frames); i++) {
      const json_t *frame = json_array_get(frames, i);
      uint64_t index = number_at(frame, "index");
      while (fold.end <= index && next <= json_array_size(folds))
        fold = fold_range(json_array_get(folds, next++));
      if (range_contains(fold, index) != folded) continue;
      const json_t *arguments = json_object_get(frame, "arguments");
      add_variables(walk, arguments, (ScreenedValue){.frame = i, .owner = frames});
      add_variables(
          walk, json_object_get(frame, "locals"),
          (ScreenedValue){.frame = i, .owner = frames, .index = json_array_size(arguments)});
    }
    value_screen_finish(walk->screen, replace_variable);
  }
}

static void withhold_row(const Walk *walk, const json_t *section, json_t *row) {
  bool is_of_language = is_language_name(text_at(section, "profile"));
  json_t *text = json_object_get(row, "text");
  json_t *fields = json_object_get(row, "fields");
  json_t *details = json_object_get(row, "details");
  if (is_of_language && strcmp(text_at(section, "name"), "exception") == 0) {
    bool is_caught = strcmp(text_at(fields, "state"), "handling") == 0;
    bool keeps = walk->shown & PRIVATE_MESSAGES && (!is_caught || walk->shown & PRIVATE_STRINGS);
    mask_headline(walk, text, TEXT_PROSE, keeps);
    if (!keeps) json_object_del(fields, "message");
    mask(walk, json_object_get(fields, "message"), TEXT_PROSE);
  } else if (!is_of_language) {
    mask(walk, text, TEXT_PROSE);
    mask(walk, details, TEXT_PROSE);
  }
  screen_strings(walk, text, false);
  screen_strings(walk, details, false);
  const char *key = NULL;
  json_t *field = NULL;
  json_object_foreach(fields, key, field) {
    if (!is_of_language) mask(walk, field, TEXT_PROSE);
    screen_strings(walk, field, false);
  }
}

void cut_message_off(json_t *crash) {
  g_auto(GStrv) parts = g_strsplit(text_at(crash, "summary"), ": ", 2);
  if (parts[0]) put(crash, "summary", json_string(parts[0]));
  if (json_object_get(crash, "message")) put(crash, "message", json_null());
}

/* `crash` may also be a group of `batch`. A new message was masked while it was whole. Line one is
 * cut from the masked message, since half a secret or half a sentence would be misjudged. */
static void withhold_crash(const Walk *walk, json_t *crash, const char *program) {
  if (!(walk->shown & PRIVATE_MESSAGES)) cut_message_off(crash);
  /* Only the C library's assertions are sure to have no run-time text. */
  bool is_code = g_str_has_prefix(text_at(crash, "message"), "Assertion `");
  TextKind kind = !walk->rules->is_stored ? TEXT_NAME : is_code ? TEXT_CODE : TEXT_PROSE;
  g_autoptr(json_t) message = json_copy(json_object_get(crash, "message"));
  mask(walk, message, kind);
  screen_strings(walk, message, true);
  if (message && !json_equal(message, json_object_get(crash, "message"))) {
    cut_message_off(crash);
    g_autoptr(GString) summary = g_string_new(text_at(crash, "summary"));
    summary_append_message(summary, program, json_string_value(message));
    put(crash, "summary", json_string(summary->str));
    put(crash, "message", json_incref(message));
  } else if (kind == TEXT_CODE || !json_is_string(message)) {
    mask_headline(walk, json_object_get(crash, "summary"), kind, true);
  }
  screen_strings(walk, json_object_get(crash, "detail"), false);
  const json_t *evidence = json_object_get(crash, "evidence");
  for (size_t i = 0; i < json_array_size(evidence); i++)
    screen_strings(walk, json_object_get(json_array_get(evidence, i), "text"), false);
}

static void mask_names(const Walk *walk, json_t *node) {
  /* Function names are the compiler's; the others have a rule of their own. */
  static const char *const left_alone[] = {"function",    "locals", "lines", "command_line",
                                           "environment", "value",  NULL};
  if (json_is_string(node) && (node->refcount == 1 || g_hash_table_add(walk->seen, node)))
    mask(walk, node, TEXT_NAME);
  for (size_t i = 0; i < json_array_size(node); i++) mask_names(walk, json_array_get(node, i));
  /* Frames are most of a large report. */
  if (json_object_get(node, "pc")) {
    mask_names(walk, json_object_get(node, "module"));
    mask_names(walk, json_object_get(node, "file"));
    return;
  }
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(node, key, value) {
    if (json_typeof(value) <= JSON_STRING && !g_strv_contains(left_alone, key))
      mask_names(walk, value);
  }
}

void tree_withhold(json_t *tree, unsigned shown, const ScreenRules *rules) {
  g_autoptr(ValueScreen) screen = value_screen_create(rules);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  Walk walk = {shown, rules, screen, seen};
  size_t i = 0;
  json_t *item = NULL;
  withhold_crash(&walk, json_object_get(tree, "crash"),
                 text_at(json_object_get(tree, "process"), "executable"));
  json_array_foreach(json_object_get(tree, "groups"), i, item) withhold_crash(&walk, item, "");
  json_array_foreach(json_object_get(tree, "failures"), i, item) {
    mask(&walk, json_object_get(item, "reason"), TEXT_CODE);
  }
  json_array_foreach(json_object_get(tree, "sections"), i, item) {
    const json_t *rows = json_object_get(item, "rows");
    for (size_t j = 0; j < json_array_size(rows); j++)
      withhold_row(&walk, item, json_array_get(rows, j));
  }
  json_array_foreach(json_object_get(tree, "threads"), i, item) {
    json_t *name = json_object_get(item, "name");
    mask(&walk, name, TEXT_PROSE);
    if (name) screen_strings(&walk, name, true);
  }
  if (!(shown & PRIVATE_STRINGS)) {
    json_array_foreach(json_object_get(tree, "threads"), i, item) {
      screen_frames(&walk, json_object_get(item, "frames"), json_object_get(item, "folds"));
      screen_frames(&walk, json_object_get(item, "woven"), NULL);
    }
    json_t *checks = json_object_get(tree, "checks");
    add_variables(&walk, checks, (ScreenedValue){.owner = checks});
    value_screen_finish(screen, replace_check);
  }
  mask_names(&walk, tree);
}
