#include "records.h"

Record record_begin(Inspector *inspector, TypeKind kind, const char *name) {
  Type *type = kind == TYPE_UNION ? type_declare_union(inspector->info, name)
                                  : type_declare_struct(inspector->info, name, NULL);
  return (Record){type, g_array_new(FALSE, FALSE, sizeof(Member)), .alignment = 1};
}

void record_add(Record *record, const char *name, Type *type) {
  uint64_t alignment = type_alignment(type);
  uint64_t offset =
      type_kind(record->type) == TYPE_UNION ? 0 : (record->size + alignment - 1) & -alignment;
  Member member = {name, type, .bit_offset = 8 * offset};
  g_array_append_val(record->members, member);
  record->size = MAX(record->size, offset + type_size(type));
  record->alignment = MAX(record->alignment, alignment);
}

Type *record_end(Record *record) {
  type_define_struct(record->type, record->members,
                     (record->size + record->alignment - 1) & -record->alignment);
  g_array_unref(record->members);
  return record->type;
}
