#include "coreinspect/image/core.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "coreinspect/base/error.h"
#include "notes.h"
#include "other_systems.h"
#include "stream.h"
#include "unpack.h"

static bool refuse_foreign_format(const Core *core, Bytes file, GError **error) {
  static const struct {
    const char *magic, *description;
  } formats[] = {
      {"MDMP", "a minidump; minidump-stackwalk reads those"},
      {"KDUMP", "a kernel dump; crash and drgn read those"},
      {"makedumpfile", "a kernel dump; crash and drgn read those"},
      {"\xcf\xfa\xed\xfe", "a Mach-O file, from macOS; lldb reads those"},
      {"\xce\xfa\xed\xfe", "a Mach-O file, from macOS; lldb reads those"},
      {"PAGEDU", "a Windows kernel dump; WinDbg reads those"},
      {"#!", "a script"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (bytes_start_with(file, formats[i].magic))
      return fail(error, "%s is not a core file: it is %s", core->path, formats[i].description);
  return fail(error, "%s is not a core file: it has no ELF header", core->path);
}

static bool read_header(Core *core, Bytes file, Elf64_Ehdr *header, GError **error) {
  if (!bytes_start_with(file, ELFMAG)) return refuse_foreign_format(core, file, error);
  if (file.size < sizeof *header)
    return fail(error, "%s is truncated: it ends inside its ELF header", core->path);
  memcpy(header, file.data, sizeof *header);
  bool big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB;
  uint16_t type = big_endian ? GUINT16_FROM_BE(header->e_type) : header->e_type;
  uint16_t machine = big_endian ? GUINT16_FROM_BE(header->e_machine) : header->e_machine;
  if (type != ET_CORE)
    return fail(error, "%s is not a core file: it is %s", core->path,
                type == ET_REL ? "an object file" : "an executable or a library");
  const char *system = other_system_of(file);
  if (system)
    return fail(error, "%s is a core from %s, for %s; only Linux cores are supported", core->path,
                system, arch_machine_name(machine));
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

uint64_t core_declared_size(Bytes file) {
  Elf64_Ehdr header = {0};
  Cursor start = cursor_over(file);
  cursor_copy(&start, &header, sizeof header);
  uint64_t size = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
  Cursor table = cursor_at(file, header.e_phoff);
  for (uint64_t left = count_segments(file, &header); left && table.left >= sizeof(Elf64_Phdr);
       left--) {
    Elf64_Phdr segment;
    cursor_copy(&table, &segment, sizeof segment);
    if (segment.p_filesz) size = MAX(size, segment.p_offset + segment.p_filesz);
  }
  return size;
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
  core_find_signalled_thread(core);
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

Core *core_from_file(const char *path, int fd, StreamEnd end, GError **error) {
  g_autoptr(Core) core = core_create(core_input_name(path));
  core->file = g_mapped_file_new_from_fd(fd, FALSE, error);
  if (!core->file) return NULL;
  core->is_unchecked = end == STREAM_CUT;
  Bytes file = bytes_of_mapping(core->file);
  /* Reading ahead would fill the page cache with heap and holes that no stack needs. */
  madvise((void *)file.data, file.size, MADV_RANDOM);
  bool is_read = read_contents(core, file, error);
  if (end == STREAM_BEFORE_JUNK && core->size < core->expected_size) {
    g_clear_error(error);
    is_read =
        fail(error, "%s is damaged: in the middle of the core, it stops being compressed data",
             core->path);
  }
  return is_read ? g_steal_pointer(&core) : NULL;
}

Core *core_open(const char *path, UnpackProgress progress, GError **error) {
  bool is_packed = core_needs_unpacking(path);
  int fd = is_packed ? core_create_scratch(error) : core_open_input(path, error);
  if (fd < 0) return NULL;
  StreamEnd end = STREAM_WHOLE;
  Core *core = !is_packed || core_unpack(path, fd, progress, &end, error)
                   ? core_from_file(path, fd, end, error)
                   : NULL;
  close(fd);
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
