/* What the parsers of values and of types share. */
#pragma once

#include "tree.h"

typedef struct {
  const char *start, *at;
  const Evaluation *context;
  unsigned depth;
  SyntaxError *error;
} Parser;

/* Takes over `text`. After a mistake nodes are still made, so that callers need no checks. */
Expr *parser_node(const Parser *parser, ExprKind kind, const char *at, char *text);
/* Adds an operand, and returns `expr`. */
Expr *parser_attach(Parser *parser, Expr *expr, Expr *child);
bool parser_accept(Parser *parser, const char *token);

static inline const char *skip_spaces(Parser *parser) {
  while (g_ascii_isspace(*parser->at)) parser->at++;
  return parser->at;
}

static inline bool is_before_parenthesis(const char *at) { return at[strspn(at, " ")] == '('; }

/* Reads either, with the parentheses around it. */
Expr *parse_type_or_value(Parser *parser);

/* Template arguments belong to a name only before "::", or at the end of a type. */
size_t qualified_name_length(const char *start, bool is_type);

/* Reads a type and then `closer`, if that is what comes next, and otherwise nothing. Unless
 * `is_expected`, what could also be a value must be known as a type. */
Expr *parse_type(Parser *parser, const char *closer, bool is_expected);
