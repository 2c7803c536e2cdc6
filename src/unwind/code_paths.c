#include "code_paths.h"

enum { MAX_INSTRUCTIONS = 2000 };

typedef struct {
  uint64_t address;
  int64_t sp;                  /* relative to where the path began */
  uint64_t saved, overwritten; /* registers with a slot, and registers that the path changed */
  bool has_called;
  int32_t slots[ARCH_MAX_REGISTERS]; /* relative likewise */
} Path;

typedef struct {
  const Process *process;
  Decoder *decoder;
  const Registers *callee;
  bool is_from_entry;
} Search;

/* False if the stack pointer changes by an amount that cannot be told. */
static bool follow(const Search *search, const Instruction *instruction, Path *path) {
  unsigned sp = search->process->arch->sp;
  int moved = instruction->stack_register;
  bool is_push = instruction->stack_change < 0;
  /* The caller's value is where the first push put it, which is where the last pop finds it. */
  if (moved != NO_REGISTER && is_push == search->is_from_entry &&
      !(is_push && (path->saved | path->overwritten) & register_bit(moved)) &&
      (is_push || path->sp >= 0)) {
    path->saved |= register_bit(moved);
    path->slots[moved] = (int32_t)(path->sp + (is_push ? instruction->stack_change : 0));
  }
  path->sp += instruction->stack_change;
  if (instruction->kind != INSTRUCTION_CALL) path->overwritten |= instruction->written;
  return instruction->kind == INSTRUCTION_CALL || instruction->stack_change ||
         !(instruction->written & register_bit(sp));
}

static bool arrive(const Search *search, const Path *path, Registers *caller) {
  const Process *process = search->process;
  const Arch *arch = process->arch;
  uint64_t origin = search->callee->value[arch->sp] - (search->is_from_entry ? path->sp : 0);
  uint64_t slot = origin + (search->is_from_entry ? 0 : path->sp);
  uint64_t return_address = 0;
  uint64_t target = 0;
  if (slot < search->callee->value[arch->sp] || process_read_word(process, slot, &return_address) ||
      !process_is_executable(process, return_address - 1) ||
      (arch->call_before(process_memory(process), return_address, &target) == CALL_NONE &&
       !arch->is_signal_return(process_memory(process), return_address)))
    return false;
  *caller = *search->callee;
  caller->known &= arch->callee_saved & ~path->overwritten & ~path->saved;
  for (unsigned i = 0; i < arch->register_count; i++) {
    uint64_t value = 0;
    if (path->saved & arch->callee_saved & register_bit(i) &&
        !process_read_word(process, origin + path->slots[i], &value))
      registers_set(caller, i, value);
  }
  registers_set(caller, arch->pc, return_address);
  registers_set(caller, arch->sp, slot + process->word_size);
  return true;
}

static bool explore(const Search *search, uint64_t start, Registers *caller) {
  const Process *process = search->process;
  g_autoptr(GArray) pending = g_array_new(FALSE, TRUE, sizeof(Path));
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_array_index(g_array_set_size(pending, 1), Path, 0).address = start;
  /* Breadth first: the shortest path is the least likely to have run past a call that never
   * returns. */
  for (guint next = 0; next < pending->len; next++) {
    Path path = g_array_index(pending, Path, next);
    Instruction instruction;
    if (search->is_from_entry && path.address == search->callee->value[process->arch->pc])
      return arrive(search, &path, caller);
    if (g_hash_table_size(seen) == MAX_INSTRUCTIONS ||
        !g_hash_table_add(seen, (void *)path.address) ||
        !decoder_decode(search->decoder, process_memory(process), path.address, &instruction))
      continue;
    if (instruction.kind == INSTRUCTION_RETURN && !search->is_from_entry &&
        arrive(search, &path, caller))
      return true;
    if (instruction.kind == INSTRUCTION_RETURN || instruction.kind == INSTRUCTION_TRAP ||
        !follow(search, &instruction, &path))
      continue;
    /* A prologue after a call belongs to the next function: that call did not return. */
    if (!search->is_from_entry && path.has_called && instruction.stack_change < 0) continue;
    path.has_called = instruction.kind == INSTRUCTION_CALL ||
                      (path.has_called && !instruction.written && !instruction.branch_target &&
                       !instruction.memory_count);
    path.address += instruction.length;
    if (instruction.kind != INSTRUCTION_JUMP) g_array_append_val(pending, path);
    path.address = instruction.branch_target;
    if (path.address) g_array_append_val(pending, path);
  }
  return false;
}

bool step_by_code_paths(const Process *process, Decoder *decoder, uint64_t function,
                        const Registers *callee, Registers *caller) {
  if (!decoder) return false;
  return (function && explore(&(Search){process, decoder, callee, true}, function, caller)) ||
         explore(&(Search){process, decoder, callee, false}, callee->value[process->arch->pc],
                 caller);
}
