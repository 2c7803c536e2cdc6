#include "name_index.h"

#include "coreinspect/debuginfo/spelling.h"

typedef struct {
  void *address;
  Dwarf_CU *cu;
  guint previous; /* with the same key, counted from 1 */
} Entry;

struct NameIndex {
  GArray *entries;
  GHashTable *newest; /* from the hash of an identifier to its last entry, counted from 1 */
  GHashTable *indexed_units;
  uint64_t next_unit, next_supplement_unit, next_type_unit;
};

/* Template arguments are left out: they are long, and their spelling varies. */
static void *key_of(const char *identifier) {
  uint64_t hash = 14695981039346656037U;
  for (const char *at = identifier; *at && *at != '<' && *at != '('; at++)
    hash = (hash ^ (uint8_t)*at) * 1099511628211U;
  return (void *)(uintptr_t)hash;
}

static NameIndex *index_of(ModuleDebug *debug, IndexKind kind) {
  if (!debug->names) debug->names = g_new0(NameIndex, INDEX_KINDS);
  NameIndex *index = &debug->names[kind];
  if (!index->entries) {
    index->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    index->newest = g_hash_table_new(NULL, NULL);
    index->indexed_units = g_hash_table_new(NULL, NULL);
  }
  return index;
}

void name_index_destroy(NameIndex *index) {
  for (IndexKind kind = 0; kind < INDEX_KINDS; kind++) {
    g_clear_pointer(&index[kind].entries, g_array_unref);
    g_clear_pointer(&index[kind].newest, g_hash_table_unref);
    g_clear_pointer(&index[kind].indexed_units, g_hash_table_unref);
  }
  g_free(index);
}

static void add_entry(NameIndex *index, Die *die) {
  const char *name = die_name(die);
  if (!name) return;
  void *key = key_of(name);
  Entry entry = {die->raw.addr, die->raw.cu,
                 GPOINTER_TO_UINT(g_hash_table_lookup(index->newest, key))};
  g_array_append_val(index->entries, entry);
  g_hash_table_insert(index->newest, key, GUINT_TO_POINTER(index->entries->len));
}

static IndexKind kind_of(int tag) {
  switch (tag) {
    case DW_TAG_variable: return INDEX_VARIABLES;
    case DW_TAG_subprogram: return INDEX_FUNCTIONS;
    case DW_TAG_base_type:
    case DW_TAG_class_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_structure_type:
    case DW_TAG_typedef:
    case DW_TAG_union_type: return INDEX_TYPES;
    default: return INDEX_KINDS;
  }
}

static void index_children(NameIndex *index, IndexKind kind, Die *parent, unsigned depth) {
  FOR_EACH_CHILD(child, parent) {
    int tag = die_tag(&child);
    if (kind_of(tag) == kind && (kind == INDEX_VARIABLES || !die_has(&child, DW_AT_declaration)))
      add_entry(index, &child);
    if ((tag == DW_TAG_namespace || tag == DW_TAG_module) && depth < DIE_MAX_DEPTH)
      index_children(index, kind, &child, depth + 1);
    if (tag == DW_TAG_enumeration_type && kind == INDEX_VARIABLES &&
        !die_has(&child, DW_AT_enum_class)) {
      FOR_EACH_CHILD(enumerator, &child) add_entry(index, &enumerator);
    }
  }
}

static void index_unit(NameIndex *index, IndexKind kind, Die *root) {
  if (g_hash_table_add(index->indexed_units, root->raw.cu)) index_children(index, kind, root, 0);
}

static Die next_type_unit(ModuleDebug *debug, uint64_t *offset) {
  uint64_t start = *offset;
  uint64_t signature = 0;
  size_t header_size = 0;
  Die root = {.debug = debug};
  bool found = dwarf_next_unit(debug->main.dwarf, start, offset, &header_size, NULL, NULL, NULL,
                               NULL, &signature, NULL) == 0 &&
               dwarf_offdie_types(debug->main.dwarf, start + header_size, &root.raw);
  if (!found) *offset = start;
  return found ? root : (Die){0};
}

