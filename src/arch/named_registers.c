#include "coreinspect/arch/named_registers.h"

#include <elf.h>

/* Registers that lie `stride` apart: those in `names`, or `count` that are numbered from `first`.
 */
typedef struct {
  const char *names;
  unsigned first, count, stride;
  NamedRegister model;
} Family;

#define ONE(name) name, 0, 0, 0
#define EACH(names, stride) names, 0, 0, stride
#define MODEL(...) .model = {"", __VA_ARGS__}
#define PART(size, from, ...) \
  MODEL(GROUP_PART, REGISTER_INTEGER, size, IN_GENERAL, .place = (from), __VA_ARGS__)
#define STATUS(kind, size, at, ...) \
  MODEL(GROUP_GENERAL, kind, size, IN_STATUS, .place = (at), __VA_ARGS__)
#define NOTE(group, kind, size, type, at) MODEL(group, kind, size, IN_NOTE, at, .note = (type))
#define XSAVE(group, kind, size, from) \
  MODEL(group, kind, size, IN_XSAVE, from, .note = NT_X86_XSTATE)
#define EFLAGS "CF - PF - AF - ZF SF TF IF DF OF - - NT - RF VM AC VIF VIP ID"
#define MXCSR "IE DE ZE OE UE PE DAZ IM DM ZM OM UM PM - - FZ"
#define NZCV "- - - - - - - - - - - - - - - - - - - - - - - - - - - - V C Z N"

static const Family x86_64[] = {
    {ONE("eflags"), STATUS(REGISTER_FLAGS, 4, 144, .signal_offset = 176, .flags = EFLAGS)},
    {EACH("cs ss", 24), STATUS(REGISTER_INTEGER, 4, 136, .is_same_in_callers = true)},
    {EACH("ds es fs gs", 8), STATUS(REGISTER_INTEGER, 4, 184, .is_same_in_callers = true)},
    {EACH("fs_base gs_base", 8), STATUS(REGISTER_INTEGER, 8, 168, .is_same_in_callers = true)},
    {ONE("orig_rax"), MODEL(GROUP_PART, REGISTER_INTEGER, 8, IN_STATUS, .place = 120)},
    {EACH("eax edx ecx ebx esi edi ebp esp r8d r9d r10d r11d r12d r13d r14d r15d", 1), PART(4, 0)},
    {EACH("ax dx cx bx si di bp - r8w r9w r10w r11w r12w r13w r14w r15w", 1), PART(2, 0)},
    {EACH("al dl cl bl sil dil bpl spl r8l r9l r10l r11l r12l r13l r14l r15l", 1), PART(1, 0)},
    {EACH("r8b r9b r10b r11b r12b r13b r14b r15b", 1), PART(1, 8)},
    {EACH("ah dh ch bh", 1), PART(1, 0, .shift = 8)},
    {"st", 0, 8, 16, NOTE(GROUP_FLOAT, REGISTER_REAL, 16, NT_FPREGSET, 32)},
    {ONE("mxcsr"), MODEL(GROUP_FLOAT, REGISTER_FLAGS, 4, IN_NOTE, 24, NT_FPREGSET, .flags = MXCSR)},
    {"xmm", 0, 16, 16, MODEL(GROUP_FLOAT, REGISTER_VECTOR, 16, .home = IN_VECTORS)},
    {"xmm", 16, 16, 1, XSAVE(GROUP_PART, REGISTER_VECTOR, 16, 16)},
    {"ymm", 0, 32, 1, XSAVE(GROUP_PART, REGISTER_VECTOR, 32, 0)},
    {"zmm", 0, 32, 1, XSAVE(GROUP_PART, REGISTER_VECTOR, 64, 0)},
    {"k", 0, 8, 1, XSAVE(GROUP_PART, REGISTER_INTEGER, 8, 0)},
    {0},
};

static const Family x86_32[] = {
    {ONE("eflags"), STATUS(REGISTER_FLAGS, 4, 56, .flags = EFLAGS)},
    {EACH("cs ss", 12), STATUS(REGISTER_INTEGER, 4, 52, .is_same_in_callers = true)},
    {EACH("ds es fs gs", 4), STATUS(REGISTER_INTEGER, 4, 28, .is_same_in_callers = true)},
    {EACH("ax cx dx bx - bp si di", 1), PART(2, 0)},
    {EACH("al cl dl bl", 1), PART(1, 0)},
    {EACH("ah ch dh bh", 1), PART(1, 0, .shift = 8)},
    {"st", 0, 8, 10, NOTE(GROUP_FLOAT, REGISTER_REAL, 12, NT_FPREGSET, 28)},
    {"xmm", 0, 8, 1, XSAVE(GROUP_FLOAT, REGISTER_VECTOR, 16, 0)},
    {"ymm", 0, 8, 1, XSAVE(GROUP_PART, REGISTER_VECTOR, 32, 0)},
    {0},
};

