/* All the code of one function, with the parts that the compiler moved out of the way. */
#pragma once

#include "coreinspect/code/reader.h"

typedef struct {
  uint64_t entry;       /* 0 if only a cold part was found */
  GArray *instructions; /* Instruction, by address */
  GArray *jumps;        /* the indexes of those that branch, by their target */
} Routine;

/* NULL if its bounds are unknown, or it is too large or cannot be decoded. */
const Routine *routine_of(CodeReader *code, const Site *site);

/* The instruction that holds `address`, or NULL. */
const Instruction *routine_instruction_at(const Routine *routine, uint64_t address);

/* Appends each fixed address that its instructions take or read. `routine` may be NULL. */
void routine_list_addresses(const Routine *routine, GArray *addresses);

/* False if what follows the instruction in memory cannot run next. */
bool instruction_falls_through(CodeReader *code, const Instruction *instruction);

/* True if neither the function at `address` nor any that it jumps to has a way to return. */
bool function_never_returns(CodeReader *code, uint64_t address);

/* True if `goal` can run after `start` with no obstacle between them. `is_obstacle` may be NULL. */
typedef bool (*Obstacle)(const Instruction *step, void *data);
bool routine_has_way(CodeReader *code, const Routine *routine, const Instruction *start,
                     const Instruction *goal, Obstacle is_obstacle, void *data);

/* True if the routine cannot return without running this instruction. */
bool routine_must_reach(CodeReader *code, const Routine *routine, const Instruction *goal);

/* True if a branch that goes straight to this instruction is part of a loop. */
bool routine_leaves_loop_for(CodeReader *code, const Routine *routine, const Instruction *goal);

/* True if the routine calls nothing, unless it is about to run this instruction. */
bool routine_calls_only_towards(CodeReader *code, const Routine *routine, const Instruction *goal);

/* True if the same call is made elsewhere: outside `caller`, unless that is NULL. */
bool call_is_shared(CodeReader *code, const Instruction *call, const Routine *caller);
