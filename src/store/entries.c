#include "entries.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "coreinspect/base/text.h"

static const char *const suffixes[FILE_KINDS] = {".json", ".core", ".core.zst"};

enum { LONGEST_PROGRAM = 64, BLOCK = 4096 };

static Entry *entry_with_stem(char *stem) {
  Entry *entry = g_new0(Entry, 1);
  entry->stem = stem;
  entry->signature = strrchr(stem, '-');
  return entry;
}

/* The process chose its own name, which must not become a path or an option. */
Entry *entry_create(const Crash *crash, const char *signature) {
  g_autoptr(GDateTime) now = g_date_time_new_now_utc();
  g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%S.%fZ");
  g_autofree char *program = g_strndup(*crash->program ? crash->program : "_", LONGEST_PROGRAM);
  g_autofree char *id = g_strdelimit(g_strdup(signature), ":", '_');
  g_strcanon(program, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+.-", '_');
  return entry_with_stem(g_strdup_printf("%s-%s-%d-%s", time, program, crash->pid, id));
}

static void entry_destroy(Entry *entry) {
  g_free(entry->stem);
  g_free(entry);
}

char *entry_file_name(const Entry *entry, FileKind kind) {
  return g_strconcat(entry->stem, suffixes[kind], NULL);
}

uint64_t size_on_disk(uint64_t size) { return MAX((size + BLOCK - 1) / BLOCK, 1) * BLOCK; }

/* The stem, which the caller frees; NULL for a name that is not the store's. */
static char *split_name(const char *name, FileKind *kind) {
  for (*kind = 0; *kind < FILE_KINDS; ++*kind) {
    if (!g_str_has_suffix(name, suffixes[*kind])) continue;
    g_autofree char *stem = g_strndup(name, strlen(name) - strlen(suffixes[*kind]));
    if (g_pattern_match_simple("????????T??????.??????Z-*-*-v*_????????????????", stem))
      return g_steal_pointer(&stem);
  }
  return NULL;
}

static int compare_age(const void *a, const void *b) {
  return strcmp((*(Entry *const *)a)->stem, (*(Entry *const *)b)->stem);
}

GPtrArray *entries_read(int folder) {
  GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_destroy);
  g_autoptr(GHashTable) by_stem = g_hash_table_new(g_str_hash, g_str_equal);
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", folder);
  g_autoptr(GDir) names = g_dir_open(path, 0, NULL);
  for (const char *name; names && (name = g_dir_read_name(names));) {
    FileKind kind = FILE_REPORT;
    struct stat file;
    g_autofree char *stem = split_name(name, &kind);
    if (!stem || fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(file.st_mode))
      continue;
    Entry *entry = g_hash_table_lookup(by_stem, stem);
    if (!entry) g_ptr_array_add(entries, entry = entry_with_stem(g_steal_pointer(&stem)));
    g_hash_table_insert(by_stem, entry->stem, entry);
    entry->sizes[kind] = size_on_disk(file.st_size);
  }
  g_ptr_array_sort(entries, compare_age);
  return entries;
}

bool store_file_is_spare(const char *path) {
  FileKind kind = FILE_REPORT;
  g_autofree char *stem = split_name(path_basename(path), &kind);
  for (FileKind better = 0; stem && better < kind; better++) {
    g_autofree char *other = g_strdup_printf("%.*s%s", (int)(strlen(path) - strlen(suffixes[kind])),
                                             path, suffixes[better]);
    if (g_file_test(other, G_FILE_TEST_EXISTS)) return true;
  }
  return false;
}
