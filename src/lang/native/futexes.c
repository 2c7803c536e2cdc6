/* The objects behind futexes, as the C libraries lay them out. */
#include "futexes.h"

#include <linux/futex.h>

enum { MOST_TIDS = 1 << 22 };
/* Offsets in glibc's objects. */
enum { MUTEX_OWNER = 8, STREAM_OWNER = 8 };
enum { RWLOCK_FUTEXES = 8, MUSL_MUTEX_LOCK = 4, RUST_WRITER_FUTEX = 4 };
enum { KIND_ROBUST = 16, KIND_INHERITS = 32, KIND_LIMIT = 1024, MUSL_KINDS_WITH_OWNER = 15 };
enum { CONTENDED = 2, LOCK_PI2 = 13 };

static bool is_narrow(const Threads *threads) {
  return threads->process->word_size == sizeof(uint32_t);
}
static uint64_t mutex_users(const Threads *threads) { return is_narrow(threads) ? 16 : 12; }
static uint64_t mutex_kind(const Threads *threads) { return is_narrow(threads) ? 12 : 16; }
static uint64_t rwlock_writer(const Threads *threads) { return is_narrow(threads) ? 28 : 24; }

static void set_owner(const Threads *threads, const Stack *stack, Wait *wait, uint32_t tid) {
  const Thread *owner = thread_with_id(threads, tid);
  if (owner) {
    wait->owner = owner->tid;
  } else if (tid && tid < MOST_TIDS && knows_own_id(threads, stack->thread)) {
    wait->owner = (int32_t)tid;
    wait->is_owner_gone = !wait->is_shared;
  }
}

static void read_mutex(const Threads *threads, const Stack *stack, Wait *wait) {
  uint32_t lock = word32(threads, wait->object);
  uint32_t owner = lock & FUTEX_TID_MASK;
  if (threads->is_musl) {
    wait->object -= MUSL_MUTEX_LOCK;
    if (!(word32(threads, wait->object) & MUSL_KINDS_WITH_OWNER)) owner = 0;
  } else if (lock && !(word32(threads, wait->object + mutex_kind(threads)) &
                       (KIND_ROBUST | KIND_INHERITS))) {
    owner = word32(threads, wait->object + MUTEX_OWNER);
  }
  set_owner(threads, stack, wait, owner);
}

/* Without names, a mutex shows by being contended, with a live owner and a user. */
static bool looks_like_mutex(const Threads *threads, uint64_t futex, uint32_t expected) {
  if (expected & FUTEX_WAITERS && thread_with_id(threads, expected & FUTEX_TID_MASK))
    return threads->is_musl ? word32(threads, futex - MUSL_MUTEX_LOCK) - 1 < KIND_LIMIT
                            : word32(threads, futex + mutex_kind(threads)) & KIND_ROBUST;
  return threads->knows_layout && expected == CONTENDED &&
         futex % threads->process->word_size == 0 && word32(threads, futex) == CONTENDED &&
         word32(threads, futex + mutex_users(threads)) &&
         word32(threads, futex + mutex_kind(threads)) < KIND_LIMIT &&
         thread_with_id(threads, word32(threads, futex + MUTEX_OWNER));
}

static bool is_held_inheriting_mutex(const Threads *threads, uint64_t address) {
  uint32_t kind = word32(threads, address + mutex_kind(threads));
  uint32_t owner = word32(threads, address) & FUTEX_TID_MASK;
  return kind < KIND_LIMIT && kind & KIND_INHERITS && owner &&
         owner == word32(threads, address + MUTEX_OWNER);
}

/* When the kernel refuses a priority-inheritance lock, for a cycle or a dead owner, glibc sleeps on
 * a word of its own stack. The mutex, or its kind, is then only in registers and spills. */
static uint64_t find_refused_mutex(const Threads *threads, const Stack *stack, guint first) {
  enum { FRAMES = 5, WORDS = 32 };
  const Process *process = threads->process;
  uint64_t own = 0;
  for (guint i = first; i < MIN(stack->frames->len, first + FRAMES); i++) {
    const Frame *frame = stack_frame(stack, i);
    Registers registers;
    frame_registers(stack, frame, &registers);
    for (unsigned n = 0; n < ARCH_MAX_REGISTERS + WORDS; n++) {
      uint64_t slot = frame->sp + (n - ARCH_MAX_REGISTERS) * process->word_size;
      uint64_t value = registers_has(&registers, n) ? registers.value[n] : 0;
      if (n >= ARCH_MAX_REGISTERS && slot < frame->cfa) value = process_word_or_zero(process, slot);
      if (value && !is_held_inheriting_mutex(threads, value)) value -= mutex_kind(threads);
      if (!value || !is_held_inheriting_mutex(threads, value)) continue;
      if (thread_with_id(threads, word32(threads, value + MUTEX_OWNER)) != stack->thread)
        return value;
      /* One that others wait for is rather the thread's own link in the cycle. */
      if (!own && !g_hash_table_contains(threads->awaited, &value)) own = value;
    }
    if (!frame_is_of_libc(frame) && frame_is_of_libc(stack_frame(stack, first))) break;
  }
  return own;
}

void read_refusal(const Threads *threads, const Stack *stack, Wait *wait) {
  uint64_t mutex = threads->knows_layout ? find_refused_mutex(threads, stack, wait->frame) : 0;
  if (!mutex && wait->kind != WAIT_MUTEX) return;
  wait->kind = WAIT_MUTEX;
  wait->object = mutex;
  if (mutex) read_mutex(threads, stack, wait);
  wait->is_owner_inferred = wait->owner;
}

