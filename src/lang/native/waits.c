#include "coreinspect/lang/native/waits.h"

#include <linux/futex.h>

enum { FRAMES_EXAMINED = 8, THREAD_RECORD_SIZE = 2560 };
/* Offsets in glibc's objects. MUTEX_USERS and those of a rwlock need 64-bit words. */
enum {
  MUTEX_OWNER = 8,
  MUTEX_USERS = 12,
  MUSL_MUTEX_LOCK = 4,
  RWLOCK_FUTEXES = 8,
  RWLOCK_WRITER = 24
};

const char *wait_kind_name(WaitKind kind) {
  static const char *const names[] = {"none", "system-call", "mutex",   "rwlock", "condition",
                                      "join", "semaphore",   "barrier", "futex"};
  return names[kind];
}

/* Futex waits all look alike, so the function that made this one says what it is. */
static WaitKind kind_by_caller(const Stack *stack) {
  static const struct {
    const char *fragment;
    WaitKind kind;
  } functions[] = {{"pthread_mutex_", WAIT_MUTEX},    {"pthread_rwlock_", WAIT_RWLOCK},
                   {"pthread_cond_", WAIT_CONDITION}, {"sem_wait", WAIT_SEMAPHORE},
                   {"sem_timedwait", WAIT_SEMAPHORE}, {"sem_clockwait", WAIT_SEMAPHORE},
                   {"pthread_barrier_", WAIT_BARRIER}};
  for (uint32_t number = 0; number < MIN(stack_depth(stack), FRAMES_EXAMINED); number++) {
    const char *function = position_at(stack, number).source->function;
    for (size_t i = 0; function && i < G_N_ELEMENTS(functions); i++)
      if (strstr(function, functions[i].fragment)) return functions[i].kind;
  }
  return WAIT_FUTEX;
}

static uint32_t word32(const Process *process, uint64_t address) {
  return process_uint_or_zero(process, address, sizeof(uint32_t));
}

static int index_of(GHashTable *threads, uint32_t tid) {
  return GPOINTER_TO_INT(g_hash_table_lookup(threads, GUINT_TO_POINTER(tid))) - 1;
}

static void read_mutex(const Process *process, Wait *wait, unsigned operation) {
  uint32_t lock = word32(process, wait->object);
  if (process_uses_musl(process)) {
    wait->object -= MUSL_MUTEX_LOCK;
    /* musl records an owner only in recursive and error-checking mutexes. */
    if (word32(process, wait->object) & 3) wait->owner = (int32_t)(lock & FUTEX_TID_MASK);
  } else {
    wait->owner = (int32_t)(operation == FUTEX_LOCK_PI ? lock & FUTEX_TID_MASK
                            : lock                     ? word32(process, wait->object + MUTEX_OWNER)
                                                       : 0);
  }
}

static Wait read_futex(const GPtrArray *stacks, GHashTable *threads, const Stack *stack) {
  const Process *process = stack->process;
  const CpuState *cpu = &stack->thread->cpu;
  const uint64_t *arguments = cpu->system_call_arguments;
  unsigned operation = arguments[1] & FUTEX_CMD_MASK;
  if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET && operation != FUTEX_LOCK_PI)
    return (Wait){0};
  Wait wait = {kind_by_caller(stack), "futex", arguments[0], .has_deadline = arguments[3] != 0};
  uint32_t value = word32(process, wait.object);

  /* A join waits on the word in which the other thread's record has its id. */
  int joined = index_of(threads, value);
  uint64_t record =
      joined < 0 ? 0 : ((const Stack *)stacks->pdata[joined])->thread->cpu.thread_pointer;
  if (record && wait.object - (record - THREAD_RECORD_SIZE) < 2 * THREAD_RECORD_SIZE &&
      wait.kind == WAIT_FUTEX) {
    wait.kind = WAIT_JOIN;
    wait.owner = (int32_t)value;
  }
  bool knows_layout = process->word_size == sizeof(uint64_t);
  /* Without names, a mutex shows by being contended, with a live owner and a user. */
  if (knows_layout && wait.kind == WAIT_FUTEX && value == 2 && arguments[2] == 2 &&
      word32(process, wait.object + MUTEX_USERS) &&
      index_of(threads, word32(process, wait.object + MUTEX_OWNER)) >= 0)
    wait.kind = WAIT_MUTEX;
  uint64_t aligned = wait.object & -process->word_size;
  if (wait.kind == WAIT_MUTEX) read_mutex(process, &wait, operation);
  /* Where a condition has its futexes differs even between builds of one glibc version. */
  wait.is_approximate = wait.kind == WAIT_CONDITION || wait.kind == WAIT_BARRIER ||
                        (wait.kind == WAIT_RWLOCK && (!knows_layout || process_uses_musl(process)));
  if (wait.is_approximate) wait.object = aligned;
  if (wait.kind == WAIT_RWLOCK && !wait.is_approximate) {
    wait.object = aligned - RWLOCK_FUTEXES;
    wait.owner = (int32_t)word32(process, wait.object + RWLOCK_WRITER);
  }
  return wait;
}

