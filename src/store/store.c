/* Decides what is kept. A crash whose last file goes is counted instead. */
#include <errno.h>
#include <unistd.h>

#include "coreinspect/base/each.h"
#include "coreinspect/base/error.h"
#include "folder.h"

enum { REPORTS_PER_SIGNATURE = 100 };

typedef struct {
  const StoreOptions *options;
  Folder folder;
  GPtrArray *entries; /* the last is the new one */
  Entry *added;
} Store;

static uint64_t size_of_kind(const Store *store, FileKind kind) {
  uint64_t size = 0;
  FOR_EACH_POINTER (const Entry, entry, store->entries) size += entry->sizes[kind];
  return size;
}

static uint64_t size_of_entry(const Entry *entry) {
  return entry->sizes[FILE_REPORT] + entry->sizes[FILE_SMALL_CORE] + entry->sizes[FILE_WHOLE_CORE];
}

static uint64_t size_of_all(const Store *store) {
  uint64_t size = folder_size_of_counts(&store->folder);
  FOR_EACH_POINTER (const Entry, entry, store->entries) size += size_of_entry(entry);
  return size;
}

/* Returns the room that it has made. A report goes only after its cores, which `batch` would count
 * in its place. */
static uint64_t remove_file(Store *store, Entry *entry, FileKind kind) {
  uint64_t freed = 0;
  for (FileKind core = FILE_KINDS - 1; kind == FILE_REPORT && core > kind; core--)
    if (entry->sizes[core]) freed += remove_file(store, entry, core);
  g_autofree char *name = entry_file_name(entry, kind);
  bool is_last = size_of_entry(entry) == entry->sizes[kind];
  g_autoptr(json_t) report = kind == FILE_REPORT ? folder_read_json(&store->folder, name) : NULL;
  if ((is_last && !folder_count(&store->folder, report)) ||
      unlinkat(store->folder.fd, name, 0) != 0)
    return freed;
  freed += entry->sizes[kind];
  entry->sizes[kind] = 0;
  return freed;
}

/* Of the new crash's signature, the first and the latest stay. */
static void thin_out(Store *store, FileKind kind, unsigned most) {
  g_autoptr(GPtrArray) same = g_ptr_array_new();
  FOR_EACH_POINTER (Entry, entry, store->entries)
    if (entry->sizes[kind] && strcmp(entry->signature, store->added->signature) == 0)
      g_ptr_array_add(same, entry);
  for (guint i = 0; i + most < same->len; i++)
    remove_file(store, same->pdata[i + (most > 1)], kind);
}

/* The oldest go first, but each signature's latest go last, so that a crash loop spares the rest.
 */
static uint64_t remove_oldest(Store *store, FileKind kind, uint64_t excess) {
  g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH_POINTER (Entry, entry, store->entries)
    if (entry->sizes[kind] || entry == store->added)
      g_hash_table_insert(latest, (void *)entry->signature, entry);
  for (int is_latest = false; is_latest <= true; is_latest++)
    FOR_EACH_POINTER (Entry, entry, store->entries)
      if (excess && entry->sizes[kind] && entry != store->added &&
          (g_hash_table_lookup(latest, entry->signature) == entry) == is_latest) {
        uint64_t freed = remove_file(store, entry, kind);
        excess -= MIN(excess, freed);
      }
  return excess;
}

/* A file pushes out only those of its own kind and larger ones, and none if that is not enough. */
static bool make_room(Store *store, FileKind kind, uint64_t size) {
  uint64_t used = size_of_all(store);
  uint64_t room = MIN(store->options->quota, used + folder_free_space(store->folder.path));
  if (kind == FILE_REPORT) room = store->options->quota;
  uint64_t excess = used + size - MIN(used + size, room);
  uint64_t removable = 0;
  for (FileKind other = kind; other < FILE_KINDS; other++)
    removable += size_of_kind(store, other) - store->added->sizes[other];
  for (int other = FILE_KINDS - 1; excess <= removable && other >= (int)kind; other--)
    excess = remove_oldest(store, other, excess);
  return !excess;
}

static void note_loss(GString *losses, const char *what, const char *reason) {
  g_string_append_printf(losses, "%s%s is not kept: %s", losses->len ? "; " : "", what, reason);
}

