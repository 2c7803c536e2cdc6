/* A recursive-descent parser that reads characters directly: C++ names have no token boundaries. */
#include <errno.h>

#include "coreinspect/base/text.h"
#include "parser.h"

static Expr *parse_expression(Parser *parser);
static Expr *parse_unary(Parser *parser);
static Expr *parse_template(Parser *parser, char closer);

void expr_destroy(Expr *expr) {
  if (!expr) return;
  g_ptr_array_unref(expr->operands);
  g_free(expr->text);
  g_free(expr->file);
  g_free(expr);
}

G_GNUC_PRINTF(3, 4)
static void complain(Parser *parser, const char *at, const char *format, ...) {
  if (parser->error->message) return;
  va_list arguments;
  va_start(arguments, format);
  *parser->error = (SyntaxError){g_strdup_vprintf(format, arguments), at - parser->start + 1};
  va_end(arguments);
}

static bool has_failed(const Parser *parser) { return parser->error->message; }

Expr *parser_node(const Parser *parser, ExprKind kind, const char *at, char *text) {
  Expr *expr = g_new0(Expr, 1);
  expr->kind = kind;
  expr->column = at - parser->start + 1;
  expr->text = text ? text : g_strdup("");
  expr->operands = g_ptr_array_new_with_free_func((GDestroyNotify)expr_destroy);
  return expr;
}

Expr *parser_attach(Parser *parser, Expr *expr, Expr *child) {
  g_ptr_array_add(expr->operands, child);
  expr->height = MAX(expr->height, child->height + 1);
  if (expr->height > EXPR_MAX_NESTING)
    complain(parser, parser->at, "this nests deeper than %d levels", EXPR_MAX_NESTING);
  return expr;
}

bool parser_accept(Parser *parser, const char *token) {
  if (has_failed(parser) || !g_str_has_prefix(skip_spaces(parser), token)) return false;
  parser->at += strlen(token);
  return true;
}

static void expect(Parser *parser, const char *token) {
  if (!parser_accept(parser, token)) complain(parser, parser->at, "expected \"%s\"", token);
}

static size_t identifier_length(const char *at) {
  size_t length = 0;
  while (g_ascii_isalnum(at[length]) || at[length] == '_' || at[length] & 0x80) length++;
  return g_ascii_isdigit(*at) ? 0 : length;
}

static size_t template_arguments_length(const char *at) {
  size_t length = 0;
  for (int depth = 0; at[length] && !strchr("{}`\"?|=;", at[length]); length++) {
    depth += (at[length] == '<') - (at[length] == '>');
    if (depth <= 0) return length ? length + 1 : 0;
  }
  return 0;
}

size_t qualified_name_length(const char *start, bool is_type) {
  static const char anonymous[] = "(anonymous namespace)";
  const char *at = start + (g_str_has_prefix(start, "::") ? 2 : 0);
  for (const char *end = start;; at += 2) {
    size_t length = g_str_has_prefix(at, anonymous) ? strlen(anonymous) : identifier_length(at);
    if (!length) return end - start;
    at += length;
    length = g_str_has_prefix(at, "()::") ? 2 : template_arguments_length(at);
    if (is_type || g_str_has_prefix(at + length, "::")) at += length;
    end = at;
    if (!g_str_has_prefix(at, "::")) return end - start;
  }
}

static char *parse_quoted(Parser *parser) {
  const char *open = parser->at++;
  for (; *parser->at != *open; parser->at += 1 + (parser->at[0] == '\\')) {
    if (!parser->at[0] || (parser->at[0] == '\\' && !parser->at[1])) {
      complain(parser, open, "this quote is never closed");
      return g_strdup("");
    }
  }
  g_autofree char *escaped = g_strndup(open + 1, parser->at++ - open - 1);
  return text_unescape(escaped);
}

