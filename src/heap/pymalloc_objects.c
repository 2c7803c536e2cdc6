/* Which blocks are Python's objects. One starts after as many headers as its own type asks for. */
#include "coreinspect/image/symbols.h"
#include "pymalloc.h"

enum {
  AT_TYPE = 8,
  AT_NAME = 24,
  AT_BASIC_SIZE = 32,
  AT_TYPE_FLAGS = 168,
  AT_BASES_IN_ORDER = 344
};
enum { HEADER = 16, MOST_HEADERS = 2, DICT_TABLE = 1 };

uint64_t pymalloc_find_sample(const Process *process) {
  Symbol type;
  return process_find_export(process, "PyLong_Type", &type)
             ? process_word_or_zero(process, type.address + AT_BASES_IN_ORDER)
             : 0;
}

/* A dead object has 0 there, or a link of its type's free list. A list's items are pointers too. */
static bool is_reference_count(const Process *process, uint64_t word) {
  enum { LOWEST_ADDRESS = 1 << 22 };
  /* From 3.14 on, the top 16 bits are flags, and this count is for ever. */
  const uint64_t immortal = (uint64_t)3 << 30;
  uint64_t count = word << 16 >> 16;
  return count && count <= UINT32_MAX &&
         (count < LOWEST_ADDRESS || count % 8 || count == immortal ||
          !process_is_mapped(process, count));
}

static bool is_type(const Pymalloc *pymalloc, uint64_t type) {
  enum { MOST_METACLASSES = 8 };
  const uint64_t is_metaclass = (uint64_t)1 << 31;
  for (int i = 0; i < MOST_METACLASSES; i++) {
    type = process_word_or_zero(pymalloc->process, type + AT_TYPE);
    if (type == pymalloc->type_type) return true;
    if (!(process_word_or_zero(pymalloc->process, type + AT_TYPE_FLAGS) & is_metaclass)) break;
  }
  return false;
}

/* How many headers lie before each instance: the collector's, and one for a dict and weak
 * references. It is -1 for what is no type, or one whose instances need more than `room`. */
static int count_headers(Pymalloc *pymalloc, uint64_t type, uint64_t room) {
  enum { IS_READY = 1 << 12, IS_COLLECTED = 1 << 14, LOW_BITS = 7, SIZE_SHIFT = 48 };
  if (!type || type & LOW_BITS || type >> SIZE_SHIFT) return -1;
  _Atomic uint64_t *slot = &pymalloc->known_types[type / HEADER % PYMALLOC_KNOWN_TYPES];
  uint64_t known = atomic_load_explicit(slot, memory_order_relaxed);
  if (((known ^ type) << (64 - SIZE_SHIFT)) >> (64 - SIZE_SHIFT) > LOW_BITS) {
    uint64_t flags = process_word_or_zero(pymalloc->process, type + AT_TYPE_FLAGS);
    if (!(flags & IS_READY) || !is_type(pymalloc, type)) return -1;
    uint64_t size = process_word_or_zero(pymalloc->process, type + AT_BASIC_SIZE);
    uint64_t count = !!(flags & IS_COLLECTED) + !!(flags & pymalloc->flags_of_preheader);
    /* A plain string or a time may be shorter than its type says. */
    known = MIN(count ? size : size / 2, UINT16_MAX) << SIZE_SHIFT | type | count;
    atomic_store_explicit(slot, known, memory_order_relaxed);
  }
  return room >= known >> SIZE_SHIFT ? (int)(known & LOW_BITS) : -1;
}

/* A dict's table has a count of references, a size that must fit the block, and the numbers of free
 * and used entries. */
