#!/usr/bin/env bats
# What differs between C libraries, and between the versions of glibc.
load common

is_deadlock() {
  report_on "$1"
  expect .crash.kind deadlock
  equal "$(wc -l <printed)" 2
  while IFS=$'\t' read -r tid what; do
    contains "$(query ".threads[] | select(.tid == $tid) | .wait.text")" "$what"
  done <printed
}

@test "any libc: it is the one that runs" {
  compile router.c
  crash
  coreinspect core --show all --format json >report.json
  root=$TOOLCHAINS_DIR/packages/$TOOLCHAIN/
  [ "$TOOLCHAIN" != musl ] || root=musl
  contains "$(query '.modules[] | select(.name | test("^(libc[.-]|ld-musl)")) | .path')" "$root"
}

@test "any libc: a thread's stack overflows" {
  compile toolchains/endings.c -O2
  ends thread_overflow stack-overflow descend
}

@test "any libc: a deadlock through a join" {
  for flags in -pie -static; do
    compile toolchains/endings.c -O2 $flags
    is_deadlock join
  done
}

@test "any libc: a deadlock of robust mutexes" {
  for flags in -pie -static; do
    compile toolchains/endings.c -O2 $flags
    is_deadlock robust_locks
  done
}

@test "any libc: a failed canary" {
  compile causes/faults.c -O2 -fstack-protector-all
  ends smash stack-corruption smash
}

@test "any libc: a timer is not a process" {
  compile toolchains/endings.c -O2
  report_on timer
  expect '[.crash.signal, .crash.sender]' '["SIGABRT",null]'
  contains "$(cause)" timer
}

@test "any libc: linked statically, it is not blamed" {
  compile causes/faults.c -O2 -static
  ends plain_abort abort plain_abort
  ends assertion assertion assertion
  ends null_in_libc null-dereference null_in_libc
}

@test "any libc: a fault of the shadow stack is no null dereference" {
  compile causes/faults.c -O2
  crash null_global
  # In NT_SIGINFO, SEGV_MAPERR at any address becomes SEGV_CPERR at 0.
  perl -0777 -pi -e 's/IGISCORE\0{4}\x0b\0{7}\K\x01.{15}/pack "Q2", 10, 0/se or die' core
  coreinspect core --format json >report.json
  lacks "$(query .crash.kind)" null
  contains "$(cause)" shadow
}

@test "a deadlock of priority-inheritance mutexes" {
  compile toolchains/endings.c -O2
  is_deadlock inheriting_locks
}

@test "cycles of plain locks" {
  compile toolchains/endings.c -O2
  is_deadlock plain_locks
}

@test "the wrappers in a sysroot's headers are not blamed" {
  compile toolchains/endings.c -O2 -D_FORTIFY_SOURCE=2
  report_on fortified_copy
  expect .crash.blame.function copy_name
  contains "$(cause)" "buffer overflow detected"
  contains "$(cat said)" "buffer overflow detected"
}

@test "its message is the one that it printed" {
  compile causes/faults.c -O2
  LIBC_FATAL_STDERR_=1 ends double_free heap-corruption double_free
  coreinspect core --show all --format json >report.json
  expect .crash.message "$(head -n 1 said)"
}

# calls_on "BUG..." ANSWER: whether each is taken for a use after free, in the main arena and another.
calls_on() {
  for flags in -pie "-static -s"; do
    # shellcheck disable=SC2086
    compile toolchains/freed.cc -O1 $flags
    for bug in $1; do
      for place in "" in_thread; do
        report_on "$bug" $place
        expect '[.crash.signal, .crash.kind == "use-after-free"]' "[\"SIGSEGV\",$2]"
      done
    done
  done
}

@test "a freed object is found in a thread's cache and in a fast bin" { calls_on "second second_fast" true; }
@test "so is the last of a list, whose link may be null" { calls_on "first first_fast" true; }
@test "a live object that looks like a freed one is not" { calls_on "live_zeroed live_linked" false; }

# The kernel leaves the 2 MiB between an old loader's segments free, and the first libraries go there.
@test "a library between the loader's segments is a module of its own" {
  build gcc values/tls_library.c -g -shared -fPIC -o libstartup.so
  echo 'void startup_use(int, void *); int main(void) { startup_use(1, 0); }' >a.c
  gcc -g a.c "$PWD/libstartup.so" -o app
  ends "" null-call startup_use
}
