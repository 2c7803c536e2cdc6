#include "walk.h"

#include "coreinspect/debuginfo/cfi.h"
#include "coreinspect/debuginfo/own_tables.h"
#include "coreinspect/image/symbols.h"
#include "without_cfi.h"

/* Signals and coroutines move to other stacks, which may lie lower; a cycle must still end. */
enum { MAX_STACK_SWITCHES = 4096 };

typedef struct {
  Stack *stack;
  Unwinder *unwinder;
  const Process *process;
  const Registers *registers;
  FoundBy found_by;
  unsigned switches;
  Range code; /* the last segment that a return address led to, as most of the next will */
  TableStep step;
} Walk;

Decoder *unwinder_decoder(Unwinder *unwinder) {
  if (!unwinder->decoder)
    unwinder->decoder = process_create_decoder(debug_info_process(unwinder->info));
  return unwinder->decoder;
}

void unwinder_clear(Unwinder *unwinder) {
  decoder_destroy(unwinder->decoder);
  g_clear_pointer(&unwinder->paths, g_hash_table_unref);
}

static bool end_walk(Walk *walk, StackEnd end) {
  walk->stack->end = end;
  return false;
}

static StackEnd end_for_absence(Absence absence) {
  switch (absence) {
    case ABSENT_TRUNCATED: return END_TRUNCATED;
    case ABSENT_LEFT_OUT:
    case ABSENT_NOT_DUMPED: return END_NOT_DUMPED;
    case ABSENT_UNMAPPED: return END_BAD_STACK_POINTER;
    case ABSENT_FILE_MISSING: return END_FILE_MISSING;
    case ABSENT_WRONG_BUILD: return END_WRONG_BUILD;
    default: return END_NO_UNWIND_INFO;
  }
}

/* makecontext and its like plant a function's entry as the return address of a stack's first
 * function. No call precedes it, and the byte before it belongs to something else. */
static bool is_planted_return_address(Walk *walk, uint64_t pc) {
  uint64_t target = 0;
  if (walk->process->arch->call_before(process_memory(walk->process), pc, &target) != CALL_NONE)
    return false;
  const Site *entry = debug_info_site(walk->unwinder->info, pc);
  return entry->row && cfi_row_start(entry->row) == pc;
}

/* Some CPUs report a breakpoint at the next instruction, which may be another line's. Its byte may
 * also end any other instruction, so the code is read from a known start. */
static bool follows_breakpoint(Walk *walk, uint64_t pc) {
  const Process *process = walk->process;
  unsigned length = process->arch->breakpoint_advance;
  if (!length || process->core->signal.number != process->arch->breakpoint_signal) return false;
  const CfiRow *row = debug_info_site(walk->unwinder->info, pc - length)->row;
  if (!row || !unwinder_decoder(walk->unwinder)) return false;
  Instruction last = {0};
  for (uint64_t at = cfi_row_start(row); at < pc; at += last.length)
    if (!decoder_decode(walk->unwinder->decoder, process_memory(process), at, &last)) return false;
  return last.kind == INSTRUCTION_TRAP && last.length == length && last.address == pc - length;
}

/* A return address is looked up one byte back, in its call: the call may end its function. */
static Frame make_frame(Walk *walk, bool *is_planted) {
  const Arch *arch = walk->process->arch;
  Frame frame = {
      .pc = walk->registers->value[arch->pc],
      .sp = walk->registers->value[arch->sp],
      .registers = stack_store_registers(walk->stack, walk->registers),
      .found_by = walk->found_by,
  };
  bool is_after = !frame_was_interrupted(&frame) || follows_breakpoint(walk, frame.pc);
  frame.site = debug_info_frame_site(walk->unwinder->info, frame.pc - is_after);
  const CfiRow *row = frame.site->row;
  frame.is_signal_stub = (row && cfi_row_is_signal_frame(row)) ||
                         (!(row && arch->has_marked_signal_stubs) &&
                          arch->is_signal_return(process_memory(walk->process), frame.pc));
  *is_planted = !row && !frame.site->reader && !frame.is_signal_stub &&
                !frame_was_interrupted(&frame) && is_planted_return_address(walk, frame.pc);
  if (frame.is_signal_stub || *is_planted)
    frame.site = debug_info_site(walk->unwinder->info, frame.pc);
  return frame;
}

