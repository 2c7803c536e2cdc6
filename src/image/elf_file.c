#include "coreinspect/image/elf_file.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "coreinspect/base/error.h"
#include "elf_records.h"
#include "notes.h"
#include "regular_file.h"
#include "section_private.h"

static Bytes find_build_id(const ElfFile *file) {
  GElf_Shdr section;
  FOR_EACH_SECTION (scn, section, file->elf) {
    if (section.sh_type != SHT_NOTE) continue;
    Bytes id = notes_find_build_id(bytes_slice(file->bytes, section.sh_offset, section.sh_size),
                                   section.sh_addralign);
    if (id.size) return id;
  }
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
    if (segment.p_type != PT_NOTE) continue;
    Bytes id = notes_find_build_id(bytes_slice(file->bytes, segment.p_offset, segment.p_filesz),
                                   segment.p_align);
    if (id.size) return id;
  }
  return (Bytes){0};
}

/* libdw uses the search table only if its section is listed first, which gold's is not; it then
 * reads and sorts every entry up to the one that it wants. With .eh_frame unnamed, it goes by the
 * segment, which does have the table. */
static void expose_unwind_table(Elf *elf) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return;
  Elf_Scn *frames = NULL;
  GElf_Shdr header;
  GElf_Shdr unnamed;
  for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &header);) {
    const char *name = elf_strptr(elf, names, header.sh_name);
    if (g_strcmp0(name, ".eh_frame") == 0) {
      frames = scn;
      unnamed = header;
      unnamed.sh_name = 0;
    } else if (frames && g_strcmp0(name, ".eh_frame_hdr") == 0 &&
               header.sh_addr - header.sh_offset == unnamed.sh_addr - unnamed.sh_offset) {
      gelf_update_shdr(frames, &unnamed);
    }
  }
}

/* Linkers put the section table last, so it is the first thing that a cut file loses. */
static char *find_damage(const ElfFile *file, const GElf_Ehdr *header) {
  uint64_t needed = header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize;
  GElf_Phdr segment;
  for (int i = 0; !header->e_shoff && gelf_getphdr(file->elf, i, &segment); i++)
    needed = MAX(needed, segment.p_offset + segment.p_filesz);
  GElf_Shdr section;
  for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn)) && gelf_getshdr(scn, &section);)
    if (section.sh_type != SHT_NOBITS) needed = MAX(needed, section.sh_offset + section.sh_size);
  if (needed > file->bytes.size)
    return g_strdup_printf("%s is cut short: it has %zu of %" G_GUINT64_FORMAT " bytes", file->path,
                           file->bytes.size, needed);
  size_t names = 0;
  if (header->e_shoff &&
      (elf_getshdrstrndx(file->elf, &names) != 0 || (names && !elf_strptr(file->elf, names, 0))))
    return g_strdup_printf("the section table of %s is damaged", file->path);
  return NULL;
}

static bool adopt(ElfFile *file, Elf *elf, GError **error) {
  file->elf = elf;
  if (!elf || elf_kind(elf) != ELF_K_ELF) {
    g_set_error(error, COREINSPECT_ERROR, ERROR_DAMAGED, "%s is not an ELF file", file->path);
    return false;
  }
  GElf_Ehdr header;
  /* This comes first: libelf reads a file in whole if it is too large to map. */
  if (gelf_getehdr(elf, &header) && header.e_type == ET_CORE)
    return fail(error, "%s is a core, not a program", file->path);
  file->bytes.data = (const uint8_t *)elf_rawfile(elf, &file->bytes.size);
  if (!elf_read_header(&file->bytes, &header) || !arch_has_platform(file->bytes.platform))
    return fail(error, "%s is an ELF file for a CPU that is not supported", file->path);
  file->arch = arch_find(header.e_machine, file->bytes.platform);
  file->build_id = find_build_id(file);
  file->damage = find_damage(file, &header);
  expose_unwind_table(elf);
  return true;
}

static int64_t nanoseconds_of(struct timespec time) {
  return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

bool elf_file_predates(const ElfFile *file, const char *path) {
  struct stat other;
  return file->changed_at && stat(path, &other) == 0 && S_ISREG(other.st_mode) &&
         file->changed_at < nanoseconds_of(other.st_mtim);
}

ElfFile *elf_file_open(const char *root, const char *path, GError **error) {
  int fd = regular_file_open(root, path, error);
  if (fd < 0) return NULL;
  g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
  file->path = g_strdup(path);
  file->root = root;
  struct stat status;
  if (fstat(fd, &status) == 0) {
    file->modified_at = nanoseconds_of(status.st_mtim);
    file->changed_at = nanoseconds_of(status.st_ctim);
  }
  elf_version(EV_CURRENT);
  bool opened = adopt(file, elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL), error);
  g_autofree char *package = g_strconcat(path, ".dwp", NULL);
  file->has_package = opened && !root && g_file_test(package, G_FILE_TEST_IS_REGULAR);
  file->fd = fd;
  if (opened && !file->has_package) elf_cntl(file->elf, ELF_C_FDDONE);
  if (!file->has_package) close(fd);
  return opened ? g_steal_pointer(&file) : NULL;
}

ElfFile *elf_file_open_inside(const char *root, const char *path, uint64_t offset) {
  g_autoptr(ElfFile) file = g_new(ElfFile, 1);
  *file = (ElfFile){.path = g_strdup(path),
                    .root = root,
                    .archive_offset = offset,
                    .archive = regular_file_map(root, path, true)};
  Bytes bytes =
      file->archive ? bytes_slice(bytes_of_mapping(file->archive), offset, UINT64_MAX) : (Bytes){0};
  elf_version(EV_CURRENT);
  return bytes.size && adopt(file, elf_memory((char *)bytes.data, bytes.size), NULL)
             ? g_steal_pointer(&file)
             : NULL;
}

