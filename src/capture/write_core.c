#include "coreinspect/capture/write_core.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/procfs.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include "coreinspect/base/each.h"
#include "coreinspect/base/error.h"

enum { PAGES_AT_ONCE = 512 };

typedef struct {
  ElfW(Phdr) header;
  uint64_t file_offset;
  const char *path;
  bool is_shared, is_modified, is_excluded;
} Region;

typedef struct {
  int memory, page_map, core;
  uint64_t page_size;
  uint8_t *buffer;
} Copier;

char *read_proc_file(pid_t tid, const char *name, gsize *size) {
  g_autofree char *path = g_strdup_printf("/proc/%d/%s", tid, name);
  char *text = NULL;
  g_file_get_contents(path, &text, size, NULL);
  return text;
}

static int open_proc_file(pid_t tid, const char *name) {
  g_autofree char *path = g_strdup_printf("/proc/%d/%s", tid, name);
  return open(path, O_RDONLY | O_CLOEXEC);
}

/* "START-END rwxp OFFSET DEVICE INODE   PATH" */
static Region read_region(char *line) {
  char *at = line;
  uint64_t start = g_ascii_strtoull(at, &at, 16);
  uint64_t end = g_ascii_strtoull(at + 1, &at, 16);
  Region region = {{.p_type = PT_LOAD, .p_vaddr = start, .p_memsz = end - start},
                   .is_shared = at[4] == 's'};
  region.header.p_flags =
      (at[1] == 'r' ? PF_R : 0) | (at[2] == 'w' ? PF_W : 0) | (at[3] == 'x' ? PF_X : 0);
  region.file_offset = g_ascii_strtoull(at + sizeof "rwxp", &at, 16);
  region.path = at + strcspn(at, "/[");
  return region;
}

/* The regions point into `smaps`, which is cut into lines. */
static GArray *read_regions(char *smaps) {
  GArray *regions = g_array_new(FALSE, FALSE, sizeof(Region));
  for (char *line; (line = strsep(&smaps, "\n"));) {
    size_t digits = strspn(line, "0123456789abcdef");
    Region *last = regions->len ? &g_array_index(regions, Region, regions->len - 1) : NULL;
    if (digits && line[digits] == '-') {
      Region region = read_region(line);
      g_array_append_val(regions, region);
    } else if (last && (g_str_has_prefix(line, "Anonymous:") || g_str_has_prefix(line, "Swap:"))) {
      last->is_modified |= g_ascii_strtoull(strchr(line, ':') + 1, NULL, 10) > 0;
    } else if (last && g_str_has_prefix(line, "VmFlags:")) {
      last->is_excluded = strstr(line, " dd") || strstr(line, " io");
    }
  }
  return regions;
}

static bool is_of_file(const Region *region) { return *region->path == '/'; }

/* What no file would give back, and the first page of each file for its build-id. */
static uint64_t size_to_dump(const Region *region, uint64_t page_size) {
  if (strcmp(region->path, "[vdso]") == 0) return region->header.p_memsz;
  if (region->is_excluded || !(region->header.p_flags & PF_R)) return 0;
  bool is_unlinked = g_str_has_suffix(region->path, " (deleted)");
  if (region->is_shared) return is_unlinked || !is_of_file(region) ? region->header.p_memsz : 0;
  if (region->is_modified || region->header.p_flags & PF_W) return region->header.p_memsz;
  return is_of_file(region) && region->file_offset == 0 ? page_size : 0;
}

static void add_note(GByteArray *notes, const char *owner, uint32_t type, const void *data,
                     size_t size) {
  static const guint8 padding[4] = {0};
  ElfW(Nhdr) header = {strlen(owner) + 1, size, type};
  g_byte_array_append(notes, (const guint8 *)&header, sizeof header);
  g_byte_array_append(notes, (const guint8 *)owner, header.n_namesz);
  g_byte_array_append(notes, padding, -notes->len % 4);
  g_byte_array_append(notes, data, size);
  g_byte_array_append(notes, padding, -notes->len % 4);
}

