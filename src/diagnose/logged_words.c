/* Last words that a logging library has put together in memory: glog's, Abseil's and GLib's. */
#include "coreinspect/base/text.h"
#include "coreinspect/image/symbols.h"
#include "leftovers.h"
#include "statement.h"

enum { MOST_FRAMES = 16, LONGEST_MESSAGE = 4096 };

static bool mentions_file(Diagnosis *diag, const Frame *frame, const char *name) {
  for (unsigned i = 0; i < frame->site->frame_count; i++)
    if (frame->site->frames[i].file &&
        strcmp(path_basename(frame->site->frames[i].file), name) == 0)
      return true;
  const Routine *routine = frame->site->frames->file ? NULL : routine_of(diag->code, frame->site);
  for (guint i = 0; routine && i < routine->instructions->len; i++) {
    const char *text =
        constant_taken_by(diag, &g_array_index(routine->instructions, Instruction, i));
    if (text && strcmp(path_basename(text), name) == 0) return true;
  }
  return false;
}

/* A line belongs to this death if it names the file of a frame, which has called a logger. */
static bool take_line(const GMatchInfo *match, void *data) {
  static const char check[] = "Check failed: ";
  Diagnosis *diag = data;
  Cause *cause = diag->cause;
  g_auto(GStrv) parts = g_match_info_fetch_all(match);
  const Frame *frame = asking_frame(cause);
  while (frame <= frame_within(diag, MOST_FRAMES) &&
         !mentions_file(diag, frame, path_basename(parts[1])))
    frame++;
  if (frame > frame_within(diag, MOST_FRAMES) || frame == diag->frame ||
      frame_is_of_libc(frame - 1))
    return false;
  blame_from(diag, frame->number);
  set_stated_place(diag, parts[1], g_ascii_strtoull(parts[2], NULL, 10), NULL);
  cause->message = g_strdup(g_strstrip(parts[3]));
  bool is_check = g_str_has_prefix(cause->message, check);
  cause->brief = g_strdup(cause->message + (is_check ? strlen(check) : 0));
  set_constant_identity(diag, cause->brief);
  /* A plain CHECK has its expression in one constant with these words. */
  if (is_check && code_constant_prefix(frame->site->module, parts[3]) > strlen(check))
    set_constant_identity(diag, cause->message);
  g_string_append(cause->detail, ": a fatal message was logged");
  return conclude_fatal_error(diag, is_check);
}

bool read_fatal_log_line(Diagnosis *diag) {
  const Frame *asker = asking_frame(diag->cause);
  return search_leftovers(diag, MIN(asker + 1, frame_within(diag, MOST_FRAMES)),
                          "F\\d{4,8} \\d\\d:\\d\\d:\\d+\\.\\d+ +\\w+ ([^\\s:\\x00]+):(\\d+)\\] "
                          "([^\\n\\x00]*)[\\n\\x00]",
                          take_line, diag);
}

/* GLib keeps the text of its last failed assertion, also of one that a test has survived. */
bool read_glib_assertion(Diagnosis *diag) {
  Cause *cause = diag->cause;
  Symbol symbol;
  g_autoptr(GString) text = g_string_new(NULL);
  if (!is_called_by_runtime(diag, "g_assertion_message") ||
      (!process_find_export(diag->process, "__glib_assert_msg", &symbol) &&
       !process_find_runtime_symbol(diag->process, "__glib_assert_msg", &symbol)))
    return false;
  process_read_string(diag->process, process_word_or_zero(diag->process, symbol.address),
                      LONGEST_MESSAGE, text);
  g_auto(GStrv) parts = g_regex_split_simple(
      "^[^\\n]*?ERROR:([^\\n]+?):(\\d+):(?:([^\\n]+?):)? (?=assertion|code should|[^:]*$)",
      text->str, G_REGEX_RAW, 0);
  if (g_strv_length(parts) < 4) return false;
  bool has_function = parts[4] && *parts[3];
  set_stated_place(diag, parts[1], g_ascii_strtoull(parts[2], NULL, 10),
                   has_function ? parts[3] : NULL);
  cause->message = g_strdup(parts[parts[4] ? 4 : 3]);
  if (g_str_has_prefix(cause->message, "assertion failed"))
    cause->brief =
        g_strdup(cause->message + strspn(cause->message + strlen("assertion failed"), ": ") +
                 strlen("assertion failed"));
  Statement said;
  if (read_statement(diag, asking_frame(cause), &said) && said.text) set_identity(diag, said.text);
  g_string_append(cause->detail, ": GLib stopped the program");
  return conclude(diag, CAUSE_ASSERTION, "assertion failed");
}
