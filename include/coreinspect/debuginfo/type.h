/* Types. Each is read from DWARF only as needed, and lives as long as the DebugInfo. */
#pragma once

#include "coreinspect/debuginfo/debug_info.h"

typedef struct Type Type;

typedef enum {
  TYPE_VOID,
  TYPE_BOOL,
  TYPE_INTEGER,
  TYPE_CHARACTER,
  TYPE_FLOAT,
  TYPE_COMPLEX,
  TYPE_ENUM,
  TYPE_POINTER,
  TYPE_REFERENCE,
  TYPE_MEMBER_POINTER,
  TYPE_ARRAY,
  TYPE_STRUCT,
  TYPE_UNION,
  TYPE_FUNCTION,
  TYPE_ALIAS, /* a typedef or a qualifier */
} TypeKind;

#define SIZE_UNKNOWN UINT64_MAX

typedef struct {
  const char *name; /* NULL for a base class or an anonymous member */
  Type *type;
  uint64_t bit_offset;
  uint64_t bit_size; /* 0 unless a bit-field */
  bool is_base, is_virtual, is_artificial;
  /* In a Rust enum: the member that says which variant is in use, and each variant's value. */
  bool is_discriminant, is_variant, is_default_variant;
  unsigned __int128 discriminant;
  const void *location; /* of a virtual base */
} Member;

typedef struct {
  const char *name;
  uint64_t value;
} Enumerator;

/* The type without its typedefs and qualifiers. All questions below see through those. */
Type *type_strip(Type *type);
TypeKind type_kind(Type *type);
bool type_is_signed(Type *type);

/* What a pointer or reference points to, or an array's element. */
Type *type_target(Type *type);

/* Both may be SIZE_UNKNOWN. */
uint64_t type_size(Type *type);
uint64_t type_array_length(Type *type);
uint64_t type_alignment(Type *type);

/* An array that does not say where it ends: `T x[]`, or C's older way to write that, `T x[0]`. */
bool type_is_open_array(Type *type);
/* An array whose length was given from outside the debug info, as by `@` or a cast. */
bool type_is_built_array(Type *type);

/* The type as the source spells it, typedefs and qualifiers included. */
const char *type_name(Type *type);

/* What a typedef stands for; any other type itself. */
Type *type_behind_name(Type *type);

/* The qualified name of the stripped class or enum; "" for other types. */
const char *type_class_name(Type *type);

/* True if the type, or a typedef on the way to it, has this name. */
bool type_is_called(Type *type, const char *name);

bool type_is_declaration(Type *type);

/* The stripped type, or its definition in another unit or module if this unit only declares it.
 * NULL if there is none. */
Type *type_definition(Type *type);

/* Of the type's definition; empty if there is none. */
const Member *type_members(Type *type, size_t *count);
const Enumerator *type_enumerators(Type *type, size_t *count);

/* Template arguments, counted with packs flattened. NULL or false if it is not of that kind. */
Type *type_template_type(Type *type, unsigned index);
bool type_template_value(Type *type, unsigned index, uint64_t *value);

/* True if objects start with a pointer to a vtable. */
bool type_is_dynamic(Type *type);

/* Where a virtual base lies in the object at `object`. */
Absence member_locate_virtual_base(const Member *member, const Process *process, uint64_t object,
                                   uint64_t *address);

/* As Go's package reflect numbers them; 0 for a type of another language. */
typedef enum {
  GO_CHANNEL = 18,
  GO_FUNCTION,
  GO_INTERFACE,
  GO_MAP,
  GO_POINTER,
  GO_SLICE,
  GO_STRING
} GoKind;
GoKind type_go_kind(Type *type);
/* Of a channel; NULL if it has none. */
Type *type_go_element(Type *type);

/* The type whose descriptor of Go, or vtable of Rust, is at this address; or NULL. `holder` is
 * the type of the value that points there. */
Type *type_described_at(Type *holder, uint64_t descriptor);

/* Types that no DWARF describes. `name` is a C or <stdint.h> spelling; NULL if it is neither. */
Type *type_builtin(DebugInfo *info, const char *name);
bool type_is_builtin(const char *name);
/* A struct is declared first, so that its members can point to it. `argument` may be NULL. */
Type *type_declare_struct(DebugInfo *info, const char *name, Type *argument);
void type_define_struct(Type *type, const GArray *members, uint64_t size);
Type *type_declare_union(DebugInfo *info, const char *name);
/* Of 1, 2, 4, 8 or 16 bytes. */
Type *type_integer(DebugInfo *info, unsigned size, bool is_signed);
/* A float, a double, or else a long double. */
Type *type_real(DebugInfo *info, uint64_t size);
/* An enum of single bits, named from the lowest with "-" for none, as in "CF - PF". */
Type *type_declare_flags(DebugInfo *info, const char *name, unsigned size, const char *bits);
bool type_is_flags(Type *type);
Type *type_pointer_to(Type *type);
Type *type_reference_to(Type *type);
/* `parameters` is text, with its parentheses. */
Type *type_function_of(Type *result, const char *parameters);
Type *type_array_of(Type *element, uint64_t length);

/* The standard strings, whose layout the ABI fixes: compilers often leave them out of DWARF. */
typedef enum { STRING_NONE, STRING_GNU, STRING_GNU_OLD, STRING_LLVM } StringLayout;
Type *type_declare_string(DebugInfo *info, StringLayout layout);
StringLayout type_string_layout(Type *type, unsigned *character_size);

static inline uint64_t string_layout_size(StringLayout layout, uint64_t word_size) {
  return layout == STRING_GNU    ? 2 * word_size + 16
         : layout == STRING_LLVM ? 3 * word_size
                                 : word_size;
}
