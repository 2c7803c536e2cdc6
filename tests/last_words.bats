#!/usr/bin/env bats
# What a program said as it stopped itself, and whose code asked for that.
load lib/common

# stops BUG [OPTION...]: leaves the report in report.json, and the last line of stderr in $said.
stops() {
  crash "$1" 2>stderr
  said=$(tail -n 1 stderr)
  coreinspect core --format json "${@:2}" >report.json
  echo "$1: $said: $(query .crash)"
}

own_words() {
  build "$1" causes/last_words.c -w "${@:2}"
  local is_stripped=
  [[ $* != *-s ]] || is_stripped=yes
  blames() { [ -n "$is_stripped" ] || expect .crash.blame.function "$1"; }
  for bug in constant formatted logged required printed; do
    stops $bug
    expect '.crash | [.kind, .message]' "[\"abort\",\"$said\"]"
    blames $bug
  done
  stops logged
  contains "$(query .crash.summary)" "in logged (last_words.c:$(line_of causes/last_words.c 'checkpoint is lost'))"

  for bug in after_warning after_output after_assertion; do
    stops $bug
    expect '.crash | [.kind, .message]' '["abort",null]'
    blames $bug
  done
  for bug in masks_its_value reuses_its_buffer; do
    stops $bug
    lacks "$(cat report.json)" Tr0ub4dor
    message=$(query .crash.message)
    [[ $said == "${message%...}"* ]]
  done
  for pair in in_a_worker:serve in_a_loop:poll_forever; do
    stops "${pair%:*}"
    expect .crash.message null
    blames "${pair#*:}"
  done
}

@test "a program's own fatal-error routines: gcc -O0" { own_words gcc -O0 -g; }
@test "a program's own fatal-error routines: gcc -O2" { own_words gcc -O2 -g -fno-ipa-cp -fno-ipa-sra; }
@test "a program's own fatal-error routines: clang -O2, stripped" { own_words clang -O2 -s; }

@test "an inlined helper is passed over" {
  for compiler in gcc clang; do
    build $compiler causes/last_words.c -w -g -O1
    stops inlined
    expect '.crash | [.blame.function, .message]' "[\"inlined\",\"$said\"]"
  done
}

@test "four checks of one function have four signatures, in every build" {
  { printf '\n\n\n' && cat "$TOP/testdata/causes/last_words.c"; } >last_words.c
  for variant in "gcc -O0 $TOP/testdata/causes/" "gcc -O2 ./" "clang -O2 $TOP/testdata/causes/"; do
    # shellcheck disable=SC2086
    ${variant}last_words.c -w -g -o app
    for which in 1 2 3 4; do
      WHICH=$which stops one_of_four >&2
      echo "$which $(query .signature.id)"
    done
  done | sort -u >signatures
  cat signatures
  equal "$(wc -l <signatures) $(cut -d' ' -f2 signatures | sort -u | wc -l)" "4 4"
}

@test "a static, stripped program: its aborts stay apart, and an old assertion is not quoted" {
  build gcc causes/last_words.c -w -O2 -static -s
  for bug in after_warning after_output after_assertion; do
    stops $bug >&2
    expect '.crash | [.kind, .message]' '["abort",null]' >&2
    query .signature.id
  done >signatures
  equal "$(sort -u signatures | wc -l)" 3
}

@test "a profile says where the last words are kept" {
  build gcc causes/last_words.c -w -g
  printf '[profile p]\nlast-words = last_error\n' >p.profile
  stops keeps_words --profile p.profile
  expect '.crash | [.kind, .message]' '["abort","disk 7 has failed"]'
  stops after_warning --profile p.profile
  expect .crash.message null
}

