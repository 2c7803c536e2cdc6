#include "coreinspect/diagnose/blame.h"
#include "rules.h"

enum { RUNTIME_FRAMES_EXAMINED = 32 };

bool conclude(Case *c, const char *kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_string_vprintf(c->cause->headline, format, arguments);
  va_end(arguments);
  c->cause->kind = kind;
  return true;
}

G_GNUC_PRINTF(3, 0)
static void add_evidence(Case *c, bool is_inferred, const char *format, va_list arguments) {
  Evidence evidence = {g_strdup_vprintf(format, arguments), is_inferred};
  g_array_append_val(c->cause->evidence, evidence);
}

void cite(Case *c, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_evidence(c, false, format, arguments);
  va_end(arguments);
}

void infer(Case *c, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_evidence(c, true, format, arguments);
  va_end(arguments);
}

const char *spell_address(Case *c, uint64_t address) {
  if (!c->facts->may_show(c->facts->data, address)) return "an address that may be private data";
  g_autofree char *text = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address);
  return g_string_chunk_insert(c->texts, text);
}

bool decode_at(Case *c, uint64_t address, Instruction *instruction) {
  if (!process_is_executable(c->process, address)) return false;
  if (!c->decoder && !c->lacks_decoder) c->decoder = decoder_create(c->process->arch);
  c->lacks_decoder = !c->decoder;
  return decoder_decode(c->decoder, process_memory(c->process), address, instruction);
}

bool operand_address(const Case *c, const MemoryOperand *operand, uint64_t *address) {
  return memory_operand_address(operand, &c->registers, c->cause->stack->thread->cpu.thread_pointer,
                                address);
}

bool is_called_by_runtime(const Case *c, const char *fragment) {
  const Cause *cause = c->cause;
  uint32_t end = cause->blamed > cause->origin
                     ? cause->blamed
                     : MIN(stack_depth(cause->stack), cause->origin + RUNTIME_FRAMES_EXAMINED);
  for (uint32_t number = cause->origin; number < end; number++) {
    Position position = position_at(cause->stack, number);
    if (position.source->function && strstr(position.source->function, fragment) &&
        frame_owner(c->facts->frameworks, position) == CODE_RUNTIME)
      return true;
  }
  return false;
}

static void evidence_clear(void *evidence) { g_free(((Evidence *)evidence)->text); }

Cause *cause_diagnose(const Facts *facts) {
  Cause *cause = g_new0(Cause, 1);
  cause->stack = facts->stacks->pdata[0];
  cause->sender = -1;
  cause->headline = g_string_new(NULL);
  cause->detail = g_string_new(NULL);
  cause->evidence = g_array_new(FALSE, FALSE, sizeof(Evidence));
  g_array_set_clear_func(cause->evidence, evidence_clear);
  cause->waits = waits_find(facts->stacks);
  cause->cycles = waits_find_cycles(cause->waits, facts->stacks->len);

  g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
  Case c = {facts, facts->inspector, cause->stack->process, cause, .texts = texts};
  find_origin(&c);
  cause->blamed = stack_blame(facts->frameworks, cause->stack, cause->origin);
  g_autofree char *signal = signal_name(cause->signal);
  g_string_assign(cause->detail, signal);
  if (!rule_panic(&c) && !rule_fault(&c) && !rule_instruction(&c) && !rule_abort(&c) &&
      !rule_sent_signal(&c))
    conclude(&c, "unknown", "%s", signal);
  if (c.lacks_decoder)
    cite(&c, "the instruction is not decoded: this CPU needs capstone, which coreinspect lacks");
  cite_handler(&c);
  rule_deadlock(&c);
  decoder_destroy(c.decoder);
  return cause;
}

void cause_destroy(Cause *cause) {
  g_string_free(cause->headline, TRUE);
  g_string_free(cause->detail, TRUE);
  g_array_unref(cause->evidence);
  g_ptr_array_unref(cause->cycles);
  g_free(cause->waits);
  g_free(cause->message);
  g_free(cause->exception);
  g_free(cause->identity);
  g_free(cause->file);
  g_free(cause);
}