static void add_file(Store *store, const Crash *crash, FileKind kind, GString *losses) {
  const GString *text = kind == FILE_REPORT ? crash->report : crash->small_core;
  const char *what = kind == FILE_REPORT ? "its report" : "its core";
  g_autofree char *name = entry_file_name(store->added, kind);
  if (!text) return;
  if (!make_room(store, kind, size_on_disk(text->len)))
    note_loss(losses, what, "there is no room within the quota, or on the disk");
  else if (folder_write(&store->folder, name, text, crash) ||
           (errno == ENOSPC && !remove_oldest(store, FILE_SMALL_CORE, text->len) &&
            folder_write(&store->folder, name, text, crash)))
    store->added->sizes[kind] = size_on_disk(text->len);
  else
    note_loss(losses, what, g_strerror(errno));
}

/* The compressed size is known only afterwards, so older cores are removed only once this one is
 * written. */
static void add_whole_core(Store *store, const Crash *crash, GString *losses) {
  g_autofree char *name = entry_file_name(store->added, FILE_WHOLE_CORE);
  uint64_t others = size_of_all(store) - size_of_kind(store, FILE_WHOLE_CORE);
  uint64_t most = MIN(store->options->quota - MIN(others, store->options->quota),
                      folder_free_space(store->folder.path));
  g_autoptr(GError) error = NULL;
  int fd = folder_begin_file(&store->folder);
  bool is_whole = fd >= 0 && crash->save_whole(crash->data, fd, most, &error);
  off_t size = is_whole ? lseek(fd, 0, SEEK_END) : 0;
  if (fd >= 0 && folder_end_file(&store->folder, fd, is_whole ? name : NULL, crash))
    store->added->sizes[FILE_WHOLE_CORE] = size_on_disk(size);
  else
    note_loss(losses, "its whole core", error ? error->message : g_strerror(errno));
  make_room(store, FILE_WHOLE_CORE, 0);
}

/* The report was written with the crashed process's rights, so its signature is checked before it
 * becomes part of a file's name. */
static const char *signature_of(const json_t *report) {
  const char *id = json_string_value(json_object_get(json_object_get(report, "signature"), "id"));
  return id && g_regex_match_simple("^v[0-9]{1,3}:[0-9a-f]{16}\\z", id, 0, 0) ? id : NO_SIGNATURE;
}

static char *add_crash(Store *store, const Crash *crash, GError **error) {
  g_autoptr(json_t) report =
      crash->report ? json_loadb(crash->report->str, crash->report->len, 0, NULL) : NULL;
  const char *program =
      json_string_value(json_object_get(json_object_get(report, "process"), "executable"));
  Crash named = *crash;
  if (program) named.program = program;
  g_ptr_array_add(store->entries, store->added = entry_create(&named, signature_of(report)));
  g_autoptr(GString) losses = g_string_new(NULL);
  unsigned cores = store->options->cores_per_signature;
  add_file(store, crash, FILE_REPORT, losses);
  if (cores) add_file(store, crash, FILE_SMALL_CORE, losses);
  if (cores && crash->save_whole) add_whole_core(store, crash, losses);
  for (int kind = FILE_KINDS - 1; kind >= 0; kind--)
    if (store->added->sizes[kind])
      thin_out(store, kind, kind == FILE_REPORT ? MAX(cores, REPORTS_PER_SIGNATURE) : cores);

  FileKind first = FILE_REPORT;
  while (first < FILE_KINDS && !store->added->sizes[first]) first++;
  bool is_counted = first < FILE_KINDS || folder_count(&store->folder, report);
  if (!is_counted) note_loss(losses, "its count", g_strerror(errno));
  if (losses->len)
    (void)fail(error, "%s (pid %d) crashed with the signature %s, but %s", named.program,
               crash->pid, signature_of(report), losses->str);
  if (!is_counted) return NULL;
  g_autofree char *name = first < FILE_KINDS ? entry_file_name(store->added, first) : NULL;
  g_autofree char *path = g_build_filename(store->folder.path, name, NULL);
  return g_strdup_printf("%s (pid %d) crashed; see %s", named.program, crash->pid, path);
}

/* Without the lock, for which the process should not wait. */
uint64_t store_room(const StoreOptions *options) {
  g_mkdir_with_parents(options->path, 0755);
  return MIN(options->quota, folder_free_space(options->path));
}

char *store_add(const StoreOptions *options, const Crash *crash, GError **error) {
  g_auto(Folder) folder;
  if (!folder_open(&folder, options->path, error)) return NULL;
  g_autoptr(GPtrArray) entries = entries_read(folder.fd);
  return add_crash(&(Store){options, folder, entries, NULL}, crash, error);
}
