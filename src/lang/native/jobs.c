/* Follows a worker's registers and frames a few steps, to what another thread waits on. What the
 * worker was started with is its pool, which leads to every job in the queue, so that is left out.
 */
#include "coreinspect/lang/native/workers.h"

enum {
  MOST_STEPS = 2,
  WORDS_FOLLOWED = 8,
  MOST_POINTERS = 4096,
  POOL_SIZE = 256,
  QUEUE_REACH = 512
};
/* How far into a future's state, or into a structure with a condition, the futex may lie. */
enum { STATE_REACH = 16, STRUCTURE_REACH = 160 };

typedef struct {
  uint64_t address;
  unsigned steps; /* from a register or a frame */
  bool is_in_register, is_near_pool;
} Pointer;

struct Job {
  const Stack *worker;
  GArray *pool;  /* addresses that the thread was given at its start */
  GArray *queue; /* and those that are stored there */
  GArray *pointers;
  GHashTable *seen, *inherited;
};

static Range live_stack(const Stack *stack) {
  const Frame *last = stack_last_sure_frame(stack);
  const Segment *segment = core_segment_at(stack->process->core, last->sp);
  uint64_t top = stack_frame(stack, 0)->sp;
  return segment && range_contains(segment->range, top) ? (Range){top, MAX(last->sp, last->cfa)}
                                                        : (Range){0};
}

/* Static data lasts longer than any job. */
static bool may_be_of_job(const Process *process, uint64_t address) {
  return core_writable_segment_at(process->core, address) && !process_module_at(process, address);
}

static void add_words(const Process *process, Range range, GArray *pointers) {
  for (uint64_t at = range.start; at < range.end; at += process->word_size) {
    uint64_t word = process_word_or_zero(process, at);
    if (core_writable_segment_at(process->core, word)) g_array_append_val(pointers, word);
  }
}

static Range start_of(const Process *process, uint64_t address) {
  return (Range){address, address + WORDS_FOLLOWED * process->word_size};
}

/* std::thread's argument is a small object with a vtable, and then the real arguments. */
static void read_pool(Job *job) {
  enum { ARGUMENT_WORDS = 3 };
  const Process *process = job->worker->process;
  add_words(process, thread_record(process, job->worker->thread), job->pool);
  for (guint i = 0, given = job->pool->len; i < given; i++) {
    uint64_t address = g_array_index(job->pool, uint64_t, i);
    if (process_module_at(process, process_word_or_zero(process, address)))
      add_words(process, (Range){address, address + ARGUMENT_WORDS * process->word_size},
                job->pool);
  }
  FOR_EACH_ELEMENT (const uint64_t, start, job->pool)
    add_words(process, (Range){*start, *start + POOL_SIZE}, job->queue);
}

static void add_pointer(Job *job, Pointer pointer) {
  if (job->pointers->len >= MOST_POINTERS ||
      !may_be_of_job(job->worker->process, pointer.address) ||
      range_contains(live_stack(job->worker), pointer.address) ||
      (g_hash_table_contains(job->inherited, (void *)pointer.address)) ||
      (!g_hash_table_add(job->seen, (void *)pointer.address) && !pointer.is_in_register))
    return;
  FOR_EACH_ELEMENT (const uint64_t, start, job->pool) {
    if (pointer.address == *start) return;
    pointer.is_near_pool |= pointer.address - *start < POOL_SIZE;
  }
  g_array_append_val(job->pointers, pointer);
}

static bool may_be_in_queue(const Job *job, uint64_t address) {
  FOR_EACH_ELEMENT (const uint64_t, place, job->queue)
    if (address - *place + QUEUE_REACH < 2 * (uint64_t)QUEUE_REACH) return true;
  return false;
}

/* A new thread has the registers of the one that made it, and may never change some. */
static void add_inherited(uint64_t word, bool is_in_register G_GNUC_UNUSED, void *job) {
  g_hash_table_add(((Job *)job)->inherited, (void *)word);
}

static void add_held(uint64_t word, bool is_in_register, void *job) {
  add_pointer(job, (Pointer){word, .is_in_register = is_in_register});
}

