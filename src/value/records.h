/* Structs and unions that no DWARF describes, built a member at a time. */
#pragma once

#include "inspector.h"

typedef struct {
  Type *type;
  GArray *members;
  uint64_t size, alignment;
} Record;

Record record_begin(Inspector *inspector, TypeKind kind, const char *name);
/* `name` must outlive the type. */
void record_add(Record *record, const char *name, Type *type);
Type *record_end(Record *record);
