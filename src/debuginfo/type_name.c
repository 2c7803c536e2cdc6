/* Spells types as C declares them: from the inside out. */
#include "type_private.h"

const char *type_class_name(Type *type) {
  type = type_strip(type);
  if (type->class_name) return type->class_name;
  bool is_class = type->kind == TYPE_STRUCT || type->kind == TYPE_UNION || type->kind == TYPE_ENUM;
  const char *name = is_class ? die_qualified_name(&type->die) : NULL;
  type->class_name = name ? name : "";
  return type->class_name;
}

static const char *qualifier_of(Type *type) {
  switch (die_tag(&type->die)) {
    case DW_TAG_const_type: return "const";
    case DW_TAG_volatile_type: return "volatile";
    case DW_TAG_restrict_type: return "restrict";
    case DW_TAG_atomic_type: return "_Atomic";
    default: return NULL;
  }
}

/* The name of a type that has one, or NULL for one that is made from another. */
static char *own_name(Type *type) {
  if (!type->die.debug && type->name && (!type->target || type->target == type))
    return g_strdup(type->name);
  if (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION || type->kind == TYPE_ENUM) {
    const char *keyword = type->kind == TYPE_ENUM    ? "enum"
                          : type->kind == TYPE_UNION ? "union"
                                                     : "struct";
    const char *name = type_class_name(type);
    return *name && !die_is_c(&type->die) ? g_strdup(name)
                                          : g_strconcat(keyword, " ", *name ? name : "{...}", NULL);
  }
  if (die_tag(&type->die) == DW_TAG_typedef) return g_strdup(die_qualified_name(&type->die));
  const char *name = type->kind == TYPE_FUNCTION ? NULL : die_name(&type->die);
  return g_strdup(name || type->kind != TYPE_VOID ? name : "void");
}

static void spell(Type *type, GString *declarator, Type **class, unsigned *steps);

/* Of a const method, `this` does. */
static bool points_to_const(Type *self) {
  self = type_strip(self);
  return self->kind == TYPE_POINTER && die_tag(&type_next(self)->die) == DW_TAG_const_type &&
         *type_class_name(type_next(self));
}

static void append_parameters(Type *function, GString *declarator, unsigned *steps) {
  const char *separator = "";
  bool is_const = false;
  if (function->parameters) {
    g_string_append(declarator, function->parameters);
    return;
  }
  g_string_append_c(declarator, '(');
  FOR_EACH_CHILD (child, &function->die) {
    g_autoptr(GString) parameter = g_string_new(NULL);
    if (die_tag(&child) == DW_TAG_formal_parameter && die_flag(&child, DW_AT_artificial))
      is_const |= points_to_const(type_of_die(&child));
    if (die_tag(&child) == DW_TAG_unspecified_parameters)
      g_string_assign(parameter, "...");
    else if (die_tag(&child) == DW_TAG_formal_parameter && !die_flag(&child, DW_AT_artificial))
      spell(type_of_die(&child), parameter, NULL, steps);
    else
      continue;
    g_string_append_printf(declarator, "%s%s", separator, parameter->str);
    separator = ", ";
  }
  g_string_append(declarator, is_const ? ") const" : ")");
}

static void prepend_word(GString *declarator, const char *word) {
  if (declarator->len && declarator->str[0] != '[') g_string_prepend_c(declarator, ' ');
  g_string_prepend(declarator, word);
}

Type *type_behind_name(Type *type) {
  return die_tag(&type->die) == DW_TAG_typedef ? type_next(type) : type;
}

static void spell(Type *type, GString *declarator, Type **class, unsigned *steps) {
  while (class && type_behind_name(type) != type && ++*steps < TYPE_MAX_DEPTH)
    type = type_next(type);
  if (class && (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION || type->kind == TYPE_ENUM)) {
    *class = type;
    prepend_word(declarator, CLASS_MARK);
    return;
  }
  g_autofree char *name = ++*steps > TYPE_MAX_DEPTH ? g_strdup("...") : own_name(type);
  if (name) {
    prepend_word(declarator, name);
    return;
  }
  const char *qualifier = qualifier_of(type);
  Type *next = type_next(type);
  bool qualifies_pointer = qualifier && next->kind == TYPE_POINTER;
  if (qualifies_pointer) prepend_word(declarator, qualifier);
  if (type->kind == TYPE_POINTER) g_string_prepend(declarator, "*");
  if (type->kind == TYPE_MEMBER_POINTER) {
    Die owner = die_reference(&type->die, DW_AT_containing_type);
    g_string_prepend(g_string_prepend(declarator, "::*"),
                     type_class_name(type_from_die(type->owner, &owner)));
    if (next->kind == TYPE_ARRAY || next->kind == TYPE_FUNCTION)
      g_string_append_c(g_string_prepend_c(declarator, '('), ')');
  }
  if (type->kind == TYPE_REFERENCE)
    g_string_prepend(declarator, die_tag(&type->die) == DW_TAG_rvalue_reference_type ? "&&" : "&");
  if (type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION) {
    if (declarator->len && strchr("*&", declarator->str[0]))
      g_string_append_c(g_string_prepend_c(declarator, '('), ')');
    if (type->kind == TYPE_FUNCTION)
      append_parameters(type, declarator, steps);
    else if (type->length == SIZE_UNKNOWN)
      g_string_append(declarator, "[]");
    else
      g_string_append_printf(declarator, "[%" G_GUINT64_FORMAT "]", type->length);
  }
  spell(next, declarator, class, steps);
  if (qualifier && !qualifies_pointer && !g_str_has_prefix(declarator->str, qualifier))
    prepend_word(declarator, qualifier);
}

char *type_spell_declaration(Type *type, const char *name, Type **class) {
  GString *declarator = g_string_new(name);
  unsigned steps = 0;
  spell(type, declarator, class, &steps);
  return g_string_free(declarator, FALSE);
}

const char *type_name(Type *type) {
  if (type->name) return type->name;
  g_autofree char *name = type_spell_declaration(type, "", NULL);
  type->name = module_debug_intern(type->owner, name);
  return type->name;
}