static Expr *parse_number(Parser *parser) {
  const char *start = parser->at;
  bool is_binary = g_ascii_strncasecmp(start, "0b", 2) == 0;
  char *end = NULL;
  char *real_end = NULL;
  long double real = g_ascii_strtod(start, &real_end);
  errno = 0;
  uint64_t number = g_ascii_strtoull(start + (is_binary ? 2 : 0), &end, is_binary ? 2 : 0);
  Expr *expr = NULL;
  if (real_end > end && strchr(".eEpP", *end)) {
    bool is_single = g_ascii_tolower(*real_end) == 'f';
    expr = parser_node(parser, EXPR_REAL, start, g_strdup(is_single ? "float" : "double"));
    end = real_end + is_single;
  } else {
    if (errno) complain(parser, start, "this number does not fit 64 bits");
    size_t suffix = strspn(end, "uUlL");
    bool is_unsigned = strcspn(end, "uU") < suffix;
    bool may_be_unsigned = is_unsigned || *start == '0';
    bool is_long = strcspn(end, "lL") < suffix || number > (may_be_unsigned ? UINT_MAX : INT_MAX);
    is_unsigned |= number > (is_long ? (uint64_t)LONG_MAX : INT_MAX);
    expr = parser_node(parser, EXPR_NUMBER, start,
                       g_strconcat(is_unsigned ? "unsigned " : "", is_long ? "long" : "int", NULL));
    end += suffix;
  }
  expr->number = number;
  expr->real = real;
  parser->at = end;
  if (g_ascii_isalnum(*end)) complain(parser, start, "this is not a number");
  return expr;
}

static Expr *parse_operands(Parser *parser, Expr *call) {
  if (parser_accept(parser, ")")) return call;
  do parser_attach(parser, call, parse_expression(parser));
  while (parser_accept(parser, ","));
  expect(parser, ")");
  return call;
}

static Expr *parse_arguments(Parser *parser, Expr *call) {
  const char *name = parser->start + call->column - 1;
  if (!builtin_exists(call->text))
    complain(parser, name, "%s is no built-in, and nothing in a core can be called", call->text);
  const char *usage = builtin_check_arity(call->text, parse_operands(parser, call)->operands->len);
  if (usage) complain(parser, name, "write %s", usage);
  return call;
}

/* Takes "(int, char *)" after a function's name, where it chooses an overload. */
static void skip_parameter_types(Parser *parser) {
  Parser ahead = *parser;
  if (!parser->context || !parser_accept(&ahead, "(")) return;
  for (bool is_last = false; !is_last;) {
    g_autoptr(Expr) last = parse_type(&ahead, ")", false);
    g_autoptr(Expr) other = last ? NULL : parse_type(&ahead, ",", false);
    if (!last && !other) return;
    is_last = last;
  }
  parser_accept(&ahead, "const");
  parser->at = ahead.at;
}

/* Takes "<int>" after a name, if what follows shows that this is no comparison. */
static void skip_template_arguments(Parser *parser) {
  Parser ahead = *parser;
  ahead.at += template_arguments_length(ahead.at);
  if (ahead.at == parser->at) return;
  const char *end = ahead.at;
  skip_parameter_types(&ahead);
  const char *next = skip_spaces(&ahead);
  if (!*next || strchr(")],}/", *next) || g_str_has_prefix(next, "==") ||
      g_str_has_prefix(next, "->") || (*next == '.' && !g_ascii_isdigit(next[1])))
    parser->at = end;
}

static Expr *parse_name(Parser *parser) {
  static const struct {
    const char *word, *type;
  } keywords[] = {{"false", "bool"}, {"true", "bool"}, {"NULL", "long"}, {"nullptr", "long"}};
  const char *start = parser->at;
  parser->at += qualified_name_length(start, false);
  g_autofree char *name = g_strndup(start, parser->at - start);
  for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
    if (strcmp(name, keywords[i].word) != 0) continue;
    Expr *constant = parser_node(parser, EXPR_NUMBER, start, g_strdup(keywords[i].type));
    constant->number = strcmp(name, "true") == 0;
    return constant;
  }
  skip_template_arguments(parser);
  if (!builtin_exists(name)) skip_parameter_types(parser);
  char *text = g_strchomp(g_strndup(start, parser->at - start));
  Expr *expr = parser_node(parser, parser_accept(parser, "(") ? EXPR_CALL : EXPR_NAME, start, text);
  return expr->kind == EXPR_CALL ? parse_arguments(parser, expr) : expr;
}

