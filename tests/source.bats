#!/usr/bin/env bats
# --source-dir shows the lines that were compiled, or none.
load lib/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir checkout
  cat >a.c <<'C'
#define TWICE(name, value) int name##_twice = 2 * (value)
int *volatile nowhere;
static inline int peek(int k) {
  return *nowhere + k; /* here */
}
int scale(int n) {
  TWICE(n, n);
  int k = n_twice + 1;
  return peek(k);
}
int main(int argc, char **argv) { return scale(argc); }
C
}

compile() { "$@" a.c -o app && crash; }

inspect_edited() {
  sed "$1" a.c >checkout/a.c
  coreinspect core --source-dir checkout --format json >report.json
}

shown_after() {
  inspect_edited "$1"
  expect '[.warnings[].code, (.crash.blame.source.lines[] | select(.mark_start).text)]' '["  return *nowhere + k; /* here */"]'
}

refused_after() {
  inspect_edited "$1"
  expect '[.warnings[].code, .crash.blame.source]' '["source-mismatch",null]'
}

@test "an edit that moves the statement is refused, and line ends or a byte order mark are none" {
  for compiler in "gcc -g -O0" "gcc -g -O2" "gcc -g -O2 -flto" "g++ -g -O2" "clang -gdwarf-4 -O2" "clang -gdwarf-5 -O2"; do
    echo "$compiler"
    # shellcheck disable=SC2086
    compile $compiler
    shown_after ''
    shown_after 's/$/\r/; 1s/^/\xef\xbb\xbf/'
    refused_after '3a\  log_it(k, "start");'
    refused_after '3a\  /* a comment that is as long as the code */'
    refused_after '4s/^/  /'
    refused_after '4d'
  done
}

@test "without a checksum, an edit below the function is harmless" {
  compile gcc -g
  shown_after '5a\int added;'
  shown_after 's/scale(argc)/scale(7)/'
}

@test "a checksum catches an edit that keeps every column, also for a build from CRLF" {
  sed -i 's/$/\r/' a.c
  compile clang -gdwarf-5
  shown_after 's/\r//'
  refused_after 's/nowhere + k/nowhere - k/'
}

@test "a line whose columns fit by chance is refused, since the next function has moved" {
  printf '%s\n' 'static inline int peek(volatile int *p, int *q) {' '  return *p;' '}' 'int other(void) { return 1; }' >peek.c
  printf '%s\n' '#include "peek.c"' 'int *volatile nowhere;' 'int main(void) { return peek(nowhere, 0) + 1; }' >a.c
  compile gcc -g -O2
  inspect 0 core --source-dir .
  expect '[.warnings, .crash.blame.source.line]' '[[],2]'
  sed -i '1a\  if (q) *q = 0;' peek.c
  inspect 0 core --source-dir .
  expect '[.warnings[].code, .crash.blame.source]' '["source-mismatch",null]'
  contains "$(query '.warnings[0].message')" "line 2 may have moved"
}

@test "a call that ends the file's last function is found by its name" {
  for flags in -O0 -O2; do
    printf '%s\n' '#include <stdlib.h>' 'int main(void) {' '  srand(1);' '  abort();' '  return 0;' '}' >a.c
    compile gcc -g $flags
    inspect_edited ''
    expect '[.warnings, .crash.blame.source.line]' '[[],4]'
    refused_after '3a\  log_it(1);'
  done
}

@test "the source of a coroutine is shown, though the compiler made up its parameters" {
  cat >a.cc <<'C'
#include <coroutine>
struct Task {
  struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};
volatile int sink;
Task run(int *p) {
  co_await std::suspend_never{};
  sink = *p;
}
int main() { run(nullptr); }
C
  g++ -std=c++20 -g a.cc -o app
  crash
  inspect 0 core --source-dir .
  expect '[.warnings, .crash.blame.source.line]' '[[],14]'
}
