#include "coreinspect/image/symbols.h"
#include "state.h"

enum { LONGEST_CALL = 8, LONGEST_STUB = 5, MOST_BYTES_SEARCHED = 128 << 20 };

CodeReader *code_reader_create(DebugInfo *info) {
  CodeReader code = {
      info, debug_info_process(info),
      .routines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)routine_destroy),
      .endings = g_hash_table_new(NULL, NULL)};
  return g_memdup2(&code, sizeof code);
}

void code_reader_destroy(CodeReader *code) {
  decoder_destroy(code->decoder);
  g_hash_table_unref(code->routines);
  g_hash_table_unref(code->endings);
  g_clear_pointer(&code->constants, g_hash_table_unref);
  g_clear_pointer(&code->unlisted, g_array_unref);
  g_free(code);
}

static Absence read_code(const void *source, uint64_t address, void *buffer, size_t size) {
  const CodeReader *code = source;
  if (!range_contains(code->window, address) || size > code->window.end - address)
    return process_read(code->process, address, buffer, size);
  memcpy(buffer, code->window_bytes + (address - code->window.start), size);
  return PRESENT;
}

/* Arm keeps constants among its instructions, after those that load them. They count as padding. */
static bool decode_among_data(CodeReader *code, MemoryReader memory, uint64_t address,
                              Instruction *instruction) {
  if (!code->constants) code->constants = g_hash_table_new(NULL, NULL);
  unsigned size = GPOINTER_TO_UINT(g_hash_table_lookup(code->constants, (void *)address));
  *instruction = (Instruction){address,
                               size,
                               INSTRUCTION_PADDING,
                               .destination = NO_REGISTER,
                               .source = NO_REGISTER,
                               .addend = NO_REGISTER,
                               .stack_register = NO_REGISTER};
  if (!size && !decoder_decode(code->decoder, memory, address, instruction)) return false;
  const MemoryOperand *operand = instruction->memory;
  if (instruction->memory_count && operand->base == NO_REGISTER && operand->index == NO_REGISTER)
    g_hash_table_insert(code->constants, (void *)operand->displacement,
                        GUINT_TO_POINTER(operand->size));
  return true;
}

bool code_decode(CodeReader *code, uint64_t address, Instruction *instruction) {
  if (!range_contains(code->window, address)) {
    if (!process_is_executable(code->process, address) ||
        process_code_is_lost(code->process, address))
      return false;
    uint64_t start = address & -(uint64_t)CODE_WINDOW;
    bool is_whole = !process_read(code->process, start, code->window_bytes, CODE_WINDOW);
    code->window = (Range){start, is_whole ? start + CODE_WINDOW : start};
  }
  if (!code->decoder && !code->lacks_decoder) code->decoder = process_create_decoder(code->process);
  code->lacks_decoder = !code->decoder;
  MemoryReader memory = {code, read_code, code->process->arch->platform};
  return code->process->arch->has_data_in_code
             ? decode_among_data(code, memory, address, instruction)
             : decoder_decode(code->decoder, memory, address, instruction);
}

bool code_lacks_decoder(const CodeReader *code) { return code->lacks_decoder; }

bool code_is_data(const CodeReader *code, uint64_t address) {
  return code->constants && g_hash_table_lookup(code->constants, (void *)address);
}

char *code_spell(CodeReader *code, uint64_t address) {
  return decoder_spell(code->decoder, process_memory(code->process), address);
}

bool code_call_of(CodeReader *code, const Frame *frame, Instruction *call) {
  /* The longest reading that ends at the return address includes any prefix. */
  for (uint64_t length = LONGEST_CALL; length >= 2; length--)
    if (code_decode(code, frame->pc - length, call) && call->length == length &&
        call->kind == INSTRUCTION_CALL)
      return true;
  return false;
}

/* Until its first call, a slot leads back into its own module. */
static uint64_t read_slot(const CodeReader *code, const Instruction *user, const Registers *known) {
  uint64_t slot = 0;
  if (!user->memory_count || !memory_operand_address(user->memory, known, 0, &slot)) return 0;
  uint64_t target = process_word_or_zero(code->process, slot);
  uint64_t bound =
      process_module_at(code->process, target) == process_module_at(code->process, slot)
          ? process_bind_slot(code->process, slot)
          : 0;
  return bound ? bound : target;
}

