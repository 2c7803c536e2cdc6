/* A row of CFI, as it is applied. */
#pragma once

#include "cfi_private.h"
#include "machine.h"

typedef struct {
  unsigned target;
  int64_t offset;        /* from the CFA, where the register is saved */
  bool is_in_register;   /* whose number `offset` then is */
  Expression expression; /* for any other rule */
} Rule;

struct CfiRow {
  const Process *process;
  uint64_t start;
  bool is_signal_frame, is_outermost, is_for_calls;
  unsigned return_register;
  unsigned cfa_register;
  int64_t cfa_offset;
  Expression cfa_expression;
  uint64_t unchanged;
  unsigned rule_count;
  Rule rules[];
};

/* An empty one, with room for a rule for each register. It belongs to the module. */
CfiRow *cfi_row_create(ModuleDebug *debug);

/* From Arm's own table, .ARM.exidx; NULL if that has nothing for the address. */
const CfiRow *exidx_row_find(ModuleDebug *debug, uint64_t address);
