#!/usr/bin/env bats
# aarch64 under qemu-user, and musl.
load lib/common
load lib/cpus
load lib/small_cores

@test "aarch64: stacks, also with signed return addresses" {
  for flags in -O0 -O2 "-O2 -mbranch-protection=pac-ret" "-O2 -static"; do
    # shellcheck disable=SC2086
    cross stacks/calls.c $flags
    emulate
    inspect 0 app core --sysroot "$ROOT"
    contains "$(functions_in app)" "store store_twice give_up check realigned compare"
    expect '[.process.arch, .crash.kind, .crash.access, ([.threads[].end] | unique)]' '["aarch64","null-dereference","write",["outermost"]]'
    expect '.threads[1].wait.system_call' ppoll
  done
}

@test "aarch64: signal frames, null calls and frame pointers" {
  cross stacks/odd_frames.c -O2
  emulated nested,handled
  equal "$(functions_in app)" "on_signal fault on_first_signal main _start"
  emulated null-call,handled
  equal "$(functions_in app)" "on_signal dispatch main _start"
  expect .crash.kind null-call
  cross stacks/odd_frames.c -O1 -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables
  emulated
  equal "$(functions_in app)" "fault dispatch main _start"
}

@test "aarch64: values and thread-locals" {
  export COREINSPECT_ARGUMENTS="--sysroot $ROOT app"
  cross values/frames.c -O0
  emulate
  python3 "$TOP/tests/lib/check_values.py" "$COREINSPECT" exact
  for name in startup opened closed successor surplus; do
    cross values/tls_library.c -O2 -shared -fPIC -DNAME=$name -mtls-dialect=trad -o lib$name.so \
      "-ftls-model=$([ $name = surplus ] && echo initial-exec || echo global-dynamic)"
  done
  cross values/tls.c -O2 "$PWD/libstartup.so"
  emulate "$PWD"
  python3 "$TOP/tests/lib/check_values.py" "$COREINSPECT" exact
}

@test "aarch64: causes" {
  kind_of() {
    emulated "$1"
    expect .crash.kind "$2"
    contains "$(query '.crash | [.summary, .evidence[].text] | join("\n")')" "${3:-}"
  }
  cross causes/faults.c -O1 -fno-stack-protector
  kind_of null_member null-dereference "c->peer is NULL"
  kind_of null_call null-call "in close_conn"
  kind_of wild_read bad-address
  kind_of write_constant read-only-write
  kind_of recursion stack-overflow
  kind_of trap trap
  kind_of assertion assertion "one + zero"
  kind_of double_free heap-corruption
  kind_of plain_abort abort "in plain_abort"
  cross causes/exceptions.cc -O2
  kind_of uncaught uncaught-exception "bad line 2"
  kind_of constant uncaught-exception "took too long"
  kind_of freed use-after-free
  cross causes/locks.c -O2
  kind_of pair deadlock "bank.locks[1], held by"
}

@test "aarch64: a jump that no return made is no smashed return address" {
  echo 'int main(void) { __asm__("mov x30, #8; mov x0, #0x10000000; br x0"); }' >jump.c
  "$TRIPLET-gcc" -O2 jump.c -o app
  emulated
  expect .crash.kind bad-address
  sed -i 's/mov x30, #8/mov x30, #0x10000000/; s/br x0/ret/' jump.c
  "$TRIPLET-gcc" -O2 jump.c -o app
  emulated
  expect .crash.kind stack-corruption
}

@test "musl: out of functions that have no CFI" {
  for flags in -pie -static; do
    build musl-gcc stacks/calls.c -O2 -g $flags
    crash
    inspect 0
    contains "$(functions_in app)" "realigned compare"
    contains "$(functions_in app)" " main"
    expect '[.threads[1:][] | any(.frames[]; .function == "sleeper" and .found_by != "scan")]' '[true,true]'
    build musl-gcc causes/faults.c -w -O2 -g $flags
    crash assertion 2>/dev/null
    inspect 0
    expect '[.crash.kind, .signature.frames]' '["assertion",["assertion","main"]]'
    crash null_member abort
    inspect 0
    expect '[.crash.kind, .crash.blame.function]' '["null-dereference","port_of"]'
  done
}

@test "musl: thread-locals" {
  build musl-gcc values/tls_library.c -g -O2 -shared -fPIC -o libstartup.so
  build musl-gcc values/tls.c -O2 -g "$PWD/libstartup.so"
  crash
  python3 "$TOP/tests/lib/check_values.py" "$COREINSPECT" exact
}

# add_mask_note BITS: qemu writes no NT_ARM_PAC_MASK. Its first segment is the notes.
add_mask_note() {
  python3 - "$1" <<'PYTHON'
import struct, sys
core = bytearray(open("core", "rb").read())
offset, _, _, size = struct.unpack_from("<4Q", core, 72)
mask = (1 << 55) - (1 << int(sys.argv[1]))
notes = core[offset : offset + size] + struct.pack("<3I8s2Q", 6, 16, 0x406, b"LINUX", mask, mask)
struct.pack_into("<4Q", core, 72, len(core), 0, 0, len(notes))
open("core", "wb").write(core + notes)
PYTHON
}

@test "aarch64: the core's note says which bits sign a return address" {
  for flags in "" "-g0 -fno-asynchronous-unwind-tables -fno-unwind-tables"; do
    # shellcheck disable=SC2086
    cross stacks/signed_returns.c -O0 -static -mno-omit-leaf-frame-pointer $flags
    emulate
    run coreinspect app core --format json --output report.json
    equal "$(functions_in app)" inner
    add_mask_note 39
    inspect 0
    contains "$(functions_in app)" "inner outer main"
  done
}

@test "a static, stripped program blames the frame that it does with symbols" {
  build gcc causes/exceptions.cc -w -O2 -static -o named
  strip named -o app
  # shellcheck disable=SC2016
  local blamed='[.crash.kind, .crash.message, (.crash.blame.frame as $n | .threads[0].frames[] | select(.index == $n).pc)]'
  for bug in uncaught noexcept rethrown library own_class in_thread caught; do
    crash $bug 2>/dev/null
    coreinspect named core --no-fold --format json >report.json
    expected=$(query "$blamed")
    contains "$expected" '"0x'
    coreinspect app core --no-fold --format json >report.json
    echo "$bug" && expect "$blamed" "$expected"
  done
}

@test "aarch64: 64 KiB pages" {
  export QEMU_PAGESIZE=65536
  cross causes/faults.c -O1
  for case in assertion:assertion double_free:heap-corruption null_member:null-dereference; do
    emulated "${case%:*}"
    expect '[.crash.kind, .threads[0].end]' "[\"${case#*:}\",\"outermost\"]"
  done
  contains "$(eu-readelf -n core)" "PAGESZ: 65536"
  coreinspect shrink app core -o small --size 0 --sysroot "$ROOT"
  same_reports app --sysroot "$ROOT"
  cross heap/random.c -O1
  emulate 13 2
  heap_is_as_counted --sysroot "$ROOT" app
}
