#include "elf_records.h"

static bool is_class_64(const Cursor *cursor) {
  return cursor->platform.word_size == sizeof(uint64_t);
}

bool elf_read_header(Bytes *image, GElf_Ehdr *header) {
  image->platform = (Platform){bytes_uint(*image, EI_CLASS, 1) == ELFCLASS64 ? 8 : 4,
                               bytes_uint(*image, EI_DATA, 1) == ELFDATA2MSB};
  Cursor fields = cursor_at(*image, EI_NIDENT);
  *header = (GElf_Ehdr){.e_ident[EI_OSABI] = bytes_uint(*image, EI_OSABI, 1)};
  header->e_type = cursor_uint(&fields, 2);
  header->e_machine = cursor_uint(&fields, 2);
  header->e_version = cursor_uint(&fields, 4);
  header->e_entry = cursor_word(&fields);
  header->e_phoff = cursor_word(&fields);
  header->e_shoff = cursor_word(&fields);
  header->e_flags = cursor_uint(&fields, 4);
  GElf_Half *halves[] = {&header->e_ehsize,    &header->e_phentsize, &header->e_phnum,
                         &header->e_shentsize, &header->e_shnum,     &header->e_shstrndx};
  for (size_t i = 0; i < G_N_ELEMENTS(halves); i++) *halves[i] = cursor_uint(&fields, 2);
  return !fields.failed && memcmp(image->data, ELFMAG, SELFMAG) == 0;
}

GElf_Phdr elf_take_segment(Cursor *table) {
  GElf_Phdr segment = {.p_type = cursor_uint(table, 4)};
  if (is_class_64(table)) segment.p_flags = cursor_uint(table, 4);
  segment.p_offset = cursor_word(table);
  segment.p_vaddr = cursor_word(table);
  segment.p_paddr = cursor_word(table);
  segment.p_filesz = cursor_word(table);
  segment.p_memsz = cursor_word(table);
  if (!is_class_64(table)) segment.p_flags = cursor_uint(table, 4);
  segment.p_align = cursor_word(table);
  return segment;
}

GElf_Shdr elf_take_section(Cursor *table) {
  GElf_Shdr section = {.sh_name = cursor_uint(table, 4)};
  section.sh_type = cursor_uint(table, 4);
  section.sh_flags = cursor_word(table);
  section.sh_addr = cursor_word(table);
  section.sh_offset = cursor_word(table);
  section.sh_size = cursor_word(table);
  section.sh_link = cursor_uint(table, 4);
  section.sh_info = cursor_uint(table, 4);
  section.sh_addralign = cursor_word(table);
  section.sh_entsize = cursor_word(table);
  return section;
}

GElf_Sym elf_take_symbol(Cursor *table) {
  GElf_Sym symbol = {.st_name = cursor_uint(table, 4)};
  Bytes kind = cursor_take(table, is_class_64(table) ? 4 : 0);
  symbol.st_value = cursor_word(table);
  symbol.st_size = cursor_word(table);
  if (!is_class_64(table)) kind = cursor_take(table, 4);
  symbol.st_info = bytes_uint(kind, 0, 1);
  symbol.st_other = bytes_uint(kind, 1, 1);
  symbol.st_shndx = bytes_uint(kind, 2, 2);
  return symbol;
}

Relocation elf_take_relocation(Cursor *table, bool has_addend) {
  unsigned type_bits = is_class_64(table) ? 32 : 8;
  uint64_t place = cursor_word(table);
  uint64_t info = cursor_word(table);
  return (Relocation){place, info >> type_bits, has_addend ? cursor_word(table) : 0,
                      info & ((1ULL << type_bits) - 1)};
}

Cursor elf_file_relocations(ElfFile *file, const char *name, bool *has_addends) {
  g_autofree char *with = g_strconcat(".rela.", name, NULL);
  g_autofree char *without = g_strconcat(".rel.", name, NULL);
  *has_addends = elf_file_section(file, with);
  return cursor_over(section_whole(elf_file_section(file, *has_addends ? with : without)));
}
