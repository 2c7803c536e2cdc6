/* Which of a CPU's two instruction sets some code is in. */
#include "coreinspect/image/symbols.h"

static CodeMode find_mode(const void *data, uint64_t address) {
  enum { THREADS_ASKED = 8 };
  const Process *process = data;
  const Arch *arch = process->arch;
  Module *module = process_module_at(process, address);
  Symbol symbol;
  if (module && module_symbol_at(module, address, SYMBOL_CODE, &symbol) && symbol.size)
    return ((const GElf_Sym *)symbol.entry)->st_value & 1 ? MODE_SECOND : MODE_FIRST;
  for (guint i = 0; i < MIN(process->core->threads->len, THREADS_ASKED); i++) {
    const uint64_t *values = g_array_index(process->core->threads, Thread, i).cpu.registers.value;
    if (values[arch->pc] == address)
      return values[arch->mode_register] & arch->mode_flag ? MODE_SECOND : MODE_FIRST;
  }
  return MODE_UNKNOWN;
}

Decoder *process_create_decoder(const Process *process) {
  Decoder *decoder = decoder_create(process->arch);
  if (decoder && process->arch->mode_flag) decoder_find_modes_with(decoder, find_mode, process);
  return decoder;
}
