/* C's operators. */
#include "coreinspect/value/container.h"
#include "coreinspect/value/naming.h"
#include "tree.h"

enum { LONGEST_COMPARED = 1 << 20 };

Value value_address(Inspector *inspector, Value value) {
  if (value.absence) return value;
  if (value.form != VALUE_IN_MEMORY && value.form != VALUE_OBJECT)
    return value_invalid(inspector, "this has no address: it is not in memory");
  return value_from_integer(
      inspector, type_pointer_to(value.type ? value.type : builtin_type(inspector, "void")),
      value.address);
}

static bool is_function(Inspector *inspector, uint64_t address) {
  Symbol symbol;
  return address_find_symbol(inspector, address, &symbol) && symbol.kind == SYMBOL_CODE;
}

Value value_decay(Inspector *inspector, Value value) {
  value = value_as_number(inspector, value);
  /* A function without debug info has no type, but is its address all the same. */
  if (has_kind(value, TYPE_FUNCTION) ||
      (!value.type && !value.absence && value.form == VALUE_IN_MEMORY &&
       is_function(inspector, value.address)))
    return value_address(inspector, value);
  if (has_kind(value, TYPE_ARRAY))
    return value_address(inspector, value_dereference(inspector, value));
  g_auto(Container) container;
  container_open(&container, inspector, value);
  return container.kind == CONTAINER_POINTER || container.kind == CONTAINER_WRAPPER
             ? container.inner
             : value;
}

/* The usual arithmetic conversions. */
static Type *common_type(Inspector *inspector, Type *a, Type *b) {
  if (type_kind(a) == TYPE_FLOAT || type_kind(b) == TYPE_FLOAT)
    return type_kind(b) != TYPE_FLOAT ||
                   (type_kind(a) == TYPE_FLOAT && type_size(a) >= type_size(b))
               ? a
               : b;
  uint64_t size = MAX(MAX(type_size(a), type_size(b)), sizeof(int));
  bool is_unsigned =
      (type_size(a) == size && !type_is_signed(a)) || (type_size(b) == size && !type_is_signed(b));
  static const char *const names[][2] = {{"int", "unsigned int"},
                                         {"long", "unsigned long"},
                                         {"long long", "unsigned long long"},
                                         {"__int128", "unsigned __int128"}};
  size_t rank = size <= 4                                         ? 0
                : size <= inspector_process(inspector)->word_size ? 1
                : size <= 8                                       ? 2
                                                                  : 3;
  return builtin_type(inspector, names[rank][is_unsigned]);
}

/* False if the operation is no comparison. */
static bool compare(const char *operation, bool less, bool equal, bool greater, bool *truth) {
  static const char *const spellings[] = {"<", "<=", "==", "!=", ">=", ">"};
  bool results[] = {less, less || equal, equal, !equal, greater || equal, greater};
  for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
    *truth = results[i];
    if (strcmp(operation, spellings[i]) == 0) return true;
  }
  return false;
}

static Value real_binary(Inspector *inspector, const char *operation, Type *type, long double a,
                         long double b) {
  bool truth = false;
  if (compare(operation, a < b, a == b, b < a, &truth)) return value_from_bool(inspector, truth);
  /* Computing in long double and rounding again would not give what the program gets. */
  bool is_extended = type_size(type) > sizeof(double);
  double x = (double)a;
  double y = (double)b;
  switch (operation[0]) {
    case '+': return value_from_real(inspector, type, is_extended ? a + b : x + y);
    case '-': return value_from_real(inspector, type, is_extended ? a - b : x - y);
    case '*': return value_from_real(inspector, type, is_extended ? a * b : x * y);
    case '/': return value_from_real(inspector, type, is_extended ? a / b : x / y);
    default: return value_invalid(inspector, "\"%s\" needs integers", operation);
  }
}

static Value integer_binary(Inspector *inspector, const char *operation, Type *type, WideWord a,
                            WideWord b) {
  bool is_signed = type_is_signed(type);
  bool less = is_signed ? (__int128)a < (__int128)b : a < b;
  bool truth = false;
  if (compare(operation, less, a == b, !less && a != b, &truth))
    return value_from_bool(inspector, truth);
  char kind = operation[0];
  if ((kind == '/' || kind == '%') && !b) return value_invalid(inspector, "this divides by zero");
  if ((kind == '<' || kind == '>') && b >= 8 * type_size(type))
    return value_invalid(inspector, "this shifts by more than the width of %s", type_name(type));
  bool is_by_minus_one = is_signed && (__int128)b == -1;
  switch (kind) {
    case '+': a += b; break;
    case '-': a -= b; break;
    case '*': a *= b; break;
    case '/':
      a = is_by_minus_one ? -a : is_signed ? (WideWord)((__int128)a / (__int128)b) : a / b;
      break;
    case '%':
      a = is_by_minus_one ? 0 : is_signed ? (WideWord)((__int128)a % (__int128)b) : a % b;
      break;
    case '&': a &= b; break;
    case '|': a |= b; break;
    case '^': a ^= b; break;
    case '<': a <<= b; break;
    default: a = is_signed ? (WideWord)((__int128)a >> b) : a >> b;
  }
  return value_from_integer(inspector, type, a);
}

