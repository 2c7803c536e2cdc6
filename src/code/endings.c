/* Where the paths through a function lead. */
#include "state.h"

typedef enum { ENDING_UNKNOWN, ENDING_BEING_READ, ENDING_RETURNS, ENDING_NEVER } Ending;

enum { DEEPEST_JUMP = 4, LARGEST_READ = 1 << 14 };

/* These leave by a jump or a return that goes elsewhere than to their caller. */
static bool unwinds(const char *name) {
  return strstr(name, "longjmp") || g_str_has_prefix(name, "_Unwind_Resume");
}

/* A compiler that knows that a function cannot return leaves its return instructions out. */
static bool lacks_return(CodeReader *code, uint64_t address, unsigned depth) {
  Range range = code_function_range(code, address);
  Ending known = GPOINTER_TO_INT(g_hash_table_lookup(code->endings, (void *)range.start));
  if (known || !range.end) return known == ENDING_NEVER || (known == ENDING_BEING_READ && depth);
  g_hash_table_insert(code->endings, (void *)range.start, GINT_TO_POINTER(ENDING_BEING_READ));
  bool may_return = range.end - range.start > LARGEST_READ || depth == DEEPEST_JUMP;
  Instruction next = {range.start, .length = 0};
  while (!may_return && next.address + next.length < range.end) {
    may_return = !code_decode(code, next.address + next.length, &next) ||
                 next.kind == INSTRUCTION_RETURN || next.may_return;
    if (!may_return && (next.kind == INSTRUCTION_JUMP || next.branch_target) &&
        !range_contains(range, next.branch_target))
      may_return = !lacks_return(code, code_destination(code, &next), depth + 1);
  }
  /* Assembly may check its arguments and run on into the next function, as __memset_chk does. */
  may_return |= next.branch_target && next.kind != INSTRUCTION_JUMP &&
                next.kind != INSTRUCTION_CALL && !range_contains(range, next.branch_target);
  may_return = may_return && !unwinds(code_symbol_name(code, address));
  /* What a cold part does depends on the function that it jumps back to. */
  Ending ending = may_return ? ENDING_RETURNS : depth ? ENDING_UNKNOWN : ENDING_NEVER;
  g_hash_table_insert(code->endings, (void *)range.start, GINT_TO_POINTER(ending));
  return !may_return;
}

bool function_never_returns(CodeReader *code, uint64_t address) {
  return lacks_return(code, address, 0);
}

bool instruction_falls_through(CodeReader *code, const Instruction *instruction) {
  InstructionKind kind = instruction->kind;
  return kind == INSTRUCTION_CALL
             ? !function_never_returns(code, code_destination(code, instruction))
             : kind != INSTRUCTION_JUMP && kind != INSTRUCTION_RETURN && kind != INSTRUCTION_TRAP;
}

/* The instructions that can run from `start` on without passing `goal`. */
typedef struct {
  GPtrArray *reached, *pending;
  GHashTable *seen;
  bool may_return;
} Walk;

static void walk_clear(Walk *walk) {
  g_ptr_array_unref(walk->reached);
  g_ptr_array_unref(walk->pending);
  g_hash_table_unref(walk->seen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

static void visit(Walk *walk, const Instruction *next) {
  if (next && g_hash_table_add(walk->seen, (void *)next))
    g_ptr_array_add(walk->pending, (void *)next);
}

typedef enum { WALK_ALL, WALK_TO_RETURN } Extent;

/* Depth first, which meets a return soonest: each call on the way has its callee read. */
static Walk walk_around(CodeReader *code, const Routine *routine, uint64_t start,
                        const Instruction *goal, Extent extent, Obstacle is_obstacle, void *data) {
  Walk walk = {g_ptr_array_new(), g_ptr_array_new(), g_hash_table_new(NULL, NULL), !start};
  visit(&walk, routine_instruction_at(routine, start));
  while (walk.pending->len && !(walk.may_return && extent == WALK_TO_RETURN)) {
    const Instruction *step = g_ptr_array_steal_index(walk.pending, walk.pending->len - 1);
    g_ptr_array_add(walk.reached, (void *)step);
    if (step == goal || (is_obstacle && is_obstacle(step, data))) continue;
    const Instruction *target = routine_instruction_at(routine, step->branch_target);
    bool leaves = !target && (step->kind == INSTRUCTION_JUMP || step->branch_target);
    walk.may_return |= step->kind == INSTRUCTION_RETURN || step->may_return ||
                       (leaves && !function_never_returns(code, code_destination(code, step)));
    if (instruction_falls_through(code, step))
      visit(&walk, routine_instruction_at(routine, step->address + step->length));
    visit(&walk, target);
  }
  return walk;
}

static Walk walk_from(CodeReader *code, const Routine *routine, uint64_t start,
                      const Instruction *goal, Extent extent) {
  return walk_around(code, routine, start, goal, extent, NULL, NULL);
}

bool routine_has_way(CodeReader *code, const Routine *routine, const Instruction *start,
                     const Instruction *goal, Obstacle is_obstacle, void *data) {
  g_auto(Walk) walk = walk_around(code, routine, start->address, goal, WALK_ALL, is_obstacle, data);
  return g_hash_table_contains(walk.seen, goal);
}

bool routine_must_reach(CodeReader *code, const Routine *routine, const Instruction *goal) {
  g_auto(Walk) walk = walk_from(code, routine, routine->entry, goal, WALK_TO_RETURN);
  return !walk.may_return && g_hash_table_contains(walk.seen, goal);
}

static bool is_choice(const Instruction *step) {
  return step->branch_target && step->kind != INSTRUCTION_JUMP;
}

static bool leads_straight_to(CodeReader *code, const Routine *routine, uint64_t start,
                              const Instruction *goal) {
  enum { LONGEST = 64 };
  const Instruction *step = routine_instruction_at(routine, start);
  for (int i = 0; i < LONGEST && step && step != goal && !is_choice(step); i++)
    step = routine_instruction_at(routine, instruction_falls_through(code, step)
                                               ? step->address + step->length
                                               : step->branch_target);
  return step == goal;
}

bool routine_leaves_loop_for(CodeReader *code, const Routine *routine, const Instruction *goal) {
  FOR_EACH_ELEMENT (const Instruction, step, routine->instructions) {
    const uint64_t ways[] = {step->branch_target, step->address + step->length};
    for (size_t i = 0; is_choice(step) && i < G_N_ELEMENTS(ways); i++) {
      if (!leads_straight_to(code, routine, ways[i], goal)) continue;
      g_auto(Walk) otherwise = walk_from(code, routine, ways[!i], goal, WALK_ALL);
      if (g_hash_table_contains(otherwise.seen, step)) return true;
    }
  }
  return false;
}

bool routine_calls_only_towards(CodeReader *code, const Routine *routine, const Instruction *goal) {
  g_auto(Walk) walk = walk_from(code, routine, routine->entry, goal, WALK_ALL);
  FOR_EACH_POINTER (const Instruction, step, walk.reached) {
    if (step->kind != INSTRUCTION_CALL) continue;
    g_auto(Walk) onwards = walk_from(code, routine, step->address, goal, WALK_TO_RETURN);
    if (onwards.may_return) return false;
  }
  return g_hash_table_contains(walk.seen, goal);
}
