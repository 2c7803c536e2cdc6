/* Follows waits to their root, and judges whether that is a hang, a busy moment or idleness. */
#include "coreinspect/diagnose/signature.h"
#include "hangs.h"

enum { UNSEEN = -2, NO_THREAD = -1, LONGEST_JOINS = 16, LONG_SLEEP_SECONDS = 10 };

/* From least to most telling. */
typedef enum {
  VERDICT_IDLE,    /* the waiters take turns with the holder to wait for work */
  VERDICT_UNKNOWN, /* nothing says who is waited for */
  VERDICT_PASSING, /* it may be over in a moment */
  VERDICT_LIKELY,  /* a hang, unless something that is overdue happens */
  VERDICT_CERTAIN,
} Verdict;

/* The threads that wait for one object, whose holder waits for no other. */
typedef struct {
  int waiter; /* one that may hold it itself, or else the first */
  int root;   /* the holder, or a thread that it joins; or NO_THREAD */
  guint direct, behind;
  Likeness likeness;
  Verdict verdict;
} Blockage;

static const Stack *stack_at(const Scene *scene, int index) { return scene->stacks->pdata[index]; }

static bool is_held_up(const Wait *wait) {
  return !wait->has_deadline &&
         (wait_is_for_lock(wait) || wait->kind == WAIT_FUTURE || wait->kind == WAIT_BARRIER);
}

static int next_of(const Wait *wait) { return wait->has_deadline ? NO_THREAD : wait->owner_index; }

/* For each thread, the last one along its chain of waits that is held up, or NO_THREAD. */
static int *find_heads(const Scene *scene) {
  int *heads = g_new(int, scene->stacks->len);
  for (guint i = 0; i < scene->stacks->len; i++) heads[i] = UNSEEN;
  g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(int));
  for (guint start = 0; start < scene->stacks->len; start++) {
    int at = (int)start;
    for (; at >= 0 && heads[at] == UNSEEN; at = next_of(&scene->waits[at])) {
      heads[at] = NO_THREAD;
      g_array_append_val(chain, at);
    }
    for (int head = at < 0 ? NO_THREAD : heads[at]; chain->len;
         g_array_set_size(chain, chain->len - 1)) {
      int member = g_array_index(chain, int, chain->len - 1);
      if (head == NO_THREAD && is_held_up(&scene->waits[member])) head = member;
      heads[member] = head;
    }
  }
  return heads;
}

static bool sleeps_long(const Stack *stack, const Wait *wait) {
  const uint64_t *arguments = stack->thread->cpu.system_call_arguments;
  uint64_t span = g_strcmp0(wait->system_call, "nanosleep") == 0 ? arguments[0] : 0;
  if (g_strcmp0(wait->system_call, "clock_nanosleep") == 0 && !(uint32_t)arguments[1])
    span = arguments[2];
  return !wait->frame && process_word_or_zero(stack->process, span) >= LONG_SLEEP_SECONDS;
}

/* An ownerless lock may be a pool's too, with any sleeping thread as its holder. */
static bool may_be_taking_turns(const Scene *scene, const Blockage *blockage) {
  for (guint i = 0; i < scene->stacks->len; i++) {
    Likeness trial = {0};
    if (is_held_up(&scene->waits[i]) || scene->waits[i].kind == WAIT_JOIN) continue;
    compare_with_holder(stack_at(scene, blockage->waiter), stack_at(scene, (int)i), &trial);
    if (!trial.lacks_frames && may_be_pool(&trial, &scene->waits[i])) return true;
  }
  return false;
}

static bool is_none_awake(const Scene *scene) { return scene->sleepers == scene->threads; }

static Verdict judge(const Scene *scene, const Blockage *blockage) {
  const Wait *wait = &scene->waits[blockage->waiter];
  if (wait->is_owner_gone) return VERDICT_CERTAIN;
  bool is_watched = scene->reason == STOPPED_BY_WATCHDOG;
  if (blockage->root == NO_THREAD) {
    if (is_none_awake(scene)) return VERDICT_LIKELY;
    /* Other locks without an owner are a runtime's, whose idle threads may wait on them. */
    if (wait->kind != WAIT_RWLOCK && (wait->kind != WAIT_MUTEX || wait->maker != MAKER_RUST))
      return VERDICT_UNKNOWN;
    return is_watched && !scene->running ? VERDICT_LIKELY : VERDICT_PASSING;
  }
  const Wait *root = &scene->waits[blockage->root];
  const Stack *stack = stack_at(scene, blockage->root);
  bool is_lock = wait->kind == WAIT_MUTEX || wait->kind == WAIT_RWLOCK;
  if (is_lock && may_be_pool(&blockage->likeness, root))
    return blockage->likeness.lacks_frames ? VERDICT_PASSING : VERDICT_IDLE;
  /* std::async is also a way to start a thread that serves for good. */
  if (wait->kind == WAIT_FUTURE && (waits_for_work(root) || root->has_deadline))
    return VERDICT_UNKNOWN;
  if (!root->kind && is_spinning(scene->diag, stack, scene->sleepers + 1 == scene->threads))
    return VERDICT_LIKELY;
  bool do_others_run = scene->running > !root->kind;
  if (root->kind && (!root->has_deadline || sleeps_long(stack, root)))
    return is_watched || !do_others_run ? VERDICT_LIKELY : VERDICT_PASSING;
  return is_watched && is_lock && blockage->likeness.has_stranger && !do_others_run
             ? VERDICT_LIKELY
             : VERDICT_PASSING;
}

