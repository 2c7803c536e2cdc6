#include "coreinspect/source/tree.h"

#include "coreinspect/base/text.h"
#include "fit.h"

struct SourceTree {
  char **roots;
  void (*on_misfit)(void *data, const char *message);
  void *data;
  GHashTable *files; /* SourceFile or NULL, by the path in the core */
};

typedef struct {
  GMappedFile *mapped;
  SourceText text; /* read on first use */
  bool is_reported;
} SourceFile;

static void source_file_destroy(void *data) {
  g_autofree SourceFile *file = data;
  if (file) g_mapped_file_unref(file->mapped);
  if (file && file->text.text) source_text_clear(&file->text);
}

SourceTree *source_tree_create(char **roots, void (*on_misfit)(void *data, const char *message),
                               void *data) {
  GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_file_destroy);
  return g_memdup2(&(SourceTree){roots, on_misfit, data, files}, sizeof(SourceTree));
}

void source_tree_destroy(SourceTree *tree) {
  g_hash_table_unref(tree->files);
  g_free(tree);
}

/* Builds move, so the longest ending of the path that exists under a root wins. */
static SourceFile *find_file(SourceTree *tree, const char *path) {
  void *known = NULL;
  if (!tree->roots || g_hash_table_lookup_extended(tree->files, path, NULL, &known)) return known;
  g_autofree char *plain = g_canonicalize_filename(path, "/");
  GMappedFile *found = NULL;
  for (const char *ending = plain; ending && !found; ending = strchr(ending + 1, '/'))
    for (char **root = tree->roots; *root && !found; root++)
      found = source_file_open(*root, ending);
  SourceFile *file = found ? g_memdup2(&(SourceFile){.mapped = found}, sizeof *file) : NULL;
  g_hash_table_insert(tree->files, g_strdup(path), file);
  return file;
}

const SourceText *source_tree_text(SourceTree *tree, const char *path) {
  SourceFile *file = find_file(tree, path);
  if (file && !file->text.text)
    file->text = source_text_read(bytes_of_mapping(file->mapped), false);
  return file ? &file->text : NULL;
}

void source_tree_report(SourceTree *tree, const char *path, const char *misfit) {
  SourceFile *file = find_file(tree, path);
  g_autofree char *message =
      g_strdup_printf("the %s under --source-dir is not shown: it %s", path_basename(path), misfit);
  if (!file->is_reported) tree->on_misfit(tree->data, message);
  file->is_reported = true;
}

bool source_tree_check(SourceTree *tree, const SourceFrame *frame, const char *callee,
                       Bytes *file) {
  const SourceFile *found = find_file(tree, frame->file);
  *file = found ? bytes_of_mapping(found->mapped) : (Bytes){0};
  g_autofree char *misfit = found ? source_misfit(*file, frame, callee) : NULL;
  if (misfit) source_tree_report(tree, frame->file, misfit);
  return !misfit;
}
