// freed CASE [in_thread]: a virtual call on an object in each kind of free list, and on live
// objects whose first word looks like a link.
#include <pthread.h>

#include <cstring>
#include <new>

struct Shape {
  virtual int area() { return side; }
  int side = 2;
  long padding[9] = {};
};

enum { kCached = 7, kShapes = kCached + 4 };
volatile int sink;
Shape *volatile shapes[kShapes];

__attribute__((noinline)) void measure(Shape *shape) { sink = shape->area() + 1; }

// It is defined so that no compiler knows which area() is meant.
struct Other : Shape {
  int area() override { return 0; }
};

static void *run(void *argument) {
  const char *bug = static_cast<const char *>(argument);
  auto is = [bug](const char *name) { return std::strcmp(bug, name) == 0; };
  for (auto &shape : shapes) shape = sink ? new Other : new Shape;
  // A thread's cache takes the first few, and a fast bin the rest.
  int freed = is("first") ? 1 : is("second") ? 2 : is("first_fast") ? kCached + 1 : kCached + 2;
  for (int i = 0; i < freed; i++) ::operator delete(shapes[i]);
  Shape *shape = shapes[freed - 1];
  if (is("live_zeroed") || is("live_linked")) {
    // It has the words of a free block, but no list leads to it.
    shape = shapes[freed];
    std::memcpy(static_cast<void *>(shape), shapes[is("live_zeroed") ? 0 : 1], 2 * sizeof(void *));
    *reinterpret_cast<void *volatile *>(shape) = is("live_zeroed") ? nullptr : shapes[freed + 1];
  }
  measure(shape);
  return nullptr;
}

int main(int argc, char **argv) {
  pthread_t thread;
  if (argc == 2) return run(argv[1]) != nullptr;
  pthread_create(&thread, nullptr, run, argv[1]);
  pthread_join(thread, nullptr);
}
