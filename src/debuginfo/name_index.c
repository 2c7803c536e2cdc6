#include "name_index.h"

#include <wchar.h>

#include "coreinspect/debuginfo/spelling.h"
#include "index_cache.h"

/* One of a unit's entries. */
typedef struct {
  uint32_t key;
  uint32_t offset; /* from the unit's root */
} Name;

typedef enum { IN_MAIN_FILE, IN_SUPPLEMENT, IN_TYPE_UNITS, UNIT_SOURCES } UnitSource;

typedef struct {
  UnitSource source;
  uint64_t offset;
} UnitPlace;

/* The directory is a run of words, which the cache keeps as it is. For each unit it has these, and
 * then the keys. */
enum { WORD_SOURCE, WORD_OFFSET_LOW, WORD_OFFSET_HIGH, WORD_KEY_COUNT, HEADER_WORDS };

struct NameIndex {
  GPtrArray *asked; /* the units that were searched by themselves, which are the likeliest */
  GArray *directory;
  UnitPlace next; /* the first unit that is not in the directory */
  bool is_in_cache;
};

static const char *const index_names[] = {
    [INDEX_VARIABLES] = "variables", [INDEX_TYPES] = "types", [INDEX_FUNCTIONS] = "functions"};

/* Template arguments are left out: they are long, and their spelling varies. */
static uint32_t key_of(const char *identifier) {
  uint32_t hash = 2166136261U;
  for (const char *at = identifier; *at && *at != '<' && *at != '('; at++)
    hash = (hash ^ (uint8_t)*at) * 16777619U;
  return hash;
}

static NameIndex *index_of(ModuleDebug *debug, IndexKind kind) {
  if (!debug->names) debug->names = g_new0(NameIndex, INDEX_KINDS);
  NameIndex *index = &debug->names[kind];
  if (!index->asked) index->asked = g_ptr_array_new();
  return index;
}

void name_index_destroy(NameIndex *index) {
  for (IndexKind kind = 0; kind < INDEX_KINDS; kind++) {
    g_clear_pointer(&index[kind].asked, g_ptr_array_unref);
    g_clear_pointer(&index[kind].directory, g_array_unref);
  }
  g_free(index);
}

