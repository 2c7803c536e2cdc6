/* Where a module's debug files may be, and the proof that they are the right ones. */
#include "candidates.h"
#include "coreinspect/base/error.h"
#include "coreinspect/image/open_files.h"
#include "debuginfod.h"
#include "module_private.h"
#include "regular_file.h"

/* NULL if there is no such file, or it is cut or damaged; the module then remembers that. */
static ElfFile *open_candidate(Module *module, const GArray *candidates, guint index) {
  const Candidate *candidate = &g_array_index(candidates, Candidate, index);
  g_autoptr(GError) error = NULL;
  g_autoptr(ElfFile) file =
      open_files_get(module->search->open_files, candidate->root, candidate->path, &error);
  if (file && !file->damage) return g_steal_pointer(&file);
  bool is_own = file && module->file && strcmp(file->path, module->file->path) == 0;
  if (!module->debug_damage && !is_own && (file || error->code == ERROR_DAMAGED))
    module->debug_damage = g_strdup(file ? file->damage : error->message);
  return NULL;
}

static void add_by_debug_link(GArray *candidates, const Module *module, const char *name) {
  const ElfFile *file = module->file;
  g_autofree char *hidden = g_build_filename(".debug", name, NULL);
  g_autofree char *directory = g_path_get_dirname(module->path);
  g_autofree char *mirrored = g_build_filename(directory, name, NULL);
  add_beside(candidates, file->root, file->path, name);
  add_beside(candidates, file->root, file->path, hidden);
  add_beside(candidates, module->search->sysroot, module->path, name);
  add_in_debug_dirs(candidates, module->search, mirrored);
  add_in_debug_dirs(candidates, module->search, name);
}

static ElfFile *fetch_debug_file(Module *module, Bytes id) {
  g_autoptr(ElfFile) file = debuginfod_open(module, id, true);
  return file && bytes_equal(id, file->build_id) ? g_steal_pointer(&file) : NULL;
}

static ElfFile *find_separate_debug_file(Module *module) {
  Bytes id = module->file ? module->file->build_id : module->build_id;
  Bytes link =
      section_whole(module->file ? elf_file_section(module->file, ".gnu_debuglink") : NULL);
  Cursor link_cursor = cursor_over(link);
  const char *link_name = cursor_string(&link_cursor);
  g_autoptr(GArray) candidates = candidates_create();
  add_by_build_id(candidates, module->search, id, ".debug");
  if (module->file && *link_name) add_by_debug_link(candidates, module, link_name);

  for (guint i = 0; i < candidates->len; i++) {
    g_autoptr(ElfFile) file = open_candidate(module, candidates, i);
    if (!file || !(elf_file_section(file, ".debug_info") || elf_file_section(file, ".symtab")))
      continue;
    bool matches = id.size ? bytes_equal(id, file->build_id)
                           : elf_file_has_crc(file, bytes_uint(link, link.size - 4, 4));
    g_clear_pointer(&module->debug_refusal, g_free);
    if (matches) g_clear_pointer(&module->debug_damage, g_free);
    if (matches) return g_steal_pointer(&file);
    module->debug_refusal = describe_other_build(file);
  }
  return module->is_worth_fetching ? fetch_debug_file(module, id) : NULL;
}

ElfFile *module_debug_file(Module *module) {
  if (module->file && elf_file_section(module->file, ".debug_info")) return module->file;
  if (!module->debug_file_sought && !module->separate_debug_file)
    module->separate_debug_file = find_separate_debug_file(module);
  module->debug_file_sought = true;
  return module->separate_debug_file ? module->separate_debug_file : module->file;
}

/* DWARF 5's form of the link, which the supplement has too: a version, a flag, a path and an id.
 * Without `path`, the file must be a supplement. */
static Bytes read_standard_link(ElfFile *file, const char **path) {
  Cursor cursor = cursor_at(section_whole(elf_file_section(file, ".debug_sup")), 2);
  bool is_supplement = cursor_uint(&cursor, 1);
  const char *own = cursor_string(&cursor);
  if (is_supplement != !path) return (Bytes){0};
  if (path) *path = own;
  return cursor_take(&cursor, cursor_uleb(&cursor));
}

ElfFile *module_open_supplement(Module *module, ElfFile *debug_file, GError **error) {
  ElfSection *link = elf_file_section(debug_file, ".gnu_debugaltlink");
  if (!link && !elf_file_section(debug_file, ".debug_sup")) return NULL;
  Cursor cursor = cursor_over(section_whole(link));
  const char *path = cursor_string(&cursor);
  Bytes id = link ? cursor_take(&cursor, cursor.left) : read_standard_link(debug_file, &path);

  const SearchPaths *search = module->search;
  g_autoptr(GArray) candidates = candidates_create();
  if (g_path_is_absolute(path)) {
    add_candidate(candidates, search->sysroot, "/", path);
  } else {
    /* Files under .build-id may be links, and the path starts from where they lead. */
    g_autofree char *real = debug_file->root ? NULL : realpath(debug_file->path, NULL);
    add_beside(candidates, debug_file->root, real ? real : debug_file->path, path);
  }
  add_by_build_id(candidates, search, id, ".debug");
  if (g_str_has_prefix(path, SYSTEM_DEBUG_DIR "/"))
    add_in_debug_dirs(candidates, search, path + strlen(SYSTEM_DEBUG_DIR));
  g_autofree char *name = g_path_get_basename(path);
  add_beside(candidates, debug_file->root, debug_file->path, name);
  add_in_debug_dirs(candidates, search, name);

  g_autofree char *refusal = NULL;
  for (guint i = 0; i < candidates->len; i++) {
    g_autoptr(ElfFile) file = open_candidate(module, candidates, i);
    if (file && id.size &&
        bytes_equal(id, link ? file->build_id : read_standard_link(file, NULL))) {
      g_clear_pointer(&module->debug_damage, g_free);
      return g_steal_pointer(&file);
    }
    if (file && !refusal) refusal = describe_other_build(file);
  }
  ElfFile *fetched = fetch_debug_file(module, id);
  if (fetched) return fetched;
  if (refusal)
    (void)fail(error, "its dwz file %s", refusal);
  else
    (void)fail(error, "its dwz file %s is missing", path);
  return NULL;
}

int module_open_split_file(const Module *module, const ElfFile *debug_file, const char *directory,
                           const char *name, bool (*accepts)(ElfFile *file, void *data),
                           void *data) {
  const SearchPaths *search = module->search;
  g_autoptr(GArray) candidates = candidates_create();
  add_candidate(candidates, search->sysroot,
                g_path_is_absolute(name) || !directory ? "" : directory, name);
  for (const char *ending = name; ending; ending = strchr(ending + 1, '/')) {
    add_beside(candidates, debug_file->root, debug_file->path, ending);
    add_in_debug_dirs(candidates, search, ending);
  }
  FOR_EACH_ELEMENT (const Candidate, candidate, candidates) {
    g_autoptr(ElfFile) file = elf_file_open(candidate->root, candidate->path, NULL);
    if (file && accepts(file, data))
      return regular_file_open(candidate->root, candidate->path, NULL);
  }
  return -1;
}
