#include "call_parser.h"

#include <errno.h>
#include <string.h>

enum { MAX_NESTING = 32 };

static json_t *parse_value(CallParser *parser);

G_GNUC_PRINTF(2, 3)
static json_t *complain(CallParser *parser, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!parser->mistake) parser->mistake = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return NULL;
}

static json_t *expected(CallParser *parser, const char *what) {
  if (!*parser->at) return complain(parser, "expected %s, but the file ends", what);
  g_autofree char *found = g_strndup(parser->at, MIN(strcspn(parser->at, "\n"), 20));
  return complain(parser, "expected %s at \"%s\"", what, found);
}

/* A call may go on over several lines of a comment, each with the comment's own margin. */
static void skip_space(CallParser *parser) {
  for (bool is_margin = false;; parser->at++) {
    char next = *parser->at;
    if (next == '\n')
      is_margin = true;
    else if (!g_ascii_isspace(next) && !(is_margin && next && strchr("/*#", next)))
      return;
  }
}

static bool take(CallParser *parser, char wanted) {
  skip_space(parser);
  if (*parser->at != wanted) return false;
  parser->at++;
  return true;
}

static void append_escape(CallParser *parser, GString *text) {
  static const char letters[] = "ntr\\'\"";
  const char *at = parser->at;
  const char *letter = *at ? strchr(letters, *at) : NULL;
  if (letter) {
    g_string_append_c(text, "\n\t\r\\'\""[letter - letters]);
    parser->at++;
  } else if (*at == 'x' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
    g_string_append_unichar(text, 16 * g_ascii_xdigit_value(at[1]) + g_ascii_xdigit_value(at[2]));
    parser->at += 3;
  } else {
    g_string_append_c(text, '\\');
  }
}

static json_t *parse_string(CallParser *parser, bool is_raw) {
  char quote = *parser->at++;
  g_autoptr(GString) text = g_string_new(NULL);
  while (*parser->at != quote) {
    if (!*parser->at || *parser->at == '\n') return complain(parser, "a string is not closed");
    char next = *parser->at++;
    if (next == '\\' && !is_raw)
      append_escape(parser, text);
    else
      g_string_append_c(text, next);
  }
  parser->at++;
  return json_string_nocheck(text->str);
}

static json_t *parse_number(CallParser *parser) {
  const char *start = parser->at;
  const char *digits = start + (*start == '-' || *start == '+');
  char *integer_end = NULL;
  char *real_end = NULL;
  (void)g_ascii_strtod(start, &real_end);
  errno = 0;
  gint64 number = g_ascii_strtoll(start, &integer_end, g_str_has_prefix(digits, "0x") ? 16 : 10);
  if (real_end == start) return expected(parser, "a string, a number, a list or a dictionary");
  parser->at = real_end;
  return integer_end == real_end && !errno ? json_integer(number)
                                           : json_stringn_nocheck(start, real_end - start);
}

/* After an item: true if another follows. A comma may come before the closing bracket. */
static bool has_more(CallParser *parser, char closer) {
  if (parser->mistake) return false;
  if (take(parser, ',')) return !take(parser, closer);
  if (!take(parser, closer)) expected(parser, (char[]){',', ' ', 'o', 'r', ' ', closer, 0});
  return false;
}

static json_t *parse_list(CallParser *parser, char closer) {
  json_t *list = json_array();
  for (bool more = !take(parser, closer); more; more = has_more(parser, closer))
    json_array_append_new(list, parse_value(parser));
  return list;
}

static json_t *parse_dictionary(CallParser *parser) {
  json_t *dictionary = json_object();
  for (bool more = !take(parser, '}'); more; more = has_more(parser, '}')) {
    json_t *key = parse_value(parser);
    if (!json_is_string(key))
      complain(parser, "a dictionary's key must be a string");
    else if (!take(parser, ':'))
      expected(parser, ":");
    else
      json_object_set_new_nocheck(dictionary, json_string_value(key), parse_value(parser));
    json_decref(key);
  }
  return dictionary;
}

char *literal_text(const json_t *literal) {
  if (json_is_boolean(literal)) return g_strdup(json_is_true(literal) ? "True" : "False");
  return json_is_integer(literal)
             ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(literal))
             : g_strdup(json_string_value(literal));
}

/* A label is named by a string or a number. */
static json_t *parse_reference(CallParser *parser, bool is_address) {
  json_t *arguments = parse_list(parser, ')');
  g_autofree char *label = literal_text(json_array_get(arguments, 0));
  json_decref(arguments);
  parser->uses_address |= is_address;
  if (is_address) return json_null();
  if (!label) return complain(parser, "ref() takes the name of a label");
  json_t *line =
      parser->labels ? json_incref(json_object_get(parser->labels, label)) : json_integer(1);
  return line ? line : complain(parser, "no DexLabel is named '%s'", label);
}

static json_t *parse_word(CallParser *parser) {
  g_autofree char *word = g_strndup(parser->at, identifier_length(parser->at));
  parser->at += strlen(word);
  if (strcmp(word, "True") == 0) return json_true();
  if (strcmp(word, "False") == 0) return json_false();
  if (strcmp(word, "None") == 0) return json_null();
  if (strcmp(word, "r") == 0 && (*parser->at == '\'' || *parser->at == '"'))
    return parse_string(parser, true);
  if ((strcmp(word, "ref") == 0 || strcmp(word, "address") == 0) && take(parser, '('))
    return parse_reference(parser, *word == 'a');
  return complain(parser, "%s is not a literal; annotations are read, never evaluated", word);
}

static json_t *parse_term(CallParser *parser) {
  if (take(parser, '[')) return parse_list(parser, ']');
  if (take(parser, '(')) return parse_list(parser, ')');
  if (take(parser, '{')) return parse_dictionary(parser);
  char next = *parser->at;
  if (next == '\'' || next == '"') return parse_string(parser, false);
  return g_ascii_isalpha(next) || next == '_' ? parse_word(parser) : parse_number(parser);
}

static json_t *parse_value(CallParser *parser) {
  if (parser->nesting == MAX_NESTING)
    return complain(parser, "brackets are nested more than %d deep", MAX_NESTING);
  parser->nesting++;
  json_t *value = parse_term(parser);
  while (json_is_integer(value) && (take(parser, '+') || take(parser, '-'))) {
    json_int_t sign = parser->at[-1] == '-' ? -1 : 1;
    json_t *term = parse_term(parser);
    json_int_t sum = 0;
    bool is_valid = json_is_integer(term) &&
                    !__builtin_mul_overflow(sign, json_integer_value(term), &sum) &&
                    !__builtin_add_overflow(json_integer_value(value), sum, &sum);
    json_decref(term);
    json_decref(value);
    value = is_valid ? json_integer(sum) : complain(parser, "only line numbers can be added");
  }
  parser->nesting--;
  return value;
}

bool call_parse(CallParser *parser, json_t *positional, json_t *named) {
  if (!take(parser, '(')) return expected(parser, "(");
  for (bool more = !take(parser, ')'); more; more = has_more(parser, ')')) {
    const char *start = parser->at;
    g_autofree char *name = g_strndup(start, identifier_length(start));
    parser->at += strlen(name);
    if (!*name || !take(parser, '=')) {
      parser->at = start;
      json_array_append_new(positional, parse_value(parser));
    } else if (json_object_get(named, name)) {
      complain(parser, "%s is given twice", name);
    } else {
      json_object_set_new_nocheck(named, name, parse_value(parser));
    }
  }
  return !parser->mistake;
}
