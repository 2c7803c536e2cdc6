/* mapper library|many|copy|code FILE: maps a file in a way that the dynamic linker does not. */
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, MAPPINGS = 3000 };

static int *volatile nowhere;

int main(int argc, char **argv) {
  int fd = open(argv[argc - 1], O_RDONLY);
  if (strcmp(argv[1], "library") == 0) {
    char *base = mmap(NULL, 3 * PAGE, PROT_READ, MAP_PRIVATE, fd, 2 * PAGE);
    mprotect(base + PAGE, PAGE, PROT_READ | PROT_EXEC);
    return ((int (*)(int *))(base + ((Elf64_Ehdr *)base)->e_entry))(nowhere) + 1;
  }
  if (strcmp(argv[1], "copy") == 0 &&
      !mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, PAGE))
    return 1;
  if (strcmp(argv[1], "code") == 0 &&
      !mmap(NULL, 8 * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0))
    return 1;
  for (int i = 0; i < MAPPINGS && strcmp(argv[1], "many") == 0; i++)
    if (mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED) return 1;
  return *nowhere;
}
