#include "line_reader.h"

#include <stdio.h>
#include <unistd.h>

#include "config.h"

#ifdef HAVE_LIBEDIT
#include <histedit.h>
#endif

struct LineReader {
  Completer complete;
  void *data;
  const char *prompt;
  struct editline *editor;
  struct history *history;
};

#ifdef HAVE_LIBEDIT

enum { HISTORY_SIZE = 1000 };

static LineReader *reader_of(EditLine *editor) {
  LineReader *reader = NULL;
  el_get(editor, EL_CLIENTDATA, &reader);
  return reader;
}

static const char *give_prompt(EditLine *editor) { return reader_of(editor)->prompt; }

static unsigned char complete(EditLine *editor, int key) {
  (void)key;
  const LineReader *reader = reader_of(editor);
  const LineInfo *info = el_line(editor);
  g_autofree char *line = g_strndup(info->buffer, info->cursor - info->buffer);
  const char *word = line + strlen(line);
  while (word > line && (g_ascii_isalnum(word[-1]) || strchr("_-", word[-1]))) word--;
  g_autoptr(GPtrArray) words = reader->complete(reader->data, line);
  g_autoptr(GString) list = g_string_new(NULL);
  g_autofree char *common = NULL;
  unsigned count = 0;
  for (guint i = 0; i < words->len; i++) {
    const char *candidate = words->pdata[i];
    if (!g_str_has_prefix(candidate, word)) continue;
    if (count++ == 0) common = g_strdup(candidate);
    while (!g_str_has_prefix(candidate, common)) common[strlen(common) - 1] = '\0';
    g_string_append_printf(list, "%s  ", candidate);
  }
  if (count == 0) return CC_REFRESH_BEEP;
  if (strlen(common) > strlen(word))
    return el_insertstr(editor, common + strlen(word)) ? CC_ERROR : CC_REFRESH;
  printf("\n%s\n", list->str);
  return CC_REDISPLAY;
}

static void start_editor(LineReader *reader) {
  HistEvent event;
  reader->history = history_init();
  history(reader->history, &event, H_SETSIZE, HISTORY_SIZE);
  history(reader->history, &event, H_SETUNIQUE, 1);
  reader->editor = el_init("coreinspect", stdin, stdout, stderr);
  el_set(reader->editor, EL_CLIENTDATA, reader);
  el_set(reader->editor, EL_PROMPT, give_prompt);
  el_set(reader->editor, EL_EDITOR, "emacs");
  el_set(reader->editor, EL_SIGNAL, 1);
  el_set(reader->editor, EL_HIST, history, reader->history);
  el_set(reader->editor, EL_ADDFN, "complete", "Complete a word", complete);
  el_set(reader->editor, EL_BIND, "^I", "complete", NULL);
}

static char *edit_line(LineReader *reader) {
  int length = 0;
  HistEvent event;
  const char *line = el_gets(reader->editor, &length);
  if (line && length > 1) history(reader->history, &event, H_ENTER, line);
  return g_strdup(line);
}

static void stop_editor(LineReader *reader) {
  el_end(reader->editor);
  history_end(reader->history);
}

#else

static void start_editor(LineReader *reader) {
  (void)reader;
  fputs("No history or completion: coreinspect was built without libedit.\n", stderr);
}
#define edit_line(reader) NULL
#define stop_editor(reader) ((void)0)

#endif

LineReader *line_reader_create(Completer completer, void *data) {
  LineReader *reader = g_new0(LineReader, 1);
  reader->complete = completer;
  reader->data = data;
  if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) start_editor(reader);
  return reader;
}

void line_reader_destroy(LineReader *reader) {
  if (reader->editor) stop_editor(reader);
  g_free(reader);
}

char *line_reader_next(LineReader *reader, const char *prompt) {
  reader->prompt = prompt;
  if (reader->editor) return edit_line(reader);
  if (isatty(STDIN_FILENO)) fputs(prompt, stderr);
  g_autofree char *line = NULL;
  size_t room = 0;
  return getline(&line, &room, stdin) < 0 ? NULL : g_steal_pointer(&line);
}
