/* What tuples, lists, deques, sets and dicts hold, in Python's order. */
#include "private.h"

enum { DEQUE_BLOCK = 64, LARGEST_TABLE_LOG = 40, KEYS_OF_ANY_TYPE = 0, KEYS_SHARED = 2 };

static uint64_t word_at(Reader *reader, uint64_t address, uint64_t index) {
  return reader_word(reader, address + reader_words(reader, index));
}

/* Finds the entries of a dict's keys, which follow its hash table. */
static void open_keys(Reader *reader, uint64_t keys, Items *items) {
  if (reader->layout->dict.has_compact_keys) {
    enum { INDEX_BYTES_LOG = 9, KIND = 10, ENTRY_COUNT = 3, INDEXES = 4 };
    uint64_t log = reader_uint(reader, keys + INDEX_BYTES_LOG, 1);
    uint64_t kind = reader_uint(reader, keys + KIND, 1);
    if (!reader_expect(reader, log <= LARGEST_TABLE_LOG && kind <= KEYS_SHARED &&
                                   (!items->values || kind == KEYS_SHARED)))
      return;
    items->stride = kind == KEYS_OF_ANY_TYPE ? 3 : 2;
    items->slots = word_at(reader, keys, ENTRY_COUNT);
    items->table = keys + reader_words(reader, INDEXES) + ((uint64_t)1 << log);
    reader_expect(reader, items->slots <= (uint64_t)1 << log);
  } else {
    enum { SIZE = 1, ENTRY_COUNT = 4, INDEXES = 5 };
    uint64_t size = word_at(reader, keys, SIZE);
    uint64_t width = size <= UINT8_MAX ? 1 : size <= UINT16_MAX ? 2 : size <= UINT32_MAX ? 4 : 8;
    items->stride = 3;
    items->slots = word_at(reader, keys, ENTRY_COUNT);
    items->table = keys + reader_words(reader, INDEXES) + size * width;
    reader_expect(reader, !(size & (size - 1)) && items->slots <= size);
  }
  /* An entry ends with its key and its value. */
  items->table += reader_words(reader, items->stride - 2);
}

/* Values that lie apart from their shared keys. From 3.11 on, bytes beside them give the order. */
static uint64_t open_values(Reader *reader, uint64_t values, Items *items) {
  items->values = values;
  if (!values || !reader->layout->dict.has_compact_keys) return 0;
  if (!reader->layout->dict.values_have_header) {
    items->order = values - 3;
    items->order_step = -1;
    return reader_uint(reader, values - 2, 1);
  }
  items->values += reader_words(reader, 1);
  items->order = items->values + reader_words(reader, reader_uint(reader, values, 1));
  items->order_step = 1;
  return reader_uint(reader, values + 1, 1);
}

Items items_of_values(Reader *reader, uint64_t keys, uint64_t values) {
  Items items = {.kind = ITEMS_DICT};
  items.count = open_values(reader, values, &items);
  open_keys(reader, keys, &items);
  reader_expect(reader, items.count <= items.slots);
  return items;
}

Items items_of_dict(Reader *reader, uint64_t dict) {
  enum { COUNT, KEYS = 2, VALUES };
  ClassKind kind = object_class(reader, dict)->kind;
  reader_expect(reader, kind == CLASS_DICT || kind == CLASS_ORDERED_DICT);
  Items items =
      items_of_values(reader, object_word(reader, dict, KEYS), object_word(reader, dict, VALUES));
  /* The count of a dict that shares an object's inline values may lag behind them. */
  if (!items.order) items.count = object_word(reader, dict, COUNT);
  reader_expect(reader, items.count <= items.slots);
  return items;
}

static bool next_entry(Reader *reader, Items *items, uint64_t *key, uint64_t *value) {
  for (*value = 0; !*value; items->position++) {
    uint64_t slot = items->position;
    if (items->order) slot = reader_uint(reader, items->order + slot * items->order_step, 1);
    if (!reader_expect(reader, slot < items->slots && items->position < items->slots)) return false;
    *key = word_at(reader, items->table, slot * items->stride);
    *value = items->values ? word_at(reader, items->values, slot)
                           : word_at(reader, items->table, slot * items->stride + 1);
  }
  return reader_expect(reader, *key);
}

