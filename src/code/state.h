#pragma once

#include "coreinspect/code/routine.h"

enum { CODE_WINDOW = 512 };

struct CodeReader {
  DebugInfo *info;
  const Process *process;
  Decoder *decoder; /* opened on first use */
  bool lacks_decoder;
  GHashTable *routines;  /* by the start of the part that was asked for */
  GArray *unlisted;      /* Range, for each function of a program that has no table to search */
  GHashTable *constants; /* the size of each that was found among the instructions */
  GHashTable *endings;   /* what is known of whether a function returns, by its address */
  /* The code around the last instruction, which saves finding its memory anew for the next. */
  Range window;
  uint8_t window_bytes[CODE_WINDOW];
};

void routine_destroy(Routine *routine);

/* The function, or part of one, that holds `address`; empty if that is not known. */
Range code_function_range(CodeReader *code, uint64_t address);

/* The address that a branch names: its target, or the slot that holds it; else 0. */
static inline uint64_t branch_operand(const Instruction *branch) {
  uint64_t address = branch->call_target | branch->branch_target;
  return address || branch->source != NO_REGISTER || !branch->memory_count ||
                 memory_operand_address(branch->memory, &(Registers){0}, 0, &address)
             ? address
             : 0;
}

/* The first branch of the module into `targets` that `accepts`. */
typedef bool (*BranchFilter)(const Instruction *branch, const void *data);
bool code_find_branch(CodeReader *code, Range targets, BranchFilter accepts, const void *data,
                      Instruction *branch);

static inline const Instruction *routine_step(const Routine *routine, guint index) {
  return &g_array_index(routine->instructions, Instruction, index);
}

/* What the CPU's `table_register` holds for the code at `address`, or 0. */
uint64_t code_table_pointer(const Process *process, uint64_t address);
