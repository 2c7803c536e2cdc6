#include "statement.h"

#include "coreinspect/image/symbols.h"
#include "leftovers.h"

enum { MOST_CALLS = 12, INSTRUCTIONS_SKIMMED = 48 };

const Instruction *frame_step(Diagnosis *diag, const Frame *frame, const Routine **routine) {
  *routine = routine_of(diag->code, frame->site);
  bool is_decoded = frame == diag->frame && diag->has_instruction;
  return *routine ? routine_instruction_at(
                        *routine, is_decoded ? diag->instruction.address : frame->site->address)
                  : NULL;
}

static bool name_has(const char *name, const char *pattern) {
  return *name && g_regex_match_simple(pattern, name, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* By its name or, if it is stripped, by the first things that it prints. */
static bool speaks_of_assertion(Diagnosis *diag, uint64_t function) {
  const char *name = code_symbol_name(diag->code, function);
  if (*name) return strcasestr(name, "assert") || name_has(name, "check_?fail");
  Instruction next = {function, .length = 0};
  for (int i = 0;
       i < INSTRUCTIONS_SKIMMED && code_decode(diag->code, next.address + next.length, &next) &&
       next.kind != INSTRUCTION_RETURN && next.kind != INSTRUCTION_JUMP;
       i++) {
    const char *text = constant_taken_by(diag, &next);
    if (text && strcasestr(text, "assert")) return true;
  }
  return false;
}

static bool writes_to_stderr(const Diagnosis *diag, const Trace *trace, int step,
                             const char *name) {
  static const char *const streams[] = {"_ZSt4cerr", "_ZSt4clog", "_ZNSt3__14cerrE", "stderr"};
  enum { LAST_STREAM_ARGUMENT = 3 };
  uint64_t value = 0;
  if (name_has(name, "^_*(perror|v?warnx?|error|v?syslog(_chk)?)$")) return true;
  if (name_has(name, "^(__)?(libc_)?write$|dprintf"))
    return trace_argument(trace, step, 0, &value) && value == 2;
  for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
    Symbol symbol;
    if (!process_find_export(diag->process, streams[i], &symbol) &&
        !process_find_runtime_symbol(diag->process, streams[i], &symbol))
      continue;
    uint64_t stream =
        *streams[i] == '_' ? symbol.address : process_word_or_zero(diag->process, symbol.address);
    for (int j = 0; j <= LAST_STREAM_ARGUMENT; j++)
      if (trace_argument(trace, step, j, &value) && value == stream) return true;
  }
  return false;
}

static bool is_of_runtime(const Diagnosis *diag, uint64_t function, const char *name) {
  const Module *module = process_module_at(diag->process, function);
  return (module && module_is_runtime(module)) || function_is_runtimes(name);
}

static void adopt_text(Statement *statement, const Statement *other) {
  statement->text = other->text;
  statement->text_address = other->text_address;
  statement->is_pieces = other->is_pieces;
  statement->text_step = other->text_step;
  statement->text_argument = other->text_argument;
}

static bool writes_to_stream(const char *name) {
  return name_has(name, "ostream|^_ZNSo|put_character|^_ZN.*ls[EI]|CopyToEncodedBuffer");
}

/* Pieces are met last to first. What is no constant becomes "...". */
static void prepend_piece(Diagnosis *diag, Statement *held, const Statement *said,
                          const char *name) {
  bool is_value = !said->text && name_has(name, "ls[EI]|_M_insert|ostream_insert|put_character") &&
                  !name_has(name, "lsEPF|traitsIcEE.*_c$|endl");
  if (!said->text && !is_value) return;
  g_autofree char *text = g_strconcat(is_value ? "..." : said->text, held->text, NULL);
  if (said->text) adopt_text(held, said);
  held->text = g_string_chunk_insert_const(diag->texts, text);
  held->is_pieces = true;
}

/* In `fprintf(stderr, ...); abort();` an earlier call has the text. Only calls on the straight way
 * here count, and none from before the program did anything else. A call that was given a place
 * ends a statement whose first text is its message, as in ereport(PANIC, errmsg(...), ...). */
static void read_earlier_output(Diagnosis *diag, Statement *statement) {
  const Trace *trace = &statement->trace;
  Statement held = {0}; /* a text whose stream is not yet known */
  for (int step = 1, calls = 0; step < trace->run && calls < MOST_CALLS; step++) {
    if (trace->steps[step]->kind != INSTRUCTION_CALL) continue;
    calls++;
    uint64_t callee = code_destination(diag->code, trace->steps[step]);
    const char *name = code_symbol_name(diag->code, callee);
    bool is_runtimes = is_of_runtime(diag, callee, name);
    Statement said = {.trace = *trace,
                      .is_assertion = !is_runtimes && speaks_of_assertion(diag, callee)};
    read_arguments(diag, step, &said);
    if (statement->is_given_place) {
      if (said.file) return;
      if (text_is_prose(said.text) && (!is_runtimes || strstr(name, "gettext")))
        adopt_text(statement, &said);
    } else if (writes_to_stream(name)) {
      prepend_piece(diag, &held, &said, name);
    } else if (!is_runtimes) {
      bool is_log =
          !*name || name_has(name, "log|err|warn|print|msg|fatal|panic|fail|report|assert");
      if (is_log && (said.file || text_is_prose(said.text))) *statement = said;
      /* A logger's object was made with the place, and then written to. */
      if (said.file && !said.text && held.text_address) adopt_text(statement, &held);
      if (!is_log || said.text || said.file) return;
    } else if (said.text && name_has(name, "printf|puts|write|error|warn|syslog|gettext")) {
      adopt_text(&held, &said);
    } else if (!held.is_pieces && !strstr(name, "gettext")) {
      held.text = NULL;
    }
    if (held.text && held.text_address && is_runtimes &&
        writes_to_stderr(diag, trace, step, name)) {
      if (strpbrk(held.text, G_CSET_a_2_z G_CSET_A_2_Z)) adopt_text(statement, &held);
      if (statement->text) return;
    }
  }
}

GArray *read_statements(Diagnosis *diag, const Routine *routine, const Instruction *call,
                        const Registers *registers) {
  g_autoptr(GArray) traces = traces_to(diag->code, routine, call, registers,
                                       diag->cause->stack->thread->cpu.thread_pointer);
  GArray *statements = g_array_new(FALSE, FALSE, sizeof(Statement));
  uint64_t callee = code_destination(diag->code, call);
  const char *name = code_symbol_name(diag->code, callee);
  bool is_assertion = speaks_of_assertion(diag, callee);
  /* What is left in registers for abort() is no argument. */
  bool takes_text = call->kind != INSTRUCTION_TRAP &&
                    (!is_of_runtime(diag, callee, name) || is_assertion ||
                     name_has(name, "verbose_abort|panic|_fail|unwrap|expect|index"));
  FOR_EACH_ELEMENT (const Trace, trace, traces) {
    Statement statement = {.is_assertion = is_assertion, .trace = *trace};
    if (takes_text) read_arguments(diag, 0, &statement);
    statement.is_given_place = statement.file;
    if (!statement.text && !statement.column) read_earlier_output(diag, &statement);
    g_array_append_val(statements, statement);
  }
  return statements;
}

/* Compilers share the ends of calls that never return. The ways that were not taken would have
 * ended the program too, so a text whose address the callees have left behind is the right one. */
static void keep_those_used(Diagnosis *diag, const Frame *frame, GArray *statements) {
  bool has_rivals = false;
  FOR_EACH_ELEMENT (const Statement, statement, statements)
    has_rivals |= statement->text != g_array_index(statements, Statement, 0).text;
  for (guint i = statements->len; has_rivals && i-- > 0;) {
    uint64_t address = g_array_index(statements, Statement, i).text_address;
    if (!address || !callees_have_word(diag, frame, address)) g_array_remove_index(statements, i);
  }
}

bool read_statement(Diagnosis *diag, const Frame *frame, Statement *statement) {
  const Routine *routine = NULL;
  const Instruction *call = frame_step(diag, frame, &routine);
  *statement = (Statement){0};
  if (!call) return false;
  Registers registers;
  frame_registers(diag->cause->stack, frame, &registers);
  g_autoptr(GArray) statements = read_statements(diag, routine, call, &registers);
  bool all_have_place = statements->len;
  FOR_EACH_ELEMENT (const Statement, other, statements) all_have_place &= other->is_given_place;
  const char *file = all_have_place ? g_array_index(statements, Statement, 0).file : NULL;
  keep_those_used(diag, frame, statements);
  *statement = statements->len ? g_array_index(statements, Statement, 0)
                               : (Statement){file, .is_given_place = file};
  FOR_EACH_ELEMENT (const Statement, other, statements) {
    if (other->text != statement->text) statement->text = NULL;
    if (other->function != statement->function) statement->function = NULL;
    if (other->file != statement->file || other->line != statement->line) statement->line = 0;
  }
  /* The values of a format may differ between the ways too. */
  for (guint i = 1; i < statements->len; i++) {
    const Trace *other = &g_array_index(statements, Statement, i).trace;
    int shared = 0;
    while (shared < MIN(statement->trace.count, other->count) &&
           statement->trace.steps[shared] == other->steps[shared])
      shared++;
    statement->trace.count = shared;
  }
  return statement->text || statement->file;
}
