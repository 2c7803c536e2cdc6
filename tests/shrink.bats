#!/usr/bin/env bats
# A small core gives the report of the whole one, and never a wrong value for what it lacks.
# shellcheck disable=SC2016,SC2154 # start_patient sets $patient
load lib/common
load lib/small_cores

shrink() { coreinspect shrink core -o small "$@"; }

crash_victim() { build gcc live/victim.c -g -O1 && crash "${1:-64}"; }

same_with_all_options() {
  same_reports
  same_reports --locals
  same_reports --locals --no-fold --show all
}

@test "a large core becomes a small and private one, whose report says so" {
  crash_victim
  before=$(cksum <core)
  (umask 0 && shrink)
  equal "$(cksum <core)" "$before"
  equal "$(stat -c %a small)" 600
  [ "$(size_of core)" -gt $((64 << 20)) ]
  [ "$(size_of small)" -lt 1000000 ]
  same_with_all_options
  inspect 0 small
  expect '[.process.core_shrunk, .process.core_complete, .warnings[].code]' '[true,true,"core-shrunk"]'
  contains "$(cat report.txt)" "it has all that this needed"
  inspect 0 core
  lacks "$(cat report.txt)" shrunk
}

@test "with no room to spare, the reports of C++ exceptions and containers are the same" {
  for source in large_heap.cc values/containers.cc; do
    build gcc $source -g
    crash
    run -0 shrink --size 0
    contains "$output" "--size is exceeded"
    same_with_all_options
  done
}

@test "so is that of Python, in a core under 5 MB" {
  build gcc python/native.c -g -shared -fPIC -o libnative.so
  "$TOP/scripts/take-core" core /usr/bin/python3 -B -W ignore "$TOP/testdata/python/scenes.py" \
    "$PWD/libnative.so" stacks >printed
  shrink
  [ "$(size_of small)" -lt 5000000 ]
  shrink --size 0
  same_with_all_options
  contains "$(jq -c '[.threads[].woven[]?.language]' whole.json)" python
}

@test "so are those of a coroutine on the heap, an overflow, gcore's core and an aarch64 one" {
  build gcc stacks/coroutine.c -g
  crash
  shrink --size 0
  same_reports --locals
  build gcc workloads/overflow.c -g
  (ulimit -s 256 && crash)
  shrink --size 0
  same_reports
  build gcc live/victim.c -g
  gdb -q -nx -batch -ex run -ex 'gcore core' ./app >/dev/null 2>&1
  shrink --size 0
  same_reports --locals
  build aarch64-linux-gnu-gcc live/victim.c -g
  emulate
  shrink --size 0 --sysroot "$AARCH64_ROOT"
  same_reports --locals --sysroot "$AARCH64_ROOT"
}

@test "what was left out is absent, for us and for gdb, and what the stacks point to is there" {
  crash_victim
  shrink
  far='*(long *)(ballast + 0x2000000)'
  equal "$(coreinspect print core -e "$far")" 33554432
  run -3 --separate-stderr coreinspect print small -e "$far" -e 'order->number'
  equal "${lines[*]}" "<left out> 4711"
  run gdb -q -nx -batch -ex "print $far" app small
  contains "$output" "Cannot access memory"
  run -3 --separate-stderr coreinspect print small -e '*(long *)0x10000000'
  equal "$output" "<unmapped>"
}

@test "a global that was left out is not taken from the program's file" {
  start_patient idle
  coreinspect capture "$patient" --full -o core
  end_patient
  shrink
  equal "$(coreinspect print small -e answer -e 'behind[4000]' | xargs)" "42 0"
  shrink --size 0
  run -3 --separate-stderr coreinspect print small -e 'behind[2000]'
  equal "$output" "<left out>"
}

