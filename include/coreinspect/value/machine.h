/* What the CPU and the kernel say of a thread, as values with gdb's names and members. */
#pragma once

#include "coreinspect/arch/named_registers.h"
#include "coreinspect/value/value.h"

/* NamedRegister, for the process's CPU. */
const GArray *inspector_registers(Inspector *inspector);
/* NULL if there is none. */
const NamedRegister *inspector_find_register(Inspector *inspector, const char *name);

/* As the position's frame has it. A caller has only those that its callees must keep. */
Value value_of_register(Inspector *inspector, Position position, const NamedRegister *named);

/* The siginfo_t that the core has for the thread, which may be NULL. */
Value value_of_siginfo(Inspector *inspector, const Thread *thread);
