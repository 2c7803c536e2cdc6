/* Types as a cast has them: "struct peer *", "char [16]", "int (*)(void *)". */
#include "parser.h"

enum { DEEPEST_DECLARATOR = 8 };

static bool is_one_of(const char *word, size_t length, const char *list) {
  g_autofree char *pattern = g_strdup_printf(" %.*s ", (int)length, word);
  return strstr(list, pattern);
}

static Expr *parse_specifiers(Parser *parser, bool *is_certain) {
  const char *start = skip_spaces(parser);
  g_autoptr(GString) name = g_string_new(NULL);
  for (;;) {
    const char *word = skip_spaces(parser);
    size_t length = qualified_name_length(word, true);
    if (*word == '\'' && !name->len && strchr(word + 1, '\'')) {
      parser->at = strchr(word + 1, '\'') + 1;
      g_string_append_len(name, word + 1, parser->at - word - 2);
    } else if (is_one_of(word, length, " const volatile struct class union enum ")) {
      *is_certain = true;
      parser->at += length;
    } else if (!name->len && is_one_of(word, length, " typeof __typeof __typeof__ decltype ") &&
               is_before_parenthesis(word + length)) {
      *is_certain = true;
      parser->at += length;
      return parser_attach(parser, parser_node(parser, EXPR_DERIVED_TYPE, word, g_strdup("typeof")),
                           parse_type_or_value(parser));
    } else if (length) {
      *is_certain |=
          is_one_of(word, length, " void bool char short int long signed unsigned float double ");
      g_string_append_printf(name, "%s%.*s", name->len ? " " : "", (int)length, word);
      parser->at += length;
    } else {
      return name->len ? parser_node(parser, EXPR_TYPE, start, g_strdup(name->str)) : NULL;
    }
  }
}

static Expr *step(Parser *parser, const char *how) {
  return parser_node(parser, EXPR_DERIVED_TYPE, parser->at, g_strdup(how));
}

/* Past the parenthesis that closes the one at `open`; NULL if none does. */
static const char *skip_parentheses(const char *open) {
  for (int depth = 0; *open; open++)
    if (!(depth += (*open == '(') - (*open == ')'))) return open + 1;
  return NULL;
}

/* Adds the steps that lead from the base type to the declared one, in that order. Nothing is ever
 * called, so a function's parameters are only kept as text. */
static bool parse_declarator(Parser *parser, GPtrArray *steps, unsigned depth) {
  while (parser_accept(parser, "*") || parser_accept(parser, "&&") || parser_accept(parser, "&")) {
    g_ptr_array_add(steps, step(parser, parser->at[-1] == '*' ? "*" : "&"));
    while (parser_accept(parser, "const") || parser_accept(parser, "volatile")) continue;
  }
  guint outer = steps->len;
  bool is_nested = parser_accept(parser, "(");
  if (is_nested && !(depth < DEEPEST_DECLARATOR && strspn(skip_spaces(parser), "*&") &&
                     parse_declarator(parser, steps, depth + 1) && parser_accept(parser, ")")))
    return false;
  const char *open = skip_spaces(parser);
  if (is_nested && *open == '(') {
    if (!skip_parentheses(open)) return false;
    parser->at = skip_parentheses(open);
    g_autofree char *parameters = g_strndup(open, parser->at - open);
    g_ptr_array_insert(steps, (int)outer, step(parser, parameters));
  }
  while (parser_accept(parser, "[")) {
    Expr *array = step(parser, "[");
    g_ptr_array_insert(steps, (int)outer, array);
    if (!g_ascii_isdigit(*skip_spaces(parser))) return false;
    array->number = g_ascii_strtoull(parser->at, (char **)&parser->at, 0);
    if (!parser_accept(parser, "]")) return false;
  }
  return true;
}

Expr *parse_type(Parser *parser, const char *closer, bool is_expected) {
  Parser ahead = *parser;
  g_autoptr(Expr) type = parse_specifiers(&ahead, &is_expected);
  g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func((GDestroyNotify)expr_destroy);
  if (!type || !parse_declarator(&ahead, steps, 0) || steps->len > EXPR_MAX_NESTING ||
      !(*closer ? parser_accept(&ahead, closer) : !*skip_spaces(&ahead)))
    return NULL;
  const char *next = skip_spaces(&ahead);
  is_expected |= qualified_name_length(next, false) || g_ascii_isdigit(*next) ||
                 (*next && strchr("($'~", *next));
  for (guint i = 0; i < steps->len; i++) is_expected |= !is_operator(steps->pdata[i], "[");
  if (!is_expected && !(parser->context ? name_is_type(type->text, parser->context)
                                        : g_str_has_suffix(type->text, "_t")))
    return NULL;
  parser->at = ahead.at;
  while (steps->len) type = parser_attach(parser, g_ptr_array_steal_index(steps, 0), type);
  return g_steal_pointer(&type);
}
