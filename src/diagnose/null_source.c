/* Which variable held the null pointer. Either DWARF puts it in the register that faulted, or the
 * instructions before say which address that register was loaded from. */
#include "coreinspect/value/container.h"
#include "coreinspect/value/naming.h"
#include "rules.h"

enum {
  HISTORY = 24,
  LONGEST_FUNCTION = 1 << 16,
  MAX_HOPS = 3,
  MOST_VISITED = 2000,
  LONGEST_CALL = 8
};

typedef struct {
  Diagnosis *diag;
  Registers registers;
  Instruction history[HISTORY]; /* what led here without a jump; the last is the nearest */
  int count;
} Trace;

/* Code can only be decoded forwards, so this starts at the function's entry. */
static void read_history(Trace *trace, uint64_t entry, uint64_t end) {
  Instruction instruction;
  uint64_t at = entry && end - entry < LONGEST_FUNCTION ? entry : end;
  for (; at < end && decode_at(trace->diag, at, &instruction); at += instruction.length) {
    if (trace->count == HISTORY)
      memmove(trace->history, trace->history + 1, --trace->count * sizeof instruction);
    trace->history[trace->count++] = instruction;
    if (instruction.kind == INSTRUCTION_JUMP || instruction.kind == INSTRUCTION_RETURN)
      trace->count = 0;
  }
  if (at != end) trace->count = 0;
}

static int last_writer(const Trace *trace, int number, int before) {
  while (before-- > 0)
    if (trace->history[before].written & register_bit(number)) return before;
  return -1;
}

static bool address_before(const Trace *trace, const MemoryOperand *operand, int before,
                           uint64_t *address);

/* What a register held before instruction `before` of the history. */
static bool value_before(const Trace *trace, int number, int before, uint64_t *value) {
  *value = 0;
  if (number == NO_REGISTER) return true;
  if (last_writer(trace, number, trace->count) < before &&
      registers_has(&trace->registers, number)) {
    *value = trace->registers.value[number];
    return true;
  }
  int writer = last_writer(trace, number, before);
  const Instruction *instruction = &trace->history[MAX(writer, 0)];
  if (writer < 0 || instruction->destination != number) return false;
  if (instruction->kind == INSTRUCTION_LOAD)
    return address_before(trace, instruction->memory, writer, value) &&
           !process_read_word(trace->diag->process, *value, value);
  bool is_known = instruction->kind == INSTRUCTION_OFFSET &&
                  value_before(trace, instruction->source, writer, value);
  *value += instruction->constant;
  return is_known;
}

static bool address_before(const Trace *trace, const MemoryOperand *operand, int before,
                           uint64_t *address) {
  Registers registers = {0};
  const int numbers[] = {operand->base, operand->index};
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
    uint64_t value = 0;
    if (numbers[i] != NO_REGISTER && value_before(trace, numbers[i], before, &value))
      registers_set(&registers, numbers[i], value);
  }
  return memory_operand_address(operand, &registers,
                                trace->diag->cause->stack->thread->cpu.thread_pointer, address);
}

typedef struct {
  Inspector *inspector;
  int in_register;   /* the variable that is in this register, */
  uint64_t address;  /* or the one at this address, */
  int64_t member_at; /* or any null member at this offset of what a pointer leads to */
  unsigned visited, matches;
  GString *path, *found;
  Type *type;
} Search;

static void match(Search *search, Type *type) {
  if (search->matches++) return;
  g_string_assign(search->found, search->path->str);
  search->type = type;
}

static bool is_null_pointer(Inspector *inspector, Value value) {
  uint64_t word = 1;
  return value.type && type_kind(value.type) == TYPE_POINTER &&
         !value_integer(inspector, value, &word) && word == 0;
}

static void search_pointer(Search *search, Value pointer, unsigned hops);

/* `object` is named by the path so far; `is_pointee` if that names a pointer to it. */
static void search_object(Search *search, Value object, bool is_pointee, unsigned hops) {
  Inspector *inspector = search->inspector;
  if (object.absence || !object.type || ++search->visited > MOST_VISITED) return;
  GString *path = search->path;
  size_t length = path->len;
  uint64_t offset =
      search->address ? search->address - object.address : (uint64_t)search->member_at;
  if (object.form == VALUE_IN_MEMORY && (search->address || is_pointee) &&
      offset < type_size(object.type)) {
    Type *part = type_append_path(object.type, offset, 0, path);
    if (is_pointee && path->str[length] == '.')
      g_string_insert(g_string_erase(path, (gssize)length, 1), (gssize)length, "->");
    if (is_pointee && path->len == length) g_string_append(path, "[0]");
    if (is_null_pointer(inspector, value_part(object, offset, part))) match(search, part);
    g_string_truncate(path, length);
  }
  size_t count = 0;
  const Member *members =
      search->matches && search->address ? NULL : type_members(object.type, &count);
  for (size_t i = 0; i < count; i++) {
    if (members[i].name)
      g_string_append_printf(path, "%s%s", is_pointee ? "->" : ".", members[i].name);
    if (members[i].name)
      search_pointer(search, value_of_member(inspector, object, &members[i]), hops);
    g_string_truncate(path, length);
  }
}

