/* A library that is loaded only when a core needs it: linking it would slow down every run. */
#pragma once

#include <dlfcn.h>

/* In a struct of function pointers, each named and typed as the library's header has it. */
#define LAZY_MEMBER(name) __typeof__(name) *(name);

/* Binds one member of `table` from `library`, and clears `is_bound` if it is not there. */
#define LAZY_BIND(name) \
  is_bound &= (table->name = (__typeof__(table->name))dlsym(library, #name)) != NULL;