static bool index_next_unit(ModuleDebug *debug, NameIndex *index, IndexKind kind) {
  Unit *unit = unit_next(debug, &debug->main, &index->next_unit);
  if (!unit) unit = unit_next(debug, &debug->supplement, &index->next_supplement_unit);
  Die root = unit ? unit->root : next_type_unit(debug, &index->next_type_unit);
  if (root.debug) index_unit(index, kind, &root);
  return root.debug;
}

/* A name may leave out inline namespaces, and the enum around an enumerator. */
static bool is_transparent(Die *scope) {
  return die_tag(scope) == DW_TAG_enumeration_type ||
         (die_tag(scope) == DW_TAG_namespace &&
          (!die_name(scope) || die_flag(scope, DW_AT_export_symbols)));
}

static bool is_called(Die *die, const char *name, unsigned depth) {
  const char *own = die_name(die);
  const char *last = name_last_component(name);
  bool is_same = (own && g_str_has_suffix(last, "<*>") && name_matches(last, own)) ||
                 names_are_equal(own ? own : "(anonymous namespace)", last) ||
                 (own && die_tag(die) == DW_TAG_subprogram && strchr(last, '(') &&
                  strncmp(own, last, strcspn(last, "(")) == 0);
  bool can_skip = depth > 0 && is_transparent(die);
  if ((!is_same && !can_skip) || depth > DIE_MAX_DEPTH) return false;
  Die declaration = die_declaration(die);
  Die parent = die_is_c(&declaration) ? (Die){0} : die_parent(&declaration);
  bool is_outermost = !parent.debug || parent.raw.addr == die_unit(&parent).raw.addr;
  g_autofree char *scope = name_scope(name);
  if (is_outermost) return is_same ? !scope : !*name;
  return (is_same && is_called(&parent, scope ? scope : "", depth + 1)) ||
         (can_skip && is_called(&parent, name, depth + 1));
}

/* Visits, oldest first, the entries added after the first `known` ones. */
static bool visit_entries(ModuleDebug *debug, NameIndex *index, guint known, const Dwarf_CU *only,
                          const char *name, DieVisitor visit, void *data) {
  g_autoptr(GArray) dies = g_array_new(FALSE, FALSE, sizeof(Die));
  guint at =
      GPOINTER_TO_UINT(g_hash_table_lookup(index->newest, key_of(name_last_component(name))));
  while (at > known) {
    const Entry *entry = &g_array_index(index->entries, Entry, at - 1);
    Die die = {.debug = debug, .raw = {.addr = entry->address, .cu = entry->cu}};
    if (!only || entry->cu == only) g_array_append_val(dies, die);
    at = entry->previous;
  }
  for (guint i = dies->len; i-- > 0;) {
    Die *die = &g_array_index(dies, Die, i);
    if (is_called(die, name, 0) && visit(die, data)) return true;
  }
  return false;
}

bool name_index_search_unit(Unit *unit, IndexKind kind, const char *name, DieVisitor visit,
                            void *data) {
  NameIndex *index = index_of(unit->root.debug, kind);
  index_unit(index, kind, &unit->root);
  return visit_entries(unit->root.debug, index, 0, unit->root.raw.cu, name, visit, data);
}

bool name_index_search(ModuleDebug *debug, IndexKind kind, const char *name, DieVisitor visit,
                       void *data) {
  if (!module_debug_open(debug)) return false;
  NameIndex *index = index_of(debug, kind);
  guint known = 0;
  do {
    guint count = index->entries->len;
    if (visit_entries(debug, index, known, NULL, name, visit, data)) return true;
    known = count;
  } while (index_next_unit(debug, index, kind) || known < index->entries->len);
  return false;
}
