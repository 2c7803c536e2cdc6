#include "coreinspect/image/core.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coreinspect/base/error.h"
#include "notes.h"
#include "regular_file.h"
#include "unpack.h"

static bool starts_with(Bytes bytes, const char *magic) {
  return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

static bool refuse_foreign_format(const Core *core, Bytes file, GError **error) {
  static const struct {
    const char *magic, *description;
  } formats[] = {
      {"MDMP", "a minidump; minidump-stackwalk reads those"},
      {"KDUMP", "a kernel dump; crash and drgn read those"},
      {"makedumpfile", "a kernel dump; crash and drgn read those"},
      {"#!", "a script"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (starts_with(file, formats[i].magic))
      return fail(error, "%s is not a core file: it is %s", core->path, formats[i].description);
  return fail(error, "%s is not a core file: it has no ELF header", core->path);
}

static bool read_header(Core *core, Bytes file, Elf64_Ehdr *header, GError **error) {
  if (!starts_with(file, ELFMAG)) return refuse_foreign_format(core, file, error);
  if (file.size < sizeof *header)
    return fail(error, "%s is truncated: it ends inside its ELF header", core->path);
  memcpy(header, file.data, sizeof *header);
  bool big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB;
  uint16_t type = big_endian ? GUINT16_FROM_BE(header->e_type) : header->e_type;
  uint16_t machine = big_endian ? GUINT16_FROM_BE(header->e_machine) : header->e_machine;
  if (type != ET_CORE)
    return fail(error, "%s is not a core file: it is %s", core->path,
                type == ET_REL ? "an object file" : "an executable or a library");
  core->arch = arch_for_machine(machine);
  bool is_32_bit = header->e_ident[EI_CLASS] != ELFCLASS64;
  if (!core->arch || big_endian || is_32_bit)
    return fail(error,
                "%s is a%s core for %s; only little-endian x86-64 and aarch64 cores are supported",
                core->path, is_32_bit ? " 32-bit" : "", arch_machine_name(machine));
  return header->e_phentsize == sizeof(Elf64_Phdr) ||
         fail(error, "%s is damaged: its segment table has entries of the wrong size", core->path);
}

static uint64_t count_segments(Bytes file, const Elf64_Ehdr *header) {
  if (header->e_phnum != PN_XNUM) return header->e_phnum;
  Bytes section = bytes_slice(file, header->e_shoff, sizeof(Elf64_Shdr));
  if (section.size == sizeof(Elf64_Shdr))
    return bytes_uint(section, offsetof(Elf64_Shdr, sh_info), 4);
  /* Truncation took the true count, but the kernel starts the notes where the table ends. */
  uint64_t notes = bytes_uint(file, header->e_phoff + offsetof(Elf64_Phdr, p_offset), WORD_SIZE);
  return (notes - header->e_phoff) / sizeof(Elf64_Phdr);
}

static void add_segment(Core *core, Bytes file, const Elf64_Phdr *header) {
  Bytes bytes = bytes_slice(file, header->p_offset, header->p_filesz);
  if (header->p_filesz)
    core->expected_size = MAX(core->expected_size, header->p_offset + header->p_filesz);
  if (header->p_type == PT_NOTE) core_read_notes(core, bytes);
  if (header->p_type != PT_LOAD || header->p_vaddr + header->p_memsz <= header->p_vaddr) return;
  Segment segment = {
      .range = {header->p_vaddr, header->p_vaddr + header->p_memsz},
      .bytes = bytes_slice(bytes, 0, header->p_memsz),
      .dumped = header->p_filesz,
      .flags = header->p_flags,
  };
  g_array_append_val(core->segments, segment);
}

static bool read_contents(Core *core, Bytes file, GError **error) {
  Elf64_Ehdr header = {0};
  if (!read_header(core, file, &header, error)) return false;
  uint64_t count = count_segments(file, &header);
  Cursor table = cursor_at(file, header.e_phoff);
  if (count > table.left / sizeof(Elf64_Phdr))
    return fail(error, "%s is truncated: it ends inside its segment table", core->path);
  core->size = core->expected_size = file.size;
  while (count--) {
    Elf64_Phdr segment;
    cursor_copy(&table, &segment, sizeof segment);
    add_segment(core, file, &segment);
  }
  ranges_sort(core->segments);
  ranges_sort(core->mappings);
  if (core->is_of_kernel)
    return fail(error,
                "%s is a kernel vmcore, not the core of a process; crash and drgn read those",
                core->path);
  if (core->threads->len) return true;
  if (core->expected_size == core->size) return fail(error, "%s holds no threads", core->path);
  return fail(error,
              "%s is truncated to %zu of %" G_GUINT64_FORMAT
              " bytes, and no thread's registers survive",
              core->path, file.size, core->expected_size);
}

Core *core_create(const char *path) {
  Core *core = g_new0(Core, 1);
  core->path = g_strdup(path);
  core->segments = g_array_new(FALSE, FALSE, sizeof(Segment));
  core->mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
  core->threads = g_array_new(FALSE, FALSE, sizeof(Thread));
  return core;
}

Core *core_from_bytes(const char *name, Bytes bytes, GError **error) {
  g_autoptr(Core) core = core_create(name);
  return read_contents(core, bytes, error) ? g_steal_pointer(&core) : NULL;
}

static bool is_packed(int fd) {
  static const char *const magics[] = {"\x28\xb5\x2f\xfd", "\x1f\x8b",         "\xfd\x37zXZ",
                                       "\x04\x22\x4d\x18", "\x02\x21\x4c\x18", "\x50\x2a\x4d\x18",
                                       "ProblemType:"};
  uint8_t start[16];
  ssize_t size = pread(fd, start, sizeof start, 0);
  for (size_t i = 0; i < G_N_ELEMENTS(magics) && size > 0; i++)
    if (starts_with((Bytes){start, size}, magics[i])) return true;
  return size <= 0;
}

/* A pipe that the user names is read; one that a core names never is. */
static int open_input(const char *path, GError **error) {
  struct stat status;
  if (strcmp(path, "-") == 0 && isatty(STDIN_FILENO))
    return fail(error, "standard input is a terminal, not a core") - 1;
  if (strcmp(path, "-") == 0) return dup(STDIN_FILENO);
  int fd =
      stat(path, &status) == 0 && S_ISFIFO(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  return fd >= 0 ? fd : regular_file_open(NULL, path, error);
}

Core *core_open(const char *path, UnpackProgress progress, GError **error) {
  const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
  int fd = open_input(path, error);
  if (fd >= 0 && is_packed(fd)) fd = unpack_core(fd, name, progress, error);
  if (fd < 0) return NULL;
  g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, error);
  close(fd);
  if (!mapped) return NULL;
  Bytes file = bytes_of_mapping(mapped);
  /* Reading ahead would fill the page cache with heap and holes that no stack needs. */
  madvise((void *)file.data, file.size, MADV_RANDOM);
  Core *core = core_from_bytes(name, file, error);
  if (core) core->file = g_steal_pointer(&mapped);
  return core;
}

Core *core_share(Core *core) {
  core->extra_owners++;
  return core;
}

void core_close(Core *core) {
  if (core->extra_owners--) return;
  g_array_unref(core->segments);
  g_array_unref(core->mappings);
  g_array_unref(core->threads);
  if (core->file) g_mapped_file_unref(core->file);
  g_free(core->command);
  g_free(core->command_line);
  g_free(core->path);
  g_free(core);
}

uint64_t core_auxv(const Core *core, uint64_t type) {
  for (Cursor entries = cursor_over(core->auxv); entries.left;) {
    uint64_t key = cursor_uint(&entries, WORD_SIZE);
    uint64_t value = cursor_uint(&entries, WORD_SIZE);
    if (key == type) return value;
  }
  return 0;
}

Bytes core_bytes_at(const Core *core, uint64_t address) {
  const Segment *segment = core_segment_at(core, address);
  if (!segment) return (Bytes){NULL, 0};
  return bytes_slice(segment->bytes, address - segment->range.start, UINT64_MAX);
}

int core_find_thread(const Core *core, int32_t tid, GError **error) {
  enum { MOST_NAMED = 8 };
  g_autoptr(GString) tids = g_string_new(NULL);
  for (guint i = 0; i < core->threads->len; i++) {
    int32_t other = g_array_index(core->threads, Thread, i).tid;
    if (other == tid) return (int)i;
    if (i < MOST_NAMED) g_string_append_printf(tids, "%s%d", i ? ", " : "", other);
  }
  (void)fail(error, "the core has no thread %d; it has %s%s", tid, tids->str,
             core->threads->len > MOST_NAMED ? " and more" : "");
  return -1;
}
