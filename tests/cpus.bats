#!/usr/bin/env bats
# The CPUs other than x86-64, under qemu-user; targets.bats has more of aarch64. CPUS picks some.
# shellcheck disable=SC2153
load lib/common
load lib/cpus
load lib/small_cores

CPUS=${CPUS:-i386 arm riscv64 ppc64le s390x}
export QEMU_STACK_SIZE=262144

on_each_cpu() {
  for cpu in $CPUS; do
    use_cpu "$cpu"
    export COREINSPECT_ARGUMENTS="--sysroot $ROOT app"
    echo "On $cpu:"
    "$@"
  done
}

# kind_of "ARGUMENTS" KIND [TEXT]
kind_of() {
  # shellcheck disable=SC2086
  emulated $1
  expect .crash.kind "$2"
  contains "$(query '.crash | [.summary, .evidence[].text] | join("\n")')" "${3:-}"
}

same_when_shrunk() {
  coreinspect shrink app core -o small --size 0 --sysroot "$ROOT"
  same_reports app --locals --sysroot "$ROOT"
}

# gdb cannot place a position-independent program in qemu's cores.
stacks() {
  cross stacks/calls.c -O2 -static -fasynchronous-unwind-tables
  emulate
  inspect 0 app core
  expect '[.process.arch, .crash.kind, .crash.access, ([.threads[].end] | unique)]' "[\"$CPU\",\"null-dereference\",\"write\",[\"outermost\"]]"
  contains "$(functions_in app)" "store store_twice give_up check realigned compare"
  contains "$(query '.threads[1].wait.system_call')" "$([[ $CPU == @(riscv64|aarch64) ]] && echo ppoll || echo pause)"
  coreinspect --no-fold --show all --format json app core >report.json
  GDB_OUTPUT=gdb.json gdb-multiarch -q -nx -batch -x "$TOP/tests/lib/gdb_stacks.py" app core >gdb.log 2>&1
  python3 "$TOP/tests/lib/compare_stacks.py" report.json gdb.json main sleeper
}

@test "stacks are those of gdb" { CPUS="$CPUS aarch64" on_each_cpu stacks; }

without_cfi() {
  cross stacks/calls.c -O1 "$@"
  emulated
  local frames='[.threads[] | .end, (.frames[] | select(.inlined | not) | [.pc, .found_by == "scan"])]' whole
  whole=$(query "$frames")
  "$TRIPLET-strip" app
  coreinspect app core --sysroot "$ROOT" --format json >report.json
  expect "$frames" "$whole"
  expect '[.threads[].end] | unique' '["outermost"]'
}

@test "a stripped program has the same frames, by Arm's table or by its instructions" {
  CPUS=arm on_each_cpu without_cfi -funwind-tables -mthumb
  contains "$(query '[.threads[0].frames[] | select(.module == "app").found_by]')" '"cfi","cfi","cfi"'
  CPUS=arm on_each_cpu without_cfi -funwind-tables -marm
  CPUS="arm riscv64" on_each_cpu without_cfi
  contains "$(query '[.threads[0].frames[] | select(.module == "app").found_by]')" '"link","link","link"'
}

behind_switch() {
  cross stacks/switch.c -O2 -g0 -fno-asynchronous-unwind-tables
  emulated
  contains "$(functions_in app)" "fault dispatch main"
  [ "$CPU" = arm ] || return 0
  local frames='[.threads[0] | .end, .frames[].pc]' whole
  whole=$(query "$frames")
  "$TRIPLET-strip" app
  coreinspect app core --sysroot "$ROOT" --format json >report.json
  expect "$frames" "$whole"
}

@test "without unwind tables, a call behind a switch has its caller" {
  CPUS="arm riscv64" on_each_cpu behind_switch
}

@test "i386: a call that has returned 0 is no wait" {
  use_cpu i386
  echo 'int main(void) { return kill(getpid(), 6); }' | "$TRIPLET-gcc" -w -xc - -o app
  emulated
  expect '[.crash.kind, .threads[0].wait]' '["abort",null]'
}

@test "arm: a register with a long name is apart from its value" {
  use_cpu arm
  cross stacks/calls.c -static
  emulate
  contains "$(coreinspect --show registers app core)" "cpsr 0x"
}

