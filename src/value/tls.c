#include "coreinspect/value/tls.h"

#include "inspector.h"

enum { MAX_SLOT_LISTS = 4096, MOST_LINK_MAP_WORDS = 256, MOST_LOADER_WORDS = 1024 };

/* Before 2.34 only libpthread describes glibc's records for debuggers, and a program need not have
 * it. So their members are found by what they hold. Each is 0 until then. */
typedef struct TlsLayout {
  uint64_t
      placement; /* in a link map: the block's offset in static storage, then the module's id */
  uint64_t first_list; /* of the modules' slots */
} TlsLayout;

/* A link map repeats the address and the two sizes of the module's TLS segment. */
static Absence find_placement(const Process *process, const Module *module, TlsLayout *layout) {
  enum { WORDS_TO_PLACEMENT = 5 };
  const GElf_Phdr *tls = module_header(module, PT_TLS);
  for (uint64_t i = 0; !layout->placement; i++) {
    uint64_t words[3];
    Absence absence = i == MOST_LINK_MAP_WORDS
                          ? ABSENT_UNSUPPORTED
                          : process_read_words(process, module->link_map + i * process->word_size,
                                               words, G_N_ELEMENTS(words));
    if (absence) return absence;
    if (words[0] == module->bias + tls->p_vaddr && words[1] == tls->p_filesz &&
        words[2] == tls->p_memsz)
      layout->placement = (i + WORDS_TO_PLACEMENT) * process->word_size;
  }
  return PRESENT;
}

/* A list has its length, the next list, and then a generation and a link map for each module. */
static bool read_slot(const Process *process, uint64_t list, uint64_t id, const Module *module,
                      uint64_t *generation) {
  enum { SHORTEST = 62, LONGEST = 1 << 16 };
  uint64_t words[2];
  for (unsigned i = 0; i < MAX_SLOT_LISTS; i++) {
    if (process_read_words(process, list, words, 2) || words[0] < SHORTEST || words[0] > LONGEST)
      break;
    if (id < words[0]) {
      if (process_read_words(process, list + (id + 1) * 2 * process->word_size, words, 2)) break;
      *generation = words[0];
      return words[1] == module->link_map;
    }
    id -= words[0];
    list = words[1];
  }
  return false;
}

static Absence why_no_slots(const Process *process) {
  FOR_EACH_POINTER (const Module, module, process->modules)
    if (module_is_runtime(module) && !module->file) return module_absence(module);
  return ABSENT_UNSUPPORTED;
}

/* The loader's variables point to the first list. In a static program that one has its own symbol.
 */
static Absence read_generation(const Process *process, TlsLayout *layout, const Module *module,
                               uint64_t id, uint64_t *generation) {
  if (layout->first_list)
    return read_slot(process, layout->first_list, id, module, generation) ? PRESENT
                                                                          : ABSENT_CORRUPT;
  Symbol loader;
  if (!process_find_export(process, "_rtld_global", &loader) &&
      !process_find_runtime_symbol(process, "_dl_tls_dtv_slotinfo_list", &loader))
    return why_no_slots(process);
  /* It is among the last members. */
  for (uint64_t i = MIN(loader.size / process->word_size, MOST_LOADER_WORDS); i-- > 0;) {
    uint64_t list = 0;
    Absence absence = process_read_word(process, loader.address + i * process->word_size, &list);
    if (absence) return absence;
    if (!read_slot(process, list, id, module, generation)) continue;
    layout->first_list = list;
    return PRESENT;
  }
  return ABSENT_UNSUPPORTED;
}

static Absence read_dtv_slot(const Process *process, const Thread *thread, uint64_t offset,
                             uint64_t *slot) {
  uint64_t dtv = 0;
  Absence absence = process_read_word(
      process, thread->cpu.thread_pointer + process->arch->dtv_pointer_offset, &dtv);
  return absence ? absence : process_read_word(process, dtv + offset, slot);
}

static Absence glibc_block(Inspector *inspector, const Thread *thread, const Module *module,
                           uint64_t *address) {
  const Process *process = inspector->process;
  if (!inspector->tls) inspector->tls = g_new0(TlsLayout, 1);
  TlsLayout *layout = inspector->tls;
  uint64_t placement[2];
  Absence absence = find_placement(process, module, layout);
  if (!absence)
    absence = process_read_words(process, module->link_map + layout->placement, placement, 2);
  if (absence) return absence;
  uint64_t offset = placement[0];
  uint64_t id = placement[1];
  /* A block in static storage is live even while its DTV slot says that it is not. */
  if (process_signed_word(process, offset) > 0) {
    *address =
        thread->cpu.thread_pointer + (process->arch->tls_below_thread_pointer ? -offset : offset);
    return PRESENT;
  }
  uint64_t loaded = 0;
  uint64_t seen = 0;
  absence = read_generation(process, layout, module, id, &loaded);
  if (!absence) absence = read_dtv_slot(process, thread, 0, &seen);
  if (absence) return absence;
  /* An older thread's slot may be left over from a library that was closed. */
  if (seen < loaded) return ABSENT_NOT_ALLOCATED;
  absence = read_dtv_slot(process, thread, id * 2 * process->word_size, address);
  return !absence && (*address == 0 || process_signed_word(process, *address) == -1)
             ? ABSENT_NOT_ALLOCATED
             : absence;
}

/* musl numbers modules in the order of the link map, and gives every thread every block. */
static Absence musl_block(const Process *process, const Thread *thread, const Module *module,
                          uint64_t *address) {
  uint64_t id = 0;
  for (guint i = 0; i <= module->index; i++) {
    const Module *earlier = process->modules->pdata[i];
    if (!earlier->headers->len) return module_absence(earlier);
    id += module_header(earlier, PT_TLS) != NULL;
  }
  return read_dtv_slot(process, thread, id * process->word_size, address);
}

static uint64_t executable_block(const Arch *arch, const GElf_Phdr *tls, uint64_t thread_pointer) {
  uint64_t control_block = arch->tls_gap;
  uint64_t mask = MAX(tls->p_align, 1) - 1;
  /* The block starts at the same remainder as the segment does. */
  if (arch->tls_below_thread_pointer)
    return thread_pointer - tls->p_memsz - (-(tls->p_vaddr + tls->p_memsz) & mask);
  return thread_pointer + control_block + ((tls->p_vaddr - control_block) & mask);
}

Absence tls_block(Inspector *inspector, const Thread *thread, Module *module, uint64_t *address) {
  const Process *process = inspector->process;
  const GElf_Phdr *tls = module_header(module, PT_TLS);
  *address = 0;
  inspector->tls_lookups++;
  if (!tls) return module->file ? ABSENT_NOT_ALLOCATED : module_absence(module);
  if (!thread || !thread->cpu.thread_pointer) return ABSENT_NOT_DUMPED;
  if (module == process->executable) {
    *address = executable_block(process->arch, tls, thread->cpu.thread_pointer);
    return PRESENT;
  }
  if (!module->link_map)
    return process->core->size < process->core->expected_size ? ABSENT_TRUNCATED
                                                              : ABSENT_NOT_DUMPED;
  return process_uses_musl(process) ? musl_block(process, thread, module, address)
                                    : glibc_block(inspector, thread, module, address);
}

void tls_count_lookup(Inspector *inspector) { inspector->tls_lookups++; }

uint64_t tls_lookup_count(const Inspector *inspector) { return inspector->tls_lookups; }
