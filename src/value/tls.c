#include "coreinspect/value/tls.h"

#include "inspector.h"

enum { MAX_SLOT_LISTS = 4096 };

/* Where glibc keeps things, as it describes them for debuggers. */
typedef struct TlsLayout {
  Absence absence;
  uint64_t static_offset, module_id;           /* in a link map */
  uint64_t list_length, list_next, list_slots; /* in a list of module slots */
  uint64_t slot_generation, slot_size;
  uint64_t first_list; /* the address of the pointer to it */
} TlsLayout;

static Absence why_no_descriptors(const Process *process) {
  FOR_EACH_POINTER (const Module, module, process->modules)
    if (module_is_runtime(module) && !module->file) return module_absence(module);
  return ABSENT_UNSUPPORTED;
}

static const TlsLayout *glibc_layout(Inspector *inspector) {
  if (inspector->tls) return inspector->tls;
  const Process *process = inspector->process;
  TlsLayout *layout = inspector->tls = g_new0(TlsLayout, 1);
  if (!process_read_descriptor(process, "link_map_l_tls_offset", 2, &layout->static_offset) ||
      !process_read_descriptor(process, "link_map_l_tls_modid", 2, &layout->module_id) ||
      !process_read_descriptor(process, "dtv_slotinfo_list_len", 2, &layout->list_length) ||
      !process_read_descriptor(process, "dtv_slotinfo_list_next", 2, &layout->list_next) ||
      !process_read_descriptor(process, "dtv_slotinfo_list_slotinfo", 2, &layout->list_slots) ||
      !process_read_descriptor(process, "dtv_slotinfo_list_slotinfo", 0, &layout->slot_size) ||
      !process_read_descriptor(process, "dtv_slotinfo_gen", 2, &layout->slot_generation))
    layout->absence = why_no_descriptors(process);
  layout->slot_size /= 8;
  Symbol symbol;
  if (process_find_runtime_symbol(process, "_rtld_global", &symbol) &&
      process_read_descriptor(process, "rtld_global__dl_tls_dtv_slotinfo_list", 2,
                              &layout->first_list))
    layout->first_list += symbol.address;
  else if (process_find_runtime_symbol(process, "_dl_tls_dtv_slotinfo_list", &symbol))
    layout->first_list = symbol.address;
  return layout;
}

static Absence read_generation(const Process *process, const TlsLayout *layout, uint64_t id,
                               uint64_t *generation) {
  if (!layout->first_list) return why_no_descriptors(process);
  uint64_t link = layout->first_list;
  for (unsigned i = 0; i < MAX_SLOT_LISTS; i++) {
    uint64_t list = 0;
    uint64_t length = 0;
    Absence absence = process_read_word(process, link, &list);
    if (!absence) absence = process_read_word(process, list + layout->list_length, &length);
    if (absence) return absence;
    if (id < length)
      return process_read_word(
          process, list + layout->list_slots + id * layout->slot_size + layout->slot_generation,
          generation);
    id -= length;
    link = list + layout->list_next;
  }
  return ABSENT_CORRUPT;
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
  const TlsLayout *layout = glibc_layout(inspector);
  if (layout->absence) return layout->absence;
  uint64_t offset = 0;
  uint64_t id = 0;
  Absence absence = process_read_word(process, module->link_map + layout->static_offset, &offset);
  if (!absence) absence = process_read_word(process, module->link_map + layout->module_id, &id);
  if (absence) return absence;
  /* A block in static storage is live even while its DTV slot says that it is not. */
  if (offset != 0 && process_signed_word(process, offset) != -1) {
    *address =
        thread->cpu.thread_pointer + (process->arch->tls_below_thread_pointer ? -offset : offset);
    return PRESENT;
  }
  uint64_t loaded = 0;
  uint64_t seen = 0;
  absence = read_generation(process, layout, id, &loaded);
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
  uint64_t control_block = 2 * (uint64_t)arch->platform.word_size;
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

uint64_t tls_lookup_count(const Inspector *inspector) { return inspector->tls_lookups; }
