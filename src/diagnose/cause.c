#include <signal.h>

#include "coreinspect/privacy/key_pieces.h"
#include "rules.h"

enum { RUNTIME_FRAMES_EXAMINED = 32 };

#define KIND_ROW(kind, name, traits, rule) {name, traits, rule},
static const struct {
  const char *name;
  CauseTraits traits;
  bool (*rule)(Diagnosis *diag);
} kinds[] = {CAUSE_KINDS(KIND_ROW)};

#define READER_ROW(reader, follows_traps) {reader, follows_traps},
static const struct {
  bool (*read)(Diagnosis *diag);
  bool follows_traps;
} readers[] = {LAST_WORDS_READERS(READER_ROW)};

const char *cause_kind_name(CauseKind kind) { return kinds[kind].name; }
CauseTraits cause_kind_traits(CauseKind kind) { return kinds[kind].traits; }

CauseKind cause_kind_named(const char *name) {
  CauseKind kind = 0;
  while (kind < CAUSE_UNKNOWN && strcmp(kinds[kind].name, name) != 0) kind++;
  return kind;
}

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

const char *spell_address(Diagnosis *diag, uint64_t address) {
  if (!diag->facts->shows_all_numbers && number_may_be_secret(diag->process, address))
    return "an address that may be private data";
  g_autofree char *text = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", address);
  return g_string_chunk_insert(diag->texts, text);
}

bool decode_at(Diagnosis *diag, uint64_t address, Instruction *instruction) {
  if (!process_is_executable(diag->process, address) ||
      process_code_is_lost(diag->process, address))
    return false;
  if (!diag->decoder && !diag->lacks_decoder) diag->decoder = decoder_create(diag->process->arch);
  diag->lacks_decoder = !diag->decoder;
  return decoder_decode(diag->decoder, process_memory(diag->process), address, instruction);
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

void blame_thread(Diagnosis *diag, guint index) {
  const Classifier *classifier = &diag->facts->classifier;
  Cause *cause = diag->cause;
  cause->thread = &g_array_index(diag->facts->threads, LogicalThread, index);
  cause->stack = cause->thread->list.stack;
  cause->blamed = stack_blame(classifier, cause->stack, cause->origin);
  uint32_t caller = runtime_blame(classifier, cause->thread->list);
  cause->caller =
      caller == UINT32_MAX ? (LogicalFrame){0} : frame_list_at(cause->thread->list, caller);
}

bool no_rule(Diagnosis *diag G_GNUC_UNUSED) { return false; }

bool rule_unknown(Diagnosis *diag) {
  g_autofree char *signal = signal_name(diag->cause->signal);
  return conclude(diag, CAUSE_UNKNOWN, "%s", signal);
}

static void find_kind(Diagnosis *diag) {
  bool has_aborted = has_aborted_itself(diag);
  bool has_trapped = diag->cause->signal != SIGABRT && diag->has_instruction &&
                     diag->instruction.kind == INSTRUCTION_TRAP;
  for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
    if ((has_aborted || (has_trapped && readers[i].follows_traps)) && readers[i].read(diag)) return;
  for (size_t i = 0; !kinds[i].rule(diag); i++) continue;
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
  cause->stuck = g_array_new(FALSE, FALSE, sizeof(int));
  cause->waits = waits_find(facts->stacks);
  cause->cycles = waits_find_cycles(cause->waits, facts->stacks->len);

  g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
  Diagnosis diag = {facts, facts->inspector, cause->stack->process, cause, .texts = texts};
  find_origin(&diag);
  blame_thread(&diag, 0);
  g_autofree char *signal = signal_name(cause->signal);
  g_string_assign(cause->detail, signal);
  find_kind(&diag);
  if (diag.lacks_decoder)
    add_evidence(
        &diag, "the instruction is not decoded: this CPU needs capstone, which coreinspect lacks");
  note_handler(&diag);
  rule_deadlock(&diag);
  decoder_destroy(diag.decoder);
  return cause;
}

void cause_destroy(Cause *cause) {
  g_string_free(cause->headline, TRUE);
  g_string_free(cause->detail, TRUE);
  g_array_unref(cause->evidence);
  g_ptr_array_unref(cause->cycles);
  g_array_unref(cause->stuck);
  g_free(cause->waits);
  g_free(cause->message);
  g_free(cause->exception);
  g_free(cause->identity);
  g_free(cause->file);
  g_free(cause);
}
