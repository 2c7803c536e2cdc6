/* The syntax of a profile: blocks of "key = value" lines. */
#include <stdio.h>

#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"
#include "layouts.h"

typedef enum {
  IS_TEXT,
  IS_NAMES,
  IS_CHOICE,
  IS_EXPRESSION,
  IS_FRAME_TEST, /* an expression that is asked of any frame */
  IS_TEMPLATE,
} ValueSyntax;

enum {
  IN_PROFILE = 1 << BLOCK_PROFILE,
  IN_TYPE = 1 << BLOCK_TYPE,
  IN_LAYOUT = 1 << BLOCK_LAYOUT,
  IN_CAUSE = 1 << BLOCK_CAUSE,
  IN_FRAMES = 1 << BLOCK_FRAMES,
  IN_LIST = 1 << BLOCK_LIST,
  IN_VALUE = 1 << BLOCK_VALUE,
  IN_SECTIONS = IN_FRAMES | IN_LIST | IN_VALUE,
};

static const char *const block_kinds[BLOCK_KINDS] = {"profile", "define", "type", "layout",
                                                     "cause",   "frames", "list", "value"};

static const struct Key {
  const char *name; /* one that ends in "." takes any suffix */
  ValueSyntax syntax;
  unsigned allowed, required;
  const char *choices;
} keys[] = {
    {"description", IS_TEXT, IN_PROFILE, 0, NULL},
    {"detect", IS_NAMES, IN_PROFILE, 0, NULL},
    {"detect-class", IS_NAMES, IN_PROFILE, 0, NULL},
    {"modules", IS_NAMES, IN_PROFILE, 0, NULL},
    {"versions", IS_NAMES, IN_PROFILE, 0, NULL},
    {"version", IS_NAMES, IN_LAYOUT, 0, NULL},
    {"sizeof", IS_TEXT, IN_LAYOUT, 0, NULL},
    {"check", IS_EXPRESSION, IN_LAYOUT, 0, NULL},
    {"empty", IS_EXPRESSION, IN_LAYOUT, 0, NULL},
    {"objects", IS_EXPRESSION, IN_FRAMES, 0, NULL},
    {"slot", IS_TEXT, IN_FRAMES, 0, NULL},
    {"skip", IS_NAMES, IN_PROFILE, 0, NULL},
    {"pass-over", IS_FRAME_TEST, IN_CAUSE, 0, NULL},
    {"skip-file", IS_NAMES, IN_PROFILE, 0, NULL},
    {"signature", IS_TEMPLATE, IN_CAUSE, 0, NULL},
    {"fold", IS_CHOICE, IN_FRAMES, 0, "yes, no"},
    {"interpreted", IS_CHOICE, IN_FRAMES, 0, "yes, no"},
    {"last-words", IS_EXPRESSION, IN_PROFILE, 0, NULL},
    {"summary", IS_TEMPLATE, IN_TYPE, 0, NULL},
    {"items", IS_EXPRESSION, IN_TYPE, 0, NULL},
    {"handle", IS_CHOICE, IN_TYPE, 0, "yes, no"},
    {"optional", IS_CHOICE, IN_TYPE | IN_SECTIONS, 0, "yes, no"},
    {"function", IS_NAMES, IN_FRAMES, IN_FRAMES, NULL},
    {"derives", IS_NAMES, IN_FRAMES, 0, NULL},
    {"each", IS_EXPRESSION, IN_LIST, IN_LIST, NULL},
    {"scope", IS_CHOICE, IN_LIST | IN_VALUE, 0, "process, thread"},
    {"title", IS_TEXT, IN_SECTIONS, 0, NULL},
    {"place", IS_CHOICE, IN_SECTIONS, 0, "section, heading, summary"},
    {"when", IS_EXPRESSION, IN_SECTIONS | IN_CAUSE, IN_CAUSE, NULL},
    {"line", IS_TEMPLATE, IN_SECTIONS | IN_CAUSE, IN_SECTIONS | IN_CAUSE, NULL},
    {"details", IS_EXPRESSION, IN_SECTIONS, 0, NULL},
    {"field.", IS_TEMPLATE, IN_SECTIONS, 0, NULL},
    {"source.file", IS_EXPRESSION, IN_SECTIONS, 0, NULL},
    {"source.line", IS_EXPRESSION, IN_SECTIONS, 0, NULL},
    {"source.column", IS_EXPRESSION, IN_SECTIONS, 0, NULL},
    {"source.end-line", IS_EXPRESSION, IN_SECTIONS, 0, NULL},
    {"source.end-column", IS_EXPRESSION, IN_SECTIONS, 0, NULL},
    {"source.first-line", IS_EXPRESSION, IN_SECTIONS, 0, NULL},
    {"source.text", IS_EXPRESSION, IN_SECTIONS, 0, NULL},
};

