/* interposed DIRECTORY: a global that the program and its libraries all define. */
#include <dlfcn.h>
#include <stdlib.h>

#include "expect.h"

typedef void (*User)(int value, void (*then)(void));

#ifdef DEFINES_IT
int in_use = -2;
#endif
static const char *directory;

static void use(const char *name, int value, void (*then)(void)) {
  char text[4096];
  snprintf(text, sizeof text, "%s/lib%s.so", directory, name);
  void *library = dlopen(text, RTLD_NOW);
  snprintf(text, sizeof text, "%s_use", name);
  User user = (User)dlsym(library, text);
#ifdef DEFINES_IT
  EXPECT_IN(text, "in_use", "%d", 2);
#else
  EXPECT_IN(text, "in_use", "%d", value);
#endif
  user(value, then);
}

static void crash(void) { CRASH(); }
static void use_second(void) { use("second", 2, crash); }

int main(int argc, char **argv) {
  directory = argv[argc - 1];
  use("first", 1, use_second);
}
