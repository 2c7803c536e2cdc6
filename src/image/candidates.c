#include "candidates.h"

static void candidate_clear(void *candidate) { g_free(((Candidate *)candidate)->path); }

GArray *candidates_create(void) {
  GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
  g_array_set_clear_func(candidates, candidate_clear);
  return candidates;
}

void add_candidate(GArray *candidates, const char *root, const char *directory, const char *name) {
  Candidate candidate = {root, g_build_filename(directory, name, NULL)};
  g_array_append_val(candidates, candidate);
}

void add_beside(GArray *candidates, const char *root, const char *file, const char *name) {
  g_autofree char *directory = g_path_get_dirname(file);
  add_candidate(candidates, root, directory, name);
}

void add_in_debug_dirs(GArray *candidates, const SearchPaths *search, const char *name) {
  for (char **directory = search->debug_dirs; directory && *directory; directory++)
    add_candidate(candidates, NULL, *directory, name);
  if (search->sysroot) add_candidate(candidates, search->sysroot, SYSTEM_DEBUG_DIR, name);
  add_candidate(candidates, NULL, SYSTEM_DEBUG_DIR, name);
}

void add_by_build_id(GArray *candidates, const SearchPaths *search, Bytes id, const char *suffix) {
  if (id.size < 2) return;
  g_autofree char *hex = bytes_to_hex(id);
  g_autofree char *name = g_strdup_printf(".build-id/%.2s/%s%s", hex, hex + 2, suffix);
  add_in_debug_dirs(candidates, search, name);
}

char *describe_other_build(const ElfFile *file) {
  g_autofree char *id = bytes_to_hex(file->build_id);
  return g_strdup_printf("%s is another build (%s%s)", file->path,
                         *id ? "its build-id is " : "it has no build-id", id);
}
