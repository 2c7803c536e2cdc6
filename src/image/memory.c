#include "core_private.h"
#include "coreinspect/image/process.h"

/* The module's segment at `address`, unless either the binary or the core calls it writable. What
 * was generated has been written by the program, and may hold its data. */
static const GElf_Phdr *read_only_load(const Module *module, const Segment *segment,
                                       uint64_t address) {
  if (!module || module->is_generated || (segment && segment->flags & PF_W)) return NULL;
  const GElf_Phdr *load = module_load_at(module, address);
  return load && !(load->p_flags & PF_W) ? load : NULL;
}

/* Up to `size` bytes from `address` that lie together; at least one, unless `size` is 0. */
static Absence view(const Process *process, uint64_t address, uint64_t size, Bytes *bytes) {
  const StoredSegment *stored = stored_segment_at(process->core, address);
  const Segment *segment = (const Segment *)stored;
  bool is_held = segment_held(stored, address);
  const Module *module =
      is_held && !process->is_minimised ? NULL : process_module_at(process, address);
  const GElf_Phdr *load = read_only_load(module, segment, address);
  if (is_held && !(load && module->file)) {
    *bytes = segment_view(process->core, stored, address, size);
    return bytes->size || !size ? PRESENT : segment_absence(process->core, address);
  }
  if (load && !module->file) return module_absence(module);
  if (load) {
    Bytes in_file = bytes_slice(module->file->bytes, load->p_offset, load->p_filesz);
    uint64_t offset = address - module->bias - load->p_vaddr;
    *bytes = bytes_slice(in_file, offset, segment ? MIN(size, segment->range.end - address) : size);
    if (offset < in_file.size) return PRESENT;
  }
  if (segment)
    return address - segment->range.start < stored->dumped ? ABSENT_TRUNCATED : ABSENT_NOT_DUMPED;
  /* gcore leaves out the segments of some mappings. */
  return ranges_find(process->core->mappings, address) ? ABSENT_NOT_DUMPED : ABSENT_UNMAPPED;
}

Absence process_probe(const Process *process, uint64_t address) {
  return view(process, address, 0, &(Bytes){0});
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
    if (range_contains(segment->range, sp) && address + core->arch->red_zone >= sp) return false;
  }
  return true;
}

Absence process_read(const Process *process, uint64_t address, uint8_t *buffer, size_t size) {
  Bytes bytes = {0};
  for (size_t done = 0; done < size; done += bytes.size) {
    Absence absence = view(process, address + done, size - done, &bytes);
    if (absence || !bytes.data) return absence;
    memcpy(buffer + done, bytes.data, bytes.size);
  }
  return process->is_minimised && may_be_left_out(process, address, bytes_of(buffer, size))
             ? ABSENT_NOT_DUMPED
             : PRESENT;
}

Absence process_read_string(const Process *process, uint64_t address, size_t limit, GString *out) {
  uint8_t first = 0;
  Absence start = process->is_minimised ? process_read(process, address, &first, 1) : PRESENT;
  if (start) return start;
  for (size_t done = 0;;) {
    Bytes bytes = {0};
    /* A block at a time, since the string may end in any. */
    uint64_t rest_of_block = RECORDED_BLOCK_SIZE - (address + done) % RECORDED_BLOCK_SIZE;
    Absence absence = view(process, address + done, rest_of_block, &bytes);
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
  return (MemoryReader){process, read_for_reader, process->arch->platform};
}

Absence process_read_uint(const Process *process, uint64_t address, size_t size, uint64_t *number) {
  /* Unwinding is mostly this, so what lies whole in the core is not copied first. */
  Bytes bytes = core_view(process->core, address, size);
  if (bytes.size < size || process->is_minimised)
    return memory_read_uint(process_memory(process), address, size, number);
  *number = bytes_number(bytes);
  return PRESENT;
}

Absence process_read_words(const Process *process, uint64_t address, uint64_t *words,
                           size_t count) {
  return memory_read_words(process_memory(process), address, words, count);
}

uint64_t process_uint_or_zero(const Process *process, uint64_t address, size_t size) {
  uint64_t number = 0;
  return process_read_uint(process, address, size, &number) ? 0 : number;
}

bool process_is_mapped(const Process *process, uint64_t address) {
  return core_segment_at(process->core, address) || process_module_at(process, address);
}

bool process_is_executable(const Process *process, uint64_t address) {
  const Segment *segment = core_segment_at(process->core, address);
  if (segment) return segment->flags & PF_X;
  const Module *module = process_module_at(process, address);
  if (!module) return false;
  const GElf_Phdr *load = module_load_at(module, address);
  return load ? load->p_flags & PF_X : module->headers->len == 0;
}

bool process_code_is_lost(const Process *process, uint64_t address) {
  enum { EXAMINED = 32 };
  const Module *module = process_module_at(process, address);
  Bytes code = {0};
  if (!module || !module->file || core_holds(process->core, address) ||
      view(process, address, EXAMINED, &code) || code.size < EXAMINED || !bytes_are_zero(code))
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
