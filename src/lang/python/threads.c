/* The interpreters' thread states: which native thread each is of, and who holds the GIL. */
#include "coreinspect/lang/native/frame_traits.h"
#include "private.h"

/* A pthread_t is the thread pointer or, where TLS lies above that, a little below it. */
enum { LARGEST_PTHREAD = 4096, MOST_STATES = 1 << 20 };

/* After `locked` come a counter and the condition variable that waiters sleep on. */
enum { CONDITION_AFTER_LOCKED = 16, CONDITION_SIZE = 48 };

typedef struct {
  Range range;
  const Thread *thread;
} Identity;

typedef struct {
  Python *python;
  GHashTable *by_tid; /* Thread */
  GHashTable *stacks; /* Stack, by Thread */
  GHashTable *seen;   /* interpreters and thread states */
} Walk;

typedef struct {
  uint64_t holder; /* a thread state, or 0 */
  Range condition;
} Gil;

const Thread *python_thread_with_id(const Python *python, uint64_t pthread) {
  const Identity *identity = ranges_find(python->identities, pthread);
  return identity ? identity->thread : NULL;
}

static const Thread *native_thread_of(const Walk *walk, Reader *reader, uint64_t state) {
  const PythonLayout *layout = reader->layout;
  /* The tid comes second: it is stale after a fork, and another in a PID namespace. */
  if (walk->python->identities->len)
    return python_thread_with_id(walk->python, reader_word(reader, state + layout->thread.pthread));
  uint64_t tid = layout->thread.tid ? reader_word(reader, state + layout->thread.tid) : 0;
  return g_hash_table_lookup(walk->by_tid, GSIZE_TO_POINTER(tid));
}

static Gil read_gil(Python *python, uint64_t runtime, uint64_t interpreter) {
  const PythonLayout *layout = &python->layout;
  Reader reader = reader_of(python);
  uint64_t gil = layout->runtime.gil ? runtime + layout->runtime.gil
                                     : reader_word(&reader, interpreter + layout->interpreter.gil);
  if (layout->gil.can_be_disabled && !reader_int(&reader, gil) && !reader.absence) {
    python->runtime.is_gil_disabled = true;
    return (Gil){0};
  }
  int32_t locked = reader_int(&reader, gil + layout->gil.locked);
  uint64_t holder = reader_word(&reader, gil + layout->gil.holder);
  if (!reader_expect(&reader, locked == 0 || locked == 1)) return (Gil){0};
  python->runtime.is_gil_known |= !locked;
  uint64_t condition = gil + layout->gil.locked + CONDITION_AFTER_LOCKED;
  return (Gil){locked ? holder : 0, {condition, condition + CONDITION_SIZE}};
}

/* Other registers may still hold the address from an earlier wait. */
static bool sleeps_on(const Process *process, const CpuState *cpu, Range condition) {
  return g_strcmp0(process->arch->system_call_name(cpu->system_call), "futex") == 0 &&
         range_contains(condition, cpu->system_call_arguments[0]);
}

/* A waiter wakes every few milliseconds, only to sleep again. */
static bool is_taking_gil(const Stack *stack) {
  for (guint i = 0, end = stack_examined_end(stack); i < end; i++) {
    const Frame *frame = stack_frame(stack, i);
    if (!frame_is_of_libc(frame)) return frame_is_named(frame, "take_gil");
  }
  return false;
}

static PythonThread *thread_for(Python *python, const Stack *stack) {
  PythonThread *thread = g_hash_table_lookup(python->threads, stack);
  if (thread) return thread;
  thread = g_new(PythonThread, 1);
  *thread = (PythonThread){stack, .frames = g_array_new(FALSE, FALSE, sizeof(PythonFrame))};
  g_hash_table_insert(python->threads, (void *)stack, thread);
  return thread;
}

/* A thread has one state in each interpreter that it has entered. Stacks grow down; without
 * anchors the order stays that of the list, the newest interpreter first. */