/* 'c' is a character, 'file.c'::name a static, and anything else in single quotes a name. */
static Expr *parse_single_quoted(Parser *parser) {
  const char *start = parser->at;
  Expr *expr = parser_node(parser, EXPR_NAME, start, parse_quoted(parser));
  size_t length = g_str_has_prefix(parser->at, "::") ? qualified_name_length(parser->at, false) : 0;
  expr->is_quoted = !length;
  if (length) {
    g_autofree char *scope = expr->text;
    g_autofree char *name = g_strndup(parser->at + 2, length - 2);
    expr->file = strchr(scope, '.') ? g_strdup(scope) : NULL;
    expr->text = expr->file ? g_strdup(name) : g_strconcat(scope, "::", name, NULL);
    parser->at += length;
  } else if (strlen(expr->text) <= 1) {
    expr->kind = EXPR_NUMBER;
    expr->number = (uint8_t)expr->text[0];
    g_free(expr->text);
    expr->text = g_strdup("char");
  }
  return expr;
}

static Expr *expect_type(Parser *parser, const char *closer) {
  Expr *type = parse_type(parser, closer, true);
  if (!type) complain(parser, parser->at, "expected a type and \"%s\"", closer);
  return type ? type : parser_node(parser, EXPR_TYPE, parser->at, NULL);
}

/* NULL unless one of C++'s casts comes next. */
static Expr *try_named_cast(Parser *parser) {
  static const char *const keywords[] = {"static_cast", "dynamic_cast", "reinterpret_cast",
                                         "const_cast", NULL};
  const char *start = parser->at;
  g_autofree char *word = g_strndup(start, identifier_length(start));
  if (!g_strv_contains(keywords, word)) return NULL;
  parser->at += strlen(word);
  Expr *cast = parser_node(parser, EXPR_CAST, start, g_steal_pointer(&word));
  expect(parser, "<");
  parser_attach(parser, cast, expect_type(parser, ">"));
  expect(parser, "(");
  parser_attach(parser, cast, parse_expression(parser));
  expect(parser, ")");
  return cast;
}

/* $name, or an earlier value: $, $$, $$2 or $2. */
static Expr *parse_dollar(Parser *parser) {
  const char *start = parser->at++;
  size_t length = identifier_length(parser->at);
  if (!length) parser->at += *parser->at == '$';
  parser->at += length ? length : strspn(parser->at, G_CSET_DIGITS);
  g_autofree char *name = g_strndup(start, parser->at - start);
  if (builtin_exists(name) && parser_accept(parser, "("))
    return parse_arguments(parser, parser_node(parser, EXPR_CALL, start, g_steal_pointer(&name)));
  Expr *use = parser_node(parser, EXPR_BINDING, start, g_strdup(name + 1));
  return length && parser_accept(parser, "(") ? parse_operands(parser, use) : use;
}

static Expr *parse_primary(Parser *parser) {
  const char *start = skip_spaces(parser);
  Expr *cast = try_named_cast(parser);
  if (cast) return cast;
  if (g_ascii_isdigit(start[*start == '.'])) return parse_number(parser);
  if (qualified_name_length(start, false)) return parse_name(parser);
  if (*start == '"') return parser_node(parser, EXPR_TEXT, start, parse_quoted(parser));
  if (*start == '\'') return parse_single_quoted(parser);
  if (parser_accept(parser, "`")) return parse_template(parser, '`');
  if (*start == '$') return parse_dollar(parser);
  if (!parser_accept(parser, "(")) {
    complain(parser, start, *start ? "expected a value here" : "a value is missing at the end");
    return parser_node(parser, EXPR_TEXT, start, NULL);
  }
  Expr *inner = parse_expression(parser);
  expect(parser, ")");
  return inner;
}

