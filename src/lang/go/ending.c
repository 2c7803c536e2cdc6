/* Whatever goes wrong, the runtime ends in the same abort. This finds what came before. */
#include <signal.h>

#include "coreinspect/base/text.h"
#include "go.h"

enum { FRAMES_EXAMINED = 4096, MOST_PANICS = 64, NIL_PAGE = 4096, MOST_WAITERS_CITED = 8 };

static const char *name_of(const Frame *frame) {
  const GoPlace *place = frame->site->reader == &go_table_reader ? frame->site->entry : NULL;
  return place ? place->function.name : "";
}

static const Frame *last_examined(const Stack *stack) {
  return stack_last_within(stack, stack_frame(stack, 0), FRAMES_EXAMINED);
}

static const Frame *find_frame(const Stack *stack, const char *name) {
  for (const Frame *frame = stack_frame(stack, 0); frame < last_examined(stack); frame++)
    if (strcmp(name_of(frame), name) == 0) return frame;
  return NULL;
}

static bool is_in_runtime(const Frame *frame) { return go_is_runtimes(name_of(frame)); }

/* Out to the code that the runtime was working for, or to where a fault interrupted it. */
static const Frame *leave_runtime(const Stack *stack, const Frame *start) {
  for (const Frame *frame = start; frame <= last_examined(stack); frame++)
    if (!is_in_runtime(frame) || frame_was_interrupted(frame)) return frame;
  return start;
}

/* The handler notes a fault in the goroutine, and makes the code seem to call sigpanic. */
static bool read_fault(Go *go, const Stack *stack, RuntimeEnding *ending) {
  GoTable *table = go->table;
  const GoLayout *layout = &table->layout;
  const Frame *frame = ending->frame;
  if (frame->found_by != FOUND_BY_INTERRUPT) return false;
  uint64_t m = go_machine_of(table, stack->thread->tid, frame->sp);
  uint64_t g = go_word(table, m + layout->m_current);
  if (!range_contains(go_stack_of(table, g), frame->sp)) g = go_word(table, m + layout->m_system);
  SignalInfo signal = {(int)process_uint_or_zero(table->process, g + layout->g_signal, 4), true,
                       .code = (int)go_word(table, g + layout->g_code),
                       .address = go_word(table, g + layout->g_address)};
  if (!signal_is_fault(signal.number)) return false;
  ending->signal = signal;
  ending->is_message_plain = true;
  if (frame->site->reader && signal.number == SIGSEGV && signal.code != SI_KERNEL &&
      signal.address < NIL_PAGE) {
    ending->kind = "null-dereference";
    ending->headline = "nil pointer dereference";
  }
  return true;
}

/* How many earlier lines of the same function make the same call. */
static unsigned rank_of(const Go *go, const Frame *frame) {
  const Process *process = go->table->process;
  const GoPlace *place = frame->site->reader ? frame->site->entry : NULL;
  const SourceFrame *own = frame->site->frames;
  uint64_t callee = 0;
  if (!place ||
      process->arch->call_before(process_memory(process), frame->pc, &callee) != CALL_DIRECT)
    return 0;
  g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
  Range code = place->function.range;
  for (uint64_t pc = code.start + go->table->quantum; pc <= code.end; pc += go->table->quantum) {
    uint64_t target = 0;
    if (process->arch->call_before(process_memory(process), pc, &target) != CALL_DIRECT ||
        target != callee)
      continue;
    go_describe(go->table, &place->function, pc - 1, g_array_set_size(frames, 0));
    const SourceFrame *other = &g_array_index(frames, SourceFrame, 0);
    if (other->line < own->line && strcmp(other->function, own->function) == 0)
      g_hash_table_add(lines, GUINT_TO_POINTER(other->line));
  }
  return g_hash_table_size(lines);
}

/* Each panic's record is in the frame of the call that began it. */
static const Frame *frame_holding(const Stack *stack, uint64_t panic) {
  for (const Frame *frame = stack_frame(stack, 0); frame < last_examined(stack); frame++)
    if (range_contains((Range){frame->sp, frame->cfa}, panic) &&
        strcmp(name_of(frame), "runtime.gopanic") == 0)
      return frame;
  return NULL;
}

/* Deferred calls may panic in turn. The first panic is the cause, unless it was recovered and
 * the code that did so went on to an error of its own. */
