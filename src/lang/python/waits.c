/* Who holds the GIL or the RLock that a thread waits for. To the C library they are a condition and
 * a semaphore, which have no owner. */
#include "private.h"

enum { MOST_WORDS_SEARCHED = 2048 };

static bool is_rlock(Reader *reader, uint64_t object) {
  return object_is_alive(reader, object) && object_class(reader, object)->kind == CLASS_RLOCK;
}

static bool has_semaphore(const Python *python, uint64_t candidate, uint64_t semaphore) {
  Reader reader = reader_of(python);
  return object_word(&reader, candidate, 0) == semaphore && is_rlock(&reader, candidate);
}

/* Up to 3.13 an RLock points to its semaphore. The call that waits must keep the RLock's address,
 * in a register or on the stack. */
static uint64_t find_by_semaphore(const Python *python, const Stack *stack, const Wait *wait) {
  const Process *process = python->process;
  const Frame *frame = stack_frame(stack, wait->frame);
  Registers registers;
  frame_registers(stack, frame, &registers);
  for (unsigned i = 0; i < process->arch->register_count; i++)
    if (registers_has(&registers, i) && has_semaphore(python, registers.value[i], wait->object))
      return registers.value[i];
  const PythonThread *thread = g_hash_table_lookup(python->threads, stack);
  uint64_t end = frame->sp + (uint64_t)MOST_WORDS_SEARCHED * process->word_size;
  if (thread->is_woven)
    end = MIN(end, stack_frame(stack, g_array_index(thread->frames, PythonFrame, 0).native)->cfa);
  for (uint64_t at = frame->sp, word; at < end && !process_read_word(process, at, &word);
       at += process->word_size)
    if (word > UINT16_MAX && has_semaphore(python, word, wait->object)) return word;
  return 0;
}

/* Later, each waiter has a semaphore of its own, just after the address that it is parked on. */
static uint64_t find_by_parking(const Python *python, const Wait *wait) {
  Reader reader = reader_of(python);
  uint64_t lock =
      reader_word(&reader, wait->object - reader_words(&reader, 1)) - python->layout.object.header;
  return is_rlock(&reader, lock) && object_word(&reader, lock, 0) & 1 ? lock : 0;
}

static void read_rlock(const Python *python, const Stack *stack, Wait *wait) {
  enum { OWNER = 1 };
  uint64_t lock = python->layout.rlock_is_parked_on ? find_by_parking(python, wait)
                                                    : find_by_semaphore(python, stack, wait);
  Reader reader = reader_of(python);
  uint64_t pthread = lock ? object_word(&reader, lock, OWNER) : 0;
  /* Between one owner and the next it has none. */
  if (!pthread) return;
  const Thread *owner = python_thread_with_id(python, pthread);
  wait->kind = WAIT_MUTEX;
  wait->maker = MAKER_RUNTIME;
  wait->noun = "RLock";
  wait->object = lock;
  wait->owner = owner ? owner->tid : 0;
  wait->is_owner_gone = !owner && python->identities->len == python->process->core->threads->len;
}

/* A wait for the GIL has a time limit, but begins again. It is only stuck if the holder is. */
static void read_gil(const Python *python, const GPtrArray *stacks, Wait *waits) {
  static const char name[] = "the GIL";
  const GArray *holders = python->runtime.gil_holders;
  int32_t holder = holders->len == 1 ? g_array_index(holders, int32_t, 0) : 0;
  bool is_stuck = false;
  for (guint i = 0; i < stacks->len; i++)
    if (((const Stack *)stacks->pdata[i])->thread->tid == holder) {
      waits[i].held = name;
      is_stuck = !waits[i].has_deadline && waits[i].owner;
    }
  for (guint i = 0; i < stacks->len; i++) {
    const PythonThread *thread = g_hash_table_lookup(python->threads, stacks->pdata[i]);
    if (!thread || thread->gil != GIL_AWAITED) continue;
    waits[i].name = name;
    waits[i].owner = holder;
    waits[i].has_deadline = !is_stuck;
    waits[i].kind = is_stuck ? WAIT_MUTEX : WAIT_CONDITION;
    waits[i].maker = MAKER_RUNTIME;
  }
}

void python_explain_waits(void *state, const GPtrArray *stacks, Wait *waits) {
  const Python *python = state;
  for (guint i = 0; i < stacks->len; i++) {
    const PythonThread *thread = g_hash_table_lookup(python->threads, stacks->pdata[i]);
    if (thread && (waits[i].kind == WAIT_SEMAPHORE || waits[i].kind == WAIT_FUTEX))
      read_rlock(python, stacks->pdata[i], &waits[i]);
  }
  read_gil(python, stacks, waits);
}
