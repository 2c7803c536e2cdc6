/* The contents of an ELF section. A compressed one is inflated from its start, and only as far as
 * someone asks: a stack needs the units of its frames, which seldom are the last ones. Of a large
 * one, only what is asked for is kept. From the cache it comes whole, and is checked only where
 * someone asks. */
#pragma once

#include <glib.h>

#include "coreinspect/base/cursor.h"

typedef struct ElfSection ElfSection;

/* Zeros after an inflated section, for readers that look a little past its end. */
enum { SECTION_SLACK = 64 };

/* All of the section, at an address that never changes. Only what was required may be read. */
Bytes section_bytes(const ElfSection *section);

/* Makes the bytes from `start` up to `end` readable, and is false if the stream is damaged. Any
 * thread may call it while the section is being inflated. A NULL section is an empty one. */
bool section_require(ElfSection *section, uint64_t start, uint64_t end);

/* Does ahead of time the work of inflating up to `end`, for a section that needs it. */
void section_approach(ElfSection *section, uint64_t end);

/* Requires the whole section and returns it, or nothing if it is damaged. */
Bytes section_whole(ElfSection *section);

/* The NUL-terminated string at `offset`, or NULL. */
const char *section_string(ElfSection *section, uint64_t offset);

bool section_is_compressed(const ElfSection *section);
/* True if it is compressed, and does not come from the cache. */
bool section_needs_inflating(const ElfSection *section);
/* Of such a section, only the pages that are required are kept. */
bool section_is_sparse(const ElfSection *section);
bool section_is_damaged(const ElfSection *section);
