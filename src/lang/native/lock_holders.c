/* Finds who holds a lock that does not record it, by what the other threads' stacks show. */
#include "coreinspect/base/each.h"
#include "coreinspect/lang/native/frame_traits.h"
#include "coreinspect/lang/native/lock_calls.h"
#include "coreinspect/lang/native/waits.h"

enum { AMBIGUOUS = -2 };

typedef struct {
  uint64_t key; /* its address, or the function that a guard is in */
  const Wait *wait;
  int reader;  /* a thread that has a guard for reading, or -1 */
  int suspect; /* -1 for none, or AMBIGUOUS */
  bool may_be_held_by_waiter;
} Lock;

typedef struct {
  Inspector *inspector;
  const GPtrArray *stacks;
  Wait *waits;
  GHashTable *locks; /* Lock, by its key */
  LockCalls *calls;
  Suspicion suspicion;
  guint rwlock_count;
  Lock *rwlock; /* one of them */
} Search;

static Lock *lock_with(const Search *search, uint64_t key) {
  return g_hash_table_lookup(search->locks, &key);
}

static bool is_static_guard(const Wait *wait) {
  return wait->kind == WAIT_INITIALIZATION && wait->maker == MAKER_CXX;
}

static bool is_pthread_rwlock(const Wait *wait) {
  return wait->kind == WAIT_RWLOCK && wait->maker == MAKER_PTHREAD;
}

/* The frame whose static variable is waited for, or NULL. */
static const Frame *guarded_frame(const Stack *stack, const Wait *wait) {
  for (guint i = wait->frame + 1, end = is_static_guard(wait) ? stack_examined_end(stack) : 0;
       i < end; i++)
    if (frame_is_named(stack_frame(stack, i - 1), "__cxa_guard_acquire"))
      return stack_frame(stack, i);
  return NULL;
}

/* 0 if there is no holder to look for. */
static uint64_t key_of(const Stack *stack, const Wait *wait) {
  if (!wait_is_for_lock(wait) || wait->owner || wait->is_approximate || wait->is_shared) return 0;
  const Frame *guarded = guarded_frame(stack, wait);
  return guarded ? frame_function(guarded) : wait->object;
}

/* A writer waits for all readers, so the one that is least likely to go on counts. */
static int stuckness(const Wait *wait) {
  if (!wait->kind || wait->has_deadline) return 0;
  return wait_is_for_lock(wait) ? 2 : 1;
}

/* Suspects that wait for the same object count as one. A thread that joins others is no suspect: it
 * has often only handed them the lock. One that waits on a condition has let go of a mutex. */
static void suspect(const Search *search, Lock *lock, int index) {
  const Wait *wait = &search->waits[index];
  const Wait *other = lock->suspect >= 0 ? &search->waits[lock->suspect] : NULL;
  if (lock->suspect == index || (wait->kind == WAIT_CONDITION && lock->wait->kind == WAIT_MUTEX) ||
      (wait->kind == WAIT_JOIN && lock->wait->kind != WAIT_INITIALIZATION))
    return;
  if (lock->suspect == -1)
    lock->suspect = index;
  else if (!other || !wait->object || other->object != wait->object)
    lock->suspect = AMBIGUOUS;
}

/* An engaged std::shared_lock proves a reader, unless it is the one that is still asking. One that
 * is optimized out may be for the lock, if there is only one in question. */
static void note_read_guard(const Search *search, int index, Value guard) {
  Inspector *inspector = search->inspector;
  const Wait *wait = &search->waits[index];
  uint64_t address = 0;
  uint64_t owns = 0;
  Absence unknown = value_integer(inspector, value_path(inspector, guard, "_M_pm"), &address);
  if (!unknown) unknown = value_integer(inspector, value_path(inspector, guard, "_M_owns"), &owns);
  bool is_guess = unknown && unknown != ABSENT_NOT_INITIALIZED && search->rwlock_count == 1 &&
                  search->suspicion == SUSPECT_READERS_TOO;
  Lock *lock = is_guess && !address ? search->rwlock : lock_with(search, address);
  if (!lock || (wait->object == lock->key && !wait->is_for_writing)) return;
  if (is_guess) suspect(search, lock, index);
  if (!unknown && owns == 1 &&
      (lock->reader < 0 || stuckness(wait) > stuckness(&search->waits[lock->reader])))
    lock->reader = index;
}