typedef struct {
  Profile *profile;
  GError **error;
  unsigned line;
  const char *line_start;
  Block *block;
  Entry *entry; /* that a more deeply indented line would continue */
  size_t entry_indent;
} Reader;

static void entry_destroy(void *data) {
  Entry *entry = data;
  g_free(entry->key);
  g_string_free(entry->text, TRUE);
  g_array_unref(entry->stretches);
  expr_destroy(entry->expr);
  g_strfreev(entry->words);
  g_free(entry);
}

static void block_destroy(void *data) {
  Block *block = data;
  g_strfreev(block->names);
  g_ptr_array_unref(block->entries);
  g_free(block);
}

static unsigned column_of(const Reader *reader, const char *at) {
  return g_utf8_pointer_to_offset(reader->line_start, at) + 1;
}

G_GNUC_PRINTF(3, 4)
static bool refuse(Reader *reader, const char *at, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return fail(reader->error, "%s:%u:%u: %s", reader->profile->origin, reader->line,
              at ? column_of(reader, at) : 1, message);
}

static bool refuse_value(Reader *reader, const Entry *entry, size_t column, const char *mistake) {
  g_autofree char *message = profile_message(reader->profile, entry, column, mistake);
  return fail(reader->error, "%s", message);
}

static char **split_names(const char *text, const char *separator) {
  char **names = g_strsplit(text, separator, -1);
  for (char **name = names; *name; name++) {
    size_t length = strlen(g_strstrip(*name));
    if (length > 2 && strchr("'\"", **name) && (*name)[length - 1] == **name) {
      memmove(*name, *name + 1, length - 2);
      (*name)[length - 2] = '\0';
    }
  }
  return names;
}

static const struct Key *find_key(BlockKind kind, const char *name) {
  for (const struct Key *key = keys; key < keys + G_N_ELEMENTS(keys); key++)
    if (key->allowed & 1U << kind &&
        (g_str_has_suffix(key->name, ".") ? g_str_has_prefix(name, key->name)
                                          : strcmp(name, key->name) == 0))
      return key;
  return NULL;
}

static bool compile_expression(Reader *reader, Entry *entry, bool is_template) {
  SyntaxError mistake;
  entry->expr = is_template ? template_parse(entry->text->str, &mistake)
                            : expr_parse(entry->text->str, NULL, &mistake);
  g_autofree char *message = mistake.message;
  return entry->expr || refuse_value(reader, entry, mistake.column, message);
}

static bool compile_definition(Reader *reader, Entry *entry) {
  if (!compile_expression(reader, entry, false)) return false;
  Binding *binding = g_new(Binding, 1);
  *binding = (Binding){entry->key, .outer = profile_bindings(reader->profile), .body = entry->expr,
                       .parameters = entry->words};
  g_ptr_array_add(reader->profile->definitions, binding);
  return true;
}

static bool compile_entry(Reader *reader) {
  Entry *entry = g_steal_pointer(&reader->entry);
  if (!entry) return true;
  if (!entry->text->len) return refuse_value(reader, entry, 1, "the value is missing");
  if (entry->is_member) return true;
  if (reader->block->kind == BLOCK_DEFINE) return compile_definition(reader, entry);
  const struct Key *key = find_key(reader->block->kind, entry->key);
  entry->is_of_any_frame = key->syntax == IS_FRAME_TEST;
  if (key->syntax == IS_EXPRESSION || entry->is_of_any_frame || key->syntax == IS_TEMPLATE)
    return compile_expression(reader, entry, key->syntax == IS_TEMPLATE);
  if (key->syntax == IS_NAMES) entry->words = split_names(entry->text->str, "|");
  if (entry->words && g_strv_contains((const char *const *)entry->words, ""))
    return refuse_value(reader, entry, 1, "a name is missing beside a \"|\"");
  if (key->syntax != IS_CHOICE) return true;
  g_auto(GStrv) choices = split_names(key->choices, ",");
  g_autofree char *message = g_strdup_printf("%s is one of: %s", key->name, key->choices);
  g_autofree char *word = g_ascii_strdown(entry->text->str, -1);
  g_string_assign(entry->text, word);
  return g_strv_contains((const char *const *)choices, word) ||
         refuse_value(reader, entry, 1, message);
}

