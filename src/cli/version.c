#include "version.h"

#include <stdio.h>

#include "config.h"
#include "coreinspect/debuginfo/libdw_version.h"

bool print_version(void) {
  printf("%s\nlibdw %s\n%s\n", PACKAGE_STRING, libdw_version(), OPTIONAL_FEATURES);
  return fflush(stdout) == 0;
}