static void find_read_guards(const Search *search, int index, Position position) {
  FOR_EACH_VARIABLE (variable, position.source->scope, VARIABLES_LOCALS) {
    Value local = value_of_variable(search->inspector, position, variable);
    if (local.type && g_str_has_prefix(type_class_name(local.type), "std::shared_lock"))
      note_read_guard(search, index, local);
  }
}

typedef struct {
  const Search *search;
  int index;
  const Frame *frame;
} Place;

/* Whoever holds a lock must keep its address, to release it. So does any thread that may want it
 * later, so its code must also have taken a lock. */
static void note_mention(uint64_t address, bool is_in_register G_GNUC_UNUSED, void *place) {
  const Search *search = ((const Place *)place)->search;
  const Frame *frame = ((const Place *)place)->frame;
  int index = ((const Place *)place)->index;
  const Wait *wait = &search->waits[index];
  Lock *lock = lock_with(search, address);
  if (!lock || is_static_guard(lock->wait)) return;
  if (lock->wait->kind == WAIT_INITIALIZATION) {
    const Stack *waiter = search->stacks->pdata[lock->wait - search->waits];
    const Frame *own = stack_frame(search->stacks->pdata[index], wait->frame);
    if (frame > own &&
        frame_function(frame) == frame_function(stack_frame(waiter, lock->wait->frame)) &&
        frame->found_by != FOUND_BY_TAIL_CALL && frame->sp > own->sp)
      suspect(search, lock, index);
  } else if (wait->object != address && locks_taken_by(search->calls, frame)->len) {
    suspect(search, lock, index);
  }
}

/* Code need not keep the address of a global lock, but it names it as it takes it. */
static void note_named_locks(const Search *search, int index, const Frame *frame) {
  FOR_EACH_ELEMENT (const uint64_t, address, locks_taken_by(search->calls, frame)) {
    Lock *lock = lock_with(search, *address);
    if (lock && lock->wait->kind != WAIT_INITIALIZATION && search->waits[index].object != *address)
      suspect(search, lock, index);
  }
}

static void examine_stack(const Search *search, int index) {
  const Stack *stack = search->stacks->pdata[index];
  const Frame *guarded = guarded_frame(stack, &search->waits[index]);
  for (guint i = 0, end = stack_examined_end(stack); i < end; i++) {
    const Frame *frame = stack_frame(stack, i);
    for (unsigned j = 0; search->rwlock && !frame_is_of_libc(frame) && j < frame->site->frame_count;
         j++)
      find_read_guards(search, index, (Position){stack, frame, &frame->site->frames[j]});
    if (!search->suspicion) continue;
    frame_visit_words(stack, frame, note_mention, &(Place){search, index, frame});
    note_named_locks(search, index, frame);
    Lock *guard = frame == guarded ? NULL : lock_with(search, frame_function(frame));
    if (guard && is_static_guard(guard->wait)) suspect(search, guard, index);
  }
}

/* A handler wants a lock of the C library, and has interrupted the same part of that library. */
static bool has_reentered_libc(const Stack *stack, const Wait *wait) {
  guint end = stack_examined_end(stack);
  guint stub = wait->frame;
  while (stub < end && !stack_frame(stack, stub)->is_signal_stub) stub++;
  for (guint i = stub + 1; i < end && !stack_frame(stack, i)->is_signal_stub; i++) {
    const Frame *interrupted = stack_frame(stack, i);
    if (wait->maker == MAKER_MALLOC && frame_is_of_malloc(interrupted)) return true;
    for (guint j = wait->frame; j < stub && frame_is_of_libc(interrupted); j++)
      if (frame_function(interrupted) &&
          frame_function(interrupted) == frame_function(stack_frame(stack, j)))
        return true;
  }
  return false;
}

typedef enum { TEAM_OUTSIDER, TEAM_MEMBER = 1, TEAM_LEADER = 2 } TeamRole;

/* A member runs the program's code for OpenMP, and a leader has started the team. */
static unsigned team_roles(const Stack *stack) {
  unsigned roles = TEAM_OUTSIDER;
  bool is_in_program = false;
  for (guint i = 0, end = stack_examined_end(stack); i < end; i++) {
    const Frame *frame = stack_frame(stack, i);
    if (frame_is_of_openmp(frame)) {
      roles = (roles & TEAM_MEMBER) | (is_in_program ? TEAM_MEMBER : 0);
    } else if (!frame_is_of_libc(frame) && !frame_is_named(frame, "start_thread")) {
      is_in_program = true;
      if (i && frame_is_of_openmp(frame - 1)) roles |= TEAM_LEADER;
    }
  }
  return roles;
}

