/* Finds the layer's table in a core, and reads it without trusting it. */
#include "private.h"

enum { LARGEST_LAYER = 1 << 20, LARGEST_RECORD = 4096, FIRST_TYPE = 0x10f0, LAST_TYPE = 0x10ff };

static bool has_magic(const OpenclTable *table) {
  return memcmp(table->magic, OPENCL_TABLE_MAGIC, sizeof table->magic) == 0;
}

/* By its contents, so that the layer's file need not be on the machine that reads the core. */
static Absence search_module(const Process *process, const Module *module, uint64_t *address) {
  Absence absence = ABSENT_CORRUPT;
  uint64_t size = MIN(module->range.end - module->range.start, LARGEST_LAYER);
  for (uint64_t offset = 0; offset < size; offset += WORD_SIZE) {
    *address = module->range.start + offset;
    const Segment *segment = core_segment_at(process->core, *address);
    if (!segment || !(segment->flags & PF_W)) continue;
    OpenclTable table;
    Absence unread = process_read(process, *address, &table, offsetof(OpenclTable, version));
    if (unread == ABSENT_TRUNCATED || unread == ABSENT_NOT_DUMPED) absence = unread;
    if (unread || !has_magic(&table)) continue;
    if (table.self == *address) return PRESENT;
    if (!table.self) return ABSENT_NOT_INITIALIZED;
  }
  return absence;
}

Absence opencl_table_find(const Process *process, uint64_t *address) {
  for (guint i = 0; i < process->modules->len; i++) {
    const Module *module = process->modules->pdata[i];
    if (g_str_has_prefix(module->name, OPENCL_LAYER_NAME))
      return search_module(process, module, address);
  }
  Symbol renamed;
  if (!process_find_export(process, OPENCL_TABLE_SYMBOL, &renamed)) return ABSENT_EMPTY;
  return search_module(process, renamed.module, address);
}

static bool is_sound(const OpenclRecord *record, const OpenclTable *table) {
  return record->serial >= 1 && record->serial <= table->created && record->tid > 0 &&
         record->frame_count >= 1 && record->frame_count <= OPENCL_MAX_FRAMES &&
         (!record->type || (record->type >= FIRST_TYPE && record->type <= LAST_TYPE));
}

Absence opencl_table_read(MemoryReader memory, uint64_t address, OpenclTable *table,
                          GArray *records) {
  Absence absence = memory_read(memory, address, table, sizeof *table);
  if (absence) return absence;
  if (!has_magic(table) || table->self != address) return ABSENT_CORRUPT;
  if (table->version != OPENCL_TABLE_VERSION) return ABSENT_UNSUPPORTED;
  if (table->record_size < sizeof(OpenclRecord) || table->record_size > LARGEST_RECORD ||
      table->capacity > OPENCL_MAX_CAPACITY || table->used > table->capacity ||
      table->dropped > table->created)
    return ABSENT_CORRUPT;
  for (uint64_t i = 0; i < table->used; i++) {
    OpenclRecord record;
    Absence unread =
        memory_read(memory, table->records + i * table->record_size, &record, sizeof record);
    if (unread) return unread;
    if (!record.handle) continue;
    if (is_sound(&record, table))
      g_array_append_val(records, record);
    else
      absence = ABSENT_CORRUPT;
  }
  return absence;
}
