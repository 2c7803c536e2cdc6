/* Whether a function has taken a lock on its way to where it is, by the names of what it calls. */
#include "coreinspect/lang/native/lock_calls.h"

#include "coreinspect/base/each.h"
#include "coreinspect/code/routine.h"

typedef enum { CALL_OTHER, CALL_TAKES, CALL_RELEASES } LockCall;

static bool matches(Inspector *inspector, const char *pattern, const char *name) {
  return g_regex_match(inspector_pattern(inspector, pattern, NULL), name, 0, NULL);
}

static bool is_of_locks(Inspector *inspector, const char *name) {
  return matches(inspector, "Guard|(?i)(?<![bc])lock|acquire", name);
}

static LockCall classify(Inspector *inspector, const Instruction *step) {
  if (step->kind != INSTRUCTION_CALL) return CALL_OTHER;
  CodeReader *code = inspector_code(inspector);
  const char *name = code_symbol_name(code, code_destination(code, step));
  if (!is_of_locks(inspector, name) || matches(inspector, "init|destroy", name)) return CALL_OTHER;
  /* The last is how a C++ destructor is mangled. */
  return matches(inspector, "(?i)unlock|release|drop|wake|D[12]Ev$", name) ? CALL_RELEASES
                                                                           : CALL_TAKES;
}

static bool is_release(const Instruction *step, void *inspector) {
  return classify(inspector, step) == CALL_RELEASES;
}

bool frame_has_locked(Inspector *inspector, const Frame *frame, Releases releases) {
  const char *name = site_outermost(frame->site)->function;
  if (frame_is_of_libc(frame) ||
      (name && g_str_has_prefix(name, "std::") && is_of_locks(inspector, name)))
    return false;
  CodeReader *code = inspector_code(inspector);
  const Routine *routine = routine_of(code, frame->site);
  const Instruction *here = routine ? routine_instruction_at(routine, frame->site->address) : NULL;
  if (!here) return false;
  FOR_EACH_ELEMENT (const Instruction, step, routine->instructions)
    if (step != here && classify(inspector, step) == CALL_TAKES &&
        routine_has_way(code, routine, step, here, releases == RELEASES_COUNT ? is_release : NULL,
                        inspector))
      return true;
  return false;
}
