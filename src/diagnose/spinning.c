/* One core cannot say how long a thread has run, but its code may show that it cannot stop. */
#include "hangs.h"

enum { LONGEST_LOOP = 48 };

typedef struct {
  Diagnosis *diag;
  Instruction steps[LONGEST_LOOP];
  unsigned count;
} Walk;

static bool has_step(const Walk *walk, uint64_t address) {
  for (unsigned i = 0; i < walk->count; i++)
    if (walk->steps[i].address == address) return true;
  return false;
}

/* NULL for an instruction after which anything may happen. */
static const Instruction *add_step(Walk *walk, uint64_t address) {
  Instruction *step = &walk->steps[walk->count];
  if (walk->count == LONGEST_LOOP || !code_decode(walk->diag->code, address, step) ||
      step->kind == INSTRUCTION_CALL || step->kind == INSTRUCTION_RETURN ||
      step->kind == INSTRUCTION_TRAP || (step->kind == INSTRUCTION_JUMP && !step->branch_target))
    return NULL;
  walk->count++;
  return step;
}

static bool has_no_exit(Walk *walk, uint64_t address) {
  if (has_step(walk, address)) return true;
  const Instruction *step = add_step(walk, address);
  return step && (!step->branch_target || has_no_exit(walk, step->branch_target)) &&
         (step->kind == INSTRUCTION_JUMP || has_no_exit(walk, address + step->length));
}

static bool uses_any(const MemoryOperand *operand, uint64_t registers) {
  return operand->is_opaque || (operand->base >= 0 && registers & register_bit(operand->base)) ||
         (operand->index >= 0 && registers & register_bit(operand->index));
}

/* Each turn only loads the same places and tests them, so it is like the one before. */
static bool only_polls(Walk *walk, uint64_t start) {
  uint64_t written = 0;
  uint64_t at = start;
  do {
    const Instruction *step = add_step(walk, at);
    if (!step) return false;
    written |= step->written;
    bool is_taken = step->kind == INSTRUCTION_JUMP ||
                    (step->branch_target && step->branch_target <= step->address);
    at = is_taken ? step->branch_target : at + step->length;
  } while (at != start);
  uint64_t pc = register_bit(walk->diag->process->arch->pc);
  bool loads = false;
  for (const Instruction *step = walk->steps; step != walk->steps + walk->count; step++) {
    if (step->may_access_more || (step->written & ~pc && !step->memory_count)) return false;
    for (unsigned i = 0; i < step->memory_count; i++)
      if (step->memory[i].is_write || uses_any(&step->memory[i], written)) return false;
    loads |= step->memory_count;
  }
  return loads;
}

bool is_spinning(Diagnosis *diag, const Stack *stack, bool is_alone) {
  uint64_t pc = stack_frame(stack, 0)->pc;
  return has_no_exit(&(Walk){.diag = diag}, pc) ||
         (is_alone && only_polls(&(Walk){.diag = diag}, pc));
}