@test "aarch64: a pointer with another tag than its memory" {
  use_cpu aarch64
  cross causes/memory_tag.c -O1
  kind_of wrong bad-address "write with the wrong memory tag"
  kind_of "" abort
}

signal_frames() {
  cross stacks/odd_frames.c -O2
  kind_of nested,handled null-dereference
  contains "$(functions_in app)" "on_signal fault on_first_signal main"
  kind_of null-call,handled null-call
  contains "$(functions_in app)" "on_signal dispatch main"
}

@test "signal frames and null calls" { on_each_cpu signal_frames; }

faults() {
  cross causes/faults.c -O1 -fno-stack-protector
  for handler in "" abort info; do
    kind_of "null_member $handler" null-dereference "c->peer is NULL; offset 0x28 is peer.port"
  done
  kind_of wild_read bad-address
  kind_of write_constant read-only-write "read-only data of app (limits[2])"
  kind_of recursion stack-overflow "in descend"
  kind_of trap trap "in trap"
  kind_of assertion assertion "one + zero"
  kind_of double_free heap-corruption "in double_free"
  kind_of plain_abort abort "in plain_abort"
  case $CPU in i386 | arm) kind_of divide division-by-zero "in divide" ;; esac
  # qemu itself dies of the overrun on s390x.
  [ "$CPU" = s390x ] || kind_of smash stack-corruption
}

@test "faults and aborts" { on_each_cpu faults; }

last_words() {
  cross causes/last_words.c -O2
  # i386 has its arguments on the stack, where they are not followed.
  [ "$CPU" = i386 ] || kind_of constant abort "the journal is full"
  [ "$CPU" = i386 ] || kind_of printed abort "replica 3 is not in sync"
  for near_miss in after_output in_a_worker in_a_loop; do
    kind_of $near_miss abort
    expect .crash.message null
  done
  emulated reuses_its_buffer
  lacks "$(query .crash)" Tr0ub4dor
}

@test "a program's own last words, and text that is none" { on_each_cpu last_words; }

exceptions() {
  cross causes/exceptions.cc
  kind_of constant uncaught-exception "took too long"
  kind_of rethrown uncaught-exception "bad line 3"
  kind_of caught abort "was handling a std::runtime_error"
  kind_of freed use-after-free
  kind_of uncaught uncaught-exception "bad line 2"
  same_when_shrunk
}

@test "C++ exceptions, also in a shrunk core" { on_each_cpu exceptions; }

waits() {
  cross causes/locks.c -O2
  kind_of mixed deadlock "table"
  kind_of pair deadlock "bank.locks[1], held by"
  same_when_shrunk
  emulated chain
  lacks "$(query .crash.kind)" deadlock
}

@test "deadlocks, and a chain that is none" { on_each_cpu waits; }

values() {
  cross "values/$1" "${2:--O0}"
  emulate
  python3 "$TOP/tests/lib/check_values.py" "$COREINSPECT" "${3:-exact}"
}

@test "variables are right or, in optimized code, absent" {
  on_each_cpu values frames.c
  on_each_cpu values frames.c -O2 optimized
}

@test "containers" { CPUS="$CPUS aarch64" on_each_cpu values containers.cc; }

thread_locals() {
  # PowerPC's loader would give each library a static block.
  local flags=()
  [ "$CPU" != ppc64le ] || flags=("-Wl,--no-tls-get-addr-optimize")
  for name in startup opened closed successor surplus; do
    cross values/tls_library.c -O2 -shared -fPIC -DNAME=$name -o lib$name.so "${flags[@]}" \
      "-ftls-model=$([ $name = surplus ] && echo initial-exec || echo global-dynamic)"
  done
  cross values/tls.c -O2 "$PWD/libstartup.so"
  emulate "$PWD"
  python3 "$TOP/tests/lib/check_values.py" "$COREINSPECT" exact
}

@test "thread-locals" { on_each_cpu thread_locals; }

heap() {
  cross heap/random.c -O1
  emulate 13 2
  heap_is_as_counted --sysroot "$ROOT" app
}

@test "the heap has what the program counted" { on_each_cpu heap; }
