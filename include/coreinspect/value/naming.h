/* From an address or an offset back to the name that the source has for it. */
#pragma once

#include "coreinspect/value/value.h"

typedef struct {
  Type *type;          /* NULL if none is at the offset */
  Type *library_class; /* the class of std that it is hidden in, where the path ends; or NULL */
} TypePart;

/* Appends the members and indexes that lead `offset` bytes into a `type`, as in ".peers[2].port".
 * It stops at a type that has `size` bytes (any scalar, if that is 0). */
TypePart type_append_path(Type *type, uint64_t offset, uint64_t size, GString *path);

/* The global, or part of one, at this address: "bank.locks[1]", or "bank+0x28" without DWARF.
 * Returns false if there is none. `*part` (which may be NULL) is set to its type. */
bool address_append_name(Inspector *inspector, uint64_t address, uint64_t size, GString *name,
                         TypePart *part);

/* The function or variable whose symbol covers the address. */
bool address_find_symbol(Inspector *inspector, uint64_t address, Symbol *symbol);

/* Appends " <name+offset>" for that symbol, if there is one. */
void address_append_symbol(Inspector *inspector, uint64_t address, GString *out);
