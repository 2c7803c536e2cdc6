/* tls_alone DIRECTORY: libraries' thread-locals in a program that has no threads, and so may lack
 * libpthread. */
#include <dlfcn.h>
#include <stdlib.h>

#include "expect.h"

void startup_set(int value);

static void *open_and_set(const char *directory, const char *name, int value) {
  char text[4096];
  snprintf(text, sizeof text, "%s/lib%s.so", directory, name);
  void *library = dlopen(text, RTLD_NOW);
  if (!library) exit(1);
  snprintf(text, sizeof text, "%s_set", name);
  if (value) ((void (*)(int))dlsym(library, text))(value);
  return library;
}

int main(int argc, char **argv) {
  const char *directory = argv[argc - 1];
  startup_set(11);
  open_and_set(directory, "opened", 12);
  open_and_set(directory, "surplus", 13);
  dlclose(open_and_set(directory, "closed", 666));
  open_and_set(directory, "successor", 0);
  EXPECT_TEXT("startup_local", "11");
  EXPECT_TEXT("opened_local", "12");
  EXPECT_TEXT("surplus_local", "13");
  /* It has the number of the closed library, whose block is still there. */
  EXPECT_TEXT("successor_local", "<not allocated>");
  CRASH();
}
