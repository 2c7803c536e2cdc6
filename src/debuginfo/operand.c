#include "operand.h"

#include <dwarf.h>

Operand operand_make(WideWord bits, OperandType type) {
  if (type.size < sizeof bits) bits &= ((WideWord)1 << 8 * type.size) - 1;
  return (Operand){bits, type};
}

static __int128 as_signed(Operand operand) {
  unsigned spare = 8 * (sizeof operand.bits - operand.type.size);
  return (__int128)(operand.bits << spare) >> spare;
}

static bool as_double(Operand operand, double *number) {
  *number = real_from_bits((uint64_t)operand.bits, operand.type.size);
  return operand.type.size == sizeof(float) || operand.type.size == sizeof(double);
}

static Absence from_double(double number, OperandType type, Operand *operand) {
  *operand = (Operand){real_to_bits(number, type.size), type};
  return type.size == sizeof(float) || type.size == sizeof(double) ? PRESENT : ABSENT_UNSUPPORTED;
}

Absence operand_convert(Operand *operand, OperandType type) {
  bool is_signed = operand->type.kind == OPERAND_SIGNED;
  if (operand->type.kind != OPERAND_FLOAT) {
    if (type.kind == OPERAND_FLOAT)
      return from_double(is_signed ? (double)as_signed(*operand) : (double)operand->bits, type,
                         operand);
    *operand = operand_make(is_signed ? (WideWord)as_signed(*operand) : operand->bits, type);
    return PRESENT;
  }
  double number = 0;
  if (!as_double(*operand, &number)) return ABSENT_UNSUPPORTED;
  if (type.kind == OPERAND_FLOAT) return from_double(number, type, operand);
  if (!(number > -0x1p64 && number < 0x1p64)) return ABSENT_UNSUPPORTED;
  *operand = operand_make((WideWord)(__int128)number, type);
  return PRESENT;
}

Absence operand_unary(unsigned atom, Operand *operand) {
  WideWord bits = operand->bits;
  bool is_negative = operand->type.kind != OPERAND_UNSIGNED && as_signed(*operand) < 0;
  if (atom == DW_OP_not)
    bits = ~bits;
  else if (atom == DW_OP_neg || is_negative)
    bits = operand->type.kind == OPERAND_FLOAT ? bits ^ (WideWord)1 << (8 * operand->type.size - 1)
                                               : -bits;
  if (operand->type.kind == OPERAND_FLOAT && operand->type.size > sizeof(double))
    return ABSENT_UNSUPPORTED;
  *operand = operand_make(bits, operand->type);
  return PRESENT;
}

static Absence compare(unsigned atom, bool less, bool equal, bool greater, OperandType generic,
                       Operand *result) {
  bool holds = false;
  switch (atom) {
    case DW_OP_lt: holds = less; break;
    case DW_OP_le: holds = less || equal; break;
    case DW_OP_eq: holds = equal; break;
    case DW_OP_ne: holds = !equal; break;
    case DW_OP_ge: holds = greater || equal; break;
    case DW_OP_gt: holds = greater; break;
    default: return ABSENT_UNSUPPORTED;
  }
  *result = operand_make(holds, generic);
  return PRESENT;
}

static Absence float_binary(unsigned atom, Operand *left, Operand right, OperandType generic) {
  double a = 0;
  double b = 0;
  if (right.type.kind != OPERAND_FLOAT || !as_double(*left, &a) || !as_double(right, &b))
    return ABSENT_UNSUPPORTED;
  switch (atom) {
    case DW_OP_plus: return from_double(a + b, left->type, left);
    case DW_OP_minus: return from_double(a - b, left->type, left);
    case DW_OP_mul: return from_double(a * b, left->type, left);
    case DW_OP_div: return from_double(a / b, left->type, left);
    default: return compare(atom, a < b, a == b, b < a, generic, left);
  }
}

static WideWord divide(unsigned atom, Operand left, Operand right) {
  bool is_signed =
      left.type.kind == OPERAND_SIGNED || (left.type.kind == OPERAND_GENERIC && atom == DW_OP_div);
  if (!is_signed) return atom == DW_OP_div ? left.bits / right.bits : left.bits % right.bits;
  if (as_signed(right) == -1) return atom == DW_OP_div ? -left.bits : 0;
  return atom == DW_OP_div ? as_signed(left) / as_signed(right)
                           : as_signed(left) % as_signed(right);
}

Absence operand_binary(unsigned atom, Operand *left, Operand right, OperandType generic) {
  if (left->type.kind == OPERAND_FLOAT) return float_binary(atom, left, right, generic);
  WideWord a = left->bits;
  WideWord b = right.bits;
  unsigned width = 8 * left->type.size;
  switch (atom) {
    case DW_OP_plus: a += b; break;
    case DW_OP_minus: a -= b; break;
    case DW_OP_mul: a *= b; break;
    case DW_OP_and: a &= b; break;
    case DW_OP_or: a |= b; break;
    case DW_OP_xor: a ^= b; break;
    case DW_OP_shl: a = b < width ? a << b : 0; break;
    case DW_OP_shr: a = b < width ? a >> b : 0; break;
    case DW_OP_shra: a = as_signed(*left) >> MIN(b, width - 1); break;
    case DW_OP_div:
    case DW_OP_mod:
      if (!b) return ABSENT_CORRUPT;
      a = divide(atom, *left, right);
      break;
    default: {
      bool less = left->type.kind == OPERAND_UNSIGNED ? a < b : as_signed(*left) < as_signed(right);
      return compare(atom, less, a == b, !less && a != b, generic, left);
    }
  }
  *left = operand_make(a, left->type);
  return PRESENT;
}
