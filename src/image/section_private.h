#pragma once

#include "coreinspect/image/section.h"

typedef enum { STORED_PLAIN, STORED_ELF_COMPRESSED, STORED_GNU_COMPRESSED } SectionStorage;

Section *section_create(Bytes stored, SectionStorage storage);
void section_destroy(Section *section);
