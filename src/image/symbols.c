#include "coreinspect/image/symbols.h"

#include <isa-l/crc.h>

#include "elf_records.h"
#include "module_private.h"
#include "unpack.h"

enum { FULL, EXPORTS, VERSION_HIDDEN = 0x8000 };

struct SymbolTable {
  const GElf_Sym *entries;
  GElf_Sym *converted; /* the entries, if the file lays them out otherwise */
  size_t count;
  Bytes names;
  const ElfFile *file;
  bool has_locals;          /* so no function is missing between two of its symbols */
  Bytes versions, gnu_hash; /* of a dynamic table */
  /* Chains of the entries whose names hash alike, last entry first; made on first use. Entry 0 is
   * never a definition, so it ends them. */
  uint32_t *chain_starts, *chain_links;
  GArray *by_address[SYMBOL_DATA + 1];         /* PlacedSymbol, sorted on first use */
  GPtrArray *of_kind[SYMBOL_THREAD_LOCAL + 1]; /* entries, listed on first use */
};

typedef struct {
  Range range;
  const GElf_Sym *entry;
} PlacedSymbol;

/* A table that is laid out as GElf's own is used where it lies, since it may have a million
 * entries. */
static void take_entries(SymbolTable *table, Bytes bytes) {
  const Platform of_gelf = {sizeof(GElf_Addr), G_BYTE_ORDER == G_BIG_ENDIAN};
  table->count = MIN(bytes.size / elf_symbol_size(bytes.platform), UINT32_MAX);
  table->entries = (const GElf_Sym *)(const void *)bytes.data;
  if (platforms_equal(bytes.platform, of_gelf)) return;
  table->entries = table->converted = g_renew(GElf_Sym, table->converted, table->count);
  Cursor stored = cursor_over(bytes);
  for (size_t i = 0; i < table->count; i++) table->converted[i] = elf_take_symbol(&stored);
}

static bool load_table(SymbolTable *table, ElfFile *file, uint32_t type) {
  GElf_Shdr header;
  GElf_Shdr names;
  if (!file) return table->count > 0;
  FOR_EACH_SECTION (scn, header, file->elf) {
    Bytes bytes = bytes_slice(file->bytes, header.sh_offset, header.sh_size);
    if (type == SHT_DYNSYM && header.sh_type == SHT_GNU_versym) table->versions = bytes;
    if (type == SHT_DYNSYM && header.sh_type == SHT_GNU_HASH) table->gnu_hash = bytes;
    if (header.sh_type != type || header.sh_offset % bytes.platform.word_size ||
        !gelf_getshdr(elf_getscn(file->elf, header.sh_link), &names))
      continue;
    table->names = bytes_slice(file->bytes, names.sh_offset, names.sh_size);
    if (!table->names.size || table->names.data[table->names.size - 1]) continue;
    if (type == SHT_SYMTAB &&
        (elf_file_has_hole(file, bytes) || elf_file_has_hole(file, table->names)))
      continue;
    elf_file_release(file, table->names);
    table->file = file;
    table->has_locals = type == SHT_SYMTAB;
    take_entries(table, bytes);
  }
  return table->count > 0;
}

/* MiniDebugInfo: a compressed file with the symbols that the dynamic table lacks. */
static bool load_embedded_table(SymbolTable *table, Module *module) {
  Bytes packed =
      section_whole(module->file ? elf_file_section(module->file, ".gnu_debugdata") : NULL);
  g_autoptr(GByteArray) bytes = packed.size ? unpack_bytes(packed) : NULL;
  if (bytes)
    module->embedded_symbols =
        elf_file_from_memory(module->path, bytes_of(bytes->data, bytes->len));
  return load_table(table, module->embedded_symbols, SHT_SYMTAB);
}

static SymbolTable *table_of(Module *module, int which) {
  if (module->symbols[which]) return module->symbols[which];
  SymbolTable *table = module->symbols[which] = g_new0(SymbolTable, 1);
  if (which == EXPORTS || !(load_table(table, module->file, SHT_SYMTAB) ||
                            load_table(table, module_debug_file(module), SHT_SYMTAB) ||
                            load_embedded_table(table, module)))
    load_table(table, module->file, SHT_DYNSYM);
  return table;
}

