#include "other_systems.h"

#include <elf.h>

#include "notes.h"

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

const char *other_system_by_notes(Bytes notes) {
  const char *system = NULL;
  /* The owner counts even in a note that is cut short. */
  for (Cursor cursor = cursor_over(notes); !system && cursor.left;) {
    Note note;
    note_next(&cursor, 4, &note);
    system = system_of_note(note.owner, note.type);
  }
  return system;
}

const char *other_system_by_abi(uint8_t abi) {
  static const char *const by_abi[UINT8_MAX + 1] = {
      [ELFOSABI_HPUX] = "HP-UX",      [ELFOSABI_NETBSD] = "NetBSD", [ELFOSABI_SOLARIS] = "Solaris",
      [ELFOSABI_AIX] = "AIX",         [ELFOSABI_IRIX] = "IRIX",     [ELFOSABI_FREEBSD] = "FreeBSD",
      [ELFOSABI_OPENBSD] = "OpenBSD", [ELFOSABI_TRU64] = "Tru64"};
  return by_abi[abi];
}
