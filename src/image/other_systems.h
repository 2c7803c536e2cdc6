#pragma once

#include "coreinspect/base/cursor.h"

/* The system that wrote an ELF core of any class and byte order; NULL if it may be Linux. */
const char *other_system_of(Bytes file);
