// Two units, of which the one that crashes knows nothing of the other's classes.
#include <cstdio>

#ifdef OTHER_UNIT

struct Shape {
  Shape();
  char outline[24];
};
Shape::Shape() : outline() {}

namespace solid {
struct Shape {
  Shape();
  char faces[56];
};
Shape::Shape() : faces() {}
}  // namespace solid

static long spare = 3;
long corners = 12;

void tell() {
  std::printf("%zu\n%zu\n%ld\n", sizeof(solid::Shape), sizeof(Shape), corners + spare - 3);
}

#else

void tell();

namespace solid {
void draw() { __builtin_trap(); }
}  // namespace solid

int main() {
  tell();
  std::fflush(stdout);
  solid::draw();
}

#endif
