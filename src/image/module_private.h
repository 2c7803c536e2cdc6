#pragma once

#include "coreinspect/image/process.h"

Module *module_create(const char *path, const SearchPaths *search);
void module_destroy(Module *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Module, module_destroy)

/* Takes the program headers from an ELF image: the start of a file, or of its first mapping. */
bool module_read_headers(Module *module, Bytes image);

/* The address in the file at which its first byte is loaded. */
uint64_t module_link_base(const Module *module);

/* Sets the bias and the range from the headers. */
void module_place(Module *module, uint64_t bias);

/* Describes the module whose ELF header the core holds at `base`; false if it holds none. */
bool module_read_from_core(Module *module, const Core *core, uint64_t base);

/* Looks for the module's file and sets its status. */
void module_find_file(Module *module, const Process *process);

/* Checks a file, which may be NULL, against the core and takes it over, to use or to close. A mere
 * namesake that does not fit leaves the module as it was; any other file makes it a mismatch. */
void module_offer_file(Module *module, const Process *process, ElfFile *offered, bool is_namesake);

void symbol_table_destroy(SymbolTable *table);