ElfFile *elf_file_from_memory(const char *name, Bytes bytes) {
  if (!bytes.size) return NULL;
  g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
  file->path = g_strdup(name);
  file->copy = g_memdup2(bytes.data, bytes.size);
  elf_version(EV_CURRENT);
  return adopt(file, elf_memory(file->copy, bytes.size), NULL) ? g_steal_pointer(&file) : NULL;
}

void elf_file_close(ElfFile *file) {
  if (!file || file->extra_owners--) return;
  if (file->sections) g_hash_table_unref(file->sections);
  elf_end(file->elf);
  if (file->has_package) close(file->fd);
  if (file->archive) g_mapped_file_unref(file->archive);
  g_free(file->damage);
  g_free(file->copy);
  g_free(file->path);
  g_free(file);
}

/* Points libelf at our buffer and calls the section plain, or libdw would inflate all of it. */
static void stand_in_for_stored_bytes(Elf_Scn *scn, GElf_Shdr *header, const ElfSection *section) {
  /* Which of the two libdw reads depends on its version. */
  Elf_Data *converted = elf_getdata(scn, NULL);
  Elf_Data *views[] = {converted, elf_rawdata(scn, NULL)};
  for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
    if (!views[i]) return;
    views[i]->d_buf = (void *)section_bytes(section).data;
    views[i]->d_size = section_bytes(section).size;
    views[i]->d_type = ELF_T_BYTE;
  }
  header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
  gelf_update_shdr(scn, header);
}

/* Only a mapping starts at a page. Of a file that libelf had to read, no page can be let go. */
static bool is_mapped(const ElfFile *file) {
  return !file->copy && !file->archive && (uintptr_t)file->bytes.data % getpagesize() == 0;
}

static void list_sections(ElfFile *file) {
  file->sections =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)section_destroy);
  size_t names = 0;
  if (elf_getshdrstrndx(file->elf, &names) != 0) return;
  GElf_Shdr header;
  FOR_EACH_SECTION (scn, header, file->elf) {
    if (header.sh_type == SHT_NOBITS || !header.sh_size) continue;
    const char *name = elf_strptr(file->elf, names, header.sh_name);
    if (!name) continue;
    bool is_gnu = g_str_has_prefix(name, ".zdebug_");
    g_autofree char *key = is_gnu ? g_strconcat(".", name + 2, NULL) : g_strdup(name);
    if (g_hash_table_contains(file->sections, key)) continue;
    SectionStorage storage = is_gnu                             ? STORED_GNU_COMPRESSED
                             : header.sh_flags & SHF_COMPRESSED ? STORED_ELF_COMPRESSED
                                                                : STORED_PLAIN;
    ElfSection *section = section_create(bytes_slice(file->bytes, header.sh_offset, header.sh_size),
                                         storage, is_mapped(file));
    if (storage != STORED_PLAIN) stand_in_for_stored_bytes(scn, &header, section);
    g_hash_table_insert(file->sections, g_steal_pointer(&key), section);
  }
}

GHashTable *elf_file_sections(ElfFile *file) {
  if (!file->sections) list_sections(file);
  return file->sections;
}

ElfSection *elf_file_section(ElfFile *file, const char *name) {
  return g_hash_table_lookup(elf_file_sections(file), name);
}

const uint8_t *elf_file_find_hole(const ElfFile *file, Bytes part) {
  enum { BLOCK = 4096, LEAST_OVERLAP = 32 };
  uint64_t start = (uintptr_t)part.data - (uintptr_t)file->bytes.data;
  if (start >= file->bytes.size || part.size < LEAST_OVERLAP) return NULL;
  for (uint64_t at = (start + LEAST_OVERLAP - 1) / BLOCK * BLOCK;
       at + LEAST_OVERLAP <= start + part.size; at += BLOCK) {
    Bytes block = bytes_slice(file->bytes, at, BLOCK);
    if (block.size == BLOCK && bytes_are_zero(block)) return block.data;
  }
  return NULL;
}

bool elf_file_has_hole(ElfFile *file, Bytes part) {
  const uint8_t *hole = elf_file_find_hole(file, part);
  if (hole && !file->damage)
    file->damage = g_strdup_printf("%s has a block of zeros at offset %td", file->path,
                                   hole - file->bytes.data);
  return hole;
}

void elf_file_release(const ElfFile *file, Bytes part) {
  enum { LEAST = 4 << 20 };
  size_t page = getpagesize();
  if (part.size < LEAST || !is_mapped(file)) return;
  size_t skipped = -(uintptr_t)part.data % page;
  madvise((void *)(part.data + skipped), (part.size - skipped) / page * page, MADV_DONTNEED);
}

Range elf_file_code_range(const ElfFile *file) {
  Range code = {UINT64_MAX, 0};
  GElf_Shdr header;
  FOR_EACH_SECTION (scn, header, file->elf)
    if (header.sh_flags & SHF_EXECINSTR && header.sh_size)
      code =
          (Range){MIN(code.start, header.sh_addr), MAX(code.end, header.sh_addr + header.sh_size)};
  return code;
}

/* The file is mapped anew, since the section headers in `bytes` may have been rewritten. */
bool elf_file_has_crc(const ElfFile *file, uint32_t crc) {
  g_autoptr(GMappedFile) stored = regular_file_map(file->root, file->path, false);
  return stored && crc32_z(0, bytes_of_mapping(stored).data, bytes_of_mapping(stored).size) == crc;
}
