/* With -gsimple-template-names a class is called "vector", and its arguments are only entries. */
#include "coreinspect/debuginfo/demangle.h"
#include "type_private.h"

/* Each level of nesting can double a name's length. */
enum { LONGEST_NAME = 8192 };

static bool is_argument(Die *die) {
  int tag = die_tag(die);
  return tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter ||
         tag == DW_TAG_GNU_template_template_param || tag == DW_TAG_GNU_template_parameter_pack;
}

static void append_value(GString *name, Type *type, uint64_t value) {
  TypeKind kind = type_kind(type);
  if (kind == TYPE_BOOL) {
    g_string_append(name, value ? "true" : "false");
    return;
  }
  if (kind == TYPE_ENUM || kind == TYPE_CHARACTER)
    g_string_append_printf(name, "(%s)", type_name(type_strip(type)));
  if (type_is_signed(type))
    g_string_append_printf(name, "%" G_GINT64_FORMAT, (int64_t)value);
  else
    g_string_append_printf(name, "%" G_GUINT64_FORMAT, value);
}

static bool append_argument(GString *name, Die *argument) {
  if (name->str[name->len - 1] != '<') g_string_append(name, ", ");
  Type *type = type_of_die(argument);
  const char *template = die_string(argument, DW_AT_GNU_template_name);
  uint64_t value = 0;
  if (die_tag(argument) == DW_TAG_template_type_parameter)
    g_string_append(name,
                    type_name(die_tag(&type->die) == DW_TAG_typedef ? type_strip(type) : type));
  else if (die_constant(argument, DW_AT_const_value, &value))
    append_value(name, type, value);
  else if (template)
    g_string_append(name, template);
  else
    return false;
  return name->len < LONGEST_NAME;
}

static bool append_arguments(GString *name, Die *class) {
  FOR_EACH_CHILD (child, class) {
    if (!is_argument(&child)) break;
    if (die_tag(&child) != DW_TAG_GNU_template_parameter_pack) {
      if (!append_argument(name, &child)) return false;
      continue;
    }
    FOR_EACH_CHILD (packed, &child) {
      if (!append_argument(name, &packed)) return false;
    }
  }
  return true;
}

const char *die_name_with_arguments(Die *die) {
  const char *own = die_name(die);
  int tag = die_tag(die);
  if (!own || strchr(own, '<') ||
      (tag != DW_TAG_class_type && tag != DW_TAG_structure_type && tag != DW_TAG_union_type))
    return own;
  Die class = die_declaration(die);
  Die first = die_first_child(&class);
  if (!is_argument(&first) || die_is_rust(die)) return own;
  Type *type = type_from_die(die->debug, die);
  if (type->name_with_arguments) return type->name_with_arguments;
  g_autoptr(GString) name = g_string_append_c(g_string_new(own), '<');
  /* Damaged DWARF can make a class its own argument. */
  type->name_with_arguments = own;
  bool is_whole = ++die->debug->naming_depth < TYPE_MAX_DEPTH && append_arguments(name, &class);
  die->debug->naming_depth--;
  if (is_whole)
    g_string_append(name, name->str[name->len - 1] == '>' ? " >" : ">");
  else
    g_string_printf(name, "%s" UNSPELLED_ARGUMENTS, own);
  type->name_with_arguments = module_debug_intern(die->debug, name->str);
  return type->name_with_arguments;
}
