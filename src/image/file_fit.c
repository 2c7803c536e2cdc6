#include "file_fit.h"

#include "elf_records.h"

/* A file is opened for each of hundreds of modules, so large tables are sampled evenly. Whatever
 * moves in a new build moves most of what follows it. */
enum { WORDS_SAMPLED = 32, PAGES_SAMPLED = 8, PAGE_SIZE = 4096, SMALL_TABLE = 512 };

typedef struct {
  const Module *module;
  const Core *core;
  ElfFile *file;
} Fit;

static uint64_t stride_for(uint64_t count) {
  return count <= SMALL_TABLE ? 1 : count / WORDS_SAMPLED | 1;
}

static const Mapping *own_mapping_at(const Module *module, const Core *core, uint64_t address) {
  const Mapping *mapping = ranges_find(core->mappings, address);
  return mapping && g_str_has_prefix(mapping->path, module->path) ? mapping : NULL;
}

bool module_is_mapped_as_laid_out(const Module *module, const Core *core) {
  FOR_EACH_HEADER (load, module, PT_LOAD) {
    if (!load->p_filesz) continue;
    const uint64_t ends[] = {0, load->p_filesz - 1};
    for (size_t j = 0; j < G_N_ELEMENTS(ends); j++) {
      uint64_t address = module->bias + load->p_vaddr + ends[j];
      /* Code may have been moved to huge pages, which belong to no file. */
      const Mapping *mapping = own_mapping_at(module, core, address);
      if (mapping && mapping->file_offset + address - mapping->range.start !=
                         module->archive_offset + load->p_offset + ends[j])
        return false;
    }
  }
  return true;
}

/* Programs make pages writable, but do not turn data into code or code into data. Under
 * READ_IMPLIES_EXEC all is code, so the first and last segments decide whether this says anything.
 */
static bool code_lies_elsewhere(const Fit *fit) {
  const Segment *last = core_segment_at(fit->core, fit->module->range.end - 1);
  if (last && last->flags & PF_X) return false;
  FOR_EACH_HEADER (load, fit->module, PT_LOAD) {
    if (!load->p_filesz) continue;
    const uint64_t ends[] = {0, load->p_filesz - 1};
    for (size_t j = 0; j < G_N_ELEMENTS(ends); j++) {
      uint64_t address = fit->module->bias + load->p_vaddr + ends[j];
      const Segment *segment = core_segment_at(fit->core, address);
      if (fit->module->archive_offset && !own_mapping_at(fit->module, fit->core, address)) continue;
      if (segment && (segment->flags == (PF_R | PF_X) || segment->flags == PF_R) &&
          (segment->flags ^ load->p_flags) & PF_X)
        return true;
    }
  }
  return false;
}

/* Go's linker puts the table of sections in the first page. strip rewrites it, and so does libelf
 * in its own copy, as it inflates them. */
static bool is_in_section_table(const ElfFile *file, const uint8_t *byte) {
  GElf_Ehdr header;
  return gelf_getehdr(file->elf, &header) && (uint64_t)(byte - file->bytes.data) - header.e_shoff <
                                                 (uint64_t)header.e_shnum * header.e_shentsize;
}

static bool bytes_differ(const Fit *fit, uint64_t address, Bytes stored) {
  Bytes dumped = core_view(fit->core, address, stored.size);
  if (bytes_equal(dumped, bytes_slice(stored, 0, dumped.size))) return false;
  for (size_t i = 0; i < MIN(dumped.size, stored.size); i++)
    if (dumped.data[i] != stored.data[i] && (dumped.data[i] || !fit->module->is_minimised) &&
        !is_in_section_table(fit->file, stored.data + i))
      return true;
  return false;
}

/* Most cores have the first page. Code is left out, since tracers and debuggers patch it, and so is
 * the ELF header, which strip rewrites. */
static bool constants_differ(const Fit *fit, const GElf_Phdr *load) {
  uint64_t size = load->p_filesz;
  if (load->p_flags & PF_X) size = load->p_offset ? 0 : MIN(size, PAGE_SIZE);
  Range code = elf_file_code_range(fit->file);
  if (load->p_flags & PF_X && code.start >= load->p_vaddr)
    size = MIN(size, code.start - load->p_vaddr);
  uint64_t stride = MAX(size / PAGES_SAMPLED, PAGE_SIZE);
  for (uint64_t at = load->p_offset ? 0 : elf_header_size(fit->core->arch->platform); at < size;
       at += stride)
    if (bytes_differ(fit, fit->module->bias + load->p_vaddr + at,
                     bytes_slice(fit->file->bytes, load->p_offset + at, MIN(size - at, PAGE_SIZE))))
      return true;
  return false;
}