static int root_of(const Scene *scene, int waiter) {
  int root = scene->waits[waiter].owner_index;
  for (int i = 0; root >= 0 && i < LONGEST_JOINS && scene->waits[root].kind == WAIT_JOIN &&
                  next_of(&scene->waits[root]) >= 0;
       i++)
    root = next_of(&scene->waits[root]);
  return root;
}

/* Where no thread is known for them, all futures count as one, and so do all barriers. */
static const void *object_of(const Wait *wait) {
  return GSIZE_TO_POINTER(wait_is_for_lock(wait) || (wait->kind == WAIT_FUTURE && wait->owner)
                              ? wait->object
                              : wait->kind);
}

/* The most telling one, or one without waiters. */
static Blockage find_blockage(const Scene *scene) {
  g_autofree int *heads = find_heads(scene);
  g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) by_object = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < (int)scene->stacks->len; i++) {
    if (heads[i] == NO_THREAD || !is_held_up(&scene->waits[i])) continue;
    const Wait *wait = &scene->waits[heads[i]];
    Blockage *blockage = g_hash_table_lookup(by_object, object_of(wait));
    if (!blockage) {
      blockage =
          g_memdup2(&(Blockage){heads[i], .root = root_of(scene, heads[i])}, sizeof *blockage);
      g_ptr_array_add(all, blockage);
      g_hash_table_insert(by_object, (void *)object_of(wait), blockage);
    }
    if (heads[i] == i && scene->waits[i].may_be_own) blockage->waiter = i;
    ++*(heads[i] == i ? &blockage->direct : &blockage->behind);
    if (heads[i] == i && wait->owner_index >= 0 && !blockage->likeness.has_stranger)
      compare_with_holder(stack_at(scene, i), stack_at(scene, wait->owner_index),
                          &blockage->likeness);
  }
  Blockage best = {0};
  FOR_EACH_POINTER (Blockage, each, all) {
    each->verdict = judge(scene, each);
    /* A lock says more than a future or a barrier that waits because of it. */
    int order = (int)each->verdict - (int)best.verdict;
    if (!order) order = (each->root != NO_THREAD) - (best.root != NO_THREAD);
    if (!order)
      order = wait_is_for_lock(&scene->waits[each->waiter]) -
              wait_is_for_lock(&scene->waits[best.waiter]);
    if (!order) order = (int)(each->direct + each->behind) - (int)(best.direct + best.behind);
    if (!best.direct || order > 0) best = *each;
  }
  const Wait *wait = &scene->waits[best.waiter];
  if ((best.verdict == VERDICT_LIKELY || best.verdict == VERDICT_PASSING) &&
      best.root == NO_THREAD && wait->kind == WAIT_MUTEX && may_be_taking_turns(scene, &best))
    best.verdict = VERDICT_IDLE;
  return best;
}

static void append_doing(const Scene *scene, int index, GString *text) {
  const Wait *wait = &scene->waits[index];
  if (!wait->kind)
    g_string_append(text, "is running");
  else if (wait->noun)
    g_string_append_printf(text, "waits on another %s", wait->noun);
  else if (wait->kind != WAIT_SYSTEM_CALL)
    g_string_append_printf(text, "waits on %s %s", wait->kind == WAIT_INITIALIZATION ? "an" : "a",
                           wait_kind_name(wait->kind));
  else if (wait->system_call && strstr(wait->system_call, "sleep"))
    g_string_append(text, "sleeps");
  else
    g_string_append_printf(text, "is in %s",
                           wait->system_call ? wait->system_call : "a system call");
}

/* "20 threads wait for db.mu, held by 15503, which is in read" */
static char *describe(const Scene *scene, const Blockage *blockage) {
  const Facts *facts = scene->diag->facts;
  const Wait *wait = &scene->waits[blockage->waiter];
  g_autofree char *object = wait_object_text(facts, wait);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%u thread%s %s %s", blockage->direct,
                  blockage->direct == 1 ? " waits" : "s wait",
                  wait->kind == WAIT_BARRIER ? "at" : "for", object);
  if (wait->is_owner_gone) {
    g_string_append(text, ", held by a thread that is gone,");
  } else if (blockage->root != NO_THREAD) {
    g_string_append_printf(text, "%s %d, which ",
                           wait->kind == WAIT_BARRIER          ? " for"
                           : wait->kind == WAIT_FUTURE         ? " from"
                           : wait->kind == WAIT_INITIALIZATION ? " by"
                           : wait->is_owner_inferred           ? ", probably held by"
                                                               : ", held by",
                           wait->owner);
    if (blockage->root != wait->owner_index)
      g_string_append_printf(text, "waits for %d, which ",
                             stack_at(scene, blockage->root)->thread->tid);
    append_doing(scene, blockage->root, text);
  } else if (blockage->verdict == VERDICT_LIKELY && is_none_awake(scene)) {
    g_string_append(text, ", with no thread awake,");
  }
  return g_string_free(text, FALSE);
}

