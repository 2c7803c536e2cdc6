/* A module's symbol tables, and what their entries mean. */
#pragma once

#include "coreinspect/image/symbols.h"
#include "module_private.h"

enum { FULL, EXPORTS };

typedef struct AddressIndex AddressIndex;

struct SymbolTable {
  const GElf_Sym *entries;
  GElf_Sym *converted; /* the entries, if the file lays them out otherwise */
  size_t count;
  Bytes names;
  const ElfFile *file;
  bool has_locals;          /* so no function is missing between two of its symbols */
  Bytes versions, gnu_hash; /* of a dynamic table */
  /* Chains of the entries whose names hash alike, last entry first. Entry 0 is never a definition,
   * so it ends them. Plain names and mangled ones are each added on first use. */
  uint32_t *chain_starts, *chain_links;
  bool is_chained[2];
  AddressIndex *by_address[SYMBOL_DATA + 1];   /* made on first use */
  GPtrArray *of_kind[SYMBOL_THREAD_LOCAL + 1]; /* entries, listed on first use */
};

void address_index_destroy(AddressIndex *index);

/* `which` is FULL or EXPORTS. A module with no such table has an empty one. */
SymbolTable *symbol_table_of(Module *module, int which);

static inline bool is_definition(const SymbolTable *table, const GElf_Sym *entry) {
  unsigned type = GELF_ST_TYPE(entry->st_info);
  return entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS && type != STT_SECTION &&
         entry->st_name && entry->st_name < table->names.size;
}

static inline const char *name_of(const SymbolTable *table, const GElf_Sym *entry) {
  return (const char *)table->names.data + entry->st_name;
}

static inline SymbolKind kind_of(const GElf_Sym *entry) {
  switch (GELF_ST_TYPE(entry->st_info)) {
    case STT_TLS: return SYMBOL_THREAD_LOCAL;
    case STT_OBJECT:
    case STT_COMMON: return SYMBOL_DATA;
    default: return SYMBOL_CODE; /* assembly often leaves out the type */
  }
}

/* A Thumb function's value is odd. */
static inline uint64_t value_of(const SymbolTable *table, const GElf_Sym *entry) {
  const Arch *arch = table->file->arch;
  return entry->st_value &
         (arch && arch->mode_flag && kind_of(entry) == SYMBOL_CODE ? arch->code_address_mask
                                                                   : UINT64_MAX);
}

static inline Symbol describe(Module *module, const SymbolTable *table, const GElf_Sym *entry) {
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

/* A default version, "name@@VERSION", goes by its plain name. */
static inline size_t plain_length(const char *name) {
  size_t length = strchrnul(name, '@') - name;
  return name[length] && name[length + 1] != '@' ? strlen(name) : length;
}

static inline bool is_same_name(const char *a, const char *b) {
  return plain_length(a) == plain_length(b) && memcmp(a, b, plain_length(a)) == 0;
}
