/* Which variable held the null pointer. Either DWARF puts it in the register that faulted, or the
 * instructions before say which address that register was loaded from. */
#include "coreinspect/value/container.h"
#include "coreinspect/value/naming.h"
#include "statement.h"

enum { MAX_HOPS = 3, MOST_VISITED = 2000 };

typedef struct {
  Inspector *inspector;
  int in_register;   /* the variable that is in this register, */
  uint64_t address;  /* or the one at this address, */
  int64_t member_at; /* or any null member at this offset of what a pointer leads to */
  unsigned visited, matches;
  GString *path, *found;
  TypePart part;
} Search;

static void match(Search *search, TypePart part) {
  if (search->matches++) return;
  g_string_assign(search->found, search->path->str);
  search->part = part;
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
    TypePart part = type_append_path(object.type, offset, 0, path);
    if (is_pointee && path->str[length] == '.')
      g_string_insert(g_string_erase(path, (gssize)length, 1), (gssize)length, "->");
    if (is_pointee && path->len == length) g_string_append(path, "[0]");
    if (is_null_pointer(inspector, value_part(object, offset, part.type))) match(search, part);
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
        match(search, (TypePart){.type = value.type});
      }
    }
  }
}

static bool search_for(Search *search, const Diagnosis *diag, const Frame *frame) {
  search->visited = search->matches = 0;
  search_frame(search, diag->cause->stack, frame);
  return search->matches;
}

/* The path names a class of the library, and not the pointer inside it. */
static const char *state_of_holder(const Diagnosis *diag, Type *library_class) {
  const char *name = library_class ? type_class_name(library_class) : NULL;
  if (!name || text_matches(diag, "^[^<]*(_ptr|atomic|function|iterator)(<|$)", name))
    return " is NULL";
  return text_matches(diag, "^[^<]*::vector<", name) ? " is empty" : " holds a null pointer";
}

static void note_null(Diagnosis *diag, const Search *search, uint64_t offset, bool is_proven) {
  g_autoptr(GString) text = g_string_new(search->found->str);
  g_autoptr(GString) member = g_string_new(NULL);
  g_string_append(text, state_of_holder(diag, search->part.library_class));
  Type *target = search->part.type && type_kind(search->part.type) == TYPE_POINTER
                     ? type_target(search->part.type)
                     : NULL;
  if (target && type_kind(target) == TYPE_STRUCT &&
      type_append_path(target, offset, 0, member).type && member->len &&
      !strstr(member->str, "_vptr"))
    g_string_append_printf(text, "; offset 0x%" G_GINT64_MODIFIER "x is %s%s", offset,
                           *type_class_name(target) ? type_class_name(target) : type_name(target),
                           member->str);
  (is_proven ? add_evidence : add_inference)(diag, "%s", text->str);
}

/* Returns how sure the name that it has put in `search` is: 0 if there is none, 2 if proven. */
static int name_loaded(Diagnosis *diag, const Frame *frame, const Trace *trace, int number,
                       Search *search) {
  int step = trace_find_maker(trace, number);
  const Instruction *load = trace->steps[MAX(step, 0)];
  uint64_t word = 1;
  if (step < 0 || (step && load->kind != INSTRUCTION_LOAD) || !load->memory_count) return 0;
  search->in_register = NO_REGISTER;
  search->member_at = (int64_t)load->memory->displacement;
  g_string_truncate(search->found, 0);
  if (!trace_address(trace, load->memory, step, &search->address)) {
    search->address = 0;
    return search_for(search, diag, frame) && search->matches == 1;
  }
  return 2 *
         (!process_read_word(diag->process, search->address, &word) && word == 0 &&
          (address_append_name(diag->inspector, search->address, 0, search->found, &search->part) ||
           search_for(search, diag, frame)));
}

void name_null_pointer(Diagnosis *diag, const Frame *frame, int number, uint64_t offset) {
  g_autoptr(GString) path = g_string_new(NULL);
  g_autoptr(GString) found = g_string_new(NULL);
  Search search = {diag->inspector, number, .path = path, .found = found};
  if (number != NO_REGISTER && frame == diag->frame && search_for(&search, diag, frame)) {
    note_null(diag, &search, offset, true);
    return;
  }
  /* Every way that may have led here must give the same name. */
  g_autoptr(GArray) traces = traces_in(diag, frame);
  g_autofree char *name = NULL;
  int sureness = 2;
  FOR_EACH_ELEMENT (const Trace, trace, traces) {
    int own = name_loaded(diag, frame, trace, number, &search);
    if (!own || (name && strcmp(name, found->str) != 0)) return;
    sureness = MIN(sureness, own);
    if (!name) name = g_strdup(found->str);
  }
  if (name) note_null(diag, &search, offset, sureness == 2);
}

bool is_wild_index(Diagnosis *diag, int number) {
  const Process *process = diag->process;
  uint64_t sum = diag->registers.value[number];
  int index = diag->operand->index;
  if (process_is_mapped(process, sum) ||
      (index != NO_REGISTER && process_is_mapped(process, diag->registers.value[index]) && sum))
    return true;
  g_autoptr(GArray) traces = traces_in(diag, diag->frame);
  FOR_EACH_ELEMENT (const Trace, trace, traces) {
    int step = trace_find_maker(trace, number);
    uint64_t part = 0;
    if (step > 0 && trace->steps[step]->kind == INSTRUCTION_SUM &&
        trace_value(trace, trace->steps[step]->source, step, &part) &&
        (process_is_mapped(process, part) || process_is_mapped(process, sum - part)))
      return true;
  }
  return false;
}

static bool starts_at_minus_one(const Trace *trace, int number, uint64_t value, uint64_t ones) {
  for (int step = 0;
       number != NO_REGISTER && (step = trace_last_writer(trace, number, step)) > 0;) {
    const Instruction *writer = trace->steps[step];
    uint64_t part = 0;
    if (writer->destination == number && writer->kind == INSTRUCTION_SUM)
      return trace_value(trace, writer->source, step, &part) &&
             ((part & ones) == ones || ((value - part) & ones) == ones);
    if (writer->destination != number || writer->kind != INSTRUCTION_OFFSET ||
        writer->source == NO_REGISTER)
      break;
    value -= writer->constant;
    number = writer->source;
  }
  return (value & ones) == ones;
}

bool is_from_minus_one(Diagnosis *diag, int number) {
  uint64_t ones = UINT64_MAX >> (64 - 8 * diag->process->word_size);
  uint64_t value = diag->registers.value[number];
  g_autoptr(GArray) traces = traces_in(diag, diag->frame);
  FOR_EACH_ELEMENT (const Trace, trace, traces)
    if (!starts_at_minus_one(trace, number, value, ones)) return false;
  return traces->len || value == ones;
}
