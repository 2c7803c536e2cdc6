#include "coreinspect/image/open_files.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "regular_file.h"

enum { CORES_KEPT_FOR = 8 };

struct OpenFiles {
  pthread_mutex_t lock;
  GHashTable *kept;
};

typedef struct {
  ElfFile *file;
  unsigned age;
} Kept;

static void kept_destroy(void *data) {
  elf_file_close(((Kept *)data)->file);
  g_free(data);
}

OpenFiles *open_files_create(void) {
  OpenFiles *files = g_new0(OpenFiles, 1);
  pthread_mutex_init(&files->lock, NULL);
  files->kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, kept_destroy);
  return files;
}

void open_files_destroy(OpenFiles *files) {
  g_hash_table_unref(files->kept);
  g_free(files);
}

static gboolean has_aged_out(void *key G_GNUC_UNUSED, void *kept, void *data G_GNUC_UNUSED) {
  return ++((Kept *)kept)->age > CORES_KEPT_FOR;
}

void open_files_age(OpenFiles *files) {
  g_hash_table_foreach_remove(files->kept, has_aged_out, NULL);
}

ElfFile *open_files_get(OpenFiles *files, const char *root, const char *path, GError **error) {
  int fd = files ? regular_file_open(root, path, NULL) : -1;
  struct stat status;
  bool is_known = fd >= 0 && fstat(fd, &status) == 0;
  if (fd >= 0) close(fd);
  if (!is_known) return elf_file_open(root, path, error);
  g_autofree char *key = g_strdup_printf("%lu %lu %ld.%ld %s", status.st_dev, status.st_ino,
                                         status.st_ctim.tv_sec, status.st_ctim.tv_nsec, path);
  pthread_mutex_lock(&files->lock);
  Kept *kept = g_hash_table_lookup(files->kept, key);
  /* Two modules must not share one handle, since different threads may use them. */
  ElfFile *file = kept && !kept->file->extra_owners ? kept->file : elf_file_open(root, path, error);
  if (file && (!kept || file == kept->file)) {
    if (!kept) g_hash_table_insert(files->kept, g_steal_pointer(&key), kept = g_new(Kept, 1));
    *kept = (Kept){file, .age = 0};
    file->extra_owners++;
  }
  pthread_mutex_unlock(&files->lock);
  return file;
}