static const Family aarch64[] = {
    {ONE("cpsr"), STATUS(REGISTER_FLAGS, 4, 264, .signal_offset = 576, .flags = NZCV)},
    {ONE("lr"), PART(8, 30)},
    {"w", 0, 31, 1, PART(4, 0)},
    {"v", 0, 32, 16, MODEL(GROUP_FLOAT, REGISTER_NEON, 16, .home = IN_VECTORS)},
    {"q", 0, 32, 16, MODEL(GROUP_PART, REGISTER_INTEGER, 16, .home = IN_VECTORS)},
    {"d", 0, 32, 16, MODEL(GROUP_PART, REGISTER_REAL, 8, .home = IN_VECTORS)},
    {"s", 0, 32, 16, MODEL(GROUP_PART, REGISTER_REAL, 4, .home = IN_VECTORS)},
    {EACH("fpsr fpcr", 4), NOTE(GROUP_FLOAT, REGISTER_INTEGER, 4, NT_FPREGSET, 512)},
    {0},
};

static const Family arm[] = {
    {"r", 13, 3, 1, PART(4, 13)},
    {"d", 0, 32, 8, NOTE(GROUP_FLOAT, REGISTER_REAL, 8, NT_ARM_VFP, 0)},
    {"s", 0, 32, 4, NOTE(GROUP_PART, REGISTER_REAL, 4, NT_ARM_VFP, 0)},
    {"q", 0, 16, 16, NOTE(GROUP_PART, REGISTER_VECTOR, 16, NT_ARM_VFP, 0)},
    {ONE("fpscr"), NOTE(GROUP_FLOAT, REGISTER_INTEGER, 4, NT_ARM_VFP, 256)},
    {0},
};

static const Family ppc64le[] = {
    {ONE("msr"), STATUS(REGISTER_INTEGER, 8, 264)},
    {EACH("xer cr", 8), STATUS(REGISTER_INTEGER, 4, 296)},
    {"f", 0, 32, 8, NOTE(GROUP_FLOAT, REGISTER_REAL, 8, NT_FPREGSET, 0)},
    {"vr", 0, 32, 16, NOTE(GROUP_FLOAT, REGISTER_VECTOR, 16, NT_PPC_VMX, 0)},
    {0},
};

static const Family riscv64[] = {
    {"x", 1, 31, 1, PART(8, 1)},
    {"f", 0, 32, 8, NOTE(GROUP_FLOAT, REGISTER_REAL, 8, NT_FPREGSET, 0)},
    {"fa", 0, 8, 8, NOTE(GROUP_PART, REGISTER_REAL, 8, NT_FPREGSET, 80)},
    {0},
};

static const Family s390x[] = {
    {EACH("pswm pswa", 8), STATUS(REGISTER_INTEGER, 8, 0)},
    {"acr", 0, 16, 4, MODEL(GROUP_PART, REGISTER_INTEGER, 4, IN_STATUS, .place = 144)},
    {0},
};

static const Family *families_of(const Arch *arch) {
  static const Family none = {0};
  switch (arch->machine) {
    case EM_X86_64: return x86_64;
    case EM_386: return x86_32;
    case EM_AARCH64: return aarch64;
    case EM_ARM: return arm;
    case EM_PPC64: return ppc64le;
    case EM_RISCV: return riscv64;
    case EM_S390: return s390x;
    default: return &none;
  }
}

static void add_general(GArray *list, const Arch *arch, const char *name, unsigned number,
                        RegisterGroup group) {
  /* s390x has callee-saved floating-point registers, so the unwinder keeps those too. */
  bool is_real = arch->register_names[number][0] == 'f';
  NamedRegister named = {.group = is_real ? GROUP_FLOAT : group,
                         is_real                                    ? REGISTER_REAL
                         : number == arch->pc || number == arch->sp ? REGISTER_POINTER
                                                                    : REGISTER_INTEGER,
                         arch->platform.word_size,
                         IN_GENERAL,
                         number};
  g_strlcpy(named.name, name, sizeof named.name);
  g_array_append_val(list, named);
}

GArray *arch_named_registers(const Arch *arch) {
  GArray *list = g_array_new(FALSE, FALSE, sizeof(NamedRegister));
  for (unsigned i = 0; i < arch->register_count; i++)
    add_general(list, arch, arch->register_names[i], i, GROUP_GENERAL);
  add_general(list, arch, "pc", arch->pc, GROUP_PART);
  add_general(list, arch, "sp", arch->sp, GROUP_PART);
  add_general(list, arch, "fp", arch->fp, GROUP_PART);
  for (const Family *family = families_of(arch); family->names; family++) {
    g_auto(GStrv) names = g_strsplit(family->names, " ", 0);
    for (unsigned i = 0; family->count ? i < family->count : names[i] != NULL; i++) {
      NamedRegister named = family->model;
      named.place += i * family->stride;
      if (family->count)
        g_snprintf(named.name, sizeof named.name, "%s%u", family->names, family->first + i);
      else
        g_strlcpy(named.name, names[i], sizeof named.name);
      if (*named.name != '-') g_array_append_val(list, named);
    }
  }
  return list;
}
