/* Where a module's binary and debug files may be, and the proof that they are the right ones. */

#include "coreinspect/base/error.h"
#include "coreinspect/image/open_files.h"
#include "debuginfod.h"
#include "module_private.h"
#include "regular_file.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

typedef struct {
  const char *root;
  char *path;
} Candidate;

static void candidate_clear(void *candidate) { g_free(((Candidate *)candidate)->path); }

static GArray *candidates_create(void) {
  GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
  g_array_set_clear_func(candidates, candidate_clear);
  return candidates;
}

static void add_candidate(GArray *candidates, const char *root, const char *directory,
                          const char *name) {
  Candidate candidate = {root, g_build_filename(directory, name, NULL)};
  g_array_append_val(candidates, candidate);
}

static void add_beside(GArray *candidates, const char *root, const char *file, const char *name) {
  g_autofree char *directory = g_path_get_dirname(file);
  add_candidate(candidates, root, directory, name);
}

static void add_in_debug_dirs(GArray *candidates, const SearchPaths *search, const char *name) {
  for (char **directory = search->debug_dirs; directory && *directory; directory++)
    add_candidate(candidates, NULL, *directory, name);
  if (search->sysroot) add_candidate(candidates, search->sysroot, SYSTEM_DEBUG_DIR, name);
  add_candidate(candidates, NULL, SYSTEM_DEBUG_DIR, name);
}

static void add_by_build_id(GArray *candidates, const SearchPaths *search, Bytes id,
                            const char *suffix) {
  if (id.size < 2) return;
  g_autofree char *hex = bytes_to_hex(id);
  g_autofree char *name = g_strdup_printf(".build-id/%.2s/%s%s", hex, hex + 2, suffix);
  add_in_debug_dirs(candidates, search, name);
}

static ElfFile *open_candidate(const SearchPaths *search, const GArray *candidates, guint index) {
  const Candidate *candidate = &g_array_index(candidates, Candidate, index);
  return open_files_get(search->open_files, candidate->root, candidate->path, NULL);
}

static char *describe_other_build(const ElfFile *file) {
  g_autofree char *id = bytes_to_hex(file->build_id);
  return g_strdup_printf("%s is another build (%s%s)", file->path,
                         *id ? "its build-id is " : "it has no build-id", id);
}

/* Without a build-id, the page of the binary that a core keeps can still disprove a file. */
static bool first_page_differs(const Module *module, const Core *core, const ElfFile *file) {
  const Elf64_Phdr *first = module_header(module, PT_LOAD);
  if (!first) return false;
  Bytes dumped = core_bytes_at(core, module->range.start);
  uint64_t end = first->p_flags & PF_W ? 0 : MIN(dumped.size, first->p_offset + first->p_filesz);
  if (module->entry != elf64_getehdr(file->elf)->e_entry) return true;
  if (end <= sizeof(Elf64_Ehdr)) return false;
  /* strip rewrites the ELF header, so that is left out. */
  uint64_t size = MIN(end, 4096) - sizeof(Elf64_Ehdr);
  return !bytes_equal(bytes_slice(dumped, sizeof(Elf64_Ehdr), size),
                      bytes_slice(file->bytes, sizeof(Elf64_Ehdr), size));
}

static FileStatus verify(const Module *module, const Core *core, const ElfFile *file) {
  if (elf64_getehdr(file->elf)->e_machine != core->arch->machine) return FILE_MISMATCH;
  if (module->build_id.size)
    return bytes_equal(module->build_id, file->build_id) ? FILE_VERIFIED : FILE_MISMATCH;
  return first_page_differs(module, core, file) ? FILE_MISMATCH : FILE_UNVERIFIED;
}

/* A separate debug file has the binary's build-id, but none of its code. */
static bool holds_code(ElfFile *file) {
  return !elf_file_code_range(file).end || elf_file_section(file, ".text") ||
         elf_file_section(file, ".eh_frame") || elf_file_section(file, ".dynsym");
}

