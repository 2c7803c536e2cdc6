/* Rust's maps and sets, boxes and trait objects. */
#include "inspector.h"
#include "readers.h"

/* Entries lie below their control bytes, in the opposite order. */
static void gather_buckets(Container *container, Value table) {
  enum { NOT_IN_USE = 0x80 };
  Type *entry = type_template_type(table.type, 0);
  uint64_t key = 0;
  uint64_t value = 0;
  container_member(container, entry, "__0", &key);
  container_member(container, entry, "__1", &value);
  uint64_t control = container_number(container, table, "table.ctrl.pointer");
  uint64_t last = container_number(container, table, "table.bucket_mask");
  for (uint64_t i = 0, byte = 0; i <= last && container_may_gather(container); i++) {
    container_fail(container,
                   process_read_uint(container->inspector->process, control + i, 1, &byte));
    uint64_t at = control - (i + 1) * type_size(entry);
    if (!(byte & NOT_IN_USE)) container_add_entry(container, at + key, at + value);
  }
}

static void name_entry_types(Container *container, Value object) {
  container->element = type_template_type(object.type, 0);
  container_size_of(container, container->element);
  if (container->kind != CONTAINER_MAP) return;
  container->mapped = type_template_type(object.type, 1);
  container_size_of(container, container->mapped);
}

void read_rust_hash_table(Container *container, Value object) {
  Value table = value_path(container->inspector, object, "base.table|base.map.table");
  name_entry_types(container, object);
  container_gather(container, table, container_number(container, table, "table.items"),
                   gather_buckets);
}

/* An inner node is a leaf with its edges after it. */
static void gather_node(Container *container, Value node, uint64_t height) {
  enum { MOST_KEYS = 11 };
  uint64_t keys = 0;
  uint64_t values = 0;
  uint64_t key_size = container_size_of(container, container->element);
  uint64_t value_size = container->mapped ? container_size_of(container, container->mapped) : 0;
  container_member(container, node.type, "keys", &keys);
  container_member(container, node.type, "vals", &values);
  uint64_t length = container_number(container, node, "len");
  container_check(container, length <= MOST_KEYS);
  for (uint64_t i = 0; i <= length && container_may_gather(container); i++) {
    if (height)
      gather_node(
          container,
          value_at(node.type,
                   container_word_at(container, node.address + type_size(node.type), (int64_t)i)),
          height - 1);
    if (i < length)
      container_add_entry(container, node.address + keys + i * key_size,
                          node.address + values + i * value_size);
  }
}

static void gather_tree(Container *container, Value map) {
  enum { TALLEST = 32 };
  Inspector *inspector = container->inspector;
  Value root = value_path(inspector,
                          value_dereference(inspector, value_path(inspector, map, "root")), "__0");
  uint64_t height = container_number(container, root, "height");
  Type *leaf =
      container_target(container, container_member(container, root.type, "node.pointer", NULL));
  container_check(container, height < TALLEST);
  uint64_t address = container_number(container, root, "node.pointer");
  if (!container->absence) gather_node(container, value_at(leaf, address), height);
}

void read_rust_tree(Container *container, Value object) {
  name_entry_types(container, object);
  if (container->kind != CONTAINER_MAP) object = value_path(container->inspector, object, "map");
  container_gather(container, object, container_number(container, object, "length"), gather_tree);
}

void read_rust_box(Container *container, Value object) {
  container->inner = value_part(object, 0, type_pointer_to(type_target(object.type)));
}

/* `skipped` is the size of what comes before the content, such as the counts of an Rc. */
static void hold_rust_dyn(Container *container, Value pointer, uint64_t skipped) {
  enum { SIZE = 1, ALIGNMENT };
  Inspector *inspector = container->inspector;
  uint64_t vtable = container_number(container, pointer, "vtable");
  uint64_t address = container_number(container, pointer, "pointer");
  Type *type = container->absence ? NULL : type_described_at(pointer.type, vtable);
  if (!type && !container->absence) container->kind = CONTAINER_NONE;
  if (!type) return;
  container_check(container, container_word_at(container, vtable, SIZE) == type_size(type));
  address += align_up(skipped, container_word_at(container, vtable, ALIGNMENT));
  container->inner = value_from_integer(inspector, type_pointer_to(type), address);
  g_autofree char *label = g_strdup_printf("(&%s)", type_name(type));
  container->label = inspector_copy(inspector, label, strlen(label));
}

void read_rust_dyn(Container *container, Value object) { hold_rust_dyn(container, object, 0); }

void read_rust_counted(Container *container, Value object) {
  Inspector *inspector = container->inspector;
  uint64_t counts = 2 * container_word_size(container);
  Value pointer = value_path(inspector, object, "ptr.pointer");
  if (value_path(inspector, pointer, "vtable").type) {
    hold_rust_dyn(container, pointer, counts);
    return;
  }
  if (value_path(inspector, pointer, "length").type) {
    Type *element = type_template_type(object.type, 0);
    bool is_text = g_regex_match_simple("^[^<]*<str[,>]", type_class_name(object.type), 0, 0);
    if (is_text) element = type_builtin(inspector->info, "uint8_t");
    container->kind = is_text ? CONTAINER_STRING : CONTAINER_SEQUENCE;
    uint64_t start = container_number(container, pointer, "data_ptr") +
                     (element ? align_up(counts, type_alignment(element)) : 0);
    container_hold(container, value_at(element, start), element,
                   container_number(container, pointer, "length"));
    return;
  }
  if (!container_target(container, pointer.type)) return;
  Value content = value_path(inspector, value_pointee(inspector, pointer, 0), "value|data");
  container_fail(container, content.absence);
  if (!content.absence)
    container->inner =
        value_from_integer(inspector, type_pointer_to(content.type), content.address);
}