void symbol_table_destroy(SymbolTable *table) {
  if (!table) return;
  for (size_t i = 0; i < G_N_ELEMENTS(table->by_address); i++)
    if (table->by_address[i]) g_array_unref(table->by_address[i]);
  for (size_t i = 0; i < G_N_ELEMENTS(table->of_kind); i++)
    g_clear_pointer(&table->of_kind[i], g_ptr_array_unref);
  g_free(table->converted);
  g_free(table->chain_starts);
  g_free(table->chain_links);
  g_free(table);
}

static bool is_definition(const SymbolTable *table, const GElf_Sym *entry) {
  unsigned type = GELF_ST_TYPE(entry->st_info);
  return entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS && type != STT_SECTION &&
         entry->st_name && entry->st_name < table->names.size;
}

static const char *name_of(const SymbolTable *table, const GElf_Sym *entry) {
  return (const char *)table->names.data + entry->st_name;
}

static SymbolKind kind_of(const GElf_Sym *entry) {
  switch (GELF_ST_TYPE(entry->st_info)) {
    case STT_TLS: return SYMBOL_THREAD_LOCAL;
    case STT_OBJECT:
    case STT_COMMON: return SYMBOL_DATA;
    default: return SYMBOL_CODE; /* assembly often leaves out the type */
  }
}

/* A Thumb function's value is odd. */
static uint64_t value_of(const SymbolTable *table, const GElf_Sym *entry) {
  const Arch *arch = table->file->arch;
  return entry->st_value &
         (arch && arch->mode_flag && kind_of(entry) == SYMBOL_CODE ? arch->code_address_mask
                                                                   : UINT64_MAX);
}

static Symbol describe(Module *module, const SymbolTable *table, const GElf_Sym *entry) {
  SymbolKind kind = kind_of(entry);
  return (Symbol){
      .module = module,
      .name = name_of(table, entry),
      .address = value_of(table, entry) + (kind == SYMBOL_THREAD_LOCAL ? 0 : module->bias),
      .size = entry->st_size,
      .kind = kind,
      .is_exported = GELF_ST_BIND(entry->st_info) != STB_LOCAL &&
                     GELF_ST_VISIBILITY(entry->st_other) != STV_HIDDEN,
      .entry = entry,
  };
}

static GArray *sorted_by_address(SymbolTable *table, SymbolKind kind) {
  if (table->by_address[kind]) return table->by_address[kind];
  GArray *sorted = table->by_address[kind] = g_array_new(FALSE, FALSE, sizeof(PlacedSymbol));
  for (const GElf_Sym *entry = table->entries; entry != table->entries + table->count; entry++) {
    if (!is_definition(table, entry) || kind_of(entry) != kind) continue;
    /* Arm marks where code and data begin with $x and $d, and RISC-V keeps its labels. */
    if (GELF_ST_TYPE(entry->st_info) == STT_NOTYPE && strspn(name_of(table, entry), "$.")) continue;
    PlacedSymbol placed = {
        {value_of(table, entry),
         value_of(table, entry) + MAX(entry->st_size, GELF_ST_TYPE(entry->st_info) != STT_NOTYPE)},
        entry};
    g_array_append_val(sorted, placed);
  }
  ranges_sort(sorted);
  return sorted;
}

/* The next symbol that starts where `placed` does, or NULL. */
static const PlacedSymbol *next_alias(const GArray *sorted, const PlacedSymbol *placed) {
  const PlacedSymbol *next = placed + 1;
  bool is_last = next == &g_array_index(sorted, PlacedSymbol, sorted->len);
  return !is_last && next->range.start == placed->range.start ? next : NULL;
}

/* Among aliases, people know the public one: "raise" before "gsignal" and "__GI_raise". */
static size_t obscurity(const SymbolTable *table, const GElf_Sym *entry) {
  unsigned binding = GELF_ST_BIND(entry->st_info);
  const char *name = name_of(table, entry);
  size_t underscores = g_str_has_prefix(name, "_Z") ? 0 : strspn(name, "_");
  return (binding == STB_LOCAL) * 1000 + underscores * 10 + (binding == STB_WEAK);
}

/* Assembly often leaves out a function's size. Then the unwind table says how far it goes; without
 * that, it goes to the next symbol, if the table has them all. */
