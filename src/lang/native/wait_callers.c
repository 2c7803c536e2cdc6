#include "wait_callers.h"

enum { NEAREST_FRAMES = 6 };

/* A pool's idle thread sleeps in the same code, but no code of the program has called that. */
static bool is_at_openmp_barrier(const Stack *stack, guint index) {
  while (index < stack->frames->len && frame_is_of_libc(stack_frame(stack, index))) index++;
  guint first = index;
  while (index < stack->frames->len && frame_is_of_openmp(stack_frame(stack, index))) index++;
  return index > first && index < stack->frames->len &&
         !frame_is_of_libc(stack_frame(stack, index)) &&
         !frame_is_named(stack_frame(stack, index), "start_thread");
}

static const struct Caller {
  const char *fragment;
  WaitKind kind;
  WaitMaker maker;
  bool is_for_writing;
} callers[] = {
    {"pthread_mutex_", .kind = WAIT_MUTEX},
    {"pthread_rwlock_wrlock", .kind = WAIT_RWLOCK, .is_for_writing = true},
    {"pthread_rwlock_", .kind = WAIT_RWLOCK},
    {"pthread_cond_", .kind = WAIT_CONDITION},
    {"sem_wait", .kind = WAIT_SEMAPHORE},
    {"sem_timedwait", .kind = WAIT_SEMAPHORE},
    {"sem_clockwait", .kind = WAIT_SEMAPHORE},
    {"pthread_barrier_", .kind = WAIT_BARRIER},
    {"pthread_once", .kind = WAIT_INITIALIZATION},
    {"__lll_lock_wait_private", .kind = WAIT_MUTEX, MAKER_LIBC},
    {"__cxa_guard_acquire", .kind = WAIT_INITIALIZATION, MAKER_CXX},
    {"__atomic_futex_unsigned_base::", .kind = WAIT_FUTURE, MAKER_CXX},
    {"__assoc_sub_state::", .kind = WAIT_FUTURE, MAKER_CXX},
    {"__assoc_state<", .kind = WAIT_FUTURE, MAKER_CXX},
    {"Condvar::wait", .kind = WAIT_CONDITION, MAKER_RUST},
    {"Condvar>::wait", .kind = WAIT_CONDITION, MAKER_RUST},
    {"::lock_contended", .kind = WAIT_MUTEX, MAKER_RUST},
    {"::read_contended", .kind = WAIT_RWLOCK, MAKER_RUST},
    {"::write_contended", .kind = WAIT_RWLOCK, MAKER_RUST, true},
};

static const struct Caller *caller_of(const Frame *frame) {
  for (size_t i = 0; i < G_N_ELEMENTS(callers); i++)
    if (frame_is_named(frame, callers[i].fragment)) return &callers[i];
  return NULL;
}

void wait_classify(const Stack *stack, Wait *wait) {
  wait->kind = WAIT_FUTEX;
  guint end = MIN(stack->frames->len, wait->frame + NEAREST_FRAMES);
  for (guint i = wait->frame; i < end && !stack_frame(stack, i)->is_signal_stub; i++) {
    const Frame *frame = stack_frame(stack, i);
    const struct Caller *caller = caller_of(frame);
    /* Further out, pthread_once is running the function that waits. */
    if (i > wait->frame && frame_is_named(frame, "pthread_once") &&
        !frame_is_named(frame - 1, "pthread_once") && !frame_is_named(frame - 1, "__wait"))
      break;
    if (wait->maker == MAKER_LIBC && frame_is_of_malloc(frame)) wait->maker = MAKER_MALLOC;
    /* libc++ builds its futures and guards from conditions. */
    if (caller && (wait->kind == WAIT_FUTEX ||
                   (wait->kind == WAIT_CONDITION && caller->maker == MAKER_CXX))) {
      wait->kind = caller->kind;
      wait->maker = caller->maker;
      wait->is_for_writing = caller->is_for_writing;
    }
  }
  if ((wait->kind == WAIT_FUTEX || wait->kind == WAIT_CONDITION) &&
      is_at_openmp_barrier(stack, wait->frame)) {
    wait->kind = WAIT_BARRIER;
    wait->maker = MAKER_OPENMP;
  }
}

bool wait_may_be_timed(const Stack *stack, const Frame *frame) {
  const Frame *last = stack_last_sure_frame(stack);
  while (frame < last && frame_is_of_libc(frame + 1)) frame++;
  const char *function = frame_name(frame);
  return !function || !frame_is_of_libc(frame) || strstr(function, "timed") ||
         strstr(function, "clock");
}

bool wait_is_for_async(const Stack *stack, const Wait *wait) {
  for (guint i = wait->frame, end = stack_examined_end(stack); i < end; i++)
    if (frame_is_named(stack_frame(stack, i), "::_M_complete_async")) return true;
  return false;
}