static Expr *parse_member(Parser *parser, Expr *object, bool is_arrow) {
  const char *start = skip_spaces(parser);
  /* Rust numbers the fields of a tuple. */
  size_t digits = strspn(start, "0123456789");
  parser->at += digits ? digits : qualified_name_length(start, false);
  if (parser->at == start) complain(parser, start, "expected the name of a member");
  char *name = g_strdup_printf("%s%.*s", digits ? "__" : "", (int)(parser->at - start), start);
  bool is_call = parser_accept(parser, "(");
  if (is_call && strcmp(name, "at") == 0 && object && object->kind != EXPR_TEXT) {
    g_free(name);
    name = g_strdup(AT_METHOD);
  }
  /* owner->get() asks what is owned, and owner.get() the owner. */
  if (is_call && is_arrow && builtin_is_accessor(name))
    object = parser_attach(parser, parser_node(parser, EXPR_UNARY, start, g_strdup("*")), object);
  Expr *expr = parser_attach(
      parser, parser_node(parser, is_call ? EXPR_CALL : EXPR_MEMBER, start, name), object);
  return is_call ? parse_arguments(parser, expr) : expr;
}

static Expr *parse_postfix(Parser *parser) {
  for (Expr *expr = parse_primary(parser);;) {
    const char *at = skip_spaces(parser);
    if (g_str_has_prefix(at, ".*") || g_str_has_prefix(at, "->*")) return expr;
    if (parser_accept(parser, ".") || parser_accept(parser, "->")) {
      expr = parse_member(parser, expr, *at == '-');
    } else if (parser_accept(parser, "[")) {
      expr = parser_attach(parser, parser_node(parser, EXPR_INDEX, at, NULL), expr);
      parser_attach(parser, expr, parse_expression(parser));
      expect(parser, "]");
    } else {
      return expr;
    }
  }
}

/* Reads "(type)" if that is what comes next, and otherwise nothing. */
static Expr *try_type(Parser *parser) {
  Parser ahead = *parser;
  if (qualified_name_length(skip_spaces(&ahead), false) || !parser_accept(&ahead, "(")) return NULL;
  Expr *type = parse_type(&ahead, ")", false);
  if (type) parser->at = ahead.at;
  return type;
}

static Expr *parse_prefixed(Parser *parser) {
  static const char *const alignments[] = {"alignof", "_Alignof", "__alignof__", NULL};
  const char *start = skip_spaces(parser);
  g_autofree char *word = g_strndup(start, identifier_length(start));
  bool is_alignment =
      g_strv_contains(alignments, word) && is_before_parenthesis(start + strlen(word));
  if ((is_alignment || strcmp(word, "sizeof") == 0) && parser_accept(parser, word)) {
    Expr *type = try_type(parser);
    char *keyword = g_strdup(is_alignment ? "alignof" : "sizeof");
    return parser_attach(parser, parser_node(parser, EXPR_UNARY, start, keyword),
                         type ? type : parse_unary(parser));
  }
  if (g_str_has_prefix(start, "++") || g_str_has_prefix(start, "--"))
    complain(parser, start, "a core cannot be changed");
  if (*start && strchr("-+!~*&", *start)) {
    parser->at++;
    return parser_attach(parser, parser_node(parser, EXPR_UNARY, start, g_strndup(start, 1)),
                         parse_unary(parser));
  }
  bool is_at_address = parser_accept(parser, "{");
  Expr *type = is_at_address ? expect_type(parser, "}") : try_type(parser);
  if (!type) return parse_postfix(parser);
  Expr *cast = parser_attach(
      parser, parser_node(parser, EXPR_CAST, start, g_strdup(is_at_address ? "{" : "")), type);
  return parser_attach(parser, cast, parse_unary(parser));
}

static Expr *parse_nested(Parser *parser, Expr *(*parse)(Parser *)) {
  if (parser->depth > 2 * EXPR_MAX_NESTING)
    complain(parser, parser->at, "this nests deeper than %d levels", EXPR_MAX_NESTING);
  if (has_failed(parser)) return parser_node(parser, EXPR_TEXT, parser->at, NULL);
  parser->depth++;
  Expr *expr = parse(parser);
  parser->depth--;
  return expr;
}

static Expr *parse_unary(Parser *parser) { return parse_nested(parser, parse_prefixed); }

static Expr *parse_parenthesized(Parser *parser) {
  Expr *type = try_type(parser);
  return type ? type : parse_primary(parser);
}

