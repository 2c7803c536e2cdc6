/* ELF's records, in any class and byte order, from bytes that libelf cannot open: a cut core, or a
 * module's first page in memory. */
#pragma once

#include "coreinspect/image/elf_file.h"

static inline size_t elf_header_size(Platform platform) {
  return 40 + 3 * (size_t)platform.word_size;
}
static inline size_t elf_segment_size(Platform platform) {
  return 8 + 6 * (size_t)platform.word_size;
}
static inline size_t elf_section_size(Platform platform) {
  return 16 + 6 * (size_t)platform.word_size;
}
static inline size_t elf_symbol_size(Platform platform) {
  return 8 + 2 * (size_t)platform.word_size;
}

/* Gives `image` the platform that its header names. False if it has no whole ELF header. */
bool elf_read_header(Bytes *image, GElf_Ehdr *header);
GElf_Phdr elf_take_segment(Cursor *table);
GElf_Shdr elf_take_section(Cursor *table);
GElf_Sym elf_take_symbol(Cursor *table);

typedef struct {
  uint64_t place, symbol, addend; /* the addend is 0 in a table that has none */
  uint32_t type;
} Relocation;

Relocation elf_take_relocation(Cursor *table, bool has_addend);

/* The table ".rela.NAME" or, on CPUs that keep the addend in its place, ".rel.NAME". */
Cursor elf_file_relocations(ElfFile *file, const char *name, bool *has_addends);
