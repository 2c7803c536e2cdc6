#pragma once

#include <stdint.h>

const char *x86_64_system_call_name(int64_t number);
/* For the CPUs that have the kernel's common table. */
const char *generic_system_call_name(int64_t number);