Expr *parse_type_or_value(Parser *parser) { return parse_nested(parser, parse_parenthesized); }

static Expr *parse_binary(Parser *parser, int lowest) {
  /* Longer spellings come first. */
  static const struct {
    const char *spelling;
    int precedence;
  } operators[] = {{"->*", 13}, {".*", 13}, {"??", 1}, {"||", 2}, {"&&", 3}, {"==", 7},
                   {"!=", 7},   {"<<", 9},  {">>", 9}, {"<=", 8}, {">=", 8}, {"|", 4},
                   {"^", 5},    {"&", 6},   {"<", 8},  {">", 8},  {"@", 10}, {"+", 11},
                   {"-", 11},   {"*", 12},  {"/", 12}, {"%", 12}};
  Expr *left = parse_unary(parser);
  while (!has_failed(parser)) {
    const char *at = skip_spaces(parser);
    size_t i = 0;
    while (i < G_N_ELEMENTS(operators) && !g_str_has_prefix(at, operators[i].spelling)) i++;
    const char *after = at + (i < G_N_ELEMENTS(operators) ? strlen(operators[i].spelling) : 0);
    if (*after == '=' || g_str_has_prefix(at, "++") || g_str_has_prefix(at, "--"))
      complain(parser, at, "a core cannot be changed; compare with \"==\"");
    if (i == G_N_ELEMENTS(operators) || operators[i].precedence < lowest) break;
    parser->at = after;
    left = parser_attach(
        parser, parser_node(parser, EXPR_BINARY, at, g_strdup(operators[i].spelling)), left);
    parser_attach(parser, left, parse_binary(parser, operators[i].precedence + 1));
  }
  return left;
}

static Expr *parse_conditional(Parser *parser) {
  Expr *condition = parse_binary(parser, 1);
  const char *at = skip_spaces(parser);
  if (!parser_accept(parser, "?")) return condition;
  Expr *expr = parser_attach(parser, parser_node(parser, EXPR_CONDITIONAL, at, NULL), condition);
  parser_attach(parser, expr, parse_expression(parser));
  expect(parser, ":");
  return parser_attach(parser, expr, parse_expression(parser));
}

static Expr *parse_expression(Parser *parser) { return parse_nested(parser, parse_conditional); }

static Expr *parse_template(Parser *parser, char closer) {
  const char *start = parser->at;
  Expr *template = parser_node(parser, EXPR_TEMPLATE, start, NULL);
  while (*parser->at && *parser->at != closer && !has_failed(parser)) {
    const char *at = parser->at;
    size_t length = strcspn(at, closer ? "{}`" : "{}");
    if (length || at[0] == at[1]) {
      parser_attach(parser, template,
                    parser_node(parser, EXPR_TEXT, at, g_strndup(at, MAX(length, 1))));
      parser->at += length ? length : 2;
    } else if (*at == '}') {
      complain(parser, at, "this \"}\" closes nothing; write \"}}\" for a brace");
    } else {
      parser->at++;
      parser_attach(parser, template, parse_expression(parser));
      expect(parser, "}");
    }
  }
  if (closer && *parser->at != closer) complain(parser, start - 1, "this quote is never closed");
  if (closer && *parser->at) parser->at++;
  return template;
}

static Expr *finish(Parser *parser, Expr *expr) {
  if (*skip_spaces(parser)) complain(parser, parser->at, "expected an operator here");
  if (!has_failed(parser)) return expr;
  expr_destroy(expr);
  return NULL;
}

Expr *expr_parse(const char *text, const Evaluation *context, SyntaxError *error) {
  *error = (SyntaxError){0};
  Parser parser = {text, text, context, .error = error};
  return finish(&parser, parse_expression(&parser));
}

Expr *expr_parse_type(const char *text, const Evaluation *context) {
  SyntaxError error = {0};
  Expr *type = parse_type(&(Parser){text, text, context, .error = &error}, "", false);
  g_free(error.message);
  return type;
}

Expr *template_parse(const char *text, SyntaxError *error) {
  *error = (SyntaxError){0};
  Parser parser = {text, text, .error = error};
  return finish(&parser, parse_template(&parser, '\0'));
}
