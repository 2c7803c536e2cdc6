/* Finds a module's own file, and decides whether it is the one that ran. */
#include "candidates.h"
#include "coreinspect/image/open_files.h"
#include "debuginfod.h"
#include "file_fit.h"
#include "module_private.h"

/* The mapping may be of any segment, and with lld one page of the file is in several. */
static void place_by_mapping(Module *trial, const Core *core) {
  const Mapping *mapping = trial->first_mapping;
  uint64_t offset = mapping->file_offset - trial->archive_offset;
  module_place(trial, mapping->range.start - offset - module_link_base(trial));
  for (guint i = 0; offset && i < trial->headers->len; i++) {
    const GElf_Phdr *load = &g_array_index(trial->headers, GElf_Phdr, i);
    if (load->p_type != PT_LOAD || load->p_offset + load->p_filesz <= offset) continue;
    module_place(trial, mapping->range.start - offset + load->p_offset - load->p_vaddr);
    if (module_is_mapped_as_laid_out(trial, core)) break;
  }
}

/* The module as it would be if it had been loaded from `file`; NULL if that is no program. */
static Module *trial_with(const Module *module, const Core *core, const ElfFile *file) {
  g_autoptr(Module) trial = module_create(module->path, module->search);
  trial->first_mapping = module->first_mapping;
  trial->archive_offset =
      module->has_dumped_headers ? module->archive_offset : file->archive_offset;
  trial->dynamic = module->dynamic;
  trial->is_minimised = module->is_minimised;
  if (!module_read_headers(trial, file->bytes)) return NULL;
  if (module->first_mapping)
    place_by_mapping(trial, core);
  else if (module->is_placed_by_entry)
    module_place(trial, core_auxv(core, AT_ENTRY) - trial->entry);
  else
    module_place(trial, module->bias);
  return g_steal_pointer(&trial);
}

/* Why the file is not the module's, or NULL. The caller frees it. */
static char *find_refusal(const Module *module, const Process *process, ElfFile *file,
                          const Module *trial) {
  if (file->arch != process->arch) return g_strdup_printf("%s is for another CPU", file->path);
  if (module->build_id.size)
    return bytes_equal(module->build_id, file->build_id) ? NULL : describe_other_build(file);
  if (!trial) return g_strdup_printf("%s is no program or library", file->path);
  const char *reason = g_hash_table_lookup(process->contradictions, file->path);
  if (!reason && module->has_dumped_headers && module->entry != trial->entry)
    reason = "its headers are not those in the core";
  if (!reason) reason = file_contradiction(trial, process->core, file);
  return reason ? g_strdup_printf("%s is another build: %s", file->path, reason) : NULL;
}

/* A separate debug file has the binary's build-id, but none of its code. */
static bool holds_code(ElfFile *file) {
  return !elf_file_code_range(file).end || elf_file_section(file, ".text") ||
         elf_file_section(file, ".eh_frame") || elf_file_section(file, ".dynsym");
}

static void take_layout(Module *module, Module *trial) {
  GArray *old = module->headers;
  module->headers = trial->headers;
  trial->headers = old;
  module->entry = trial->entry;
  module->archive_offset = trial->archive_offset;
  module_place(module, trial->bias);
}

/* Go's linker writes an id of its own, which a build system may have replaced with a word. */
static bool has_same_go_id(const Module *module, const Core *core, ElfFile *file) {
  enum { SHORTEST = 56 };
  Bytes own = section_whole(elf_file_section(file, ".note.go.buildid"));
  FOR_EACH_HEADER (header, module, PT_NOTE) {
    Bytes notes = own.size >= SHORTEST
                      ? core_view(core, module->bias + header->p_vaddr, header->p_filesz)
                      : (Bytes){0};
    if (notes.size && memmem(notes.data, notes.size, own.data, own.size)) return true;
  }
  return false;
}

void module_offer_file(Module *module, const Process *process, ElfFile *offered, bool is_namesake) {
  g_autoptr(ElfFile) file = offered;
  if (!file) return;
  g_autoptr(Module) trial = module->build_id.size ? NULL : trial_with(module, process->core, file);
  g_autofree char *refusal = find_refusal(module, process, file, trial);
  if (!refusal && !holds_code(file)) {
    if (!module->build_id.size) return;
    elf_file_close(module->separate_debug_file);
    module->separate_debug_file = g_steal_pointer(&file);
    return;
  }
  if (is_namesake && (refusal || (module->file && file->damage))) return;
  g_clear_pointer(&module->file, elf_file_close);
  g_free(module->refusal);
  module->refusal = g_steal_pointer(&refusal);
  module->status = module->refusal ? FILE_MISMATCH
                   : module->build_id.size || has_same_go_id(module, process->core, file)
                       ? FILE_VERIFIED
                       : FILE_UNVERIFIED;
  if (module->refusal) return;
  module->file = g_steal_pointer(&file);
  if (trial && !module->has_dumped_headers) take_layout(module, trial);
}

/* A library may be mapped from inside an archive, where it lies uncompressed. */
static ElfFile *open_as_mapped(const Module *module, const char *root, const char *path,
                               GError **error) {
  uint64_t offset =
      module->first_mapping ? module->first_mapping->file_offset : module->archive_offset;
  ElfFile *inner = offset ? elf_file_open_inside(root, path, offset) : NULL;
  return inner ? inner : open_files_get(module->search->open_files, root, path, error);
}

static bool needs_file(const Module *module) { return !module->file || module->file->damage; }

void module_find_file(Module *module, const Process *process) {
  const SearchPaths *search = module->search;
  const char *core_path = process->core->path;
  g_autoptr(GError) error = NULL;
  module_offer_file(module, process, open_as_mapped(module, search->sysroot, module->path, &error),
                    false);
  if (!needs_file(module)) return;
  if (!module->file && !module->refusal)
    module->refusal = error ? g_strdup(error->message)
                            : g_strdup_printf("%s has debug info but no code", module->path);

  g_autoptr(GArray) candidates = candidates_create();
  if (search->executable) add_beside(candidates, NULL, search->executable, module->name);
  if (!g_path_is_absolute(module->path)) add_beside(candidates, NULL, core_path, module->path);
  add_beside(candidates, NULL, core_path, module->name);
  add_in_debug_dirs(candidates, search, module->name);
  add_by_build_id(candidates, search, module->build_id, "");
  for (guint i = 0; i < candidates->len && needs_file(module); i++) {
    const Candidate *candidate = &g_array_index(candidates, Candidate, i);
    module_offer_file(module, process,
                      open_as_mapped(module, candidate->root, candidate->path, NULL), true);
  }
  if (needs_file(module))
    module_offer_file(module, process, debuginfod_open(module, module->build_id, false), true);
}