static void add_frames(Python *python, PythonThread *thread, uint64_t state) {
  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(PythonFrame));
  Absence end = python_read_frames(python, state, frames);
  if (end) thread->end = end;
  if (!thread->state) thread->state = state;
  if (!frames->len) return;
  uint64_t anchor = g_array_index(frames, PythonFrame, 0).anchor;
  guint at = thread->frames->len;
  while (anchor && at && g_array_index(thread->frames, PythonFrame, at - 1).anchor > anchor) at--;
  FOR_EACH_ELEMENT (PythonFrame, frame, frames) frame->thread = thread;
  if (!at) thread->state = state;
  g_array_insert_vals(thread->frames, at, frames->data, frames->len);
}

static void read_state(Walk *walk, const Thread *native, uint64_t interpreter, uint64_t state,
                       Gil gil) {
  Python *python = walk->python;
  if (state == gil.holder) {
    g_array_append_val(python->runtime.gil_holders, native->tid);
    python->runtime.is_gil_known = true;
  }
  const Stack *stack = g_hash_table_lookup(walk->stacks, native);
  if (!stack) return;
  PythonThread *thread = thread_for(python, stack);
  GilRole role = state == gil.holder ? GIL_HELD
                 : sleeps_on(python->process, &native->cpu, gil.condition) ||
                         (gil.holder && is_taking_gil(stack))
                     ? GIL_AWAITED
                     : GIL_NOT_WANTED;
  thread->gil = MAX(thread->gil, role);
  add_frames(python, thread, state);
  if (thread->state == state) thread->interpreter = interpreter;
  python_read_exceptions(python, state, thread);
}

static bool may_visit(Walk *walk, Reader *reader, uint64_t node) {
  if (!node || !reader_expect(reader, g_hash_table_add(walk->seen, GSIZE_TO_POINTER(node))))
    return false;
  if (g_hash_table_size(walk->seen) > MOST_STATES) reader->absence = ABSENT_OVER_BUDGET;
  return !reader->absence;
}

static void read_interpreter(Walk *walk, Reader *reader, uint64_t interpreter, Gil gil) {
  const PythonLayout *layout = reader->layout;
  uint64_t state = reader_word(reader, interpreter + layout->interpreter.threads);
  /* The main interpreter comes last. */
  walk->python->main_interpreter = interpreter;
  g_array_set_size(walk->python->main_states, 0);
  for (; may_visit(walk, reader, state); state = reader_word(reader, state + layout->thread.next)) {
    const Thread *native = native_thread_of(walk, reader, state);
    g_array_append_val(walk->python->main_states, state);
    bool belongs = reader_word(reader, state + layout->thread.interpreter) == interpreter;
    if (reader_expect(reader, belongs) && native) read_state(walk, native, interpreter, state, gil);
  }
}

void python_read_threads(Python *python, uint64_t runtime, const GPtrArray *stacks) {
  GArray *identities = python->identities = g_array_new(FALSE, FALSE, sizeof(Identity));
  g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) by_thread = g_hash_table_new(NULL, NULL);
  const GArray *natives = python->process->core->threads;
  FOR_EACH_ELEMENT (Thread, thread, natives) {
    uint64_t pointer = thread->cpu.thread_pointer;
    if (pointer > LARGEST_PTHREAD)
      g_array_append_val(identities,
                         ((Identity){{pointer - LARGEST_PTHREAD, pointer + 1}, thread}));
    g_hash_table_insert(by_tid, GINT_TO_POINTER(thread->tid), thread);
  }
  ranges_sort(identities);
  FOR_EACH_POINTER (Stack, stack, stacks)
    g_hash_table_insert(by_thread, (void *)stack->thread, stack);

  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  Walk walk = {python, by_tid, by_thread, seen};
  Reader reader = reader_of(python);
  uint64_t interpreter = reader_word(&reader, runtime + python->layout.runtime.interpreters);
  if (!interpreter && !reader.absence) python->runtime.state = PYTHON_NOT_RUNNING;
  for (; may_visit(&walk, &reader, interpreter);
       interpreter = reader_word(&reader, interpreter + python->layout.interpreter.next)) {
    g_array_append_val(python->interpreters, interpreter);
    read_interpreter(&walk, &reader, interpreter, read_gil(python, runtime, interpreter));
  }
  python->runtime.absence = reader.absence;
  if (reader.absence && !g_hash_table_size(python->threads))
    python->runtime.state = PYTHON_UNREADABLE;
}
