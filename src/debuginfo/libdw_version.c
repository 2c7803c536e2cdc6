#include "coreinspect/debuginfo/libdw_version.h"

#include <elfutils/libdwfl.h>

const char *libdw_version(void) { return dwfl_version(NULL); }
