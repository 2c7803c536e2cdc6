/* Types that no DWARF describes. */
#include "type_private.h"

/* In place of a size that depends on the CPU. */
enum { OF_WORD = 254, OF_LONG_DOUBLE };

static const struct Builtin {
  const char *spellings;
  TypeKind kind;
  uint8_t size;
  bool is_signed;
} builtins[] = {
    {"|void|", TYPE_VOID, 0, false},
    {"|bool|_Bool|", TYPE_BOOL, 1, false},
    {"|char|signed char|", TYPE_CHARACTER, 1, true},
    {"|unsigned char|", TYPE_CHARACTER, 1, false},
    {"|int8_t|", TYPE_INTEGER, 1, true},
    {"|uint8_t|", TYPE_INTEGER, 1, false},
    {"|short|short int|signed short|int16_t|", TYPE_INTEGER, 2, true},
    {"|unsigned short|unsigned short int|uint16_t|", TYPE_INTEGER, 2, false},
    {"|int|signed|signed int|int32_t|", TYPE_INTEGER, 4, true},
    {"|unsigned|unsigned int|uint32_t|", TYPE_INTEGER, 4, false},
    {"|long|long int|signed long|ssize_t|ptrdiff_t|intptr_t|", TYPE_INTEGER, OF_WORD, true},
    {"|unsigned long|unsigned long int|long unsigned|long unsigned int|size_t|uintptr_t|",
     TYPE_INTEGER, OF_WORD, false},
    {"|long long|long long int|int64_t|", TYPE_INTEGER, 8, true},
    {"|long long unsigned|unsigned long long int|unsigned long long|uint64_t|", TYPE_INTEGER, 8,
     false},
    {"|__int128|", TYPE_INTEGER, 16, true},
    {"|unsigned __int128|", TYPE_INTEGER, 16, false},
    {"|float|", TYPE_FLOAT, 4, true},
    {"|double|", TYPE_FLOAT, 8, true},
    {"|long double|", TYPE_FLOAT, OF_LONG_DOUBLE, true},
};

static const struct Builtin *find_builtin(const char *name) {
  g_autofree char *pattern = g_strconcat("|", name, "|", NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
    if (strstr(builtins[i].spellings, pattern)) return &builtins[i];
  return NULL;
}

bool type_is_builtin(const char *name) { return find_builtin(name); }

Type *type_builtin(DebugInfo *info, const char *name) {
  ModuleDebug *owner = &info->built;
  if (!owner->types) owner->types = g_hash_table_new(g_str_hash, g_str_equal);
  Type *type = g_hash_table_lookup(owner->types, name);
  const struct Builtin *builtin = type ? NULL : find_builtin(name);
  if (!builtin) return type;
  type = type_create(owner, builtin->kind, builtin->size ? builtin->size : SIZE_UNKNOWN);
  if (builtin->size == OF_WORD) type->size = info->process->word_size;
  if (builtin->size == OF_LONG_DOUBLE) type->size = info->process->arch->long_double_size;
  type->is_signed = builtin->is_signed;
  type->name = module_debug_intern(owner, name);
  type->target = type;
  g_hash_table_insert(owner->types, (void *)type->name, type);
  return type;
}

Type *type_integer(DebugInfo *info, unsigned size, bool is_signed) {
  g_autofree char *name = size == sizeof(WideWord)
                              ? g_strconcat(is_signed ? "" : "unsigned ", "__int128", NULL)
                              : g_strdup_printf("%sint%u_t", is_signed ? "" : "u", 8 * size);
  return type_builtin(info, name);
}

Type *type_real(DebugInfo *info, uint64_t size) {
  return type_builtin(info, size == sizeof(float)    ? "float"
                            : size == sizeof(double) ? "double"
                                                     : "long double");
}

Type *type_declare_struct(DebugInfo *info, const char *name, Type *argument) {
  Type *type = type_create(&info->built, TYPE_STRUCT, SIZE_UNKNOWN);
  type->class_name = module_debug_intern(&info->built, name);
  type->name = *name ? type->class_name : NULL;
  type->argument = argument;
  type->parts_listed = true;
  return type;
}

void type_define_struct(Type *type, const GArray *members, uint64_t size) {
  type->parts =
      module_debug_keep(type->owner, g_memdup2(members->data, members->len * sizeof(Member)));
  type->part_count = members->len;
  type->size = size;
}

Type *type_declare_union(DebugInfo *info, const char *name) {
  Type *type = type_declare_struct(info, name, NULL);
  type->kind = TYPE_UNION;
  return type;
}

Type *type_declare_flags(DebugInfo *info, const char *name, unsigned size, const char *bits) {
  Type *type = type_declare_struct(info, name, NULL);
  g_auto(GStrv) names = g_strsplit(bits, " ", 0);
  Enumerator *flags = module_debug_keep(type->owner, g_new(Enumerator, g_strv_length(names)));
  for (unsigned bit = 0; names[bit]; bit++)
    if (*names[bit] != '-')
      flags[type->part_count++] =
          (Enumerator){module_debug_intern(type->owner, names[bit]), (uint64_t)1 << bit};
  type->kind = TYPE_ENUM;
  type->size = size;
  type->parts = flags;
  return type;
}

bool type_is_flags(Type *type) { return type->kind == TYPE_ENUM && !type->die.debug; }

Type *type_declare_string(DebugInfo *info, StringLayout layout) {
  Type *type = type_declare_struct(info, "std::string", NULL);
  type->string_layout = layout;
  type->size = string_layout_size(layout, type_word_size(type));
  return type;
}

Type *type_pointer_to(Type *type) {
  if (!type->pointer) {
    type->pointer = type_create(type->owner, TYPE_POINTER, type_word_size(type));
    type->pointer->target = type;
  }
  return type->pointer;
}

Type *type_array_of(Type *element, uint64_t length) {
  Type *array = type_create(element->owner, TYPE_ARRAY, SIZE_UNKNOWN);
  array->target = element;
  array->length = length;
  return array;
}

Type *type_reference_to(Type *type) {
  Type *reference = type_create(type->owner, TYPE_REFERENCE, type_word_size(type));
  reference->target = type;
  return reference;
}

Type *type_function_of(Type *result, const char *parameters) {
  Type *function = type_create(result->owner, TYPE_FUNCTION, SIZE_UNKNOWN);
  function->target = result;
  function->parameters = module_debug_intern(result->owner, parameters);
  return function;
}
