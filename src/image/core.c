#include "coreinspect/image/core.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core_private.h"
#include "coreinspect/base/error.h"
#include "coreinspect/image/write.h"
#include "elf_records.h"
#include "notes.h"
#include "other_systems.h"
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

/* A part of the core that is not memory, as far as it is there. */
static Bytes part_of(const CoreSource *source, Platform platform, uint64_t offset, uint64_t size) {
  size = MIN(size, source->size - MIN(offset, source->size));
  const uint8_t *data = size ? source->fetch(source->state, offset, SOURCE_NO_ADDRESS, size) : NULL;
  return (Bytes){data, data ? size : 0, platform};
}

typedef struct {
  Bytes start; /* of the file, with its platform */
  bool is_whole;
  GElf_Ehdr elf;
  uint64_t segment_count;
  Cursor segments; /* as many as are there */
} Headers;

static uint64_t count_segments(const CoreSource *source, Platform platform, const GElf_Ehdr *elf) {
  uint64_t word = platform.word_size;
  if (elf->e_phnum != PN_XNUM) return elf->e_phnum;
  /* Then it is in sh_info of the first section. */
  Bytes count = part_of(source, platform, elf->e_shoff + 12 + 4 * word, 4);
  if (count.size == 4) return bytes_number(count);
  /* Truncation took the true count, but the kernel starts the notes where the table ends. */
  uint64_t notes = bytes_number(part_of(source, platform, elf->e_phoff + word, word));
  return (notes - elf->e_phoff) / elf_segment_size(platform);
}

static Headers read_headers(const CoreSource *source) {
  Headers headers = {.start = part_of(source, (Platform){0}, 0, sizeof(GElf_Ehdr))};
  headers.is_whole = elf_read_header(&headers.start, &headers.elf);
  Platform platform = headers.start.platform;
  headers.segment_count = count_segments(source, platform, &headers.elf);
  headers.segments = cursor_over(part_of(source, platform, headers.elf.e_phoff,
                                         headers.segment_count * elf_segment_size(platform)));
  return headers;
}

static const char *find_other_system(const CoreSource *source, Headers headers) {
  const char *system = other_system_by_abi(headers.elf.e_ident[EI_OSABI]);
  while (!system && headers.segments.left) {
    GElf_Phdr segment = elf_take_segment(&headers.segments);
    if (segment.p_type == PT_NOTE)
      system = other_system_by_notes(
          part_of(source, headers.start.platform, segment.p_offset, segment.p_filesz));
  }
  return system;
}

static bool check_headers(Core *core, const Headers *headers, GError **error) {
  Platform platform = headers->start.platform;
  const char *cpu = arch_machine_name(headers->elf.e_machine);
  if (!bytes_start_with(headers->start, ELFMAG))
    return refuse_foreign_format(core, headers->start, error);
  if (!headers->is_whole)
    return fail(error, "%s is truncated: it ends inside its ELF header", core->path);
  if (headers->elf.e_type != ET_CORE)
    return fail(error, "%s is not a core file: it is %s", core->path,
                headers->elf.e_type == ET_REL ? "an object file" : "an executable or a library");
  const char *system = find_other_system(&core->memory->source, *headers);
  if (system)
    return fail(error, "%s is a core from %s, for %s; only Linux cores are supported", core->path,
                system, cpu);
  core->arch = arch_find(headers->elf.e_machine, platform);
  g_autofree char *supported = core->arch ? NULL : arch_list_supported();
  if (!core->arch)
    return fail(error, "%s is a%s core for %s; only %s cores are supported", core->path,
                platform.word_size == 4 ? " 32-bit" : "", cpu, supported);
  if (headers->elf.e_phentsize != elf_segment_size(platform))
    return fail(error, "%s is damaged: its segment table has entries of the wrong size",
                core->path);
  return headers->segment_count <= headers->segments.left / elf_segment_size(platform) ||
         fail(error, "%s is truncated: it ends inside its segment table", core->path);
}

static void add_segment(Core *core, Cursor *table) {
  GElf_Phdr header = elf_take_segment(table);
  if (header.p_filesz)
    core->expected_size = MAX(core->expected_size, header.p_offset + header.p_filesz);
  if (header.p_type == PT_NOTE) {
    Bytes notes = part_of(&core->memory->source, table->platform, header.p_offset, header.p_filesz);
    core_add_notes(core, g_bytes_new_static(notes.data, notes.size));
  }
  if (header.p_type != PT_LOAD || header.p_vaddr + header.p_memsz <= header.p_vaddr) return;
  uint64_t in_file = core->size - MIN(header.p_offset, core->size);
  StoredSegment stored = {{{header.p_vaddr, header.p_vaddr + header.p_memsz}, header.p_flags},
                          .offset = header.p_offset,
                          .dumped = header.p_filesz,
                          .held = MIN(MIN(header.p_filesz, header.p_memsz), in_file)};
  g_array_append_val(core->memory->segments, stored);
}