@test "GLib's and glog's messages, from stripped libraries" {
  cat >a.cc <<'C'
#include <glib.h>
#include <glog/logging.h>
int main(int argc, char **argv) {
  g_warning("survived");
  if (*argv[1] == 'a') g_assert_cmpint(argc, <, 1);
  if (*argv[1] == 'e') g_error("cannot load part %d", argc);
  if (*argv[1] == 'c') CHECK_EQ(argc, 4096) << "short write";
  if (*argv[1] == 'f') LOG(FATAL) << "shard " << argc << " is lost";
  abort();
}
C
  # shellcheck disable=SC2046
  g++ -O1 -s a.cc -o app $(pkg-config --cflags --libs glib-2.0 libglog)
  unset G_DEBUG
  for pair in assert:assertion error:abort check:assertion fatal:abort; do
    stops "${pair%:*}"
    expect .crash.kind "${pair#*:}"
    message=$(query .crash.message)
    [ ${#message} -gt 12 ]
    contains "$(cat stderr)" "$message"
  done
  stops plain
  expect .crash.message null
}

@test "AddressSanitizer's report, and an abort of the program's own under it" {
  cat >a.c <<'C'
#include <stdlib.h>
__attribute__((noinline)) int *make(void) { return malloc(16); }
__attribute__((noinline)) void drop(int *block) { free(block); }
int main(int argc, char **argv) {
  int *volatile block = make();
  drop(block);
  if (*argv[1] == 'p') abort();
  return *argv[1] == 'u' ? block[1] : 0x7fffffff + argc;
}
C
  gcc -g -fsanitize=address,undefined -fno-sanitize-recover a.c -o app
  options=abort_on_error=1:disable_coredump=0:unmap_shadow_on_exit=1:detect_leaks=0
  stops_sanitized() {
    # On some CPUs, binding a symbol late writes over the stack where UBSan's text is left.
    "$TOP/scripts/take-core" core env LD_BIND_NOW=1 ASAN_OPTIONS=$options UBSAN_OPTIONS=$options "$PWD/app" "$1" 2>stderr
    coreinspect core --format json >report.json
    query .crash
  }
  stops_sanitized use
  contains "$(cat stderr)" heap-use-after-free
  contains "$(query .crash.summary)" "AddressSanitizer found heap-use-after-free in main (a.c:8)"
  contains "$(query '[.crash.evidence[].text]')" 'freed in drop (a.c:3)","the block was allocated in make (a.c:2)'
  stops_sanitized overflow
  contains "$(cat stderr)" "signed integer overflow"
  contains "$(query '.crash | .kind + " " + .summary')" "sanitizer UndefinedBehaviorSanitizer found signed integer overflow in main"
  stops_sanitized plain
  expect '.crash | [.kind, .blame.function]' '["abort","main"]'
}

@test "Rust: three panics of one function, and an allocation that fails" {
  cat >a.rs <<'C'
#[inline(never)]
fn decode(a: Option<usize>, b: Option<usize>, c: &[usize]) -> usize {
    let x = a.unwrap();
    let y = b.unwrap();
    x + y + c[9]
}
fn main() {
    let n: usize = std::env::args().nth(1).unwrap().parse().unwrap();
    let room: Vec<u8> = Vec::with_capacity(if n == 4 { 1 << 60 } else { 1 });
    let some = |holds| if holds { Some(room.as_ptr() as usize & 1) } else { None };
    println!("{}", decode(some(n > 1), some(n > 2), &vec![1; n]));
}
C
  for flags in -g "-O -Cstrip=symbols"; do
    # shellcheck disable=SC2086
    rustc $flags -Cpanic=abort a.rs -o app
    for which in 1 2 3; do stops $which >&2 && query .signature.id; done >signatures
    equal "$(sort -u signatures | wc -l)" 3
    stops 4
    expect .crash.kind out-of-memory
    [[ $(query .crash.message) == "$(head -n 1 stderr)" || $(query .crash.message) == "memory allocation failed" ]]
  done
}

@test "Rust: a size that spells text is not shown" {
  cat >a.rs <<'C'
fn main() {
    let mut header = [0; 8];
    header.copy_from_slice(&std::env::args().nth(1).unwrap().as_bytes()[..8]);
    println!("{:?}", Vec::<u8>::with_capacity(usize::from_le_bytes(header)).as_ptr());
}
C
  rustc -g a.rs -o app
  RUST_BACKTRACE=0 stops hunter2pass
  expect .crash.kind out-of-memory
  lacks "$(cat report.json)" "$(head -n 1 stderr | tr -dc 0-9)"
}