/* Two hangs may end in one helper, such as the one that does all reading. */
static char *name_caller_of_blamed(const Diagnosis *diag) {
  const Cause *cause = diag->cause;
  if (cause->blamed + 1 == stack_depth(cause->stack)) return NULL;
  LogicalFrame caller = {.position = position_at(cause->stack, cause->blamed + 1)};
  return frame_is_plumbing(&diag->facts->classifier, caller.position)
             ? NULL
             : signature_frame_name(caller);
}

/* The bug is where the root is. Without one it is the lock or, failing a name, who wants it. */
static void sign(const Scene *scene, const Blockage *blockage) {
  Cause *cause = scene->diag->cause;
  const Wait *wait = &scene->waits[blockage->waiter];
  if (blockage->root != NO_THREAD) {
    g_array_append_val(cause->stuck, blockage->root);
    cause->identity = name_caller_of_blamed(scene->diag);
    return;
  }
  g_autofree char *name = wait->is_owner_gone ? wait_object_name(scene->diag->facts, wait) : NULL;
  cause->identity = g_strdup_printf("%s %.*s", wait_kind_name(wait->kind),
                                    name ? (int)strcspn(name, "[+") : 0, name ? name : "");
  for (int i = 0; !name && i < (int)scene->stacks->len; i++)
    if (is_held_up(&scene->waits[i]) && object_of(&scene->waits[i]) == object_of(wait))
      g_array_append_val(cause->stuck, i);
}

static void note_reasons(const Scene *scene, const Blockage *blockage) {
  Diagnosis *diag = scene->diag;
  const Wait *wait = &scene->waits[blockage->waiter];
  note_wait(scene, blockage->waiter);
  if (blockage->behind) add_evidence(diag, "threads that wait behind these: %u", blockage->behind);
  if (blockage->root != NO_THREAD && scene->waits[blockage->root].kind)
    note_wait(scene, blockage->root);
  if (blockage->root == NO_THREAD && wait->may_be_own)
    add_inference(diag, "it may hold that lock itself: its code has taken a lock before this one");
  if (wait->is_owner_gone && wait->owner && wait->owner < diag->process->core->pid)
    add_inference(diag, "that thread is older than the process: the lock was held across a fork");
  else if (wait->is_owner_gone)
    add_inference(diag, "that thread ended without unlocking it");
  else if (blockage->verdict == VERDICT_PASSING)
    add_evidence(diag,
                 "one core cannot show if this lasts: it is a hang if a second says the same");
  else if (blockage->root == NO_THREAD && is_none_awake(scene))
    add_inference(diag, "it cannot end, since every thread waits for another to wake it");
  else if (blockage->root != NO_THREAD && !scene->waits[blockage->root].kind &&
           is_spinning(diag, stack_at(scene, blockage->root), true))
    add_inference(diag, "thread %d is in a loop that it cannot leave",
                  stack_at(scene, blockage->root)->thread->tid);
  else
    add_inference(diag, "this has lasted, which one core cannot prove");
}

bool explain_blockage(const Scene *scene) {
  Diagnosis *diag = scene->diag;
  Blockage blockage = find_blockage(scene);
  bool is_bystander = scene->reason == STOPPED_BY_OWN_WORK;
  const Wait *wait = &scene->waits[blockage.waiter];
  /* The thread that crashed was awake, and may be the one that the others wait for. */
  bool may_be_for_crashed =
      blockage.root == 0 || (blockage.root == NO_THREAD && !wait->is_owner_gone);
  if (!blockage.direct ||
      (is_bystander && (blockage.verdict < VERDICT_LIKELY || may_be_for_crashed)) ||
      (blockage.verdict == VERDICT_UNKNOWN && !wait_is_for_lock(wait)))
    return false;
  g_autofree char *text = describe(scene, &blockage);
  if (is_bystander || blockage.verdict < (diag->cause->signal ? VERDICT_LIKELY : VERDICT_PASSING)) {
    if (g_str_has_suffix(text, ",")) text[strlen(text) - 1] = '\0';
    (wait->is_owner_inferred ? add_inference : add_evidence)(diag, "besides, %s", text);
    if (blockage.verdict == VERDICT_IDLE)
      add_inference(diag, "they run the same code, and take turns to wait for work");
    return false;
  }
  blame_waiter(scene, blockage.root == NO_THREAD ? blockage.waiter : blockage.root);
  if (blockage.verdict == VERDICT_PASSING) {
    g_string_append_printf(diag->cause->headline, " while %s", text);
  } else {
    conclude_stuck(scene, CAUSE_HANG, text);
    sign(scene, &blockage);
  }
  note_reasons(scene, &blockage);
  return true;
}
