/* A library that is loaded only when a core needs it: linking it would slow down every run. */
#pragma once

#include <dlfcn.h>

/* In a struct of function pointers, each named and typed as the library's header has it. */
#define LAZY_MEMBER(name) __typeof__(name) *(name);

/* Binds one member of `table` from `library`, and clears `is_bound` if it is not there. */
#define LAZY_BIND(name) \
  is_bound &= (table->name = (__typeof__(table->name))dlsym(library, #name)) != NULL;

/* Defines `function`, which loads the library and binds the `MEMBERS` of a table; false if the
 * library or one of them is not there. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `Table` is a type. */
#define DEFINE_LAZY_LOADER(function, Table, soname, MEMBERS) \
  static bool function(Table *table) {                       \
    void *library = dlopen(soname, RTLD_LAZY);               \
    if (!library) return false;                              \
    bool is_bound = true;                                    \
    MEMBERS(LAZY_BIND)                                       \
    return is_bound;                                         \
  }
/* NOLINTEND(bugprone-macro-parentheses) */
