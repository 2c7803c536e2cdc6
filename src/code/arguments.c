#include "coreinspect/code/arguments.h"

#include "state.h"

bool trace_argument(const Trace *trace, int step, unsigned index, uint64_t *value) {
  const Arch *arch = trace->process->arch;
  if (index < arch->argument_count) return trace_value(trace, arch->arguments[index], step, value);
  return !step && registers_has(&trace->registers, arch->sp) &&
         !process_read_word(trace->process,
                            trace->registers.value[arch->sp] + arch->stack_arguments +
                                (index - arch->argument_count) * trace->process->word_size,
                            value);
}

static unsigned count_writers(const Routine *routine, int number) {
  unsigned count = 0;
  FOR_EACH_ELEMENT (const Instruction, step, routine->instructions)
    count += step->written & register_bit(number) && step->kind != INSTRUCTION_POP_FRAME;
  return count;
}

bool frame_find_kept_argument(CodeReader *code, const Stack *stack, const Frame *frame,
                              unsigned index, unsigned size, uint64_t *value) {
  const Arch *arch = code->process->arch;
  const Routine *routine = routine_of(code, frame->site);
  if (!routine || !routine->entry || index >= arch->argument_count || frame_was_interrupted(frame))
    return false;
  unsigned source = arch->arguments[index];
  Registers registers;
  frame_registers(stack, frame, &registers);
  for (const Instruction *step = routine_instruction_at(routine, routine->entry);
       step && !step->branch_target && !(step->written & register_bit(source)) &&
       instruction_falls_through(code, step);
       step = routine_instruction_at(routine, step->address + step->length)) {
    if (step->kind != INSTRUCTION_OFFSET || step->source != (int)source || step->constant ||
        step->destination_size < size || !(arch->callee_saved & register_bit(step->destination)) ||
        !registers_has(&registers, step->destination) ||
        count_writers(routine, step->destination) > 1)
      continue;
    *value = low_bytes(registers.value[step->destination], size);
    return true;
  }
  return false;
}

static bool find_passed(CodeReader *code, const Stack *stack, const Frame *caller, uint64_t entry,
                        unsigned index, uint64_t *value) {
  const Routine *routine = routine_of(code, caller->site);
  const Instruction *call = routine ? routine_instruction_at(routine, caller->site->address) : NULL;
  if (!call || code_destination(code, call) != entry) return false;
  Registers registers;
  frame_registers(stack, caller, &registers);
  g_autoptr(GArray) traces =
      traces_to(code, routine, call, &registers, stack->thread->cpu.thread_pointer);
  for (guint i = 0; i < traces->len; i++) {
    uint64_t own = 0;
    if (!trace_argument(&g_array_index(traces, Trace, i), 0, index, &own) || (i && own != *value))
      return false;
    *value = own;
  }
  return traces->len;
}

bool frame_find_argument(CodeReader *code, const Stack *stack, const Frame *frame, uint64_t index,
                         uint64_t *value) {
  const Routine *routine = routine_of(code, frame->site);
  if (!routine || !routine->entry || index > UINT8_MAX) return false;
  return frame_find_kept_argument(code, stack, frame, index, code->process->word_size, value) ||
         (frame < stack_last_sure_frame(stack) &&
          find_passed(code, stack, frame + 1, routine->entry, index, value));
}
