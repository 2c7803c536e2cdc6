/* The conversions of C and C++, and gdb's two ways to give memory a type. */
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/value/dynamic.h"
#include "tree.h"

static bool is_same_class(Type *type, const void *other) {
  const char *name = type_class_name((Type *)other);
  return *name && names_are_equal(type_class_name(type), name);
}

/* The part of `object`, or the whole around it, that is a `class`. */
static bool convert_object(Inspector *inspector, Value object, Type *class, Value *converted) {
  if (type_kind(class) != TYPE_STRUCT || !has_kind(object, TYPE_STRUCT)) return false;
  if (value_find_base(inspector, object, is_same_class, class, converted) ||
      value_find_base(inspector, value_most_derived(inspector, object), is_same_class, class,
                      converted))
    return true;
  Value base;
  Value probe = value_at(class, object.address);
  if (object.form != VALUE_IN_MEMORY ||
      !value_find_base(inspector, probe, is_same_class, object.type, &base) || base.absence)
    return false;
  *converted = value_at(class, object.address - (base.address - object.address));
  return true;
}

static Value cast_to_pointer(Inspector *inspector, Type *type, Value value) {
  if (value.form == VALUE_POINTS_TO) return value_part(value, 0, type);
  uint64_t address = 0;
  Absence absence = value_integer(inspector, value, &address);
  if (absence) return value_unusable(inspector, value, absence, "a pointer or an integer");
  Value converted;
  if (address && has_kind(value, TYPE_POINTER) &&
      convert_object(inspector, value_pointee(inspector, value, 0), type_target(type),
                     &converted)) {
    if (converted.absence) return value_absent(type, converted.absence);
    address = converted.address;
  }
  return value_from_integer(inspector, type, address);
}

/* As (char [5])"hello", which lacks the NUL. */
static Value cast_to_array(Inspector *inspector, Type *type, Value value) {
  uint64_t size = type_size(type);
  if (value.form == VALUE_TEXT && size <= value.size + 1)
    return value_from_bytes(inspector, type, (const uint8_t *)value.text, size);
  if (value.type && (size == type_size(value.type) ||
                     (has_kind(value, TYPE_ARRAY) && value.form == VALUE_IN_MEMORY)))
    return value_part(value, 0, type);
  return value_invalid(inspector,
                       "this has another size than %s; cast its address to a pointer to one",
                       type_name(type));
}

Value apply_cast(Inspector *inspector, Type *type, Value value) {
  value = value_referent(inspector, value);
  if (value.absence == ABSENT_INVALID) return value;
  if (type_kind(type) == TYPE_REFERENCE) return apply_spelled_cast(inspector, "", type, value);
  /* A symbol without DWARF has no type until a cast gives it one. */
  if (value.absence || (!value.type && value.form == VALUE_IN_MEMORY))
    return value_part(value, 0, type);
  TypeKind kind = type_kind(type);
  Value converted;
  if (kind == TYPE_ARRAY) return cast_to_array(inspector, type, value);
  if (kind == TYPE_STRUCT || kind == TYPE_UNION)
    return convert_object(inspector, value, type, &converted)
               ? converted
               : value_invalid(inspector, "this is no %s; cast its address to read it as one",
                               type_name(type));
  if (kind == TYPE_POINTER && value_is_object(value))
    return value_from_integer(inspector, type, value.address);
  value = value_decay(inspector, value);
  if (kind == TYPE_POINTER) return cast_to_pointer(inspector, type, value);
  if (kind != TYPE_FLOAT && kind != TYPE_BOOL && kind != TYPE_INTEGER && kind != TYPE_CHARACTER &&
      kind != TYPE_ENUM)
    return value_invalid(inspector, "nothing can be cast to %s", type_name(type));
  long double real = 0;
  Absence absence = value_real(inspector, value, &real);
  if (absence) return value_unusable(inspector, value, absence, "a number");
  if (kind == TYPE_FLOAT) return value_from_real(inspector, type, real);
  WideWord integer = 0;
  if (kind == TYPE_BOOL)
    integer = real != 0;
  else if (!has_kind(value, TYPE_FLOAT))
    value_wide_integer(inspector, value, &integer);
  else if (real > -0x1p126 && real < 0x1p126)
    integer = (__int128)real;
  else
    return value_invalid(inspector, "this number does not fit an integer");
  return value_from_integer(inspector, type, integer);
}

