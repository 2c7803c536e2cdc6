#include "names_private.h"
#include "type_private.h"

bool die_constant(Die *die, unsigned name, uint64_t *value) {
  Dwarf_Attribute attribute;
  if (!die_attribute(die, name, &attribute)) return false;
  if (attribute.form == DW_FORM_sdata || attribute.form == DW_FORM_implicit_const)
    return dwarf_formsdata(&attribute, (Dwarf_Sword *)value) == 0;
  return dwarf_formudata(&attribute, value) == 0;
}

Type *type_create(ModuleDebug *owner, TypeKind kind, uint64_t size) {
  Type *type = module_debug_keep(owner, g_new0(Type, 1));
  type->owner = owner;
  type->kind = kind;
  type->size = size;
  return type;
}

static void read_encoding(Type *type) {
  uint64_t encoding = die_number(&type->die, DW_AT_encoding, 0);
  type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
  switch (encoding) {
    case DW_ATE_boolean: type->kind = TYPE_BOOL; break;
    case DW_ATE_float: type->kind = TYPE_FLOAT; break;
    case DW_ATE_complex_float: type->kind = TYPE_COMPLEX; break;
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF: type->kind = TYPE_CHARACTER; break;
    case DW_ATE_signed:
    case DW_ATE_unsigned:
      type->kind = g_strcmp0(die_name(&type->die), "wchar_t") ? TYPE_INTEGER : TYPE_CHARACTER;
      break;
    default: type->kind = TYPE_VOID;
  }
}

static Die subrange_from(Die die) {
  while (die.debug && die_tag(&die) != DW_TAG_subrange_type) die_advance(&die);
  return die;
}

static void read_dimension(Type *type, Die first) {
  type->dimension = subrange_from(first);
  uint64_t bound = 0;
  if (die_constant(&type->dimension, DW_AT_count, &type->length)) return;
  /* Fortran counts from 1 and lays dimensions out the other way round, so it is left unknown. */
  bool counts_from_zero =
      !die_has(&type->dimension, DW_AT_lower_bound) && !die_is_fortran(&type->die);
  type->length = counts_from_zero && die_constant(&type->dimension, DW_AT_upper_bound, &bound)
                     ? bound + 1
                     : SIZE_UNKNOWN;
  /* g++ gives `T x[0]` an upper bound of -1, as an unsigned word. */
  if (bound == UINT32_MAX && type_word_size(type) == 4) type->length = 0;
}

static void read_kind(Type *type) {
  switch (die_tag(&type->die)) {
    case DW_TAG_base_type: read_encoding(type); break;
    case DW_TAG_enumeration_type: type->kind = TYPE_ENUM; break;
    case DW_TAG_unspecified_type: /* nullptr_t */
    case DW_TAG_pointer_type: type->kind = TYPE_POINTER; break;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: type->kind = TYPE_REFERENCE; break;
    case DW_TAG_ptr_to_member_type: type->kind = TYPE_MEMBER_POINTER; break;
    case DW_TAG_class_type:
    case DW_TAG_structure_type: type->kind = TYPE_STRUCT; break;
    case DW_TAG_union_type: type->kind = TYPE_UNION; break;
    case DW_TAG_subprogram: type->kind = TYPE_FUNCTION; break;
    /* A value of a function type is a pointer in Go. */
    case DW_TAG_subroutine_type:
      type->kind = die_is_go(&type->die) ? TYPE_POINTER : TYPE_FUNCTION;
      break;
    case DW_TAG_array_type:
      type->kind = TYPE_ARRAY;
      read_dimension(type, die_first_child(&type->die));
      break;
    case DW_TAG_typedef:
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type: type->kind = TYPE_ALIAS; break;
    default: type->kind = TYPE_VOID;
  }
}

