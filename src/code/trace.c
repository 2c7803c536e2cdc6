#include "coreinspect/code/trace.h"

#include "state.h"

enum { MOST_TRACES = 256 };

int trace_last_writer(const Trace *trace, int number, int step) {
  while (++step < trace->count)
    if (trace->steps[step]->written & register_bit(number)) return step;
  return -1;
}

static bool read_operand(const Trace *trace, int step, uint64_t *value) {
  const MemoryOperand *operand = trace->steps[step]->memory;
  return trace_address(trace, operand, step, value) &&
         !process_read_uint(trace->process, *value, MIN(operand->size, sizeof *value), value);
}

static bool find_written(const Trace *trace, int number, int step, uint64_t *value) {
  *value = 0;
  if (number == NO_REGISTER) return true;
  const Arch *arch = trace->process->arch;
  if (arch->keeps_table && number == (int)arch->table_register)
    return (*value = code_table_pointer(trace->process, trace->steps[0]->address));
  int last = trace_last_writer(trace, number, 0);
  if ((last < 0 || last > step) && registers_has(&trace->registers, number)) {
    *value = trace->registers.value[number];
    return true;
  }
  int writer = trace_last_writer(trace, number, step);
  const Instruction *instruction = trace->steps[MAX(writer, 0)];
  if (writer < 0 || instruction->destination != number) return false;
  if (instruction->kind == INSTRUCTION_LOAD) return read_operand(trace, writer, value);
  bool is_known = instruction->kind == INSTRUCTION_OFFSET &&
                  trace_value(trace, instruction->source, writer, value);
  *value = low_bytes(*value + instruction->constant, instruction->destination_size);
  return is_known;
}

/* A register that has been overwritten since may have been copied first: `size` bytes of it. */
static bool find_copy(const Trace *trace, int number, int step, unsigned size, uint64_t *value) {
  int writer = trace_last_writer(trace, number, step);
  for (int later = (writer < 0 ? trace->count : writer) - 1; later > 0; later--) {
    const Instruction *copy = trace->steps[later];
    if (copy->written & register_bit(number)) return false;
    if (copy->kind == INSTRUCTION_OFFSET && copy->source == number && !copy->constant &&
        copy->destination_size >= size && trace_last_writer(trace, copy->destination, 0) == later &&
        registers_has(&trace->registers, copy->destination)) {
      *value = trace->registers.value[copy->destination];
      return true;
    }
  }
  return false;
}

int trace_find_maker(const Trace *trace, int number) {
  int step = 0;
  while (number != NO_REGISTER && (step = trace_last_writer(trace, number, step)) >= 0) {
    const Instruction *writer = trace->steps[step];
    if (writer->destination != number) return -1;
    number = writer->kind == INSTRUCTION_OFFSET ? writer->source : NO_REGISTER;
  }
  return step;
}

bool trace_value(const Trace *trace, int number, int step, uint64_t *value) {
  return find_written(trace, number, step, value) ||
         find_copy(trace, number, step, trace->process->word_size, value);
}

bool trace_address(const Trace *trace, const MemoryOperand *operand, int step, uint64_t *address) {
  Registers registers = {0};
  const int numbers[] = {operand->base, operand->index};
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
    uint64_t value = 0;
    if (numbers[i] != NO_REGISTER && trace_value(trace, numbers[i], step, &value))
      registers_set(&registers, numbers[i], value);
  }
  return memory_operand_address(operand, &registers, trace->thread_pointer, address);
}

static bool find_tested(const Trace *trace, int step, uint64_t *value) {
  const Instruction *test = trace->steps[step];
  return test->memory_count ? read_operand(trace, step, value)
                            : find_written(trace, test->source, step, value) ||
                                  find_copy(trace, test->source, step, test->source_size, value);
}

/* True if the branch that chose this way tested a value that would have sent it the other way. */
static bool is_ruled_out(const Trace *trace) {
  int step = trace->run;
  const Instruction *branch = step < trace->count ? trace->steps[step] : NULL;
  if (!branch || !branch->condition) return false;
  bool is_taken = branch->branch_target == trace->steps[step - 1]->address;
  if (branch->source == NO_REGISTER &&
      (++step == trace->count || trace->steps[step]->kind != INSTRUCTION_TEST))
    return false;
  const Instruction *test = trace->steps[step];
  uint64_t value = 0;
  return find_tested(trace, step, &value) &&
         is_taken != ((branch->condition == WHEN_EQUAL) ==
                      !low_bytes(value - test->constant, test->source_size));
}

/* Padding follows a jump, and is never run. */
static bool can_be_entered(CodeReader *code, const Routine *routine, const Instruction *step);

static guint first_jump_to(const Routine *routine, uint64_t target) {
  guint low = 0;
  for (guint high = routine->jumps->len; low < high;) {
    guint middle = (low + high) / 2;
    if (routine_step(routine, g_array_index(routine->jumps, guint, middle))->branch_target < target)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Adds the instructions that can run just before `step` to `sources`, unless that is NULL. False if
 * there are none. */
static bool find_sources(CodeReader *code, const Routine *routine, const Instruction *step,
                         GPtrArray *sources) {
  bool has_any = false;
  for (guint i = first_jump_to(routine, step->address); i < routine->jumps->len; i++) {
    const Instruction *jump = routine_step(routine, g_array_index(routine->jumps, guint, i));
    if (jump->branch_target != step->address) break;
    if (sources) g_ptr_array_add(sources, (void *)jump);
    has_any = true;
  }
  const Instruction *before = routine_instruction_at(routine, step->address - 1);
  if (!before || step->address == routine->entry || !instruction_falls_through(code, before) ||
      !can_be_entered(code, routine, before))
    return has_any;
  if (sources) g_ptr_array_add(sources, (void *)before);
  return true;
}

static bool can_be_entered(CodeReader *code, const Routine *routine, const Instruction *step) {
  return step->kind != INSTRUCTION_PADDING || find_sources(code, routine, step, NULL);
}

/* Up to the branch that chose it, a trace forks wherever ways join. Beyond that, it ends there. */
static void extend(CodeReader *code, const Routine *routine, Trace *trace, GArray *traces) {
  g_autoptr(GPtrArray) sources = g_ptr_array_new();
  if (trace->count < TRACE_LENGTH)
    find_sources(code, routine, trace->steps[trace->count - 1], sources);
  bool is_in_run = trace->run == trace->count;
  if (!sources->len || (sources->len > 1 && !is_in_run)) {
    g_array_append_val(traces, *trace);
    return;
  }
  int count = trace->count;
  int run = trace->run;
  FOR_EACH_POINTER (const Instruction, source, sources) {
    trace->steps[count] = source;
    trace->count = count + 1;
    trace->run = run + (is_in_run && (!source->branch_target || source->kind == INSTRUCTION_JUMP));
    if (traces->len <= MOST_TRACES) extend(code, routine, trace, traces);
  }
}

GArray *traces_to(CodeReader *code, const Routine *routine, const Instruction *goal,
                  const Registers *registers, uint64_t thread_pointer) {
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Trace));
  Trace start = {code->process, thread_pointer, *registers, {goal}, .count = 1, .run = 1};
  extend(code, routine, &start, all);
  GArray *traces = g_array_new(FALSE, FALSE, sizeof(Trace));
  if (all->len > MOST_TRACES) return traces;
  FOR_EACH_ELEMENT (const Trace, trace, all)
    if (!is_ruled_out(trace)) g_array_append_val(traces, *trace);
  /* If every way is ruled out, the memory that was tested has changed since. */
  if (!traces->len) g_array_append_vals(traces, all->data, all->len);
  return traces;
}