static void add_register_note(GByteArray *notes, pid_t tid, const char *owner, uint32_t type) {
  uint8_t registers[1024];
  struct iovec buffer = {registers, sizeof registers};
  if (ptrace(PTRACE_GETREGSET, tid, (void *)(uintptr_t)type, &buffer) == 0)
    add_note(notes, owner, type, registers, buffer.iov_len);
}

static bool add_thread_notes(GByteArray *notes, pid_t tid, int signal_number) {
  struct elf_prstatus status;
  memset(&status, 0, sizeof status);
  status.pr_info.si_signo = status.pr_cursig = (short)signal_number;
  status.pr_pid = tid;
  struct iovec registers = {&status.pr_reg, sizeof status.pr_reg};
  if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &registers) != 0) return false;
  add_note(notes, "CORE", NT_PRSTATUS, &status, sizeof status);
  add_register_note(notes, tid, "CORE", NT_FPREGSET);
  /* Other CPUs refuse these. */
  add_register_note(notes, tid, "LINUX", NT_ARM_TLS);
  add_register_note(notes, tid, "LINUX", NT_ARM_PAC_MASK);
  return true;
}

static void add_process_notes(GByteArray *notes, pid_t pid, pid_t tid) {
  struct elf_prpsinfo info;
  memset(&info, 0, sizeof info);
  info.pr_pid = pid;
  gsize size = 0;
  g_autofree char *name = read_proc_file(pid, "comm", NULL);
  g_autofree char *words = read_proc_file(tid, "cmdline", &size);
  if (name) g_strlcpy(info.pr_fname, g_strchomp(name), sizeof info.pr_fname);
  for (gsize i = 0; words && i < MIN(size, sizeof info.pr_psargs - 1); i++)
    info.pr_psargs[i] = words[i] ? words[i] : ' ';
  add_note(notes, "CORE", NT_PRPSINFO, &info, sizeof info);
  g_autofree char *auxv = read_proc_file(tid, "auxv", &size);
  if (auxv) add_note(notes, "CORE", NT_AUXV, auxv, size);
}

static void add_file_note(GByteArray *notes, const GArray *regions, uint64_t page_size) {
  g_autoptr(GByteArray) table = g_byte_array_new();
  g_autoptr(GByteArray) paths = g_byte_array_new();
  uint64_t head[] = {0, page_size};
  FOR_EACH_ELEMENT (const Region, region, regions) {
    if (!is_of_file(region)) continue;
    uint64_t start = region->header.p_vaddr;
    uint64_t entry[] = {start, start + region->header.p_memsz, region->file_offset / page_size};
    g_byte_array_append(table, (const guint8 *)entry, sizeof entry);
    g_byte_array_append(paths, (const guint8 *)region->path, strlen(region->path) + 1);
    head[0]++;
  }
  g_byte_array_prepend(table, (const guint8 *)head, sizeof head);
  g_byte_array_append(table, paths->data, paths->len);
  add_note(notes, "CORE", NT_FILE, table->data, table->len);
}

static bool write_at(int fd, const void *data, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    ssize_t written = pwrite(fd, (const uint8_t *)data + done, size - done, (off_t)(offset + done));
    if (written <= 0) return false;
    done += written;
  }
  return true;
}

/* Anonymous pages that were never touched stay holes, so large reservations cost little. */
static bool copy_region(const Copier *copier, const Region *region) {
  const uint64_t present_or_swapped = 3ULL << 62;
  uint64_t page_size = copier->page_size;
  uint64_t page_count = region->header.p_filesz / page_size;
  bool is_anonymous = !is_of_file(region) && !region->is_shared && region->header.p_flags & PF_W;
  if (is_anonymous && !region->is_modified) return true;
  for (uint64_t first = 0; first < page_count; first += PAGES_AT_ONCE) {
    uint64_t address = region->header.p_vaddr + first * page_size;
    size_t count = MIN(page_count - first, PAGES_AT_ONCE);
    uint64_t states[PAGES_AT_ONCE];
    if (!is_anonymous ||
        pread(copier->page_map, states, count * sizeof *states,
              (off_t)(address / page_size * sizeof *states)) != (ssize_t)(count * sizeof *states))
      memset(states, 0xff, sizeof states);
    for (size_t start = 0, end = 0; start < count; start = end + 1) {
      for (end = start; end < count && states[end] & present_or_swapped;) end++;
      if (end == start) continue;
      /* Reading stops short at a page beyond the end of a mapped file. */
      ssize_t size = pread(copier->memory, copier->buffer, (end - start) * page_size,
                           (off_t)(address + start * page_size));
      if (size > 0 && !write_at(copier->core, copier->buffer, size,
                                region->header.p_offset + (first + start) * page_size))
        return false;
    }
  }
  return true;
}

