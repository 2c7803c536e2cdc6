/* In `fprintf(stderr, ...); abort();` earlier calls have the text. Only those on the straight way
 * to the last one count, and none from before the program did anything else. */
#include "coreinspect/image/symbols.h"
#include "statement.h"

enum { MOST_CALLS = 16 };

typedef struct {
  Diagnosis *diag;
  Statement *statement;
  Statement held; /* what was written to a stream that is not yet known */
  /* The call at hand. */
  int step;
  const char *name;
  Statement said;
} Reading;

static bool is_named(const Reading *reading, const char *pattern) {
  return text_matches(reading->diag, pattern, reading->name);
}

static bool has_argument(const Reading *reading, uint64_t wanted, unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    uint64_t value = 0;
    if (trace_argument(&reading->statement->trace, reading->step, i, &value) && value == wanted)
      return true;
  }
  return false;
}

static bool writes_to_stderr(const Reading *reading) {
  static const char *const streams[] = {"stderr", "_ZSt4cerr", "_ZSt4clog", "_ZNSt3__14cerrE"};
  enum { STREAM_ARGUMENTS = 4 };
  const Process *process = reading->diag->process;
  if (is_named(reading, "^_*(perror|v?warnx?|error|v?syslog(_chk)?)$")) return true;
  if (is_named(reading, "^(__)?(libc_)?write$|dprintf")) return has_argument(reading, 2, 1);
  for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
    Symbol symbol;
    if ((process_find_export(process, streams[i], &symbol) ||
         (process_is_static(process) &&
          process_find_runtime_symbol(process, streams[i], &symbol))) &&
        has_argument(reading, i ? symbol.address : process_word_or_zero(process, symbol.address),
                     STREAM_ARGUMENTS))
      return true;
  }
  return false;
}

/* The calls are met from last to first. */
static void prepend_parts(Statement *statement, const Statement *earlier) {
  unsigned count = MIN(earlier->part_count, STATEMENT_MAX_PARTS - statement->part_count);
  memmove(statement->parts + count, statement->parts, statement->part_count * sizeof(Part));
  memcpy(statement->parts, earlier->parts + earlier->part_count - count, count * sizeof(Part));
  statement->part_count += count;
  if (earlier->detail_address && !statement->detail_address)
    statement->detail_address = earlier->detail_address;
  if (!earlier->file || statement->file) return;
  statement->file = earlier->file;
  statement->line = earlier->line;
  statement->function = earlier->function;
}

static void hold_value(Reading *reading, const char *text) {
  prepend_parts(&reading->held, &(Statement){.parts = {{text}}, .part_count = 1});
}

static void read_output(Reading *reading) {
  Statement *said = &reading->said;
  bool is_stream = is_named(reading, "ostream|^_ZNSo|put_character|^_ZN.*ls[EI]");
  bool prints = is_stream || is_named(reading, "printf|puts|write$|^_*(p?error|v?warnx?)$|syslog");
  if (is_named(reading, "^(perror|v?warn)$")) hold_value(reading, ": ...");
  /* A translated format is the argument of the call before the one that prints it. */
  if (strstr(reading->name, "gettext") && said->part_count && reading->statement->part_count &&
      !reading->statement->parts->address) {
    reading->statement->parts[0] =
        (Part){said->parts->text, said->parts->address, TRACE_LENGTH, .is_format = true};
    return;
  }
  if (!prints) return;
  said->parts->is_format = is_named(reading, "printf|^_*(error|v?warnx?)$|syslog");
  if (said->part_count)
    prepend_parts(&reading->held, said);
  else if (!is_named(reading, "lsEPF|_c$|endl|flush|3putEc"))
    hold_value(reading, "...");
  if (writes_to_stderr(reading)) prepend_parts(reading->statement, &reading->held);
  if (!is_stream || writes_to_stderr(reading)) reading->held = (Statement){0};
}

/* False if it is the last call to look at. */
static bool read_own_call(Reading *reading) {
  const Statement *said = &reading->said;
  /* In a static program, a function without a name may as well be puts. */
  if (reading->statement->part_count ||
      (!*reading->name && process_is_static(reading->diag->process)))
    return false;
  if (!said->part_count && !said->file)
    return !*reading->name || is_named(reading, "log|flush|trace|dump|report");
  if ((said->file || text_is_prose(said->parts->text)) &&
      (!*reading->name ||
       is_named(reading, "log|err|warn|print|msg|fatal|panic|fail|report|assert|complain"))) {
    /* A logger's object may be made with the place, and then written to. */
    if (!said->part_count) prepend_parts(reading->statement, &reading->held);
    prepend_parts(reading->statement, said);
    reading->statement->is_assertion = said->is_assertion;
  }
  return false;
}

void read_earlier_output(Diagnosis *diag, Statement *statement) {
  const Trace *trace = &statement->trace;
  Reading reading = {diag, statement, .step = 1};
  for (int calls = 0; reading.step < trace->run && calls < MOST_CALLS; reading.step++) {
    if (trace->steps[reading.step]->kind != INSTRUCTION_CALL) continue;
    calls++;
    uint64_t callee = code_destination(diag->code, trace->steps[reading.step]);
    bool is_runtimes = function_is_of_runtime(diag, callee);
    reading.name = code_symbol_name(diag->code, callee);
    reading.said = (Statement){.is_assertion = !is_runtimes && speaks_of_assertion(diag, callee),
                               .trace = *trace};
    read_arguments(diag, reading.step, &reading.said);
    if (statement->is_given_place) {
      /* Such a call ends a statement whose first text is its message: ereport(errmsg(...), ...). */
      if (reading.said.file) return;
      if (!text_is_prose(reading.said.parts->text) ||
          (is_runtimes && !strstr(reading.name, "gettext")))
        continue;
      statement->parts[0] = reading.said.parts[0];
      statement->part_count = 1;
    } else if (is_runtimes || is_named(&reading, "^_ZN.*ls[EI]")) {
      read_output(&reading);
    } else if (!read_own_call(&reading)) {
      return;
    }
  }
}
