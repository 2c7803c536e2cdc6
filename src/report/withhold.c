/* Knows which kind of text lies where in a tree. Fresh and stored trees take the same way. */
#include "withhold.h"

#include "reporter.h"

typedef struct {
  unsigned shown;
  const Masker *masker;
  ValueScreen *screen;
  GHashTable *seen; /* the strings that many frames share */
} Walk;

static void mask(const Walk *walk, json_t *string, TextKind kind) {
  g_autofree char *masked =
      json_is_string(string) ? masker_apply(walk->masker, json_string_value(string), kind) : NULL;
  if (masked) json_string_set(string, masked);
}

/* "what happened: message". Before the colon stand names, which may end in "token" too. */
static void mask_headline(const Walk *walk, json_t *string, TextKind kind, bool keeps_message) {
  if (!json_is_string(string)) return;
  g_auto(GStrv) parts = g_strsplit(json_string_value(string), ": ", 2);
  if (!parts[0]) return;
  g_autofree char *head = masker_apply(walk->masker, parts[0], TEXT_NAME);
  g_autofree char *message = parts[1] ? masker_apply(walk->masker, parts[1], kind) : NULL;
  g_autofree char *whole = g_strjoin(": ", head ? head : parts[0],
                                     !keeps_message ? NULL
                                     : message      ? message
                                                    : parts[1],
                                     NULL);
  json_string_set(string, whole);
}

static void replace_string(const ScreenedValue *value, const char *text) {
  json_string_set(value->owner, text);
}

static void screen_strings(const Walk *walk, json_t *strings) {
  for (size_t i = 0; i < MAX(json_array_size(strings), 1); i++) {
    json_t *string = json_is_array(strings) ? json_array_get(strings, i) : strings;
    if (json_is_string(string))
      value_screen_add(walk->screen,
                       (ScreenedValue){"", "", json_string_value(string), .owner = string});
  }
  value_screen_finish(walk->screen, replace_string);
}

/* Frames share their entries, and a number may be part of a key in only one of them. */
static void replace_variable(const ScreenedValue *value, const char *text) {
  json_t *entry = json_copy(json_array_get(value->owner, value->index));
  put(entry, "value", json_string(text));
  json_array_set_new(value->owner, value->index, entry);
}

static void add_variables(const Walk *walk, json_t *list, unsigned frame) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *entry = json_array_get(list, i);
    value_screen_add(
        walk->screen,
        (ScreenedValue){text_at(entry, "name"), text_at(entry, "type"),
                        json_string_value(json_object_get(entry, "value")), frame, list, i, false});
  }
}

static GArray *read_folds(const json_t *folds) {
  GArray *ranges = g_array_new(FALSE, FALSE, sizeof(Range));
  for (size_t i = 0; i < json_array_size(folds); i++) {
    uint64_t first = json_integer_value(json_object_get(json_array_get(folds, i), "first"));
    uint64_t count = json_integer_value(json_object_get(json_array_get(folds, i), "count"));
    g_array_append_val(ranges, ((Range){first, first + count}));
  }
  return ranges;
}

