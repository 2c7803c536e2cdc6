/* From a Go frame to its caller, also where the runtime has changed stacks in between. */
#include "runtime.h"

GoRole go_role_of(const GoFunction *function) {
  static const struct {
    const char *name;
    GoRole role;
  } roles[] = {
      {"runtime.sigtramp", GO_PLAIN},           {"runtime.mcall", GO_OUTERMOST},
      {"runtime.sigpanic", GO_PLANTED},         {"runtime.asyncPreempt", GO_PLANTED},
      {"runtime.systemstack", GO_SYSTEM_STACK}, {"runtime.morestack", GO_MORE_STACK},
      {"runtime.asmcgocall", GO_CALLS_C},       {"runtime.cgocallback", GO_CALLED_BY_C},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
    if (strcmp(function->name, roles[i].name) == 0) return roles[i].role;
  return function->flags & GO_TOP_FRAME   ? GO_OUTERMOST
         : function->flags & GO_WRITES_SP ? GO_MOVES_SP
                                          : GO_PLAIN;
}

/* Go saves no register for its caller but the frame pointer, which C code may need. */
static Absence leave_frame(const GoPlace *place, const Registers *callee, uint64_t sp,
                           TableStep *step, Registers *caller) {
  const Process *process = place->table->process;
  const Arch *arch = process->arch;
  unsigned link = place->table->link_register;
  uint64_t pc = 0;
  if (place->frame_size < 0) return ABSENT_NO_DEBUG_INFO;
  step->cfa = sp + place->frame_size + (link ? 0 : GO_WORD);
  if (link && !place->frame_size) {
    if (!registers_has(callee, link)) return ABSENT_NOT_SAVED;
    pc = callee->value[link];
  } else {
    Absence absence = process_read_word(process, link ? sp : step->cfa - GO_WORD, &pc);
    if (absence) return absence;
  }
  /* A callback seems to be called from a stand-in, whose very start an older Go plants. */
  GoFunction planted;
  if (place->role == GO_CALLED_BY_C && go_function_at(place->table, pc, &planted) &&
      planted.range.start == pc)
    pc += place->table->quantum;
  registers_set(caller, arch->pc, core_code_address(process->core, pc));
  registers_set(caller, arch->sp, step->cfa);
  uint64_t fp = 0;
  if (!place->frame_size && registers_has(callee, arch->fp))
    registers_set(caller, arch->fp, callee->value[arch->fp]);
  else if (place->frame_size && step->tid &&
           !process_read_word(process, (link ? sp : step->cfa - GO_WORD) - GO_WORD, &fp))
    registers_set(caller, arch->fp, fp);
  return PRESENT;
}

/* To plant a call, the signal handler has pushed the link register. */
static Absence leave_planted(const GoPlace *place, const Registers *callee, uint64_t sp,
                             TableStep *step, Registers *caller) {
  const GoTable *table = place->table;
  Absence absence = leave_frame(place, callee, sp, step, caller);
  step->kind = STEP_INTERRUPT;
  if (absence || !table->link_register) return absence;
  registers_set(caller, table->link_register, go_word(table, step->cfa));
  registers_set(caller, table->process->arch->sp, step->cfa + 2UL * GO_WORD);
  return PRESENT;
}

static Absence resume(const GoTable *table, uint64_t pc_at, uint64_t sp_at, Registers *caller) {
  uint64_t pc = 0;
  uint64_t sp = 0;
  Absence absence = process_read_word(table->process, pc_at, &pc);
  if (!absence) absence = process_read_word(table->process, sp_at, &sp);
  registers_set(caller, table->process->arch->pc, pc);
  registers_set(caller, table->process->arch->sp, sp);
  return absence;
}

/* Before it calls C, asmcgocall saves the goroutine and how deep its stack is, since a callback may
 * move that; or, if it was on the system stack already, nil and the stack pointer. */
static uint64_t sp_before_c(const GoTable *table, uint64_t g, uint64_t sp) {
  enum { SLOTS = 8, LARGEST_FRAME = 256 };
  Range stack = go_stack_of(table, g);
  for (uint64_t at = sp; at < sp + (uint64_t)SLOTS * GO_WORD; at += GO_WORD) {
    uint64_t saved_g = go_word(table, table->link_register ? at : at + GO_WORD);
    uint64_t other = go_word(table, table->link_register ? at + GO_WORD : at);
    if (g && saved_g == g && range_contains(stack, stack.end - other)) return stack.end - other;
    if (!saved_g && other > at && other - sp <= LARGEST_FRAME) return other;
  }
  return 0;
}

/* On x86-64 a callback's frame pointer stays on the system stack. A panic may give that part of it
 * up, and the runtime then works there. 0 if the frames of C are lost. */
static uint64_t sp_of_callback(const GoPlace *place, const Registers *callee, uint64_t m) {
  const GoTable *table = place->table;
  unsigned fp = table->process->arch->fp;
  if (table->link_register || !registers_has(callee, fp)) return 0;
  uint64_t sp = callee->value[fp] + GO_WORD - place->frame_size;
  uint64_t system = go_word(table, m + table->layout.m_system);
  uint64_t in_use = go_word(table, system + table->layout.g_sp);
  const Segment *stack = core_segment_at(table->process->core, in_use);
  return sp >= in_use && stack && range_contains(stack->range, sp) ? sp : 0;
}

static Absence leave_stack(const GoPlace *place, const Registers *callee, uint64_t sp,
                           TableStep *step, Registers *caller) {
  GoTable *table = place->table;
  const GoLayout *layout = &table->layout;
  uint64_t m = go_machine_of(table, step->tid, sp);
  uint64_t g = m ? go_word(table, m + layout->m_current) : 0;
  bool is_on_own_stack = !step->tid || range_contains(go_stack_of(table, g), sp);
  step->kind = STEP_SWITCH;
  if (place->role == GO_MOVES_SP && m && go_word(table, m + layout->m_vdso_sp))
    return resume(table, m + layout->m_vdso_pc, m + layout->m_vdso_sp, caller);
  uint64_t in_c =
      place->role == GO_CALLED_BY_C && m && is_on_own_stack ? sp_of_callback(place, callee, m) : 0;
  if (in_c) return leave_frame(place, callee, in_c, step, caller);
  if (is_on_own_stack || place->role == GO_CALLED_BY_C || place->role == GO_MOVES_SP) {
    /* A new thread's first function is called by clone, from nowhere. */
    step->kind = !is_on_own_stack && strcmp(place->function.name, "runtime.clone") == 0
                     ? STEP_OUTERMOST
                     : STEP_RETURN;
    return leave_frame(place, callee, sp, step, caller);
  }
  if (!m) return ABSENT_NOT_DUMPED;
  if (place->role == GO_CALLS_C) {
    uint64_t before = sp_before_c(table, g, sp);
    return before ? leave_frame(place, callee, before, step, caller) : ABSENT_NOT_SAVED;
  }
  if (!g) {
    step->kind = STEP_OUTERMOST;
    return PRESENT;
  }
  if (place->role == GO_SYSTEM_STACK)
    return leave_frame(place, callee, go_word(table, g + layout->g_sp), step, caller);
  if (table->link_register)
    registers_set(caller, table->link_register, go_word(table, g + layout->g_link));
  return resume(table, g + layout->g_pc, g + layout->g_sp, caller);
}

Absence go_step(const void *entry, const Registers *callee, TableStep *step, Registers *caller) {
  const GoPlace *place = entry;
  uint64_t sp = callee->value[place->table->process->arch->sp];
  step->kind = place->role == GO_OUTERMOST ? STEP_OUTERMOST : STEP_RETURN;
  step->cfa = 0;
  switch (place->role) {
    case GO_OUTERMOST: return PRESENT;
    case GO_PLAIN: return leave_frame(place, callee, sp, step, caller);
    case GO_PLANTED: return leave_planted(place, callee, sp, step, caller);
    default: return leave_stack(place, callee, sp, step, caller);
  }
}
