/* Explores one core, a command at a time. This process only reads lines and keeps the place; a
 * worker answers under the limits, and is replaced if it crashes or overruns. */
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "contain.h"
#include "core_input.h"
#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"
#include "line_reader.h"
#include "output.h"
#include "shell_commands.h"

/* Every message starts with this, and goes on with a line or with the answer to one. */
typedef struct {
  char frame[16]; /* its label */
  int32_t tid;
  bool wants_words;
  ShellState shell;
} Header;

typedef struct {
  Options options;
  Child worker;
  Header state;
  bool has_greeted;
} Supervisor;

static void send_text(int socket, const Header *header, const char *text) {
  g_autoptr(GString) message = g_string_new_len((const char *)header, sizeof *header);
  g_string_append(message, text);
  message_send(socket, message->str, message->len);
}

/* Takes the header off a message, if there is one. */
static GString *take_header(GString *message, Header *header) {
  if (!message) return NULL;
  memcpy(header, message->str, sizeof *header);
  return g_string_erase(message, 0, sizeof *header);
}

/* The values that an earlier worker had are gone, and their numbers must not go to others. */
static void take_up(Shell *shell, const Header *request) {
  Inspector *inspector = analysis_inspector(shell->analysis);
  analysis_focus(shell->analysis, request->tid, request->frame, &shell->focus, NULL);
  shell->state = request->shell;
  while (shell->notebook.history->len < shell->state.value_count) {
    Value lost = value_invalid(inspector, "this value was lost when a command crashed or overran");
    g_array_append_val(shell->notebook.history, lost);
  }
}

static void answer(Shell *shell, const Header *request, const char *line) {
  take_up(shell, request);
  if (request->wants_words) {
    g_autoptr(GPtrArray) words = shell_complete(shell, line);
    FOR_EACH_POINTER (const char, word, words) g_string_append_printf(shell->out, "%s\n", word);
    return;
  }
  shell_run(shell, line);
  fputs(shell->mistakes->str, stderr);
  g_string_truncate(shell->mistakes, 0);
}

static void greet(Shell *shell) {
  if (shell->is_interactive) {
    render_report_summary(shell->out, shell->report, shell->render);
  } else if (shell->state.is_incomplete) {
    g_autoptr(GString) warnings = g_string_new(NULL);
    render_mistakes(warnings, shell->report);
    fputs(warnings->str, stderr);
  }
}

/* Its first answer is the greeting. */
static int serve(int socket, void *data) {
  const Supervisor *supervisor = data;
  g_autoptr(GError) error = NULL;
  g_auto(Session) session = {0};
  if (!session_open(&session, &supervisor->options, &error)) return complain(error);
  session.analysis_options.shown = PRIVATE_ALL & ~(PRIVATE_ENV | PRIVATE_REGISTERS);
  session.result = reporter_report(session.reporter);
  g_autoptr(GString) out = g_string_new(NULL);
  g_autoptr(GString) mistakes = g_string_new(NULL);
  RenderOptions render = output_render_options(&supervisor->options);
  Shell shell = {&render,
                 session.analysis,
                 session.reporter,
                 session.result,
                 .out = out,
                 .mistakes = mistakes,
                 .state = {.print.layout = VALUES_FITTED,
                           .list_size = 10,
                           .memory = {.letter = 'x', .unit = 4},
                           .is_incomplete = !analysis_is_complete(session.analysis)},
                 .notebook = notebook_create(),
                 .is_interactive = isatty(STDIN_FILENO)};
  analysis_focus(session.analysis, 0, NULL, &shell.focus, NULL);
  if (!supervisor->has_greeted) greet(&shell);
  for (Header header = {0};;) {
    g_autofree char *label = frame_list_label(shell.focus.thread->list, shell.focus.index);
    g_strlcpy(header.frame, label, sizeof header.frame);
    header.tid = shell.focus.thread->id;
    header.shell = shell.state;
    send_text(socket, &header, out->str);
    g_autoptr(GString) line = take_header(message_receive(socket), &header);
    if (!line) break;
    g_string_truncate(out, 0);
    render = output_render_options(&supervisor->options); /* the window may have been resized */
    answer(&shell, &header, line->str);
  }
  notebook_clear(&shell.notebook);
  session_fill_cache(&session);
  return EXIT_COMPLETE;
}

