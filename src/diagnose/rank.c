/* Tells apart the places of one function that end the program in the same words. Their order
 * outlasts a rebuild and shifted lines, which their lines and addresses do not. */
#include "statement.h"

typedef struct {
  Diagnosis *diag;
  const SourceFrame *function;
  const Instruction *call;
  Statement own;
  bool is_throw;
} Ranking;

/* The line of an instruction in the blamed function; 0 if it is part of another. */
static unsigned line_of(const Ranking *ranking, const Instruction *step) {
  DebugInfo *info = inspector_debug_info(ranking->diag->inspector);
  const Site *site = debug_info_describe(info, debug_info_site(info, step->address));
  for (unsigned i = 0; i < site->frame_count; i++)
    if (g_strcmp0(site->frames[i].function, ranking->function->function) == 0)
      return MAX(site->frames[i].line, 1);
  return 0;
}

static bool mentions(Diagnosis *diag, const Trace *trace, const char *text) {
  for (int step = 0; step < trace->run; step++)
    if (g_strcmp0(constant_taken_by(diag, trace->steps[step]), text) == 0) return true;
  return false;
}

static bool says_the_same(const Ranking *ranking, const Statement *other) {
  enum { THROWN_TYPE = 1 };
  const Statement *own = &ranking->own;
  const char *constant = ranking->diag->found_constant;
  uint64_t types[2] = {0};
  if (ranking->is_throw && own->trace.count) {
    trace_argument(&own->trace, 0, THROWN_TYPE, &types[0]);
    trace_argument(&other->trace, 0, THROWN_TYPE, &types[1]);
  }
  return other->text == own->text && other->column == own->column && types[0] == types[1] &&
         (!own->column || other->file == own->file) &&
         (!constant || mentions(ranking->diag, &other->trace, constant));
}

static bool is_like(const Ranking *ranking, const Instruction *other) {
  CodeReader *code = ranking->diag->code;
  if (other->kind != ranking->call->kind) return false;
  /* Which function a Rust panic calls depends on optimization. */
  if (ranking->own.column || other->kind == INSTRUCTION_TRAP) return true;
  uint64_t callee = code_destination(code, other);
  return callee && callee == code_destination(code, ranking->call);
}

unsigned rank_in_function(Diagnosis *diag) {
  const Cause *cause = diag->cause;
  Position blamed = position_at(cause->stack, cause->blamed);
  const Routine *routine = NULL;
  Ranking ranking = {diag, blamed.source, .call = frame_step(diag, blamed.frame, &routine)};
  if (!ranking.call) return 0;
  read_statement(diag, blamed.frame, &ranking.own);
  if (cause->column && blamed.frame->number <= cause->asker)
    ranking.own = (Statement){g_string_chunk_insert_const(diag->texts, cause->file),
                              .line = cause->line, .column = cause->column};
  ranking.is_throw =
      strstr(code_symbol_name(diag->code, code_destination(diag->code, ranking.call)), "cxa_throw");
  bool goes_by_statement = ranking.own.line && (!blamed.source->line || ranking.own.column ||
                                                blamed.source == blamed.frame->site->frames);
  uint64_t own = goes_by_statement     ? ranking.own.line
                 : blamed.source->line ? blamed.source->line
                                       : ranking.call->address;
  g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
  FOR_EACH_ELEMENT (const Instruction, step, routine->instructions) {
    if (!is_like(&ranking, step)) continue;
    g_autoptr(GArray) statements = read_statements(diag, routine, step, &(Registers){0});
    FOR_EACH_ELEMENT (const Statement, other, statements) {
      unsigned line = says_the_same(&ranking, other) ? line_of(&ranking, step) : 0;
      uint64_t place = goes_by_statement ? other->line : blamed.source->line ? line : step->address;
      if (line && place && place < own) g_hash_table_add(earlier, (void *)place);
    }
  }
  return g_hash_table_size(earlier);
}
