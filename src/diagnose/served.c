/* A worker crashes in work that another thread asked for, and that thread has the user's call. */
#include "coreinspect/lang/native/workers.h"
#include "rules.h"

static const LogicalThread *thread_at(const Diagnosis *diag, guint index) {
  return &g_array_index(diag->facts->threads, LogicalThread, index);
}

typedef struct {
  Tie tie;
  const char *reason, *library;
} Finding;

static const Finding nobody = {.tie.index = -1};

/* The native frame that runs the innermost frame of a runtime, or NULL. */
static const Frame *runtime_frame(const LogicalThread *thread) {
  for (guint i = 0; thread->list.frames && i < thread->list.frames->len; i++) {
    LogicalFrame frame = frame_list_at(thread->list, i);
    if (frame.runtime) return frame.position.frame;
  }
  return NULL;
}

/* Most programs join their threads at some time, which says something only of a call that has to
 * return to a runtime. */
static Finding find_joiner(const Diagnosis *diag, const Stack *worker) {
  for (guint i = 0; i < diag->facts->stacks->len; i++) {
    const Wait *wait = &diag->cause->waits[i];
    if (wait->owner == worker->thread->tid &&
        (wait->kind == WAIT_FUTURE ||
         (wait->kind == WAIT_JOIN && runtime_frame(thread_at(diag, i)))))
      return (Finding){{(int)i, false}, "which waits for it to end", ""};
  }
  return nobody;
}

static bool has_frame_in(const Stack *stack, const Module *module) {
  const Frame *frame = stack_last_sure_frame(stack);
  for (int i = 0; i < WAIT_FRAMES_EXAMINED && frame - i >= stack_frame(stack, 0); i++)
    if (frame[-i].site->module == module) return true;
  return false;
}

/* A runtime's call, still in progress, of a library whose code the worker runs too. */
typedef struct {
  const Module *library; /* NULL if there is none */
  Range frames;
} Call;

static Call find_call(const LogicalThread *thread, const Stack *worker) {
  Call call = {0};
  for (guint i = 0, end = runtime_frame(thread) ? frame_list_length(thread->list) : 0; i < end;
       i++) {
    LogicalFrame frame = frame_list_at(thread->list, i);
    if (frame.runtime) break;
    const Frame *native = frame.position.frame;
    if (frame.roles & ROLE_INTERPRETER || !native->site->module || frame_is_of_libc(native) ||
        !has_frame_in(worker, native->site->module))
      continue;
    call =
        (Call){native->site->module, {call.library ? call.frames.start : native->sp, native->cfa}};
  }
  return call;
}

static bool is_in_pool(const Diagnosis *diag, const Stack *worker) {
  FOR_EACH_POINTER (const Stack, other, diag->facts->stacks)
    if (other != worker && are_of_one_pool(other, worker)) return true;
  return false;
}

/* Any futex call counts: the caller may still be waking the worker, and not yet waiting. */
static bool is_at_futex(const Stack *stack) {
  return g_strcmp0(stack->process->arch->system_call_name(stack->thread->cpu.system_call),
                   "futex") == 0;
}

static Finding find_library_caller(const Diagnosis *diag, const Stack *worker, const Job *job) {
  const GPtrArray *stacks = diag->facts->stacks;
  Finding caller = nobody;
  Finding lender = nobody;
  guint callers = 0;
  guint lenders = 0;
  for (guint i = 0; i < stacks->len; i++) {
    Call call = find_call(thread_at(diag, i), worker);
    if (!call.library) continue;
    callers++;
    caller = (Finding){{(int)i, true}, "the only one that has called ", call.library->name};
    if (!job_points_into(job, call.frames)) continue;
    lenders++;
    lender = (Finding){caller.tie, "which lent it data in a call of ", call.library->name};
  }
  if (lenders == 1) return lender;
  return callers == 1 && is_in_pool(diag, worker) && is_at_futex(stacks->pdata[caller.tie.index])
             ? caller
             : nobody;
}

bool thread_may_serve_another(const Stack *stack) {
  const Core *core = stack->process->core;
  return core->threads->len > 1 && stack->thread->tid != core->pid;
}

static Finding find_asker(const Diagnosis *diag, const Stack *worker) {
  const GPtrArray *stacks = diag->facts->stacks;
  if (is_openmp_worker(worker)) {
    Tie tie = team_find_leader(diag->inspector, stacks, worker);
    return (Finding){
        tie,
        tie.is_inferred ? "the only one that has called OpenMP" : "which leads the OpenMP team",
        ""};
  }
  /* A thread of a runtime has its own caller. */
  if (diag->cause->caller.runtime) return nobody;
  Finding finding = find_joiner(diag, worker);
  if (finding.tie.index >= 0) return finding;
  g_autoptr(Job) job = job_read(worker);
  Tie tie = job_find_waiter(job, stacks, diag->cause->waits);
  return tie.index >= 0 ? (Finding){tie, "which waits for its result", ""}
                        : find_library_caller(diag, worker, job);
}

/* The thread that is served may be a worker in turn. */
void find_served_thread(Diagnosis *diag) {
  enum { LONGEST_CHAIN = 3 };
  Cause *cause = diag->cause;
  if (diag->facts->stacks->len < 2 || cause->kind == CAUSE_KILLED ||
      cause->kind == CAUSE_SNAPSHOT || cause_kind_traits(cause->kind) & SIGNED_BY_WAITERS)
    return;
  const Stack *worker = cause->stack;
  for (int i = 0; i < LONGEST_CHAIN && thread_may_serve_another(worker); i++) {
    Finding finding = find_asker(diag, worker);
    const LogicalThread *asker = finding.tie.index < 0 ? NULL : thread_at(diag, finding.tie.index);
    if (!asker || asker == cause->thread || asker == cause->served) return;
    (finding.tie.is_inferred ? add_inference : add_evidence)(
        diag, "%s is for thread %d, %s%s", i ? "that one's work" : "the work", asker->id,
        finding.reason, finding.library);
    if (!i) cause->served = asker;
    uint32_t caller = runtime_blame(&diag->facts->classifier, asker->list);
    if (!cause->caller.runtime && caller != UINT32_MAX)
      cause->caller = frame_list_at(asker->list, caller);
    if (cause->caller.runtime) return;
    worker = asker->list.stack;
  }
}