static void add_name(Unit *unit, IndexKind kind, Die *die) {
  const char *name = die_name(die);
  if (!name) return;
  Name entry = {key_of(name), (char *)die->raw.addr - (char *)unit->root.raw.addr};
  g_array_append_val(unit->names[kind], entry);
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

static void index_children(Unit *unit, IndexKind kind, Die *parent, unsigned depth) {
  FOR_EACH_CHILD (child, parent) {
    int tag = die_tag(&child);
    if (kind_of(tag) == kind && (kind == INDEX_VARIABLES || !die_has(&child, DW_AT_declaration)))
      add_name(unit, kind, &child);
    if ((tag == DW_TAG_namespace || tag == DW_TAG_module) && depth < DIE_MAX_DEPTH)
      index_children(unit, kind, &child, depth + 1);
    if (tag == DW_TAG_enumeration_type && kind == INDEX_VARIABLES &&
        !die_has(&child, DW_AT_enum_class)) {
      FOR_EACH_CHILD (enumerator, &child) add_name(unit, kind, &enumerator);
    }
  }
}

static const GArray *names_of(Unit *unit, IndexKind kind) {
  if (unit->names[kind]) return unit->names[kind];
  unit->names[kind] = g_array_new(FALSE, FALSE, sizeof(Name));
  index_children(unit, kind, &unit->root, 0);
  return unit->names[kind];
}

static Unit *next_type_unit(ModuleDebug *debug, uint64_t *offset) {
  uint64_t start = *offset;
  uint64_t signature = 0;
  size_t header_size = 0;
  Die root = {.debug = debug};
  bool found = dwarf_next_unit(debug->main.dwarf, start, offset, &header_size, NULL, NULL, NULL,
                               NULL, &signature, NULL) == 0 &&
               dwarf_offdie_types(debug->main.dwarf, start + header_size, &root.raw);
  return found ? unit_of(&root) : NULL;
}

/* The unit at `place`, whose offset is moved to the next; NULL after the last of its source. */
static Unit *next_unit(ModuleDebug *debug, UnitPlace *place) {
  if (place->source == IN_TYPE_UNITS) return next_type_unit(debug, &place->offset);
  return unit_next(debug, place->source == IN_MAIN_FILE ? &debug->main : &debug->supplement,
                   &place->offset);
}

/* Adds one unit; false if there is none left. */
static bool extend_directory(ModuleDebug *debug, IndexKind kind) {
  NameIndex *index = index_of(debug, kind);
  for (; index->next.source < UNIT_SOURCES; index->next = (UnitPlace){index->next.source + 1, 0}) {
    UnitPlace place = index->next;
    Unit *unit = next_unit(debug, &index->next);
    if (!unit) continue;
    const GArray *names = names_of(unit, kind);
    uint32_t header[HEADER_WORDS] = {place.source, (uint32_t)place.offset, place.offset >> 32,
                                     names->len};
    g_array_append_vals(index->directory, header, HEADER_WORDS);
    for (guint i = 0; i < names->len; i++)
      g_array_append_val(index->directory, g_array_index(names, Name, i).key);
    return true;
  }
  return false;
}

/* A name may leave out inline namespaces, and the enum around an enumerator. */
static bool is_transparent(Die *scope) {
  return die_tag(scope) == DW_TAG_enumeration_type ||
         (die_tag(scope) == DW_TAG_namespace &&
          (!die_name(scope) || die_flag(scope, DW_AT_export_symbols)));
}

static bool is_called(Die *die, const char *name, unsigned depth) {
  const char *own = die_name_with_arguments(die);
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

typedef struct {
  IndexKind kind;
  const char *name;
  uint32_t key;
  DieVisitor visit;
  void *data;
} Search;

static bool search_unit(Unit *unit, const Search *search) {
  const GArray *names = names_of(unit, search->kind);
  for (guint i = 0; i < names->len; i++) {
    Name name = g_array_index(names, Name, i);
    if (name.key != search->key) continue;
    Die die = {unit->root.debug,
               .raw = {.addr = (char *)unit->root.raw.addr + name.offset, .cu = unit->root.raw.cu}};
    if (is_called(&die, search->name, 0) && search->visit(&die, search->data)) return true;
  }
  return false;
}

bool name_index_search_unit(Unit *unit, IndexKind kind, const char *name, DieVisitor visit,
                            void *data) {
  GPtrArray *asked = index_of(unit->root.debug, kind)->asked;
  if (!g_ptr_array_find(asked, unit, NULL)) g_ptr_array_add(asked, unit);
  return search_unit(unit, &(Search){kind, name, key_of(name_last_component(name)), visit, data});
}

/* A visitor may start another search, which moves the directory. */
static bool search_directory(ModuleDebug *debug, const GArray *directory, const Search *search) {
  G_STATIC_ASSERT(sizeof(wchar_t) == sizeof search->key);
  for (guint at = 0; at < directory->len || extend_directory(debug, search->kind);) {
    const uint32_t *words = &g_array_index(directory, uint32_t, at);
    guint left = directory->len - at;
    if (left < HEADER_WORDS || words[WORD_KEY_COUNT] > left - HEADER_WORDS) break;
    at += HEADER_WORDS + words[WORD_KEY_COUNT];
    if (!wmemchr((const wchar_t *)words + HEADER_WORDS, (wchar_t)search->key,
                 words[WORD_KEY_COUNT]))
      continue;
    UnitPlace place = {words[WORD_SOURCE],
                       (uint64_t)words[WORD_OFFSET_HIGH] << 32 | words[WORD_OFFSET_LOW]};
    Unit *unit = next_unit(debug, &place);
    if (unit && search_unit(unit, search)) return true;
  }
  return false;
}

bool name_index_search(ModuleDebug *debug, IndexKind kind, const char *name, DieVisitor visit,
                       void *data) {
  if (!module_debug_open(debug)) return false;
  NameIndex *index = index_of(debug, kind);
  Search search = {kind, name, key_of(name_last_component(name)), visit, data};
  for (guint i = 0; i < index->asked->len; i++)
    if (search_unit(index->asked->pdata[i], &search)) return true;
  if (!index->directory) {
    index->directory = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    index->is_in_cache = index_cache_load(debug, index_names[kind], index->directory);
    if (index->is_in_cache) index->next.source = UNIT_SOURCES;
  }
  return search_directory(debug, index->directory, &search);
}

void name_index_store(ModuleDebug *debug) {
  for (IndexKind kind = 0; debug->names && kind < INDEX_KINDS; kind++) {
    const NameIndex *index = &debug->names[kind];
    if (!index->directory || index->is_in_cache || !index_cache_may_store(debug)) continue;
    while (extend_directory(debug, kind)) continue;
    index_cache_store(debug, index_names[kind], index->directory);
  }
}
