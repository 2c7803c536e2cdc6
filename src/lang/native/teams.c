/* Finds the leader of an OpenMP team by the runtime's records, which have no symbols or types. */
#include "coreinspect/lang/native/workers.h"
#include "coreinspect/lang/owner.h"
#include "coreinspect/value/tls.h"

enum { MOST_THREAD_LOCALS = 4096, RECORD_PTHREAD = 3, RECORD_WORDS = 48 };

/* The runtime's outermost frame in a thread that it started, or NULL. */
static const Frame *starting_frame(const Stack *stack) {
  const Frame *first = stack_frame(stack, 0);
  const Frame *frame = stack_last_sure_frame(stack);
  if (stack->end != END_OUTERMOST) return NULL;
  while (frame > first && (frame_is_of_libc(frame) || frame_is_sanitizers(frame) ||
                           frame_is_named(frame, "clone") || frame_is_named(frame, "start_thread")))
    frame--;
  return frame_is_of_openmp(frame) ? frame : NULL;
}

bool is_openmp_worker(const Stack *stack) { return starting_frame(stack); }

static bool may_lead(const Stack *stack) {
  if (is_openmp_worker(stack)) return false;
  for (const Frame *frame = stack_last_sure_frame(stack); frame > stack_frame(stack, 0); frame--)
    if (frame_is_of_openmp(frame - 1)) return true;
  return false;
}

/* libgomp keeps a thread's team and pool in thread-locals, which are the same in its leader. */
static unsigned count_shared_records(Inspector *inspector, Module *runtime, const Stack *worker,
                                     const Stack *other) {
  const Process *process = worker->process;
  const GElf_Phdr *tls = runtime ? module_header(runtime, PT_TLS) : NULL;
  uint64_t own = 0;
  uint64_t others = 0;
  unsigned count = 0;
  if (!tls || tls_block(inspector, worker->thread, runtime, &own) ||
      tls_block(inspector, other->thread, runtime, &others))
    return 0;
  for (uint64_t at = 0; at < MIN(tls->p_memsz, MOST_THREAD_LOCALS); at += process->word_size) {
    uint64_t word = process_word_or_zero(process, own + at);
    count += word == process_word_or_zero(process, others + at) &&
             core_writable_segment_at(process->core, word) && !process_module_at(process, word);
  }
  return count;
}

/* LLVM's record of a thread has its pthread_t near the start, and then points to its leader's. */
static bool is_record_of(const Stack *stack, uint64_t address) {
  const Process *process = stack->process;
  return range_contains(
      thread_record(process, stack->thread),
      process_word_or_zero(process, address + RECORD_PTHREAD * process->word_size));
}

typedef struct {
  const Stack *worker;
  GArray *links; /* the words of the worker's record */
} Links;

static void note_record(uint64_t word, bool is_in_register G_GNUC_UNUSED, void *data) {
  enum { ALIGNMENT = 64, RECORD_STACK_SIZE = 1, LARGEST_STACK_BITS = 40 };
  const Links *found = data;
  const Process *process = found->worker->process;
  uint64_t words[RECORD_WORDS];
  if (!found->links->len && word % ALIGNMENT == 0 && is_record_of(found->worker, word) &&
      !process_read_words(process, word, words, RECORD_WORDS) &&
      words[RECORD_STACK_SIZE] >> LARGEST_STACK_BITS == 0 &&
      words[0] - found->worker->thread->cpu.registers.value[process->arch->sp] <=
          words[RECORD_STACK_SIZE])
    g_array_append_vals(found->links, words, RECORD_WORDS);
}

static GArray *read_links(const Stack *worker) {
  Links found = {worker, g_array_new(FALSE, FALSE, sizeof(uint64_t))};
  for (const Frame *frame = starting_frame(worker);
       frame > stack_frame(worker, 0) && frame_is_of_openmp(frame); frame--)
    frame_visit_words(worker, frame, note_record, &found);
  return found.links;
}

Tie team_find_leader(Inspector *inspector, const GPtrArray *stacks, const Stack *worker) {
  g_autoptr(GArray) links = read_links(worker);
  Module *runtime = starting_frame(worker)->site->module;
  int best = -1;
  unsigned most = 0;
  for (guint i = 0, candidates = 0; i < stacks->len; i++) {
    const Stack *other = stacks->pdata[i];
    if (!may_lead(other)) continue;
    unsigned count = count_shared_records(inspector, runtime, worker, other);
    FOR_EACH_ELEMENT (const uint64_t, link, links) count += is_record_of(other, *link);
    if (!candidates++ || count > most)
      best = (int)i;
    else if (count == most)
      best = -1;
    most = MAX(most, count);
  }
  return (Tie){best, .is_inferred = !most};
}