Job *job_read(const Stack *worker) {
  Job *job = g_new(Job, 1);
  *job = (Job){worker,
               g_array_new(FALSE, FALSE, sizeof(uint64_t)),
               g_array_new(FALSE, FALSE, sizeof(uint64_t)),
               g_array_new(FALSE, FALSE, sizeof(Pointer)),
               g_hash_table_new(NULL, NULL),
               g_hash_table_new(NULL, NULL)};
  read_pool(job);
  const Frame *frame = stack_last_sure_frame(worker);
  for (; frame > stack_frame(worker, 0) && frame_is_of_libc(frame); frame--)
    frame_visit_words(worker, frame, add_inherited, job);
  /* The job was taken in the outermost frames. */
  for (int i = 0; i < WAIT_FRAMES_EXAMINED && frame - i >= stack_frame(worker, 0); i++)
    frame_visit_words(worker, frame - i, add_held, job);
  for (guint i = 0; i < job->pointers->len; i++) {
    Pointer from = g_array_index(job->pointers, Pointer, i);
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (from.steps < MOST_STEPS && !from.is_near_pool && !may_be_in_queue(job, from.address))
      add_words(worker->process, start_of(worker->process, from.address), words);
    FOR_EACH_ELEMENT (const uint64_t, word, words)
      add_pointer(job, (Pointer){*word, .steps = from.steps + 1});
  }
  return job;
}

void job_destroy(Job *job) {
  g_array_unref(job->pool);
  g_array_unref(job->queue);
  g_array_unref(job->pointers);
  g_hash_table_unref(job->seen);
  g_hash_table_unref(job->inherited);
  g_free(job);
}

bool job_points_into(const Job *job, Range range) {
  FOR_EACH_ELEMENT (const Pointer, pointer, job->pointers)
    if (!pointer->is_near_pool && range_contains(range, pointer->address)) return true;
  return false;
}

/* Abseil's waiter sleeps in a record of its own. The mutex has that record's address, with flags in
 * the low byte. */
static bool names_waiter(const Process *process, uint64_t address, const Wait *wait) {
  enum { FLAGS = 0xff, HAS_WAITERS = 4 };
  uint64_t word = process_word_or_zero(process, address);
  return wait->kind == WAIT_FUTEX && word & HAS_WAITERS && (word | FLAGS) == (wait->object | FLAGS);
}

static bool leads_to(const Pointer *pointer, const Stack *stack, Range live, const Wait *wait) {
  const Process *process = stack->process;
  uint64_t distance = wait->object - pointer->address;
  if (!range_contains(live, pointer->address))
    return wait->kind == WAIT_FUTURE && distance <= STATE_REACH;
  if (!distance || names_waiter(process, pointer->address, wait)) return true;
  if (pointer->is_near_pool) return false;
  Range start = start_of(process, pointer->address);
  for (uint64_t at = start.start; at < start.end; at += process->word_size)
    if (names_waiter(process, at, wait)) return true;
  return distance < STRUCTURE_REACH;
}

bool are_of_one_pool(const Stack *a, const Stack *b) {
  const Frame *x = stack_last_sure_frame(a);
  const Frame *y = stack_last_sure_frame(b);
  while (x > stack_frame(a, 0) && y > stack_frame(b, 0) && x->pc == y->pc) x--, y--;
  return !frame_is_of_libc(x) && frame_function(x) && frame_function(x) == frame_function(y);
}

/* A word in a frame may be left from an earlier job, and a step may cross into a neighbour. */
Tie job_find_waiter(const Job *job, const GPtrArray *stacks, const Wait *waits) {
  Tie tie = {-1, false};
  unsigned nearest = UINT_MAX;
  for (guint i = 0; i < stacks->len; i++) {
    const Stack *stack = stacks->pdata[i];
    const Wait *wait = &waits[i];
    if (stack == job->worker || !wait->object || wait->owner || wait_is_for_lock(wait)) continue;
    Range live = live_stack(stack);
    FOR_EACH_ELEMENT (const Pointer, pointer, job->pointers) {
      unsigned remoteness = pointer->is_in_register ? 0 : 1 + pointer->steps;
      if (remoteness > nearest || !leads_to(pointer, stack, live, wait)) continue;
      tie = (Tie){remoteness < nearest || tie.index == (int)i ? (int)i : -1, remoteness > 0};
      nearest = remoteness;
    }
  }
  return tie;
}
