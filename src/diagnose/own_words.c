/* Last words that the program gave to a fatal-error routine, or printed just before it called one.
 */
#include "statement.h"

/* The name of one of the routines that were passed may say what kind of error it is. */
static bool routine_is_named(const Diagnosis *diag, const char *pattern) {
  for (uint32_t number = diag->cause->origin; number < diag->cause->asker; number++)
    if (text_matches(diag, pattern, position_at(diag->cause->stack, number).source->function))
      return true;
  return false;
}

bool conclude_fatal_error(Diagnosis *diag, bool is_assertion) {
  static const char no_memory[] =
      "(?i)out.?of.?memory|failed to allocate|cannot allocate|unable to (re)?alloc";
  const char *message = diag->cause->message;
  if (is_assertion || text_matches(diag, "(?i)assert(ion)?\\b.*\\bfail|^check failed", message))
    return conclude(diag, CAUSE_ASSERTION, "assertion failed");
  if (text_matches(diag, no_memory, message) || routine_is_named(diag, no_memory))
    return conclude(diag, CAUSE_OUT_OF_MEMORY, "out of memory");
  return conclude(diag, CAUSE_ABORT, "fatal error");
}

char *brief_of_hardening(const char *message) {
  const char *reason = strstr(message, "ssertion ") ? strstr(message, " failed: ") : NULL;
  return reason && !g_str_has_prefix(strstr(message, "ssertion "), "ssertion failed")
             ? g_strdup(reason + strlen(" failed: "))
             : NULL;
}

void set_stated_place(Diagnosis *diag, const char *file, unsigned line, const char *function) {
  Cause *cause = diag->cause;
  g_free(cause->file);
  g_free(cause->function);
  cause->file = g_strdup(file);
  cause->line = line;
  cause->function = g_strdup(function);
}

/* Cuts "file:line: " off the message, since the report's first line has it already. */
static void drop_place(Cause *cause) {
  g_autofree char *place = g_strdup_printf("%s:%u: ", cause->file ? cause->file : "", cause->line);
  if (cause->message && g_str_has_prefix(cause->message, place))
    g_strchug(memset(cause->message, ' ', strlen(place)));
}

/* The outermost statement is the most telling: those under it pass it on, or wrap it. */
bool read_own_words(Diagnosis *diag) {
  Cause *cause = diag->cause;
  const Frame *frame = asking_frame(cause);
  Statement said = {0};
  bool is_assertion = routine_is_named(diag, "(?i)assert|libcpp_abort_debug");
  for (; frame >= diag->frame && !said.text; frame--) {
    const Module *module = frame->site->module;
    if (!module || module_is_runtime(module) || !read_statement(diag, frame, &said)) continue;
    is_assertion |= said.is_assertion;
    if (!cause->file && said.line) set_stated_place(diag, said.file, said.line, said.function);
    /* A routine that is told the place has only words of its own to add. */
    if (said.file && !said.text && is_assertion) break;
  }
  if (!said.text && !cause->file) return false;
  if (said.text) {
    cause->message = statement_fill_in(diag, frame + 1, &said);
    drop_place(cause);
    cause->message_is_code = said.is_given_text && !said.parts->is_format;
    cause->brief = cause->message ? brief_of_hardening(cause->message) : NULL;
    set_identity(diag, said.text);
    if (cause->message && !said.is_given_text)
      add_inference(diag, "the message is what the code before the call reports");
  }
  g_string_append(cause->detail, ": the program stopped itself");
  return conclude_fatal_error(diag, is_assertion);
}

bool read_declared_words(Diagnosis *diag) {
  const Facts *facts = diag->facts;
  Cause *cause = diag->cause;
  cause->message =
      facts->declared_words(facts->classifier.data, position_at(cause->stack, cause->blamed));
  if (!cause->message) return false;
  set_constant_identity(diag, cause->message);
  g_string_append(cause->detail, ": the program stopped itself");
  return conclude_fatal_error(diag, false);
}
