/* Tests the files that have no build-id against the stacks. What ran explains each fault, and has
 * before each return address a call that leads to the next frame. */
#include "coreinspect/unwind/file_check.h"

#include <signal.h>

#include "call_paths.h"
#include "coreinspect/image/symbols.h"
#include "walk.h"

enum {
  FRAMES_CHECKED = 1024,
  LONGEST_SWEEP = 64 << 10,
  LONGEST_INSTRUCTION = 15,
  WIDEST_PADDING = 16
};

typedef struct {
  Module *suspects[2]; /* either may be NULL */
  const char *reason;
} Doubt;

typedef struct {
  const Process *process;
  Unwinder unwinder;
  GHashTable *seen;        /* pairs of addresses that were checked */
  unsigned *confirmations; /* by Module.index */
  Doubt doubt;
} Check;

static Module *if_unverified(Module *module) {
  /* Go makes up return addresses, and its own build-id was compared with the first page. */
  return module && module->status == FILE_UNVERIFIED &&
                 !elf_file_section(module->file, ".note.go.buildid")
             ? module
             : NULL;
}

/* A doubt about one module is worth more than one about either of two. */
static bool doubt(Check *check, Module *one, Module *other, const char *reason) {
  Doubt new = {{one ? one : other, one && one != other ? other : NULL}, reason};
  if (new.suspects[0] && (!check->doubt.reason || (check->doubt.suspects[1] && !new.suspects[1])))
    check->doubt = new;
  return false;
}

/* A wild jump or an overwritten return address looks the same as another build. Where the file is
 * at its own path and has not been touched since before the crash, that is what it is. */
static Module *if_changed(const Check *check, Module *module) {
  return module && strcmp(module->file->path, module->path) == 0 &&
                 elf_file_predates(module->file, check->process->core->path)
             ? NULL
             : module;
}

static bool doubt_flow(Check *check, Module *one, Module *other, const char *reason) {
  return doubt(check, if_changed(check, one), if_changed(check, other), reason);
}

static bool confirm(Check *check, const Module *module) {
  if (module && !module->is_generated) check->confirmations[module->index]++;
  return true;
}

static bool decode(const Check *check, uint64_t address, Instruction *instruction) {
  return decoder_decode(check->unwinder.decoder, process_memory(check->process), address,
                        instruction);
}

/* The instruction that ends at `pc` or runs over it, read from the start of its function or, in the
 * padding between two, of the one before. */
static bool sweep_to(const Check *check, Module *module, uint64_t pc, Instruction *last) {
  uint64_t at = 0;
  for (uint64_t back = 1; back <= WIDEST_PADDING && !at; back++)
    at = module_function_range(module, pc - back).start;
  if (!at || pc - at > LONGEST_SWEEP || check->process->arch->has_data_in_code) return false;
  for (; at < pc; at += last->length)
    if (!decode(check, at, last)) return false;
  return true;
}

/* The fault that interrupted the frame, if the core is sure of it. */
static SignalInfo fault_at(const Check *check, const Stack *stack, const Frame *frame) {
  const Core *core = check->process->core;
  if (stack->thread != (const Thread *)(void *)core->threads->data) return (SignalInfo){0};
  /* A handler can send a fault's record again, through a system call. */
  if (frame->found_by == FOUND_BY_CONTEXT)
    return stack->thread->cpu.system_call < 0 ? core->signal : (SignalInfo){0};
  Trap trap = core->arch->read_trap(process_memory(check->process), frame[-1].sp);
  SignalInfo told = signal_info_in_frame(core, frame[-1].sp);
  return trap.has_address && told.address == trap.address && told.number == core->signal.number
             ? told
             : (SignalInfo){0};
}

static bool check_interrupted(Check *check, const Stack *stack, const Frame *frame) {
  Module *module = if_unverified(frame->site->module);
  /* A return to a damaged address may land anywhere. */
  uint64_t popped = process_word_or_zero(check->process, frame->sp - check->process->word_size);
  if (!module || !frame->site->is_executable || popped == frame->pc) return true;
  Instruction instruction = {0};
  /* Code may jump over a prefix, such as lock. */
  if (g_hash_table_add(check->seen, (void *)frame->pc) &&
      module_function_range(module, frame->pc).start != frame->pc &&
      sweep_to(check, module, frame->pc, &instruction) &&
      instruction.address + instruction.length != frame->pc && instruction.address + 1 != frame->pc)
    doubt_flow(check, module, NULL, "a thread stopped in the middle of one of its instructions");
  SignalInfo fault = fault_at(check, stack, frame);
  Registers registers;
  frame_registers(stack, frame, &registers);
  if (signal_info_has_address(&fault) && decode(check, frame->pc, &instruction)) {
    bool is_division =
        fault.number == SIGFPE && fault.code == FPE_INTDIV && fault.address == frame->pc;
    bool is_access = ((fault.number == SIGSEGV && fault.code <= SEGV_ACCERR) ||
                      (fault.number == SIGBUS && fault.code == BUS_ADRERR)) &&
                     !check->process->arch->fault_rounding;
    if (is_division ? instruction.kind != INSTRUCTION_DIVIDE
                    : is_access && fault.address - frame->pc > LONGEST_INSTRUCTION &&
                          !instruction_may_access(&instruction, &registers,
                                                  stack->thread->cpu.thread_pointer, fault.address))
      return doubt(check, module, NULL, "the instruction at the fault cannot have caused it");
    if (is_division || is_access) return confirm(check, module);
  }
  return true;
}