/* A module whose table is larger than the register reaches may have several. */
uint64_t code_table_pointer(const Process *process, uint64_t address) {
  const Arch *arch = process->arch;
  const Module *module = arch->table_section ? process_module_at(process, address) : NULL;
  if (!module || !module->file) return 0;
  ElfSection *section = elf_file_section(module->file, arch->table_section);
  Bytes table = section_whole(section ? section : elf_file_section(module->file, ".got"));
  if (!table.size || (arch->table_bias && table.size > 2UL * arch->table_bias)) return 0;
  FOR_EACH_HEADER (load, module, PT_LOAD) {
    uint64_t offset = table.data - module->file->bytes.data - load->p_offset;
    if (offset < load->p_filesz) return module->bias + load->p_vaddr + offset + arch->table_bias;
  }
  return 0;
}

/* A stub does nothing but jump to what a slot at a fixed address holds. */
static uint64_t skip_stub(CodeReader *code, uint64_t start) {
  Registers known = {0};
  uint64_t table = code_table_pointer(code->process, start);
  if (table) registers_set(&known, code->process->arch->table_register, table);
  Instruction next = {start, .length = 0};
  for (int i = 0; i < LONGEST_STUB && code_decode(code, next.address + next.length, &next); i++) {
    if (next.kind == INSTRUCTION_JUMP && !next.branch_target) {
      uint64_t target = registers_has(&known, next.source) ? known.value[next.source]
                                                           : read_slot(code, &next, &known);
      return target ? target : start;
    }
    if (next.kind == INSTRUCTION_LOAD && read_slot(code, &next, &known))
      registers_set(&known, next.destination, read_slot(code, &next, &known));
    else if (next.kind == INSTRUCTION_OFFSET && next.source == NO_REGISTER)
      registers_set(&known, next.destination, next.constant);
    else if (next.kind == INSTRUCTION_OFFSET && registers_has(&known, next.source))
      registers_set(&known, next.destination, known.value[next.source] + next.constant);
    else if (next.kind != INSTRUCTION_OFFSET && (next.kind || next.written || next.branch_target))
      break;
  }
  return start;
}

uint64_t code_destination(CodeReader *code, const Instruction *branch) {
  uint64_t target = branch->call_target | branch->branch_target;
  if (!target && branch->source == NO_REGISTER) target = read_slot(code, branch, &(Registers){0});
  return target ? core_code_address(code->process->core, skip_stub(code, target)) : 0;
}

const char *code_symbol_name(const CodeReader *code, uint64_t address) {
  Module *module = process_module_at(code->process, address);
  Symbol symbol;
  return module && module_symbol_at(module, address, SYMBOL_CODE, &symbol) ? symbol.name : "";
}

Range code_function_range(CodeReader *code, uint64_t address) {
  Module *module = process_module_at(code->process, address);
  Range range = module ? module_unwind_range(module, address) : (Range){0, 0};
  Symbol symbol;
  if (!range.end && module && module_symbol_at(module, address, SYMBOL_CODE, &symbol) &&
      symbol.size)
    return (Range){symbol.address, symbol.address + symbol.size};
  if (!module || module != code->process->executable || module_header(module, PT_GNU_EH_FRAME))
    return range;
  if (!code->unlisted) code->unlisted = module_unwind_ranges(module);
  const Range *listed = ranges_find(code->unlisted, address);
  return listed ? *listed : range;
}

bool code_find_branch(CodeReader *code, Range targets, BranchFilter accepts, const void *data,
                      Instruction *branch) {
  const Module *module = process_module_at(code->process, targets.start);
  if (!module || !module->file) return false;
  FOR_EACH_HEADER (load, module, PT_LOAD) {
    if (!(load->p_flags & PF_X) || load->p_filesz > MOST_BYTES_SEARCHED) continue;
    Bytes text = bytes_slice(module->file->bytes, load->p_offset, load->p_filesz);
    uint64_t base = module->bias + load->p_vaddr;
    for (size_t at = 0; code->process->arch->find_branch(text, base, targets, &at); at++)
      if (code_decode(code, base + at, branch) && range_contains(targets, branch_operand(branch)) &&
          accepts(branch, data))
        return true;
  }
  return false;
}
