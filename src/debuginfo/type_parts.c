/* Members, enumerators and template arguments. */
#include "machine.h"
#include "type_private.h"

static void read_offset(Die *die, Member *member) {
  Dwarf_Attribute attribute;
  uint64_t offset = 0;
  if (die_constant(die, DW_AT_data_bit_offset, &member->bit_offset)) return;
  if (!die_constant(die, DW_AT_data_member_location, &offset) &&
      die_attribute(die, DW_AT_data_member_location, &attribute)) {
    Expression expression;
    if (expression_from_attribute(die->debug, &attribute, 0, &expression)) return;
    if (expression.count == 1 && expression.ops->atom == DW_OP_plus_uconst)
      offset = expression.ops->number;
    else
      member->location = module_debug_keep(die->debug, g_memdup2(&expression, sizeof expression));
  }
  member->bit_offset = 8 * offset;
  /* Before DWARF 5, a bit-field is counted from the most significant bit of its storage unit. */
  uint64_t from_top = 0;
  if (!die_constant(die, DW_AT_bit_offset, &from_top)) return;
  uint64_t unit_bits = 8 * die_number(die, DW_AT_byte_size, type_size(member->type));
  member->bit_offset += module_debug_platform(die->debug).is_big_endian
                            ? from_top
                            : unit_bits - from_top - member->bit_size;
}

static Member read_member(Die *die) {
  Member member = {
      .is_base = die_tag(die) == DW_TAG_inheritance,
      .is_artificial = die_flag(die, DW_AT_artificial),
      .name = die_name(die),
      .type = type_of_die(die),
      .bit_size = die_number(die, DW_AT_bit_size, 0),
  };
  read_offset(die, &member);
  member.is_virtual = member.location;
  return member;
}

static WideWord read_discriminant(Die *variant) {
  Dwarf_Attribute attribute;
  Dwarf_Block block;
  uint64_t narrow = 0;
  if (die_constant(variant, DW_AT_discr_value, &narrow)) return narrow;
  if (!die_attribute(variant, DW_AT_discr_value, &attribute) ||
      dwarf_formblock(&attribute, &block) != 0)
    return 0;
  return bytes_wide_number(
      (Bytes){block.data, block.length, module_debug_platform(variant->debug)});
}

static void read_variants(Die *part, GArray *members) {
  FOR_EACH_CHILD (child, part) {
    if (die_tag(&child) == DW_TAG_member) {
      Member member = read_member(&child);
      member.is_discriminant = true;
      g_array_prepend_val(members, member);
    }
    Die payload = die_tag(&child) == DW_TAG_variant ? die_first_child(&child) : (Die){0};
    if (die_tag(&payload) != DW_TAG_member) continue;
    Member member = read_member(&payload);
    member.is_variant = true;
    member.is_default_variant = !die_has(&child, DW_AT_discr_value);
    member.discriminant = read_discriminant(&child);
    g_array_append_val(members, member);
  }
}

static GArray *list_members(Type *type) {
  GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));
  FOR_EACH_CHILD (child, &type->die) {
    int tag = die_tag(&child);
    if (tag == DW_TAG_variant_part) read_variants(&child, members);
    if (tag == DW_TAG_inheritance ||
        (tag == DW_TAG_member && !die_has(&child, DW_AT_declaration))) {
      Member member = read_member(&child);
      g_array_append_val(members, member);
    }
  }
  return members;
}

static GArray *list_enumerators(Type *type) {
  GArray *enumerators = g_array_new(FALSE, FALSE, sizeof(Enumerator));
  FOR_EACH_CHILD (child, &type->die) {
    Enumerator enumerator = {die_name(&child), 0};
    if (enumerator.name && die_constant(&child, DW_AT_const_value, &enumerator.value))
      g_array_append_val(enumerators, enumerator);
  }
  return enumerators;
}

static void *parts_of(Type *type, bool of_enum, size_t *count) {
  TypeKind kind = type_kind(type);
  bool has_parts = of_enum ? kind == TYPE_ENUM : kind == TYPE_STRUCT || kind == TYPE_UNION;
  type = has_parts ? type_definition(type) : NULL;
  if (type && !type->parts_listed) {
    type->parts_listed = true;
    g_autoptr(GArray) parts = of_enum ? list_enumerators(type) : list_members(type);
    type->parts = module_debug_keep(type->owner, g_array_steal(parts, &type->part_count));
  }
  *count = type ? type->part_count : 0;
  return type ? type->parts : NULL;
}

const Member *type_members(Type *type, size_t *count) { return parts_of(type, false, count); }
const Enumerator *type_enumerators(Type *type, size_t *count) {
  return parts_of(type, true, count);
}

static Die template_argument(Die *parent, unsigned *index, bool is_in_pack) {
  FOR_EACH_CHILD (child, parent) {
    int tag = die_tag(&child);
    if (tag == DW_TAG_GNU_template_parameter_pack && !is_in_pack) {
      Die packed = template_argument(&child, index, true);
      if (packed.debug) return packed;
    }
    if ((tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter) &&
        (*index)-- == 0)
      return child;
  }
  return (Die){0};
}

Type *type_template_type(Type *type, unsigned index) {
  if (type->argument) return index == 0 ? type->argument : NULL;
  type = type_definition(type);
  Die argument = type ? template_argument(&type->die, &index, false) : (Die){0};
  return die_tag(&argument) == DW_TAG_template_type_parameter ? type_of_die(&argument) : NULL;
}

bool type_template_value(Type *type, unsigned index, uint64_t *value) {
  type = type_definition(type);
  Die argument = type ? template_argument(&type->die, &index, false) : (Die){0};
  return die_constant(&argument, DW_AT_const_value, value);
}

bool type_is_dynamic(Type *type) {
  type = type_kind(type) == TYPE_STRUCT ? type_definition(type) : NULL;
  if (!type) return false;
  if (type->is_dynamic) return type->is_dynamic > 0;
  type->is_dynamic = -1;
  size_t count = 0;
  const Member *members = type_members(type, &count);
  bool is_dynamic = die_has(&type->die, DW_AT_containing_type);
  for (const Member *member = members; !is_dynamic && member != members + count; member++)
    is_dynamic = member->is_base ? member->is_virtual || type_is_dynamic(member->type)
                                 : member->name && g_str_has_prefix(member->name, "_vptr");
  type->is_dynamic = is_dynamic ? 1 : -1;
  return is_dynamic;
}

Absence member_locate_virtual_base(const Member *member, const Process *process, uint64_t object,
                                   uint64_t *address) {
  WideWord result = 0;
  Absence absence = expression_compute_wide(member->location, &(FrameContext){.process = process},
                                            &object, &result);
  *address = (uint64_t)result;
  return absence;
}