static const PlacedSymbol *find_without_size(const Module *module, const SymbolTable *table,
                                             GArray *sorted, uint64_t address) {
  uint64_t start = module_unwind_range(module, address).start;
  guint after = ranges_after(sorted, (start ? start : address) - module->bias);
  if (!after) return NULL;
  const PlacedSymbol *placed = &g_array_index(sorted, PlacedSymbol, after - 1);
  while (--after && placed[-1].range.start == placed->range.start) placed--;
  GElf_Shdr section;
  bool is_adjacent =
      start ? placed->range.start == start - module->bias
            : table->has_locals &&
                  !module_unwind_range(module, module->bias + placed->range.start).start;
  return is_adjacent && !placed->entry->st_size &&
                 gelf_getshdr(elf_getscn(table->file->elf, placed->entry->st_shndx), &section) &&
                 section.sh_flags & SHF_EXECINSTR &&
                 address - module->bias - section.sh_addr < section.sh_size
             ? placed
             : NULL;
}

static bool find_at(Module *module, SymbolTable *table, uint64_t address, SymbolKind kind,
                    Symbol *symbol) {
  if (!table->count) return false;
  GArray *sorted = sorted_by_address(table, kind);
  const PlacedSymbol *best = ranges_find(sorted, address - module->bias);
  bool has_size = best;
  if (!best && kind == SYMBOL_CODE) best = find_without_size(module, table, sorted, address);
  if (!best) return false;
  for (const PlacedSymbol *alias = best; (alias = next_alias(sorted, alias));)
    if ((has_size ? range_contains(alias->range, address - module->bias)
                  : !alias->entry->st_size) &&
        obscurity(table, alias->entry) < obscurity(table, best->entry))
      best = alias;
  *symbol = describe(module, table, best->entry);
  return true;
}

bool module_symbol_at(Module *module, uint64_t address, SymbolKind kind, Symbol *symbol) {
  return find_at(module, table_of(module, FULL), address, kind, symbol) ||
         (module->embedded_symbols &&
          find_at(module, table_of(module, EXPORTS), address, kind, symbol));
}

Range module_function_range(Module *module, uint64_t address) {
  Symbol symbol;
  /* A static program may have no search table for its unwind information. */
  if (module_header(module, PT_GNU_EH_FRAME)) return module_unwind_range(module, address);
  return module_symbol_at(module, address, SYMBOL_CODE, &symbol) && symbol.size
             ? (Range){symbol.address, symbol.address + symbol.size}
             : (Range){0, 0};
}

/* A default version, "name@@VERSION", goes by its plain name. */
static size_t plain_length(const char *name) {
  size_t length = strchrnul(name, '@') - name;
  return name[length] && name[length + 1] != '@' ? strlen(name) : length;
}

static bool is_same_name(const char *a, const char *b) {
  return plain_length(a) == plain_length(b) && memcmp(a, b, plain_length(a)) == 0;
}

bool module_visit_function_names(Module *module, uint64_t address, SymbolVisitor visit,
                                 void *data) {
  SymbolTable *table = table_of(module, FULL);
  if (!table->count) return false;
  GArray *sorted = sorted_by_address(table, SYMBOL_CODE);
  const PlacedSymbol *alias = ranges_find(sorted, address - module->bias);
  if (!alias || alias->range.start != address - module->bias) return false;
  for (; alias; alias = next_alias(sorted, alias)) {
    Symbol symbol = describe(module, table, alias->entry);
    if (alias->range.end > alias->range.start && visit(&symbol, data)) return true;
  }
  return false;
}

static bool has_name(const Symbol *symbol, void *name) { return is_same_name(symbol->name, name); }

bool module_function_is_named(Module *module, uint64_t address, const char *name) {
  return module_visit_function_names(module, address, has_name, (void *)name);
}

static bool goes_by_name(const SymbolTable *table, uint32_t index) {
  return is_definition(table, &table->entries[index]) &&
         !(bytes_uint(table->versions, 2UL * index, 2) & VERSION_HIDDEN);
}

static uint32_t *chain_of(const SymbolTable *table, const char *name) {
  uint32_t hash = crc32_iscsi((unsigned char *)name, (int)plain_length(name), 0);
  return &table->chain_starts[hash % (uint32_t)table->count];
}

