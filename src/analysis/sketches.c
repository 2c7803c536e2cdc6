/* A folded report leaves out the C library's frames of idle threads and an interpreter's own
 * frames. To inflate their DWARF can take longer than all else, so their sites are only sketched.
 * That is a guess at what will be shown; where it proves wrong, the analysis starts over. */
#include "sketches.h"

#include "coreinspect/debuginfo/cfi.h"
#include "coreinspect/profile/profile.h"

static bool is_of_interpreter(const Analysis *analysis, const Frame *frame) {
  for (const Language *const *language = analysis_languages(analysis); *language; language++)
    if ((*language)->is_interpreter && frame->site->module &&
        (*language)->is_interpreter(frame->site->module))
      return true;
  return false;
}

static bool has_dwarf(Module *module) {
  ElfFile *file = module_debug_file(module);
  return file && elf_file_section(file, ".debug_info");
}

static const Frame *last_frame(const Stack *stack) {
  return stack_frame(stack, stack->frames->len - 1);
}

/* A thread begins in assembly, which has no inlined calls, and is folded with the other start-up
 * frames. */
static bool is_first_call(const Stack *stack, const Frame *frame) {
  return frame == last_frame(stack) && frame->site->row && cfi_row_is_outermost(frame->site->row) &&
         frame->found_by != FOUND_BY_SCAN;
}

static bool has_programs_frame(const Stack *stack) {
  for (guint i = stack->frames->len; i-- > 0;)
    if (stack_frame(stack, i)->site->module && !frame_is_of_libc(stack_frame(stack, i)))
      return true;
  return false;
}

/* Otherwise the cause may rest on any thread. A user's profile may read any frame. */
static bool may_guess(const Analysis *analysis, const Stack *crashed) {
  const Core *core = analysis->process->core;
  FOR_EACH_POINTER (const Profile, profile, analysis->options->profiles)
    if (!profile_is_built_in(profile)) return false;
  return !analysis->options->only_thread && signal_dumps_core(core->signal.number) &&
         (!signal_info_has_sender(&core->signal) || core->signal.sender == core->pid) &&
         !cause_may_be_in_other_thread(core) && !crashed->thread->cpu.is_blocked &&
         !thread_may_serve_another(crashed);
}

/* The interpreter's frames between the outermost extension and the start-up frames. No number that
 * is shown depends on them, unless the extension has DWARF, in which their calls may lead to a tail
 * call. */
static Range find_interpreters_part(const Analysis *analysis, const Stack *stack) {
  guint end = stack->frames->len - 1;
  while (end && frame_is_of_libc(stack_frame(stack, end - 1))) end--;
  guint start = end;
  while (start && is_of_interpreter(analysis, stack_frame(stack, start - 1))) start--;
  const Frame *callee = start && start < end ? stack_frame(stack, start - 1) : NULL;
  return callee && stack->end == END_OUTERMOST && callee->site->module &&
                 !frame_is_of_libc(callee) && !has_dwarf(callee->site->module)
             ? (Range){start, end}
             : (Range){0, 0};
}

/* With `is_unshown`, marks the sites of the frames that are likely not shown; without, it clears
 * those of the others. */
static void mark_stack(const Analysis *analysis, const Stack *stack, Range hidden, bool is_idle,
                       bool is_unshown) {
  bool is_folded = has_programs_frame(stack);
  const Module *module = NULL;
  bool is_of_runtime = false;
  for (guint i = 0; i < stack->frames->len; i++) {
    const Frame *frame = stack_frame(stack, i);
    Site *site = frame->site;
    if (site->frames || site->is_sketch == is_unshown) continue;
    if (site->module != module)
      is_of_runtime = frame_is_of_libc(frame) || is_of_interpreter(analysis, frame);
    module = site->module;
    bool may_be_unshown = range_contains(hidden, i) || is_idle || is_first_call(stack, frame);
    if (is_unshown == (is_folded && may_be_unshown && is_of_runtime)) site->is_sketch = is_unshown;
  }
}

void sketches_choose(const Analysis *analysis, const GPtrArray *stacks) {
  const Stack *crashed = stacks->pdata[0];
  bool is_guessed = may_guess(analysis, crashed);
  Range hidden = is_guessed ? find_interpreters_part(analysis, crashed) : (Range){0, 0};
  /* A site that one frame needs is described for all. */
  for (int is_unshown = 1; is_unshown >= 0; is_unshown--)
    FOR_EACH_POINTER (const Stack, stack, stacks)
      mark_stack(analysis, stack, stack == crashed ? hidden : (Range){0, 0},
                 is_guessed && stack->thread->cpu.is_blocked && stack->end == END_OUTERMOST,
                 is_unshown);
}

static const Frame *first_sketch(const Stack *stack) {
  FOR_EACH_ELEMENT (const Frame, frame, stack->frames)
    if (frame->site->is_sketch && !is_first_call(stack, frame)) return frame;
  return NULL;
}

/* A sketch may stand for several frames, so no number after it is known. */
static bool shows_sketch(const Cause *cause, const LogicalThread *thread) {
  const Stack *stack = thread->list.stack;
  const Frame *first = stack ? first_sketch(stack) : NULL;
  if (!first) return false;
  if (thread != cause->thread || !thread->is_woven || cause->blamed >= first->number ||
      cause_kind_traits(cause->kind) & SIGNED_BY_RECURSION)
    return true;
  for (uint32_t i = 0; i < frame_list_length(thread->list); i++) {
    LogicalFrame frame = frame_list_at(thread->list, i);
    const Frame *native = frame.position.frame;
    if (!frame.runtime && native >= first && !(frame.roles & ROLE_REPLACED) &&
        !is_first_call(stack, native) && (native->site->is_sketch || !frame_is_of_libc(native)))
      return true;
  }
  return false;
}

bool sketches_suffice(Analysis *analysis) {
  const Cause *cause = analysis_cause(analysis);
  const GArray *listed = analysis_threads(analysis);
  const Outlines *outlines = analysis_outlines(analysis);
  bool rests_on_others = cause->stack != analysis->facts.stacks->pdata[0] ||
                         cause_kind_traits(cause->kind) & SIGNED_BY_WAITERS;
  for (guint i = 0; i < listed->len; i++) {
    const LogicalThread *thread = g_array_index(listed, ListedThread, i).thread;
    if ((rests_on_others || outlines->of_thread[i] == NO_OUTLINE) && shows_sketch(cause, thread))
      return false;
  }
  FOR_EACH_ELEMENT (const Outline, outline, outlines->all)
    FOR_EACH_ELEMENT (const OutlineFrame, each, outline->frames)
      if (!each->frame.runtime && each->frame.position.frame->site->is_sketch) return false;
  return true;
}
