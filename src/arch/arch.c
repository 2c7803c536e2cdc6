#include <elf.h>

#include "coreinspect/arch/arch.h"

#define CPUS(X) X(x86_64) X(aarch64)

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
  bool has_big_endian = false;
  for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
    if (i) g_string_append(list, i + 1 < G_N_ELEMENTS(all) ? ", " : " and ");
    g_string_append(list, arch_machine_name(all[i]->machine));
    has_big_endian |= all[i]->platform.is_big_endian;
  }
  return g_string_free(g_string_prepend(list, has_big_endian ? "" : "little-endian "), FALSE);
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