/* The dynamic linker adds the bias to some entries, on PowerPC twice to one of its own, and fills
 * in those that were 0. */
static bool dynamic_section_differs(const Fit *fit) {
  const GElf_Phdr *header = module_header(fit->module, PT_DYNAMIC);
  uint64_t linked = fit->module->dynamic;
  if (!header) return linked;
  /* A program's own loader may map only the part of a library that it needs. */
  if (fit->module->archive_offset &&
      !own_mapping_at(fit->module, fit->core, fit->module->bias + header->p_vaddr))
    return false;
  if (linked && linked != fit->module->bias + header->p_vaddr) return true;
  Cursor stored = cursor_over(bytes_slice(fit->file->bytes, header->p_offset, header->p_filesz));
  Cursor dumped =
      cursor_over(core_view(fit->core, fit->module->bias + header->p_vaddr, stored.left));
  while (dumped.left >= dumped.platform.word_size) {
    uint64_t before = cursor_word(&stored);
    uint64_t after = cursor_word(&dumped);
    if (before && after != before && after != before + fit->module->bias &&
        after != before + 2 * fit->module->bias && (after || !fit->module->is_minimised))
      return true;
  }
  return false;
}

static bool is_bound_by_name(const Fit *fit, uint64_t place, const char *table_name) {
  bool has_addends = false;
  for (Cursor table = elf_file_relocations(fit->file, table_name, &has_addends); table.left;) {
    Relocation entry = elf_take_relocation(&table, has_addends);
    if (entry.place == place && entry.type != fit->core->arch->relative_relocation) return true;
  }
  return false;
}

/* A pointer that was made read-only once it was relocated. A hook that has been put in its place
 * leads out of the module. */
static bool pointer_differs(const Fit *fit, uint64_t place, uint64_t target) {
  const Module *module = fit->module;
  size_t word = fit->core->arch->platform.word_size;
  const Segment *segment = core_segment_at(fit->core, module->bias + place);
  if (!segment || segment->flags & PF_W || target < PAGE_SIZE / 4 ||
      !range_contains(module->range, module->bias + target))
    return false;
  uint64_t dumped = bytes_uint(core_view(fit->core, module->bias + place, word), 0, word);
  return dumped != module->bias + target && range_contains(module->range, dumped) &&
         !is_bound_by_name(fit, place, "dyn") && !is_bound_by_name(fit, place, "plt");
}

/* Some linkers leave a pointer's target in its place, some in its relocation, and some in both. */
static bool pointers_differ(const Fit *fit) {
  size_t names = 0;
  GElf_Shdr header;
  elf_getshdrstrndx(fit->file->elf, &names);
  uint32_t relative = fit->core->arch->relative_relocation;
  FOR_EACH_SECTION (scn, header, fit->file->elf) {
    Bytes table = bytes_slice(fit->file->bytes, header.sh_offset, header.sh_size);
    bool has_relocations = header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC;
    if (!has_relocations && header.sh_type != SHT_INIT_ARRAY && header.sh_type != SHT_FINI_ARRAY &&
        g_strcmp0(elf_strptr(fit->file->elf, names, header.sh_name), ".data.rel.ro") != 0)
      continue;
    size_t size = (has_relocations ? 3UL : 1UL) * table.platform.word_size;
    for (size_t at = 0; at + size <= table.size; at += size * stride_for(table.size / size)) {
      Cursor row = cursor_at(table, at);
      Relocation entry =
          has_relocations
              ? elf_take_relocation(&row, true)
              : (Relocation){header.sh_addr + at, .addend = cursor_word(&row), .type = relative};
      if (entry.type == relative && pointer_differs(fit, entry.place, entry.addend)) return true;
    }
  }
  return false;
}

const char *file_contradiction(const Module *module, const Core *core, ElfFile *file) {
  const Fit fit = {module, core, file};
  FOR_EACH_HEADER (load, module, PT_LOAD)
    if (!(load->p_flags & PF_W) && constants_differ(&fit, load))
      return "its headers or constants are not those in the core";
  uint64_t entry = core_auxv(core, AT_ENTRY);
  if (range_contains(module->range, entry) && entry != module->bias + module->entry)
    return "the program started at another address";
  if (!module_is_mapped_as_laid_out(module, core) || code_lies_elsewhere(&fit))
    return "its segments have other sizes than those in the core";
  if (dynamic_section_differs(&fit)) return "its dynamic section is not the one in the core";
  return pointers_differ(&fit) ? "its pointers lead elsewhere than those in the core" : NULL;
}
