#pragma once

#include <stdbool.h>

/* Stands in a name for template arguments that cannot be spelled. */
#define UNSPELLED_ARGUMENTS "<...>"

/* A C++ or Rust symbol as the source names it, without parameters, ABI tags, symbol version or the
 * suffix of a compiler's clone. Any other name only loses the last two. The caller frees it. */
char *demangle_symbol(const char *symbol);

/* The same with the parameters of a C++ function. */
char *demangle_signature(const char *symbol);

/* The type that std::type_info::name spells as `name`; the caller frees it. */
char *demangle_type(const char *name);

/* The types of the parameters in a C++ function's symbol, or NULL. The caller frees them. */
char **symbol_parameter_types(const char *symbol);

/* True for a part or a special copy that the compiler has made of a function. */
bool symbol_is_clone(const char *symbol);
