/* Arm's unwind table, as its exception handling ABI defines it. An entry is a list of pops. */
#include "cfi_row.h"

enum { WORD = 4, ENTRY_SIZE = 8, CANNOT_UNWIND = 1, SP = 13, LR, PC, FINISH = 0xb0 };

typedef struct {
  uint8_t bytes[3 + UINT8_MAX * WORD];
  size_t size;
} Program;

/* A word whose low 31 bits are a distance from itself. */
static uint64_t follow_word(const Process *process, uint64_t address) {
  return address + sign_extend(process_word_or_zero(process, address), 31);
}

static uint64_t find_entry(const Process *process, const Module *module, uint64_t address) {
  const GElf_Phdr *table = process->arch->has_exidx ? module_header(module, PT_ARM_EXIDX) : NULL;
  uint64_t found = 0;
  for (uint64_t low = 0, high = table && module->file ? table->p_filesz / ENTRY_SIZE : 0;
       low < high;) {
    uint64_t middle = (low + high) / 2;
    uint64_t entry = module->bias + table->p_vaddr + middle * ENTRY_SIZE;
    bool is_before = follow_word(process, entry) <= address;
    if (is_before) found = entry;
    *(is_before ? &low : &high) = middle + is_before;
  }
  return found;
}

static void take_bytes(Program *program, uint64_t word, unsigned count) {
  while (count--) program->bytes[program->size++] = word >> 8 * count;
}

/* The first word is one of three compact forms, or leads to a personality routine. Those of GCC and
 * clang have the list after it. */
static bool read_program(const Process *process, uint64_t at, Program *program) {
  uint64_t word = 0;
  if (process_read_word(process, at, &word) || word == CANNOT_UNWIND) return false;
  if (!(word >> 31) && process_read_word(process, at = follow_word(process, at), &word))
    return false;
  unsigned form = word >> 24;
  bool is_compact = word >> 31;
  if (is_compact ? form > 0x82 : process_read_word(process, at += WORD, &word) != PRESENT)
    return false;
  take_bytes(program, word, form > 0x80 ? 2 : 3);
  for (unsigned more = form == 0x80 ? 0 : word >> (is_compact ? 16 : 24) & 0xff; more; more--) {
    if (process_read_word(process, at += WORD, &word)) return false;
    take_bytes(program, word, WORD);
  }
  return true;
}

/* Until the end, offsets are from the register that the CFA is taken from. */
static bool pop(CfiRow *row, unsigned registers) {
  if (!registers || registers & 1U << SP) return false;
  if (registers & 1U << PC) row->return_register = PC;
  for (unsigned number = 0; number <= PC; number++) {
    if (!(registers & 1U << number)) continue;
    if (row->rule_count == PC) return false;
    row->rules[row->rule_count++] = (Rule){number, .offset = row->cfa_offset};
    row->unchanged &= ~register_bit(number);
    row->cfa_offset += WORD;
  }
  return true;
}

static bool run_operation(CfiRow *row, unsigned first, Cursor *rest) {
  switch (first) {
    case 0x00 ... 0x3f: row->cfa_offset += (first + 1L) * WORD; return true;
    case 0x40 ... 0x7f: row->cfa_offset -= (first - 0x3fL) * WORD; return true;
    case 0x80 ... 0x8f: return pop(row, (first & 0xf) << 12 | cursor_uint(rest, 1) << 4);
    case 0x90 ... 0x9c:
      row->cfa_register = first & 0xf;
      row->cfa_offset = 0;
      return !row->rule_count;
    case 0xa0 ... 0xaf:
      return pop(row, ((2U << (first & 7)) - 1) << 4 | (first & 8 ? 1U << LR : 0));
    case 0xb1: return pop(row, cursor_uint(rest, 1) & 0xf);
    case 0xb2: row->cfa_offset += 0x204 + (int64_t)(uint32_t)cursor_uleb(rest) * WORD; return true;
    /* Floating-point registers. An old way of saving them takes a word more. */
    case 0xb3:
    case 0xc8 ... 0xc9:
      row->cfa_offset +=
          8 * ((int64_t)(cursor_uint(rest, 1) & 0xf) + 1) + (first == 0xb3 ? WORD : 0);
      return true;
    case 0xb8 ... 0xbf:
    case 0xd0 ... 0xd7:
      row->cfa_offset += 8 * ((first & 7) + 1L) + (first < 0xd0 ? WORD : 0);
      return true;
    default: return false;
  }
}

const CfiRow *exidx_row_find(ModuleDebug *debug, uint64_t address) {
  const Process *process = debug->all->process;
  uint64_t entry = find_entry(process, debug->module, address);
  Program program = {.size = 0};
  if (!entry || !read_program(process, entry + WORD, &program)) return NULL;
  CfiRow *row = cfi_row_create(debug);
  row->start = follow_word(process, entry);
  row->is_for_calls = true;
  row->cfa_register = SP;
  row->return_register = LR;
  row->unchanged = process->arch->callee_saved;
  Cursor rest = cursor_over(bytes_of(program.bytes, program.size));
  for (unsigned first = 0; rest.left && (first = cursor_uint(&rest, 1)) != FINISH;)
    if (!run_operation(row, first, &rest) || rest.failed) return NULL;
  for (unsigned i = 0; i < row->rule_count; i++) row->rules[i].offset -= row->cfa_offset;
  return row;
}
