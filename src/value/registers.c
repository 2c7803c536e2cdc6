/* Registers as values. */
#include "coreinspect/unwind/frame_view.h"
#include "coreinspect/value/machine.h"
#include "records.h"

const GArray *inspector_registers(Inspector *inspector) {
  if (!inspector->registers) {
    inspector->registers = arch_named_registers(inspector->process->arch);
    inspector->register_types = g_new0(Type *, inspector->registers->len);
  }
  return inspector->registers;
}

const NamedRegister *inspector_find_register(Inspector *inspector, const char *name) {
  const GArray *registers = inspector_registers(inspector);
  FOR_EACH_ELEMENT (const NamedRegister, named, registers)
    if (strcmp(named->name, name) == 0) return named;
  return NULL;
}

static void add_lanes(Record *record, const char *name, Type *lane, unsigned size) {
  record_add(record, name, type_array_of(lane, size / type_size(lane)));
}

static Type *build_vector(Inspector *inspector, unsigned size) {
  static const char *const lanes[][2] = {
      {"float", "float"},   {"double", "double"}, {"int8", "int8_t"},    {"int16", "int16_t"},
      {"int32", "int32_t"}, {"int64", "int64_t"}, {"int128", "__int128"}};
  g_autofree char *own = g_strdup_printf("vec%u", 8 * size);
  Record vector = record_begin(inspector, TYPE_UNION, own);
  for (size_t i = 0; i < G_N_ELEMENTS(lanes); i++) {
    Type *lane = type_builtin(inspector->info, lanes[i][1]);
    g_autofree char *name =
        g_strdup_printf("v%u_%s", size / (unsigned)type_size(lane), lanes[i][0]);
    if (type_size(lane) == size)
      record_add(&vector, "uint128", type_integer(inspector->info, size, false));
    else
      add_lanes(&vector, inspector_copy(inspector, name, strlen(name)), lane, size);
  }
  return record_end(&vector);
}

static Type *build_neon(Inspector *inspector, unsigned size) {
  static const struct {
    const char *name;
    unsigned size;
    const char *real;
  } lanes[] = {
      {"d", 8, "double"}, {"s", 4, "float"}, {"h", 2, NULL}, {"b", 1, NULL}, {"q", 16, NULL}};
  DebugInfo *info = inspector->info;
  Record vector = record_begin(inspector, TYPE_UNION, "aarch64v");
  for (size_t i = 0; i < G_N_ELEMENTS(lanes); i++) {
    Record view = record_begin(inspector, TYPE_UNION, "");
    if (lanes[i].real) add_lanes(&view, "f", type_builtin(info, lanes[i].real), size);
    add_lanes(&view, "u", type_integer(info, lanes[i].size, false), size);
    add_lanes(&view, "s", type_integer(info, lanes[i].size, true), size);
    record_add(&vector, lanes[i].name, record_end(&view));
  }
  return record_end(&vector);
}

static Type *build_type(Inspector *inspector, const NamedRegister *named) {
  DebugInfo *info = inspector->info;
  switch (named->kind) {
    case REGISTER_POINTER: return type_pointer_to(type_builtin(info, "void"));
    case REGISTER_FLAGS: return type_declare_flags(info, named->name, named->size, named->flags);
    case REGISTER_REAL: return type_real(info, named->size);
    case REGISTER_VECTOR: return build_vector(inspector, named->size);
    case REGISTER_NEON: return build_neon(inspector, named->size);
    case REGISTER_INTEGER: break;
  }
  return named->size == inspector->process->word_size ? type_builtin(info, "long")
                                                      : type_integer(info, named->size, true);
}

static Value take_from(Inspector *inspector, Type *type, Bytes area, const NamedRegister *named) {
  Bytes bytes = bytes_slice(area, named->place, named->size);
  return bytes.size == named->size ? value_from_bytes(inspector, type, bytes.data, bytes.size)
                                   : value_absent(type, ABSENT_NOT_DUMPED);
}

static Value read_xsave(Inspector *inspector, Type *type, const NamedRegister *named, Bytes area,
                        bool is_of_signal) {
  uint8_t bytes[WIDEST_REGISTER];
  Absence absence = xsave_read_register(named, area, is_of_signal, bytes);
  return absence ? value_absent(type, absence)
                 : value_from_bytes(inspector, type, bytes, named->size);
}

/* What the kernel saved at `sp` when it called a handler. */
static Value read_interrupted(Inspector *inspector, Type *type, const NamedRegister *named,
                              uint64_t sp) {
  enum { LARGEST_AREA = 4096 };
  const Process *process = inspector->process;
  const Arch *arch = process->arch;
  uint8_t bytes[WIDEST_REGISTER];
  if (named->signal_offset) {
    Absence absence = process_read(process, sp + named->signal_offset, bytes, named->size);
    return absence ? value_absent(type, absence)
                   : value_from_bytes(inspector, type, bytes, named->size);
  }
  if (named->home != IN_XSAVE || !arch->signal_vector_area)
    return value_absent(type, ABSENT_UNSUPPORTED);
  uint64_t area = arch->signal_vector_area(process_memory(process), sp) - arch->vector_area_offset;
  return read_xsave(inspector, type, named, core_view(process->core, area, LARGEST_AREA), true);
}

Value value_of_register(Inspector *inspector, Position position, const NamedRegister *named) {
  Type **type = &inspector->register_types[named - (NamedRegister *)inspector->registers->data];
  if (!*type) *type = build_type(inspector, named);
  const Frame *frame = position.frame;
  if (!frame) return value_absent(*type, ABSENT_NOT_SAVED);
  FrameView view;
  frame_view_init(&view, position.stack, frame);
  registers_set(&view.registers, inspector->process->arch->pc, frame->pc);
  if (named->home == IN_GENERAL)
    return registers_has(&view.registers, named->place)
               ? value_from_integer(inspector, *type,
                                    view.registers.value[named->place] >> named->shift)
               : value_absent(*type, ABSENT_NOT_SAVED);

  const Thread *thread = position.stack->thread;
  bool is_own = frame->found_by == FOUND_BY_CONTEXT || named->is_same_in_callers;
  if (thread->is_unstopped || (!is_own && frame->found_by != FOUND_BY_SIGNAL))
    return value_absent(*type, ABSENT_NOT_SAVED);
  if (named->home == IN_VECTORS)
    return take_from(inspector, *type, view.context.vector_registers, named);
  if (!is_own) return read_interrupted(inspector, *type, named, frame[-1].sp);
  Bytes area = named->home == IN_STATUS ? thread->status : thread_find_note(thread, named->note);
  return named->home == IN_XSAVE ? read_xsave(inspector, *type, named, area, false)
                                 : take_from(inspector, *type, area, named);
}
