/* Arithmetic on the typed entries of the expression machine's stack. */
#pragma once

#include "coreinspect/debuginfo/location.h"

/* A generic entry is an address-sized integer whose sign depends on the operation. */
typedef enum { OPERAND_GENERIC, OPERAND_SIGNED, OPERAND_UNSIGNED, OPERAND_FLOAT } OperandKind;

typedef struct {
  OperandKind kind;
  unsigned size;
} OperandType;

typedef struct {
  WideWord bits; /* zero above the type's size */
  OperandType type;
} Operand;

Operand operand_make(WideWord bits, OperandType type);
Absence operand_convert(Operand *operand, OperandType type);

/* Both leave the result in their first operand, and refuse an `atom` that is not theirs. The result
 * of a comparison is `generic`. */
Absence operand_unary(unsigned atom, Operand *operand);
Absence operand_binary(unsigned atom, Operand *left, Operand right, OperandType generic);
