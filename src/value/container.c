#include "coreinspect/debuginfo/spelling.h"
#include "inspector.h"
#include "readers.h"

enum { MAX_WRAPPERS = 8 };

typedef struct {
  const char *name;
  ContainerKind kind;
  ContainerReader read;
} Family;

static void read_adapter(Container *container, Value object) {
  Value inner = value_path(container->inspector, object, "c");
  container_open(container, container->inspector, inner);
  if (container->kind != CONTAINER_NONE) return;
  container->kind = CONTAINER_SEQUENCE;
  container_fail(container, inner.absence ? inner.absence : ABSENT_UNSUPPORTED);
}

/* By the start of the name that follows "std::" and the library's inline namespace. */
static const Family standard_families[] = {
    {"basic_string_view<", CONTAINER_STRING, read_string_view},
    {"vector<bool,", CONTAINER_SEQUENCE, read_bit_vector},
    {"vector<", CONTAINER_SEQUENCE, read_vector},
    {"array<", CONTAINER_SEQUENCE, read_std_array},
    {"span<", CONTAINER_SEQUENCE, read_span},
    {"initializer_list<", CONTAINER_SEQUENCE, read_span},
    {"deque<", CONTAINER_SEQUENCE, read_deque},
    {"stack<", CONTAINER_SEQUENCE, read_adapter},
    {"queue<", CONTAINER_SEQUENCE, read_adapter},
    {"priority_queue<", CONTAINER_SEQUENCE, read_adapter},
    {"list<", CONTAINER_SEQUENCE, read_list},
    {"forward_list<", CONTAINER_SEQUENCE, read_forward_list},
    {"set<", CONTAINER_SEQUENCE, read_tree},
    {"multiset<", CONTAINER_SEQUENCE, read_tree},
    {"map<", CONTAINER_MAP, read_tree},
    {"multimap<", CONTAINER_MAP, read_tree},
    {"unordered_set<", CONTAINER_SEQUENCE, read_hash_table},
    {"unordered_multiset<", CONTAINER_SEQUENCE, read_hash_table},
    {"unordered_map<", CONTAINER_MAP, read_hash_table},
    {"unordered_multimap<", CONTAINER_MAP, read_hash_table},
    {"pair<", CONTAINER_TUPLE, read_pair},
    {"tuple<", CONTAINER_TUPLE, read_tuple},
    {"optional<", CONTAINER_WRAPPER, read_optional},
    {"variant<", CONTAINER_WRAPPER, read_variant},
    {"atomic<", CONTAINER_WRAPPER, read_atomic},
    {"type_index", CONTAINER_WRAPPER, read_type_index},
    {"reference_wrapper<", CONTAINER_POINTER, read_plain_iterator},
    {"__wrap_iter<", CONTAINER_POINTER, read_plain_iterator},
    {"unique_ptr<", CONTAINER_POINTER, read_unique_pointer},
    {"shared_ptr<", CONTAINER_POINTER, read_shared_pointer},
    {"weak_ptr<", CONTAINER_POINTER, read_shared_pointer},
    {NULL, CONTAINER_NONE, NULL},
};

static const Family other_families[] = {
    {"alloc::string::String", CONTAINER_STRING, read_rust_vec},
    {"alloc::vec::Vec<", CONTAINER_SEQUENCE, read_rust_vec},
    {"alloc::rc::Rc<", CONTAINER_POINTER, read_rust_counted},
    {"alloc::sync::Arc<", CONTAINER_POINTER, read_rust_counted},
    {"std::collections::hash::map::HashMap<", CONTAINER_MAP, read_rust_hash_table},
    {"std::collections::hash::set::HashSet<", CONTAINER_SEQUENCE, read_rust_hash_table},
    {"alloc::collections::btree::map::BTreeMap<", CONTAINER_MAP, read_rust_tree},
    {"alloc::collections::btree::set::BTreeSet<", CONTAINER_SEQUENCE, read_rust_tree},
    {"&dyn ", CONTAINER_POINTER, read_rust_dyn},
    {"&mut dyn ", CONTAINER_POINTER, read_rust_dyn},
    {"&(dyn ", CONTAINER_POINTER, read_rust_dyn},
    {"&mut (dyn ", CONTAINER_POINTER, read_rust_dyn},
    {"alloc::boxed::Box<dyn ", CONTAINER_POINTER, read_rust_dyn},
    {"alloc::boxed::Box<(dyn ", CONTAINER_POINTER, read_rust_dyn},
    {"__gnu_cxx::__normal_iterator<", CONTAINER_POINTER, read_plain_iterator},
    {"__gnu_debug::_Safe_iterator<__gnu_cxx::__normal_iterator<", CONTAINER_POINTER,
     read_plain_iterator},
    {"&str", CONTAINER_STRING, read_rust_slice},
    {"&mut str", CONTAINER_STRING, read_rust_slice},
    {"alloc::boxed::Box<str,", CONTAINER_STRING, read_rust_slice},
    {"&[", CONTAINER_SEQUENCE, read_rust_slice},
    {"&mut [", CONTAINER_SEQUENCE, read_rust_slice},
    {"alloc::boxed::Box<[", CONTAINER_SEQUENCE, read_rust_slice},
    {NULL, CONTAINER_NONE, NULL},
};