static bool finish_block(Reader *reader) {
  const Block *block = reader->block;
  if (!compile_entry(reader)) return false;
  for (size_t i = 0; block && i < G_N_ELEMENTS(keys); i++)
    if (keys[i].required & 1U << block->kind && !block_entry(block, keys[i].name))
      return fail(reader->error, "%s:%u:1: this [%s] needs \"%s = ...\"", reader->profile->origin,
                  block->line, block_kinds[block->kind], keys[i].name);
  return true;
}

static bool start_block(Reader *reader, char *line) {
  if (!finish_block(reader)) return false;
  char *close = line + strcspn(line, ";#");
  while (close > line && (*close != ']')) close--;
  const char *rest = close + 1 + strspn(close + 1, " \t");
  if (*close != ']' || (*rest && !strchr(";#", *rest)))
    return refuse(reader, *close == ']' ? rest : line + strlen(line),
                  "expected the line to end with \"]\"");
  *close = '\0';
  const char *word = line + 1 + strspn(line + 1, " \t");
  g_autofree char *kind_name = g_ascii_strdown(word, (gssize)strcspn(word, " \t"));
  BlockKind kind = 0;
  while (kind < BLOCK_KINDS && strcmp(kind_name, block_kinds[kind]) != 0) kind++;
  if (kind == BLOCK_KINDS)
    return refuse(reader, word,
                  "a block is one of: profile, define, type, layout, cause, frames, list, value");
  if ((kind == BLOCK_PROFILE) != !reader->block)
    return refuse(reader, word, "a profile starts with [profile NAME], and has it once");
  const char *names = word + strlen(kind_name) + strspn(word + strlen(kind_name), " \t");
  if (!*names && kind != BLOCK_DEFINE)
    return refuse(reader, names, "this [%s] needs a name", kind_name);
  Block *block = reader->block = g_new(Block, 1);
  *block = (Block){kind, split_names(names, "|"), reader->line,
                   g_ptr_array_new_with_free_func(entry_destroy)};
  g_ptr_array_add(reader->profile->blocks, block);
  return true;
}

static void append_stretch(Reader *reader, char *text) {
  text += strspn(text, " \t");
  /* A template may hold a semicolon, so a comment stands two spaces off. */
  char *comment = strstr(text, "  ;");
  if (comment) *comment = '\0';
  Entry *entry = reader->entry;
  if (entry->text->len) g_string_append_c(entry->text, ' ');
  Stretch stretch = {entry->text->len, reader->line, column_of(reader, text)};
  g_array_append_val(entry->stretches, stretch);
  g_string_append(entry->text, g_strchomp(text));
}

static bool refuse_key(Reader *reader, const char *at, const char *name) {
  g_autoptr(GString) known = g_string_new(NULL);
  const char *near = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    if (!(keys[i].allowed & 1U << reader->block->kind)) continue;
    if (text_edit_distance(name, keys[i].name) <= 2) near = keys[i].name;
    g_string_append_printf(known, "%s%s", known->len ? ", " : "", keys[i].name);
  }
  return refuse(reader, at, "a [%s] has no key \"%s\"; %s %s%s", block_kinds[reader->block->kind],
                name, near ? "did you mean" : "it has", near ? near : known->str, near ? "?" : "");
}