Type *type_from_die(ModuleDebug *debug, Die *die) {
  Die own = die_has(die, DW_AT_signature) ? die_reference(die, DW_AT_signature) : *die;
  if (!debug->types) debug->types = g_hash_table_new(NULL, NULL);
  void *key = own.debug ? own.raw.addr : NULL;
  Type *type = g_hash_table_lookup(debug->types, key);
  if (type) return type;
  type = type_create(debug, TYPE_VOID, die_number(&own, DW_AT_byte_size, SIZE_UNKNOWN));
  type->die = own;
  read_kind(type);
  g_hash_table_insert(debug->types, key, type);
  return type;
}

Type *type_of_die(Die *die) {
  Die type = die_reference(die, DW_AT_type);
  return type_from_die(die->debug, &type);
}

Type *type_next(Type *type) {
  if (type->target) return type->target;
  Die dimension = type->dimension;
  if (dimension.debug) die_advance(&dimension);
  if (subrange_from(dimension).debug) {
    type->target = type_create(type->owner, TYPE_ARRAY, SIZE_UNKNOWN);
    type->target->die = type->die;
    read_dimension(type->target, dimension);
  } else {
    Die target = die_reference(&type->die, DW_AT_type);
    type->target = type_from_die(type->owner, &target);
  }
  return type->target;
}

Type *type_strip(Type *type) {
  for (unsigned depth = 0; type->kind == TYPE_ALIAS; depth++)
    type = depth < TYPE_MAX_DEPTH ? type_next(type) : type_from_die(type->owner, &(Die){0});
  return type;
}

TypeKind type_kind(Type *type) { return type_strip(type)->kind; }
Type *type_target(Type *type) { return type_next(type_strip(type)); }
uint64_t type_array_length(Type *type) { return type_strip(type)->length; }

bool type_is_open_array(Type *type) {
  type = type_strip(type);
  return type->kind == TYPE_ARRAY &&
         (type->length == SIZE_UNKNOWN || (type->length == 0 && type->die.debug &&
                                           !die_is_rust(&type->die) && !die_is_go(&type->die)));
}

bool type_is_built_array(Type *type) {
  return type_kind(type) == TYPE_ARRAY && !type_strip(type)->die.debug;
}

bool type_is_signed(Type *type) {
  type = type_strip(type);
  if (type->kind != TYPE_ENUM || type_is_flags(type)) return type->is_signed;
  return !die_has(&type->die, DW_AT_type) || type_strip(type_next(type))->is_signed;
}

bool type_is_called(Type *type, const char *name) {
  for (unsigned depth = 0; depth < TYPE_MAX_DEPTH; depth++, type = type_next(type)) {
    if (g_strcmp0(type->die.debug ? die_name(&type->die) : type->name, name) == 0) return true;
    if (type->kind != TYPE_ALIAS) break;
  }
  return false;
}

bool type_is_declaration(Type *type) { return die_has(&type_strip(type)->die, DW_AT_declaration); }

Type *type_definition(Type *type) {
  type = type_strip(type);
  if (!die_has(&type->die, DW_AT_declaration) || type->kind == TYPE_FUNCTION) return type;
  if (!type->definition && !type->definition_sought) {
    Die definition = names_find_definition(&type->die);
    type->definition = definition.debug ? type_from_die(definition.debug, &definition) : NULL;
    /* A search that was kept short may be repeated in full later. */
    type->definition_sought = type->owner->all->reach == SEARCH_EVERYWHERE;
  }
  return type->definition;
}

