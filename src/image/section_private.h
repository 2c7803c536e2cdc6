#pragma once

#include "coreinspect/image/cache.h"
#include "coreinspect/image/section.h"

typedef enum { STORED_PLAIN, STORED_ELF_COMPRESSED, STORED_GNU_COMPRESSED } SectionStorage;

/* A compressed section of this size keeps only the pages that are required. */
enum { SECTION_LEAST_SPARSE = 16 << 20 };

ElfSection *section_create(Bytes stored, SectionStorage storage, bool is_in_mapped_file);
void section_destroy(ElfSection *section);

/* A checksum of all that a compressed section holds, which takes no inflating. */
uint32_t section_checksum(ElfSection *section);

/* Takes a compressed section from the cache, if it is there and nothing was inflated yet. */
void section_load(ElfSection *section, const Cache *cache, const char *name);
/* Stores a section that has been inflated, in part or whole. */
void section_store(ElfSection *section, Cache *cache, const char *name);