static bool write_contents(const Copier *copier, pid_t tid, GArray *regions,
                           const GByteArray *notes) {
  ElfW(Ehdr) program;
  int executable = open_proc_file(tid, "exe");
  bool is_read = executable >= 0 && read(executable, &program, sizeof program) == sizeof program;
  if (executable >= 0) close(executable);
  if (!is_read) return false;
  ElfW(Ehdr) header = {.e_type = ET_CORE,
                       .e_machine = program.e_machine,
                       .e_version = EV_CURRENT,
                       .e_phoff = sizeof header,
                       .e_ehsize = sizeof header,
                       .e_phentsize = sizeof(ElfW(Phdr)),
                       .e_phnum = regions->len + 1};
  memcpy(header.e_ident, program.e_ident, EI_OSABI);
  ElfW(Phdr) note = {.p_type = PT_NOTE,
                     .p_offset = sizeof header + header.e_phnum * sizeof note,
                     .p_filesz = notes->len,
                     .p_align = 4};
  if (!write_at(copier->core, &header, sizeof header, 0) ||
      !write_at(copier->core, &note, sizeof note, header.e_phoff) ||
      !write_at(copier->core, notes->data, notes->len, note.p_offset))
    return false;
  uint64_t end = (note.p_offset + notes->len + copier->page_size - 1) & -copier->page_size;
  for (guint i = 0; i < regions->len; i++) {
    Region *region = &g_array_index(regions, Region, i);
    region->header.p_offset = end;
    region->header.p_align = copier->page_size;
    end += region->header.p_filesz = size_to_dump(region, copier->page_size);
    if (!write_at(copier->core, &region->header, sizeof note,
                  header.e_phoff + (i + 1) * sizeof note) ||
        !copy_region(copier, region))
      return false;
  }
  return ftruncate(copier->core, (off_t)end) == 0;
}

bool write_core(const char *path, pid_t pid, const GArray *threads, const siginfo_t *signal,
                GError **error) {
  pid_t tid = g_array_index(threads, pid_t, 0);
  uint64_t page_size = sysconf(_SC_PAGESIZE);
  g_autofree char *smaps = read_proc_file(tid, "smaps", NULL);
  g_autoptr(GByteArray) notes = g_byte_array_new();
  if (!smaps || !add_thread_notes(notes, tid, signal->si_signo))
    return fail(error, "cannot read the crashed program through ptrace and /proc");
  g_autoptr(GArray) regions = read_regions(smaps);
  if (regions->len + 1 >= PN_XNUM)
    return fail(error, "the program has more than %d mappings", PN_XNUM - 2);
  add_note(notes, "CORE", NT_SIGINFO, signal, sizeof *signal);
  add_process_notes(notes, pid, tid);
  add_file_note(notes, regions, page_size);
  for (guint i = 1; i < threads->len; i++)
    add_thread_notes(notes, g_array_index(threads, pid_t, i), signal->si_signo);

  g_autofree uint8_t *buffer = g_malloc(PAGES_AT_ONCE * page_size);
  Copier copier = {
      .page_map = open_proc_file(tid, "pagemap"), .page_size = page_size, .buffer = buffer};
  copier.memory = open_proc_file(tid, "mem");
  copier.core = copier.memory < 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  bool is_written = (copier.core >= 0 && write_contents(&copier, tid, regions, notes)) ||
                    fail(error, "cannot write the core %s: %s", path, g_strerror(errno));
  const int files[] = {copier.memory, copier.page_map, copier.core};
  for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
    if (files[i] >= 0) close(files[i]);
  return is_written;
}