static bool is_program_entry(const Process *process, const Site *site) {
  Symbol symbol;
  return site->module && module_symbol_at(site->module, site->address, SYMBOL_CODE, &symbol) &&
         symbol.address == core_auxv(process->core, AT_ENTRY);
}

/* True if the frame is in the function, or in nameless code at most `reach` bytes after it. */
static bool is_in_function(const Frame *frame, const char *name, uint64_t reach) {
  Symbol symbol;
  const Site *site = frame->site;
  if (site->module && module_symbol_at(site->module, site->address, SYMBOL_CODE, &symbol))
    return module_function_is_named(site->module, symbol.address, name);
  return site->module && module_find_symbol(site->module, name, &symbol) &&
         site->address - symbol.address < symbol.size + reach;
}

/* On some CPUs nothing marks the code that starts the program or a thread, and its registers would
 * lead on to a caller that it never had. */
static bool is_start_without_cfi(const Process *process, const Frame *frame) {
  enum { LONGEST_START = 64 };
  uint64_t entry = core_code_address(process->core, core_auxv(process->core, AT_ENTRY));
  return !process->arch->frame_state && !frame_was_interrupted(frame) &&
         (frame->pc - entry < LONGEST_START || is_in_function(frame, "__clone", LONGEST_START / 2));
}

/* PowerPC's entry clears the return address and the back chain, and jumps to the C library. */
static bool is_start_of_chain(const Process *process, const Frame *frame, uint64_t callers_sp) {
  return process->arch->chain == CHAIN_BACK && !process_word_or_zero(process, callers_sp) &&
         frame->site->module &&
         (module_is_runtime(frame->site->module) || !module_has_symbols(frame->site->module) ||
          is_in_function(frame, "__libc_start_main", 0));
}

/* clone has no CFI around its system call, which is where a thread that has never run still is. */
static bool is_newborn(const Walk *walk, const Frame *frame) {
  const CpuState *cpu = &walk->stack->thread->cpu;
  const char *call = walk->process->arch->system_call_name(cpu->system_call);
  return frame->found_by == FOUND_BY_CONTEXT && call && g_str_has_prefix(call, "clone") &&
         cpu->registers.value[walk->process->arch->result] == 0;
}

static bool end_without_caller(Walk *walk, const Frame *frame) {
  uint64_t word = 0;
  Absence stack = process_read_word(walk->process, frame->sp, &word);
  const Site *site = frame->site;
  if (is_program_entry(walk->process, site) || is_newborn(walk, frame))
    return end_walk(walk, END_OUTERMOST);
  if (stack) return end_walk(walk, end_for_absence(stack));
  if (site->module && site->is_executable)
    return end_walk(walk, end_for_absence(module_absence(site->module)));
  return end_walk(walk, END_NO_UNWIND_INFO);
}

static bool step_by_own_tables(Walk *walk, Frame *frame, Registers *caller) {
  TableStep *step = &walk->step;
  step->tid = walk->stack->thread->tid;
  Absence absence = frame->site->reader->step(frame->site->entry, walk->registers, step, caller);
  if (step->kind == STEP_OUTERMOST) return end_walk(walk, END_OUTERMOST);
  frame->cfa = step->cfa;
  walk->found_by = step->kind == STEP_SWITCH      ? FOUND_BY_SWITCH
                   : step->kind == STEP_INTERRUPT ? FOUND_BY_INTERRUPT
                                                  : FOUND_BY_CFI;
  return !absence || end_walk(walk, end_for_absence(absence));
}

