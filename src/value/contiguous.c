/* Containers whose elements are found by arithmetic. */
#include "inspector.h"
#include "readers.h"

static Value element_in_storage(Container *container, uint64_t index) {
  return value_part(container->inner, index * type_size(container->element), container->element);
}

void container_hold(Container *container, Value storage, Type *element, uint64_t count) {
  container_fail(container, storage.absence);
  uint64_t size = 0;
  container_check(container,
                  !__builtin_mul_overflow(container_size_of(container, element), count, &size));
  container->inner = storage;
  container->element = element;
  container->count = count;
  container->is_contiguous = true;
  container->at = element_in_storage;
  if (!size || storage.form != VALUE_IN_MEMORY) return;
  const Process *process = container->inspector->process;
  container_check(container,
                  process_probe(process, storage.address) != ABSENT_UNMAPPED &&
                      process_probe(process, storage.address + size - 1) != ABSENT_UNMAPPED);
}

static void hold_pointee(Container *container, Value pointer, uint64_t count) {
  if (pointer.type && type_kind(pointer.type) != TYPE_POINTER)
    container_fail(container, ABSENT_UNSUPPORTED);
  Value first = !pointer.type || type_kind(pointer.type) != TYPE_POINTER
                    ? pointer
                    : value_pointee(container->inspector, pointer, 0);
  container_hold(container, first, first.type, count);
}

void read_array(Container *container, Value object) {
  container->inner = object;
  container->element = type_target(object.type);
  container->count = object.form == VALUE_IN_MEMORY && type_is_open_array(object.type)
                         ? SIZE_UNKNOWN
                         : type_array_length(object.type);
  container->is_contiguous = true;
  container->at = element_in_storage;
  container_size_of(container, container->element);
}

void read_string(Container *container, Value object) {
  static const char *const names[] = {[1] = "char", [2] = "uint16_t", [4] = "uint32_t"};
  enum { GNU_LOCAL_BYTES = 15 };
  uint64_t word = container_word_size(container);
  unsigned width = 0;
  StringLayout layout = type_string_layout(object.type, &width);
  Type *character = type_builtin(container->inspector->info, names[width]);
  uint64_t first = container_word_in(container, object, 0);
  Value storage = value_at(character, first);
  uint64_t length = 0;
  uint64_t capacity = UINT64_MAX;
  if (layout == STRING_GNU) {
    length = container_word_in(container, object, 1);
    if (object.form == VALUE_IN_MEMORY)
      capacity = first == object.address + 2 * word ? GNU_LOCAL_BYTES / width
                                                    : container_word_in(container, object, 2);
  } else if (layout == STRING_GNU_OLD) {
    length = container_word_at(container, first, -3);
    capacity = container_word_at(container, first, -2);
  } else if (container->inspector->process->arch->platform.is_big_endian) {
    /* libc++ has its flag at the other end of the word there. */
    container_fail(container, ABSENT_UNSUPPORTED);
  } else if (first & 1) {
    length = container_word_in(container, object, 1);
    storage.address = container_word_in(container, object, 2);
    capacity = first;
  } else {
    length = (first & 0xff) >> 1;
    storage = value_part(object, width, character);
    capacity = (3 * word - 1) / width;
  }
  container_check(container, length <= capacity);
  container_hold(container, storage, character, length);
  WideWord terminator = 0;
  if (!container->absence &&
      !value_read_uint(container->inspector, storage, length * width, width, &terminator))
    container_check(container, terminator == 0);
}

void read_string_view(Container *container, Value object) {
  hold_pointee(container, value_path(container->inspector, object, "_M_str|__data_|__data"),
               container_number(container, object, "_M_len|__size_|__size"));
}

void read_vector(Container *container, Value object) {
  static const char begin_path[] = "_M_impl._M_start|__begin_";
  Value begin = value_path(container->inspector, object, begin_path);
  uint64_t start = container_number(container, object, begin_path);
  uint64_t end = container_number(container, object, "_M_impl._M_finish|__end_");
  uint64_t capacity = UINT64_MAX;
  if (value_integer(container->inspector,
                    value_path(container->inspector, object,
                               "_M_impl._M_end_of_storage|__end_cap_.__value_|__cap_"),
                    &capacity))
    capacity = UINT64_MAX;
  uint64_t size = container->absence ? 0 : container_size_of(container, type_target(begin.type));
  container_check(container, size && start <= end && end <= capacity && (end - start) % size == 0);
  hold_pointee(container, begin, size ? (end - start) / size : 0);
}