static bool is_dict_table(const Pymalloc *pymalloc, Bytes bytes, uint64_t size) {
  enum { SMALLEST = 8, LARGEST_LOG = 40 };
  bool is_compact = pymalloc->flags_of_preheader;
  uint64_t log = bytes_uint(bytes, 8, 1);
  uint64_t slots = !is_compact ? bytes_uint(bytes, 8, 8) : log < LARGEST_LOG ? 1ULL << log : 0;
  uint64_t header = is_compact ? 32 : 40;
  uint64_t entries = slots * 2 / 3;
  uint64_t index_size = slots < 1 << 8 ? 1 : slots < 1 << 16 ? 2 : 4;
  uint64_t entry_size = is_compact && bytes_uint(bytes, 10, 1) ? 16 : 24;
  uint64_t needed = header + slots * index_size + entries * entry_size;
  uint64_t room = bytes_uint(bytes, header - 16, 8);
  uint64_t taken = bytes_uint(bytes, header - 8, 8);
  return slots >= SMALLEST && slots <= size && !(slots & (slots - 1)) && needed <= size &&
         size < 2 * needed && room <= entries && taken <= entries - room && room + taken &&
         (is_compact ? bytes_uint(bytes, 9, 1) == log + index_size / 2
                     : range_contains(pymalloc->module->range, bytes_uint(bytes, 16, 8)));
}

/* Returns its type, as for the census, and sets the size of all its headers. */
static uint64_t find_object(Pymalloc *pymalloc, const Region *region, Range block, size_t *before) {
  uint64_t size = block.end - block.start;
  bool is_passed_on = pymalloc->has_pools && region->state != pymalloc;
  /* Debug hooks lie over the pools, and again over malloc. */
  uint64_t guard = pymalloc->guard << is_passed_on;
  if (size <= guard || (is_passed_on && size <= PYMALLOC_LARGEST)) return 0;
  size -= guard;
  Bytes bytes = region_view(region, block.start + guard, MIN(size, (MOST_HEADERS + 1) * HEADER));
  for (size_t headers = 0; (headers + 1) * HEADER <= bytes.size; headers++) {
    uint64_t type = word_at(bytes, headers * HEADER + AT_TYPE);
    if (!is_reference_count(pymalloc->process, word_at(bytes, headers * HEADER)) ||
        count_headers(pymalloc, type, size - headers * HEADER) != (int)headers)
      continue;
    *before = headers ? guard + headers * HEADER : 0;
    return type;
  }
  return is_reference_count(pymalloc->process, bytes_uint(bytes, 0, 8)) &&
                 is_dict_table(pymalloc, bytes, size)
             ? DICT_TABLE
             : 0;
}

uint64_t pymalloc_type_of(void *state, const Region *region, Range block) {
  return find_object(state, region, block, &(size_t){0});
}

/* The headers count only if the next object in the collector's list links back to them. */
size_t pymalloc_weak_bytes(void *state, const Region *region, Range block) {
  size_t before = 0;
  enum { LINK_FLAGS = 3 };
  const Process *process = ((const Pymalloc *)state)->process;
  find_object(state, region, block, &before);
  if (!before) return 0;
  uint64_t header = block.start + before - HEADER;
  uint64_t next = process_word_or_zero(process, header) & ~(uint64_t)LINK_FLAGS;
  return (process_word_or_zero(process, next + 8) & ~(uint64_t)LINK_FLAGS) == header ? before : 0;
}

uint64_t pymalloc_references(void *state, uint64_t object) {
  enum { IMMORTAL = 1 << 29 };
  uint64_t count = process_uint_or_zero(((const Pymalloc *)state)->process, object, 4);
  return count < IMMORTAL ? count : 0;
}

char *pymalloc_type_name(void *state, uint64_t type) {
  enum { LONGEST = 200 };
  const Process *process = ((const Pymalloc *)state)->process;
  GString *name = g_string_new(type == DICT_TABLE ? "table of a dict" : NULL);
  if (!name->len)
    process_read_string(process, process_word_or_zero(process, type + AT_NAME), LONGEST, name);
  if (!name->len) g_string_assign(name, "Python object");
  return g_string_free(name, FALSE);
}
