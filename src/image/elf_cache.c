/* What a file has in the cache, and under which names. */
#include "coreinspect/image/elf_file.h"
#include "section_private.h"

/* dwz and strip change a file's sections and keep its build-id, so that alone is not enough. */
static char *entry_name(const ElfFile *file, const char *what, size_t size, uint64_t stamp) {
  enum { LONGEST_ID = 64 };
  if (file->copy || file->archive || !file->build_id.size || file->build_id.size > LONGEST_ID)
    return NULL;
  g_autofree char *id = bytes_to_hex(file->build_id);
  return g_strdup_printf("%s-%s-%zx-%" G_GINT64_MODIFIER "x", id, what, size, stamp);
}

static uint64_t stamp_of_dwarf(ElfFile *file) {
  uint64_t stamp = 0;
  GHashTableIter sections;
  g_hash_table_iter_init(&sections, elf_file_sections(file));
  for (void *name, *section; g_hash_table_iter_next(&sections, &name, &section);)
    if (g_str_has_prefix(name, ".debug_"))
      stamp += g_str_hash(name) * (section_is_compressed(section) ? section_checksum(section)
                                                                  : (uint64_t)file->modified_at);
  return stamp;
}

char *elf_file_index_name(ElfFile *file, ElfFile *supplement, const char *what) {
  return entry_name(file, what, section_bytes(elf_file_section(file, ".debug_info")).size,
                    stamp_of_dwarf(file) + (supplement ? stamp_of_dwarf(supplement) : 0));
}

/* Steps through the sections that belong in the cache; `*name` is that of the entry. */
static ElfSection *next_cached_section(const ElfFile *file, GHashTableIter *sections, char **name) {
  for (void *key, *section; g_hash_table_iter_next(sections, &key, &section);) {
    const char *what = g_str_has_prefix(key, ".debug_") ? (const char *)key + 1 : NULL;
    if (!what || what[strspn(what, G_CSET_a_2_z "_")] || !section_needs_inflating(section))
      continue;
    *name = entry_name(file, what, section_bytes(section).size, section_checksum(section));
    if (*name) return section;
  }
  return NULL;
}

void elf_file_load_sections(ElfFile *file, const Cache *cache) {
  GHashTableIter sections;
  g_hash_table_iter_init(&sections, elf_file_sections(file));
  char *name = NULL;
  for (ElfSection *section; (section = next_cached_section(file, &sections, &name)); g_free(name))
    section_load(section, cache, name);
}

bool elf_file_store_sections(ElfFile *file, Cache *cache) {
  GHashTableIter sections;
  g_hash_table_iter_init(&sections, elf_file_sections(file));
  char *name = NULL;
  bool is_sound = true;
  for (ElfSection *section; (section = next_cached_section(file, &sections, &name)); g_free(name)) {
    section_store(section, cache, name);
    is_sound &= !section_is_damaged(section);
  }
  return is_sound;
}
