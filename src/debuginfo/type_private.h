#pragma once

#include "coreinspect/debuginfo/type.h"
#include "die.h"

/* Deeper than any real nesting of types; damaged DWARF can make a type contain itself. */
enum { TYPE_MAX_DEPTH = 128 };

struct Type {
  ModuleDebug *owner;
  Die die; /* none for a built type */
  TypeKind kind;
  bool is_signed;
  uint64_t size, length;
  Die dimension; /* of an array: its subrange */
  Type *target, *pointer, *definition;
  const char *name, *class_name, *name_with_arguments;
  bool definition_sought, parts_listed, is_being_measured;
  StringLayout string_layout; /* of a built string */
  Type *argument;             /* of a built template */
  const char *parameters;     /* of a built function */
  uint64_t alignment;
  int8_t is_dynamic; /* 1 or -1 once known */
  void *parts;       /* Member or Enumerator */
  size_t part_count;
  bool statics_listed;
  void *statics; /* Global */
  size_t static_count;
};

Type *type_create(ModuleDebug *owner, TypeKind kind, uint64_t size);

static inline uint64_t type_word_size(const Type *type) {
  return module_debug_platform(type->owner).word_size;
}

/* The type that the entry is; void for no entry. */
Type *type_from_die(ModuleDebug *debug, Die *die);

/* The type that the entry has. */
Type *type_of_die(Die *die);

/* What a pointer, array or alias is made from, without stripping. */
Type *type_next(Type *type);

/* Of a child of a class. Before DWARF 5 it is a member that is only declared. */
static inline bool die_is_static_member(Die *die) {
  return die_tag(die) == DW_TAG_variable ||
         (die_tag(die) == DW_TAG_member && die_has(die, DW_AT_declaration));
}

/* An attribute that is a constant, and not an expression or a reference. */
bool die_constant(Die *die, unsigned name, uint64_t *value);

#define CLASS_MARK "\1"

/* Declares `name` as a `type`. With `class`, typedefs are spelled out, and CLASS_MARK stands for
 * the struct, union or enum that the type is made from, if any. The caller frees it. */
char *type_spell_declaration(Type *type, const char *name, Type **class);
