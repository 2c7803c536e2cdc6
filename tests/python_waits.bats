#!/usr/bin/env bats
# What Python's threads and tasks wait for. PYTHON names another interpreter.
load lib/common

PYTHON=${PYTHON:-/usr/bin/python3}

# Leaves a snapshot, as `gcore` would take it.
scene() {
  gdb -q -nx -batch --readnever -ex "run -B $TOP/testdata/python/waiting.py $* >printed" \
    -ex 'gcore core' "$PYTHON" >gdb.log 2>&1
}

told() { jq -rc "$1" printed; }
thread() { query ".threads[] | select(.tid == $(told "$1")) | $2"; }

@test "two RLocks that are taken in opposite orders are a deadlock" {
  scene deadlock
  inspect 0 core
  expect .crash.kind deadlock
  equal "$(thread .left '[.name, .wait.address, .wait.owner]')" "$(told '["left", .b, .right]')"
  equal "$(thread .right '[.name, .wait.address, .wait.owner]')" "$(told '["right", .a, .left]')"
  contains "$(cat report.txt)" "thread $(told .left) waits for RLock $(told .b), held by thread $(told .right)"
  contains "$(head -n 1 report.txt)" "take_both (waiting.py:$(line_of python/waiting.py second.acquire))"
  contains "$(coreinspect batch core --format json)" "$(query .signature.id)"
}

@test "a time limit, a plain Lock and a holder that is at work make no deadlock" {
  scene timed
  inspect 0 core
  expect .crash.kind snapshot
  equal "$(thread .left .wait.owner)" "$(told .right)"
  contains "$(cat report.txt)" "which waits on another RLock"
  lacks "$(cat report.txt)" "take turns"
  scene plain_locks
  inspect 0 core
  expect .crash.kind snapshot
  equal "$(thread .left .wait.owner)" null
  scene busy
  inspect 0 core
  expect .crash.kind snapshot
  equal "$(thread .left .wait.owner)" "$(told .holder)"
}

@test "a snapshot names a thread that works, and gives one that waits in an except block in brief" {
  scene spinners
  inspect 0 core
  # The GIL may be changing hands.
  holder=$(query '.sections[] | select(.name == "gil" and .rows[0].fields.role == "holds") | .tid')
  [ -z "$holder" ] || [ "$(query ".threads[] | select(.tid == $holder) | .wait")" != null ] ||
    expect .crash.blame.tid "$holder"
  scene handling
  inspect 0 core
  contains "$(sed -n '/ in brief /,$p' report.txt)" "handling KeyError"
  [ "$(thread .left .outline)" != null ]
}

@test "a snapshot names the GIL's holder though nobody waits for it, and else one that works without it" {
  PYTHON_GIL=1 scene spinner_and_hasher
  inspect 0 core
  expect .crash.blame.tid "$(told .spinner)"
  scene hashers
  inspect 0 core
  contains "$(told .hashers)" "$(query .crash.blame.tid)"
  contains "$(cat report.txt)" "one of 2 at work"
}

@test "an RLock whose holder has ended is a hang" {
  scene abandoned
  inspect 0 core
  expect '[.crash.kind, .crash.blame.tid]' "$(told '["hang", .left]')"
  contains "$(cat report.txt)" "that thread ended without unlocking it"
}

@test "the GIL and a mutex make a deadlock" {
  build gcc python/native.c -g -shared -fPIC -o libnative.so
  PYTHON_GIL=1 scene gil_and_mutex "$PWD/libnative.so"
  inspect 0 core
  expect .crash.kind deadlock
  contains "$(cat report.txt)" "thread $(told .left) waits for the GIL, held by thread $(told .right)"
}

@test "threads have the names that the program gave them" {
  scene names
  inspect 0 core
  equal "$(thread '.pool[7]' .name)" pool-7
  tr -s '\n ' ' ' <report.txt | grep -E '"pool-[0-9]+" and others'
  contains "$(thread .odd .name)" "db://app:<hidden>@db"
  lacks "$(cat report.txt report.json)" hunter2
  lacks "$(cat report.txt)" $'\033'
}

@test "suspended tasks are grouped by where they wait" {
  scene tasks
  inspect 0 core
  local rows='.sections[] | select(.name == "tasks") | .rows'
  expect "$rows | map(.text)[:3]" "$(told .rows)"
  # The tasks that run, have ended or have not begun are not among them.
  expect "$rows | length" 4
  [[ $(query "${rows}[3].text") == "1 task in consume ("*") > stream ("*") > sleep (asyncio/tasks.py:"* ]]
  [ "$(wc -l <report.txt)" -lt 60 ]
}
