// exceptions BUG: the ways that C++ programs die, and near misses of them.
#include <cstdlib>
#include <exception>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#define NOINLINE __attribute__((noinline))

volatile int sink;

struct Tagged {
  virtual ~Tagged() = default;
  long tag = 1;
};

struct ConfigError : Tagged, std::exception {
  std::string text;
  explicit ConfigError(std::string why) : text(std::move(why)) {}
  const char *what() const noexcept override { return text.c_str(); }
};

struct Timeout : std::exception {
  const char *what() const noexcept override { return "took too long"; }
};

struct Shape {
  Shape() { check(); }
  virtual ~Shape() = default;
  virtual int area() = 0;
  NOINLINE void check() {
    if (sink) sink = area();
  }
};

struct Square : Shape {
  int area() override { return 4; }
};

template <size_t kSize>
struct Padded : Square {
  char padding[kSize] = {};
};

NOINLINE void parse(int line) {
  throw std::runtime_error("bad line " + std::to_string(line) + "\nmore");
}
NOINLINE void promises() noexcept { parse(2), sink = 1; }

NOINLINE void measure(Shape *shape) { sink = shape->area() + 1; }

template <size_t kSize>
NOINLINE void free_and_measure(int others) {
  std::vector<Shape *> shapes;
  for (int i = 0; i <= others + 1; i++) shapes.push_back(new Padded<kSize>);
  for (int i = 0; i <= others; i++) delete shapes[i];
  measure(shapes[others]);
}

NOINLINE void rethrown() {
  std::exception_ptr saved;
  try {
    parse(3);
  } catch (...) {
    saved = std::current_exception();
  }
  std::rethrow_exception(saved);
}

NOINLINE void gives_up() {
  try {
    parse(4);
  } catch (const std::exception &) {
    std::abort();
  }
}

NOINLINE void wild_vtable() {
  Shape *volatile shape = new Square;
  *reinterpret_cast<volatile long *>(shape) = 0x123456000;
  measure(shape);
  sink = 1;
}

struct Batch {
  std::vector<int> sizes;
  std::unique_ptr<int> limit;
  std::pair<int, int *> range;
} batch;

NOINLINE int first_size(Batch *from) { return from->sizes[0] + 1; }
NOINLINE int limit_of(Batch *from) { return *from->limit + 1; }
NOINLINE int range_of(Batch *from) { return *from->range.second + 1; }

NOINLINE void ends_with_trap() {
  std::set_terminate([] { __builtin_trap(); });
  parse(6);
}

int main(int argc, char **argv) {
  std::string bug = argv[argc - 1];
  if (bug == "uncaught") parse(argc);
  if (bug == "noexcept") promises();
  if (bug == "rethrown") rethrown();
  if (bug == "library") sink = std::vector<int>().at(argc);
  if (bug == "own_class") throw ConfigError("no such key in the configuration");
  if (bug == "constant") throw Timeout();
  if (bug == "number") throw 42;
  if (bug == "in_thread") std::thread([] { parse(5), sink = 1; }).join();
  if (bug == "caught") gives_up();
  if (bug == "unjoined") std::thread([] {});
  if (bug == "pure") sink = 1, Square();
  if (bug == "freed") free_and_measure<16>(0);
  if (bug == "freed_second") free_and_measure<16>(2);
  if (bug == "freed_large") free_and_measure<2000>(0);
  if (bug == "wild_vtable") wild_vtable();
  if (bug == "empty") sink = first_size(&batch);
  if (bug == "unset") sink = limit_of(&batch);
  if (bug == "half_set") sink = range_of(&batch);
  if (bug == "own_terminate") ends_with_trap();
  return sink;
}
