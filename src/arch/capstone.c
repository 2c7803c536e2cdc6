#include "capstone.h"

#include <elf.h>

#ifdef HAVE_CAPSTONE

DEFINE_LAZY_LOADER(load_capstone, Capstone, "libcapstone.so." G_STRINGIFY(CS_API_MAJOR), CAPSTONE)

Capstone *capstone_open(cs_arch arch, cs_mode mode) {
  g_autofree Capstone *table = g_new0(Capstone, 1);
  if (!load_capstone(table) || table->cs_open(arch, mode, &table->handle) != CS_ERR_OK) return NULL;
  table->cs_option(table->handle, CS_OPT_DETAIL, CS_OPT_ON);
  return g_steal_pointer(&table);
}

void capstone_close(void *state) {
  g_autofree Capstone *capstone = state;
  capstone->cs_close(&capstone->handle);
}

static cs_insn *disassemble(const Capstone *capstone, const Code *code) {
  cs_insn *decoded = NULL;
  return capstone->cs_disasm(capstone->handle, code->bytes.data, code->bytes.size, code->address, 1,
                             &decoded)
             ? decoded
             : NULL;
}

bool capstone_decode(const Capstone *capstone, const Code *code, int (*register_number)(unsigned),
                     void (*describe)(const cs_insn *, const Code *, Instruction *),
                     Instruction *instruction) {
  cs_insn *decoded = disassemble(capstone, code);
  if (!decoded) return false;
  instruction->length = decoded->size;
  cs_regs read;
  cs_regs written;
  uint8_t read_count = 0;
  uint8_t written_count = 0;
  capstone->cs_regs_access(capstone->handle, decoded, read, &read_count, written, &written_count);
  for (uint8_t i = 0; i < written_count; i++)
    describe_write(instruction, register_number(written[i]));
  describe(decoded, code, instruction);
  capstone->cs_free(decoded, 1);
  return true;
}

char *capstone_spell(void *state, const Code *code) {
  const Capstone *capstone = state;
  cs_insn *decoded = disassemble(capstone, code);
  if (!decoded) return NULL;
  char *text = g_strchomp(g_strjoin(" ", decoded->mnemonic, decoded->op_str, NULL));
  capstone->cs_free(decoded, 1);
  return text;
}

char *capstone_spell_once(uint16_t machine, const Code *code) {
  Capstone *capstone = machine == EM_S390 ? capstone_open(CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN)
                                          : capstone_open(CS_ARCH_PPC, CS_MODE_64);
  if (!capstone) return NULL;
  char *text = capstone_spell(capstone, code);
  capstone_close(capstone);
  return text;
}

#else

char *capstone_spell_once(uint16_t machine G_GNUC_UNUSED, const Code *code G_GNUC_UNUSED) {
  return NULL;
}

#endif
