/* host PLUGIN [OPTION]: crashes in a callback from a library that it opened. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int *volatile nowhere;

static void on_event(void) { *nowhere = 1; }

int main(int argc, char **argv) {
  void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!plugin) return 1;
  const char *option = argc > 2 ? argv[2] : "";
  if (strcmp(option, "map") == 0) {
    int fd = open(argv[1], O_RDONLY);
    if (mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED) return 1;
  }
  if (strcmp(option, "delete") == 0) unlink(argv[1]);
  if (strcmp(option, "no-headers") == 0) {
    FILE *filter = fopen("/proc/self/coredump_filter", "w");
    fputs("0x3", filter);
    fclose(filter);
  }
  ((void (*)(void (*)(void)))dlsym(plugin, "plugin_run"))(on_event);
  return argc;
}