/* Null only where it is sure that the object is no such thing. */
static Value cast_dynamically(Inspector *inspector, Type *type, Value pointer) {
  if (!has_kind(pointer, TYPE_POINTER) || type_kind(type) != TYPE_POINTER)
    return value_invalid(inspector, "dynamic_cast needs pointers or references to classes");
  Value object = value_pointee(inspector, pointer, 0);
  Type *class = type_target(type);
  if (object.absence) return value_absent(type, object.absence);
  if (object.form == VALUE_IN_MEMORY && !object.address)
    return value_from_integer(inspector, type, 0);
  Value part;
  if (!value_find_base(inspector, object, is_same_class, class, &part)) {
    if (!type_is_dynamic(object.type))
      return value_invalid(inspector, "%s has no virtual functions; use static_cast",
                           type_name(object.type));
    DynamicClass actual;
    Absence absence = object.form == VALUE_IN_MEMORY
                          ? dynamic_class_at(inspector, object.address, &actual)
                          : ABSENT_OPTIMIZED_OUT;
    if (absence) return value_absent(type, absence);
    if (type_kind(class) == TYPE_VOID) return value_from_integer(inspector, type, actual.address);
    Value whole = value_most_derived(inspector, object);
    if (!value_find_base(inspector, whole, is_same_class, class, &part))
      return names_are_equal(type_class_name(whole.type), actual.name) &&
                     !value_find_base(inspector, whole, type_is_undefined, NULL, &part)
                 ? value_from_integer(inspector, type, 0)
                 : value_absent(type, ABSENT_NO_DEBUG_INFO);
  }
  return value_part(value_address(inspector, part), 0, type);
}

Value apply_spelled_cast(Inspector *inspector, const char *how, Type *type, Value value) {
  value = value_referent(inspector, value);
  if (value.absence == ABSENT_INVALID) return value;
  if (*how == '{' && value.form != VALUE_TEXT)
    return value_pointee(
        inspector, apply_spelled_cast(inspector, "reinterpret_cast", type_pointer_to(type), value),
        0);
  if (type_kind(type) == TYPE_REFERENCE) {
    Value address = value_address(inspector, value);
    Value object = value_pointee(
        inspector, apply_spelled_cast(inspector, how, type_pointer_to(type_target(type)), address),
        0);
    return *how == 'd' && !object.absence && !object.address
               ? value_invalid(inspector, "this is no %s", type_name(object.type))
               : object;
  }
  if (value.absence) return value_part(value, 0, type);
  if (strcmp(how, "dynamic_cast") == 0)
    return cast_dynamically(inspector, type, value_decay(inspector, value));
  if (strcmp(how, "reinterpret_cast") == 0 && type_kind(type) == TYPE_POINTER)
    value = apply_cast(inspector, type_pointer_to(builtin_type(inspector, "void")), value);
  return apply_cast(inspector, type, value);
}

/* The offset counts from the pointer's own class, which may be a base of the object. Its type is
 * spelled "int Class::*". */
static bool owns_member_pointer(Type *class, const void *pointer) {
  g_autofree char *ending = g_strconcat(type_class_name(class), "::*", NULL);
  const char *name = type_name(type_strip((Type *)pointer));
  for (const char *at = name; (at = strstr(at, ending)); at++)
    if (at > name && strchr(" (*&", at[-1])) return true;
  return false;
}

Value apply_member_pointer(Inspector *inspector, Value object, Value member) {
  object = value_referent(inspector, object);
  member = value_referent(inspector, member);
  if (!has_kind(member, TYPE_MEMBER_POINTER))
    return value_unusable(inspector, member, ABSENT_INVALID, "a pointer to a member");
  Type *type = type_target(member.type);
  if (type_kind(type) == TYPE_FUNCTION)
    return value_invalid(inspector, "nothing in a core can be called; print the pointer itself");
  uint64_t offset = 0;
  Absence absence = value_integer(inspector, member, &offset);
  if (absence) return value_absent(type, absence);
  int64_t distance = process_signed_word(inspector_process(inspector), offset);
  if (distance == -1) return value_invalid(inspector, "this pointer to a member is null");
  Value part;
  if (!object.type ||
      !value_find_base(inspector, object, owns_member_pointer, member.type, &part)) {
    Value target = value_dereference(inspector, object);
    if (!target.type ||
        !value_find_base(inspector, target, owns_member_pointer, member.type, &part))
      return value_unusable(inspector, object, ABSENT_INVALID, "of the class that has this member");
  }
  return value_part(part, distance, type);
}

Value apply_repeat(Inspector *inspector, Value first, Value count) {
  first = value_referent(inspector, first);
  if (first.absence) return value_part(first, 0, NULL);
  if (first.form != VALUE_IN_MEMORY || !first.type || type_size(first.type) == SIZE_UNKNOWN)
    return value_invalid(
        inspector, "what is before \"@\" must lie in memory and have a size, as in *pointer@3");
  uint64_t length = 0;
  Absence absence = value_integer(inspector, count, &length);
  if (absence) return value_unusable(inspector, count, absence, "a count");
  if (!length || length > UINT32_MAX)
    return value_invalid(inspector, "the count after \"@\" must be from 1 to %u", UINT32_MAX);
  return value_at(type_array_of(first.type, length), first.address);
}
