/* Tries the readers of last words and the rules in turn, and owns the cause. */
#include <signal.h>

#include "coreinspect/base/text.h"
#include "coreinspect/heap/heap.h"
#include "rules.h"

#define KIND_ROW(kind, name, traits, rule) {name, traits, rule},
static const struct {
  const char *name;
  CauseTraits traits;
  bool (*rule)(Diagnosis *diag);
} kinds[] = {CAUSE_KINDS(KIND_ROW)};

#define READER_ROW(reader) reader,
static bool (*const readers[])(Diagnosis *diag) = {LAST_WORDS_READERS(READER_ROW)};

const char *cause_kind_name(CauseKind kind) { return kinds[kind].name; }
CauseTraits cause_kind_traits(CauseKind kind) { return kinds[kind].traits; }

bool no_rule(Diagnosis *diag G_GNUC_UNUSED) { return false; }

bool rule_unknown(Diagnosis *diag) {
  g_autofree char *signal = signal_name(diag->cause->signal);
  return conclude(diag, CAUSE_UNKNOWN, "%s", signal);
}

static void find_kind(Diagnosis *diag) {
  bool has_ended = has_ended_itself(diag);
  bool is_found = false;
  if (has_ended) pass_fatal_routines(diag);
  for (size_t i = 0; has_ended && !is_found && i < G_N_ELEMENTS(readers); i++)
    is_found = readers[i](diag);
  for (size_t i = 0; !is_found; i++) is_found = kinds[i].rule(diag);
  pass_inlined_helpers(diag, has_ended);
  if (has_ended && cause_kind_traits(diag->cause->kind) & SIGNED_BY_RANK) rank_in_function(diag);
  Cause *cause = diag->cause;
  Position blamed = position_at(cause->stack, cause->blamed);
  /* Beside the name of one function, the line of another would mislead. */
  bool is_in_other_file =
      cause->file && blamed.source->file && !blamed.source->line &&
      strcmp(path_basename(cause->file), path_basename(blamed.source->file)) != 0;
  if (cause->file && blamed.source->function &&
      (diag->has_inner_place || blamed.frame->number > cause->asker || is_in_other_file)) {
    add_evidence(diag, "the check is at %s:%u", path_basename(cause->file), cause->line);
    g_clear_pointer(&cause->file, g_free);
  }
}

static bool is_in_exit(const Stack *stack, uint32_t start) {
  enum { OUTERMOST_EXAMINED = 64 };
  const Frame *frame = stack_last_sure_frame(stack);
  for (int i = 0; i < OUTERMOST_EXAMINED && frame->number > start; i++, frame--) {
    const char *name = frame_name(frame);
    if (name && (strcmp(name, "exit") == 0 || strcmp(name, "__GI_exit") == 0) &&
        frame->site->module && (frame_is_of_libc(frame) || process_is_static(stack->process)))
      return true;
  }
  return false;
}

/* A handler that calls exit after the fault is no part of the cause. */
static void note_exit(Diagnosis *diag) {
  Cause *cause = diag->cause;
  FOR_EACH_POINTER (const Stack, stack, diag->facts->stacks) {
    if (!cause->signal || !is_in_exit(stack, stack == cause->stack ? cause->origin : 0)) continue;
    add_evidence(diag, "thread %d was running the exit handlers, which destroy static objects",
                 stack->thread->tid);
    cause->is_exiting = true;
    return;
  }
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
  cause->waits = waits_find(facts->stacks, facts->runtimes);
  cause->cycles = waits_find_cycles(cause->waits, facts->stacks->len);

  g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
  CodeReader *code = inspector_code(facts->inspector);
  Diagnosis diag = {facts, facts->inspector, cause->stack->process, cause, texts, .code = code};
  RuntimeVerdict verdict = read_runtime_ending(&diag);
  if (verdict == RUNTIME_GAVE_CAUSE) return cause;
  if (verdict == RUNTIME_SILENT) find_origin(&diag);
  g_autofree char *signal = signal_name(cause->signal);
  g_string_assign(cause->detail, signal);
  find_kind(&diag);
  if (code_lacks_decoder(code))
    add_evidence(&diag,
                 "instructions are not decoded: this CPU needs capstone, which coreinspect lacks");
  if (verdict == RUNTIME_SILENT) note_handler(&diag);
  note_exit(&diag);
  rule_deadlock(&diag);
  find_served_thread(&diag);
  if (cause->kind == CAUSE_OUT_OF_MEMORY) note_memory_use(&diag);
  g_clear_pointer(&diag.heap, heap_close);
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
  g_free(cause->explanation);
  g_free(cause->signed_as);
  g_free(cause->file);
  g_free(cause->function);
  g_free(cause->brief);
  g_free(cause);
}
