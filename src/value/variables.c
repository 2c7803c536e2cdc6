/* From a variable's location to its value. */
#include "coreinspect/unwind/frame_view.h"
#include "coreinspect/value/tls.h"
#include "inspector.h"

enum { LARGEST_COMPOSITE = 1 << 16, MAX_POINTER_DEPTH = 8 };

typedef struct {
  FrameView view; /* first, so that the callback can get back here */
  Inspector *inspector;
  const Thread *thread;
} Reader;

uint32_t position_number(Position position) {
  return position.frame->number + (position.source - position.frame->site->frames);
}

Position position_at(const Stack *stack, uint32_t frame_number) {
  const Frame *frame = stack_frame_numbered(stack, frame_number);
  return (Position){stack, frame, &frame->site->frames[frame_number - frame->number]};
}

static Absence thread_local_address(const FrameContext *context, Module *module, uint64_t offset,
                                    uint64_t *address) {
  const Reader *reader = (const Reader *)context;
  Absence absence = tls_block(reader->inspector, reader->thread, module, address);
  *address += offset;
  return absence;
}

typedef struct {
  uint8_t *bytes, *known;
  uint64_t bit_count;
  Absence gap;
} Composite;

static Absence byte_of_piece(const Process *process, const Piece *piece, uint64_t index,
                             uint8_t *byte) {
  uint8_t word[sizeof piece->word];
  Bytes bytes = piece->kind == PIECE_WORD
                    ? number_store(piece->word, process->arch->platform, word, piece->word_size)
                    : piece->bytes;
  if (piece->kind == PIECE_MEMORY) return process_read(process, piece->address + index, byte, 1);
  if (index >= bytes.size) return piece->absence ? piece->absence : ABSENT_OPTIMIZED_OUT;
  *byte = bytes.data[index];
  return PRESENT;
}

static void add_piece(const Process *process, Composite *whole, uint64_t start,
                      const Piece *piece) {
  uint64_t count = MIN(piece->bit_size ? piece->bit_size : UINT64_MAX, whole->bit_count - start);
  bool is_big = process->arch->platform.is_big_endian;
  /* A piece of a register is counted from its low end, which is the last on a big-endian CPU. */
  uint64_t first =
      is_big && piece->kind == PIECE_WORD
          ? 8UL * piece->word_size - piece->bit_offset - (piece->bit_size ? piece->bit_size : count)
          : piece->bit_offset;
  for (uint64_t done = 0; done < count;) {
    uint64_t from = first + done;
    uint64_t to = start + done;
    unsigned taken = MIN(count - done, 8 - MAX(from % 8, to % 8));
    unsigned mask = (1U << taken) - 1;
    unsigned from_shift = is_big ? 8 - taken - from % 8 : from % 8;
    unsigned to_shift = is_big ? 8 - taken - to % 8 : to % 8;
    uint8_t byte = 0;
    Absence absence = byte_of_piece(process, piece, from / 8, &byte);
    if (absence) {
      whole->gap = absence;
    } else {
      whole->bytes[to / 8] |= (byte >> from_shift & mask) << to_shift;
      whole->known[to / 8] |= mask << to_shift;
    }
    done += taken;
  }
}

static Value assemble(Inspector *inspector, Type *type, const Location *location) {
  uint64_t size = type_size(type);
  if (size > LARGEST_COMPOSITE)
    return value_absent(type, size == SIZE_UNKNOWN ? ABSENT_NO_DEBUG_INFO : ABSENT_OVER_BUDGET);
  g_autofree uint8_t *storage = g_malloc0(2 * size + 1);
  Composite whole = {storage, storage + size, 8 * size, ABSENT_OPTIMIZED_OUT};
  uint64_t start = 0;
  for (unsigned i = 0; i < location->count && start < whole.bit_count; i++) {
    add_piece(inspector->process, &whole, start, &location->pieces[i]);
    start += MIN(location->pieces[i].bit_size, whole.bit_count);
  }
  bool knows_any = size == 0;
  for (uint64_t i = 0; i < size; i++) knows_any |= whole.known[i];
  /* Go leaves out the padding between some pieces, which would move those after it. */
  if (start != whole.bit_count && type_go_kind(type)) knows_any = false;
  if (!knows_any) return value_absent(type, whole.gap);
  Value value = value_from_bytes(inspector, type, storage, 2 * size);
  value.size = size;
  value.known = value.bytes + size;
  value.gap = whole.gap;
  return value;
}

