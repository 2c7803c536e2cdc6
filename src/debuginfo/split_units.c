#include "split_units.h"

#include <unistd.h>

#include "coreinspect/debuginfo/libdw_version.h"

static uint64_t unit_id(Dwarf_CU *unit) {
  uint64_t id = 0;
  dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
  return id;
}

static bool has_unit(ElfFile *file, void *id) {
  Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
  bool found = false;
  for (Dwarf_CU *unit = NULL;
       dwarf && !found && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, NULL, NULL) == 0;)
    found = unit_id(unit) == *(uint64_t *)id;
  dwarf_end(dwarf);
  return found;
}

/* libdw cannot be handed a .dwo: it opens whatever the skeleton names, even a FIFO. So for one call
 * the name, in our private copy of the strings, is that of a descriptor that we have checked. */
static Die link_through(Die *skeleton, char *name, int fd) {
  char ours[sizeof "/dev/fd/" + 10];
  char theirs[sizeof ours];
  size_t size = g_snprintf(ours, sizeof ours, "/dev/fd/%d", fd) + 1;
  Die split = {.debug = skeleton->debug};
  memcpy(theirs, name, size);
  memcpy(name, ours, size);
  dwarf_cu_info(skeleton->raw.cu, NULL, NULL, NULL, &split.raw, NULL, NULL, NULL);
  memcpy(name, theirs, size);
  return split.raw.addr ? split : (Die){0};
}

static bool has_room_after(const DwarfFile *file, const char *name) {
  enum { ROOM = 32 };
  Bytes strings = section_bytes(file->strings);
  uint64_t in_strings = (uintptr_t)name - (uintptr_t)strings.data;
  /* An inflated section has SECTION_SLACK bytes after it. */
  if (section_is_compressed(file->strings) && in_strings < strings.size)
    return section_require(file->strings, in_strings, in_strings + ROOM);
  return (uintptr_t)name - (uintptr_t)file->elf->bytes.data < file->elf->bytes.size - ROOM;
}

Die split_unit_open(Die *skeleton) {
  ModuleDebug *debug = skeleton->debug;
  const char *name = die_string(skeleton, DW_AT_dwo_name);
  if (!name) name = die_string(skeleton, DW_AT_GNU_dwo_name);
  if (!name || !has_room_after(&debug->main, name)) return (Die){0};
  uint64_t id = unit_id(skeleton->raw.cu);
  int fd = module_open_split_file(debug->module, debug->main.elf,
                                  die_string(skeleton, DW_AT_comp_dir), name, has_unit, &id);
  Die split = link_through(skeleton, (char *)name, fd);
  if (fd >= 0) close(fd);
  if (split.debug || debug->problem) return split;
  debug->problem =
      debug->main.elf->has_package && strverscmp(libdw_version(), "0.191") < 0
          ? g_strdup("reading its .dwp package needs elfutils 0.191 or later")
          : g_strdup_printf("its split DWARF file %s is missing or of another build", name);
  return split;
}
