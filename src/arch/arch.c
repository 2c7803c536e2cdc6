#include <elf.h>

#include "tables.h"

const Arch *arch_for_machine(uint16_t machine) {
  return machine == arch_x86_64.machine    ? &arch_x86_64
         : machine == arch_aarch64.machine ? &arch_aarch64
                                           : NULL;
}

const char *arch_machine_name(uint16_t machine) {
  switch (machine) {
    case EM_X86_64: return "x86-64";
    case EM_386: return "i386";
    case EM_AARCH64: return "aarch64";
    case EM_ARM: return "32-bit Arm";
    case EM_RISCV: return "RISC-V";
    case EM_PPC:
    case EM_PPC64: return "PowerPC";
    case EM_S390: return "s390";
    case EM_MIPS: return "MIPS";
    case EM_SPARCV9: return "SPARC";
    default: return "an unknown CPU";
  }
}