static bool read_contents(Core *core, CoreSource source, GError **error) {
  core->memory->source = source;
  Headers headers = read_headers(&source);
  if (!check_headers(core, &headers, error)) return false;
  core->size = core->expected_size = source.size;
  while (headers.segments.left) add_segment(core, &headers.segments);
  core->memory->elf_flags = headers.elf.e_flags;
  core_find_signalled_thread(core);
  ranges_sort(core->memory->segments);
  core_read_shrunk_layout(core);
  ranges_sort(core->mappings);
  if (core->is_of_kernel)
    return fail(error,
                "%s is a kernel vmcore, not the core of a process; crash and drgn read those",
                core->path);
  if (core->threads->len) return true;
  if (core->expected_size == core->size) return fail(error, "%s holds no threads", core->path);
  return fail(error,
              "%s is truncated to %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
              " bytes, and no thread's registers survive",
              core->path, core->size, core->expected_size);
}

Core *core_create(const char *path) {
  Core *core = g_new0(Core, 1);
  core->path = g_strdup(path);
  core->memory = g_new0(CoreMemory, 1);
  pthread_mutex_init(&core->memory->recording_lock, NULL);
  core->memory->segments = g_array_new(FALSE, FALSE, sizeof(StoredSegment));
  core->memory->notes = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  core->mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
  core->threads = g_array_new(FALSE, FALSE, sizeof(Thread));
  return core;
}

Core *core_from_source(const char *name, CoreSource source, GError **error) {
  g_autoptr(Core) core = core_create(name);
  return read_contents(core, source, error) ? g_steal_pointer(&core) : NULL;
}

static const uint8_t *fetch_from_file(void *file, uint64_t offset, uint64_t address G_GNUC_UNUSED,
                                      size_t size G_GNUC_UNUSED) {
  return (const uint8_t *)g_mapped_file_get_contents(file) + offset;
}

static CoreSource source_of_file(GMappedFile *file) {
  return (CoreSource){fetch_from_file, (GDestroyNotify)g_mapped_file_unref, file,
                      g_mapped_file_get_length(file)};
}

static const uint8_t *fetch_from_bytes(void *start, uint64_t offset, uint64_t address G_GNUC_UNUSED,
                                       size_t size G_GNUC_UNUSED) {
  return (const uint8_t *)start + offset;
}

CoreExtent core_extent(Bytes start) {
  Headers headers = read_headers(
      &(CoreSource){fetch_from_bytes, .state = (void *)start.data, .size = start.size});
  if (!headers.is_whole || headers.elf.e_type != ET_CORE) return (CoreExtent){0};
  size_t entry_size = elf_segment_size(headers.start.platform);
  CoreExtent extent = {
      headers.elf.e_phoff + headers.segment_count * entry_size,
      headers.elf.e_shoff + (uint64_t)headers.elf.e_shnum * headers.elf.e_shentsize};
  while (headers.segments.left >= entry_size) {
    GElf_Phdr segment = elf_take_segment(&headers.segments);
    uint64_t end = segment.p_filesz ? segment.p_offset + segment.p_filesz : 0;
    if (segment.p_type == PT_NOTE) extent.head = MAX(extent.head, end);
    extent.whole = MAX(extent.whole, end);
  }
  return extent;
}

Core *core_from_file(const char *path, int fd, StreamEnd end, GError **error) {
  g_autoptr(Core) core = core_create(core_input_name(path));
  GMappedFile *file = g_mapped_file_new_from_fd(fd, FALSE, error);
  if (!file) return NULL;
  core->is_unchecked = end == STREAM_CUT;
  /* Reading ahead would fill the page cache with heap and holes that no stack needs. */
  madvise(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), MADV_RANDOM);
  bool is_read = read_contents(core, source_of_file(file), error);
  if (end == STREAM_BEFORE_JUNK && core->size < core->expected_size) {
    g_clear_error(error);
    is_read =
        fail(error, "%s is damaged: other data follows its compressed stream before the core ends",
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
  CoreMemory *memory = core->memory;
  if (memory->source.close) memory->source.close(memory->source.state);
  g_clear_pointer(&memory->recorded, g_hash_table_unref);
  g_clear_pointer(&memory->pieces, g_array_unref);
  g_ptr_array_unref(memory->notes);
  g_array_unref(memory->segments);
  g_free(memory);
  g_array_unref(core->mappings);
  g_array_unref(core->threads);
  g_free(core->command);
  g_free(core->command_line);
  g_free(core->path);
  g_free(core);
}

uint64_t core_auxv(const Core *core, uint64_t type) {
  for (Cursor entries = cursor_over(core->auxv); entries.left;) {
    uint64_t key = cursor_word(&entries);
    uint64_t value = cursor_word(&entries);
    if (key == type) return value;
  }
  return 0;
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
