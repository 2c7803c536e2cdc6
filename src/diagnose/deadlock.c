/* Threads that wait for each other, and whether that is why the process was stopped. */
#include "hangs.h"

enum { MOST_LISTED = 24 };

void blame_waiter(const Scene *scene, int index) {
  const Stack *stack = scene->stacks->pdata[index];
  scene->diag->cause->origin = stack_frame(stack, scene->waits[index].frame)->number;
  scene->diag->cause->is_of_waiter = true;
  blame_thread(scene->diag, index);
}

void conclude_stuck(const Scene *scene, CauseKind kind, const char *headline) {
  Diagnosis *diag = scene->diag;
  if (diag->cause->signal)
    add_inference(diag, "the program was stopped because these threads hang:");
  g_clear_pointer(&diag->cause->identity, g_free);
  g_clear_pointer(&diag->cause->file, g_free);
  g_clear_pointer(&diag->cause->function, g_free);
  conclude(diag, kind, "%s", headline);
}

void note_wait(const Scene *scene, int index) {
  const Wait *wait = &scene->waits[index];
  const Stack *stack = scene->stacks->pdata[index];
  g_autofree char *object = wait_describe(scene->diag->facts, wait);
  (wait->is_owner_inferred ? add_inference : add_evidence)(
      scene->diag, "thread %d waits %s %s", stack->thread->tid,
      wait->kind == WAIT_SYSTEM_CALL ? "in" : "for", object);
}

static void explain_cycle(const Scene *scene) {
  Diagnosis *diag = scene->diag;
  Cause *cause = diag->cause;
  const GArray *cycle = cause->cycles->pdata[0];
  if (scene->reason == STOPPED_BY_OWN_WORK) {
    add_evidence(diag, "besides, there is a deadlock:");
  } else {
    const char *doubt = "";
    FOR_EACH_ELEMENT (const int, index, cycle)
      if (scene->waits[*index].is_owner_inferred) doubt = "probable ";
    g_autofree char *headline =
        cycle->len == 1 ? g_strdup_printf("%sdeadlock of a thread with itself", doubt)
                        : g_strdup_printf("%sdeadlock of %u threads", doubt, cycle->len);
    blame_waiter(scene, g_array_index(cycle, int, 0));
    g_array_append_vals(cause->stuck, cycle->data, cycle->len);
    conclude_stuck(scene, CAUSE_DEADLOCK, headline);
  }
  for (guint i = 0; i < MIN(cycle->len, MOST_LISTED); i++)
    note_wait(scene, g_array_index(cycle, int, i));
  if (cycle->len > MOST_LISTED)
    add_evidence(diag, "... and %u more threads in this cycle", cycle->len - MOST_LISTED);
  if (cause->cycles->len > 1)
    add_evidence(diag, "other cycles of waiting threads: %u", cause->cycles->len - 1);
}

static void count_threads(Scene *scene, int ender) {
  for (guint i = 0; i < scene->stacks->len; i++) {
    const Wait *wait = &scene->waits[i];
    if ((int)i == ender) continue;
    scene->threads++;
    scene->running += wait->kind == WAIT_NONE;
    scene->sleepers += wait->kind > WAIT_SYSTEM_CALL && !wait->has_deadline && !wait->is_shared;
  }
}

static void find_cycles_through_holders(const Scene *scene) {
  Cause *cause = scene->diag->cause;
  Suspicion suspicion = scene->running ? SUSPECT_NOBODY
                        : scene->reason == STOPPED_BY_WATCHDOG || scene->sleepers == scene->threads
                            ? SUSPECT_READERS_TOO
                            : SUSPECT_HOLDERS;
  if (!waits_add_holders(scene->diag->inspector, scene->stacks, scene->waits, suspicion)) return;
  g_ptr_array_unref(cause->cycles);
  cause->cycles = waits_find_cycles(scene->waits, scene->stacks->len);
}

static bool is_at_work(const Scene *scene, int index) {
  return thread_is_at_work(scene->stacks->pdata[index], &scene->waits[index]);
}

/* A signal for the process goes to any thread, and a snapshot lists the main one first. */
static bool is_thread_by_chance(const Diagnosis *diag) {
  const Cause *cause = diag->cause;
  bool is_for_any_thread = cause->kind == CAUSE_KILLED && diag->signal.code != SI_TKILL &&
                           diag->signal.sender != diag->process->core->pid;
  return (cause->kind == CAUSE_SNAPSHOT || is_for_any_thread) &&
         cause->stack == diag->facts->stacks->pdata[0];
}

/* One that runs a script says more than a library's helper. */
static int rank_of_worker(const Scene *scene, int index) {
  return scene->waits[index].held
             ? 3
             : 1 + g_array_index(scene->diag->facts->threads, LogicalThread, index).is_woven;
}

static void blame_thread_at_work(const Scene *scene) {
  int worker = 0;
  guint workers = 0;
  for (int i = 1; i < (int)scene->stacks->len; i++)
    if (is_at_work(scene, i) &&
        (!workers++ || rank_of_worker(scene, i) > rank_of_worker(scene, worker)))
      worker = i;
  if (!workers) return;
  Diagnosis *diag = scene->diag;
  blame_waiter(scene, worker);
  int32_t tid = diag->cause->stack->thread->tid;
  if (scene->waits[worker].held)
    add_evidence(diag, "thread %d was at work, and held %s", tid, scene->waits[worker].held);
  else if (workers == 1)
    add_evidence(diag, "thread %d was the only one at work", tid);
  else
    add_evidence(diag, "thread %d was one of %u at work", tid, workers);
}

/* With no lock to follow, the call that it waits in is the best clue. */
static void name_system_call(const Scene *scene) {
  Cause *cause = scene->diag->cause;
  const Wait *wait = scene->waits;
  if (cause->kind == CAUSE_SNAPSHOT && !cause->is_of_waiter && wait->kind == WAIT_SYSTEM_CALL &&
      wait->system_call)
    g_string_append_printf(cause->headline, " during %s", wait->system_call);
}

void rule_deadlock(Diagnosis *diag) {
  Cause *cause = diag->cause;
  Scene scene = {diag, diag->facts->stacks, cause->waits, .reason = STOPPED_BY_OWN_WORK};
  int ender = 0;
  /* A watchdog may say why it aborts. Other words name an error of the thread's own. */
  bool has_said_why =
      cause->kind == CAUSE_ABORT &&
      text_matches(diag,
                   "(?i)watchdog|time.?(d.?)?out|too "
                   "long|stuck|stall|hang|hung|dead|progress|respon|heartbeat|lock|signal",
                   cause->message);
  if ((cause_kind_traits(cause->kind) & ONLY_STOPPED || has_said_why) &&
      scene.stacks->len == diag->process->core->threads->len)
    scene.reason = find_stop_reason(diag->inspector, scene.stacks, has_said_why, &ender);
  count_threads(&scene, ender);
  if (scene.reason != STOPPED_BY_OWN_WORK && !cause->cycles->len)
    find_cycles_through_holders(&scene);
  if (cause->cycles->len) explain_cycle(&scene);
  bool may_name_another = !cause->cycles->len && !explain_blockage(&scene) &&
                          scene.reason != STOPPED_BY_OWN_WORK && is_thread_by_chance(diag);
  if (!note_stalled_handler(diag, may_name_another) && may_name_another && !is_at_work(&scene, 0))
    blame_thread_at_work(&scene);
  if (may_name_another) name_system_call(&scene);
}
