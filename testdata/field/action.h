// Each program here has several bugs, and its argument names the function to run.
#pragma once
#include <cstdio>
#include <cstring>
#include <initializer_list>

#define BUG extern "C" __attribute__((noinline)) void
#define ACTION(function) \
  { #function, function }

struct Action {
  const char *name;
  void (*function)(int one);
};

// The compiler does not know the number that a bug is given, so it cannot see the bug.
inline int run(int argc, char **argv, std::initializer_list<Action> actions) {
  setvbuf(stdout, nullptr, _IONBF, 0);
  for (const Action &action : actions)
    if (argc > 1 && !strcmp(argv[1], action.name)) action.function(argc - 1);
  return puts("survived");
}