static uint64_t find_first_panic(Go *go, const Stack *stack, RuntimeEnding *ending) {
  const GoTable *table = go->table;
  const GoLayout *layout = &table->layout;
  uint64_t g = go_goroutine_on(go, stack);
  uint64_t first = 0;
  uint64_t panic = g ? go_word(table, g + layout->g_panic) : 0;
  for (unsigned i = 0; panic && i < MOST_PANICS;
       i++, panic = go_word(table, panic + layout->panic_next)) {
    const Frame *frame = frame_holding(stack, panic);
    if (!frame) continue;
    bool is_recovered = process_uint_or_zero(table->process, panic + layout->panic_recovered, 1);
    if (first && is_recovered && is_in_runtime(ending->frame + 1)) break;
    const SourceFrame *later = first ? leave_runtime(stack, ending->frame)->site->frames : NULL;
    g_autofree char *place = later && later->file ? source_frame_text(later) : NULL;
    if (place)
      g_ptr_array_insert(ending->notes, 0,
                         g_strdup_printf("the deferred call %s %spanicked in turn", place,
                                         is_recovered ? "recovered from it, and " : ""));
    first = panic;
    ending->frame = frame;
  }
  return first;
}

/* The function of the standard library that the program had called, or NULL. */
static const char *library_entry(const Stack *stack, const Frame *start) {
  const char *entry = NULL;
  for (uint32_t number = start->number; number <= last_examined(stack)->number; number++) {
    const SourceFrame *source = position_at(stack, number).source;
    if (source->origin > ORIGIN_TOOLCHAIN) return entry;
    if (source->origin == ORIGIN_TOOLCHAIN && source->file && *source->file != '<')
      entry = source->function;
  }
  return NULL;
}

/* The part of a panic's message that is not data. The caller frees it. */
static char *fixed_words(const char *message, bool is_constant) {
  /* What a type assertion met is data, but the method that it wanted is not. */
  if (g_str_has_prefix(message, "interface conversion:"))
    return g_strconcat("interface conversion", strstr(message, ": missing method"), NULL);
  return g_strndup(message, strcspn(message, is_constant ? "" : "[,0123456789"));
}

static void read_panic(Go *go, const Stack *stack, RuntimeEnding *ending) {
  uint64_t panic = find_first_panic(go, stack, ending);
  bool is_constant = false;
  bool is_runtimes = panic && is_in_runtime(ending->frame + 1);
  if (panic)
    ending->message = go_panic_text(go->table, panic + go->table->layout.panic_value, &is_constant);
  ending->frame = leave_runtime(stack, ending->frame);
  ending->detail = "no deferred call recovered from the panic";
  ending->identity = g_strdup(library_entry(stack, ending->frame));
  if (read_fault(go, stack, ending)) return;
  ending->kind = ending->headline = "panic";
  ending->rank = rank_of(go, ending->frame);
  if (!ending->message || !(is_constant || is_runtimes)) return;
  g_autofree char *entry = ending->identity;
  g_autofree char *words = fixed_words(ending->message, is_constant);
  ending->identity = g_strconcat(words, entry, NULL);
}

/* throw and fatal hand their text to a closure, which is still in their frame. */
static char *thrown_text(const GoTable *table, const Frame *thrower) {
  enum { LONGEST = 1024, LARGEST_FRAME = 256, MOST_CAPTURED = 2 };
  g_autofree char *closure = g_strconcat(name_of(thrower), ".func", NULL);
  for (uint64_t at = thrower->sp; at < MIN(thrower->cfa, thrower->sp + LARGEST_FRAME);
       at += GO_WORD) {
    GoFunction function;
    uint64_t code = go_word(table, at);
    if (!go_function_at(table, code, &function) || function.range.start != code ||
        !g_str_has_prefix(function.name, closure))
      continue;
    for (uint64_t slot = at + GO_WORD; slot <= at + (uint64_t)MOST_CAPTURED * GO_WORD;
         slot += GO_WORD)
      if (go_word(table, slot) && go_word(table, slot + GO_WORD) - 1 < LONGEST)
        return go_string(table, slot);
  }
  return NULL;
}

static bool blame_group(const GoGroup *group, const GArray *threads, RuntimeEnding *ending) {
  for (guint i = 0; group->stack && i < threads->len; i++) {
    if (g_array_index(threads, LogicalThread, i).list.stack != group->stack) continue;
    ending->thread = i;
    ending->frame = stack_frame(group->stack, 0);
    return true;
  }
  return false;
}