/* Global symbols follow the local ones, and so are found first. */
static void chain_by_name(SymbolTable *table) {
  table->chain_starts = g_new0(uint32_t, table->count);
  table->chain_links = g_new(uint32_t, table->count);
  for (uint32_t i = 1; i < table->count; i++) {
    if (!goes_by_name(table, i)) continue;
    uint32_t *start = chain_of(table, name_of(table, &table->entries[i]));
    table->chain_links[i] = *start;
    *start = i;
  }
}

static uint32_t find_in_own_chains(SymbolTable *table, const char *name) {
  if (!table->chain_starts) chain_by_name(table);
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
  return find_in_table(module, table_of(module, FULL), name, symbol) ||
         (module->embedded_symbols &&
          find_in_table(module, table_of(module, EXPORTS), name, symbol));
}

bool module_exports(Module *module, const char *name) {
  return find_in_table(module, table_of(module, EXPORTS), name, &(Symbol){0});
}

bool process_find_export(const Process *process, const char *name, Symbol *symbol) {
  FOR_EACH_POINTER (Module, module, process->modules)
    if (find_in_table(module, table_of(module, EXPORTS), name, symbol)) return true;
  return false;
}

bool process_find_runtime_symbol(const Process *process, const char *name, Symbol *symbol) {
  for (int which = EXPORTS; which >= FULL; which--) {
    FOR_EACH_POINTER (Module, module, process->modules)
      if (module_is_runtime(module) && find_in_table(module, table_of(module, which), name, symbol))
        return true;
  }
  return process->executable && module_find_symbol(process->executable, name, symbol);
}

static bool may_contain(const SymbolTable *table, const char *fragment) {
  return table->count && memmem(table->names.data, table->names.size, fragment, strlen(fragment));
}

/* A window ends with a whole name. Each is let go once it is read, since all may take 100 MB. */
static void scan_names(const SymbolTable *table, NamesVisitor visit, void *data) {
  enum { WINDOW = 4 << 20 };
  for (size_t start = 0, end = 0; table->count && start < table->names.size; start = end) {
    end = MIN(start + WINDOW, table->names.size - 1);
    end += strlen((const char *)table->names.data + end) + 1;
    Bytes window = bytes_slice(table->names, start, end - start);
    visit(window, data);
    elf_file_release(table->file, window);
  }
}

void module_scan_symbol_names(Module *module, NamesVisitor visit, void *data) {
  scan_names(table_of(module, FULL), visit, data);
  if (module->embedded_symbols) scan_names(table_of(module, EXPORTS), visit, data);
}

/* Where a name may start that contains `fragment`. Names share their ends, so each is a range. */
static GArray *starts_of_names_with(const SymbolTable *table, const char *fragment) {
  GArray *starts = g_array_new(FALSE, FALSE, sizeof(Range));
  const uint8_t *names = table->names.data;
  size_t size = table->count ? table->names.size : 0;
  size_t length = strlen(fragment);
  if (size && !length) return g_array_append_vals(starts, &(Range){0, size}, 1);
  for (size_t next = 0; next < size;) {
    const uint8_t *found = memmem(names + next, size - next, fragment, length);
    if (!found) break;
    const uint8_t *before = memrchr(names + next, 0, found - (names + next));
    Range range = {before ? (size_t)(before + 1 - names) : next, found + 1 - names};
    g_array_append_val(starts, range);
    next = range.end;
  }
  return starts;
}

static bool search_table(Module *module, SymbolTable *table, const char *fragment,
                         SymbolVisitor visit, void *data) {
  g_autoptr(GArray) starts = starts_of_names_with(table, fragment);
  if (!starts->len) return false;
  Range all = {g_array_index(starts, Range, 0).start,
               g_array_index(starts, Range, starts->len - 1).end};
  for (size_t i = table->count; i-- > 0;) {
    const GElf_Sym *entry = &table->entries[i];
    if (!range_contains(all, entry->st_name) || !is_definition(table, entry)) continue;
    if (entry->st_name >=
        g_array_index(starts, Range, ranges_after(starts, entry->st_name) - 1).end)
      continue;
    Symbol symbol = describe(module, table, entry);
    if (visit(&symbol, data)) return true;
  }
  return false;
}

bool module_search_symbols(Module *module, const char *fragment, SymbolVisitor visit, void *data) {
  return search_table(module, table_of(module, FULL), fragment, visit, data) ||
         (module->embedded_symbols &&
          search_table(module, table_of(module, EXPORTS), fragment, visit, data));
}

