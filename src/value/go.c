/* Go's built-in types. Its linker describes the runtime's struct behind each. */
#include "inspector.h"
#include "readers.h"

enum { SLOTS = 8, LARGEST_IN_SLOT = 128, MOST_BUCKET_BITS = 40 };

void read_go_slice(Container *container, Value object) {
  bool is_string = container->kind == CONTAINER_STRING;
  const char *start = is_string ? "str" : "array";
  Type *element =
      container_target(container, container_member(container, object.type, start, NULL));
  uint64_t length = container_number(container, object, "len");
  uint64_t capacity = 0;
  /* Code that never looks at the capacity does not keep it. */
  if (!is_string && !value_integer(container->inspector,
                                   value_path(container->inspector, object, "cap"), &capacity))
    container_check(container, length <= capacity);
  uint64_t address = length ? container_number(container, object, start) : 0;
  container_hold(container, value_at(element, address), element, length);
}

static uint64_t byte_at(Container *container, uint64_t address) {
  uint64_t byte = 0;
  container_fail(container, process_read_uint(container->inspector->process, address, 1, &byte));
  return byte;
}

/* A map keeps a large value elsewhere, and a pointer to it in the slot. */
static void add_entry(Container *container, uint64_t key, uint64_t value, Type *in_slot) {
  bool is_elsewhere = type_size(in_slot) != type_size(container->mapped);
  container_add_entry(container, key,
                      is_elsewhere ? container_word_at(container, value, 0) : value);
}

/* Up to Go 1.23: chains of buckets, in two arrays while the map grows. */
static void gather_buckets(Container *container, Value map) {
  enum { LOWEST_IN_USE = 5, GROWS_TO_SAME_SIZE = 8 };
  uint64_t keys = 0;
  uint64_t values = 0;
  uint64_t overflow = 0;
  Type *bucket =
      container_target(container, container_member(container, map.type, "buckets", NULL));
  container_member(container, bucket, "keys", &keys);
  Type *value = container_target(container, container_member(container, bucket, "values", &values));
  container_member(container, bucket, "overflow", &overflow);
  uint64_t bits = container_number(container, map, "B");
  container_check(container, bits < MOST_BUCKET_BITS);
  for (int is_old = 0; is_old < 2 && !container->absence; is_old++) {
    uint64_t array = container_number(container, map, is_old ? "oldbuckets" : "buckets");
    bool is_half = is_old && !(container_number(container, map, "flags") & GROWS_TO_SAME_SIZE);
    for (uint64_t i = 0; array && i < 1ULL << bits >> is_half && container_may_gather(container);
         i++)
      for (uint64_t at = array + i * type_size(bucket); at && container_may_gather(container);
           at = container_word_at(container, at + overflow, 0))
        for (uint64_t slot = 0; slot < SLOTS; slot++)
          if (byte_at(container, at + slot) >= LOWEST_IN_USE)
            add_entry(container, at + keys + slot * type_size(container->element),
                      at + values + slot * type_size(value), value);
  }
}

static Type *table_of(Container *container, Type *map) {
  return container_target(
      container, container_target(container, container_member(container, map, "dirPtr", NULL)));
}

static Type *group_of(Container *container, Type *map) {
  return container_target(
      container, container_member(container, table_of(container, map), "groups.data", NULL));
}

static void gather_groups(Container *container, Type *group, uint64_t address, uint64_t count) {
  enum { NOT_IN_USE = 0x80 };
  uint64_t slots = 0;
  uint64_t value = 0;
  Type *slot = container_target(container, container_member(container, group, "slots", &slots));
  Type *in_slot = container_member(container, slot, "elem", &value);
  for (; count-- && container_may_gather(container); address += type_size(group))
    for (uint64_t i = 0, at = address + slots; i < SLOTS; i++, at += type_size(slot))
      if (!(byte_at(container, address + i) & NOT_IN_USE))
        add_entry(container, at, at + value, in_slot);
}

