#include <isa-l/crc.h>

#include "symbol_table.h"

enum { VERSION_HIDDEN = 0x8000 };

static bool goes_by_name(const SymbolTable *table, uint32_t index) {
  return is_definition(table, &table->entries[index]) &&
         !(bytes_uint(table->versions, 2UL * index, 2) & VERSION_HIDDEN);
}

static uint32_t *chain_of(const SymbolTable *table, const char *name) {
  uint32_t hash = crc32_iscsi((unsigned char *)name, (int)plain_length(name), 0);
  return &table->chain_starts[hash % (uint32_t)table->count];
}

static bool is_mangled(const char *name) { return name[0] == '_' && name[1] == 'Z'; }

/* Global symbols follow the local ones, and so are found first. Mangled names are most of a table
 * and are seldom asked for. */
static void chain_by_name(SymbolTable *table, bool of_mangled) {
  if (!table->chain_starts) {
    table->chain_starts = g_new0(uint32_t, table->count);
    table->chain_links = g_new(uint32_t, table->count);
  }
  table->is_chained[of_mangled] = true;
  for (uint32_t i = 1; i < table->count; i++) {
    const GElf_Sym *entry = &table->entries[i];
    if (!goes_by_name(table, i) || is_mangled(name_of(table, entry)) != of_mangled) continue;
    uint32_t *start = chain_of(table, name_of(table, entry));
    table->chain_links[i] = *start;
    *start = i;
  }
}

static uint32_t find_in_own_chains(SymbolTable *table, const char *name) {
  if (!table->is_chained[is_mangled(name)]) chain_by_name(table, is_mangled(name));
  uint32_t i = *chain_of(table, name);
  while (i && !is_same_name(name_of(table, &table->entries[i]), name)) i = table->chain_links[i];
  return i;
}

/* The linker's table: a header, a Bloom filter, the first entry of each bucket, and for each entry
 * a word whose low bit ends the bucket. */
static uint32_t find_in_gnu_hash(const SymbolTable *table, const char *name) {
  enum { BUCKET_COUNT = 0, FIRST_HASHED = 4, FILTER_WORDS = 8, HEADER_SIZE = 16 };
  Bytes bytes = table->gnu_hash;
  uint64_t bucket_count = bytes_uint(bytes, BUCKET_COUNT, 4);
  if (!bucket_count) return 0;
  uint64_t buckets = HEADER_SIZE + bytes.platform.word_size * bytes_uint(bytes, FILTER_WORDS, 4);
  uint64_t words = buckets + 4 * (bucket_count - bytes_uint(bytes, FIRST_HASHED, 4));
  g_autofree char *plain = g_strndup(name, plain_length(name));
  uint32_t i = bytes_uint(bytes, buckets + 4 * (elf_gnu_hash(plain) % bucket_count), 4);
  for (; i && i < table->count; i++) {
    if (goes_by_name(table, i) && is_same_name(name_of(table, &table->entries[i]), plain)) return i;
    if (bytes_uint(bytes, words + 4UL * i, 4) & 1) break;
  }
  return 0;
}

static bool find_in_table(Module *module, SymbolTable *table, const char *name, Symbol *symbol) {
  if (!table->count) return false;
  uint32_t i =
      table->gnu_hash.size ? find_in_gnu_hash(table, name) : find_in_own_chains(table, name);
  if (i) *symbol = describe(module, table, &table->entries[i]);
  return i;
}

bool module_find_symbol(Module *module, const char *name, Symbol *symbol) {
  return find_in_table(module, symbol_table_of(module, FULL), name, symbol) ||
         (module->embedded_symbols &&
          find_in_table(module, symbol_table_of(module, EXPORTS), name, symbol));
}

bool module_exports(Module *module, const char *name) {
  return find_in_table(module, symbol_table_of(module, EXPORTS), name, &(Symbol){0});
}

bool process_find_export(const Process *process, const char *name, Symbol *symbol) {
  FOR_EACH_POINTER (Module, module, process->modules)
    if (find_in_table(module, symbol_table_of(module, EXPORTS), name, symbol)) return true;
  return false;
}

bool process_find_runtime_symbol(const Process *process, const char *name, Symbol *symbol) {
  for (int which = EXPORTS; which >= FULL; which--) {
    FOR_EACH_POINTER (Module, module, process->modules)
      if (module_is_runtime(module) &&
          find_in_table(module, symbol_table_of(module, which), name, symbol))
        return true;
  }
  return process->executable && module_find_symbol(process->executable, name, symbol);
}
