#!/usr/bin/env bats
# Cores that a real kernel wrote for other CPUs: aarch64 and 32-bit Arm in an arm64 guest, and i386
# here. Unlike qemu's, they have the signal's details, the mapped files and the thread pointers.
load lib/common
load lib/cpus
load lib/small_cores

# The programs and their arguments, and the kind of each crash.
CRASHES="faults:null_member:null-dereference faults:null_member+abort:null-dereference
  faults:null_call+info:null-call faults:recursion:stack-overflow faults:trap:trap
  faults:assertion:assertion exceptions:uncaught:uncaught-exception locks:pair:deadlock
  locks:mixed:deadlock"

build_programs() {
  use_cpu "$1"
  mkdir -p "root/$CPU"
  cross causes/faults.c -O1 -o "root/$CPU/faults" "${@:2}"
  cross causes/locks.c -O2 -o "root/$CPU/locks" "${@:2}"
  cross causes/exceptions.cc -static -o "root/$CPU/exceptions"
}

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  build_programs arm -static
  build_programs aarch64 -mbranch-protection=pac-ret
  cross python/native.c -shared -fPIC -o root/libnative.so
  cross heap/random.c -O1 -o root/random
  cp "$TOP/testdata/python/scenes.py" root
  cat >root/test <<END
ulimit -c unlimited
ulimit -s 256
take() { name=\$1 && shift && { "\$@" >\$name.printed || mv core \$name; }; }
for cpu in aarch64 arm; do
  for crash in $(xargs <<<"$CRASHES"); do
    set -- \$(echo \${crash%:*} | tr :+ '  ')
    take \$cpu-\${crash//:/-} /\$cpu/"\$@"
  done
done
take heap /random 13 2
take python python3.11 -B -W ignore /scenes.py /libnative.so stacks
END
  GUEST_CPU=aarch64 GUEST_MEMORY=1024 "$TOP/tests/guest/run" root out
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  guest=(--sysroot "$BATS_FILE_TMPDIR/root")
}

from_guest() { cp "$BATS_FILE_TMPDIR/out/$1" core && cp "$BATS_FILE_TMPDIR/out/$1.printed" printed; }

# is_read CPU CRASH [OPTION...]
is_read() {
  coreinspect core "${@:3}" --format json >report.json
  echo "$1 $2: $(query .crash)"
  expect '[.process.arch, .crash.kind, ([.threads[].end] | unique), .warnings]' "[\"$1\",\"${2##*:}\",[\"outermost\"],[]]"
  [[ $2 != *null_member* ]] || expect '[.crash.address, .crash.evidence[0].text]' '["0x28","c->peer is NULL; offset 0x28 is peer.port"]'
  [[ $2 == faults:* ]] || { coreinspect shrink core -o small --size 0 "${@:3}" && same_reports --locals "${@:3}"; }
}

@test "aarch64 and 32-bit Arm: causes, also in a shrunk core" {
  for cpu in aarch64 arm; do
    for crash in $CRASHES; do
      from_guest "$cpu-${crash//:/-}"
      is_read $cpu "$crash" "${guest[@]}"
    done
  done
}

@test "aarch64: Python's stacks, also in a shrunk core" {
  from_guest python
  inspect 0 core --show all "${guest[@]}"
  python3 "$TOP/tests/lib/check_python.py"
  coreinspect shrink core -o small --size 0 "${guest[@]}"
  same_reports "${guest[@]}"
}

@test "aarch64: the heap" {
  from_guest heap
  heap_is_as_counted "${guest[@]}"
}

@test "i386: causes, also in a shrunk core" {
  build_programs i386 -static
  root/i386/faults || skip "this kernel runs no i386 programs"
  ulimit -s 256
  for crash in $CRASHES; do
    IFS=':+' read -ra words <<<"${crash%:*}"
    "$TOP/scripts/take-core" core "root/i386/${words[0]}" "${words[@]:1}"
    is_read i386 "$crash"
  done
}