Wait *waits_find(const GPtrArray *stacks) {
  g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < stacks->len; i++)
    g_hash_table_insert(threads, GINT_TO_POINTER(((const Stack *)stacks->pdata[i])->thread->tid),
                        GUINT_TO_POINTER(i + 1));
  Wait *waits = g_new0(Wait, stacks->len);
  for (guint i = 0; i < stacks->len; i++) {
    const Stack *stack = stacks->pdata[i];
    const CpuState *cpu = &stack->thread->cpu;
    const char *name = stack->process->arch->system_call_name(cpu->system_call);
    if (cpu->is_blocked)
      waits[i] = g_strcmp0(name, "futex") == 0
                     ? read_futex(stacks, threads, stack)
                     : (Wait){.kind = WAIT_SYSTEM_CALL, .system_call = name};
    waits[i].owner_index = waits[i].owner ? index_of(threads, waits[i].owner) : -1;
  }
  return waits;
}

GPtrArray *waits_find_cycles(const Wait *waits, guint count) {
  GPtrArray *cycles = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  g_autofree guint *walk_of = g_new0(guint, count);
  for (guint start = 0; start < count; start++) {
    int at = (int)start;
    for (; at >= 0 && !walk_of[at]; at = waits[at].has_deadline ? -1 : waits[at].owner_index)
      walk_of[at] = start + 1;
    if (at < 0 || walk_of[at] != start + 1) continue;
    GArray *cycle = g_array_new(FALSE, FALSE, sizeof(int));
    int member = at;
    do g_array_append_val(cycle, member);
    while ((member = waits[member].owner_index) != at);
    g_ptr_array_add(cycles, cycle);
  }
  return cycles;
}

bool waits_may_form_cycle(const Process *process) {
  const GArray *threads = process->core->threads;
  g_autoptr(GHashTable) blocked = g_hash_table_new(NULL, NULL);
  FOR_EACH_ELEMENT (const Thread, thread, threads)
    if (thread->cpu.is_blocked &&
        g_strcmp0(process->arch->system_call_name(thread->cpu.system_call), "futex") == 0)
      g_hash_table_insert(blocked, GINT_TO_POINTER(thread->tid), (void *)thread);
  GHashTableIter each;
  g_hash_table_iter_init(&each, blocked);
  for (void *thread; g_hash_table_iter_next(&each, NULL, &thread);) {
    uint64_t futex = ((const Thread *)thread)->cpu.system_call_arguments[0];
    const uint64_t owners[] = {futex, futex + MUTEX_OWNER,
                               (futex & -process->word_size) - RWLOCK_FUTEXES + RWLOCK_WRITER};
    for (size_t i = 0; i < G_N_ELEMENTS(owners); i++)
      if (g_hash_table_contains(blocked,
                                GUINT_TO_POINTER(word32(process, owners[i]) & FUTEX_TID_MASK)))
        return true;
  }
  return false;
}