StringLayout type_string_layout(Type *type, unsigned *character_size) {
  static const char *const prefixes[] = {[STRING_GNU] = "std::__cxx11::basic_string<",
                                         [STRING_GNU_OLD] = "std::basic_string<",
                                         [STRING_LLVM] = "std::__1::basic_string<"};
  static const struct {
    const char *name;
    unsigned size;
  } characters[] = {
      {"char,", 1}, {"char8_t,", 1}, {"char16_t,", 2}, {"char32_t,", 4}, {"wchar_t,", 4}};
  type = type_strip(type);
  *character_size = 1;
  if (type->string_layout) return type->string_layout;
  const char *own = type->kind == TYPE_STRUCT ? die_name_with_arguments(&type->die) : NULL;
  if (!own || !g_str_has_prefix(own, "basic_string<") || !strstr(own, "allocator<") ||
      strstr(own, "polymorphic_allocator<"))
    return STRING_NONE;
  for (StringLayout layout = STRING_GNU; layout <= STRING_LLVM; layout++) {
    if (!g_str_has_prefix(type_class_name(type), prefixes[layout])) continue;
    for (size_t i = 0; i < G_N_ELEMENTS(characters); i++) {
      *character_size = characters[i].size;
      if (g_str_has_prefix(strchr(own, '<') + 1, characters[i].name) &&
          (type->size == SIZE_UNKNOWN ||
           type->size == string_layout_size(layout, type_word_size(type))))
        return layout;
    }
  }
  return STRING_NONE;
}

static uint64_t measure(Type *type) {
  unsigned character_size = 0;
  switch (type->kind) {
    case TYPE_POINTER:
    case TYPE_REFERENCE: return type_word_size(type);
    case TYPE_MEMBER_POINTER:
      return type_kind(type_next(type)) == TYPE_FUNCTION ? 2 * type_word_size(type)
                                                         : type_word_size(type);
    case TYPE_ENUM: return type_size(type_next(type));
    case TYPE_ARRAY: {
      uint64_t element = type_size(type_next(type));
      uint64_t size = 0;
      return type->length == SIZE_UNKNOWN || element == SIZE_UNKNOWN ||
                     __builtin_mul_overflow(element, type->length, &size)
                 ? SIZE_UNKNOWN
                 : size;
    }
    case TYPE_STRUCT:
    case TYPE_UNION: {
      StringLayout layout = type_string_layout(type, &character_size);
      if (layout) return string_layout_size(layout, type_word_size(type));
      return type_definition(type) ? type_definition(type)->size : SIZE_UNKNOWN;
    }
    default: return SIZE_UNKNOWN;
  }
}

uint64_t type_size(Type *type) {
  type = type_strip(type);
  if (type->size != SIZE_UNKNOWN || type->is_being_measured) return type->size;
  type->is_being_measured = true;
  type->size = measure(type);
  type->is_being_measured = false;
  return type->size;
}

/* A packed struct shows in a member, or a size, that the natural alignment would not allow. */
static uint64_t align_members(Type *type) {
  size_t count = 0;
  const Member *members = type_members(type, &count);
  uint64_t alignment = 1;
  for (size_t i = 0; i < count; i++) {
    uint64_t own = type_alignment(members[i].type);
    if (!members[i].bit_size && members[i].bit_offset / 8 % own) return 1;
    alignment = MAX(alignment, own);
  }
  while (type_size(type) % alignment) alignment /= 2;
  return alignment;
}

uint64_t type_alignment(Type *type) {
  unsigned character_size = 0;
  if (type->alignment) return type->alignment;
  type->alignment = 1;
  uint64_t alignment = die_number(&type->die, DW_AT_alignment, 0);
  if (alignment) {
  } else if (type->kind == TYPE_ALIAS || type->kind == TYPE_ARRAY) {
    alignment = type_alignment(type_next(type));
    if (die_flag(&type->die, DW_AT_GNU_vector)) alignment = type_size(type);
  } else if (type->kind == TYPE_MEMBER_POINTER || type_string_layout(type, &character_size)) {
    alignment = type_word_size(type);
  } else if (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION) {
    Type *definition = type_definition(type);
    alignment = definition && definition != type ? type_alignment(definition) : align_members(type);
  } else {
    alignment = type_size(type) / (type->kind == TYPE_COMPLEX ? 2 : 1);
    const Arch *arch = type->owner->all->process->arch;
    if (arch->widest_alignment) alignment = MIN(alignment, arch->widest_alignment);
  }
  type->alignment = alignment && !(alignment & (alignment - 1)) ? alignment : 1;
  return type->alignment;
}