static Value value_from_word(Inspector *inspector, Type *type, const Piece *piece) {
  Platform platform = inspector->process->arch->platform;
  uint8_t bytes[sizeof piece->word];
  /* A narrower value is at the low end, which must come first. */
  size_t size = platform.is_big_endian ? MIN(type_size(type), piece->word_size) : piece->word_size;
  return value_from_bytes(inspector, type, number_store(piece->word, platform, bytes, size).data,
                          size);
}

static Value read_variable(Reader *reader, const Variable *variable, unsigned depth) {
  Inspector *inspector = reader->inspector;
  Type *type = variable_type(variable, &reader->view.context);
  Location location;
  variable_locate(variable, &reader->view.context, &location);
  const Piece *first = &location.pieces[0];
  if (location.count > 1 || (first->bit_size && first->bit_size != 8 * type_size(type)) ||
      first->bit_offset)
    return assemble(inspector, type, &location);
  switch (first->kind) {
    case PIECE_ABSENT: return value_absent(type, first->absence);
    case PIECE_MEMORY: return value_at(type, first->address);
    case PIECE_WORD: return value_from_word(inspector, type, first);
    case PIECE_BYTES:
      return value_from_bytes(inspector, type, first->bytes.data, first->bytes.size);
    case PIECE_POINTER: break;
  }
  if (depth == MAX_POINTER_DEPTH) return value_absent(type, ABSENT_OPTIMIZED_OUT);
  Value target = read_variable(reader, first->target, depth + 1);
  if (target.absence) return value_absent(type, ABSENT_OPTIMIZED_OUT);
  if (target.form == VALUE_IN_MEMORY)
    return value_from_integer(inspector, type, target.address + first->address);
  return (Value){type, .form = VALUE_POINTS_TO, .address = first->address,
                 .items = value_from_list(inspector, &target, 1).items};
}

static bool is_unset(Position position, const Variable *variable) {
  return position.frame && position.source->scope &&
         variable_is_unset(variable, position.source->scope, position.source->line);
}

Value value_of_variable(Inspector *inspector, Position position, const Variable *variable) {
  Reader reader;
  reader.inspector = inspector;
  reader.thread = position.stack ? position.stack->thread : NULL;
  if (position.frame)
    frame_view_init(&reader.view, position.stack, position.frame);
  else
    reader.view.context = (FrameContext){.process = inspector->process};
  reader.view.context.thread_local_address = thread_local_address;
  Value value = read_variable(&reader, variable, 0);
  if (variable_is_indirect(variable) && type_kind(value.type) == TYPE_POINTER)
    value = value_pointee(inspector, value, 0);
  /* A frame that was found by scanning may be stale. */
  if (position.frame && position.frame->found_by == FOUND_BY_SCAN)
    return value_absent(value.type, ABSENT_NOT_SAVED);
  return is_unset(position, variable) ? value_absent(value.type, ABSENT_NOT_INITIALIZED) : value;
}

Value value_of_global(Inspector *inspector, Position position, const Global *global) {
  Value value = value_at(global->function_type, 0);
  if (global->variable)
    value = value_of_variable(inspector, (Position){.stack = position.stack}, global->variable);
  if (!global->has_symbol) return value;
  const Symbol *symbol = &global->symbol;
  uint64_t base = 0;
  Absence absence = symbol->kind == SYMBOL_THREAD_LOCAL
                        ? tls_block(inspector, position.stack ? position.stack->thread : NULL,
                                    symbol->module, &base)
                        : PRESENT;
  return absence ? value_absent(value.type, absence) : value_at(value.type, base + symbol->address);
}

bool value_of_local(Inspector *inspector, Position position, const char *name, Value *value) {
  Scope *scope = position.source ? position.source->scope : NULL;
  bool found = false;
  for (int set = VARIABLES_LOCALS; scope && set >= VARIABLES_ARGUMENTS; set--) {
    FOR_EACH_VARIABLE (variable, scope, set) {
      if (strcmp(variable_name(variable), name) != 0) continue;
      *value = value_of_variable(inspector, position, variable);
      if (!position.frame) *value = value_absent(value->type, ABSENT_EMPTY);
      /* Before its declaration, a name still means the outer variable. */
      if (value->absence != ABSENT_NOT_INITIALIZED) return true;
      found = true;
    }
  }
  return found;
}
