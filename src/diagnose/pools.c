/* An idle pool has one thread that waits for work under a lock, and the others behind it. */
#include "coreinspect/base/text.h"
#include "hangs.h"

static bool only_takes_locks(const Frame *frame) {
  static const char *const words[] = {"lock", "mutex", "futex", "acquire", NULL};
  const char *name = frame_name(frame);
  g_autofree char *lower = name ? g_ascii_strdown(name, -1) : NULL;
  return !name || frame_is_of_libc(frame) || text_contains_any(lower, words);
}

/* Both threads have called a library, which has called back to the waiter's own module. */
static bool is_in_callback(const Stack *waiter, guint parting, const Stack *holder,
                           guint holder_parting) {
  const Module *library = stack_frame(waiter, parting)->site->module;
  guint end = stack_examined_end(waiter);
  while (parting < end && stack_frame(waiter, parting)->site->module == library) parting++;
  const Frame *client = parting < end ? stack_frame(waiter, parting) : NULL;
  for (guint i = 0; client && !frame_is_of_libc(client) && i < holder_parting; i++)
    if (stack_frame(holder, i)->site->module == client->site->module) return true;
  return false;
}

/* A pool's threads part in one function, where the waiter is a few steps behind the holder. */
void compare_with_holder(const Stack *waiter, const Stack *holder, Likeness *likeness) {
  bool is_direct = true;
  guint holder_end = stack_examined_end(holder);
  for (guint i = 0, end = stack_examined_end(waiter); i < end; i++) {
    const Frame *frame = stack_frame(waiter, i);
    uint64_t function = frame_is_of_libc(frame) ? 0 : frame_function(frame);
    for (guint j = 0; function && j < holder_end; j++) {
      const Frame *other = stack_frame(holder, j);
      if (other->pc == frame->pc || frame_function(other) != function) continue;
      likeness->has_other_errand |= !is_direct || is_in_callback(waiter, i, holder, j);
      return;
    }
    is_direct = is_direct && only_takes_locks(frame);
  }
  if (waiter->end == END_OUTERMOST && holder->end == END_OUTERMOST)
    likeness->has_stranger = likeness->has_other_errand = true;
  else
    likeness->lacks_frames = true;
}

bool waits_for_work(const Wait *wait) {
  static const char *const calls[] = {"futex",  "accept",  "poll", "ppoll", "epoll",
                                      "select", "pselect", "io_",  "pause", "rt_sig",
                                      "msgrcv", "semop",   NULL};
  return text_starts_with_any(wait->system_call, calls);
}

static bool waits_for_input(const Wait *wait) {
  static const char *const calls[] = {"read", "recv", "ioctl", NULL};
  return text_starts_with_any(wait->system_call, calls);
}

bool may_be_pool(const Likeness *likeness, const Wait *holder) {
  if (wait_is_for_lock(holder)) return false;
  return (waits_for_work(holder) && !likeness->has_stranger) ||
         (waits_for_input(holder) && !likeness->has_other_errand);
}
