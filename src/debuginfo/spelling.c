#include "coreinspect/debuginfo/spelling.h"

#include <glib.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)"

static bool is_word_character(char c) { return g_ascii_isalnum(c) || c == '_'; }

/* How many characters at `at` look like brackets but belong to an operator's name. */
static size_t operator_length(const char *name, const char *at) {
  if (at[0] == '-' && at[1] == '>') return 2;
  if (*at != 'o' || !g_str_has_prefix(at, "operator") || (at > name && is_word_character(at[-1])))
    return 0;
  /* Template arguments may follow at once, as in operator==<int>. */
  static const char *const signs[] = {"()", "<=>", "<<", ">>", "->", "<", ">"};
  for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
    if (g_str_has_prefix(at + 8, signs[i])) return 8 + strlen(signs[i]);
  return 8;
}

static int nesting_change(char c) { return (c == '<' || c == '(') - (c == '>' || c == ')'); }

const char *name_last_component(const char *name) {
  const char *last = name;
  int depth = 0;
  for (const char *at = name; *at; at++) {
    if (operator_length(name, at))
      at += operator_length(name, at) - 1;
    else if (depth == 0 && at[0] == ':' && at[1] == ':')
      last = at + 2;
    else
      depth += nesting_change(*at);
  }
  return last;
}

char *name_scope(const char *name) {
  const char *last = name_last_component(name);
  return last - name > 2 ? g_strndup(name, last - name - 2) : NULL;
}

const char *name_parameters(const char *name) {
  const char *last = name_last_component(name);
  int depth = 0;
  for (const char *at = last; *at; at += MAX(operator_length(name, at), 1)) {
    if (*at == '(' && !depth && at > last) return at;
    depth += operator_length(name, at) ? 0 : nesting_change(*at);
  }
  return last + strlen(last);
}

char *name_without_arguments(const char *name) {
  GString *plain = g_string_new(NULL);
  int depth = 0;
  for (const char *at = name; *at;) {
    size_t literal =
        g_str_has_prefix(at, ANONYMOUS) ? strlen(ANONYMOUS) : operator_length(name, at);
    /* Rust's <Type as Trait>::method has no name without its brackets. */
    bool is_rust_type = at == name && *at == '<';
    int change = literal || is_rust_type ? 0 : nesting_change(*at);
    if (depth == 0 && change <= 0) g_string_append_len(plain, at, (gssize)MAX(literal, 1));
    depth = MAX(depth + change, 0);
    at += MAX(literal, 1);
  }
  return g_strchomp(g_string_free(plain, FALSE));
}

static const char *skip_transparent_scope(const char *at) {
  static const char *const scopes[] = {ANONYMOUS "::", "{anonymous}::", "__cxx11::", "__1::"};
  for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
    if (g_str_has_prefix(at, scopes[i])) return at + strlen(scopes[i]);
  if (*at != '(') return at;
  /* The parameters of a function that something is declared in. */
  const char *end = at + 1;
  for (int depth = 1; *end && depth; end++) depth += (*end == '(') - (*end == ')');
  if (g_str_has_prefix(end, " const")) end += strlen(" const");
  return g_str_has_prefix(end, "::") ? end : at;
}

typedef struct {
  unsigned longs, shorts, unsigneds, ints, consts;
} Specifiers;

static bool count_specifier(Specifiers *seen, const char *word, size_t length) {
  const struct {
    const char *word;
    unsigned *count;
  } keywords[] = {{"long", &seen->longs},
                  {"short", &seen->shorts},
                  {"int", &seen->ints},
                  {"unsigned", &seen->unsigneds},
                  {"const", &seen->consts}};
  for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
    if (strlen(keywords[i].word) != length || strncmp(word, keywords[i].word, length) != 0)
      continue;
    ++*keywords[i].count;
    return true;
  }
  return false;
}

/* Specifiers come in any order, so they are counted, and written where their type ends. */
static void flush_specifiers(GString *out, Specifiers *seen, bool ends_argument) {
  if (seen->longs || seen->shorts || seen->unsigneds || seen->ints)
    g_string_append_printf(out, "#%u%u%u", seen->longs, seen->shorts, seen->unsigneds);
  unsigned consts = seen->consts;
  if (ends_argument && consts) g_string_append(out, "#const");
  *seen = (Specifiers){.consts = ends_argument ? 0 : consts};
}

char *name_normalize(const char *name) {
  enum { DEEPEST = 64 };
  GString *out = g_string_new(NULL);
  Specifiers seen[DEEPEST] = {0};
  size_t depth = 0;
  for (const char *at = name + (g_str_has_prefix(name, "::") ? 2 : 0); *at;) {
    const char *after_scope = skip_transparent_scope(at);
    size_t length = 0;
    while (is_word_character(at[length])) length++;
    if (after_scope != at) {
      at = after_scope;
    } else if (length) {
      if (!count_specifier(&seen[depth], at, length))
        g_string_append_len(out, at,
                            (gssize)(g_ascii_isdigit(*at) ? strspn(at, "0123456789") : length));
      at += length;
    } else if (*at++ != ' ') {
      char mark = at[-1];
      flush_specifiers(out, &seen[depth], strchr("*&,>", mark));
      g_string_append_c(out, mark);
      depth = mark == '<' ? MIN(depth + 1, DEEPEST - 1) : depth - (mark == '>' && depth);
    }
  }
  flush_specifiers(out, &seen[depth], true);
  return g_string_free(out, FALSE);
}

/* A plain word that ends a name is in every spelling of it. */
static bool lacks_last_word(const char *name, const char *other) {
  const char *end = other + strlen(other);
  const char *word = end;
  while (word > other && is_word_character(word[-1])) word--;
  return !g_ascii_isdigit(*word) && !count_specifier(&(Specifiers){0}, word, end - word) &&
         !strstr(name, word);
}

bool names_are_equal(const char *a, const char *b) {
  if (strcmp(a, b) == 0) return true;
  if (lacks_last_word(a, b) || lacks_last_word(b, a)) return false;
  g_autofree char *left = name_normalize(a);
  g_autofree char *right = name_normalize(b);
  return strcmp(left, right) == 0;
}

bool name_matches(const char *pattern, const char *name) {
  return strchr(pattern, '*') ? g_pattern_match_simple(pattern, name)
                              : names_are_equal(pattern, name);
}