static void read_rwlock(const Threads *threads, const Stack *stack, Wait *wait, bool is_on_state) {
  wait->is_approximate = !threads->knows_layout;
  wait->object &= -threads->process->word_size;
  if (wait->is_approximate) return;
  /* No alignment tells the two futexes apart, but padding follows the second, which a writer sets.
   */
  if (is_narrow(threads) && !is_on_state && !word32(threads, wait->object + sizeof(uint32_t)))
    wait->object -= sizeof(uint32_t);
  if (!is_on_state) wait->object -= RWLOCK_FUTEXES;
  set_owner(threads, stack, wait, word32(threads, wait->object + rwlock_writer(threads)));
}

/* A join waits on a word in the other thread's record: its id, or a state. */
static bool read_join(const Threads *threads, const Stack *stack, Wait *wait, uint32_t expected) {
  const Thread *joined = thread_with_record(threads, wait->object);
  if (!joined || joined == stack->thread ||
      !(threads->is_musl || wait->is_shared || thread_with_id(threads, expected) == joined))
    return false;
  wait->kind = wait_is_for_async(stack, wait) ? WAIT_FUTURE : WAIT_JOIN;
  wait->owner = joined->tid;
  wait->is_shared = false;
  return true;
}

/* The lock of a FILE names its owner by that thread's record. */
static bool read_stream(const Threads *threads, Wait *wait) {
  const Thread *owner = thread_with_record(
      threads, process_word_or_zero(threads->process, wait->object + STREAM_OWNER));
  if (!owner) return false;
  wait->kind = WAIT_MUTEX;
  wait->maker = MAKER_STDIO;
  wait->owner = owner->tid;
  return true;
}

/* What the shape of a wait says, where the C library has no names for its inner functions. */
static void read_unnamed(const Threads *threads, const Stack *stack, Wait *wait,
                         uint32_t expected) {
  enum { ONCE_STATE = 3, ONCE_RUNNING = 1 };
  const Frame *frame = stack_frame(stack, wait->frame);
  bool is_inner = wait->kind == WAIT_FUTEX && !wait->is_shared && !threads->is_musl &&
                  frame_is_of_libc(frame) && !frame_name(frame);
  if (looks_like_mutex(threads, wait->object, expected)) {
    wait->kind = WAIT_MUTEX;
  } else if (is_inner && (expected & ONCE_STATE) == ONCE_RUNNING) {
    wait->kind = WAIT_INITIALIZATION;
  } else if (is_inner && expected == CONTENDED && !read_stream(threads, wait)) {
    wait->kind = WAIT_MUTEX;
    wait->maker = MAKER_LIBC;
  }
}

void read_futex(const Threads *threads, const Stack *stack, const uint64_t *arguments, Wait *wait) {
  enum { DUMMY_REACH = 512, LARGEST_PHASE = 3 };
  unsigned operation = arguments[1] & FUTEX_CMD_MASK;
  uint32_t expected = arguments[2];
  bool inherits = operation == FUTEX_LOCK_PI || operation == LOCK_PI2;
  wait->object = arguments[0];
  wait->has_deadline = arguments[3] != 0;
  wait->is_shared = !(arguments[1] & FUTEX_PRIVATE_FLAG);
  wait_classify(stack, wait);
  if (inherits) wait->kind = WAIT_MUTEX;
  /* libstdc++ does not say that its futexes are private. */
  if (wait->maker == MAKER_CXX) wait->is_shared = false;
  if (wait->kind == WAIT_FUTEX && read_join(threads, stack, wait, expected)) return;
  if (wait->maker == MAKER_LIBC && read_stream(threads, wait)) return;
  if (wait->maker == MAKER_RUST && wait->is_for_writing) wait->object -= RUST_WRITER_FUTEX;
  /* libgomp's barriers count upwards, and its contended locks hold -1. */
  if (wait->maker == MAKER_OPENMP && expected == UINT32_MAX) wait->kind = WAIT_MUTEX;
  if (wait->maker != MAKER_PTHREAD) {
    wait->is_approximate = wait->kind == WAIT_FUTURE || wait->kind == WAIT_BARRIER;
    return;
  }
  if (!inherits && !expected && (wait->kind == WAIT_MUTEX || wait->kind == WAIT_FUTEX) &&
      wait->object - stack_frame(stack, wait->frame)->sp < DUMMY_REACH) {
    read_refusal(threads, stack, wait);
    return;
  }
  if (operation == FUTEX_WAIT && (wait->kind == WAIT_FUTEX || wait->kind == WAIT_CONDITION))
    read_unnamed(threads, stack, wait, expected);
  if (wait->kind == WAIT_MUTEX && wait->maker == MAKER_PTHREAD) read_mutex(threads, stack, wait);
  if (wait->kind == WAIT_RWLOCK)
    read_rwlock(threads, stack, wait, operation == FUTEX_WAIT_BITSET && expected > LARGEST_PHASE);
  /* Where a condition has its futexes differs even between builds of one glibc version. */
  if (wait->kind == WAIT_CONDITION || wait->kind == WAIT_BARRIER) {
    wait->is_approximate = true;
    wait->object &= -threads->process->word_size;
  }
}

bool is_futex_wait(const uint64_t *arguments) {
  unsigned operation = arguments[1] & FUTEX_CMD_MASK;
  return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI ||
         operation == LOCK_PI2;
}
