#include "coreinspect/image/process.h"

enum { RED_ZONE = 128 };

/* The module's segment at `address`, unless either the binary or the core calls it writable. */
static const Elf64_Phdr *read_only_load(const Module *module, const Segment *segment,
                                        uint64_t address) {
  if (!module || (segment && segment->flags & PF_W)) return NULL;
  const Elf64_Phdr *load = module_load_at(module, address);
  return load && !(load->p_flags & PF_W) ? load : NULL;
}

Absence process_view(const Process *process, uint64_t address, Bytes *bytes) {
  const Segment *segment = core_segment_at(process->core, address);
  uint64_t offset = segment ? address - segment->range.start : 0;
  *bytes = segment ? bytes_slice(segment->bytes, offset, UINT64_MAX) : (Bytes){NULL, 0};
  if (bytes->size && !process->is_minimised) return PRESENT;

  const Module *module = process_module_at(process, address);
  const Elf64_Phdr *load = read_only_load(module, segment, address);
  if (bytes->size && !(load && module->file)) return PRESENT;
  if (load && !module->file) return module_absence(module);
  if (load) {
    Bytes stored = bytes_slice(module->file->bytes, load->p_offset, load->p_filesz);
    *bytes = bytes_slice(stored, address - module->bias - load->p_vaddr,
                         segment ? segment->range.end - address : UINT64_MAX);
    if (bytes->size) return PRESENT;
  }
  if (segment) return offset < segment->dumped ? ABSENT_TRUNCATED : ABSENT_NOT_DUMPED;
  /* gcore leaves out the segments of some mappings. */
  return ranges_find(process->core->mappings, address) ? ABSENT_NOT_DUMPED : ABSENT_UNMAPPED;
}

/* A minimiser keeps the used part of each stack. Elsewhere, a zero may stand for anything. */
static bool may_be_left_out(const Process *process, uint64_t address, Bytes bytes) {
  const Core *core = process->core;
  const Segment *segment = core_segment_at(core, address);
  if (!bytes.size || !bytes_are_zero(bytes) || !segment ||
      read_only_load(process_module_at(process, address), segment, address))
    return false;
  for (guint i = 0; i < core->threads->len; i++) {
    uint64_t sp = g_array_index(core->threads, Thread, i).cpu.registers.value[core->arch->sp];
    if (range_contains(segment->range, sp) && address + RED_ZONE >= sp) return false;
  }
  return true;
}

Absence process_read(const Process *process, uint64_t address, void *buffer, size_t size) {
  for (size_t done = 0; done < size;) {
    Bytes bytes;
    Absence absence = process_view(process, address + done, &bytes);
    if (absence || !bytes.data) return absence;
    size_t part = MIN(bytes.size, size - done);
    memcpy((uint8_t *)buffer + done, bytes.data, part);
    done += part;
  }
  return process->is_minimised && may_be_left_out(process, address, (Bytes){buffer, size})
             ? ABSENT_NOT_DUMPED
             : PRESENT;
}

Absence process_read_string(const Process *process, uint64_t address, size_t limit, GString *out) {
  uint8_t first = 0;
  Absence start = process->is_minimised ? process_read(process, address, &first, 1) : PRESENT;
  if (start) return start;
  for (size_t done = 0;;) {
    Bytes bytes;
    Absence absence = process_view(process, address + done, &bytes);
    if (absence) return absence;
    size_t length = strnlen((const char *)bytes.data, MIN(bytes.size, limit - done));
    g_string_append_len(out, (const char *)bytes.data, (gssize)length);
    done += length;
    if (length < bytes.size) return bytes.data[length] ? ABSENT_OVER_BUDGET : PRESENT;
  }
}

static Absence read_for_reader(const void *process, uint64_t address, void *buffer, size_t size) {
  return process_read(process, address, buffer, size);
}

MemoryReader process_memory(const Process *process) {
  return (MemoryReader){process, read_for_reader};
}

bool process_is_mapped(const Process *process, uint64_t address) {
  return core_segment_at(process->core, address) || process_module_at(process, address);
}

bool process_is_executable(const Process *process, uint64_t address) {
  const Segment *segment = core_segment_at(process->core, address);
  if (segment) return segment->flags & PF_X;
  const Module *module = process_module_at(process, address);
  if (!module) return false;
  const Elf64_Phdr *load = module_load_at(module, address);
  return load ? load->p_flags & PF_X : module->headers->len == 0;
}

bool process_code_is_lost(const Process *process, uint64_t address) {
  enum { EXAMINED = 32 };
  const Module *module = process_module_at(process, address);
  Bytes code;
  if (!module || !module->file || core_bytes_at(process->core, address).size ||
      process_view(process, address, &code) || code.size < EXAMINED ||
      !bytes_are_zero(bytes_slice(code, 0, EXAMINED)))
    return false;
  if (!module->file->damage)
    module->file->damage = g_strdup_printf("%s has zeros where code ran", module->file->path);
  return true;
}

bool process_is_constant(const Process *process, uint64_t address) {
  const Module *module = process_module_at(process, address);
  return read_only_load(module, core_segment_at(process->core, address), address) &&
         module->status == FILE_VERIFIED;
}
