/* A call in Fortran, in free or fixed form. Debug info may place it on any of its lines, so the
 * continuation lines are joined first. */
#include "tokens.h"

typedef struct {
  GString *text; /* the lines joined so far, without comments */
  char quote;    /* of a string that is still open */
  bool goes_on;  /* the last line ended in "&" */
} Joiner;

static void append_code(Joiner *joiner, const char *code) {
  for (; *code && (joiner->quote || *code != '!'); code++) {
    if (*code == joiner->quote)
      joiner->quote = 0;
    else if (!joiner->quote && (*code == '"' || *code == '\''))
      joiner->quote = *code;
    g_string_append_c(joiner->text, *code);
  }
  g_string_truncate(joiner->text, strlen(g_strchomp(joiner->text->str)));
}

/* These give the code of a line, or NULL for a comment, and say if it continues the one before. */

static const char *free_form_code(const Joiner *joiner, const char *line, bool *continues) {
  const char *code = line + strspn(line, " \t");
  if (!*code || *code == '!' || *line == '#') return NULL;
  *continues = joiner->goes_on;
  return *continues && *code == '&' ? code + 1 : line;
}

static const char *fixed_form_code(char *line, bool *continues) {
  enum { MARK_COLUMN = 5, CODE_COLUMNS = 72, CARD_COLUMNS = 80 };
  size_t length = strlen(line);
  size_t indent = strspn(line, " \t");
  if (indent == length || strchr("cCdD*#", *line) || (line[indent] == '!' && indent != MARK_COLUMN))
    return NULL;
  /* Whether longer lines count is a compiler option, so only a card's number is cut off. */
  if (length == CARD_COLUMNS && strspn(line + CARD_COLUMNS - 3, "0123456789") == 3)
    line[CODE_COLUMNS] = '\0';
  size_t tab = strcspn(line, "\t");
  if (tab <= MARK_COLUMN && line[tab]) {
    *continues = line[tab + 1] >= '1' && line[tab + 1] <= '9';
    return line + tab + 1 + *continues;
  }
  *continues = length > MARK_COLUMN && !strchr(" 0", line[MARK_COLUMN]);
  return line + MIN(length, MARK_COLUMN + 1);
}

/* Fixed form needs no blank between words, so a break may be all that follows this one. */
static bool ends_in_call(const GString *text) {
  const char *word = text->str + text->len - MIN(text->len, strlen("call"));
  return g_ascii_strcasecmp(word, "call") == 0 && (word == text->str || strchr(" \t);", word[-1]));
}

/* The line with all that continue it and that it continues, or NULL. */
static char *joined_line(Bytes source, Language language, unsigned wanted) {
  enum { LONGEST_JOINED = STATEMENT_MAX_LINES * 132 };
  g_autoptr(GString) text = g_string_new(NULL);
  Joiner joiner = {.text = text};
  unsigned first = 0;
  unsigned last = 0;
  Cursor lines = cursor_over(source);
  for (unsigned number = 1; lines.left; number++) {
    const uint8_t *end = memchr(lines.at, '\n', lines.left);
    Bytes bytes = cursor_take(&lines, end ? (size_t)(end - lines.at) + 1 : lines.left);
    g_autofree char *line = g_strchomp(g_strndup((const char *)bytes.data, bytes.size));
    bool continues = false;
    const char *code = language == LANGUAGE_FIXED_FORTRAN
                           ? fixed_form_code(line, &continues)
                           : free_form_code(&joiner, line, &continues);
    if (!code) continue;
    if (!continues && number > wanted) break;
    if (!continues) {
      joiner = (Joiner){.text = g_string_truncate(text, 0)};
      first = number;
    }
    last = number;
    if (text->len > LONGEST_JOINED) return NULL;
    if (language == LANGUAGE_FIXED_FORTRAN && ends_in_call(text)) g_string_append_c(text, ' ');
    append_code(&joiner, code);
    joiner.goes_on =
        language == LANGUAGE_FREE_FORTRAN && text->len && text->str[text->len - 1] == '&';
    if (joiner.goes_on) g_string_truncate(text, text->len - 1);
  }
  return first && first <= wanted && wanted <= last ? g_strdup(text->str) : NULL;
}

