/* Built twice: as a library that makes a buffer, and with -DHOST as a program that links to no
 * loader, opens that library and unloads it before it aborts. */
#include <dlfcn.h>

#include "session.h"

#ifdef HOST
int main(int argc, char **argv) {
  REQUIRE(argc == 2 && dlopen("libOpenCL.so.1", RTLD_NOW));
  void *library = dlopen(argv[1], RTLD_NOW);
  ((void (*)(void))dlsym(library, "start"))();
  dlclose(library);
  abort();
}
#else
void start(void) { expect(clCreateBuffer(open_context(), 0, 123, NULL, NULL), "buffer", "-"); }
#endif
