#include "coreinspect/capture/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/procfs.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include "coreinspect/base/error.h"
#include "coreinspect/base/sparse.h"
#include "coreinspect/capture/live_memory.h"
#include "regions.h"

struct Snapshot {
  LiveProcess *live;
  const Arch *arch;
  GArray *earlier_regions;
};

static const Platform HOST = {sizeof(void *), G_BYTE_ORDER == G_BIG_ENDIAN};

Snapshot *snapshot_prepare(LiveProcess *live, GError **error) {
  ElfW(Ehdr) program = {0};
  int executable = openat(live->folder, "exe", O_RDONLY | O_CLOEXEC);
  if (executable < 0 || read(executable, &program, sizeof program) < 0)
    (void)fail(error, "cannot read the program of process %d: %s", live->pid, g_strerror(errno));
  else if (!arch_find(program.e_machine, HOST))
    (void)fail(error, "process %d runs code for %s, which cannot be captured here", live->pid,
               arch_machine_name(program.e_machine));
  if (executable >= 0) close(executable);
  Snapshot snapshot = {live, arch_find(program.e_machine, HOST), NULL};
  if (!snapshot.arch) return NULL;
  snapshot.earlier_regions = regions_read(live, NULL);
  return g_memdup2(&snapshot, sizeof snapshot);
}

void snapshot_destroy(Snapshot *snapshot) {
  g_array_unref(snapshot->earlier_regions);
  g_free(snapshot);
}

static void add_register_note(GString *notes, pid_t tid, const char *owner, uint32_t type) {
  uint8_t registers[1024];
  struct iovec buffer = {registers, sizeof registers};
  if (type && ptrace(PTRACE_GETREGSET, tid, (void *)(uintptr_t)type, &buffer) == 0)
    note_append(notes, HOST, owner, type, bytes_of(registers, buffer.iov_len));
}

static void add_thread_notes(GString *notes, const Snapshot *snapshot, pid_t tid, int signal) {
  struct elf_prstatus status;
  memset(&status, 0, sizeof status);
  status.pr_info.si_signo = status.pr_cursig = (short)signal;
  status.pr_pid = live_process_thread(snapshot->live, tid)->tid;
  struct iovec registers = {&status.pr_reg, sizeof status.pr_reg};
  if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &registers) != 0) return;
  note_append(notes, HOST, "CORE", NT_PRSTATUS, bytes_of(&status, sizeof status));
  add_register_note(notes, tid, "CORE", NT_FPREGSET);
  add_register_note(notes, tid, "LINUX", snapshot->arch->thread_pointer_note);
  add_register_note(notes, tid, "LINUX", snapshot->arch->signature_mask_note);
}

static void add_process_notes(GString *notes, LiveProcess *live) {
  struct elf_prpsinfo info;
  memset(&info, 0, sizeof info);
  info.pr_pid = live_process_inner_pid(live);
  gsize size = 0;
  g_autofree char *words = live_process_read(live, "cmdline", &size);
  g_strlcpy(info.pr_fname, live_process_thread(live, live->pid)->name, sizeof info.pr_fname);
  for (gsize i = 0; words && i < MIN(size, sizeof info.pr_psargs - 1); i++)
    info.pr_psargs[i] = words[i] ? words[i] : ' ';
  note_append(notes, HOST, "CORE", NT_PRPSINFO, bytes_of(&info, sizeof info));
  note_append(notes, HOST, "CORE", NT_AUXV, bytes_of_shared(live->auxv));
}

static void add_file_note(GString *notes, const GArray *regions) {
  g_autoptr(GByteArray) table = g_byte_array_new();
  g_autoptr(GByteArray) paths = g_byte_array_new();
  uintptr_t page_size = getpagesize();
  uintptr_t head[] = {0, page_size};
  FOR_EACH_ELEMENT (const Region, region, regions) {
    if (!region_is_of_file(region)) continue;
    uintptr_t entry[] = {region->range.start, region->range.end, region->file_offset / page_size};
    g_byte_array_append(table, (const guint8 *)entry, sizeof entry);
    g_byte_array_append(paths, (const guint8 *)region->path, strlen(region->path) + 1);
    head[0]++;
  }
  g_byte_array_prepend(table, (const guint8 *)head, sizeof head);
  g_byte_array_append(table, paths->data, paths->len);
  note_append(notes, HOST, "CORE", NT_FILE, bytes_of(table->data, table->len));
}

/* Returns the size of the core, whose regions follow the head in their order. A crash is written as
 * the kernel would write it, so that the same run gives the same report. */
static uint64_t append_head(GString *head, const Snapshot *snapshot, const GArray *regions,
                            const GArray *threads, const siginfo_t *signal) {
  g_autoptr(GString) notes = g_string_new(NULL);
  int number = signal ? signal->si_signo : 0;
  if (threads->len) add_thread_notes(notes, snapshot, g_array_index(threads, pid_t, 0), number);
  if (signal) note_append(notes, HOST, "CORE", NT_SIGINFO, bytes_of(signal, sizeof *signal));
  add_process_notes(notes, snapshot->live);
  add_file_note(notes, regions);
  for (guint i = 1; i < threads->len; i++)
    add_thread_notes(notes, snapshot, g_array_index(threads, pid_t, i), number);
  if (!signal) live_process_append_facts(snapshot->live, HOST, notes);
  g_autoptr(GArray) loads = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
  FOR_EACH_ELEMENT (const Region, region, regions) {
    GElf_Phdr load = {PT_LOAD, region->flags, .p_vaddr = region->range.start,
                      .p_filesz = region_dumped_size(region),
                      .p_memsz = region->range.end - region->range.start};
    g_array_append_val(loads, load);
  }
  return core_head_append(head, snapshot->arch, 0, notes, loads, getpagesize());
}

Core *snapshot_open_core(Snapshot *snapshot, const GArray *threads, GError **error) {
  g_autoptr(GArray) regions = regions_read(snapshot->live, snapshot->earlier_regions);
  GString *head = g_string_new(NULL);
  uint64_t size = append_head(head, snapshot, regions, threads, NULL);
  return live_core_open(snapshot->live, head, size, error);
}

bool snapshot_write_whole(Snapshot *snapshot, const GArray *threads, const siginfo_t *signal,
                          int fd, GError **error) {
  g_autoptr(GArray) regions = regions_read(snapshot->live, NULL);
  regions_exclude_unknown(snapshot->live, regions);
  g_autoptr(GString) head = g_string_new(NULL);
  uint64_t size = append_head(head, snapshot, regions, threads, signal);
  uint64_t offset = head->len;
  bool is_written = ftruncate(fd, 0) == 0 && write_sparse(fd, bytes_of_string(head), 0);
  FOR_EACH_ELEMENT (const Region, region, regions) {
    is_written = is_written && region_copy(snapshot->live, region, fd, offset);
    offset += region_dumped_size(region);
  }
  if (!is_written || ftruncate(fd, (off_t)size) != 0)
    return fail(error, "cannot write the core: %s", g_strerror(errno));
  return live_process_is_there(snapshot->live) ||
         fail(error, "process %d ended while its core was written", snapshot->live->pid);
}
