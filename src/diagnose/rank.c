/* Tells apart the places of one function that end the program in the same words. Their order
 * outlasts a rebuild and shifted lines, which their lines and addresses do not. */
#include "coreinspect/base/text.h"
#include "statement.h"

/* How far above a call the conditions of its own `if` may start. */
enum { LONGEST_CONDITION = 4 };

typedef struct {
  Diagnosis *diag;
  const SourceFrame *function;
  const Instruction *call;
  Statement own;
  bool is_throw;
} Ranking;

/* The line of an instruction in the blamed function: 1 without lines, 0 if it is of another. */
static unsigned line_of(const Ranking *ranking, const Instruction *step) {
  DebugInfo *info = inspector_debug_info(ranking->diag->inspector);
  const Site *site = debug_info_describe(info, debug_info_site(info, step->address));
  for (unsigned i = 0; i < site->frame_count; i++)
    if (g_strcmp0(site->frames[i].function, ranking->function->function) == 0)
      return site->frames[i].file ? site->frames[i].line : 1;
  return 0;
}

static const Instruction *choice_of(const Trace *trace) {
  return trace->run < trace->count ? trace->steps[trace->run] : NULL;
}

static bool starts_loop(const Ranking *ranking, const Instruction *call, const GArray *ways) {
  FOR_EACH_ELEMENT (const Statement, way, ways) {
    const Instruction *choice = choice_of(&way->trace);
    if (choice && choice->address > call->address && choice->branch_target <= call->address &&
        instruction_falls_through(ranking->diag->code, call))
      return true;
  }
  return false;
}

/* A call that stands for several in the source has the line of just one. Then the branches that
 * lead to it lie apart, as do those that enter and repeat a loop. */
static bool is_merged(const Ranking *ranking, const Instruction *call, const GArray *ways) {
  if (starts_loop(ranking, call, ways)) return false;
  unsigned line = ways->len > 1 ? line_of(ranking, call) : 0;
  bool has_own = !line;
  bool has_other = false;
  FOR_EACH_ELEMENT (const Statement, way, ways) {
    unsigned chosen_at =
        ways->len > 1 && choice_of(&way->trace) ? line_of(ranking, choice_of(&way->trace)) : 0;
    has_own |= chosen_at == line;
    has_other |= chosen_at && chosen_at != line;
    if (chosen_at && (chosen_at > line || chosen_at + LONGEST_CONDITION < line)) return true;
  }
  return has_own && has_other;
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

static bool states_own_line(const Ranking *ranking) {
  const char *file = ranking->function->file;
  return ranking->own.line &&
         (!file || strcmp(path_basename(file), path_basename(ranking->own.file)) == 0);
}

/* A line or, with none to be had, an address; 0 if it is not known. */
static uint64_t place_of(const Ranking *ranking, const Statement *way, bool merged) {
  const Instruction *step = merged ? choice_of(&way->trace) : way->trace.steps[0];
  if (states_own_line(ranking))
    return line_of(ranking, way->trace.steps[0]) || merged ? way->line : 0;
  return !step ? 0 : ranking->function->file ? line_of(ranking, step) : step->address;
}

static void correct_line(const Ranking *ranking, uint64_t line) {
  Cause *cause = ranking->diag->cause;
  if (!ranking->function->file || line == cause->blamed_line) return;
  cause->blamed_line = line;
  add_inference(
      ranking->diag, "the compiler has merged several such calls into one; %s",
      line ? "the line is that of the test that led to it" : "which line it was is not known");
}

void rank_in_function(Diagnosis *diag) {
  Cause *cause = diag->cause;
  Position blamed = position_at(cause->stack, cause->blamed);
  const Routine *routine = NULL;
  Ranking ranking = {diag, blamed.source, .call = frame_step(diag, blamed.frame, &routine)};
  if (!ranking.call) return;
  read_statement(diag, blamed.frame, &ranking.own);
  if (!ranking.own.trace.count) return;
  if (cause->column && ranking.own.column) {
    ranking.own.line = cause->line;
    ranking.own.column = cause->column;
  }
  /* A helper that panics or asserts has one place for all that it is asked to say. */
  if (ranking.own.text && (cause->kind == CAUSE_PANIC || !cause->identity))
    set_identity(diag, ranking.own.text);
  ranking.is_throw = strstr(callee_name(diag, ranking.call), "cxa_throw");
  g_autoptr(GArray) own_ways = read_statements(diag, routine, ranking.call, &(Registers){0});
  bool merged = is_merged(&ranking, ranking.call, own_ways);
  uint64_t own = place_of(&ranking, &ranking.own, merged);
  if (merged) correct_line(&ranking, own);
  g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
  FOR_EACH_ELEMENT (const Instruction, step, routine->instructions) {
    if (!is_like(&ranking, step)) continue;
    g_autoptr(GArray) ways = read_statements(diag, routine, step, &(Registers){0});
    FOR_EACH_ELEMENT (const Statement, other, ways) {
      uint64_t place = says_the_same(&ranking, other)
                           ? place_of(&ranking, other, is_merged(&ranking, step, ways))
                           : 0;
      if (place && place < own) g_hash_table_add(earlier, (void *)place);
    }
  }
  cause->rank = g_hash_table_size(earlier);
}
