/* ELF symbols, from a module's full table if it or its debug file has one, else the dynamic one. */
#pragma once

#include "coreinspect/image/process.h"

typedef enum { SYMBOL_CODE, SYMBOL_DATA, SYMBOL_THREAD_LOCAL } SymbolKind;

typedef struct {
  Module *module;
  const char *name; /* mangled, and may end in @VERSION */
  uint64_t address; /* in the process; for a thread-local, the offset in its module's block */
  uint64_t size;
  SymbolKind kind;
  bool is_exported;
  const GElf_Sym *entry;
} Symbol;

/* Returns true to end the visits. */
typedef bool (*SymbolVisitor)(const Symbol *symbol, void *data);

/* The code or data symbol that covers `address`. */
bool module_symbol_at(Module *module, uint64_t address, SymbolKind kind, Symbol *symbol);

/* The function, or cold part of one, that holds `address`; empty if that is not known. */
Range module_function_range(Module *module, uint64_t address);

/* Visits each name of the function that starts at `address`. */
bool module_visit_function_names(Module *module, uint64_t address, SymbolVisitor visit, void *data);

/* True if `name` is any of the names of the function that starts at `address`. */
bool module_function_is_named(Module *module, uint64_t address, const char *name);

/* The definition with this mangled name. A global one wins over a local one. */
bool module_find_symbol(Module *module, const char *name, Symbol *symbol);

bool module_exports(Module *module, const char *name);

/* The definition that the dynamic linker would bind `name` to: the first exported one. */
bool process_find_export(const Process *process, const char *name, Symbol *symbol);

/* A symbol of the C or C++ runtime, be that shared or linked into the program. */
bool process_find_runtime_symbol(const Process *process, const char *name, Symbol *symbol);

/* Visits each definition whose mangled name contains `fragment`, until `visit` returns true. */
bool module_search_symbols(Module *module, const char *fragment, SymbolVisitor visit, void *data);

/* The same for the variables of one kind, which are far fewer. */
void module_search_variables(Module *module, SymbolKind kind, const char *fragment,
                             SymbolVisitor visit, void *data);

/* The same for each variable with just this name; every source file may have a local one. */
void module_visit_variables_named(Module *module, const char *name, SymbolVisitor visit,
                                  void *data);

/* The address of the GOT slot through which the module refers to the variable `name`, or 0. */
uint64_t module_find_got_slot(const Module *module, const char *name);

/* The function that the PLT's slot at this address is for, bound yet or not; or 0. */
uint64_t process_bind_slot(const Process *process, uint64_t slot);

/* Addresses in functions that are likely to share a source file with a variable; 0 for none. */
typedef struct {
  uint64_t addresses[2];
} NearbyCode;
NearbyCode module_code_near_symbol(const Symbol *variable);

bool module_has_symbols(Module *module);

/* Visits the mangled names, defined or not, many at a time. */
typedef void (*NamesVisitor)(Bytes names, void *data);
void module_scan_symbol_names(Module *module, NamesVisitor visit, void *data);
