#include "coreinspect/base/text.h"
#include "elf_records.h"
#include "module_private.h"
#include "notes.h"

enum { PAGE_SIZE = 4096 };
#define PACKAGE_NOTE 0xcafe1a7e

char *path_of_mapped_file(const char *name) {
  static const char deleted[] = " (deleted)";
  return g_strndup(name, strlen(name) - (g_str_has_suffix(name, deleted) ? strlen(deleted) : 0));
}

Module *module_create(const char *path, const SearchPaths *search) {
  Module *module = g_new0(Module, 1);
  module->path = path_of_mapped_file(path);
  module->name = g_strdup(path_basename(module->path));
  module->headers = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
  module->search = search;
  return module;
}

void module_destroy(Module *module) {
  for (size_t i = 0; i < G_N_ELEMENTS(module->symbols); i++)
    symbol_table_destroy(module->symbols[i]);
  elf_file_close(module->separate_debug_file);
  elf_file_close(module->embedded_symbols);
  elf_file_close(module->file);
  g_array_unref(module->headers);
  g_free(module->debug_refusal);
  g_free(module->debug_damage);
  g_free(module->fetch_failure);
  g_free(module->refusal);
  g_free(module->name);
  g_free(module->path);
  g_free(module);
}

const char *file_status_name(FileStatus status) {
  static const char *const names[] = {[FILE_MISSING] = "missing",
                                      [FILE_MISMATCH] = "mismatch",
                                      [FILE_UNVERIFIED] = "unverified",
                                      [FILE_VERIFIED] = "verified"};
  return names[status];
}

const GElf_Phdr *module_next_header(const Module *module, uint32_t type, const GElf_Phdr *last) {
  const GElf_Phdr *headers = (const GElf_Phdr *)(void *)module->headers->data;
  for (size_t i = last ? last - headers + 1 : 0; i < module->headers->len; i++)
    if (headers[i].p_type == type) return &headers[i];
  return NULL;
}

const GElf_Phdr *module_header(const Module *module, uint32_t type) {
  return module_next_header(module, type, NULL);
}

const GElf_Phdr *module_load_at(const Module *module, uint64_t address) {
  FOR_EACH_HEADER (load, module, PT_LOAD)
    if (address - module->bias - load->p_vaddr < load->p_memsz) return load;
  return NULL;
}

bool module_is_runtime(const Module *module) {
  static const char *const prefixes[] = {
      "libc.so",   "libc-2.",   "libpthread",   "libm.so",    "ld-linux", "ld-musl", "libstdc++.so",
      "libgcc_s.", "libc++.so", "libc++abi.so", "libunwind.", "[vdso]",   "ld-2.",   NULL};
  return module && text_starts_with_any(module->name, prefixes);
}

Absence module_absence(const Module *module) {
  if (module->file) return ABSENT_NO_DEBUG_INFO;
  return module->status == FILE_MISMATCH ? ABSENT_WRONG_BUILD : ABSENT_FILE_MISSING;
}

bool module_read_headers(Module *module, Bytes image) {
  GElf_Ehdr header;
  Platform expected = image.platform;
  if (!elf_read_header(&image, &header) || !platforms_equal(image.platform, expected)) return false;
  Cursor table = cursor_at(image, header.e_phoff);
  if (table.left < header.e_phnum * elf_segment_size(expected)) return false;
  for (unsigned i = 0; i < header.e_phnum; i++) {
    GElf_Phdr segment = elf_take_segment(&table);
    g_array_append_val(module->headers, segment);
  }
  module->entry = header.e_entry;
  if (!module_header(module, PT_LOAD)) g_array_set_size(module->headers, 0);
  return module->headers->len > 0;
}

uint64_t module_link_base(const Module *module) {
  const GElf_Phdr *first = module_header(module, PT_LOAD);
  return first->p_vaddr - first->p_offset;
}

void module_place(Module *module, uint64_t bias) {
  uint64_t end = 0;
  FOR_EACH_HEADER (load, module, PT_LOAD) end = MAX(end, load->p_vaddr + load->p_memsz);
  module->bias = bias;
  module->range = (Range){bias + module_link_base(module),
                          (bias + end + PAGE_SIZE - 1) & ~(uint64_t)(PAGE_SIZE - 1)};
}

bool module_read_from_core(Module *module, const Core *core, uint64_t base) {
  GElf_Ehdr elf;
  Bytes start = core_view(core, base, sizeof elf);
  if (!elf_read_header(&start, &elf)) return false;
  uint64_t table_end = elf.e_phoff + elf.e_phnum * elf_segment_size(start.platform);
  if (!module_read_headers(module, core_view(core, base, MAX(table_end, start.size)))) return false;
  module_place(module, base - module_link_base(module));
  module->has_dumped_headers = true;
  FOR_EACH_HEADER (header, module, PT_NOTE) {
    Bytes notes = core_view(core, module->bias + header->p_vaddr, header->p_filesz);
    if (!module->build_id.size) module->build_id = notes_find_build_id(notes, header->p_align);
    if (!module->package.size)
      module->package = notes_find(notes, header->p_align, "FDO", PACKAGE_NOTE);
    module->is_minimised |= notes.size && bytes_are_zero(notes);
  }
  /* A minimiser leaves zeros where it dumped nothing. */
  if (module->build_id.size && bytes_are_zero(module->build_id)) {
    module->build_id = (Bytes){0};
    module->is_minimised = true;
  }
  return true;
}
