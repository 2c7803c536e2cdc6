#include "coreinspect/value/dynamic.h"

#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/debuginfo/spelling.h"
#include "inspector.h"

enum { LONGEST_TYPE_NAME = 8192, LARGEST_OBJECT = 1 << 30 };

/* Words that only look like a vtable lead anywhere, and what is there must not be shown. */
static bool is_mangled_type(const char *name) {
  if (*name == '*') name++;
  for (const char *at = name; *at; at++)
    if (!g_ascii_isalnum(*at) && !strchr("_$.", *at) && !(*at & 0x80)) return false;
  return *name;
}

Absence type_info_name(Inspector *inspector, uint64_t type_info, const char **name) {
  const Process *process = inspector->process;
  *name = g_hash_table_lookup(inspector->type_names, (void *)type_info);
  if (*name) return PRESENT;
  uint64_t address = 0;
  g_autoptr(GString) mangled = g_string_new(NULL);
  Absence absence = process_read_word(process, type_info + process->word_size, &address);
  if (absence) return absence;
  /* libc++ marks names that are not unique in the top bit of a 64-bit address. */
  if (process->word_size == sizeof address) address &= INT64_MAX;
  if (!process_module_at(process, type_info) || !process_module_at(process, address))
    return ABSENT_CORRUPT;
  absence = process_read_string(process, address, LONGEST_TYPE_NAME, mangled);
  if (absence || !is_mangled_type(mangled->str)) return absence ? absence : ABSENT_CORRUPT;
  char *plain = demangle_type(mangled->str);
  if (strcmp(plain, mangled->str) == 0) {
    g_free(plain);
    return ABSENT_CORRUPT;
  }
  g_hash_table_insert(inspector->type_names, (void *)type_info, plain);
  *name = plain;
  return PRESENT;
}

static Absence name_from_symbol(Inspector *inspector, Module *module, uint64_t vtable,
                                const char **name) {
  Symbol symbol;
  if (!module_symbol_at(module, vtable - 1, SYMBOL_DATA, &symbol) ||
      !g_str_has_prefix(symbol.name, "_ZTV"))
    return ABSENT_NO_DEBUG_INFO;
  g_autofree char *mangled = g_strndup(symbol.name + 4, strcspn(symbol.name + 4, "@."));
  g_autofree char *plain = demangle_type(mangled);
  *name = g_string_chunk_insert_const(inspector->bytes, plain);
  return PRESENT;
}

Absence dynamic_class_at(Inspector *inspector, uint64_t address, DynamicClass *found) {
  const Process *process = inspector->process;
  uint64_t prefix[2]; /* of a vtable: the offset to the whole object, and its type_info */
  uint64_t vtable = 0;
  Absence absence = process_read_word(process, address, &vtable);
  if (absence) return absence;
  Module *module = process_module_at(process, vtable);
  if (!module || vtable % process->word_size) return ABSENT_CORRUPT;
  absence = process_read_words(process, vtable - 2 * process->word_size, prefix, 2);
  if (absence) return absence;
  int64_t offset_to_top = process_signed_word(process, prefix[0]);
  if (offset_to_top > 0 || offset_to_top < -LARGEST_OBJECT) return ABSENT_CORRUPT;
  *found = (DynamicClass){.address = address + offset_to_top, .type_info = prefix[1]};
  absence = process_read_word(process, found->address, &found->vtable);
  if (absence) return absence;
  return found->type_info ? type_info_name(inspector, found->type_info, &found->name)
                          : name_from_symbol(inspector, module, vtable, &found->name);
}

static bool find_class(Inspector *inspector, Value object, DynamicClass *found) {
  if (object.absence || object.form != VALUE_IN_MEMORY || !object.type ||
      type_kind(object.type) != TYPE_STRUCT)
    return false;
  /* Of a class that is only declared here, RTTI can prove that it has a vtable. */
  if (type_is_declaration(object.type) && !dynamic_class_at(inspector, object.address, found) &&
      type_info_derives_from(inspector, found->type_info, type_class_name(object.type)))
    return true;
  return type_is_dynamic(object.type) && !dynamic_class_at(inspector, object.address, found);
}