static const Family go_families[] = {
    [GO_CHANNEL] = {"", CONTAINER_SEQUENCE, read_go_channel},
    [GO_INTERFACE] = {"", CONTAINER_WRAPPER, read_go_interface},
    [GO_MAP] = {"", CONTAINER_MAP, read_go_map},
    [GO_SLICE] = {"", CONTAINER_SEQUENCE, read_go_slice},
    [GO_STRING] = {"", CONTAINER_STRING, read_go_slice},
};

static const Family *family_named(const Family *family, const char *name) {
  for (; family->name; family++)
    if (g_str_has_prefix(name, family->name) &&
        (!g_ascii_isalpha(family->name[strlen(family->name) - 1]) || !name[strlen(family->name)]))
      return family;
  return NULL;
}

static const Family *find_family(Type *type) {
  static const Family array = {"", CONTAINER_SEQUENCE, read_array};
  static const Family string = {"", CONTAINER_STRING, read_string};
  static const Family rust_enum = {"", CONTAINER_WRAPPER, read_rust_enum};
  static const Family rust_box = {"", CONTAINER_POINTER, read_rust_box};
  static const char *const namespaces[] = {
      "std::__cxx11::", "std::__1::", "std::__debug::", "std::"};
  unsigned character_size = 0;
  if (type_kind(type) == TYPE_ARRAY) return &array;
  GoKind go = type_go_kind(type);
  if (go) return go < G_N_ELEMENTS(go_families) && go_families[go].read ? &go_families[go] : NULL;
  if (type_kind(type) == TYPE_POINTER)
    return g_str_has_prefix(type_name(type), "alloc::boxed::Box<") ? &rust_box : NULL;
  if (type_string_layout(type, &character_size)) return &string;
  const char *name = type_class_name(type);
  for (size_t i = 0; i < G_N_ELEMENTS(namespaces); i++) {
    if (!g_str_has_prefix(name, namespaces[i]) ||
        name_last_component(name) != name + strlen(namespaces[i]))
      continue;
    return family_named(standard_families, name_last_component(name));
  }
  size_t count = 0;
  const Member *members = type_members(type, &count);
  if (count && (members->is_discriminant || members->is_variant)) return &rust_enum;
  return family_named(other_families, name);
}

void container_open(Container *container, Inspector *inspector, Value value) {
  value = value_referent(inspector, value);
  *container = (Container){.inspector = inspector, .count = SIZE_UNKNOWN};
  if (value_is_object(value)) value.model->open(container, value);
  if (value.form == VALUE_LIST) {
    container_hold_list(container, value);
    container->kind = CONTAINER_SEQUENCE;
  }
  TypeKind kind = value.type ? type_kind(value.type) : TYPE_VOID;
  if (kind != TYPE_STRUCT && kind != TYPE_ARRAY && kind != TYPE_POINTER) return;
  Value items;
  if (kind == TYPE_STRUCT && inspector->hooks.list_items &&
      inspector->hooks.list_items(inspector->hooks.data, value, &items) &&
      items.type != value.type) {
    container_open(container, inspector, items);
    if (container->kind == CONTAINER_NONE) container->kind = CONTAINER_SEQUENCE;
    container_fail(container, items.absence);
    return;
  }
  void *found = NULL;
  if (!g_hash_table_lookup_extended(inspector->readers, value.type, NULL, &found)) {
    found = (void *)find_family(value.type);
    g_hash_table_insert(inspector->readers, value.type, found);
  }
  const Family *family = found;
  if (!family) return;
  container->kind = family->kind;
  container->absence = value.absence;
  family->read(container, value);
  if (container->absence)
    container->inner = value_absent(container->inner.type, container->absence);
}

void container_clear(Container *container) {
  g_clear_pointer(&container->seen, g_hash_table_unref);
  g_clear_pointer(&container->walk, g_free);
}

static Value item_of_list(Container *container, uint64_t index) {
  return container->inner.items[index];
}

