#include "coreinspect/privacy/key_pieces.h"
#include "coreinspect/value/naming.h"
#include "rules.h"

enum { MOST_LISTED = 24 };

char *wait_describe(const Facts *facts, const Wait *wait) {
  if (wait->kind == WAIT_SYSTEM_CALL)
    return g_strdup(wait->system_call ? wait->system_call : "a system call");
  if (wait->kind == WAIT_JOIN) return g_strdup_printf("thread %d to end", wait->owner);
  GString *text = g_string_new(wait_kind_name(wait->kind));
  g_string_append_c(text, ' ');
  static const uint8_t sizes[] = {[WAIT_MUTEX] = 48,     [WAIT_RWLOCK] = 56,  [WAIT_CONDITION] = 48,
                                  [WAIT_SEMAPHORE] = 32, [WAIT_BARRIER] = 32, [WAIT_FUTEX] = 4};
  if (!address_append_name(facts->inspector, wait->object, sizes[wait->kind], text, NULL))
    g_string_append_printf(text, "%s0x%" G_GINT64_MODIFIER "x", wait->is_approximate ? "near " : "",
                           wait->object);
  if (wait->owner &&
      (facts->shows_all_numbers ||
       !number_may_be_secret(inspector_process(facts->inspector), (uint32_t)wait->owner)))
    g_string_append_printf(text, ", held by thread %d%s", wait->owner,
                           wait->owner_index < 0 ? ", which has exited" : "");
  return g_string_free(text, FALSE);
}

static void note_cycle(Diagnosis *diag, const GArray *cycle) {
  for (guint i = 0; i < MIN(cycle->len, MOST_LISTED); i++) {
    int index = g_array_index(cycle, int, i);
    const Stack *stack = diag->facts->stacks->pdata[index];
    g_autofree char *object = wait_describe(diag->facts, &diag->cause->waits[index]);
    add_evidence(diag, "thread %d waits for %s", stack->thread->tid, object);
  }
  if (cycle->len > MOST_LISTED)
    add_evidence(diag, "... and %u more threads in this cycle", cycle->len - MOST_LISTED);
}

void rule_deadlock(Diagnosis *diag) {
  Cause *cause = diag->cause;
  if (!cause->cycles->len) return;
  const GArray *cycle = cause->cycles->pdata[0];
  /* A watchdog, in the process or outside it, is how a deadlock comes to leave a core. */
  if (cause_kind_traits(cause->kind) & ONLY_STOPPED) {
    if (cause->signal) add_inference(diag, "the program was stopped because these threads hang:");
    cause->origin = 0;
    blame_thread(diag, g_array_index(cycle, int, 0));
    g_array_append_vals(cause->stuck, cycle->data, cycle->len);
    g_clear_pointer(&cause->identity, g_free);
    if (cycle->len == 1)
      conclude(diag, CAUSE_DEADLOCK, "deadlock of a thread with itself");
    else
      conclude(diag, CAUSE_DEADLOCK, "deadlock of %u threads", cycle->len);
  } else {
    add_evidence(diag, "besides, there is a deadlock:");
  }
  note_cycle(diag, cycle);
  if (cause->cycles->len > 1)
    add_evidence(diag, "other cycles of waiting threads: %u", cause->cycles->len - 1);
}
