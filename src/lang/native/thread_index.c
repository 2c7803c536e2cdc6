#include "futexes.h"

enum { GLIBC_RECORD_WORDS = 320, MUSL_RECORD_WORDS = 25 };

typedef struct {
  Range range;
  const Thread *thread;
} Record;

const Thread *thread_with_id(const Threads *threads, uint32_t tid) {
  return g_hash_table_lookup(threads->by_tid, GUINT_TO_POINTER(tid));
}

const Thread *thread_with_record(const Threads *threads, uint64_t address) {
  const Record *record = ranges_find(threads->records, address);
  return record ? record->thread : NULL;
}

Range thread_record(const Process *process, const Thread *thread) {
  uint64_t size =
      process->word_size * (process_uses_musl(process) ? MUSL_RECORD_WORDS : GLIBC_RECORD_WORDS);
  uint64_t start = thread->cpu.thread_pointer;
  if (!process->arch->tls_below_thread_pointer) start -= size;
  return (Range){start, start + size};
}

bool knows_own_id(const Threads *threads, const Thread *thread) {
  Range record = thread_record(threads->process, thread);
  for (uint64_t at = record.start; at < record.end; at += sizeof(uint32_t))
    if (word32(threads, at) == (uint32_t)thread->tid) return true;
  return false;
}

/* A debugger outside the process's PID namespace writes other ids than the locks hold. Then this
 * finds where glibc has each thread's own, from its thread pointer. */
static bool find_inner_ids(const Threads *threads, uint64_t *offset) {
  const Process *process = threads->process;
  uint64_t size = 0;
  /* Where the DTV's pointer lies below it, so does a header whose size is not known. */
  if (process->core->is_of_kernel || process->arch->dtv_pointer_offset < 0 ||
      knows_own_id(threads, &g_array_index(process->core->threads, Thread, 0)) ||
      !process_read_descriptor(process, "pthread_tid", 2, offset) ||
      !process_read_descriptor(process, "sizeof_pthread", 0, &size))
    return false;
  if (!process->arch->tls_below_thread_pointer) *offset -= size;
  return true;
}

Threads threads_index(const Process *process) {
  bool is_musl = process_uses_musl(process);
  Threads threads = {process,
                     is_musl,
                     !is_musl,
                     g_hash_table_new(NULL, NULL),
                     g_hash_table_new(g_int64_hash, g_int64_equal),
                     g_array_new(FALSE, FALSE, sizeof(Record))};
  uint64_t offset = 0;
  bool has_inner_ids = find_inner_ids(&threads, &offset);
  FOR_EACH_ELEMENT (Thread, thread, process->core->threads) {
    uint64_t pointer = thread->cpu.thread_pointer;
    uint32_t tid = has_inner_ids ? word32(&threads, pointer + offset) : 0;
    g_hash_table_insert(threads.by_tid, GUINT_TO_POINTER(tid ? tid : (uint32_t)thread->tid),
                        thread);
    g_hash_table_add(threads.awaited, thread->cpu.system_call_arguments);
    if (pointer)
      g_array_append_val(threads.records, ((Record){thread_record(process, thread), thread}));
  }
  ranges_sort(threads.records);
  return threads;
}

void threads_clear(Threads *threads) {
  g_hash_table_unref(threads->by_tid);
  g_hash_table_unref(threads->awaited);
  g_array_unref(threads->records);
}