/* Only JSON has the folded frames, so they must not bear on what text shows of the others. */
static void screen_frames(const Walk *walk, const json_t *frames, const json_t *folds) {
  g_autoptr(GArray) ranges = read_folds(folds);
  for (int folded = false; folded <= (json_array_size(folds) > 0); folded++) {
    for (size_t i = 0; i < json_array_size(frames); i++) {
      const json_t *frame = json_array_get(frames, i);
      uint64_t index = json_integer_value(json_object_get(frame, "index"));
      if ((ranges_find(ranges, index) != NULL) != folded) continue;
      add_variables(walk, json_object_get(frame, "arguments"), i);
      add_variables(walk, json_object_get(frame, "locals"), i);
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
    for (size_t i = 0; i < json_array_size(details); i++)
      mask(walk, json_array_get(details, i), TEXT_PROSE);
  }
  screen_strings(walk, text);
  screen_strings(walk, details);
  const char *key = NULL;
  json_t *field = NULL;
  json_object_foreach(fields, key, field) {
    if (!is_of_language) mask(walk, field, TEXT_PROSE);
    screen_strings(walk, field);
  }
}

void cut_message_off(json_t *crash) {
  g_auto(GStrv) parts = g_strsplit(text_at(crash, "summary"), ": ", 2);
  if (parts[0]) put(crash, "summary", json_string(parts[0]));
  if (json_object_get(crash, "message")) put(crash, "message", json_null());
}

/* The summary may end in the middle of a secret, where that can no longer be recognised. */
static void withhold_message(const Walk *walk, json_t *crash, const char *program) {
  g_autoptr(json_t) message = json_copy(json_object_get(crash, "message"));
  if (!json_is_string(message)) return;
  mask(walk, message, message_kind(cause_kind_named(text_at(crash, "kind"))));
  value_screen_add(walk->screen, (ScreenedValue){"", "", json_string_value(message),
                                                 .owner = message, .is_message = true});
  value_screen_finish(walk->screen, replace_string);
  if (json_equal(message, json_object_get(crash, "message"))) return;
  cut_message_off(crash);
  g_autoptr(GString) summary = g_string_new(text_at(crash, "summary"));
  summary_append_message(summary, program, json_string_value(message));
  put(crash, "summary", json_string(summary->str));
  put(crash, "message", json_incref(message));
}

/* `crash` may also be a group of `batch`. */
static void withhold_crash(const Walk *walk, json_t *crash, const char *program) {
  if (!(walk->shown & PRIVATE_MESSAGES)) cut_message_off(crash);
  withhold_message(walk, crash, program);
  mask_headline(walk, json_object_get(crash, "summary"),
                message_kind(cause_kind_named(text_at(crash, "kind"))), true);
  screen_strings(walk, json_object_get(crash, "detail"));
  const json_t *evidence = json_object_get(crash, "evidence");
  for (size_t i = 0; i < json_array_size(evidence); i++)
    screen_strings(walk, json_object_get(json_array_get(evidence, i), "text"));
}

/* Function names are the compiler's; the others have a rule of their own. */
static bool is_left_alone(const char *key) {
  static const char *const keys[] = {"function",    "locals", "lines", "command_line",
                                     "environment", "value",  NULL};
  return g_strv_contains(keys, key);
}

static void mask_name(const Walk *walk, json_t *name) {
  if (json_is_string(name) && (name->refcount == 1 || g_hash_table_add(walk->seen, name)))
    mask(walk, name, TEXT_NAME);
}

static void mask_names(const Walk *walk, json_t *node) {
  mask_name(walk, node);
  for (size_t i = 0; i < json_array_size(node); i++) mask_names(walk, json_array_get(node, i));
  /* Frames are most of a large report. */
  if (json_object_get(node, "pc")) {
    mask_name(walk, json_object_get(node, "module"));
    mask_name(walk, json_object_get(node, "file"));
    return;
  }
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(node, key, value) {
    if (json_typeof(value) <= JSON_STRING && !is_left_alone(key)) mask_names(walk, value);
  }
}

void tree_withhold(json_t *tree, unsigned shown, const ScreenRules *rules) {
  g_autoptr(ValueScreen) screen = value_screen_create(rules);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  Walk walk = {shown, rules->masker, screen, seen};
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
  if (!(shown & PRIVATE_STRINGS)) {
    json_array_foreach(json_object_get(tree, "threads"), i, item) {
      screen_frames(&walk, json_object_get(item, "frames"), json_object_get(item, "folds"));
      screen_frames(&walk, json_object_get(item, "woven"), NULL);
    }
    add_variables(&walk, json_object_get(tree, "checks"), 0);
    value_screen_finish(screen, replace_variable);
  }
  mask_names(&walk, tree);
}