void container_hold_list(Container *container, Value list) {
  container->inner = list;
  container->count = list.size;
  container->at = item_of_list;
}

uint64_t container_number(Container *container, Value object, const char *paths) {
  uint64_t number = 0;
  container_fail(container,
                 value_integer(container->inspector,
                               value_path(container->inspector, object, paths), &number));
  return container->absence ? 0 : number;
}

uint64_t container_word_size(const Container *container) {
  return container->inspector->process->word_size;
}

uint64_t container_word_in(Container *container, Value object, uint64_t index) {
  WideWord word = 0;
  uint64_t size = container_word_size(container);
  container_fail(container,
                 value_read_uint(container->inspector, object, index * size, size, &word));
  return word;
}

uint64_t container_word_at(Container *container, uint64_t address, int64_t index) {
  uint64_t word = 0;
  Absence absence = process_read_word(container->inspector->process,
                                      address + index * container_word_size(container), &word);
  container_fail(container, absence == ABSENT_UNMAPPED ? ABSENT_CORRUPT : absence);
  return container->absence ? 0 : word;
}

uint64_t container_size_of(Container *container, Type *type) {
  uint64_t size = type ? type_size(type) : SIZE_UNKNOWN;
  if (size == SIZE_UNKNOWN) container_fail(container, ABSENT_NO_DEBUG_INFO);
  return container->absence ? 0 : size;
}

/* A list that meets itself, or ends at another length than it claims, is corrupt. */
static uint64_t step_to_node(Container *container) {
  uint64_t node = container->next_node(container);
  if (!container->seen) container->seen = g_hash_table_new(NULL, NULL);
  if (container->count != SIZE_UNKNOWN)
    container_check(container, !node == (container->index == container->count));
  if (node) container_word_at(container, node, 0);
  if (node) container_check(container, g_hash_table_add(container->seen, (void *)node));
  if (container->index == CONTAINER_MAX_STEPS) container_fail(container, ABSENT_OVER_BUDGET);
  if (!node && !container->absence) container->count = container->index;
  return container->absence ? 0 : node;
}

bool container_next(Container *container, Value *element, Value *mapped) {
  if (container->absence) return false;
  if (container->at) {
    if (container->index >= container->count) {
      if (container->inner.form == VALUE_LIST) container->absence = container->inner.gap;
      return false;
    }
    *element = container->at(container, container->index++);
    if (mapped && container->kind == CONTAINER_MAP) *mapped = container->partner;
    return !container->absence;
  }
  uint64_t node = container->next_node ? step_to_node(container) : 0;
  if (!node) {
    container->next_node = NULL;
    return false;
  }
  container->index++;
  *element = value_at(container->element, node + container->payload_offset);
  if (mapped && container->mapped)
    *mapped = value_part(*element,
                         align_up(type_size(container->element), type_alignment(container->mapped)),
                         container->mapped);
  return true;
}

void container_skip_to(Container *container, uint64_t index) {
  Value skipped;
  if (container->at) container->index = index;
  while (container->index < index && container_next(container, &skipped, NULL)) continue;
}

Absence value_list_items(Inspector *inspector, Value value, guint limit, GArray *items) {
  g_auto(Container) container;
  container_open(&container, inspector, value);
  if (value.absence || container.absence) return value.absence ? value.absence : container.absence;
  if (!container.at && !container.next_node) return ABSENT_INVALID;
  for (Value entry[2]; container_next(&container, &entry[0], &entry[1]);) {
    if (container.index > limit) return ABSENT_OVER_BUDGET;
    Value item = container.kind == CONTAINER_MAP ? value_from_list(inspector, entry, 2) : entry[0];
    g_array_append_val(items, item);
  }
  return container.absence;
}

Value value_dereference(Inspector *inspector, Value value) {
  for (unsigned i = 0; i < MAX_WRAPPERS; i++) {
    value = value_referent(inspector, value);
    if (!value.type) break;
    if (type_kind(value.type) == TYPE_POINTER) return value_pointee(inspector, value, 0);
    if (type_kind(value.type) == TYPE_ARRAY) return value_part(value, 0, type_target(value.type));
    g_auto(Container) container;
    container_open(&container, inspector, value);
    if (container.kind != CONTAINER_WRAPPER && container.kind != CONTAINER_POINTER) break;
    value = container.inner;
    bool holds_pointer = value.type && type_kind(value.type) == TYPE_POINTER;
    if (container.kind == CONTAINER_WRAPPER && !(container.is_transparent && holds_pointer))
      return value;
  }
  if (value.absence) return value;
  return value_invalid(inspector, "%s is not a pointer",
                       value.type ? type_name(value.type) : "this");
}
