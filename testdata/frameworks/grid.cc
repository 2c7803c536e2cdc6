// A framework of two libraries, and a program on it. -DBASE and -DOPS build the libraries.
// -DPADDED gives a Buffer a layout that grid.profile does not know.
#include <sys/mman.h>

#include <cstdio>
#include <cstring>
#include <string>

#define KEPT __attribute__((noipa))

namespace grid {
struct Buffer {
  virtual ~Buffer();
#ifdef PADDED
  long padding = 1;
#endif
  long sizes[2] = {0, 0};
  long count = 0;
  int *data = nullptr;
};

struct Loop {
  virtual ~Loop();
  const Buffer *operands[2] = {nullptr, nullptr};
};

struct Operator {
  std::string name;
};

const Operator *find_operator(const char *name);
void set_precision(int bits);
long add(const Buffer &left, const Buffer &right);
long scale(const Buffer &left, const Buffer &right);

#if defined(BASE)
Buffer::~Buffer() = default;
Loop::~Loop() = default;

const Operator *find_operator(const char *name) { return new Operator{name}; }

void set_precision(int bits) {
  auto slot = []() -> volatile int & {
    static thread_local volatile int precision;
    return precision;
  };
  slot() = bits;
}
#elif defined(OPS)
template <int kFactor>
KEPT long kernel(const Loop &loop) {
  long total = 0;
  for (const Buffer *operand : loop.operands)
    for (long i = 0; i < operand->count; i++) total += kFactor * (long)operand->data[i];
  return total;
}

template <int kFactor>
KEPT long launch(const Buffer &left, const Buffer &right) {
  Loop loop;
  loop.operands[0] = &left;
  loop.operands[1] = &right;
  return kernel<kFactor>(loop) + left.count + right.count;
}

template <int kFactor>
KEPT long prepare(const Buffer &left, const Buffer &right) {
  return launch<kFactor>(left, right) + 1;
}

long add(const Buffer &left, const Buffer &right) {
  static const Operator *volatile own = find_operator("grid::add");
  return prepare<1>(left, right) + (long)own->name.size();
}

long scale(const Buffer &left, const Buffer &right) {
  static const Operator *volatile own = find_operator("grid::scale");
  return prepare<2>(left, right) + (long)own->name.size();
}
#endif
}  // namespace grid

#if !defined(BASE) && !defined(OPS)
static void fill(grid::Buffer &buffer, long rows, long columns, int access) {
  buffer.sizes[0] = rows;
  buffer.sizes[1] = columns;
  buffer.count = rows * columns;
  buffer.data = static_cast<int *>(
      mmap(nullptr, buffer.count * sizeof(int), access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

static long relay(bool adds, const grid::Buffer &left, const grid::Buffer &right) {
  return (adds ? grid::add : grid::scale)(left, right);
}

// Prints what a report should say, then dies in the operator that argv[1] names or by itself.
int main(int /*argc*/, char **argv) {
  const long rows = std::stol(argv[2]);
  grid::Buffer good;
  grid::Buffer gone;
  fill(good, 2, 3, PROT_READ);
  fill(gone, rows, 7, PROT_NONE);
  grid::set_precision(16);
  printf("grid::%s read operand 1, [%ld, 7]\n%p\n", argv[1], rows, static_cast<void *>(&gone));
  fflush(stdout);
  if (strcmp(argv[1], "own") == 0) return (int)grid::add(good, good) + *(volatile int *)gone.data;
  static grid::Buffer *const last[] = {&good, &gone};
  if (strcmp(argv[1], "exit") == 0) atexit([] { relay(true, *last[0], *last[1]); }), exit(0);
  return (int)relay(strcmp(argv[1], "add") == 0, good, gone);  // the call
}
#endif
