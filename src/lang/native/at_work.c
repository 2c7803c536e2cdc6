/* Tells the threads that do something from those that wait. */
#include "coreinspect/base/text.h"
#include "coreinspect/lang/native/frame_traits.h"
#include "coreinspect/lang/native/waits.h"

/* A thread that has been woken is in no system call, but has done nothing yet. */
static bool is_waking(const Stack *stack) {
  static const char *const functions[] = {"sem_wait",  "sem_timedwait",  "sem_clockwait",
                                          "cond_wait", "cond_timedwait", "cond_clockwait",
                                          NULL};
  for (guint i = 0, end = stack_examined_end(stack);
       i < end && frame_is_of_libc(stack_frame(stack, i)); i++)
    if (text_contains_any(frame_name(stack_frame(stack, i)), functions)) return true;
  return false;
}

bool thread_is_at_work(const Stack *stack, const Wait *wait) {
  static const char *const restful_calls[] = {
      "futex", "sleep",  "poll",  "select",  "accept",    "read",     "recv",    "rcv",     "wait",
      "pause", "sigsus", "semop", "semtime", "getevents", "io_uring", "receive", "restart", NULL};
  if (!wait->kind) return !is_waking(stack);
  return wait->kind == WAIT_SYSTEM_CALL && !text_contains_any(wait->system_call, restful_calls);
}