static void search_pointer(Search *search, Value pointer, unsigned hops) {
  if (!pointer.type || hops == MAX_HOPS || type_kind(pointer.type) == TYPE_ARRAY) return;
  bool is_reference = type_kind(pointer.type) == TYPE_REFERENCE;
  Value target = is_reference ? value_referent(search->inspector, pointer)
                              : value_dereference(search->inspector, pointer);
  if (target.address) search_object(search, target, !is_reference, hops + 1);
}

static void search_frame(Search *search, const Stack *stack, const Frame *frame) {
  for (unsigned i = 0; i < frame->site->frame_count && !search->matches; i++) {
    Position position = {stack, frame, &frame->site->frames[i]};
    FOR_EACH_VARIABLE (variable, position.source->scope, VARIABLES_ALL) {
      Value value = value_of_variable(search->inspector, position, variable);
      g_string_assign(search->path, variable_name(variable));
      if (search->in_register == NO_REGISTER) {
        search_object(search, value, false, 0);
        search_pointer(search, value, 0);
      } else if (variable_register(variable) == search->in_register &&
                 is_null_pointer(search->inspector, value)) {
        match(search, value.type);
      }
    }
  }
}

static bool search_for(Search *search, const Diagnosis *diag, const Frame *frame) {
  search->visited = search->matches = 0;
  search_frame(search, diag->cause->stack, frame);
  return search->matches;
}

static void note_null(Diagnosis *diag, const Search *search, uint64_t offset, bool is_proven) {
  g_autoptr(GString) text = g_string_new(search->found->str);
  g_autoptr(GString) member = g_string_new(NULL);
  g_string_append(text, " is NULL");
  Type *target =
      search->type && type_kind(search->type) == TYPE_POINTER ? type_target(search->type) : NULL;
  if (target && type_kind(target) == TYPE_STRUCT && type_append_path(target, offset, 0, member) &&
      member->len && !strstr(member->str, "_vptr"))
    g_string_append_printf(text, "; offset 0x%" G_GINT64_MODIFIER "x is %s%s", offset,
                           *type_class_name(target) ? type_class_name(target) : type_name(target),
                           member->str);
  (is_proven ? add_evidence : add_inference)(diag, "%s", text->str);
}

void name_null_pointer(Diagnosis *diag, const Frame *frame, const Instruction *user, int number,
                       uint64_t offset) {
  g_autoptr(GString) path = g_string_new(NULL);
  g_autoptr(GString) found = g_string_new(NULL);
  Search search = {diag->inspector, number, .path = path, .found = found};
  if (number != NO_REGISTER && frame == diag->frame && search_for(&search, diag, frame)) {
    note_null(diag, &search, offset, true);
    return;
  }
  g_autofree Trace *trace = g_new0(Trace, 1);
  trace->diag = diag;
  /* A call that went nowhere has changed no register but the stack pointer. */
  trace->registers = diag->registers;
  trace->registers.value[diag->process->arch->sp] = frame->sp;
  read_history(trace, frame->site->function_entry, user->address);
  int at = trace->count;
  const Instruction *load = user;
  while (number != NO_REGISTER && (at = last_writer(trace, number, at)) >= 0) {
    load = &trace->history[at];
    if (load->destination != number ||
        (load->kind != INSTRUCTION_OFFSET && load->kind != INSTRUCTION_LOAD))
      return;
    number = load->kind == INSTRUCTION_LOAD ? NO_REGISTER : load->source;
  }
  if (at < 0 || !load->memory_count) return;

  search.in_register = NO_REGISTER;
  search.member_at = (int64_t)load->memory->displacement;
  uint64_t word = 1;
  if (!address_before(trace, load->memory, at, &search.address)) {
    search.address = 0;
    if (search_for(&search, diag, frame) && search.matches == 1)
      note_null(diag, &search, offset, false);
  } else if (!process_read_word(diag->process, search.address, &word) && word == 0 &&
             (address_append_name(diag->inspector, search.address, 0, found, &search.type) ||
              search_for(&search, diag, frame))) {
    note_null(diag, &search, offset, true);
  }
}

bool decode_call(Diagnosis *diag, const Frame *frame, Instruction *call) {
  /* The longest reading that ends at the return address includes any prefix. */
  for (uint64_t length = LONGEST_CALL; length >= 2; length--)
    if (decode_at(diag, frame->pc - length, call) && call->length == length &&
        call->kind == INSTRUCTION_CALL)
      return true;
  return false;
}
