/* Completes what a core's notes leave out about its threads. */
#include "coreinspect/image/symbols.h"
#include "discovery.h"

bool process_read_descriptor(const Process *process, const char *name, unsigned word,
                             uint64_t *number) {
  g_autofree char *symbol_name = g_strconcat("_thread_db_", name, NULL);
  Symbol symbol;
  *number = 0;
  return process_find_runtime_symbol(process, symbol_name, &symbol) &&
         !process_read_uint(process, symbol.address + 4 * (uint64_t)word, 4, number);
}

/* In ld.so the lists are members of _rtld_global; in a static program they are plain symbols. */
static uint64_t find_list(const Process *process, const char *name) {
  g_autofree char *member = g_strconcat("rtld_global_", name, NULL);
  Symbol symbol;
  uint64_t offset = 0;
  if (process_read_descriptor(process, member, 2, &offset) &&
      process_find_runtime_symbol(process, "_rtld_global", &symbol))
    return symbol.address + offset;
  return process_find_runtime_symbol(process, name, &symbol) ? symbol.address : 0;
}

/* qemu writes no thread pointers, but glibc lists every thread's record, which ends at its own. */
static void find_thread_pointers(const Process *process, GHashTable *threads) {
  static const char *const lists[] = {"_dl_stack_user", "_dl_stack_used"};
  uint64_t link = 0;
  uint64_t tid_offset = 0;
  uint64_t size = 0;
  if (!process_read_descriptor(process, "pthread_list", 2, &link) ||
      !process_read_descriptor(process, "pthread_tid", 2, &tid_offset) ||
      !process_read_descriptor(process, "sizeof_pthread", 0, &size))
    return;
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
    uint64_t head = find_list(process, lists[i]);
    uint64_t node = head;
    for (guint steps = 0;
         steps < (1 << 20) && head && !process_read_word(process, node, &node) && node != head;
         steps++) {
      int32_t tid = (int32_t)process_uint_or_zero(process, node - link + tid_offset, 4);
      Thread *thread = g_hash_table_lookup(threads, GINT_TO_POINTER(tid));
      if (thread)
        thread->cpu.thread_pointer =
            node - link + (process->arch->tls_below_thread_pointer ? 0 : size);
    }
  }
}

void process_complete_threads(Process *process) {
  g_autoptr(GHashTable) without_pointer = g_hash_table_new(NULL, NULL);
  FOR_EACH_ELEMENT (Thread, thread, process->core->threads) {
    if (process->arch->find_system_call && !thread->is_unstopped)
      process->arch->find_system_call(process_memory(process), &thread->cpu);
    if (!thread->cpu.thread_pointer)
      g_hash_table_insert(without_pointer, GINT_TO_POINTER(thread->tid), thread);
  }
  if (g_hash_table_size(without_pointer)) find_thread_pointers(process, without_pointer);
}