Value value_most_derived(Inspector *inspector, Value object) {
  object = value_referent(inspector, object);
  DynamicClass found;
  if (!find_class(inspector, object, &found) ||
      (found.address == object.address && !type_is_declaration(object.type) &&
       names_are_equal(found.name, type_class_name(object.type))))
    return object;
  void *type = NULL;
  if (!g_hash_table_lookup_extended(inspector->classes, (void *)found.vtable, NULL, &type)) {
    type = debug_info_find_class(inspector->info, found.name, found.vtable);
    if (type || !debug_info_searches_nearby(inspector->info))
      g_hash_table_insert(inspector->classes, (void *)found.vtable, type);
  }
  return type ? value_at(type, found.address) : object;
}

const char *value_class_name(Inspector *inspector, Value value) {
  char *const *names = value_is_object(value) ? value.model->class_names(value) : NULL;
  if (names) return names[0];
  value = value_referent(inspector, value);
  DynamicClass found;
  if (find_class(inspector, value, &found)) return found.name;
  if (!value.type) return NULL;
  return *type_class_name(value.type) ? type_class_name(value.type) : type_name(value.type);
}

typedef struct {
  const char *pattern;
  unsigned visited;
} BaseSearch;

/* Moves `*object`, unless it is 0, to the base. */
static bool find_rtti_base(Inspector *inspector, BaseSearch *search, uint64_t type_info,
                           uint64_t *object) {
  enum { VIRTUAL = 1, OFFSET_SHIFT = 8, MOST_VISITED = 256 };
  const Process *process = inspector->process;
  const char *name = NULL;
  DynamicClass kind;
  if (++search->visited > MOST_VISITED || type_info_name(inspector, type_info, &name)) return false;
  if (name_matches(search->pattern, name)) return true;
  if (dynamic_class_at(inspector, type_info, &kind)) return false;
  /* After a vtable and a name comes the one base, or else 4 bytes of flags, a count and a list. */
  uint64_t bases = type_info + 2 * process->word_size;
  uint64_t base[2] = {0}; /* its type_info, and its offset with flags */
  if (strcmp(kind.name, "__cxxabiv1::__si_class_type_info") == 0 ||
      strcmp(kind.name, "std::__iosfail_type_info") == 0)
    return !process_read_word(process, bases, base) &&
           find_rtti_base(inspector, search, base[0], object);
  if (strcmp(kind.name, "__cxxabiv1::__vmi_class_type_info") != 0) return false;
  uint64_t count = process_uint_or_zero(process, bases + 4, 4);
  for (uint64_t i = 0; i < MIN(count, MOST_VISITED); i++) {
    if (process_read_words(process, bases + 8 + 2 * i * process->word_size, base, 2)) break;
    uint64_t offset = process_signed_word(process, base[1]) >> OFFSET_SHIFT;
    uint64_t vtable = 0;
    /* For a virtual base, that is where the object's vtable has the offset. */
    if (*object && base[1] & VIRTUAL &&
        (process_read_word(process, *object, &vtable) ||
         process_read_word(process, vtable + offset, &offset)))
      continue;
    uint64_t part = *object ? *object + process_signed_word(process, offset) : 0;
    if (!find_rtti_base(inspector, search, base[0], &part)) continue;
    *object = part;
    return true;
  }
  return false;
}

bool type_info_derives_from(Inspector *inspector, uint64_t type_info, const char *pattern) {
  return type_info_find_base(inspector, type_info, pattern, &(uint64_t){0});
}

bool type_info_find_base(Inspector *inspector, uint64_t type_info, const char *pattern,
                         uint64_t *object) {
  return find_rtti_base(inspector, &(BaseSearch){.pattern = pattern}, type_info, object);
}

static bool has_matching_name(Type *type, const void *pattern) {
  return name_matches(pattern, type_class_name(type));
}

bool value_is_instance(Inspector *inspector, Value object, const char *pattern) {
  char *const *names = value_is_object(object) ? object.model->class_names(object) : NULL;
  for (; names && *names; names++)
    if (name_matches(pattern, *names)) return true;
  object = value_referent(inspector, object);
  DynamicClass found;
  Value base;
  if (find_class(inspector, object, &found) && found.type_info)
    return type_info_derives_from(inspector, found.type_info, pattern);
  return value_find_base(inspector, value_most_derived(inspector, object), has_matching_name,
                         pattern, &base);
}
