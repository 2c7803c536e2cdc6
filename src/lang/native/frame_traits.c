#include "coreinspect/lang/native/frame_traits.h"

#include "coreinspect/base/text.h"

bool frame_is_named_any(const Frame *frame, const char *const *fragments) {
  for (unsigned i = 0; i < frame->site->frame_count; i++)
    if (text_contains_any(frame->site->frames[i].function, fragments)) return true;
  return false;
}

bool frame_is_named(const Frame *frame, const char *fragment) {
  return frame_is_named_any(frame, (const char *[]){fragment, NULL});
}

bool frame_is_of_malloc(const Frame *frame) {
  static const char *const names[] = {"malloc", "calloc", "realloc", "free", "cfree", "memalign"};
  const char *function = frame_name(frame);
  for (size_t i = 0; function && i < G_N_ELEMENTS(names); i++)
    if (strcmp(function, names[i]) == 0 || (*function == '_' && strstr(function, names[i])))
      return true;
  return false;
}

bool frame_is_of_openmp(const Frame *frame) {
  static const char *const prefixes[] = {"libgomp", "libomp", "libiomp", "GOMP_",
                                         "gomp_",   "__kmp",  NULL};
  const Module *module = frame->site->module;
  return (module && text_starts_with_any(module->name, prefixes)) ||
         text_starts_with_any(frame_name(frame), prefixes);
}

uint64_t frame_function(const Frame *frame) {
  const Site *site = frame->site;
  if (site->function_entry || !site->module) return site->function_entry;
  return module_unwind_range(site->module, site->address).start;
}

bool frame_has_in_register(const Stack *stack, const Frame *frame, uint64_t value) {
  Registers registers;
  frame_registers(stack, frame, &registers);
  for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++)
    if (registers_has(&registers, i) && registers.value[i] == value) return true;
  return false;
}

void frame_visit_words(const Stack *stack, const Frame *frame,
                       void (*visit)(uint64_t word, bool is_in_register, void *data), void *data) {
  enum { LARGEST_FRAME = 4096 };
  const Process *process = stack->process;
  Registers registers;
  frame_registers(stack, frame, &registers);
  for (unsigned n = 0; n < ARCH_MAX_REGISTERS; n++)
    if (registers.known & process->arch->callee_saved & register_bit(n))
      visit(registers.value[n], true, data);
  for (uint64_t at = frame->sp; at < MIN(frame->cfa, frame->sp + LARGEST_FRAME);
       at += process->word_size)
    visit(process_word_or_zero(process, at), false, data);
}

guint stack_examined_end(const Stack *stack) {
  guint end = 0;
  while (end < MIN(stack->frames->len, WAIT_FRAMES_EXAMINED) &&
         stack_frame(stack, end)->found_by != FOUND_BY_SCAN)
    end++;
  return end;
}