/* The member that an OpenMP barrier lacks; -1 if none does, or if there are several teams. */
static int find_straggler(const Search *search) {
  int straggler = -1;
  guint leaders = 0;
  for (guint i = 0; i < search->stacks->len; i++) {
    const Wait *wait = &search->waits[i];
    unsigned roles = team_roles(search->stacks->pdata[i]);
    leaders += (roles & TEAM_LEADER) != 0;
    if (roles & TEAM_MEMBER && !(wait->kind == WAIT_BARRIER && wait->maker == MAKER_OPENMP) &&
        (straggler < 0 || stuckness(wait) > stuckness(&search->waits[straggler])))
      straggler = (int)i;
  }
  return leaders == 1 ? straggler : -1;
}

static bool may_hold_own_lock(const Search *search, guint index) {
  const Stack *stack = search->stacks->pdata[index];
  const Wait *wait = &search->waits[index];
  if (wait->maker != MAKER_RUST && !is_pthread_rwlock(wait)) return false;
  for (guint i = wait->frame, end = stack_examined_end(stack); i < end; i++)
    if (locks_taken_by(search->calls, stack_frame(stack, i))->len) return true;
  return false;
}

/* A waiter that has locked before may wait for itself. Only a thread that is stuck on a lock too
 * is then a better suspect. */
static int likely_holder(const Search *search, const Lock *lock) {
  return lock->suspect < 0 ||
                 (lock->may_be_held_by_waiter && !wait_is_for_lock(&search->waits[lock->suspect]))
             ? -1
             : lock->suspect;
}

static bool set_holder(const Search *search, Wait *wait, int index, bool is_inferred) {
  if (index < 0) return false;
  wait->owner = ((const Stack *)search->stacks->pdata[index])->thread->tid;
  wait->owner_index = index;
  wait->is_owner_inferred = is_inferred;
  return true;
}

bool waits_add_holders(Inspector *inspector, const GPtrArray *stacks, Wait *waits,
                       Suspicion suspicion) {
  g_autoptr(GHashTable) locks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
  g_autoptr(LockCalls) calls = lock_calls_create(inspector);
  Search search = {inspector, stacks, waits, locks, calls, .suspicion = suspicion};
  bool has_team = false;
  for (guint i = 0; i < stacks->len; i++) {
    Wait *wait = &waits[i];
    has_team |= wait->kind == WAIT_BARRIER && wait->maker == MAKER_OPENMP;
    uint64_t key = key_of(stacks->pdata[i], wait);
    if (key && !lock_with(&search, key)) {
      Lock *lock = g_memdup2(&(Lock){key, wait, .reader = -1, .suspect = -1}, sizeof *lock);
      g_hash_table_insert(locks, &lock->key, lock);
      search.rwlock_count += is_pthread_rwlock(wait);
      if (is_pthread_rwlock(wait)) search.rwlock = lock;
    }
    if (key && !lock_with(&search, key)->may_be_held_by_waiter)
      lock_with(&search, key)->may_be_held_by_waiter = wait->may_be_own =
          may_hold_own_lock(&search, i);
    if (key && (wait->maker == MAKER_MALLOC || wait->maker == MAKER_LIBC) && suspicion &&
        has_reentered_libc(stacks->pdata[i], wait))
      suspect(&search, lock_with(&search, key), (int)i);
  }
  for (guint i = 0; g_hash_table_size(locks) && i < stacks->len; i++)
    examine_stack(&search, (int)i);
  int straggler = has_team ? find_straggler(&search) : -1;
  bool has_added = false;
  for (guint i = 0; i < stacks->len; i++) {
    Wait *wait = &waits[i];
    const Lock *lock = lock_with(&search, key_of(stacks->pdata[i], wait));
    if (wait->kind == WAIT_BARRIER && wait->maker == MAKER_OPENMP)
      has_added |= set_holder(&search, wait, straggler, true);
    else if (lock)
      has_added |= set_holder(&search, wait, lock->reader, false) ||
                   set_holder(&search, wait, likely_holder(&search, lock), true);
  }
  return has_added;
}