static bool is_padding(const Instruction *instruction) {
  return instruction->kind == INSTRUCTION_TRAP || instruction->kind == INSTRUCTION_PADDING ||
         (instruction->kind == INSTRUCTION_OTHER && !instruction->written &&
          !instruction->memory_count && !instruction->branch_target);
}

/* Coroutines start with a return address that their library pushed: that of a function, or of code
 * that nothing runs into. */
static bool is_planted(const Check *check, Module *module, uint64_t pc) {
  Instruction last;
  Instruction next;
  return module_function_range(module, pc).start == pc || !sweep_to(check, module, pc, &last) ||
         (last.address + last.length == pc &&
          (last.kind == INSTRUCTION_JUMP || last.kind == INSTRUCTION_RETURN || is_padding(&last)) &&
          decode(check, pc, &next) &&
          (next.kind == INSTRUCTION_TRAP ? module_function_range(module, pc).start
                                         : !is_padding(&next)));
}

static bool check_call(Check *check, const Frame *frame) {
  const Site *callee = frame[-1].site;
  Module *own = if_unverified(frame->site->module);
  Module *called = if_unverified(callee->module);
  if ((!own && !called) || frame->is_signal_stub || !frame->site->module ||
      !g_hash_table_add(check->seen, (void *)(frame->pc * 1000003 ^ callee->address)))
    return true;
  uint64_t target = 0;
  CallKind call =
      check->process->arch->call_before(process_memory(check->process), frame->pc, &target);
  if (call == CALL_NONE && own && frame->site->is_executable && !is_planted(check, own, frame->pc))
    return doubt_flow(check, own, called, "a return address follows no call in it");
  if (call == CALL_NONE) return false;
  Range function =
      callee->module ? module_function_range(callee->module, callee->address) : (Range){0};
  if (!function.start) return true;
  Reach reach = call == CALL_DIRECT && target == function.start
                    ? REACH_PROVEN
                    : call_reaches(check->process, check->unwinder.decoder, frame->pc, function);
  if (reach == REACH_PROVEN) return confirm(check, own) && confirm(check, called);
  /* The unwinder enters a cold part with no jump. */
  return reach == REACH_POSSIBLE || debug_info_is_cold_part(check->unwinder.info, function.start) ||
         doubt_flow(check, called, own, "a call does not lead to the function that was running");
}

static bool reports_overrun(const Frame *frame) {
  Module *module = frame->site->module;
  return module &&
         module_function_is_named(module, module_function_range(module, frame->site->address).start,
                                  "__stack_chk_fail");
}

static void check_stack(Check *check, const Stack *stack) {
  Doubt before = check->doubt;
  guint sound = 0;
  for (; sound < stack->frames->len; sound++) {
    const Frame *frame = stack_frame(stack, sound);
    if (!(frame_was_interrupted(frame)
              ? check_interrupted(check, stack, frame)
              : frame->found_by != FOUND_BY_CFI || check_call(check, frame)))
      break;
  }
  /* Where the stack is known to be overwritten, it says nothing against the files. */
  if (sound >= 2 && sound < stack->frames->len && reports_overrun(stack_frame(stack, sound - 2)))
    check->doubt = before;
}

static Module *find_contradicted(const Process *process, const char **reason) {
  g_autoptr(DebugInfo) info = debug_info_create(process);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_autofree unsigned *confirmations = g_new0(unsigned, process->modules->len);
  Check check = {process, {.info = info}, seen, confirmations, .doubt.reason = NULL};
  unwinder_decoder(&check.unwinder);
  for (guint i = 0; i < process->core->threads->len; i++) {
    Stack *stack = stack_walk_thread(&check.unwinder, i, FRAMES_CHECKED);
    check_stack(&check, stack);
    stack_destroy(stack);
  }
  unwinder_clear(&check.unwinder);
  Module **suspects = check.doubt.suspects;
  *reason = check.doubt.reason;
  return suspects[suspects[1] &&
                  confirmations[suspects[1]->index] < confirmations[suspects[0]->index]];
}

static bool has_unverified_file(const Process *process) {
  for (guint i = 0; i < process->modules->len; i++)
    if (((const Module *)process->modules->pdata[i])->status == FILE_UNVERIFIED) return true;
  return false;
}

void process_check_files(Process *process) {
  const char *reason = NULL;
  for (Module *module;
       has_unverified_file(process) && (module = find_contradicted(process, &reason));)
    process_refuse_file(process, module->file, reason);
}