void module_offer_file(Module *module, const Core *core, ElfFile *file) {
  FileStatus status = verify(module, core, file);
  if (status == FILE_VERIFIED && !holds_code(file)) {
    elf_file_close(module->separate_debug_file);
    module->separate_debug_file = file;
    return;
  }
  g_clear_pointer(&module->refusal, g_free);
  g_clear_pointer(&module->file, elf_file_close);
  module->status = status;
  if (status == FILE_MISMATCH) {
    module->refusal = describe_other_build(file);
    elf_file_close(file);
  } else {
    module->file = file;
  }
}

void module_find_file(Module *module, const Core *core) {
  const SearchPaths *search = module->search;
  g_autoptr(GError) error = NULL;
  ElfFile *recorded = open_files_get(search->open_files, search->sysroot, module->path, &error);
  if (recorded)
    module_offer_file(module, core, recorded);
  else
    module->refusal = g_strdup(error->message);
  if (module->file) return;

  /* A namesake elsewhere is no mismatch. Without a build-id in the core, only its layout can
   * disprove it, so it stands in only for a file that is missing. */
  g_autoptr(GArray) candidates = candidates_create();
  if (search->executable) add_beside(candidates, NULL, search->executable, module->name);
  if (!g_path_is_absolute(module->path)) add_beside(candidates, NULL, core->path, module->path);
  add_beside(candidates, NULL, core->path, module->name);
  add_in_debug_dirs(candidates, search, module->name);
  add_by_build_id(candidates, search, module->build_id, "");
  for (guint i = 0; i < candidates->len && !module->file; i++) {
    g_autoptr(ElfFile) file = open_candidate(module->search, candidates, i);
    FileStatus status = file ? verify(module, core, file) : FILE_MISSING;
    if (status == FILE_VERIFIED ||
        (status == FILE_UNVERIFIED && module->status == FILE_MISSING && holds_code(file)))
      module_offer_file(module, core, g_steal_pointer(&file));
  }
  g_autoptr(ElfFile) fetched =
      !module->file && search->may_fetch ? debuginfod_open(module->build_id, false) : NULL;
  if (fetched && verify(module, core, fetched) == FILE_VERIFIED)
    module_offer_file(module, core, g_steal_pointer(&fetched));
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

static ElfFile *fetch_debug_file(const Module *module, Bytes id) {
  g_autoptr(ElfFile) file = module->search->may_fetch ? debuginfod_open(id, true) : NULL;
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
    g_autoptr(ElfFile) file = open_candidate(module->search, candidates, i);
    if (!file || !(elf_file_section(file, ".debug_info") || elf_file_section(file, ".symtab")))
      continue;
    bool matches = id.size ? bytes_equal(id, file->build_id)
                           : elf_file_has_crc(file, bytes_uint(link, link.size - 4, 4));
    g_clear_pointer(&module->debug_refusal, g_free);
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

ElfFile *module_open_supplement(const Module *module, ElfFile *debug_file, GError **error) {
  Section *link = elf_file_section(debug_file, ".gnu_debugaltlink");
  if (!link) {
    if (elf_file_section(debug_file, ".debug_sup"))
      (void)fail(error, "its DWARF 5 supplementary file (dwz -5) is not supported");
    return NULL;
  }
  Cursor cursor = cursor_over(section_whole(link));
  const char *path = cursor_string(&cursor);
  Bytes id = cursor_take(&cursor, cursor.left);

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
    g_autoptr(ElfFile) file = open_candidate(module->search, candidates, i);
    if (file && id.size && bytes_equal(id, file->build_id)) return g_steal_pointer(&file);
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
  for (guint i = 0; i < candidates->len; i++) {
    const Candidate *candidate = &g_array_index(candidates, Candidate, i);
    g_autoptr(ElfFile) file = elf_file_open(candidate->root, candidate->path, NULL);
    if (file && accepts(file, data))
      return regular_file_open(candidate->root, candidate->path, NULL);
  }
  return -1;
}
