/* Turns libdw's rows into rules that are quick to apply: a stack overflow applies the same few
 * rows a million times. */
#include "cfi_row.h"

static Expression keep_expression(ModuleDebug *debug, const Dwarf_Op *ops, size_t count) {
  return (Expression){.debug = debug,
                      .ops = module_debug_keep(debug, g_memdup2(ops, count * sizeof *ops)),
                      .count = count};
}

static void add_rule(ModuleDebug *debug, CfiRow *row, Dwarf_Frame *frame, unsigned number,
                     int column) {
  const Arch *arch = row->process->arch;
  Dwarf_Op storage[3];
  Dwarf_Op *ops = NULL;
  size_t count = 0;
  if (dwarf_frame_register(frame, column, storage, &ops, &count) != 0) return;
  if (count == 0) {
    /* libdw's defaults are not the ABI's, and it does not tell them from what the CFI states. */
    uint64_t bit = register_bit(number);
    if (ops ? bit & arch->misreported_by_libdw : bit & arch->callee_saved) row->unchanged |= bit;
    if (number == row->return_register) row->is_outermost = ops;
    return;
  }
  bool starts_at_cfa = count == 2 && ops[0].atom == DW_OP_call_frame_cfa;
  if (number == arch->sp && starts_at_cfa && ops[1].atom == DW_OP_stack_value) return;
  Rule *rule = &row->rules[row->rule_count++];
  rule->target = number;
  if (starts_at_cfa && ops[1].atom == DW_OP_plus_uconst)
    rule->offset = (int64_t)ops[1].number;
  else if (count == 1 && ops->atom == DW_OP_regx)
    *rule = (Rule){number, (int64_t)ops->number, .is_in_register = true};
  else
    rule->expression = keep_expression(debug, ops, count);
}

CfiRow *cfi_row_create(ModuleDebug *debug) {
  const Process *process = debug->all->process;
  CfiRow *row = module_debug_keep(
      debug, g_malloc0(sizeof *row + process->arch->register_count * sizeof(Rule)));
  row->process = process;
  return row;
}

static const CfiRow *compile_row(ModuleDebug *debug, Dwarf_Frame *frame) {
  const Arch *arch = debug->all->process->arch;
  unsigned register_count = arch->own_numbers ? arch->own_numbers : arch->register_count;
  CfiRow *row = cfi_row_create(debug);
  Dwarf_Addr end = 0;
  int column = dwarf_frame_info(frame, &row->start, &end, &row->is_signal_frame);
  /* PowerPC's link register has a number far above the others. */
  row->return_register = arch->link >= register_count ? arch->link : (unsigned)column;
  row->start += debug->module->bias;
  Dwarf_Op *ops = NULL;
  size_t count = 0;
  if (row->return_register >= arch->register_count || dwarf_frame_cfa(frame, &ops, &count) != 0 ||
      !count)
    return NULL;
  if (count == 1 && ops->atom == DW_OP_bregx) {
    row->cfa_register = MIN(ops->number, UINT_MAX);
    row->cfa_offset = (int64_t)ops->number2;
  } else {
    row->cfa_expression = keep_expression(debug, ops, count);
  }
  for (unsigned number = 0; number < register_count; number++)
    add_rule(debug, row, frame, number, (int)number);
  if (row->return_register >= register_count)
    add_rule(debug, row, frame, row->return_register, column);
  return row;
}

static const CfiRow *row_in(ModuleDebug *debug, Dwarf_CFI *table, uint64_t address) {
  g_autofree Dwarf_Frame *frame = NULL;
  if (!table || dwarf_cfi_addrframe(table, address - debug->module->bias, &frame) != 0) return NULL;
  return compile_row(debug, frame);
}

