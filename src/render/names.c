/* Shortens the names of C++ and Rust functions, which can run to thousands of characters. */
#include "coreinspect/base/text.h"
#include "layout.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* How well a name among template arguments tells one instance from the others. */
typedef enum {
  TELLS_NOTHING,
  TELLS_LITTLE, /* a first argument that is built in, or of the standard library */
  TELLS_CLASS,
  TELLS_CALLEE, /* the class of the function that this one has called */
  TELLS_LAMBDA, /* the function that a lambda is written in */
  TELLS_FUNCTION,
} Telling;

typedef struct {
  const char *path;        /* where its namespaces start */
  const char *start, *end; /* its last word */
  Telling telling;
} Argument;

/* The length of text in which brackets open and close nothing, or 0. */
static size_t literal_length(const char *at) {
  if (*at != 'o' && *at != '-') return 0;
  if (g_str_has_prefix(at, "operator()")) return strlen("operator()");
  if (g_str_has_prefix(at, "operator")) return strlen("operator") + strspn(at + 8, "<=>-");
  return g_str_has_prefix(at, "->") ? 2 : 0;
}

/* The bracket that closes the one at `open`, or the end of the text. */
static const char *closing_of(const char *open) {
  const char *at = open;
  for (unsigned depth = 0; *at; at += MAX(literal_length(at), 1)) {
    if (literal_length(at)) continue;
    depth += *at == '<' || *at == '(';
    if ((*at == '>' || *at == ')') && !--depth) break;
  }
  return at;
}

static bool is_closure(const char *at) {
  static const char *const starts[] = {"{lambda", "<lambda",  "(lambda",   "'lambda",
                                       "$_",      "{closure", "{{closure", NULL};
  return text_starts_with_any(at, starts);
}

static bool is_followed_by_closure(const char *at) {
  while (*at == '<' || *at == '(') {
    at = closing_of(at);
    at += *at != '\0';
  }
  if (g_str_has_prefix(at, " const")) at += strlen(" const");
  return g_str_has_prefix(at, "::") && is_closure(at + 2);
}

static bool is_class_of(const char *callee, const Argument *argument) {
  g_autofree char *word = g_strndup(argument->start, argument->end - argument->start);
  const char *found = g_strstr_len(callee, (gssize)strcspn(callee, "<("), word);
  return found && (found == callee || found[-1] == ':') &&
         g_str_has_prefix(found + strlen(word), "::");
}

static Telling judge(const Argument *argument, const char *callee) {
  static const char *const common[] = {"std::", "__gnu_cxx::", "core::", "alloc::", NULL};
  const char *path = argument->path;
  if (g_ascii_isdigit(*path)) return TELLS_NOTHING;
  if (text_starts_with_any(path, common)) return TELLS_LITTLE;
  if (is_followed_by_closure(argument->end)) return TELLS_LAMBDA;
  /* Rust writes a reference as C++ does an address, but gives its types capitals. */
  bool is_addressed = path[-1] == '&' || (path[-1] == '(' && path[-2] == '&');
  bool is_qualified = path != argument->start;
  if (is_addressed && (is_qualified || strchr(",>(", *argument->end))) return TELLS_FUNCTION;
  if (callee && is_class_of(callee, argument)) return TELLS_CALLEE;
  return is_qualified || g_ascii_isupper(*path) ? TELLS_CLASS : TELLS_LITTLE;
}

/* The first of the names inside the brackets that tells most. */
static void find_argument(const char *open, const char *close, const char *callee, Argument *best) {
  for (const char *at = open + 1; at < close;) {
    Argument each = {at, at, .end = at};
    for (;; each.start = each.end + strlen("::")) {
      if (g_str_has_prefix(each.start, ANONYMOUS_NAMESPACE))
        each.start += strlen(ANONYMOUS_NAMESPACE);
      each.end = each.start + strspn(each.start, NAME_CHARACTERS);
      if (!g_str_has_prefix(each.end, "::") || is_closure(each.end + 2)) break;
    }
    bool is_name = each.end > each.start && !strchr("{#$'", at[-1]) && !is_closure(at - 1) &&
                   !g_str_has_prefix(each.start, "operator");
    each.telling = is_name ? judge(&each, callee) : TELLS_NOTHING;
    if (each.telling == TELLS_LITTLE && at > open + 1) each.telling = TELLS_NOTHING;
    if (each.telling > best->telling) *best = each;
    at = MAX(each.end, at + 1);
  }
}

/* Rust writes a method of a trait as <Type as Trait>::method, and gcc a lambda as <lambda()>. */
static bool opens_list(const char *name, const char *at) {
  return *at == '(' ? !g_str_has_prefix(at, "(*") : *at == '<' && at > name && !is_closure(at);
}

static void append_list(GString *text, const char *open, const char *close, const Argument *kept) {
  g_string_append_c(text, *open);
  if (kept->path && kept->path > open && kept->path < close) {
    if (kept->path > open + 1) g_string_append(text, "...");
    g_string_append_len(text, kept->start, kept->end - kept->start);
    if (kept->end < close)
      g_string_append(text, kept->path == open + 1 && *kept->end == ',' ? ", ..." : "...");
  } else if (close > open + 1) {
    g_string_append(text, "...");
  }
  if (*close) g_string_append_c(text, *close);
}

/* Empties each list of arguments, but for one name that tells at least `least`. */
static char *elide_lists(const char *name, const char *callee, Telling least) {
  enum { LONGEST_SEARCHED = 16384 };
  Argument kept = {.telling = least - 1};
  GString *text = g_string_new(NULL);
  for (int writes = false; writes <= true; writes++) {
    for (const char *at = name; *at;) {
      size_t length = MAX(literal_length(at), 1);
      if (g_str_has_prefix(at, ANONYMOUS_NAMESPACE)) {
        length = strlen(ANONYMOUS_NAMESPACE);
      } else if (opens_list(name, at)) {
        const char *close = closing_of(at);
        if (writes)
          append_list(text, at, close, &kept);
        else if (*at == '<' && close - name < LONGEST_SEARCHED)
          find_argument(at, close, callee, &kept);
        length = close - at + (*close != '\0');
      } else if (writes) {
        g_string_append_len(text, at, (gssize)length);
      }
      at += length;
    }
  }
  return g_string_free(text, FALSE);
}

char *name_to_fit(const char *name, const char *callee, size_t room) {
  if (text_width(name) <= room) return g_strdup(name);
  g_autofree char *text = elide_lists(name, callee, TELLS_LITTLE);
  return text_width(text) <= room ? g_steal_pointer(&text) : elide_lists(name, callee, TELLS_CLASS);
}

char *name_in_brief(const char *name) {
  g_autofree char *text = name_to_fit(name, NULL, 0);
  if (*text == '<') return g_steal_pointer(&text);
  g_auto(GStrv) parts = g_strsplit(text, "::", -1);
  guint end = 0;
  while (parts[end] && !is_closure(parts[end])) end++;
  GString *brief = g_string_new(NULL);
  for (guint i = end - MIN(end, 2); i < end; i++)
    g_string_append_printf(brief, "%s%s", brief->len ? "::" : "", parts[i]);
  if (parts[end]) g_string_append_printf(brief, "%s{lambda}", brief->len ? "::" : "");
  g_string_replace(brief, "(...)", "", 0);
  return g_string_free(brief, FALSE);
}