/* As for a report, an analysis that fails is tried again with less. Returns the greeting. */
static GString *start_first_worker(Supervisor *supervisor, GError **error) {
  Child *worker = &supervisor->worker;
  while (child_start(worker, serve, supervisor, error)) {
    GString *greeting = take_header(child_receive(worker), &supervisor->state);
    if ((supervisor->has_greeted = greeting)) return greeting;
    siginfo_t end = {0};
    /* One that ends with this status has said why. */
    if (!worker->limit_reached && waitid(P_PID, worker->pid, &end, WEXITED | WNOWAIT) == 0 &&
        end.si_code == CLD_EXITED && end.si_status == EXIT_NO_RESULT)
      break;
    if (!prepare_next_try(&supervisor->options, worker, true, error)) break;
  }
  return NULL;
}

/* Another worker opens the core as the first did, so that frames keep their numbers. */
static bool replace_worker(Supervisor *supervisor, GError **error) {
  Child *worker = &supervisor->worker;
  *worker = limits_of_try(&supervisor->options);
  if (!child_start(worker, serve, supervisor, error)) return false;
  g_autoptr(GString) greeting = child_receive(worker);
  g_autofree char *fate = greeting ? NULL : child_stop(worker);
  return greeting || fail(error, "opening the core again %s", fate);
}

static GString *ask(Supervisor *supervisor, const char *line, bool wants_words, GError **error) {
  Child *worker = &supervisor->worker;
  if (!worker->pid && !replace_worker(supervisor, error)) return NULL;
  worker->deadline = child_limits(&supervisor->options).deadline;
  supervisor->state.wants_words = wants_words;
  send_text(worker->socket, &supervisor->state, line);
  GString *text = take_header(child_receive(worker), &supervisor->state);
  g_autofree char *fate = text ? NULL : child_stop(worker);
  if (!text) (void)fail(error, "`%s` %s", line, fate);
  return text;
}

static GPtrArray *complete(void *supervisor, const char *line) {
  GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GString) text = ask(supervisor, line, true, NULL);
  for (char *word = text ? text->str : "", *end; (end = strchr(word, '\n')); word = end + 1)
    g_ptr_array_add(words, g_strndup(word, end - word));
  return words;
}

/* Until the input ends. False if the output cannot be written. */
static bool converse(Supervisor *supervisor, GError **error) {
  g_autoptr(LineReader) reader = line_reader_create(complete, supervisor);
  Header *state = &supervisor->state;
  while (true) {
    g_autofree char *prompt = g_strdup_printf("%d #%s> ", state->tid, state->frame);
    g_autofree char *read = line_reader_next(reader, prompt);
    char *line = read ? g_strstrip(read + text_mark_length(read, strlen(read))) : NULL;
    if (!line || is_any_of(line, "quit exit q")) return true;
    if (!*line || *line == '#') continue;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GString) text = ask(supervisor, line, false, &failure);
    if (text && !output_write(&supervisor->options, NULL, text, error)) return false;
    if (text) continue;
    complain(failure);
    state->shell.is_incomplete = true;
  }
}

static ExitStatus supervise(Supervisor *supervisor, GError **error) {
  Options *options = &supervisor->options;
  supervisor->worker = child_limits(options);
  if (!core_input_open(options, supervisor->worker, error)) return EXIT_NO_RESULT;
  g_autoptr(GString) greeting = start_first_worker(supervisor, error);
  if (!greeting) return EXIT_NO_RESULT;
  bool is_written = output_write(options, NULL, greeting, error) && converse(supervisor, error);
  ExitStatus status = EXIT_COMPLETE;
  if (supervisor->worker.pid) {
    shutdown(supervisor->worker.socket, SHUT_WR);
    status = await_end(&supervisor->worker, options, status);
  }
  if (!is_written) return EXIT_NO_RESULT;
  bool is_incomplete = supervisor->state.shell.is_incomplete && !isatty(STDIN_FILENO);
  return status == EXIT_COMPLETE && is_incomplete ? EXIT_INCOMPLETE : status;
}

ExitStatus command_shell(const Options *options, GError **error) {
  if (strcmp(options->core_path, "-") == 0) {
    (void)fail_usage(
        error, "the shell reads its commands from standard input, so the core must be a file");
    return EXIT_USAGE;
  }
  Supervisor supervisor = {.options = *options};
  ExitStatus status = supervise(&supervisor, error);
  g_clear_pointer(&supervisor.options.core, core_close);
  return status;
}