const CfiRow *cfi_row_find(ModuleDebug *debug, uint64_t address) {
  debug->module->is_worth_fetching = true;
  if (debug->module->search->debug_use == USE_NO_LIBDW) return NULL;
  if (!debug->eh_frame_sought && debug->module->file)
    debug->eh_frame = dwarf_getcfi_elf(debug->module->file->elf);
  debug->eh_frame_sought = true;
  const CfiRow *row = row_in(debug, debug->eh_frame, address);
  if (row) return row;
  ElfFile *own = debug->module->file;
  if (own && !debug->eh_frame_checked)
    elf_file_has_hole(own, section_bytes(elf_file_section(own, ".eh_frame")));
  debug->eh_frame_checked = true;
  ElfFile *file = module_debug_file(debug->module);
  if (file && elf_file_section(file, ".debug_frame") && module_debug_open(debug))
    row = row_in(debug, dwarf_getcfi(debug->main.dwarf), address);
  return row ? row : exidx_row_find(debug, address);
}

bool cfi_row_is_signal_frame(const CfiRow *row) { return row->is_signal_frame; }
bool cfi_row_is_outermost(const CfiRow *row) { return row->is_outermost; }
bool cfi_row_is_for_calls(const CfiRow *row) { return row->is_for_calls; }
uint64_t cfi_row_start(const CfiRow *row) { return row->start; }

Absence cfi_row_frame_address(const CfiRow *row, const Registers *registers, uint64_t *cfa) {
  if (row->cfa_expression.count) {
    FrameContext context = {.process = row->process, .registers = registers};
    return expression_compute(&row->cfa_expression, &context, cfa);
  }
  if (!registers_has(registers, row->cfa_register)) return ABSENT_NOT_SAVED;
  *cfa = registers->value[row->cfa_register] + row->cfa_offset;
  return PRESENT;
}

bool cfi_row_find_stack_pointer(const CfiRow *row, Registers *registers) {
  const Arch *arch = row->process->arch;
  for (const Rule *rule = row->rules; rule < row->rules + row->rule_count; rule++) {
    if (rule->target != arch->fp || rule->expression.count || rule->is_in_register ||
        !registers_has(registers, arch->fp))
      continue;
    if (row->cfa_register == arch->sp)
      registers->value[arch->sp] = registers->value[arch->fp] - rule->offset - row->cfa_offset;
    return true;
  }
  return false;
}

static Absence apply_rule(const CfiRow *row, const Rule *rule, const Registers *callee,
                          uint64_t cfa, uint64_t *value) {
  if (rule->is_in_register) {
    if (!registers_has(callee, rule->offset)) return ABSENT_NOT_SAVED;
    *value = callee->value[rule->offset];
    return PRESENT;
  }
  if (!rule->expression.count) return process_read_word(row->process, cfa + rule->offset, value);
  FrameContext context = {.process = row->process, .registers = callee, .cfa = cfa};
  return expression_load(&rule->expression, &context, value);
}

Absence cfi_row_step(const CfiRow *row, const Registers *callee, uint64_t cfa, Registers *caller) {
  const Arch *arch = row->process->arch;
  caller->known = callee->known & row->unchanged;
  for (uint64_t left = caller->known; left; left &= left - 1)
    caller->value[__builtin_ctzll(left)] = callee->value[__builtin_ctzll(left)];
  registers_set(caller, arch->sp, cfa - arch->cfa_bias);
  for (const Rule *rule = row->rules; rule < row->rules + row->rule_count; rule++) {
    uint64_t value = 0;
    Absence absence = apply_rule(row, rule, callee, cfa, &value);
    if (!absence)
      registers_set(caller, rule->target, value);
    else if (rule->target == row->return_register ||
             (rule->target == arch->sp && !rule->is_in_register))
      return absence;
  }
  if (!registers_has(caller, row->return_register)) return ABSENT_NOT_SAVED;
  registers_set(caller, arch->pc,
                core_code_address(row->process->core, caller->value[row->return_register]));
  return PRESENT;
}

bool debug_info_is_cold_part(DebugInfo *info, uint64_t entry) {
  const Arch *arch = debug_info_process(info)->arch;
  const CfiRow *row = debug_info_site(info, entry)->row;
  Registers registers = {0};
  registers_set(&registers, arch->sp, 0);
  uint64_t cfa = 0;
  return row && !row->is_for_calls &&
         (cfi_row_frame_address(row, &registers, &cfa) ||
          cfa - arch->cfa_bias != (arch->has_link_register ? 0 : arch->platform.word_size));
}
