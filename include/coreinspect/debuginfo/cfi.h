/* Call frame information: how to get from a function's registers to its caller's. */
#pragma once

#include "coreinspect/debuginfo/debug_info.h"

/* True for the stub that a signal handler returns to. */
bool cfi_row_is_signal_frame(const CfiRow *row);

/* True where the CFI says that there is no caller. */
bool cfi_row_is_outermost(const CfiRow *row);

/* True for one that is right at a function's calls, but not in its prologue or epilogue. */
bool cfi_row_is_for_calls(const CfiRow *row);

/* The first address that the row holds for. */
uint64_t cfi_row_start(const CfiRow *row);

Absence cfi_row_frame_address(const CfiRow *row, const Registers *registers, uint64_t *cfa);

/* Where a frame record may lie anywhere in its frame, a step by frame pointer leaves the stack
 * pointer too low. This corrects it from where the row says that the function keeps its record. */
bool cfi_row_find_stack_pointer(const CfiRow *row, Registers *registers);

/* Fails if the return address cannot be had. Other registers that cannot be had are unknown. */
Absence cfi_row_step(const CfiRow *row, const Registers *callee, uint64_t cfa, Registers *caller);
