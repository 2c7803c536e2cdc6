#include "rules.h"

#include "coreinspect/privacy/key_pieces.h"

enum { RUNTIME_FRAMES_EXAMINED = 32 };

bool conclude(Diagnosis *diag, CauseKind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_string_vprintf(diag->cause->headline, format, arguments);
  va_end(arguments);
  diag->cause->kind = kind;
  return true;
}

G_GNUC_PRINTF(3, 0)
static void append_evidence(Diagnosis *diag, bool is_inferred, const char *format,
                            va_list arguments) {
  Evidence evidence = {g_strdup_vprintf(format, arguments), is_inferred};
  g_array_append_val(diag->cause->evidence, evidence);
}

void add_evidence(Diagnosis *diag, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_evidence(diag, false, format, arguments);
  va_end(arguments);
}

void add_inference(Diagnosis *diag, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_evidence(diag, true, format, arguments);
  va_end(arguments);
}

bool may_show_number(const Facts *facts, uint64_t number) {
  return facts->shows_all_numbers ||
         !number_may_be_secret(inspector_process(facts->inspector), number);
}

const char *spell_address(Diagnosis *diag, uint64_t address) {
  if (!may_show_number(diag->facts, address)) return "an address that may be private data";
  g_autofree char *text = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address);
  return g_string_chunk_insert(diag->texts, text);
}

void set_identity(Diagnosis *diag, const char *text) {
  g_free(diag->cause->identity);
  diag->cause->identity = g_strstrip(g_strdup(text));
}

void set_constant_identity(Diagnosis *diag, const char *message) {
  const Frame *frame = asking_frame(diag->cause);
  size_t length = code_constant_prefix(frame->site->module, message);
  if (!length) return;
  diag->found_constant = g_string_chunk_insert_len(diag->texts, message, (gssize)length);
  set_identity(diag, diag->found_constant);
}

bool text_matches(const Diagnosis *diag, const char *pattern, const char *text) {
  return text && g_regex_match(inspector_pattern(diag->inspector, pattern, NULL), text, 0, NULL);
}

bool operand_address(const Diagnosis *diag, const MemoryOperand *operand, uint64_t *address) {
  return memory_operand_address(operand, &diag->registers,
                                diag->cause->stack->thread->cpu.thread_pointer, address);
}

bool is_called_by_runtime(const Diagnosis *diag, const char *fragment) {
  const Cause *cause = diag->cause;
  uint32_t end = cause->blamed > cause->origin
                     ? cause->blamed
                     : MIN(stack_depth(cause->stack), cause->origin + RUNTIME_FRAMES_EXAMINED);
  for (uint32_t number = cause->origin; number < end; number++) {
    Position position = position_at(cause->stack, number);
    if (position.source->function && strstr(position.source->function, fragment) &&
        frame_is_plumbing(&diag->facts->classifier, position))
      return true;
  }
  return false;
}

bool is_in_allocator(const Diagnosis *diag) {
  return is_called_by_runtime(diag, "alloc") || is_called_by_runtime(diag, "free");
}

void cause_blame(Cause *cause, uint32_t number) {
  cause->blamed = number;
  cause->blamed_line = position_at(cause->stack, number).source->line;
}

void blame_from(Diagnosis *diag, uint32_t number) {
  diag->cause->asker = number;
  cause_blame(diag->cause, thread_blame(&diag->facts->classifier, diag->cause->thread, number));
}

void blame_thread(Diagnosis *diag, guint index) {
  const Classifier *classifier = &diag->facts->classifier;
  Cause *cause = diag->cause;
  cause->thread = &g_array_index(diag->facts->threads, LogicalThread, index);
  cause->stack = cause->thread->list.stack;
  blame_from(diag, cause->origin);
  uint32_t caller = runtime_blame(classifier, cause->thread->list);
  cause->caller =
      caller == UINT32_MAX ? (LogicalFrame){0} : frame_list_at(cause->thread->list, caller);
}
