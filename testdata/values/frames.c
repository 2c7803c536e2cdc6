/* Arguments and locals in registers, in pieces, in callers' registers, and gone. */
#include <signal.h>
#include <stdlib.h>

#include "expect.h"

struct span {
  long start, end;
};

struct mixed {
  int id;
  float weight;
  double score;
};

volatile int seed = 3;
volatile long sink;

static inline int twice(const int *pointer, int bias) {
  int doubled = *pointer * 2 + bias;
  CRASH();
  return doubled;
}

NOINLINE double innermost(double ratio, float scale, struct mixed mixed, int small) {
  int local = small + 1;
  double product = ratio * scale;
  sink = twice(&local, 4);
  return product + mixed.score + mixed.weight + mixed.id + ratio + scale;
}

NOINLINE long passes_on(long forgotten, long kept) {
  sink = forgotten;
  int base = seed;
  EXPECT_IN("innermost", "ratio", "%g", base / 4.0);
  EXPECT_IN("innermost", "scale", "%g", base * 0.5);
  EXPECT_IN("innermost", "product", "%g", base / 4.0 * base * 0.5);
  EXPECT_IN("innermost", "mixed.id", "%d", base + 20);
  EXPECT_IN("innermost", "mixed.weight", "%g", 2.25);
  EXPECT_IN("innermost", "mixed.score", "%g", base * 8.5);
  EXPECT_IN("innermost", "small", "%d", base);
  EXPECT_IN("innermost", "local", "%d", base + 1);
  EXPECT_IN("twice", "*pointer", "%d", base + 1);
  EXPECT_IN("twice", "bias", "%d", 4);
  EXPECT_IN("twice", "doubled", "%d", (base + 1) * 2 + 4);
  struct mixed mixed = {base + 20, 2.25F, base * 8.5};
  return (long)innermost(base / 4.0, (float)base * 0.5F, mixed, base) + kept;
}

NOINLINE long jumps(long first, long second) { return passes_on(first + 1, second); }

NOINLINE long in_pieces(struct span span, int a, int b, int c, int d, int on_stack) {
  EXPECT_INT(span.start);
  EXPECT_INT(span.end);
  EXPECT_INT(a);
  EXPECT_INT(b);
  EXPECT_INT(c);
  EXPECT_INT(d);
  EXPECT_INT(on_stack);
  const int constant = -17;
  long derived = span.end * 3 + 1;
  int lengths[a];
  for (int i = 0; i < a; i++) lengths[i] = i * b;
  ESCAPE(lengths);
  EXPECT_INT(constant);
  EXPECT_INT(derived);
  EXPECT_INT(lengths[2]);
  EXPECT_INT(sizeof lengths);
  EXPECT_IN("jumps", "first", "%ld", 70L);
  EXPECT_IN("jumps", "second", "%ld", span.end);
  EXPECT_IN("passes_on", "forgotten", "%ld", 71L);
  EXPECT_IN("passes_on", "kept", "%ld", span.end);
  long result = jumps(70, span.end);
  return result + span.end + lengths[1];
}

/* It calls itself in tail position through another function, so no caller knows its argument. */
NOINLINE long bounces(long remaining, int base);
NOINLINE long bounces_back(long remaining, int base) { return bounces(remaining - 1, base); }

NOINLINE long bounces(long remaining, int base) {
  if (remaining > 1) return bounces_back(remaining, base);
  EXPECT_INT(remaining);
  int shadowed = base;
  ESCAPE(shadowed);
  {
    int shadowed = base * 100;
    EXPECT_INT(shadowed);
    sink = in_pieces((struct span){base, base + 10L}, base, base + 1, 6, base * 7, base - 9);
    return shadowed + sink;
  }
}

int main(int argc, char **argv) {
  EXPECT_INT(argc);
  EXPECT_POINTER(argv);
  sink = bounces(4, seed);
  return 0;
}
