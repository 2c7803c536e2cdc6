/* Puts the threads in order, and those with the same frames into groups. */
#include "state.h"

/* A thread of native frames alone is compared without its inlined calls, which follow from them. */
static uint32_t step_count(FrameList list) {
  return list.frames ? list.frames->len : list.stack->frames->len;
}

static uint64_t step_at(FrameList list, uint32_t index) {
  if (!list.frames) return stack_frame(list.stack, index)->pc;
  LogicalFrame frame = frame_list_at(list, index);
  return frame.runtime ? (uintptr_t)frame.position.source : frame.position.frame->pc;
}

static guint ending_of(const LogicalThread *thread) {
  return thread->end << 8 | (thread->list.stack ? thread->list.stack->end : UINT8_MAX);
}

static guint hash_thread(const void *key) {
  const LogicalThread *thread = key;
  guint hash = ending_of(thread);
  for (uint32_t i = 0; i < step_count(thread->list); i++)
    hash = hash * 31 + (guint)step_at(thread->list, i);
  return hash;
}

static gboolean are_alike(const void *first, const void *second) {
  const LogicalThread *a = first;
  const LogicalThread *b = second;
  if (a->count || b->count || step_count(a->list) != step_count(b->list) ||
      ending_of(a) != ending_of(b))
    return FALSE;
  for (uint32_t i = 0; i < step_count(a->list); i++)
    if (step_at(a->list, i) != step_at(b->list, i)) return FALSE;
  return TRUE;
}

static int compare_threads(const void *first, const void *second) {
  const LogicalThread *a = ((const ListedThread *)first)->thread;
  const LogicalThread *b = ((const ListedThread *)second)->thread;
  return !a->kind != !b->kind ? !b->kind - !a->kind : (a->id > b->id) - (a->id < b->id);
}

const GArray *analysis_threads(Analysis *analysis) {
  if (analysis->listed_threads) return analysis->listed_threads;
  const GArray *all = analysis_facts(analysis)->threads;
  const Cause *cause = analysis_cause(analysis);
  const Wait *waits = cause->waits;
  GArray *listed = g_array_new(FALSE, FALSE, sizeof(ListedThread));
  for (guint i = 0; i < all->len; i++) {
    const LogicalThread *thread = &g_array_index(all, LogicalThread, i);
    ListedThread entry = {thread, .wait = !thread->kind && waits[i].kind ? &waits[i] : NULL};
    if (analysis_wants_thread(analysis, thread->id)) g_array_append_val(listed, entry);
  }
  ListedThread *entries = &g_array_index(listed, ListedThread, 0);
  /* The thread to blame and the one that took the signal come first, and stand alone. */
  guint alone = 1;
  for (guint i = 1; i < listed->len; i++) {
    if (entries[i].thread != cause->thread) continue;
    ListedThread blamed = entries[i];
    entries[i] = entries[1];
    entries[1] = entries[0];
    entries[0] = blamed;
    alone += cause->signal != 0;
    break;
  }
  /* The thread that the work was for comes second. */
  for (guint i = 1; i < listed->len; i++) {
    if (entries[i].thread != cause->served) continue;
    ListedThread served = entries[i];
    memmove(entries + 2, entries + 1, (i - 1) * sizeof *entries);
    entries[1] = served;
    alone += i >= alone;
    break;
  }
  qsort(entries + alone, listed->len - alone, sizeof *entries, compare_threads);
  g_autoptr(GHashTable) leaders = g_hash_table_new(hash_thread, are_alike);
  for (guint i = 0, groups = 0; i < listed->len; i++) {
    const LogicalThread *thread = entries[i].thread;
    const ListedThread *leader = i >= alone ? g_hash_table_lookup(leaders, thread) : NULL;
    if (i >= alone && !leader) g_hash_table_insert(leaders, (void *)thread, &entries[i]);
    entries[i].leads_group = !leader;
    entries[i].group = leader ? leader->group : groups++;
    if (thread->list.stack && thread->list.stack->end == END_FRAME_LIMIT)
      analysis_warn(analysis, WARNING_LIMIT_REACHED,
                    "thread %d has more than %d frames; the rest are left out", thread->id,
                    STACK_MAX_FRAMES);
  }
  return analysis->listed_threads = listed;
}
