/* Showing a stack, and moving in it. */
#include "shell_commands.h"

static bool parse_number(const char *text, int64_t *number, GError **error) {
  return g_ascii_string_to_signed(text + (*text == '#'), 10, -INT32_MAX, INT32_MAX, number, NULL) ||
         fail(error, "\"%s\" is not a number", text);
}

bool shell_select_frame(Shell *shell, uint32_t index) {
  shell->focus.index = index;
  g_autoptr(json_t) frame = reporter_frame(shell->reporter, shell->focus);
  render_one_frame(shell->out, frame, shell->render);
  return true;
}

bool run_backtrace(Shell *shell, const char *argument, GError **error) {
  BacktraceQuestion question = {0};
  while (*argument) {
    g_autofree char *word = take_word(&argument);
    if (is_any_of(word, "f fu ful full -full"))
      question.with_locals = true;
    else if (is_any_of(word, "no-filters -no-filters"))
      question.is_native = true;
    else if (!parse_number(word, &question.count, NULL) || !question.count)
      return fail(error, "write bt, bt N, bt -N, bt full or bt no-filters");
  }
  g_autoptr(json_t) thread = reporter_frames(shell->reporter, shell->focus.thread, question);
  render_one_thread(shell->out, thread, shell->render);
  return true;
}

char *take_apply_flags(Shell *shell, const char **command, GError **error) {
  g_autoptr(GString) flags = g_string_new(NULL);
  while (**command == '-') {
    g_autofree char *flag = take_word(command);
    if (!is_any_of(flag, "-q -s -c -ascending --")) {
      (void)fail(error, "there is no flag %s", flag);
      return NULL;
    }
    g_string_append_c(flags, flag[1]);
  }
  if (!**command) {
    (void)fail(error, "name the command to apply, as in `thread apply all bt`");
    return NULL;
  }
  if (shell->applied == 2) {
    (void)fail(error, "`apply` nests two deep at the most");
    return NULL;
  }
  return g_strdup(flags->str);
}

/* A mistake goes under its heading, and the other frames are still visited. */
void shell_apply(Shell *shell, Focus focus, const char *heading, const char *flags,
                 const char *command) {
  Focus before = shell->focus;
  bool was_incomplete = shell->state.is_incomplete;
  size_t start = shell->out->len;
  shell->focus = focus;
  if (!strchr(flags, 'q') && heading) g_string_append(shell->out, heading);
  if (!strchr(flags, 'q') && !heading) shell_select_frame(shell, focus.index);
  size_t body = shell->out->len;
  shell->applied++;
  shell_run(shell, command);
  shell->applied--;
  if (strchr(flags, 's') && (shell->mistakes->len || shell->out->len == body)) {
    g_string_truncate(shell->out, start);
    shell->state.is_incomplete = was_incomplete;
  } else {
    g_string_append(shell->out, shell->mistakes->str);
  }
  g_string_truncate(shell->mistakes, 0);
  shell->focus = before;
}

static bool apply_to_frames(Shell *shell, const char *argument, GError **error) {
  enum { MOST_FRAMES = 10000 };
  g_autofree char *which = take_word(&argument);
  int64_t length = frame_list_length(shell->focus.thread->list);
  int64_t count = length;
  if (strcmp(which, "all") != 0 && !parse_number(which, &count, NULL))
    return fail(error, "write frame apply all|N|-N COMMAND");
  int64_t first = count < 0 ? MAX(length + count, 0) : 0;
  count = MIN(ABS(count), length);
  if (count > MOST_FRAMES)
    return fail(error, "`frame apply` takes %d frames at the most; give N or -N", MOST_FRAMES);
  g_autofree char *flags = take_apply_flags(shell, &argument, error);
  for (int64_t i = first; flags && i < first + count; i++)
    shell_apply(shell, (Focus){shell->focus.thread, i}, NULL, flags, argument);
  return flags;
}

static bool select_function(Shell *shell, const char *name, GError **error) {
  FrameList list = shell->focus.thread->list;
  for (uint32_t i = 0; i < frame_list_length(list); i++)
    if (g_strcmp0(frame_list_at(list, i).position.source->function, name) == 0)
      return shell_select_frame(shell, i);
  return fail(error, "thread %d has no frame of %s", shell->focus.thread->id, name);
}

bool run_frame(Shell *shell, const char *argument, GError **error) {
  const char *rest = argument;
  g_autofree char *word = take_word(&rest);
  if (is_any_of(word, "a apply")) return apply_to_frames(shell, rest, error);
  if (strcmp(word, "function") == 0) return select_function(shell, rest, error);
  if (strcmp(word, "level") == 0) argument = rest;
  uint32_t index = shell->focus.index;
  return (!*argument || thread_find_frame(shell->focus.thread, argument, &index, error)) &&
         shell_select_frame(shell, index);
}

/* From a frame that `bt` shows, this passes over those that it leaves out. As in gdb, a count that
 * is too large stops at the end. */
static bool move(Shell *shell, const char *argument, int direction, GError **error) {
  FrameList list = shell->focus.thread->list;
  unsigned passed_over = ~focus_frame(shell->focus).roles & ROLE_REPLACED;
  uint32_t reached = shell->focus.index;
  int64_t count = 1;
  if (*argument && !parse_number(argument, &count, error)) return false;
  if (count < 0) direction = -direction;
  count = ABS(count);
  for (uint32_t index = reached + direction; count && index < frame_list_length(list);
       index += direction) {
    if (frame_list_at(list, index).roles & passed_over) continue;
    reached = index;
    count--;
  }
  if (count && reached == shell->focus.index)
    return fail(error, direction < 0 ? "there is no frame below this one"
                                     : "the stack has no frame that far up");
  return shell_select_frame(shell, reached);
}

bool run_up(Shell *shell, const char *argument, GError **error) {
  return move(shell, argument, 1, error);
}
bool run_down(Shell *shell, const char *argument, GError **error) {
  return move(shell, argument, -1, error);
}

static bool move_silently(Shell *shell, const char *argument, int direction, GError **error) {
  size_t start = shell->out->len;
  bool has_moved = move(shell, argument, direction, error);
  g_string_truncate(shell->out, start);
  return has_moved;
}

bool run_up_silently(Shell *shell, const char *argument, GError **error) {
  return move_silently(shell, argument, 1, error);
}
bool run_down_silently(Shell *shell, const char *argument, GError **error) {
  return move_silently(shell, argument, -1, error);
}
