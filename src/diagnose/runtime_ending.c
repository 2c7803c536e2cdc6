/* A language's runtime that ends the program knows why, and in which thread. */
#include "coreinspect/lang/language.h"
#include "rules.h"

static void conclude_as_told(Diagnosis *diag, const RuntimeEnding *ending) {
  Cause *cause = diag->cause;
  CauseKind kind = 0;
  while (kind < CAUSE_UNKNOWN && strcmp(cause_kind_name(kind), ending->kind) != 0) kind++;
  conclude(diag, kind, "%s", ending->headline);
  cause->has_address = signal_info_has_address(&ending->signal);
  cause->address = ending->signal.address;
  if (cause->has_address)
    g_string_append_printf(cause->detail, ": access at %s", spell_address(diag, cause->address));
  g_string_append_printf(cause->detail, "%s %s", cause->has_address ? ";" : ":", ending->detail);
  note_instruction(diag);
}

RuntimeVerdict read_runtime_ending(Diagnosis *diag) {
  Cause *cause = diag->cause;
  FOR_EACH_POINTER (const Runtime, runtime, diag->facts->runtimes) {
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    RuntimeEnding ending = {.notes = notes};
    if (!runtime->language->find_ending ||
        !runtime->language->find_ending(runtime->state, diag->facts->threads, &ending))
      continue;
    /* The runtime's handler sleeps while other threads print; that is no wait of the program's. */
    if (ending.thread < diag->facts->stacks->len && ending.signal.number &&
        ending.frame != stack_frame(diag->facts->stacks->pdata[ending.thread], 0))
      cause->waits[ending.thread].kind = 0;
    take_origin(diag, ending.thread, ending.frame, &ending.signal);
    g_autofree char *signal = signal_name(cause->signal);
    g_string_assign(cause->detail, signal);
    cause->message = ending.message;
    cause->brief = ending.is_message_plain ? g_strdup("") : NULL;
    cause->identity = ending.identity;
    cause->signed_as = ending.signed_as;
    cause->rank = ending.rank;
    if (ending.kind) conclude_as_told(diag, &ending);
    FOR_EACH_POINTER (const char, note, notes) add_evidence(diag, "%s", note);
    return ending.kind ? RUNTIME_GAVE_CAUSE : RUNTIME_GAVE_ORIGIN;
  }
  return RUNTIME_SILENT;
}
