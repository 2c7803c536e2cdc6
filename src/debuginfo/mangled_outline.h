/* libiberty gives up on a whole C++ name for one construct that is newer than it is. Nearly all of
 * those lie in template arguments and parameters, which a name can do without. */
#pragma once

#include <stdbool.h>

/* The mangled symbol, or type, with "..." for each list of arguments or parameters after the first
 * `kept`; NULL if it cannot be parsed. The caller frees it. */
char *mangled_outline(const char *mangled, bool is_type, unsigned kept);