static Value pointer_binary(Inspector *inspector, char operation, Value pointer, uint64_t address,
                            Value other, uint64_t number) {
  Type *target = type_target(pointer.type);
  uint64_t size =
      type_kind(target) == TYPE_VOID || type_kind(target) == TYPE_FUNCTION ? 1 : type_size(target);
  if (size == SIZE_UNKNOWN || size == 0) return value_absent(pointer.type, ABSENT_NO_DEBUG_INFO);
  if (!has_kind(other, TYPE_POINTER))
    return value_from_integer(inspector, pointer.type,
                              operation == '+' ? address + number * size : address - number * size);
  if (operation == '+') return value_invalid(inspector, "two pointers cannot be added");
  return value_from_integer(inspector, builtin_type(inspector, "long"),
                            (int64_t)(address - number) / (int64_t)size);
}

static Absence text_of(Inspector *inspector, Value value, GString *text) {
  static const FormatOptions as_name = {.limits = {1, 1, 1, 1}};
  Range source;
  return has_kind(value, TYPE_ENUM) ? value_format(inspector, value, &as_name, text).absence
                                    : value_text(inspector, value, LONGEST_COMPARED, text, &source);
}

static Value text_binary(Inspector *inspector, const char *operation, Value left, Value right) {
  g_autoptr(GString) a = g_string_new(NULL);
  g_autoptr(GString) b = g_string_new(NULL);
  Absence absence = text_of(inspector, left, a);
  if (absence) return value_unusable(inspector, left, absence, "text");
  absence = text_of(inspector, right, b);
  if (absence) return value_unusable(inspector, right, absence, "text");
  int order = memcmp(a->str, b->str, MIN(a->len, b->len));
  if (!order) order = (a->len > b->len) - (a->len < b->len);
  bool truth = false;
  return compare(operation, order < 0, order == 0, 0 < order, &truth)
             ? value_from_bool(inspector, truth)
             : value_invalid(inspector, "text can only be compared");
}

static bool is_string(Inspector *inspector, Value value) {
  g_auto(Container) container;
  container_open(&container, inspector, value);
  return value.form == VALUE_TEXT || container.kind == CONTAINER_STRING;
}

Value apply_binary(Inspector *inspector, const char *operation, Value left, Value right) {
  if (left.absence == ABSENT_INVALID || right.absence == ABSENT_INVALID)
    return left.absence == ABSENT_INVALID ? left : right;
  Value identity;
  if ((value_is_object(left) || value_is_object(right)) &&
      compare_identity(inspector, operation, left, right, &identity))
    return identity;
  if (is_string(inspector, left) || is_string(inspector, right))
    return text_binary(inspector, operation, value_referent(inspector, left),
                       value_referent(inspector, right));
  Value operands[] = {value_decay(inspector, left), value_decay(inspector, right)};
  long double reals[2];
  for (size_t i = 0; i < 2; i++) {
    Absence absence = value_real(inspector, operands[i], &reals[i]);
    if (absence) return value_unusable(inspector, operands[i], absence, "a number");
  }
  bool is_shift = strcmp(operation, "<<") == 0 || strcmp(operation, ">>") == 0;
  Type *type = common_type(inspector, operands[0].type, operands[!is_shift].type);
  WideWord integers[2];
  for (size_t i = 0; i < 2; i++) {
    Value converted = is_shift && i ? operands[i] : apply_cast(inspector, type, operands[i]);
    if (value_real(inspector, converted, &reals[i]) == ABSENT_UNSUPPORTED) return converted;
    value_wide_integer(inspector, converted, &integers[i]);
  }
  if (has_kind(operands[0], TYPE_FLOAT) || has_kind(operands[1], TYPE_FLOAT))
    return real_binary(inspector, operation, type, reals[0], reals[1]);
  for (size_t i = 0; i < 2; i++)
    if (has_kind(operands[i], TYPE_POINTER) &&
        (operation[0] == '+' || (operation[0] == '-' && i == 0)))
      return pointer_binary(inspector, operation[0], operands[i], integers[i], operands[!i],
                            integers[!i]);
  return integer_binary(inspector, operation, type, integers[0], integers[1]);
}

Value apply_unary(Inspector *inspector, char operation, Value value) {
  Type *integer = builtin_type(inspector, "int");
  bool truth = false;
  Absence absence = PRESENT;
  switch (operation) {
    case '*': return has_kind(value, TYPE_FUNCTION) ? value : value_dereference(inspector, value);
    case '&': return value_address(inspector, value);
    case '~':
      return apply_binary(inspector, "^", value, value_from_integer(inspector, integer, -1));
    case '!':
      absence = value_truth(inspector, value, &truth);
      return absence ? value_unusable(inspector, value, absence, "true or false")
                     : value_from_bool(inspector, !truth);
    default:
      return apply_binary(inspector, "*", value,
                          value_from_integer(inspector, integer, operation == '-' ? -1 : 1));
  }
}