static bool is_word(const GArray *tokens, int index, const char *word) {
  const Token *token = token_at(tokens, index);
  return token->length == strlen(word) &&
         g_ascii_strncasecmp(token->text, word, token->length) == 0;
}

/* Compilers add an underscore to the name of an external procedure. */
static bool is_callee(const GArray *tokens, int index, const char *callee) {
  static const char creator[] = "clCreate";
  const Token *token = token_at(tokens, index);
  if (!callee)
    return token->length > strlen(creator) &&
           g_ascii_strncasecmp(token->text, creator, strlen(creator)) == 0;
  return g_ascii_strncasecmp(token->text, callee, token->length) == 0 &&
         strlen(callee) >= token->length &&
         !callee[token->length + strspn(callee + token->length, "_")];
}

/* The first token from `at` on that is one of `choices` and outside all brackets, or `end`. */
static int find_outside_brackets(const GArray *tokens, int at, int end, const char *choices) {
  for (; at < end && !token_is(tokens, at, choices); at++)
    if (token_is(tokens, at, "( [")) at = MAX(at, token_partner(tokens, at));
  return MIN(at, end);
}

/* True if the tokens are "name(...)" or "a(i)%name(...)", and nothing else. */
static bool is_one_call(const GArray *tokens, int first, int open) {
  int at = first;
  while (at < open - 1 && token_at(tokens, at)->is_word) {
    at = token_is(tokens, at + 1, "(") ? token_partner(tokens, at + 1) + 1 : at + 1;
    if (!token_is(tokens, at++, "%")) return false;
  }
  return at == open - 1 && token_at(tokens, at)->is_word;
}

static Statement *parse(const GArray *tokens, int first, int end, const char *callee) {
  int at = first + g_ascii_isdigit(*token_at(tokens, first)->text);
  if (is_word(tokens, at, "if") && token_is(tokens, at + 1, "("))
    at = MAX(at, token_partner(tokens, at + 1) + 1);
  int equals = find_outside_brackets(tokens, at, end, "=");
  bool is_subroutine_call = equals == end && is_word(tokens, at, "call");
  int open = token_is(tokens, end - 1, ")") ? token_partner(tokens, end - 1) : -1;
  int called = is_subroutine_call ? at + 1 : equals + 1;
  if (called >= end || equals == at) return NULL;
  bool is_whole = open > called && is_one_call(tokens, called, open);

  Statement *statement = g_new0(Statement, 1);
  statement->text = tokens_text(tokens, first, end - 1);
  statement->arguments =
      is_whole ? tokens_arguments(tokens, open) : g_ptr_array_new_with_free_func(g_free);
  statement->names_callee = is_whole && is_callee(tokens, open - 1, callee);
  statement->is_type_bound = is_whole && token_is(tokens, open - 2, "%");
  /* The call that is wanted may be in an argument, or in the condition. */
  for (int i = first; i < end && !statement->names_callee; i++)
    if (is_callee(tokens, i, callee) && token_is(tokens, i + 1, "(")) is_whole = false;
  if (!is_whole) g_ptr_array_set_size(statement->arguments, 0);
  statement->is_subroutine_call = is_subroutine_call;
  if (is_whole && !is_subroutine_call) statement->target = tokens_text(tokens, at, equals - 1);
  return statement;
}

Statement *statement_find_fortran(Bytes source, Language language, unsigned line,
                                  const char *callee) {
  g_autofree char *joined = joined_line(source, language, line);
  if (!joined) return NULL;
  g_autoptr(GArray) tokens = tokens_of_fortran(joined);
  /* Of statements that share a line, the one is taken that alone could be meant. */
  g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func((GDestroyNotify)statement_destroy);
  g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)statement_destroy);
  for (int first = 0, end = 0; first < (int)tokens->len; first = end + 1) {
    end = find_outside_brackets(tokens, first, (int)tokens->len, ";");
    Statement *statement = parse(tokens, first, end, callee);
    if (statement) g_ptr_array_add(statement->names_callee ? named : others, statement);
  }
  GPtrArray *candidates = named->len ? named : others;
  return candidates->len == 1 ? g_ptr_array_steal_index(candidates, 0) : NULL;
}