@test "gdb, lldb and eu-stack walk its stacks as they do those of the whole core" {
  build gcc large_heap.cc -g
  crash
  shrink --size 0
  for name in core small; do
    gdb -q -nx -batch -ex 'set print frame-arguments none' -ex 'thread apply all bt' app $name 2>&1 | tee gdb.$name
    eu-stack -e app --core $name >eu.$name
    lldb-22 --no-lldbinit --batch -o 'bt all' app --core $name 2>&1 | grep -oP 'frame #\d+: \S+ [^ (]+' >lldb.$name
  done
  for peer in gdb eu lldb; do
    contains "$(cat $peer.small)" main
    diff $peer.core $peer.small
  done
}

@test "debug files that arrive later give every stack with its arguments" {
  build gcc large_heap.cc -g -O1
  mkdir later
  objcopy --only-keep-debug --add-gnu-debuglink=/dev/null app later/app.debug
  objcopy --strip-all --add-gnu-debuglink=later/app.debug app
  crash
  shrink
  for name in core small; do
    coreinspect $name --debug-dir later --format json | jq '[.crash, .signature, .threads]' >$name.json
  done
  contains "$(jq -c '[.[2][].frames[] | select(.module == "app") | .arguments[]?.name]' small.json)" '"'
  diff core.json small.json
}

@test "missing binaries are told of, and get their stacks later, also under a signal handler's" {
  mkdir empty
  for source in victim.c handled.c; do
    build gcc live/$source -g
    crash
    run -3 shrink --size 0 --sysroot empty
    contains "$output" "libc.so.6"
    contains "$output" "may lack other memory"
    for name in core small; do
      coreinspect $name --format json | jq '[.signature, .threads]' >$name.json
    done
    diff core.json small.json
  done
}

@test "it stays within --size, and uses what it is given" {
  "$TOP/scripts/take-core" core /usr/bin/python3 -c 'import os; os.abort()'
  for kib in 900 1200 1700; do
    shrink --size ${kib}K
    [ "$(size_of small)" -le $((kib << 10)) ]
    [ "$(size_of small)" -gt $((kib * 900)) ]
  done
  for size in -1 lots 3X 9T ''; do
    run -2 shrink --size "$size"
    contains "$output" "--size takes"
  done
}

@test "it never replaces its input, a program or a whole core, but does its own output" {
  crash_victim 1
  cp core other
  ln -s core link
  before=$(cat core other app | cksum)
  for target in core link other app; do
    run -1 coreinspect shrink app core -o $target
    contains "$output" "will not be overwritten"
  done
  shrink
  chmod 644 small
  shrink
  equal "$(stat -c %a small)" 600
  run -1 coreinspect shrink small -o small
  # shellcheck disable=SC2094
  run -1 coreinspect shrink - -o small <small
  equal "$(cat core other app | cksum)" "$before"
  run -2 coreinspect shrink core
  run -1 coreinspect shrink core -o nowhere/small
  contains "$output" "No such file"
  run -1 bash -c 'ulimit -f 8; "$0" shrink core -o cut' "$COREINSPECT"
  equal "$(echo cut*)" 'cut*'
}

@test "it reads a compressed pipe, writes to one, and shrinks a small core again" {
  crash_victim 8
  zstd <core | coreinspect shrink - -o - | cat >once
  coreinspect shrink once --size 0 -o small
  [ "$(size_of small)" -lt "$(size_of once)" ]
  same_reports --locals
}

@test "a truncated core stays one, and a small core that is cut says so" {
  crash_victim 8
  shrink
  head -c $(($(size_of small) - 30000)) small >part
  inspect 3 part
  contains "$(query '[.warnings[].code]')" core-truncated
  truncate -s 4M core
  run -3 shrink
  inspect 3 small
  expect .process.core_complete false
  same_reports
}

@test "if the analysis overruns, the stacks are still written" {
  crash_victim 1
  run -3 shrink --timeout 0.000001
  contains "$output" "reached its time limit"
  inspect 0 small
  equal "$(functions_in app)" "settle work"
}
