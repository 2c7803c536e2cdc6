/* An interface of Go and a trait object of Rust point to a descriptor of their content's type. */
#include "type_private.h"
#include "units.h"

enum { AT_GO_KIND = 0x2900, AT_GO_ELEMENT = 0x2902, AT_GO_DESCRIPTOR = 0x2904 };

static Die *entry_with(Type *type, unsigned attribute) {
  for (unsigned depth = 0; depth < TYPE_MAX_DEPTH; depth++, type = type_next(type)) {
    if (die_number(&type->die, AT_GO_KIND, 0) && die_has(&type->die, attribute)) return &type->die;
    if (type->kind != TYPE_ALIAS) break;
  }
  return NULL;
}

GoKind type_go_kind(Type *type) {
  Die *die = entry_with(type, AT_GO_KIND);
  return die ? die_number(die, AT_GO_KIND, 0) : 0;
}

Type *type_go_element(Type *type) {
  Die *die = entry_with(type, AT_GO_ELEMENT);
  Die element = die ? die_reference(die, AT_GO_ELEMENT) : (Die){0};
  return element.debug ? type_from_die(element.debug, &element) : NULL;
}

static uint64_t vtable_address(Die *variable) {
  Dwarf_Attribute attribute;
  Dwarf_Op *ops = NULL;
  size_t count = 0;
  return die_has_one_location(variable) && die_attribute(variable, DW_AT_location, &attribute) &&
                 dwarf_getlocation(&attribute, &ops, &count) == 0 && count == 1 &&
                 ops->atom == DW_OP_addr
             ? ops->number
             : 0;
}

/* Types whose descriptors were equal may have been given one, which then proves neither. */
static void add_described(ModuleDebug *debug, uint64_t descriptor, Die *die) {
  void *other = NULL;
  if (!descriptor || !die->debug) return;
  if (!g_hash_table_lookup_extended(debug->described, (void *)descriptor, NULL, &other))
    g_hash_table_insert(debug->described, (void *)descriptor, g_memdup2(die, sizeof *die));
  else if (other && g_strcmp0(die_qualified_name(other), die_qualified_name(die)) != 0)
    g_hash_table_insert(debug->described, (void *)descriptor, NULL);
}

/* Go's linker counts from its first descriptor, unless it leaves that to another linker. */
static void index_go_types(Die *unit) {
  ModuleDebug *debug = unit->debug;
  Symbol first;
  if (!module_find_symbol(debug->module, "runtime.types", &first)) return;
  uint64_t start = first.address - debug->module->bias;
  uint64_t base = 0;
  for (int is_adding = 0; is_adding < 2; is_adding++) {
    FOR_EACH_CHILD (child, unit) {
      Dwarf_Attribute attribute;
      Dwarf_Addr descriptor = 0;
      if (!dwarf_attr(&child.raw, AT_GO_DESCRIPTOR, &attribute) ||
          dwarf_formaddr(&attribute, &descriptor) != 0 || !descriptor)
        continue;
      if (is_adding) add_described(debug, base + descriptor, &child);
      if (descriptor >= start || is_adding) continue;
      base = start;
      break;
    }
  }
}

static void index_rust_vtables(ModuleDebug *debug) {
  uint64_t offset = 0;
  for (Unit *unit; (unit = unit_next(debug, &debug->main, &offset));) {
    if (!die_is_rust(&unit->root)) continue;
    FOR_EACH_CHILD (child, &unit->root) {
      Die table = die_tag(&child) == DW_TAG_variable ? die_reference(&child, DW_AT_type) : (Die){0};
      Die content = die_reference(&table, DW_AT_containing_type);
      if (content.debug) add_described(debug, vtable_address(&child), &content);
    }
  }
}

Type *type_described_at(Type *holder, uint64_t descriptor) {
  ModuleDebug *debug = holder->owner;
  /* All of Go's types are in one unit. */
  Die unit = die_unit(&holder->die);
  bool is_go = die_is_go(&unit);
  if (!unit.debug || (!is_go && !debug_info_may_search(debug->all, debug->module))) return NULL;
  if (!debug->described) {
    debug->described = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (is_go)
      index_go_types(&unit);
    else
      index_rust_vtables(debug);
  }
  Die *die = g_hash_table_lookup(debug->described, (void *)(descriptor - debug->module->bias));
  return die ? type_from_die(debug, die) : NULL;
}
