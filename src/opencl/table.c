/* Finds the layer's table in a core, and reads it without trusting it. */
#include "private.h"

enum { LARGEST_LAYER = 1 << 20, LARGEST_RECORD = 4096, FIRST_TYPE = 0x10f0, LAST_TYPE = 0x10ff };

#define FIELD(bytes, type, name) bytes_uint(bytes, offsetof(type, name), sizeof(((type *)0)->name))

static bool has_magic(Bytes table) {
  return memcmp(table.data, OPENCL_TABLE_MAGIC, sizeof OPENCL_TABLE_MAGIC) == 0;
}

/* By its contents, so that the layer's file need not be on the machine that reads the core. */
static Absence search_module(const Process *process, const Module *module, uint64_t *address) {
  Absence absence = ABSENT_CORRUPT;
  uint64_t size = MIN(module->range.end - module->range.start, LARGEST_LAYER);
  for (uint64_t offset = 0; offset < size; offset += process->word_size) {
    *address = module->range.start + offset;
    if (!core_writable_segment_at(process->core, *address)) continue;
    uint8_t stored[offsetof(OpenclTable, version)];
    Bytes start = {stored, sizeof stored, process->arch->platform};
    Absence unread = process_read(process, *address, stored, sizeof stored);
    if (absence_is_of_core(unread)) absence = unread;
    if (unread || !has_magic(start)) continue;
    if (FIELD(start, OpenclTable, self) == *address) return PRESENT;
    if (!FIELD(start, OpenclTable, self)) return ABSENT_NOT_INITIALIZED;
  }
  return absence;
}

Absence opencl_table_find(const Process *process, uint64_t *address) {
  FOR_EACH_POINTER (const Module, module, process->modules)
    if (g_str_has_prefix(module->name, OPENCL_LAYER_NAME))
      return search_module(process, module, address);
  Symbol renamed;
  if (!process_find_export(process, OPENCL_TABLE_SYMBOL, &renamed)) return ABSENT_EMPTY;
  return search_module(process, renamed.module, address);
}

static bool is_sound(const OpenclRecord *record, const OpenclTable *table) {
  return record->serial >= 1 && record->serial <= table->created && record->tid > 0 &&
         record->frame_count >= 1 && record->frame_count <= OPENCL_MAX_FRAMES &&
         (!record->type || (record->type >= FIRST_TYPE && record->type <= LAST_TYPE));
}

static OpenclRecord parse_record(Bytes bytes) {
  OpenclRecord record = {
#define COPY(name) .name = FIELD(bytes, OpenclRecord, name)
      COPY(handle),     COPY(serial),
      COPY(size),       COPY(flags),
      COPY(parent),     COPY(origin),
      COPY(type),       .tid = (int32_t)FIELD(bytes, OpenclRecord, tid),
      COPY(references), COPY(frame_count)};
#undef COPY
  Cursor arrays = cursor_at(bytes, offsetof(OpenclRecord, extent));
  for (size_t i = 0; i < G_N_ELEMENTS(record.extent); i++)
    record.extent[i] = cursor_uint(&arrays, 4);
  for (size_t i = 0; i < OPENCL_MAX_FRAMES; i++) record.frames[i] = cursor_uint(&arrays, 8);
  return record;
}

Absence opencl_table_read(MemoryReader memory, uint64_t address, OpenclTable *table,
                          GArray *records) {
  uint8_t stored[MAX(sizeof(OpenclTable), sizeof(OpenclRecord))];
  Bytes bytes = {stored, sizeof stored, memory.platform};
  Absence absence = memory_read(memory, address, stored, sizeof *table);
  if (absence) return absence;
#define COPY(name) .name = FIELD(bytes, OpenclTable, name)
  *table = (OpenclTable){COPY(self),     COPY(version), COPY(record_size), COPY(records),
                         COPY(capacity), COPY(used),    COPY(created),     COPY(dropped)};
  if (!has_magic(bytes) || table->self != address) return ABSENT_CORRUPT;
  if (table->version != OPENCL_TABLE_VERSION) return ABSENT_UNSUPPORTED;
  if (table->record_size < sizeof(OpenclRecord) || table->record_size > LARGEST_RECORD ||
      table->capacity > OPENCL_MAX_CAPACITY || table->used > table->capacity ||
      table->dropped > table->created)
    return ABSENT_CORRUPT;
  for (uint64_t i = 0; i < table->used; i++) {
    Absence unread =
        memory_read(memory, table->records + i * table->record_size, stored, sizeof(OpenclRecord));
    if (unread) return unread;
    OpenclRecord record = parse_record(bytes);
    if (!record.handle) continue;
    if (is_sound(&record, table))
      g_array_append_val(records, record);
    else
      absence = ABSENT_CORRUPT;
  }
  return absence;
}
