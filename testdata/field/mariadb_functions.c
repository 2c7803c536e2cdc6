// Loadable functions with bugs, for MariaDB.
#include <sys/stat.h>
#include <unistd.h>

struct arguments {
  unsigned count;
  int *types;
  char **values;
};

char first_byte_init(void) { return 0; }

// It forgets that its argument may be NULL.
long long first_byte(void *state, struct arguments *arguments) { return arguments->values[0][0]; }

char close_file_init(void) { return 0; }

// It closes a descriptor that is the server's.
long long close_file(void *state, struct arguments *arguments) {
  struct stat wanted, found;
  if (stat(arguments->values[0], &wanted)) return -1;
  for (int descriptor = 3; descriptor < 1024; descriptor++)
    if (!fstat(descriptor, &found) && found.st_ino == wanted.st_ino &&
        found.st_dev == wanted.st_dev)
      return close(descriptor);
  return -1;
}
