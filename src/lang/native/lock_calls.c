/* Calls are known by their names. The code seldom shows which lock one is for, so any release is
 * taken to be that of the lock in question. */
#include "coreinspect/lang/native/lock_calls.h"

#include "coreinspect/base/each.h"
#include "coreinspect/code/arguments.h"

struct LockCalls {
  Inspector *inspector;
  CodeReader *code;
  GHashTable *taken; /* GArray, by Site */
};

typedef enum { CALL_OTHER, CALL_TAKES, CALL_RELEASES } LockCall;

LockCalls *lock_calls_create(Inspector *inspector) {
  LockCalls calls = {inspector, inspector_code(inspector),
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
  return g_memdup2(&calls, sizeof calls);
}

void lock_calls_destroy(LockCalls *calls) {
  g_hash_table_unref(calls->taken);
  g_free(calls);
}

static bool matches(const LockCalls *calls, const char *pattern, const char *name) {
  return g_regex_match(inspector_pattern(calls->inspector, pattern, NULL), name, 0, NULL);
}

static bool is_of_locks(const LockCalls *calls, const char *name) {
  return matches(calls, "Guard|(?i)(?<![bc])lock|acquire|3mem4drop|5Mutex4wake", name);
}

/* The names are mangled: D1Ev ends that of a C++ destructor. */
static LockCall classify(const LockCalls *calls, const Instruction *step) {
  if (step->kind != INSTRUCTION_CALL) return CALL_OTHER;
  const char *name = code_symbol_name(calls->code, code_destination(calls->code, step));
  if (!is_of_locks(calls, name) ||
      matches(calls, "init|destroy|attr|3new|7default|5deref|9deref_mut", name))
    return CALL_OTHER;
  return matches(calls, "(?i)unlock|release|drop|wake|D[12]Ev$", name) ? CALL_RELEASES : CALL_TAKES;
}

static bool starts_release(const LockCalls *calls, uint64_t address) {
  enum { LONGEST_SETUP = 6 };
  Instruction step;
  for (int i = 0; i < LONGEST_SETUP && code_decode(calls->code, address, &step); i++) {
    if (step.kind == INSTRUCTION_CALL) return classify(calls, &step) == CALL_RELEASES;
    if (step.branch_target || step.kind == INSTRUCTION_JUMP || step.kind == INSTRUCTION_RETURN)
      break;
    address += step.length;
  }
  return false;
}

/* An inlined release makes its call only if a thread must be woken. */
static bool is_release(const Instruction *step, void *calls) {
  return step->branch_target && step->kind != INSTRUCTION_JUMP
             ? starts_release(calls, step->branch_target) ||
                   starts_release(calls, step->address + step->length)
             : classify(calls, step) == CALL_RELEASES;
}

static uint64_t constant_argument(const LockCalls *calls, const Routine *routine,
                                  const Instruction *call) {
  g_autoptr(GArray) traces = traces_to(calls->code, routine, call, &(Registers){0}, 0);
  uint64_t agreed = 0;
  FOR_EACH_ELEMENT (const Trace, trace, traces) {
    uint64_t address = 0;
    if (!trace_argument(trace, 0, 0, &address) || (agreed && agreed != address)) return 0;
    agreed = address;
  }
  return agreed;
}

static bool is_part_of_lock(const LockCalls *calls, const Frame *frame) {
  const char *name = site_outermost(frame->site)->function;
  return frame_is_of_libc(frame) ||
         (name && matches(calls, "^<?std::", name) && is_of_locks(calls, name));
}

const GArray *locks_taken_by(LockCalls *calls, const Frame *frame) {
  GArray *taken = g_hash_table_lookup(calls->taken, frame->site);
  if (taken) return taken;
  taken = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  g_hash_table_insert(calls->taken, (void *)frame->site, taken);
  const Routine *routine =
      is_part_of_lock(calls, frame) ? NULL : routine_of(calls->code, frame->site);
  const Instruction *here = routine ? routine_instruction_at(routine, frame->site->address) : NULL;
  if (!here) return taken;
  FOR_EACH_ELEMENT (const Instruction, step, routine->instructions) {
    if (step == here || classify(calls, step) != CALL_TAKES ||
        !routine_has_way(calls->code, routine, step, here, is_release, calls))
      continue;
    uint64_t address = constant_argument(calls, routine, step);
    g_array_append_val(taken, address);
  }
  return taken;
}
