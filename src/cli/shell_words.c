/* Takes a command's argument apart. */
#include "shell_commands.h"

bool is_any_of(const char *word, const char *list) {
  g_auto(GStrv) words = g_strsplit(list, " ", 0);
  return g_strv_contains((const char *const *)words, word);
}

char *take_word(const char **text) {
  char *word = g_strndup(*text, strcspn(*text, " \t"));
  *text += strlen(word);
  *text += strspn(*text, " \t");
  return word;
}

GPtrArray *split_operands(const char *text) {
  GPtrArray *operands = g_ptr_array_new_with_free_func(g_free);
  char quote = '\0';
  int depth = 0;
  for (const char *at = text; *text; at++) {
    if (!*at || (*at == ',' && !depth && !quote)) {
      g_ptr_array_add(operands, g_strstrip(g_strndup(text, at - text)));
      text = at + (*at == ',');
    } else if (quote) {
      quote = *at == quote ? '\0' : quote;
      at += *at == '\\' && at[1];
    } else {
      quote = strchr("\"'", *at) ? *at : '\0';
      depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
    }
  }
  return operands;
}

bool expect_nothing(const char *argument, GError **error) {
  return !*argument || fail(error, "this command takes no argument, so not \"%s\"", argument);
}
