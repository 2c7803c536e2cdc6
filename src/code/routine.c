#include "state.h"

enum { LARGEST_PART = 1 << 17, MOST_PARTS = 4 };

void routine_destroy(Routine *routine) {
  if (!routine) return;
  g_array_unref(routine->instructions);
  g_array_unref(routine->jumps);
  g_free(routine);
}

static int compare_addresses(const void *a, const void *b) {
  uint64_t left = ((const Instruction *)a)->address;
  const Instruction *right = b;
  return (left >= right->address + right->length) - (left < right->address);
}

static int compare_targets(const void *a, const void *b, void *routine) {
  uint64_t left = routine_step(routine, *(const guint *)a)->branch_target;
  uint64_t right = routine_step(routine, *(const guint *)b)->branch_target;
  return (left > right) - (left < right);
}

const Instruction *routine_instruction_at(const Routine *routine, uint64_t address) {
  return bsearch(&(Instruction){.address = address}, routine->instructions->data,
                 routine->instructions->len, sizeof(Instruction), compare_addresses);
}

void routine_list_addresses(const Routine *routine, GArray *addresses) {
  for (guint i = 0; routine && i < routine->instructions->len; i++) {
    const Instruction *step = routine_step(routine, i);
    uint64_t address = step->constant;
    if ((step->kind == INSTRUCTION_OFFSET && step->source == NO_REGISTER) ||
        (step->memory_count && memory_operand_address(step->memory, &(Registers){0}, 0, &address)))
      g_array_append_val(addresses, address);
  }
}

static void add_part(GArray *parts, Range part) {
  if (!part.end || parts->len == MOST_PARTS) return;
  FOR_EACH_ELEMENT (const Range, known, parts)
    if (known->start == part.start) return;
  g_array_append_val(parts, part);
}

/* A tail call goes to the start of a function that has no frame yet. */
static void follow_jump(CodeReader *code, const Instruction *jump, GArray *parts) {
  uint64_t target = jump->branch_target;
  Range part = code_function_range(code, target);
  if ((target != part.start || debug_info_is_cold_part(code->info, target) ||
       strstr(code_symbol_name(code, target), ".cold")) &&
      code_destination(code, jump) == target)
    add_part(parts, part);
}

static bool decode_part(CodeReader *code, Range part, GArray *parts, GArray *instructions) {
  Instruction next;
  for (uint64_t at = part.start; at < part.end; at += next.length) {
    if (part.end - part.start > LARGEST_PART || !code_decode(code, at, &next)) return false;
    g_array_append_val(instructions, next);
    if (next.branch_target && !range_contains(part, next.branch_target))
      follow_jump(code, &next, parts);
  }
  return true;
}

static bool is_jump_from_outside(const Instruction *branch, const void *part) {
  return branch->branch_target && !range_contains(*(const Range *)part, branch->address);
}

static uint64_t find_entry(CodeReader *code, const Site *site, Range part) {
  if (!debug_info_is_cold_part(code->info, part.start))
    return site->function_entry ? site->function_entry : part.start;
  if (site->function_entry && !range_contains(part, site->function_entry))
    return site->function_entry;
  Instruction jump;
  return code_find_branch(code, part, is_jump_from_outside, &part, &jump)
             ? code_function_range(code, jump.address).start
             : 0;
}

static Routine *read_routine(CodeReader *code, const Site *site, Range first) {
  Routine *routine = g_new(Routine, 1);
  *routine =
      (Routine){find_entry(code, site, first), g_array_new(FALSE, FALSE, sizeof(Instruction)),
                g_array_new(FALSE, FALSE, sizeof(guint))};
  g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Range));
  add_part(parts, first);
  add_part(parts, code_function_range(code, routine->entry));
  for (guint i = 0; i < parts->len; i++) {
    if (decode_part(code, g_array_index(parts, Range, i), parts, routine->instructions)) continue;
    routine_destroy(routine);
    return NULL;
  }
  if (parts->len > 1) g_array_sort(routine->instructions, compare_addresses);
  for (guint i = 0; i < routine->instructions->len; i++)
    if (routine_step(routine, i)->branch_target) g_array_append_val(routine->jumps, i);
  g_array_sort_with_data(routine->jumps, compare_targets, routine);
  return routine;
}

const Routine *routine_of(CodeReader *code, const Site *site) {
  Range part = code_function_range(code, site->address);
  void *routine = NULL;
  if (part.end > part.start &&
      !g_hash_table_lookup_extended(code->routines, (void *)part.start, NULL, &routine))
    g_hash_table_insert(code->routines, (void *)part.start,
                        routine = read_routine(code, site, part));
  return routine;
}

typedef struct {
  const Instruction *call;
  const Routine *caller;
} OwnCall;

static bool is_made_elsewhere(const Instruction *branch, const void *data) {
  const OwnCall *own = data;
  return own->caller ? !routine_instruction_at(own->caller, branch->address)
                     : branch->address + branch->length != own->call->address + own->call->length;
}

bool call_is_shared(CodeReader *code, const Instruction *call, const Routine *caller) {
  uint64_t target = branch_operand(call);
  Instruction other;
  return target && code_find_branch(code, (Range){target, target + 1}, is_made_elsewhere,
                                    &(OwnCall){call, caller}, &other);
}
