/* Listing threads, selecting one, and running a command in several. */
#include "shell_commands.h"

/* "3" or "3-7"; the end is included. */
static bool parse_ids(const char *word, Range *ids) {
  g_auto(GStrv) ends = g_strsplit(word + (*word == '#'), "-", 2);
  return ends[0] && g_ascii_string_to_unsigned(ends[0], 10, 0, INT32_MAX, &ids->start, NULL) &&
         g_ascii_string_to_unsigned(ends[ends[1] != NULL], 10, 0, INT32_MAX, &ids->end, NULL);
}

static uint32_t number_of(const LogicalThread *thread) {
  return thread->kind ? 0 : thread->list.stack->thread->number;
}

static bool is_among(Range ids, uint64_t id) { return id >= ids.start && id <= ids.end; }

/* Takes a list of TIDs, gdb's numbers and ranges of either off `*text`; with none, all threads.
 * The array has ListedThread pointers. */
static GPtrArray *take_threads(Shell *shell, const char **text, GError **error) {
  const GArray *threads = analysis_threads(shell->analysis);
  bool has_numbers = analysis_numbers_threads(shell->analysis);
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  while (g_ascii_isdigit(**text) || **text == '#') {
    g_autofree char *word = take_word(text);
    guint before = chosen->len;
    Range ids;
    if (!parse_ids(word, &ids)) {
      (void)fail(error, "\"%s\" is not a number", word);
      return NULL;
    }
    FOR_EACH_ELEMENT (ListedThread, listed, threads)
      if (is_among(ids, listed->thread->id) ||
          (has_numbers && !listed->thread->kind && is_among(ids, number_of(listed->thread))))
        g_ptr_array_add(chosen, listed);
    if (chosen->len == before) {
      (void)fail(error, "there is no thread %s; `threads` lists them", word);
      return NULL;
    }
  }
  if (!chosen->len)
    FOR_EACH_ELEMENT (ListedThread, listed, threads) g_ptr_array_add(chosen, listed);
  return g_steal_pointer(&chosen);
}

bool run_threads(Shell *shell, const char *argument, GError **error) {
  g_autoptr(GPtrArray) chosen = take_threads(shell, &argument, error);
  if (chosen && *argument) return fail(error, "\"%s\" is not a thread's number", argument);
  return chosen && shell_show_table(
                       shell, reporter_thread_table(shell->reporter, chosen, shell->focus.thread));
}

static char *heading_of(const LogicalThread *thread, bool has_numbers) {
  return has_numbers && !thread->kind
             ? g_strdup_printf("\nThread %d (id %u):\n", thread->id, number_of(thread))
             : g_strdup_printf("\nThread %d:\n", thread->id);
}

static bool apply_to_threads(Shell *shell, const char *argument, GError **error) {
  if (!g_ascii_isdigit(*argument)) {
    g_autofree char *word = take_word(&argument);
    if (!is_any_of(word, "a al all")) return fail(error, "write thread apply all|IDS COMMAND");
  }
  g_autoptr(GPtrArray) chosen = take_threads(shell, &argument, error);
  g_autofree char *flags = chosen ? take_apply_flags(shell, &argument, error) : NULL;
  if (!flags) return false;
  bool has_numbers = analysis_numbers_threads(shell->analysis);
  FOR_EACH_POINTER (const ListedThread, listed, chosen) {
    g_autofree char *heading = heading_of(listed->thread, has_numbers);
    /* As in gdb, so that $pc is where the thread is. */
    shell_apply(shell, (Focus){listed->thread, 0}, heading, flags, argument);
  }
  return true;
}

static bool find_threads(Shell *shell, const char *pattern, GError **error) {
  if (!*pattern) return fail(error, "write thread find REGEX");
  GRegex *regex = inspector_pattern(analysis_inspector(shell->analysis), pattern, error);
  if (!regex) return false;
  const GArray *threads = analysis_threads(shell->analysis);
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  FOR_EACH_ELEMENT (ListedThread, listed, threads)
    if (reporter_thread_matches(shell->reporter, listed->thread, regex))
      g_ptr_array_add(chosen, listed);
  if (chosen->len)
    return shell_show_table(shell,
                            reporter_thread_table(shell->reporter, chosen, shell->focus.thread));
  g_string_append(shell->out, "No threads match.\n");
  return true;
}

bool run_thread(Shell *shell, const char *argument, GError **error) {
  const char *rest = argument;
  g_autofree char *word = take_word(&rest);
  if (is_any_of(word, "a ap app appl apply")) return apply_to_threads(shell, rest, error);
  if (strcmp(word, "find") == 0) return find_threads(shell, rest, error);
  if (*argument) {
    g_autoptr(GPtrArray) chosen = take_threads(shell, &argument, error);
    if (!chosen) return false;
    if (*argument || chosen->len != 1)
      return fail(error, "write thread ID, or thread apply all|IDS COMMAND");
    if (!analysis_focus(shell->analysis, ((ListedThread *)chosen->pdata[0])->thread->id, NULL,
                        &shell->focus, error))
      return false;
  }
  g_string_append_printf(shell->out, "Thread %d\n", shell->focus.thread->id);
  return shell_select_frame(shell, shell->focus.index);
}
