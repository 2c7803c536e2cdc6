#include "coreinspect/debuginfo/globals.h"
#include "type_private.h"
#include "units.h"
#include "variable_private.h"

static void offer(Die *die, Die *function, GlobalsVisitor visitor) {
  if (!die_has_one_location(die) || !die_name(die) ||
      !visitor.wants_type(visitor.data, type_of_die(die)))
    return;
  const Variable *variable = variable_from_die(die, 0);
  if (!variable_is_static(variable)) return;
  /* C has no qualified names, but this is how an expression reaches a function's static. */
  g_autofree char *in_function = function && die_name(function) && die_is_c(die)
                                     ? g_strconcat(die_name(function), "::", die_name(die), NULL)
                                     : NULL;
  visitor.visit(
      visitor.data,
      in_function ? module_debug_intern(die->debug, in_function) : die_qualified_name(die),
      variable);
}

static bool list_children(Die *parent, Die *function, GlobalsVisitor visitor, uint64_t *left,
                          unsigned depth) {
  FOR_EACH_CHILD (child, parent) {
    if (!*left) return false;
    --*left;
    int tag = die_tag(&child);
    if (tag == DW_TAG_variable) offer(&child, function, visitor);
    bool may_have_statics = tag == DW_TAG_namespace || tag == DW_TAG_module ||
                            tag == DW_TAG_lexical_block ||
                            (tag == DW_TAG_subprogram && !die_has(&child, DW_AT_declaration));
    if (may_have_statics && depth < DIE_MAX_DEPTH &&
        !list_children(&child, tag == DW_TAG_subprogram ? &child : function, visitor, left,
                       depth + 1))
      return false;
  }
  return true;
}

Absence debug_info_list_globals(DebugInfo *info, const Module *module, GlobalsVisitor visitor,
                                uint64_t *entries_left) {
  ModuleDebug *debug = module_debug(info, module);
  if (!module_debug_open(debug) || !debug->main.info) return ABSENT_NO_DEBUG_INFO;
  uint64_t offset = 0;
  for (Unit *unit; (unit = unit_next(debug, &debug->main, &offset));)
    if (!list_children(&unit->root, NULL, visitor, entries_left, 0)) return ABSENT_OVER_BUDGET;
  return PRESENT;
}
