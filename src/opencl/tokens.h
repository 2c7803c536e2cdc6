/* Source text as tokens, as far as it takes to find the parts of a call. */
#pragma once

#include "statement.h"

/* No statement is followed for more lines than this, in either direction. */
enum { STATEMENT_MAX_LINES = 256 };

typedef struct {
  const char *text;
  size_t length;
  unsigned line, column;
  bool is_word; /* a name, keyword or number */
  bool follows_space;
} Token;

/* Token, for the lines around `line`, without comments and preprocessor lines. */
GArray *tokens_of_c(Bytes source, unsigned line);

/* Token, for one line of Fortran that has no comments. They all count as being on line 1. */
GArray *tokens_of_fortran(const char *statement);

/* Outside the array is a token that has no text. */
const Token *token_at(const GArray *tokens, int index);

/* True if the token is one of `choices`, which are separated by spaces. */
bool token_is(const GArray *tokens, int index, const char *choices);

/* The bracket that pairs with the one at `index`, in either direction; or -1. */
int token_partner(const GArray *tokens, int index);

/* The tokens from `first` to `last` with single spaces where the source has any. */
char *tokens_text(const GArray *tokens, int first, int last);

/* The text of each argument in the brackets that open at `open`. */
GPtrArray *tokens_arguments(const GArray *tokens, int open);

/* The two halves of statement_find. */
Statement *statement_find_c(Bytes source, unsigned line, unsigned column, const char *callee);
Statement *statement_find_fortran(Bytes source, Language language, unsigned line,
                                  const char *callee);