/* No thread is to blame, but the main goroutine, or failing that the oldest. */
static void blame_waiters(const Go *go, const GArray *threads, RuntimeEnding *ending) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  const GoGroup *oldest = NULL;
  FOR_EACH_POINTER (const GoGroup, group, go->groups) {
    const SourceFrame *place = group->is_runtimes ? NULL : go_group_place(group);
    if (!place || group->is_on_thread) continue;
    if (!oldest || go_group_id(group) < go_group_id(oldest)) oldest = group;
    if (!g_ptr_array_find_with_equal_func(names, place->function, g_str_equal, NULL))
      g_ptr_array_add(names, (void *)place->function);
    g_autofree char *where = source_frame_text(place);
    g_autofree char *more = g_strdup_printf(" and %" G_GUINT64_FORMAT " more", group->count - 1);
    if (ending->notes->len < MOST_WAITERS_CITED)
      g_ptr_array_add(
          ending->notes,
          g_strdup_printf("goroutine %" G_GUINT64_FORMAT "%s: %s in %s", go_group_id(group),
                          group->count > 1 ? more : "", group->state, where));
  }
  if (oldest) blame_group(oldest, threads, ending);
  g_ptr_array_sort(names, text_compare_elements);
  g_ptr_array_add(names, NULL);
  if (oldest) ending->signed_as = g_strjoinv(", ", (char **)names->pdata);
}

static void read_fatal_error(Go *go, const Stack *stack, const GArray *threads,
                             RuntimeEnding *ending) {
  static const struct {
    const char *pattern, *kind, *headline;
  } kinds[] = {
      {"stack overflow", "stack-overflow", "stack overflow"},
      {"all goroutines are asleep*", "deadlock", "deadlock of all goroutines"},
      {"*out of memory*", "out-of-memory", "out of memory"},
      {"*cannot allocate memory*", "out-of-memory", "out of memory"},
      {"*", "abort", "fatal error"},
  };
  const Frame *thrower = ending->frame + 1;
  ending->message = thrown_text(go->table, thrower);
  ending->frame = leave_runtime(stack, MIN(thrower + 1, last_examined(stack)));
  ending->detail = "the Go runtime ended the program";
  if (read_fault(go, stack, ending)) return;
  size_t i = 0;
  while (!g_pattern_match_simple(kinds[i].pattern, ending->message ? ending->message : "")) i++;
  ending->kind = kinds[i].kind;
  ending->headline = kinds[i].headline;
  ending->is_message_plain = i + 1 < G_N_ELEMENTS(kinds);
  if (!ending->is_message_plain) ending->identity = g_strdup(ending->message);
  if (strcmp(ending->kind, "deadlock") == 0) blame_waiters(go, threads, ending);
}

/* A signal that cannot become a panic ends the program from its handler, which first sends SIGQUIT
 * to each other thread so that it prints its stack. */
static bool find_fatal_signal(const Go *go, RuntimeEnding *ending) {
  const Core *core = go->table->process->core;
  for (guint i = 0; core->signal.number == SIGABRT && i < go->stacks->len; i++) {
    const Stack *stack = go->stacks->pdata[i];
    const Frame *frame = find_frame(stack, "runtime.sighandler");
    while (frame && frame < last_examined(stack) && !frame->is_signal_stub) frame++;
    if (!frame || frame == last_examined(stack)) continue;
    SignalInfo signal = signal_info_in_frame(core, frame->sp);
    bool is_relayed = signal.number == SIGQUIT && signal.sender == core->pid;
    if (!signal_dumps_core(signal.number) || (is_relayed && ending->frame)) continue;
    ending->thread = i;
    ending->frame = frame + 1;
    ending->signal = signal;
    if (!is_relayed) break;
  }
  return ending->frame;
}

bool go_find_ending(void *state, const GArray *threads, RuntimeEnding *ending) {
  Go *go = state;
  for (guint i = 0; i < go->stacks->len; i++) {
    const Stack *stack = go->stacks->pdata[i];
    ending->thread = i;
    if ((ending->frame = find_frame(stack, "runtime.fatalthrow")))
      read_fatal_error(go, stack, threads, ending);
    else if ((ending->frame = find_frame(stack, "runtime.fatalpanic")))
      read_panic(go, stack, ending);
    if (ending->frame) return true;
  }
  const Core *core = go->table->process->core;
  bool is_signalled = find_fatal_signal(go, ending);
  bool is_from_outside =
      is_signalled ? signal_info_has_sender(&ending->signal) && ending->signal.sender != core->pid
                   : !signal_dumps_core(core->signal.number);
  /* The program's own kill may find any thread too, even one that runs no goroutine. */
  bool is_in_idle_thread =
      is_signalled && signal_info_has_sender(&ending->signal) && ending->signal.code == SI_USER &&
      (ending->signal.number == SIGQUIT || !go_goroutine_on(go, go->stacks->pdata[ending->thread]));
  /* Which thread such a signal finds is chance, so the main goroutine says where the program was.
   */
  if (is_from_outside || is_in_idle_thread)
    FOR_EACH_POINTER (const GoGroup, group, go->groups)
      if (go_group_id(group) == 1 && blame_group(group, threads, ending)) return true;
  return is_signalled;
}
