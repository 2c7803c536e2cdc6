#include "tokens.h"

typedef struct {
  const char *at, *end, *line_start;
  unsigned line;
  bool is_c;
} Scanner;

static bool is_word_character(char c) {
  return g_ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80);
}

static bool looks_at(const Scanner *scanner, const char *text) {
  return (size_t)(scanner->end - scanner->at) >= strlen(text) &&
         memcmp(scanner->at, text, strlen(text)) == 0;
}

static void advance(Scanner *scanner, size_t count) {
  for (; count && scanner->at < scanner->end; count--) {
    if (*scanner->at++ != '\n') continue;
    scanner->line++;
    scanner->line_start = scanner->at;
  }
}

static void skip_past(Scanner *scanner, const char *text) {
  while (scanner->at < scanner->end && !looks_at(scanner, text)) advance(scanner, 1);
  advance(scanner, strlen(text));
}

/* To `closer` or the end of the line, whichever a backslash does not protect. */
static void skip_to(Scanner *scanner, char closer) {
  while (scanner->at < scanner->end && *scanner->at != closer && *scanner->at != '\n')
    advance(scanner, !scanner->is_c || *scanner->at != '\\' ? 1
                     : looks_at(scanner, "\\\r\n")          ? 3
                                                            : 2);
}

/* Kernels are often kept in these, full of what would pass for statements. */
static void skip_raw_string(Scanner *scanner) {
  enum { LONGEST_DELIMITER = 16 };
  const char *delimiter = scanner->at + 1;
  const char *open = memchr(delimiter, '(', MIN(scanner->end - delimiter, LONGEST_DELIMITER + 1));
  if (!open) return;
  g_autofree char *closer = g_strdup_printf(")%.*s\"", (int)(open - delimiter), delimiter);
  skip_past(scanner, closer);
}

static void skip_token(Scanner *scanner) {
  static const char *const pairs[] = {"->", "::", "==", "!=", "<=", ">=", "+=", "-=",
                                      "*=", "/=", "|=", "&=", "^=", "&&", "||", "=>"};
  char first = *scanner->at;
  if (is_word_character(first)) {
    /* A quote in a number only groups its digits. */
    while (scanner->at < scanner->end &&
           (is_word_character(*scanner->at) || (g_ascii_isdigit(first) && *scanner->at == '\'')))
      scanner->at++;
    if (scanner->is_c && scanner->at[-1] == 'R' && looks_at(scanner, "\""))
      skip_raw_string(scanner);
    return;
  }
  if (first == '"' || first == '\'') {
    scanner->at++;
    skip_to(scanner, first);
  }
  bool is_pair = false;
  for (size_t i = 0; i < G_N_ELEMENTS(pairs) && !is_pair; i++)
    is_pair = first == *pairs[i] && looks_at(scanner, pairs[i]);
  advance(scanner, is_pair ? 2 : 1);
}

/* True if there was anything to skip. */
static bool skip_space(Scanner *scanner) {
  const char *start = scanner->at;
  while (scanner->at < scanner->end) {
    if (g_ascii_isspace(*scanner->at) || !*scanner->at || (scanner->is_c && *scanner->at == '\\')) {
      advance(scanner, 1);
    } else if (scanner->is_c && (looks_at(scanner, "//") || *scanner->at == '#')) {
      skip_to(scanner, '\n');
    } else if (scanner->is_c && looks_at(scanner, "/*")) {
      advance(scanner, 2);
      skip_past(scanner, "*/");
    } else {
      break;
    }
  }
  return scanner->at != start;
}

static GArray *scan(const char *text, size_t size, bool is_c, unsigned line) {
  GArray *tokens = g_array_new(FALSE, FALSE, sizeof(Token));
  Scanner scanner = {text, text + size, text, 1, is_c};
  for (;;) {
    bool follows_space = skip_space(&scanner);
    if (scanner.at == scanner.end || scanner.line > (uint64_t)line + STATEMENT_MAX_LINES) break;
    Token token = {scanner.at, .line = scanner.line, .column = scanner.at - scanner.line_start + 1,
                   .is_word = is_word_character(*scanner.at), .follows_space = follows_space};
    skip_token(&scanner);
    token.length = scanner.at - token.text;
    if (token.line + STATEMENT_MAX_LINES >= line) g_array_append_val(tokens, token);
  }
  return tokens;
}

GArray *tokens_of_c(Bytes source, unsigned line) {
  return scan((const char *)source.data, source.size, true, line);
}

GArray *tokens_of_fortran(const char *statement) {
  return scan(statement, strlen(statement), false, 1);
}

const Token *token_at(const GArray *tokens, int index) {
  static const Token none = {.text = ""};
  return index >= 0 && (guint)index < tokens->len ? &g_array_index(tokens, Token, index) : &none;
}

bool token_is(const GArray *tokens, int index, const char *choices) {
  const Token *token = token_at(tokens, index);
  while (*choices) {
    size_t length = strcspn(choices, " ");
    if (length == token->length && memcmp(choices, token->text, length) == 0) return true;
    choices += length + (choices[length] == ' ');
  }
  return false;
}

int token_partner(const GArray *tokens, int index) {
  int step = token_is(tokens, index, "( [ { <") ? 1 : -1;
  bool is_angle = token_is(tokens, index, "< >");
  for (int depth = 0; token_at(tokens, index)->length; index += step) {
    if (is_angle && token_is(tokens, index, ";")) break;
    depth += token_is(tokens, index, is_angle ? "<" : "( [ {");
    depth -= token_is(tokens, index, is_angle ? ">" : ") ] }");
    if (depth == 0) return index;
  }
  return -1;
}

char *tokens_text(const GArray *tokens, int first, int last) {
  enum { LONGEST_TEXT = 400 };
  GString *text = g_string_new(NULL);
  for (int i = first; i <= last && text->len <= LONGEST_TEXT; i++) {
    const Token *token = token_at(tokens, i);
    if (i > first && token->follows_space && !token_is(tokens, i - 1, "(") &&
        !token_is(tokens, i, ") ,"))
      g_string_append_c(text, ' ');
    g_string_append_len(text, token->text, (gssize)MIN(token->length, LONGEST_TEXT + 1));
  }
  if (text->len > LONGEST_TEXT) g_string_append(g_string_truncate(text, LONGEST_TEXT), "...");
  return g_string_free(text, FALSE);
}

GPtrArray *tokens_arguments(const GArray *tokens, int open) {
  GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
  int close = token_partner(tokens, open);
  for (int start = open + 1, at = start; at <= close && close > open + 1; at++) {
    if (token_is(tokens, at, "( [ {")) {
      at = token_partner(tokens, at);
    } else if (at == close || token_is(tokens, at, ",")) {
      g_ptr_array_add(arguments, tokens_text(tokens, start, at - 1));
      start = at + 1;
    }
  }
  return arguments;
}
