#include <elf.h>

#include "coreinspect/arch/arch.h"

#define CPUS(X) X(x86_64) X(i386) X(aarch64) X(arm) X(riscv64) X(ppc64le) X(s390x)

#define DECLARE(name) extern const Arch arch_##name;
#define LIST(name) &arch_##name,
CPUS(DECLARE)
static const Arch *const all[] = {CPUS(LIST)};

const Arch *arch_find(uint16_t machine, Platform platform) {
  for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
    if (all[i]->machine == machine && platforms_equal(all[i]->platform, platform)) return all[i];
  return NULL;
}

bool arch_has_platform(Platform platform) {
  for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
    if (platforms_equal(all[i]->platform, platform)) return true;
  return false;
}

char *arch_list_supported(void) {
  GString *list = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
    if (i) g_string_append(list, i + 1 < G_N_ELEMENTS(all) ? ", " : " and ");
    g_string_append(list, all[i]->name);
  }
  return g_string_free(list, FALSE);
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
    case EM_LOONGARCH: return "LoongArch";
    case EM_SPARC:
    case EM_SPARCV9: return "SPARC";
    default: return "an unknown CPU";
  }
}