/* An OrderedDict keeps its order in a list of keys, which is mostly the dict's order too. */
static bool next_ordered(Reader *reader, Items *items, uint64_t *key, uint64_t *value) {
  enum { NODE_KEY, NODE_NEXT = 2, MOST_SEARCHED = 1 << 22 };
  uint64_t wanted = word_at(reader, items->node, NODE_KEY);
  items->node = word_at(reader, items->node, NODE_NEXT);
  for (uint64_t i = 0; i < items->count; i++) {
    if (items->searched % items->count == 0) items->position = 0;
    if (++items->searched > items->given + MOST_SEARCHED) reader->absence = ABSENT_OVER_BUDGET;
    if (!next_entry(reader, items, key, value)) return false;
    if (*key == wanted) return true;
  }
  return reader_expect(reader, false);
}

static uint64_t next_member(Reader *reader, Items *items) {
  for (; reader_expect(reader, items->position < items->slots); items->position++) {
    uint64_t key = word_at(reader, items->table, 2 * items->position);
    bool is_removed = word_at(reader, items->table, 2 * items->position + 1) == UINT64_MAX;
    if (!key || is_removed) continue;
    items->position++;
    return key;
  }
  return 0;
}

/* A block is a link, its items and another link. */
static uint64_t next_in_deque(Reader *reader, Items *items) {
  if (items->position == DEQUE_BLOCK) {
    uint64_t next = word_at(reader, items->node, 1 + DEQUE_BLOCK);
    reader_expect(reader, word_at(reader, next, 0) == items->node);
    items->node = next;
    items->position = 0;
  }
  return word_at(reader, items->node, 1 + items->position++);
}

bool items_next(Reader *reader, Items *items, uint64_t *key, uint64_t *value) {
  *key = *value = 0;
  if (reader->absence || items->given >= items->count) return false;
  if (items->given == CONTAINER_MAX_STEPS && items->kind != ITEMS_ARRAY)
    reader->absence = ABSENT_OVER_BUDGET;
  switch (items->kind) {
    case ITEMS_DICT: next_entry(reader, items, key, value); break;
    case ITEMS_ORDERED_DICT: next_ordered(reader, items, key, value); break;
    case ITEMS_SET: *key = next_member(reader, items); break;
    case ITEMS_DEQUE: *key = next_in_deque(reader, items); break;
    default: *key = word_at(reader, items->table, items->given);
  }
  items->given++;
  return !reader->absence;
}

static Items items_of_list(Reader *reader, uint64_t list) {
  enum { COUNT, ITEMS, CAPACITY };
  Items items = {ITEMS_ARRAY, object_word(reader, list, COUNT),
                 .table = object_word(reader, list, ITEMS)};
  reader_expect(reader, items.count <= object_word(reader, list, CAPACITY));
  return items;
}

static Items items_of_set(Reader *reader, uint64_t set) {
  enum { COUNT = 1, MASK, TABLE };
  Items items = {ITEMS_SET, object_word(reader, set, COUNT),
                 .slots = object_word(reader, set, MASK) + 1,
                 .table = object_word(reader, set, TABLE)};
  reader_expect(reader, !(items.slots & (items.slots - 1)) && items.count <= items.slots);
  return items;
}

static Items items_of_deque(Reader *reader, uint64_t deque) {
  enum { COUNT, FIRST_BLOCK, FIRST_INDEX = 3 };
  Items items = {ITEMS_DEQUE, object_word(reader, deque, COUNT),
                 .node = object_word(reader, deque, FIRST_BLOCK),
                 .position = object_word(reader, deque, FIRST_INDEX)};
  reader_expect(reader, items.position <= DEQUE_BLOCK && items.count <= INT64_MAX);
  return items;
}

Items items_of(Reader *reader, uint64_t object) {
  enum { DICT_WORDS = 4 };
  switch (object_class(reader, object)->kind) {
    case CLASS_TUPLE:
      return (Items){ITEMS_ARRAY, object_length(reader, object, FLAG_TUPLE),
                     .table = object + reader->layout->object.tuple_items};
    case CLASS_LIST: return items_of_list(reader, object);
    case CLASS_SET: return items_of_set(reader, object);
    case CLASS_DEQUE: return items_of_deque(reader, object);
    case CLASS_DICT: return items_of_dict(reader, object);
    case CLASS_ORDERED_DICT: {
      Items items = items_of_dict(reader, object);
      items.kind = ITEMS_ORDERED_DICT;
      items.node = object_word(reader, object, DICT_WORDS);
      return items;
    }
    default: return (Items){.kind = ITEMS_NONE};
  }
}

uint64_t items_find(Reader *reader, Items items, const char *name) {
  for (uint64_t key, value; items_next(reader, &items, &key, &value);)
    if (string_equals(reader, key, name)) return value;
  return 0;
}

uint64_t dict_find(Reader *reader, uint64_t dict, const char *name) {
  return dict ? items_find(reader, items_of_dict(reader, dict), name) : 0;
}
