#include "statement.h"

#include "leftovers.h"

enum { INSTRUCTIONS_SKIMMED = 48 };

const Instruction *frame_step(Diagnosis *diag, const Frame *frame, const Routine **routine) {
  *routine = routine_of(diag->code, frame->site);
  bool is_decoded = frame == diag->frame && diag->has_instruction;
  return *routine ? routine_instruction_at(
                        *routine, is_decoded ? diag->instruction.address : frame->site->address)
                  : NULL;
}

const char *callee_name(Diagnosis *diag, const Instruction *call) {
  return call->kind == INSTRUCTION_CALL || call->kind == INSTRUCTION_JUMP
             ? code_symbol_name(diag->code, code_destination(diag->code, call))
             : "";
}

const char *name_called_by(Diagnosis *diag, const Frame *frame) {
  const Instruction *call = frame_step(diag, frame, &(const Routine *){NULL});
  return call ? callee_name(diag, call) : "";
}

bool argument_passed_by(Diagnosis *diag, const Frame *frame, unsigned index, uint64_t *value) {
  Statement call;
  read_statement(diag, frame, &call);
  return call.trace.count && trace_argument(&call.trace, 0, index, value);
}

/* The registers that the innermost function has left as its caller had them. */
static uint64_t untouched_registers(Diagnosis *diag, const Instruction *call) {
  uint64_t written = register_bit((int)diag->process->arch->sp);
  if (!diag->frame->site->is_executable) return ~written;
  const Routine *routine = routine_of(diag->code, diag->frame->site);
  /* A stub or a tail call on the way may have changed any. */
  if (!routine || routine->entry != call->call_target) return 0;
  FOR_EACH_ELEMENT (const Instruction, step, routine->instructions) written |= step->written;
  return ~written;
}

GArray *traces_in(Diagnosis *diag, const Frame *frame) {
  const Routine *routine = NULL;
  const Instruction *step = frame_step(diag, frame, &routine);
  if (!step) return g_array_new(FALSE, FALSE, sizeof(Trace));
  Registers registers = diag->registers;
  if (frame != diag->frame) frame_registers(diag->cause->stack, frame, &registers);
  uint64_t kept =
      frame == diag->frame + 1 ? untouched_registers(diag, step) & diag->registers.known : 0;
  for (int i = 0; i < (int)diag->process->arch->register_count; i++)
    if (kept & register_bit(i)) registers_set(&registers, i, diag->registers.value[i]);
  return traces_to(diag->code, routine, step, &registers,
                   diag->cause->stack->thread->cpu.thread_pointer);
}

