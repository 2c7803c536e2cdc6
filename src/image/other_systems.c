#include "other_systems.h"

#include <elf.h>

#include "stream.h"

typedef struct {
  Bytes file;
  bool is_big_endian, is_64_bit;
} AnyElf;

static uint64_t number_at(const AnyElf *elf, uint64_t offset, size_t size) {
  uint64_t number = bytes_uint(elf->file, offset, size);
  return elf->is_big_endian ? GUINT64_SWAP_LE_BE(number) >> (64 - 8 * size) : number;
}

#define FIELD(elf, start, type, field)                                                            \
  ((elf)->is_64_bit                                                                               \
       ? number_at(elf, (start) + offsetof(Elf64_##type, field), sizeof((Elf64_##type){0}.field)) \
       : number_at(elf, (start) + offsetof(Elf32_##type, field), sizeof((Elf32_##type){0}.field)))

static const char *system_of_note(Bytes owner, uint64_t type) {
  static const struct {
    const char *owner, *system;
  } owners[] = {{"NetBSD", "NetBSD"},       {"FreeBSD", "FreeBSD"}, {"OpenBSD", "OpenBSD"},
                {"DragonFly", "DragonFly"}, {"QNX", "QNX"},         {"Haiku", "Haiku"},
                {"win32", "Cygwin"}};
  for (size_t i = 0; i < G_N_ELEMENTS(owners); i++)
    if (bytes_start_with(owner, owners[i].owner)) return owners[i].system;
  /* These share the owner's name with Linux, which writes no such note. */
  bool is_procfs = type == NT_PSTATUS || type == NT_PSINFO || type == NT_LWPSTATUS;
  return is_procfs && bytes_start_with(owner, "CORE") ? "Solaris, illumos or the Hurd" : NULL;
}

static const char *system_of_notes(const AnyElf *elf, uint64_t start, uint64_t size) {
  AnyElf notes = *elf;
  notes.file = bytes_slice(elf->file, start, size);
  const char *system = NULL;
  for (uint64_t at = 0; !system && at + sizeof(Elf64_Nhdr) <= notes.file.size;) {
    uint64_t owner_size = FIELD(&notes, at, Nhdr, n_namesz);
    uint64_t data_size = FIELD(&notes, at, Nhdr, n_descsz);
    system = system_of_note(bytes_slice(notes.file, at + sizeof(Elf64_Nhdr), owner_size),
                            FIELD(&notes, at, Nhdr, n_type));
    at += sizeof(Elf64_Nhdr) + (owner_size + 3) / 4 * 4 + (data_size + 3) / 4 * 4;
  }
  return system;
}

const char *other_system_of(Bytes file) {
  static const char *const by_abi[UINT8_MAX + 1] = {
      [ELFOSABI_HPUX] = "HP-UX",      [ELFOSABI_NETBSD] = "NetBSD", [ELFOSABI_SOLARIS] = "Solaris",
      [ELFOSABI_AIX] = "AIX",         [ELFOSABI_IRIX] = "IRIX",     [ELFOSABI_FREEBSD] = "FreeBSD",
      [ELFOSABI_OPENBSD] = "OpenBSD", [ELFOSABI_TRU64] = "Tru64"};
  const AnyElf *elf = &(AnyElf){file, bytes_uint(file, EI_DATA, 1) == ELFDATA2MSB,
                                bytes_uint(file, EI_CLASS, 1) == ELFCLASS64};
  const char *system = by_abi[bytes_uint(file, EI_OSABI, 1)];
  uint64_t at = FIELD(elf, 0, Ehdr, e_phoff);
  for (uint64_t left = FIELD(elf, 0, Ehdr, e_phnum); left && !system; left--) {
    if (FIELD(elf, at, Phdr, p_type) == PT_NOTE)
      system = system_of_notes(elf, FIELD(elf, at, Phdr, p_offset), FIELD(elf, at, Phdr, p_filesz));
    at += elf->is_64_bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
  }
  return system;
}
