#include "coreinspect/capture/live_process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coreinspect/image/module.h"
#include "coreinspect/image/root.h"

static char *read_file(const char *path, gsize *size) {
  char *text = NULL;
  g_file_get_contents(path, &text, size, NULL);
  return text;
}

char *read_proc_file(pid_t tid, const char *name, gsize *size) {
  g_autofree char *path = g_strdup_printf("/proc/%d/%s", tid, name);
  return read_file(path, size);
}

char *live_process_read(const LiveProcess *live, const char *name, gsize *size) {
  g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/%s", live->folder, name);
  return read_file(path, size);
}

/* The first line is the name, whose line breaks the kernel escapes, so it cannot forge a field. */
const char *status_field(const char *status, const char *name) {
  g_autofree char *label = g_strconcat("\n", name, ":", NULL);
  const char *line = status ? strstr(status, label) : NULL;
  return line ? line + strlen(label) + strspn(line + strlen(label), " \t") : "";
}

uint64_t status_number(const char *status, const char *name, unsigned base) {
  return g_ascii_strtoull(status_field(status, name), NULL, base);
}

/* The last of a line of ids is that in the innermost namespace. */
static pid_t innermost_id(const char *status, const char *name, pid_t outer) {
  const char *line = status_field(status, name);
  const char *last = line + strcspn(line, "\n");
  while (last > line && g_ascii_isdigit(last[-1])) last--;
  return *line ? (pid_t)g_ascii_strtoll(last, NULL, 10) : outer;
}

pid_t live_process_inner_pid(const LiveProcess *live) {
  return innermost_id(live->status, "NStgid", live->pid);
}

/* Where nothing is mapped, a read fails. Once the memory is gone, it gives nothing instead. */
bool live_process_is_there(const LiveProcess *live) {
  char byte = 0;
  return pread(live->memory, &byte, 1, 0) != 0;
}

/* Only a main thread stays listed after its end. */
GArray *process_list_threads(pid_t pid) {
  GArray *threads = g_array_new(FALSE, FALSE, sizeof(pid_t));
  g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
  g_autofree char *status = read_proc_file(pid, "status", NULL);
  g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
  for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
    pid_t tid = (pid_t)g_ascii_strtoll(name, NULL, 10);
    if (tid != pid || *status_field(status, "State") != 'Z') g_array_append_val(threads, tid);
  }
  return threads;
}

static void thread_facts_free(void *thread) {
  g_free(((ThreadFacts *)thread)->name);
  g_free(thread);
}

ThreadFacts *live_process_thread(LiveProcess *live, pid_t tid) {
  ThreadFacts *thread = g_hash_table_lookup(live->threads, GINT_TO_POINTER(tid));
  if (thread) return thread;
  bool is_nested = live_process_inner_pid(live) != live->pid;
  g_autofree char *status = is_nested ? read_proc_file(tid, "status", NULL) : NULL;
  g_autofree char *name = read_proc_file(tid, "comm", NULL);
  thread = g_new0(ThreadFacts, 1);
  thread->tid = innermost_id(status, "NSpid", tid);
  thread->name = name && *name ? g_strndup(name, strlen(name) - 1) : g_strdup("");
  g_hash_table_insert(live->threads, GINT_TO_POINTER(tid), thread);
  return thread;
}

/* Each line is "NUMBER:CONTROLLERS:PATH". The unified hierarchy comes last, and may be unused. */
static char *read_cgroup(const LiveProcess *live) {
  g_autofree char *text = live_process_read(live, "cgroup", NULL);
  const char *chosen = "";
  for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
    const char *path = strstr(line, ":/");
    if (path && (path[2] || !*chosen)) chosen = path + 1;
  }
  return g_strdup(chosen);
}

static void read_facts(LiveProcess *live) {
  gsize size = 0;
  char *auxv = live_process_read(live, "auxv", &size);
  g_autofree char *limits = live_process_read(live, "limits", NULL);
  struct stat theirs;
  struct stat ours;
  live->auxv = g_bytes_new_take(auxv, size);
  live->cgroup = read_cgroup(live);
  live->forbids_cores = limits && g_regex_match_simple("Max core file size +0 +0 ", limits, 0, 0);
  live->has_our_users = fstatat(live->folder, "ns/user", &theirs, 0) == 0 &&
                        stat("/proc/self/ns/user", &ours) == 0 && theirs.st_ino == ours.st_ino;
  live->memory_owner = fstat(live->memory, &theirs) == 0 ? theirs.st_uid : 0;
}

LiveProcess *live_process_open(pid_t pid, GError **error) {
  g_autoptr(GArray) threads = process_list_threads(pid);
  g_autoptr(LiveProcess) live = g_new0(LiveProcess, 1);
  pid_t tid = threads->len ? g_array_index(threads, pid_t, 0) : pid;
  g_autofree char *folder = g_strdup_printf("/proc/%d", tid);
  live->threads = g_hash_table_new_full(NULL, NULL, NULL, thread_facts_free);
  live->root = g_build_filename(folder, "root", NULL);
  live->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
  live->memory = live->folder < 0 ? -1 : openat(live->folder, "mem", O_RDONLY | O_CLOEXEC);
  int reason = live->memory < 0 ? errno : ESRCH;
  live->status = live_process_read(live, "status", NULL);
  live->pid = (pid_t)status_number(live->status, "Tgid", 10);
  if (live->memory < 0 || !*status_field(live->status, "VmRSS")) {
    process_refusal(pid, reason, error);
    return NULL;
  }
  read_facts(live);
  FOR_EACH_ELEMENT (const pid_t, thread, threads) live_process_thread(live, *thread);
  return g_steal_pointer(&live);
}

void live_process_close(LiveProcess *live) {
  if (live->folder >= 0) close(live->folder);
  if (live->memory >= 0) close(live->memory);
  g_hash_table_unref(live->threads);
  g_clear_pointer(&live->auxv, g_bytes_unref);
  g_free(live->cgroup);
  g_free(live->status);
  g_free(live->root);
  g_free(live);
}

void live_process_append_facts(const LiveProcess *live, Platform platform, GString *notes) {
  g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(ThreadFacts));
  GHashTableIter all;
  g_hash_table_iter_init(&all, live->threads);
  for (void *thread; g_hash_table_iter_next(&all, NULL, &thread);)
    g_array_append_vals(threads, thread, 1);
  LiveFacts facts = {g_get_real_time() / G_USEC_PER_SEC,
                     status_number(live->status, "VmRSS", 10) << 10, live->pid, live->cgroup};
  live_facts_append(notes, platform, &facts, threads);
}

int live_process_open_mapped(const LiveProcess *live, Range mapping, int flags) {
  g_autofree char *name = g_strdup_printf(
      "map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", mapping.start, mapping.end);
  return openat(live->folder, name, flags | O_NONBLOCK | O_CLOEXEC);
}

void live_process_hold_files(const LiveProcess *live, const Core *core) {
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  FOR_EACH_ELEMENT (const Mapping, mapping, core->mappings) {
    const Segment *segment = core_segment_at(core, mapping->range.start);
    if (segment && !(segment->flags & PF_X)) continue;
    g_autofree char *path = path_of_mapped_file(mapping->path);
    bool is_program = range_contains(mapping->range, core_auxv(core, AT_ENTRY));
    int fd = is_program ? openat(live->folder, "exe", O_PATH | O_CLOEXEC)
                        : live_process_open_mapped(live, mapping->range, O_PATH);
    if (fd >= 0) root_hold_file(path, fd);
  }
}
