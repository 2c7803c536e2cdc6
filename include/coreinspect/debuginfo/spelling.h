/* Qualified C++ names, which compilers, demanglers and people all spell differently. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The last component of `name`, with its template arguments. */
const char *name_last_component(const char *name);

/* What comes before that, or NULL. The caller frees it. */
char *name_scope(const char *name);

/* One spelling for all that mean the same: no anonymous or library-internal namespaces, no
 * parameter lists before "::", and one way to write types and numbers in template arguments. */
char *name_normalize(const char *name);

bool names_are_equal(const char *a, const char *b);

/* True if the names are equal, where "*" in `pattern` stands for any text. */
bool name_matches(const char *pattern, const char *name);

/* The name without any template arguments or parameter lists. The caller frees it. */
char *name_without_arguments(const char *name);

/* Of "a::f(int) const" that is "(int) const". It is the end of the name if there are none. */
const char *name_parameters(const char *name);