static bool start_entry(Reader *reader, char *line) {
  if (!compile_entry(reader)) return false;
  char *equals = strchr(line, '=');
  if (!reader->block) return refuse(reader, line, "a profile starts with [profile NAME]");
  if (!equals || equals == line)
    return refuse(reader, line, "expected \"key = value\" or a [block]");
  g_autofree char *written = g_strchomp(g_strndup(line, equals - line));
  bool is_definition = reader->block->kind == BLOCK_DEFINE;
  g_autofree char *key = is_definition ? g_strchomp(g_strndup(written, strcspn(written, "(")))
                                       : g_ascii_strdown(written, -1);
  bool is_member = reader->block->kind == BLOCK_LAYOUT && !find_key(BLOCK_LAYOUT, key);
  if (is_member) memcpy(key, written, strlen(key));
  if (!is_definition && !is_member && !find_key(reader->block->kind, key))
    return refuse_key(reader, line, written);
  if (block_entry(reader->block, key))
    return refuse(reader, line, "this block already has \"%s\"", key);
  if (is_definition &&
      !g_regex_match_simple("^\\w+ *(\\( *\\w+( *, *\\w+)* *\\))?$", written, 0, 0))
    return refuse(reader, line, "expected \"name = ...\" or \"name(a, b) = ...\"");

  Entry *entry = reader->entry = g_new0(Entry, 1);
  entry->key = g_steal_pointer(&key);
  entry->is_member = is_member;
  entry->text = g_string_new(NULL);
  entry->stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
  if (is_definition && strchr(written, '('))
    entry->words = split_names(g_strdelimit(strchr(written, '('), "()", ' '), ",");
  g_ptr_array_add(reader->block->entries, entry);
  reader->entry_indent = line - reader->line_start;
  append_stretch(reader, equals + 1);
  return true;
}

static bool read_line(Reader *reader, char *line) {
  reader->line++;
  reader->line_start = line;
  char *start = g_strchomp(line) + strspn(line, " \t");
  if (!*start || strchr(";#", *start)) return true;
  if (reader->entry && (size_t)(start - line) > reader->entry_indent) {
    append_stretch(reader, start);
    return true;
  }
  return *start == '[' ? start_block(reader, start) : start_entry(reader, start);
}

/* Last, because a member may have the type of a later layout. */
static bool check_layouts(Reader *reader) {
  for (guint i = 0; i < reader->profile->blocks->len; i++) {
    const GPtrArray *entries = ((const Block *)reader->profile->blocks->pdata[i])->entries;
    FOR_EACH_POINTER (const Entry, entry, entries) {
      g_autofree char *mistake = NULL;
      if (entry->is_member && !layout_check_member(reader->profile, entry->text->str, &mistake))
        return refuse_value(reader, entry, 1, mistake);
      if (strcmp(entry->key, "sizeof") == 0 && !entry->expr &&
          !g_ascii_string_to_unsigned(entry->text->str, 10, 1, 1 << 20, NULL, NULL))
        return refuse_value(reader, entry, 1, "a size is a decimal number of bytes");
    }
  }
  return true;
}

static bool read_text(Reader *reader, const char *text, size_t size) {
  const char *invalid = NULL;
  if (!g_utf8_validate_len(text, size, &invalid)) {
    for (reader->line = 1; text < invalid; text++) reader->line += *text == '\n';
    return refuse(reader, NULL, "this is not UTF-8 text; save the file as UTF-8");
  }
  g_autofree char *copy = g_strndup(text, size);
  char *line = copy + text_mark_length(copy, size);
  reader->profile->text = g_strdup(line);
  for (char *next = NULL; *line; line = next) {
    char *end = line + strcspn(line, "\r\n");
    next = end + (g_str_has_prefix(end, "\r\n") ? 2 : *end != '\0');
    *end = '\0';
    if (!read_line(reader, line)) return false;
  }
  reader->line = MAX(reader->line, 1);
  return reader->block ? finish_block(reader) && check_layouts(reader)
                       : refuse(reader, NULL, "a profile starts with [profile NAME]");
}

Profile *profile_parse(const char *origin, const char *text, size_t size, GError **error) {
  g_autoptr(Profile) profile = g_new0(Profile, 1);
  profile->origin = g_strdup(origin);
  profile->blocks = g_ptr_array_new_with_free_func(block_destroy);
  profile->definitions = g_ptr_array_new_with_free_func(g_free);
  Reader reader = {.profile = profile, .error = error};
  return read_text(&reader, text, size) ? g_steal_pointer(&profile) : NULL;
}
