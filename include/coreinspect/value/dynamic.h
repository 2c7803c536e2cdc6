/* What an object really is, from its vtable. Names need no DWARF. */
#pragma once

#include "coreinspect/value/value.h"

typedef struct {
  const char *name;
  uint64_t address;   /* of the whole object */
  uint64_t vtable;    /* its first one */
  uint64_t type_info; /* 0 without RTTI */
} DynamicClass;

/* Checks that there is a polymorphic object at `address`. */
Absence dynamic_class_at(Inspector *inspector, uint64_t address, DynamicClass *found);

/* The demangled name in a std::type_info. */
Absence type_info_name(Inspector *inspector, uint64_t type_info, const char **name);

/* The whole object that this one is a part of, or the value itself if that cannot be told. */
Value value_most_derived(Inspector *inspector, Value object);

/* The name of the value's dynamic class, or else of its static type; NULL if it has neither. */
const char *value_class_name(Inspector *inspector, Value value);

/* True if the object's dynamic class, or a base of that, matches the pattern of name_matches. */
bool value_is_instance(Inspector *inspector, Value object, const char *pattern);

/* The same question, asked of RTTI alone. */
bool type_info_derives_from(Inspector *inspector, uint64_t type_info, const char *pattern);

/* Moves an object's address on to its base class with this name; false if it has none. */
bool type_info_find_base(Inspector *inspector, uint64_t type_info, const char *pattern,
                         uint64_t *object);
