#include "inspector.h"

enum { NULL_PAGE = 4096, MAX_REFERENCES = 4 };

Value value_invalid(Inspector *inspector, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return (Value){.absence = ABSENT_INVALID,
                 .text = g_string_chunk_insert_const(inspector->bytes, message)};
}

Value value_at(Type *type, uint64_t address) { return (Value){.type = type, .address = address}; }

Value value_from_bytes(Inspector *inspector, Type *type, const uint8_t *bytes, size_t size) {
  return (Value){type, .form = VALUE_IMMEDIATE, .size = size,
                 .bytes = inspector_copy(inspector, bytes, size)};
}

Value value_from_integer(Inspector *inspector, Type *type, WideWord number) {
  uint8_t bytes[sizeof number];
  size_t size = MIN(type_size(type), sizeof number);
  number_store(number, inspector->process->arch->platform, bytes, size);
  return value_from_bytes(inspector, type, bytes, size);
}

/* Of the formats wider than a double, only x87's is converted, on a host that has it. */
enum { X87_SIZE = 10 };
typedef union {
  WideWord bits;
  long double number;
} Extended;

Value value_from_real(Inspector *inspector, Type *type, long double number) {
  uint64_t size = type_size(type);
  if (size == sizeof(float) || size == sizeof(double))
    return value_from_integer(
        inspector, type,
        real_to_bits(size == sizeof(float) ? (float)number : (double)number, size));
  return type_is_called(type, "long double")
             ? value_from_integer(inspector, type, (Extended){.number = number}.bits)
             : value_absent(type, ABSENT_UNSUPPORTED);
}

Value value_from_bool(Inspector *inspector, bool truth) {
  return value_from_integer(inspector, type_builtin(inspector->info, "bool"), truth);
}

Value value_from_size(Inspector *inspector, uint64_t size) {
  return value_from_integer(inspector, type_builtin(inspector->info, "size_t"), size);
}

Value value_from_text(Inspector *inspector, const char *text, size_t length) {
  return (Value){
      .form = VALUE_TEXT, .size = length, .text = inspector_copy(inspector, text, length)};
}

Value value_from_string(Inspector *inspector, const char *text) {
  return text ? value_from_text(inspector, text, strlen(text)) : value_absent(NULL, ABSENT_EMPTY);
}

Value value_from_list(Inspector *inspector, const Value *items, size_t count) {
  Value *copy = g_memdup2(items, count * sizeof *items);
  g_ptr_array_add(inspector->lists, copy);
  return (Value){.form = VALUE_LIST, .size = count, .items = copy};
}

static Absence read_bytes(Inspector *inspector, Value value, uint64_t offset, uint8_t *buffer,
                          size_t size, uint8_t first_mask, uint8_t last_mask) {
  if (value.absence) return value.absence;
  if (value.form == VALUE_IN_MEMORY) {
    Absence absence = process_read(inspector->process, value.address + offset, buffer, size);
    return absence && value.address < NULL_PAGE ? ABSENT_NULL_POINTER : absence;
  }
  if (value.form == VALUE_POINTS_TO) return ABSENT_OPTIMIZED_OUT;
  if (value.form != VALUE_IMMEDIATE) return ABSENT_INVALID;
  if (offset > value.size || size > value.size - offset) return ABSENT_OPTIMIZED_OUT;
  for (size_t i = 0; value.known && i < size; i++) {
    uint8_t needed = (i == 0 ? first_mask : 0xff) & (i == size - 1 ? last_mask : 0xff);
    if ((value.known[offset + i] & needed) != needed) return value.gap;
  }
  memcpy(buffer, value.bytes + offset, size);
  return PRESENT;
}

Absence value_read(Inspector *inspector, Value value, uint64_t offset, uint8_t *buffer,
                   size_t size) {
  return read_bytes(inspector, value, offset, buffer, size, 0xff, 0xff);
}

Absence value_read_uint(Inspector *inspector, Value value, uint64_t offset, size_t size,
                        WideWord *number) {
  uint64_t word = 0;
  /* Most integers lie in memory, and need no copy. */
  if (!value.absence && value.form == VALUE_IN_MEMORY && size <= sizeof word &&
      !process_read_uint(inspector->process, value.address + offset, size, &word)) {
    *number = word;
    return PRESENT;
  }
  uint8_t bytes[sizeof *number];
  Absence absence = value_read(inspector, value, offset, bytes, size);
  *number =
      absence ? 0 : bytes_wide_number((Bytes){bytes, size, inspector->process->arch->platform});
  return absence;
}

Absence value_probe(Inspector *inspector, Value value) {
  return value_read(inspector, value, 0, &(uint8_t){0}, 1);
}

static WideWord extend(WideWord number, uint64_t bits, bool is_signed) {
  unsigned spare = 8 * sizeof number - bits;
  return is_signed ? (WideWord)((__int128)(number << spare) >> spare) : number << spare >> spare;
}

Value value_as_number(Inspector *inspector, Value value) {
  Value number = value_is_object(value) ? value.model->number(value) : value;
  return value_referent(inspector, number.absence == ABSENT_INVALID ? value : number);
}

