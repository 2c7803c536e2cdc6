/* Capstone, which decodes Arm's instructions and spells those of PowerPC and s390. */
#pragma once

#include "config.h"
#include "decoder.h"

#ifdef HAVE_CAPSTONE

#include <capstone/capstone.h>

#include "coreinspect/base/lazy_library.h"

#define CAPSTONE(X) X(cs_open) X(cs_close) X(cs_option) X(cs_disasm) X(cs_free) X(cs_regs_access)

typedef struct {
  CAPSTONE(LAZY_MEMBER)
  csh handle;
} Capstone;

/* NULL if the library is not to be had. */
Capstone *capstone_open(cs_arch arch, cs_mode mode);
void capstone_close(void *state);

/* Sets the instruction's length and the registers that it writes, and has `describe` do the rest.
 */
bool capstone_decode(const Capstone *capstone, const Code *code, int (*register_number)(unsigned),
                     void (*describe)(const cs_insn *, const Code *, Instruction *),
                     Instruction *instruction);
char *capstone_spell(void *state, const Code *code);

#else

static inline void *capstone_open_nothing(void) { return NULL; }

#endif

/* For a CPU that decodes without Capstone. NULL if it is not to be had. */
char *capstone_spell_once(uint16_t machine, const Code *code);
