#include "coreinspect/debuginfo/damage.h"

#include "module_debug.h"

static const char *damage_in(const DwarfFile *file) {
  if (!file->elf) return NULL;
  GHashTableIter sections;
  g_hash_table_iter_init(&sections, elf_file_sections(file->elf));
  for (void *section; g_hash_table_iter_next(&sections, NULL, &section);)
    if (section_is_damaged(section)) return "a compressed section of it is damaged";
  return file->is_damaged ? "its DWARF is damaged" : NULL;
}

const char *debug_info_damage(DebugInfo *info, const Module *module) {
  const ModuleDebug *debug = module_debug(info, module);
  const char *damage = damage_in(&debug->main);
  return damage ? damage : damage_in(&debug->supplement);
}
