/* Code that the program generated and registered through GDB's JIT interface: a descriptor heads a
 * list of ELF images in memory. There may be very many, so the list is first read when some code is
 * in no module, and only an image that holds such code is opened. */
#include "coreinspect/image/symbols.h"
#include "discovery.h"
#include "elf_records.h"
#include "module_private.h"
#include "relocate.h"

enum { ENTRY_NEXT, ENTRY_PREVIOUS, ENTRY_IMAGE, ENTRY_SIZE, ENTRY_WORDS };
enum { LARGEST_IMAGE = 1 << 30 };

typedef struct {
  Range code;
  Range image; /* empty once it has been opened */
} RegisteredCode;

typedef struct {
  Process *process;
  GHashTable *entries, *images; /* that were seen, since a damaged list may lead anywhere */
} Listing;

/* NULL unless all of it can be read. */
static uint8_t *read_block(const Process *process, uint64_t address, size_t size) {
  if (!size || process_probe(process, address + size - 1)) return NULL;
  g_autofree uint8_t *block = g_malloc(size);
  return process_read(process, address, block, size) ? NULL : g_steal_pointer(&block);
}

static bool is_loaded(const GElf_Shdr *section) {
  return section->sh_flags & SHF_ALLOC && !(section->sh_flags & SHF_TLS) && section->sh_addr &&
         section->sh_addr + section->sh_size > section->sh_addr;
}

static void list_image(Process *process, Range image) {
  Platform platform = process->arch->platform;
  uint8_t start[sizeof(GElf_Ehdr)] = {0};
  Bytes bytes = bytes_of(start, sizeof start);
  GElf_Ehdr header;
  if (process_read(process, image.start, start, sizeof start) ||
      !elf_read_header(&bytes, &header) || !platforms_equal(bytes.platform, platform))
    return;
  size_t size = header.e_shnum * elf_section_size(platform);
  uint64_t room = image.end - image.start;
  if (header.e_shoff > room || size > room - header.e_shoff) return;
  g_autofree uint8_t *table = read_block(process, image.start + header.e_shoff, size);
  for (Cursor rows = cursor_over((Bytes){table, table ? size : 0, platform}); rows.left;) {
    GElf_Shdr section = elf_take_section(&rows);
    RegisteredCode entry = {{section.sh_addr, section.sh_addr + section.sh_size}, image};
    if (is_loaded(&section) && section.sh_flags & SHF_EXECINSTR)
      g_array_append_val(process->registered_code, entry);
  }
}

static bool list_descriptor(const Symbol *descriptor, void *data) {
  enum { VERSION = 1, VERSION_SIZE = 4, CHANGED_ENTRY = 8 };
  const Listing *listing = data;
  Process *process = listing->process;
  if (process_uint_or_zero(process, descriptor->address, VERSION_SIZE) != VERSION) return false;
  uint64_t entry[ENTRY_WORDS];
  for (uint64_t at =
           process_word_or_zero(process, descriptor->address + CHANGED_ENTRY + process->word_size);
       at && g_hash_table_add(listing->entries, (void *)at) &&
       !process_read_words(process, at, entry, ENTRY_WORDS);
       at = entry[ENTRY_NEXT])
    if (entry[ENTRY_SIZE] <= LARGEST_IMAGE &&
        g_hash_table_add(listing->images, (void *)entry[ENTRY_IMAGE]))
      list_image(process, (Range){entry[ENTRY_IMAGE], entry[ENTRY_IMAGE] + entry[ENTRY_SIZE]});
  return false;
}

static void list_registered_code(Process *process) {
  g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) images = g_hash_table_new(NULL, NULL);
  Listing listing = {process, entries, images};
  process->registered_code = g_array_new(FALSE, FALSE, sizeof(RegisteredCode));
  FOR_EACH_POINTER (Module, module, process->modules)
    if (!module_is_runtime(module))
      module_visit_variables_named(module, "__jit_debug_descriptor", list_descriptor, &listing);
  ranges_sort(process->registered_code);
}

/* Each section may lie anywhere, among those of other images. None is ever read from the image,
 * which has the code as it was before relocation. */
static void place_sections(Process *process, Module *module) {
  GElf_Shdr section;
  module->range = elf_file_code_range(module->file);
  FOR_EACH_SECTION (scn, section, module->file->elf) {
    if (!is_loaded(&section) || process_module_at(process, section.sh_addr)) continue;
    GElf_Phdr load = {PT_LOAD,
                      PF_R | (section.sh_flags & SHF_WRITE ? PF_W : 0) |
                          (section.sh_flags & SHF_EXECINSTR ? PF_X : 0),
                      .p_vaddr = section.sh_addr, .p_memsz = section.sh_size};
    g_array_append_val(module->headers, load);
    process_add_range(process, module, (Range){load.p_vaddr, load.p_vaddr + load.p_memsz});
  }
}

Module *process_open_generated(Process *process, uint64_t address) {
  if (!process->registered_code) list_registered_code(process);
  RegisteredCode *entry = ranges_find(process->registered_code, address);
  if (!entry) return NULL;
  size_t size = entry->image.end - entry->image.start;
  g_autofree uint8_t *image = read_block(process, entry->image.start, size);
  entry->image = (Range){0};
  g_autoptr(Module) module = module_create("[jit]", process->search);
  module->file = image ? elf_file_from_memory(module->path, bytes_of(image, size)) : NULL;
  if (!module->file || module->file->arch != process->arch || module->file->damage) return NULL;
  module->status = FILE_VERIFIED;
  module->is_generated = module->debug_file_sought = true;
  place_sections(process, module);
  if (!module->headers->len) return NULL;
  elf_file_relocate(module->file);
  module->index = process->modules->len;
  g_ptr_array_add(process->modules, module);
  return g_steal_pointer(&module);
}