/* From Go 1.24: one group, or a directory that may list each table of groups several times. */
static void gather_tables(Container *container, Value map) {
  Type *group = group_of(container, map.type);
  uint64_t directory = container_number(container, map, "dirPtr");
  uint64_t length = container_number(container, map, "dirLen");
  if (!length) gather_groups(container, group, directory, 1);
  for (uint64_t i = 0, last = 0; i < length && container_may_gather(container); i++) {
    Value table = value_at(table_of(container, map.type),
                           container_word_at(container, directory, (int64_t)i));
    if (table.address != last)
      gather_groups(container, group, container_number(container, table, "groups.data"),
                    container_number(container, table, "groups.lengthMask") + 1);
    last = table.address;
  }
}

/* False for nil, which is empty. */
static bool open_header(Container *container, Value pointer, Value *header) {
  uint64_t address = container_word_in(container, pointer, 0);
  *header = value_at(container_target(container, pointer.type), address);
  container->is_nil = !address && !container->absence;
  if (container->is_nil)
    container_hold_list(container, value_from_list(container->inspector, NULL, 0));
  return address && !container->absence;
}

void read_go_map(Container *container, Value object) {
  Value map;
  if (!open_header(container, object, &map)) return;
  bool is_old = value_path(container->inspector, map, "buckets").type;
  Type *holder = container_target(
      container, container_member(container, is_old ? map.type : group_of(container, map.type),
                                  is_old ? "buckets" : "slots", NULL));
  container->element = container_member(container, holder, is_old ? "keys" : "key", NULL);
  container->mapped = container_member(container, holder, is_old ? "values" : "elem", NULL);
  if (is_old) container->element = container_target(container, container->element);
  if (is_old) container->mapped = container_target(container, container->mapped);
  Type *declared = type_go_element(object.type);
  if (declared && type_size(declared) > LARGEST_IN_SLOT) container->mapped = declared;
  container_gather(container, map, container_number(container, map, "count|used"),
                   is_old ? gather_buckets : gather_tables);
}

static Value element_in_ring(Container *container, uint64_t index) {
  index = (container->payload_offset + index) % container->block_length;
  return value_at(container->element, container->first + index * type_size(container->element));
}

void read_go_channel(Container *container, Value object) {
  Value channel;
  if (!open_header(container, object, &channel)) return;
  container->element = type_go_element(object.type);
  container->count = container_number(container, channel, "qcount");
  container->block_length = container_number(container, channel, "dataqsiz");
  container->payload_offset = container_number(container, channel, "recvx");
  container->first = container_number(container, channel, "buf");
  container->at = element_in_ring;
  container_check(container, container->count <= container->block_length &&
                                 container_number(container, channel, "elemsize") ==
                                     container_size_of(container, container->element));
  g_autofree char *label = g_strdup_printf(
      "%schan 0x%" G_GINT64_MODIFIER "x",
      container_number(container, channel, "closed") ? "closed " : "", channel.address);
  container->label = inspector_copy(container->inspector, label, strlen(label));
}

void read_go_interface(Container *container, Value object) {
  /* Go 1.26 moved this bit from the descriptor's kind to its flags. */
  enum { IS_DIRECT = 32, FLAGS_AFTER_WORDS = 4, KIND_AFTER_WORDS = 7 };
  Inspector *inspector = container->inspector;
  uint64_t descriptor = container_word_in(container, object, 0);
  container->is_nil = !descriptor && !container->absence;
  if (container->is_nil) container_fail(container, ABSENT_EMPTY);
  if (value_path(inspector, object, "tab").type)
    descriptor = container_word_at(container, descriptor, 1);
  uint64_t data = container_word_in(container, object, 1);
  if (container->absence) return;
  Type *type = type_described_at(object.type, descriptor);
  /* The linker describes only the types that some variable has. */
  if (!type) container->kind = CONTAINER_NONE;
  if (!type) return;
  uint64_t after = descriptor + 2 * container_word_size(container);
  bool is_direct = (byte_at(container, after + FLAGS_AFTER_WORDS) |
                    byte_at(container, after + KIND_AFTER_WORDS)) &
                   IS_DIRECT;
  container_check(container, container_word_at(container, descriptor, 0) == type_size(type));
  container->inner =
      is_direct ? value_part(object, container_word_size(container), type) : value_at(type, data);
  if (type_go_kind(type) == GO_POINTER) container->kind = CONTAINER_POINTER;
  g_autofree char *label = g_strdup_printf("(%s)", type_name(type));
  container->label = inspector_copy(inspector, label, strlen(label));
}
