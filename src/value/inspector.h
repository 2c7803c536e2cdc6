#pragma once

#include "coreinspect/value/object.h"

struct Inspector {
  DebugInfo *info;
  const Process *process;
  GStringChunk *bytes;
  GPtrArray *lists;
  GHashTable *classes;         /* the Type of each vtable, or NULL */
  GHashTable *type_names;      /* by the address of the type_info */
  GHashTable *readers;         /* how each Type is read as a container, or NULL */
  GHashTable *globals, *types; /* by name and context */
  GHashTable *patterns;        /* GRegex, by its text */
  CodeReader *code;
  GArray *registers; /* NamedRegister; these three are made on first use */
  Type **register_types, *siginfo;
  struct TlsLayout *tls;
  uint64_t tls_lookups, gaps;
  TypeHooks hooks;
  FrameHooks frames;
  GPtrArray *models;
};

/* A copy that lives as long as the inspector, with a NUL after it. */
static inline void *inspector_copy(Inspector *inspector, const void *bytes, size_t size) {
  return g_string_chunk_insert_len(inspector->bytes, size ? bytes : "", (gssize)size);
}
