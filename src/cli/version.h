#pragma once

#include <stdbool.h>

/* The version, that of libdw, and which optional parts were built. False if writing fails. */
bool print_version(void);
