/* Bytes, wherever the process had them. */
#pragma once

#include "coreinspect/image/process.h"

/* Appends the address of each place where all of `wanted` lies in `range`, until `found` has
 * `most`. Returns how many bytes on the way were mapped but cannot be read. */
uint64_t process_search(const Process *process, Range range, Bytes wanted, guint most,
                        GArray *found);
