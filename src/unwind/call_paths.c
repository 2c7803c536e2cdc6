#include "call_paths.h"

#include "coreinspect/image/symbols.h"

enum { MOST_INSTRUCTIONS = 4000, LONGEST_CALL = 8, STUB_LENGTH = 2 };

typedef struct {
  const Process *process;
  Decoder *decoder;
  Range goal;
  GHashTable *seen;
  unsigned decoded;
} Search;

/* Where a call or jump goes; 0 if that was computed, or is in memory that may change. */
static uint64_t destination_of(const Search *search, const Instruction *branch) {
  uint64_t slot = 0;
  uint64_t target = branch->call_target | branch->branch_target;
  if (target || branch->source != NO_REGISTER || !branch->memory_count ||
      !memory_operand_address(branch->memory, &(Registers){0}, 0, &slot))
    return target;
  const Segment *segment = core_segment_at(search->process->core, slot);
  if (segment && !(segment->flags & PF_W)) process_read_word(search->process, slot, &target);
  return target;
}

/* Reads all of a function, since no jump leads to its catch blocks. */
static Reach reach_from(Search *search, uint64_t start) {
  if (range_contains(search->goal, start)) return REACH_PROVEN;
  if (!g_hash_table_add(search->seen, (void *)start)) return REACH_IMPOSSIBLE;
  Module *module = process_module_at(search->process, start);
  Range function = module && !search->process->arch->has_data_in_code
                       ? module_function_range(module, start)
                       : (Range){0, 0};
  Instruction next = {.kind = INSTRUCTION_OTHER};
  uint64_t at = start;
  for (unsigned count = 1; at < function.end; at += next.length, count++) {
    if (++search->decoded > MOST_INSTRUCTIONS ||
        !decoder_decode(search->decoder, process_memory(search->process), at, &next))
      return REACH_POSSIBLE;
    /* A retpoline calls into itself, and returns to wherever it likes. */
    if (next.call_target > at && next.call_target < function.end) return REACH_POSSIBLE;
    if (next.kind != INSTRUCTION_JUMP && !next.branch_target) continue;
    uint64_t target = destination_of(search, &next);
    if (target >= start && target < function.end) continue;
    Reach reach = reach_from(search, target);
    /* All the stubs of the PLT are one function to the unwind table. */
    if (reach || (count <= STUB_LENGTH && next.kind == INSTRUCTION_JUMP && !next.branch_target))
      return reach;
  }
  if (!function.end) return REACH_POSSIBLE;
  return next.kind != INSTRUCTION_CALL && next.kind != INSTRUCTION_JUMP &&
                 next.kind != INSTRUCTION_RETURN && next.kind != INSTRUCTION_TRAP
             ? reach_from(search, function.end)
             : REACH_IMPOSSIBLE;
}

/* Code cannot be read backwards, so every reading that is a call counts. */
Reach call_reaches(const Process *process, Decoder *decoder, uint64_t return_address,
                   Range function) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  Search search = {process, decoder, function, seen, 0};
  Reach best = REACH_IMPOSSIBLE;
  bool has_call = false;
  for (unsigned length = 2; length <= LONGEST_CALL && !best; length++) {
    Instruction call;
    if (!decoder_decode(decoder, process_memory(process), return_address - length, &call) ||
        call.length != length || call.kind != INSTRUCTION_CALL)
      continue;
    has_call = true;
    best = reach_from(&search, destination_of(&search, &call));
  }
  return has_call ? best : REACH_POSSIBLE;
}
