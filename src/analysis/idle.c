#include "idle.h"

#include "coreinspect/base/text.h"
#include "coreinspect/lang/native/frame_traits.h"

/* So deep a stack is worth a look. */
enum { DEEPEST_IDLE = 10000 };

bool is_in_scheduler(const Analysis *analysis, const Stack *stack) {
  FOR_EACH_ELEMENT (const Frame, frame, stack->frames)
    if (site_outermost(frame->site)->origin > ORIGIN_RUNTIME) return false;
  return stack != analysis->cause->stack && stack->end == END_OUTERMOST &&
         site_outermost(stack_last_sure_frame(stack)->site)->origin;
}

/* A thread that sleeps in a signal handler may have crashed too. */
static bool is_in_handler(const Stack *stack) {
  FOR_EACH_ELEMENT (const Frame, frame, stack->frames)
    if (frame->is_signal_stub) return true;
  return false;
}

static bool only_waits(const Analysis *analysis, const LogicalThread *thread, guint index) {
  static const char *const busy_states[] = {"runn",  "preempted",  "copystack",
                                            "Mutex", "semacquire", NULL};
  const Cause *cause = analysis->cause;
  const Stack *stack = thread->list.stack;
  if (!stack || frame_list_length(thread->list) > DEEPEST_IDLE) return false;
  if (thread->kind) return thread->state && !text_contains_any(thread->state, busy_states);
  if (!index || thread == cause->thread || thread == cause->served) return false;
  const Wait *wait = &cause->waits[index];
  bool is_hang = cause_kind_traits(cause->kind) & SIGNED_BY_WAITERS;
  return !thread_is_at_work(stack, wait) && !wait_is_for_lock(wait) &&
         !(is_hang && (wait->kind == WAIT_FUTURE || wait->kind == WAIT_BARRIER)) &&
         (!is_in_handler(stack) || is_in_scheduler(analysis, stack)) &&
         stack->end != END_NO_PROGRESS && stack->end != END_BAD_STACK_POINTER;
}

static bool mentions(const char *text, const char *name) {
  for (; (text = strstr(text, name)); text++)
    if (!g_ascii_isdigit(text[strlen(name)])) return true;
  return false;
}

static bool is_named_by_cause(const Cause *cause, const LogicalThread *thread) {
  g_autofree char *name =
      g_strdup_printf("%s %d", thread->kind ? thread->kind : "thread", thread->id);
  FOR_EACH_ELEMENT (const Evidence, evidence, cause->evidence)
    if (mentions(evidence->text, name)) return true;
  return thread == cause->thread || mentions(cause->detail->str, name);
}

/* Whoever holds what another wants matters, and so does one that such a thread joins. */
static void keep_holders(const Wait *waits, guint count, bool *is_idle) {
  for (guint i = 0; i < count; i++) {
    if (!waits[i].kind || (waits[i].kind == WAIT_JOIN && is_idle[i])) continue;
    for (int at = waits[i].owner_index; at >= 0 && is_idle[at];
         at = waits[at].kind ? waits[at].owner_index : -1)
      is_idle[at] = false;
  }
}

/* A section that cites frames needs them in the report, and so does one that stands in for a
 * runtime's frames. */
static GHashTable *stacks_cited_by_sections(Analysis *analysis) {
  GHashTable *stacks = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (const ReportSection, section, analysis_sections(analysis)) {
    if (section->place != PLACE_SECTION) continue;
    bool is_cited = is_language_name(section->profile) && strcmp(section->name, "stack") == 0;
    FOR_EACH_POINTER (const Row, row, section->rows) is_cited |= row->frame >= 0;
    if (is_cited) g_hash_table_add(stacks, (void *)section->stack);
  }
  return stacks;
}

/* In a crash, a mutex without an owner is most often one that is changing hands. */
static bool has_unknown_holder(const Cause *cause, guint count) {
  bool has_crashed = !(cause_kind_traits(cause->kind) & (ONLY_STOPPED | SIGNED_BY_WAITERS));
  for (const Wait *wait = cause->waits; wait < cause->waits + count; wait++)
    if (wait->may_have_readers ||
        (!has_crashed && wait->kind == WAIT_MUTEX && !wait->owner && !wait->is_shared &&
         wait->maker != MAKER_MALLOC && wait->maker != MAKER_LIBC))
      return true;
  return false;
}

bool *find_idle_threads(Analysis *analysis) {
  const Facts *facts = analysis_facts(analysis);
  const Cause *cause = analysis_cause(analysis);
  bool may_any_hold = has_unknown_holder(cause, facts->stacks->len);
  g_autoptr(GHashTable) cited = stacks_cited_by_sections(analysis);
  bool *is_idle = g_new0(bool, facts->threads->len);
  for (guint i = 0; i < facts->threads->len; i++) {
    const LogicalThread *thread = &g_array_index(facts->threads, LogicalThread, i);
    is_idle[i] = (thread->kind || !may_any_hold) && only_waits(analysis, thread, i) &&
                 !is_named_by_cause(cause, thread) &&
                 !g_hash_table_contains(cited, thread->list.stack);
  }
  FOR_EACH_ELEMENT (const int, index, cause->stuck) is_idle[*index] = false;
  FOR_EACH_POINTER (const GArray, cycle, cause->cycles)
    FOR_EACH_ELEMENT (const int, index, cycle) is_idle[*index] = false;
  keep_holders(cause->waits, facts->stacks->len, is_idle);
  return is_idle;
}
