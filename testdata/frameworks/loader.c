/* loader LIBRARY [MODE]: opens a fixture the way Python opens a framework, and runs it. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

/* Older than the library and never calls it, so it has none of its thread-local state. */
static void *idle(void *unused) {
  for (;;) pause();
  return unused;
}

int main(int argc, char **argv) {
  if (argc < 2 || argc > 3) {
    fputs("usage: loader LIBRARY [MODE]\n", stderr);
    return 2;
  }
  pthread_t thread;
  if (pthread_create(&thread, NULL, idle, NULL)) return 1;
  void *library = dlopen(argv[1], RTLD_NOW);
  int (*fixture_main)(const char *mode) = NULL;
  if (library) *(void **)&fixture_main = dlsym(library, "fixture_main");
  if (!fixture_main) {
    fprintf(stderr, "loader: %s\n", dlerror());
    return 1;
  }
  return fixture_main(argc == 3 ? argv[2] : "");
}
