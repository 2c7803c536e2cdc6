/* What glibc said as it aborted: for assert, malloc and its other checks. */
#include "coreinspect/base/text.h"
#include "coreinspect/lang/native/last_words.h"
#include "statement.h"

static bool read_assertion(Diagnosis *diag, const char *message) {
  g_autoptr(GRegex) pattern =
      g_regex_new("^(?:[^:]*: )?(.+?):(\\d+): (?:.*?: )?Assertion `(.*)' failed",
                  G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(pattern, message, 0, &match)) return false;
  g_autofree char *line = g_match_info_fetch(match, 2);
  Cause *cause = diag->cause;
  cause->file = g_match_info_fetch(match, 1);
  cause->line = g_ascii_strtoull(line, NULL, 10);
  cause->identity = g_match_info_fetch(match, 3);
  cause->message = g_strdup_printf("Assertion `%s' failed", cause->identity);
  cause->brief = g_strdup(cause->identity);
  cause->message_is_code = true;
  if (strcmp(cause->file, "malloc.c") == 0 && is_in_allocator(diag))
    return conclude_corruption(diag);
  return conclude(diag, CAUSE_ASSERTION, "assertion failed");
}

/* glibc's message stays in memory if a handler lets the program go on. It belongs to this crash
 * only if the C library called abort itself. */
static bool is_left_over(const Diagnosis *diag) {
  enum { FRAMES = 6 };
  const Frame *end = frame_within(diag, FRAMES);
  bool is_static = process_is_static(diag->process);
  for (const Frame *frame = diag->frame; frame < end; frame++) {
    const char *name = frame_name(frame);
    const char *caller = frame_name(frame + 1);
    if (!name || !(g_str_has_suffix(name, "abort") || g_str_has_suffix(name, "raise"))) continue;
    if (is_static ? caller && !strstr(caller, "abort") && !strstr(caller, "assert") &&
                        !strstr(caller, "__libc_message")
                  : frame[1].site->module != frame->site->module)
      return true;
    if (g_str_has_suffix(name, "abort")) break;
  }
  return false;
}

/* With no names to go by, an assertion is of this death if the code has just passed its text. */
static bool is_of_other_call(Diagnosis *diag, const char *message) {
  const Frame *asker = asking_frame(diag->cause);
  Statement said;
  if (diag->frame->site->frames->function || !process_is_static(diag->process) ||
      asker == diag->frame || !strstr(message, "Assertion `"))
    return false;
  read_statement(diag, asker, &said);
  return said.trace.count && (!said.file || (said.text && !strstr(message, said.text)));
}

bool read_glibc_message(Diagnosis *diag) {
  static const char *const of_malloc[] = {
      "malloc",       "free(",        "realloc(",        "double free", "corrupted ",
      "munmap_chunk", "mremap_chunk", "invalid fastbin", "tcache",      NULL};
  if (!has_aborted_itself(diag) || is_left_over(diag)) return false;
  g_autofree char *message = glibc_abort_message(diag->inspector);
  if (!message || is_of_other_call(diag, message)) return false;
  g_string_append(diag->cause->detail, ": glibc stopped the program");
  if (read_assertion(diag, message)) return true;
  diag->cause->message = g_strdup(g_strchomp(message));
  if (strstr(message, "stack smashing detected")) {
    add_evidence(
        diag,
        "the function's stack canary was overwritten, by an overrun of one of its local arrays");
    return conclude(diag, CAUSE_STACK_CORRUPTION, "smashed stack canary");
  }
  if (text_contains_any(message, of_malloc)) return conclude_corruption(diag);
  if (strstr(message, "ssertion")) return conclude(diag, CAUSE_ASSERTION, "assertion failed");
  return conclude(
      diag, CAUSE_ABORT,
      strstr(message, "*** ") ? "_FORTIFY_SOURCE check failed" : "fatal error in the C library");
}