static bool find_caller(Walk *walk, Frame *frame, Registers *caller) {
  if (frame->site->reader && !frame->is_signal_stub) return step_by_own_tables(walk, frame, caller);
  const Process *process = walk->process;
  /* The CFI of a signal stub restores too little on some CPUs. */
  const CfiRow *row =
      frame->is_signal_stub && process->arch->is_signal_return(process_memory(process), frame->pc)
          ? NULL
          : frame->site->row;
  Registers corrected;
  if (row && process->arch->chain == CHAIN_FLOATING &&
      (frame->found_by == FOUND_BY_FRAME_POINTER || frame->found_by == FOUND_BY_SCAN) &&
      !cfi_row_is_outermost(row)) {
    corrected = *walk->registers;
    if (!cfi_row_find_stack_pointer(row, &corrected)) return end_walk(walk, END_NO_UNWIND_INFO);
    frame->sp = corrected.value[process->arch->sp];
  }
  const Registers *own =
      frame->sp == walk->registers->value[process->arch->sp] ? walk->registers : &corrected;
  if (row && cfi_row_is_for_calls(row) && frame_was_interrupted(frame) &&
      step_by_code(process, walk->unwinder, frame, own, caller, &walk->found_by))
    return true;
  walk->found_by = frame->is_signal_stub ? FOUND_BY_SIGNAL : FOUND_BY_CFI;
  if (row) {
    Absence absence = cfi_row_frame_address(row, own, &frame->cfa);
    if (cfi_row_is_outermost(row)) return end_walk(walk, END_OUTERMOST);
    if (!absence) absence = cfi_row_step(row, own, frame->cfa, caller);
    if (absence == ABSENT_NOT_SAVED && process->arch->chain == CHAIN_NONE &&
        step_by_code(process, walk->unwinder, frame, own, caller, &walk->found_by))
      return true;
    return !absence || end_walk(walk, end_for_absence(absence));
  }
  if (is_start_without_cfi(process, frame)) return end_walk(walk, END_OUTERMOST);
  bool found = frame->is_signal_stub
                   ? process->arch->step_over_signal(process_memory(process), frame->sp, caller)
                   : step_without_cfi(process, walk->unwinder, frame, walk->registers, caller,
                                      &walk->found_by);
  return found || end_without_caller(walk, frame);
}

static bool is_code(Walk *walk, uint64_t address) {
  if (range_contains(walk->code, address)) return true;
  const Segment *segment = core_segment_at(walk->process->core, address);
  if (!segment || !(segment->flags & PF_X)) return process_is_executable(walk->process, address);
  walk->code = segment->range;
  return true;
}

static bool is_plausible_caller(Walk *walk, const Frame *frame, const Registers *caller) {
  const Process *process = walk->process;
  uint64_t pc = caller->value[process->arch->pc];
  uint64_t sp = caller->value[process->arch->sp];
  if (!pc && is_start_of_chain(process, frame, sp)) return end_walk(walk, END_OUTERMOST);
  if (!frame->is_signal_stub && !is_code(walk, pc - 1) &&
      !process->arch->is_signal_return(process_memory(process), pc)) {
    walk->stack->bad_return_address = pc;
    return end_walk(walk, END_BAD_RETURN_ADDRESS);
  }
  /* Only an interrupted function can have put nothing on the stack. */
  if (sp > frame->sp || (sp == frame->sp && frame_was_interrupted(frame) && !frame->is_signal_stub))
    return true;
  bool has_switched =
      frame->is_signal_stub || walk->found_by == FOUND_BY_SWITCH ||
      (frame->found_by == FOUND_BY_SWITCH && sp == frame->sp) ||
      core_segment_at(process->core, sp) != core_segment_at(process->core, frame->sp);
  return (has_switched && ++walk->switches <= MAX_STACK_SWITCHES) ||
         end_walk(walk, END_NO_PROGRESS);
}

void stack_walk_from(Stack *stack, Unwinder *unwinder, const Registers *registers, FoundBy found_by,
                     guint limit) {
  Walk walk = {stack, unwinder, stack->process, registers, .found_by = found_by};
  Registers in_turn[2] = {0};
  for (bool has_caller = true; has_caller;) {
    bool is_planted = false;
    Frame frame = make_frame(&walk, &is_planted);
    Registers *caller = &in_turn[stack->frames->len % 2];
    caller->known = 0;
    has_caller = is_planted ? end_walk(&walk, END_OUTERMOST)
                            : find_caller(&walk, &frame, caller) &&
                                  is_plausible_caller(&walk, &frame, caller);
    g_array_append_val(stack->frames, frame);
    if (has_caller && stack->frames->len >= limit) has_caller = end_walk(&walk, END_FRAME_LIMIT);
    walk.registers = caller;
  }
}