bool speaks_of_assertion(Diagnosis *diag, uint64_t function) {
  const char *name = code_symbol_name(diag->code, function);
  if (*name) return text_matches(diag, "(?i)assert|check_?fail", name);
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

bool function_is_of_runtime(const Diagnosis *diag, uint64_t function) {
  return module_is_runtime(process_module_at(diag->process, function)) ||
         symbol_is_of_runtime(code_symbol_name(diag->code, function));
}

static void join_text(Diagnosis *diag, Statement *statement) {
  g_autoptr(GString) text = g_string_new(NULL);
  bool has_constant = false;
  for (unsigned i = 0; i < statement->part_count; i++) {
    g_string_append(text, statement->parts[i].text);
    has_constant |= statement->parts[i].address != 0;
  }
  const char *detail = constant_at(diag, statement->detail_address);
  if (detail) g_string_append_printf(text, " %s", detail);
  if (!has_constant) statement->part_count = 0;
  statement->text = has_constant ? g_string_chunk_insert_const(diag->texts, text->str) : NULL;
}

GArray *read_statements(Diagnosis *diag, const Routine *routine, const Instruction *call,
                        const Registers *registers) {
  g_autoptr(GArray) traces = traces_to(diag->code, routine, call, registers,
                                       diag->cause->stack->thread->cpu.thread_pointer);
  GArray *statements = g_array_new(FALSE, FALSE, sizeof(Statement));
  uint64_t callee = code_destination(diag->code, call);
  bool is_assertion = speaks_of_assertion(diag, callee);
  /* What is left in registers for abort() is no argument. */
  bool takes_text = (call->kind == INSTRUCTION_CALL || call->kind == INSTRUCTION_JUMP) &&
                    (!function_is_of_runtime(diag, callee) || is_assertion ||
                     strstr(code_symbol_name(diag->code, callee), "verbose_abort"));
  FOR_EACH_ELEMENT (const Trace, trace, traces) {
    Statement statement = {.is_assertion = is_assertion, .trace = *trace};
    if (takes_text) read_arguments(diag, 0, &statement);
    statement.is_given_place = statement.file;
    statement.is_given_text = statement.part_count;
    if (!statement.part_count && !statement.column) read_earlier_output(diag, &statement);
    join_text(diag, &statement);
    g_array_append_val(statements, statement);
  }
  return statements;
}

static bool has_part(const Statement *statement, uint64_t address) {
  for (unsigned i = 0; i < statement->part_count; i++)
    if (statement->parts[i].address == address) return true;
  return statement->detail_address == address;
}

/* True if the callees have left behind the address, or a copy, of a text that only this way has. */
static bool has_left_trace(Diagnosis *diag, const Frame *frame, const GArray *statements,
                           const Statement *statement, bool needs_copy) {
  for (unsigned i = 0; i <= statement->part_count; i++) {
    uint64_t address =
        i < statement->part_count ? statement->parts[i].address : statement->detail_address;
    bool is_own = address;
    FOR_EACH_ELEMENT (const Statement, other, statements)
      is_own &= other->text == statement->text || !has_part(other, address);
    if (is_own && (needs_copy ? callees_have_text(diag, frame, constant_at(diag, address))
                              : callees_have_word(diag, frame, address)))
      return true;
  }
  return false;
}

/* Compilers share the ends of calls that never return. The ways that were not taken would have
 * ended the program too, so a text that has been used is the right one. */
static GArray *list_those_used(Diagnosis *diag, const Frame *frame, const GArray *statements) {
  GArray *used = g_array_new(FALSE, FALSE, sizeof(Statement));
  bool has_rivals = false;
  FOR_EACH_ELEMENT (const Statement, statement, statements)
    has_rivals |= statement->text != g_array_index(statements, Statement, 0).text;
  /* An address may also have been loaded ahead of the choice. */
  for (int needs_copy = 1; has_rivals && needs_copy >= 0 && !used->len; needs_copy--)
    FOR_EACH_ELEMENT (const Statement, statement, statements)
      if (has_left_trace(diag, frame, statements, statement, needs_copy))
        g_array_append_val(used, *statement);
  if (!used->len) g_array_append_vals(used, statements->data, statements->len);
  return used;
}

/* Keeps only what is true whichever of the two ways was taken. */
static void keep_shared(Statement *statement, const Statement *other) {
  int shared = 0;
  while (shared < MIN(statement->trace.count, other->trace.count) &&
         statement->trace.steps[shared] == other->trace.steps[shared])
    shared++;
  statement->trace.count = shared;
  statement->is_given_place &= other->is_given_place;
  statement->is_given_text &= other->is_given_text;
  if (other->text != statement->text) statement->text = NULL;
  if (other->function != statement->function) statement->function = NULL;
  if (other->file != statement->file || other->line != statement->line) statement->line = 0;
}

bool read_statement(Diagnosis *diag, const Frame *frame, Statement *statement) {
  const Routine *routine = NULL;
  const Instruction *call = frame_step(diag, frame, &routine);
  *statement = (Statement){0};
  if (!call) return false;
  Registers registers;
  frame_registers(diag->cause->stack, frame, &registers);
  g_autoptr(GArray) all = read_statements(diag, routine, call, &registers);
  g_autoptr(GArray) statements = list_those_used(diag, frame, all);
  if (statements->len) *statement = g_array_index(statements, Statement, 0);
  FOR_EACH_ELEMENT (const Statement, other, statements) keep_shared(statement, other);
  return statement->text || statement->file;
}
