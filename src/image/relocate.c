#include "relocate.h"

#include "elf_records.h"

static Bytes contents_of(const ElfFile *file, const GElf_Shdr *section) {
  return bytes_slice(file->bytes, section->sh_offset,
                     section->sh_type == SHT_NOBITS ? 0 : section->sh_size);
}

static bool section_at(const ElfFile *file, size_t index, GElf_Shdr *section) {
  return gelf_getshdr(elf_getscn(file->elf, index), section);
}

/* The bytes are in the file's own copy. */
static void store(Bytes bytes, uint64_t offset, size_t size, uint64_t number) {
  Bytes place = bytes_slice(bytes, offset, size);
  if (size && place.size == size) number_store(number, bytes.platform, (uint8_t *)place.data, size);
}

/* A debug section may have been loaded too, but what refers to it wants an offset. */
static void place_symbols(const ElfFile *file, Bytes table) {
  size_t word = table.platform.word_size;
  for (Cursor rows = cursor_over(table); rows.left && !rows.failed;) {
    uint64_t offset = table.size - rows.left;
    GElf_Sym symbol = elf_take_symbol(&rows);
    GElf_Shdr section;
    if (!rows.failed && symbol.st_shndx < SHN_LORESERVE &&
        section_at(file, symbol.st_shndx, &section) && section.sh_flags & SHF_ALLOC &&
        !(section.sh_flags & SHF_TLS))
      store(table, offset + word, word, symbol.st_value + section.sh_addr);
  }
}

static void apply_table(const ElfFile *file, const GElf_Shdr *table) {
  GElf_Shdr target;
  GElf_Shdr symbols;
  if (!section_at(file, table->sh_info, &target) || !section_at(file, table->sh_link, &symbols) ||
      target.sh_flags & (SHF_EXECINSTR | SHF_COMPRESSED))
    return;
  for (Cursor rows = cursor_over(contents_of(file, table)); rows.left && !rows.failed;) {
    Relocation row = elf_take_relocation(&rows, true);
    Cursor entry =
        cursor_at(contents_of(file, &symbols), row.symbol * elf_symbol_size(file->bytes.platform));
    uint64_t value = elf_take_symbol(&entry).st_value + row.addend;
    for (const DataRelocation *kind = file->arch->data_relocations; kind->size; kind++)
      if (kind->type == row.type && !rows.failed && !entry.failed)
        store(contents_of(file, &target), row.place, kind->size,
              value - (kind->is_relative ? target.sh_addr + row.place : 0));
  }
}

/* The table holds distances to the code, so one that has no address needs any that is near. */
static void place_unwind_table(const ElfFile *file) {
  size_t names = 0;
  GElf_Shdr section;
  if (elf_getshdrstrndx(file->elf, &names) != 0) return;
  FOR_EACH_SECTION (scn, section, file->elf) {
    if (section.sh_addr || g_strcmp0(elf_strptr(file->elf, names, section.sh_name), ".eh_frame"))
      continue;
    section.sh_addr = elf_file_code_range(file).end;
    gelf_update_shdr(scn, &section);
  }
}

void elf_file_relocate(ElfFile *file) {
  GElf_Ehdr header;
  GElf_Shdr section;
  if (!gelf_getehdr(file->elf, &header) || header.e_type != ET_REL) return;
  place_unwind_table(file);
  FOR_EACH_SECTION (scn, section, file->elf)
    if (section.sh_type == SHT_SYMTAB) place_symbols(file, contents_of(file, &section));
  FOR_EACH_SECTION (scn, section, file->elf)
    if (section.sh_type == SHT_RELA) apply_table(file, &section);
}
