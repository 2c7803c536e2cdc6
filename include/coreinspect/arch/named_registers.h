/* Every register that a user can name, as gdb spells it. Unwinding needs only the general ones. */
#pragma once

#include "coreinspect/arch/arch.h"

enum { WIDEST_REGISTER = 64 };

typedef enum {
  REGISTER_INTEGER,
  REGISTER_POINTER,
  REGISTER_FLAGS,
  REGISTER_REAL,
  REGISTER_VECTOR, /* with members such as v4_float */
  REGISTER_NEON,   /* with members such as s.f */
} RegisterKind;

/* What a register's `place` counts. */
typedef enum {
  IN_GENERAL, /* the number of a general register, which callers may have too */
  IN_STATUS,  /* bytes into the registers of NT_PRSTATUS */
  IN_VECTORS, /* bytes into the Arch's vector registers */
  IN_NOTE,    /* bytes into `note` */
  IN_XSAVE,   /* the number of an x86 vector or mask register, in `note` */
} RegisterHome;

typedef enum { GROUP_GENERAL, GROUP_FLOAT, GROUP_PART /* or a second name */ } RegisterGroup;

typedef struct {
  char name[12];
  RegisterGroup group;
  RegisterKind kind;
  unsigned size;
  RegisterHome home;
  unsigned place;
  uint32_t note;
  unsigned shift;         /* in bits, of a part of a general register */
  unsigned signal_offset; /* where a signal frame has a register of the status; or 0 */
  bool is_same_in_callers;
  const char *flags; /* the names of its bits from the lowest, with "-" for none */
} NamedRegister;

/* NamedRegister, the general ones first. The caller frees the array. */
GArray *arch_named_registers(const Arch *arch);

/* `area` is the note, or what a signal frame has around its vector registers. */
Absence xsave_read_register(const NamedRegister *named, Bytes area, bool is_of_signal,
                            uint8_t bytes[WIDEST_REGISTER]);