static Value bit_at(Container *container, uint64_t index) {
  uint64_t bits = 8 * container_word_size(container);
  uint64_t word = container_word_at(container, container->first, (int64_t)(index / bits));
  return value_from_integer(container->inspector, container->element, word >> index % bits & 1);
}

static bool has_path(Container *container, Value object, const char *path) {
  return value_path(container->inspector, object, path).type;
}

void read_bit_vector(Container *container, Value object) {
  container->element = type_builtin(container->inspector->info, "bool");
  container->at = bit_at;
  container->first = container_number(container, object, "_M_impl._M_start._M_p|__begin_");
  if (has_path(container, object, "__size_")) {
    container->count = container_number(container, object, "__size_");
    return;
  }
  uint64_t last = container_number(container, object, "_M_impl._M_finish._M_p");
  uint64_t bits = container_number(container, object, "_M_impl._M_finish._M_offset");
  container_check(container, container->first <= last && bits < 8 * container_word_size(container));
  container->count = 8 * (last - container->first) + bits;
}

void read_std_array(Container *container, Value object) {
  Value elements = value_path(container->inspector, object, "_M_elems|__elems_");
  uint64_t length = 1;
  type_template_value(object.type, 1, &length);
  if (length == 0)
    container_hold_list(container, value_from_list(container->inspector, NULL, 0));
  else if (elements.type && type_kind(elements.type) == TYPE_ARRAY)
    read_array(container, elements);
  else
    container_fail(container, elements.absence ? elements.absence : ABSENT_UNSUPPORTED);
}

void read_span(Container *container, Value object) {
  uint64_t count = SIZE_UNKNOWN;
  if (!type_template_value(object.type, 1, &count) ||
      process_signed_word(container->inspector->process, count) == -1)
    count = container_number(container, object, "_M_extent._M_extent_value|_M_len|__size_|__size");
  hold_pointee(container,
               value_path(container->inspector, object, "_M_ptr|_M_array|__data_|__data|__begin_"),
               count);
}

static Value element_in_blocks(Container *container, uint64_t index) {
  index += container->payload_offset;
  uint64_t block =
      container_word_at(container, container->first, (int64_t)(index / container->block_length));
  return value_at(container->element,
                  block + index % container->block_length * type_size(container->element));
}

void read_deque(Container *container, Value object) {
  enum { GNU_BLOCK_BYTES = 512, LLVM_BLOCK_BYTES = 4096, LLVM_FEWEST = 16 };
  container->element = type_template_type(object.type, 0);
  container->at = element_in_blocks;
  uint64_t size = container_size_of(container, container->element);
  container_check(container, size);
  if (container->absence) return;
  if (has_path(container, object, "__map_")) {
    container->block_length = MAX(LLVM_BLOCK_BYTES / size, LLVM_FEWEST);
    container->first = container_number(container, object, "__map_.__begin_");
    container->payload_offset = container_number(container, object, "__start_");
    container->count = container_number(container, object, "__size_.__value_|__size_");
    uint64_t blocks = (container_number(container, object, "__map_.__end_") - container->first) /
                      container_word_size(container);
    container_check(container, container->count <= blocks * container->block_length);
    return;
  }
  container->block_length = MAX(GNU_BLOCK_BYTES / size, 1);
  uint64_t blocks[2];
  uint64_t offsets[2];
  for (int i = 0; i < 2; i++) {
    Value end =
        value_path(container->inspector, object, i ? "_M_impl._M_finish" : "_M_impl._M_start");
    blocks[i] = container_number(container, end, "_M_node");
    offsets[i] =
        container_number(container, end, "_M_cur") - container_number(container, end, "_M_first");
    offsets[i] /= size;
    container_check(container, offsets[i] < container->block_length);
  }
  container_check(container,
                  blocks[0] < blocks[1] || (blocks[0] == blocks[1] && offsets[0] <= offsets[1]));
  container->first = blocks[0];
  container->payload_offset = offsets[0];
  container->count =
      (blocks[1] - blocks[0]) / container_word_size(container) * container->block_length +
      offsets[1] - offsets[0];
}

void read_rust_slice(Container *container, Value object) {
  hold_pointee(container, value_path(container->inspector, object, "data_ptr"),
               container_number(container, object, "length"));
}

void read_rust_vec(Container *container, Value object) {
  if (container->kind == CONTAINER_STRING) object = value_path(container->inspector, object, "vec");
  uint64_t data = container_number(
      container, object, "buf.inner.ptr.pointer.pointer|buf.ptr.pointer.pointer|buf.ptr.pointer");
  Type *element = object.type ? type_template_type(object.type, 0) : NULL;
  container_hold(container, value_at(element, data), element,
                 container_number(container, object, "len"));
}
