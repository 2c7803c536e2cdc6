/* Keeps a Python function without a reference. Python clears its members as it frees it. */
typedef struct Object {
  long references;
  struct Object *type, *globals;
} Object;

static Object *borrowed;

void borrow(Object *function) { borrowed = function; }
long use(void) { return borrowed->globals->references; }
