/* The one DWARF expression machine, for CFI, variables, member offsets and call sites. */
#pragma once

#include "coreinspect/debuginfo/location.h"
#include "die.h"

typedef struct {
  ModuleDebug *debug;
  const Dwarf_Op *ops;
  size_t count;
  Dwarf_Attribute attribute; /* that the operations came from; zeroed for CFI */
} Expression;

/* The expression of an attribute that holds at `file_address`: its only one, or one of its list. */
Absence expression_from_attribute(ModuleDebug *debug, Dwarf_Attribute *attribute,
                                  uint64_t file_address, Expression *expression);

/* Where the value is. There is always a piece; one that cannot be had says why. */
void expression_locate(const Expression *expression, const FrameContext *context,
                       Location *location);

/* The number left on the stack, which starts with `*object` if that is given. */
Absence expression_compute_wide(const Expression *expression, const FrameContext *context,
                                const uint64_t *object, WideWord *result);
Absence expression_compute(const Expression *expression, const FrameContext *context,
                           uint64_t *result);

/* The word that is stored at the expression's location. */
Absence expression_load(const Expression *expression, const FrameContext *context, uint64_t *word);