void module_search_variables(Module *module, SymbolKind kind, const char *fragment,
                             SymbolVisitor visit, void *data) {
  SymbolTable *table = table_of(module, FULL);
  if (!table->of_kind[kind]) {
    table->of_kind[kind] = g_ptr_array_new();
    for (const GElf_Sym *entry = table->entries; entry != table->entries + table->count; entry++)
      if (kind_of(entry) == kind && is_definition(table, entry))
        g_ptr_array_add(table->of_kind[kind], (void *)entry);
  }
  FOR_EACH_POINTER (const GElf_Sym, entry, table->of_kind[kind]) {
    Symbol symbol = describe(module, table, entry);
    if (strstr(symbol.name, fragment) && visit(&symbol, data)) return;
  }
}

void module_visit_variables_named(Module *module, const char *name, SymbolVisitor visit,
                                  void *data) {
  /* To look for its debug file now would settle that none is fetched. */
  bool may_yet_fetch = module->search->may_fetch && !module->is_worth_fetching && module->file &&
                       !elf_file_section(module->file, ".symtab");
  SymbolTable *table = table_of(module, may_yet_fetch ? EXPORTS : FULL);
  for (const GElf_Sym *entry = table->entries; entry != table->entries + table->count; entry++) {
    if (kind_of(entry) != SYMBOL_DATA || !is_definition(table, entry) ||
        strncmp(name_of(table, entry), name, strlen(name)) != 0 ||
        !is_same_name(name_of(table, entry), name))
      continue;
    Symbol symbol = describe(module, table, entry);
    if (visit(&symbol, data)) return;
  }
}

bool module_has_symbols(Module *module) { return table_of(module, FULL)->count > 1; }

uint64_t module_find_got_slot(const Module *module, const char *name) {
  SymbolTable *table = table_of((Module *)module, EXPORTS);
  if (!may_contain(table, name) || !module->file->arch) return 0;
  bool has_addends = false;
  for (Cursor rows = elf_file_relocations(module->file, "dyn", &has_addends); rows.left;) {
    Relocation row = elf_take_relocation(&rows, has_addends);
    if (!rows.failed && row.type == module->file->arch->got_relocation &&
        row.symbol < table->count && table->entries[row.symbol].st_name < table->names.size &&
        strcmp(name_of(table, &table->entries[row.symbol]), name) == 0)
      return module->bias + row.place;
  }
  return 0;
}

/* The slots are in the order of their relocations. */
uint64_t process_bind_slot(const Process *process, uint64_t slot) {
  Module *module = process_module_at(process, slot);
  if (!module || !module->file || !module->file->arch) return 0;
  const SymbolTable *table = table_of(module, EXPORTS);
  bool has_addends = false;
  Cursor rows = elf_file_relocations(module->file, "plt", &has_addends);
  size_t size = rows.left;
  Cursor first = rows;
  uint64_t index =
      (slot - module->bias - elf_take_relocation(&first, has_addends).place) / process->word_size;
  cursor_take(&rows, MIN(index, size) * (size - first.left));
  Relocation row = elf_take_relocation(&rows, has_addends);
  Symbol symbol;
  return !rows.failed && module->bias + row.place == slot && row.symbol < table->count &&
                 table->entries[row.symbol].st_name < table->names.size &&
                 process_find_export(process, name_of(table, &table->entries[row.symbol]), &symbol)
             ? symbol.address
             : 0;
}

/* The local symbols of one object file stand together, after an STT_FILE. */
uint64_t module_code_near_symbol(const Symbol *symbol) {
  enum { REACH = 256 };
  const SymbolTable *table = table_of(symbol->module, FULL);
  size_t index = ((uintptr_t)symbol->entry - (uintptr_t)table->entries) / sizeof(GElf_Sym);
  if (symbol->is_exported || index >= table->count) return 0;
  for (int direction = -1; direction <= 1; direction += 2) {
    for (size_t i = index, steps = 0; i < table->count && steps < REACH; i += direction, steps++) {
      unsigned type = GELF_ST_TYPE(table->entries[i].st_info);
      if (type == STT_FILE) break;
      if (type == STT_FUNC) return symbol->module->bias + table->entries[i].st_value;
    }
  }
  return 0;
}
