#pragma once

#include <stdbool.h>
#include <stdint.h>

const char *x86_64_system_call_name(int64_t number);
/* For the CPUs that have the kernel's common table. */
const char *generic_system_call_name(int64_t number);

typedef enum { TABLE_I386, TABLE_ARM, TABLE_PPC64, TABLE_S390X, OLD_TABLES } OldTable;
const char *old_system_call_name(OldTable table, int64_t number);

/* True for the calls that threads are known to sleep in. `name` may be NULL. */
bool system_call_may_block(const char *name);
