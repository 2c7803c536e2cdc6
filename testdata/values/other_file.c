/* Has a static whose name scalars.c also uses, and defines a type that it only declares. */
struct opaque {
  int serial;
};

static volatile int count = 22;

int other_file_count(void) { return count; }

struct opaque *make_opaque(void) {
  static struct opaque only = {808};
  return &only;
}
