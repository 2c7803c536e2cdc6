#include "coreinspect/base/text.h"
#include "reporter.h"

enum { LONGEST_MESSAGE = 200, LINES_BEFORE = 2, LINES_AFTER = 1 };

/* A message gets what is left of the title's line, but never so little that it says nothing. */
enum { TITLE_WIDTH = 100, SHORTEST_IN_TITLE = 40, LONGEST_KEPT_WHOLE = 64 };

/* One line, of at most so many characters; cut between words, unless that loses half of it. */
static char *cap(const char *text, glong limit) {
  static const char more[] = "...";
  size_t length = strcspn(text, "\r\n");
  g_autoptr(GString) line = g_string_new(NULL);
  text_append_escaped(line, text, length, 0);
  if (text[length + strspn(text + length, "\r\n")]) g_string_append(line, more);
  if (g_utf8_strlen(line->str, -1) <= limit) return g_strdup(line->str);
  gssize kept = g_utf8_offset_to_pointer(line->str, limit - (glong)strlen(more)) - line->str;
  const char *space = g_strrstr_len(line->str, kept + 1, " ");
  if (space && space - line->str > kept / 2) kept = space - line->str;
  const char *mark = g_strrstr_len(line->str, kept + (gssize)strlen(HIDDEN_MARK) - 1, HIDDEN_MARK);
  if (mark && mark + strlen(HIDDEN_MARK) > line->str + kept) kept = mark - line->str;
  return g_strconcat(g_string_truncate(line, kept)->str, more, NULL);
}

/* Masked before it is cut, since half a credential is harder to recognise. */
static char *mask_message(Reporter *reporter, const char *message) {
  if (!message || !reporter_may_show(reporter, PRIVATE_MESSAGES)) return NULL;
  char *masked =
      masker_apply(reporter_masker(reporter), message,
                   analysis_cause(reporter->analysis)->message_is_code ? TEXT_CODE : TEXT_PROSE);
  return masked ? masked : g_strdup(message);
}

void summary_append_message(GString *summary, const char *program, const char *message) {
  glong taken = (glong)(strlen(program) + strlen(" crashed: ") + summary->len + strlen(": "));
  g_autofree char *brief = cap(message, strlen(message) <= LONGEST_KEPT_WHOLE
                                            ? LONGEST_KEPT_WHOLE
                                            : MAX(TITLE_WIDTH - taken, SHORTEST_IN_TITLE));
  if (*brief) g_string_append_printf(summary, ": %s", brief);
}

static json_t *build_signal(int number) {
  g_autofree char *name = number ? signal_name(number) : NULL;
  return name ? json_string(name) : json_null();
}

static json_t *build_evidence(Reporter *reporter) {
  const GArray *all = analysis_cause(reporter->analysis)->evidence;
  json_t *entries = json_array();
  FOR_EACH_ELEMENT (const Evidence, evidence, all)
    json_array_append_new(
        entries, json_pack("{so sb}", "text", reporter_text(reporter, evidence->text), "inferred",
                           evidence->is_inferred));
  return entries;
}

static json_t *build_cycles(const LogicalThread *threads, const GPtrArray *all) {
  json_t *cycles = json_array();
  FOR_EACH_POINTER (const GArray, cycle, all) {
    json_t *tids = json_array();
    for (guint j = 0; j < cycle->len; j++)
      json_array_append_new(tids, json_integer(threads[g_array_index(cycle, int, j)].id));
    json_array_append_new(cycles, tids);
  }
  return cycles;
}

static json_t *build_blame(Reporter *reporter, const Cause *cause) {
  const SourceFrame *source = position_at(cause->stack, cause->blamed).source;
  const char *callee =
      cause->blamed ? position_at(cause->stack, cause->blamed - 1).source->function : NULL;
  json_t *blame =
      json_pack("{si sI}", "tid", cause->thread->id, "frame", (json_int_t)cause->blamed);
  put_place(reporter, blame, source);
  if (cause->blamed_line != source->line) {
    put(blame, "line", json_count_or_null(cause->blamed_line));
    return blame;
  }
  int64_t column = (int64_t)source->column - 1;
  SourceSpan span = {(char *)source->file,     source->line,      column, source->line,
                     .end_column = column + 1, .is_checked = true};
  Bytes file;
  if (span.file && span.line && reporter->options->source_dirs &&
      source_tree_check(analysis_sources(reporter->analysis), source, callee, &file))
    put(blame, "source", build_source(reporter, &span, LINES_BEFORE, LINES_AFTER));
  return blame;
}

json_t *build_crash(Reporter *reporter) {
  const Cause *cause = analysis_cause(reporter->analysis);
  g_autofree char *message = mask_message(reporter, cause->message);
  g_autofree char *brief = mask_message(reporter, cause->brief);
  const LogicalThread *threads = (void *)analysis_facts(reporter->analysis)->threads->data;
  g_autofree char *headline = analysis_headline(reporter->analysis);
  g_autoptr(GString) summary = g_string_new(headline);
  g_autofree char *alias = process_alias(reporter->process);
  if (message)
    summary_append_message(summary, alias ? alias : process_name(reporter->process),
                           brief ? brief : message);
  g_autofree char *line = message ? cap(message, LONGEST_MESSAGE) : NULL;
  json_t *crash = json_object();
  put(crash, "signal", build_signal(cause->signal));
  put(crash, "tid",
      json_integer(cause_kind_traits(cause->kind) & SIGNED_BY_WAITERS || cause->is_of_waiter ||
                           cause->thread->kind
                       ? threads[0].id
                       : cause->thread->id));
  if (cause->served) put(crash, "for_tid", json_integer(cause->served->id));
  put(crash, "kind", json_string(cause_kind_name(cause->kind)));
  put(crash, "address",
      cause->has_address ? reporter_address(reporter, cause->address) : json_null());
  put(crash, "summary", reporter_text(reporter, summary->str));
  put(crash, "message", reporter_text(reporter, line));
  put(crash, "detail", reporter_text(reporter, cause->detail->str));
  put(crash, "evidence", build_evidence(reporter));
  put(crash, "blame", build_blame(reporter, cause));
  if (cause->caller.runtime)
    put(crash, cause->caller.runtime->language->name,
        build_runtime_place(reporter, cause->caller.position.source));
  if (cause->signal && cause->final_signal != cause->signal)
    put(crash, "final_signal", build_signal(cause->final_signal));
  if (cause->access) put(crash, "access", json_string(cause->access));
  if (cause->access_size) put(crash, "access_size", json_integer(cause->access_size));
  if (cause->sender > 0) put(crash, "sender", json_integer(cause->sender));
  if (cause->exception) put(crash, "exception", reporter_text(reporter, cause->exception));
  if (cause->cycles->len) put(crash, "cycles", build_cycles(threads, cause->cycles));
  return crash;
}