Absence value_wide_integer(Inspector *inspector, Value value, WideWord *number) {
  *number = 0;
  value = value_as_number(inspector, value);
  if (value.absence) return value.absence;
  if (!value.type) return value.form == VALUE_IN_MEMORY ? ABSENT_NO_DEBUG_INFO : ABSENT_INVALID;
  TypeKind kind = type_kind(value.type);
  if (kind != TYPE_BOOL && kind != TYPE_INTEGER && kind != TYPE_CHARACTER && kind != TYPE_ENUM &&
      kind != TYPE_POINTER && kind != TYPE_MEMBER_POINTER)
    return ABSENT_INVALID;
  uint64_t size = type_size(value.type);
  if (size == 0 || size > sizeof *number) return ABSENT_UNSUPPORTED;
  Absence absence = value_read_uint(inspector, value, 0, size, number);
  *number = extend(*number, 8 * size, type_is_signed(value.type));
  return absence;
}

Absence value_integer(Inspector *inspector, Value value, uint64_t *number) {
  WideWord wide = 0;
  Absence absence = value_wide_integer(inspector, value, &wide);
  *number = (uint64_t)wide;
  return absence;
}

Absence value_real(Inspector *inspector, Value value, long double *number) {
  value = value_as_number(inspector, value);
  if (value.absence || !value.type || type_kind(value.type) != TYPE_FLOAT) {
    WideWord integer = 0;
    Absence absence = value_wide_integer(inspector, value, &integer);
    *number = !absence && type_is_signed(value.type) ? (long double)(__int128)integer
                                                     : (long double)integer;
    return absence;
  }
  uint64_t size = type_size(value.type);
  const Arch *arch = inspector->process->arch;
  bool is_x87 = arch->long_double_is_x87 && size == arch->long_double_size &&
                type_is_called(value.type, "long double") && LDBL_MANT_DIG == 64;
  if (size != sizeof(float) && size != sizeof(double) && !is_x87) return ABSENT_UNSUPPORTED;
  Extended stored;
  Absence absence = value_read_uint(inspector, value, 0, is_x87 ? X87_SIZE : size, &stored.bits);
  *number = is_x87 ? stored.number : real_from_bits((uint64_t)stored.bits, size);
  return absence;
}

Value value_part(Value value, uint64_t offset, Type *type) {
  value.type = type;
  if (value.absence) return value;
  if (value.form == VALUE_IN_MEMORY) {
    value.address += offset;
  } else if (value.form == VALUE_IMMEDIATE && offset <= value.size) {
    value.bytes += offset;
    value.size -= offset;
    if (value.known) value.known += offset;
  } else if (value.form != VALUE_POINTS_TO || offset) {
    value.absence = ABSENT_OPTIMIZED_OUT;
  }
  return value;
}

Value value_pointee(Inspector *inspector, Value pointer, int64_t index) {
  if (pointer.absence == ABSENT_INVALID || !pointer.type) return pointer;
  Type *target = type_target(pointer.type);
  uint64_t size = index ? type_size(target) : 0;
  if (size == SIZE_UNKNOWN) return value_absent(target, ABSENT_NO_DEBUG_INFO);
  if (pointer.form == VALUE_POINTS_TO && !pointer.absence)
    return value_part(pointer.items[0], pointer.address + index * size, target);
  WideWord address = 0;
  Absence absence = value_read_uint(inspector, pointer, 0, inspector->process->word_size, &address);
  return absence ? value_absent(target, absence) : value_at(target, address + index * size);
}

Value value_referent(Inspector *inspector, Value value) {
  for (int i = 0; i < MAX_REFERENCES && value.type && type_kind(value.type) == TYPE_REFERENCE; i++)
    value = value_pointee(inspector, value, 0);
  return value;
}

/* Bits are counted from the lowest of the first byte or, on a big-endian CPU, from its highest. */
static Value read_bit_field(Inspector *inspector, Value object, const Member *member) {
  uint8_t bytes[sizeof(WideWord)];
  unsigned before = member->bit_offset % 8;
  if (member->bit_size > 8 * sizeof bytes - before)
    return value_absent(member->type, ABSENT_UNSUPPORTED);
  unsigned after = -(before + member->bit_size) % 8;
  Bytes field = {bytes, (before + member->bit_size + after) / 8,
                 inspector->process->arch->platform};
  bool is_big = field.platform.is_big_endian;
  Absence absence =
      read_bytes(inspector, object, member->bit_offset / 8, bytes, field.size,
                 is_big ? 0xff >> before : 0xff << before, is_big ? 0xff << after : 0xff >> after);
  if (absence) return value_absent(member->type, absence);
  WideWord bits = bytes_wide_number(field) >> (is_big ? after : before);
  return value_from_integer(inspector, member->type,
                            extend(bits, member->bit_size, type_is_signed(member->type)));
}

Value value_of_member(Inspector *inspector, Value object, const Member *member) {
  if (object.absence || (!member->bit_size && !member->is_virtual))
    return value_part(object, member->bit_offset / 8, member->type);
  if (member->bit_size) return read_bit_field(inspector, object, member);
  uint64_t address = 0;
  Absence absence =
      object.form == VALUE_IN_MEMORY
          ? member_locate_virtual_base(member, inspector->process, object.address, &address)
          : ABSENT_OPTIMIZED_OUT;
  return absence ? value_absent(member->type, absence) : value_at(member->type, address);
}
