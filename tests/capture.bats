#!/usr/bin/env bats
# A running process gives a core, and notices nothing.
# shellcheck disable=SC2154 # start_patient sets $patient
load lib/common
load lib/docs
load lib/small_cores

capture() { coreinspect capture "$patient" -o "$@"; }

thread_named() { query ".threads[] | select(.name == \"$1\") | $2"; }

@test "a small core shows a deadlock, with the names, the time and the memory of the process" {
  BALLAST=64 start_patient deadlock
  (umask 0 && capture small)
  capture core --full
  resident=$(awk '/VmRSS/ { print $2 * 1024 }' "/proc/$patient/status")
  left=$(grep -l left /proc/"$patient"/task/*/comm | cut -d/ -f5)
  pid=$patient
  end_patient
  equal "$(stat -c %a small core | xargs)" "600 600"
  [ "$(size_of small)" -lt 2000000 ]
  inspect 0 small
  expect "[.crash.kind, .process.pid, (.process.resident_bytes - $resident | fabs < 1e6)]" "[\"deadlock\",$pid,true]"
  equal "$(thread_named left .tid)" "$left"
  equal "$(thread_named right .wait.owner)" "$left"
  equal "$(thread_named dozer .wait.system_call)" clock_nanosleep
  age=$(($(date +%s) - $(date -d "$(query .process.time)" +%s)))
  ((age >= 0 && age < 600))
  contains "$(cat report.txt)" "it has all that this needed"
  equal "$(coreinspect core --format json | jq -c '[.signature, [.threads[].frames[].pc]]')" \
    "$(query '[.signature, [.threads[].frames[].pc]]')"
  equal "$(coreinspect print core -e '*(long *)(ballast + 0x2000000)')" 33554432
  same_stacks_as_gdb patient
  cp small core
  same_stacks_as_gdb patient
}

@test "the manual's commands find a deadlock" {
  start_patient deadlock
  block_under docs/small-cores.md "A running process" | sed "s/1234/$patient/" >commands
  PATH=$BUILD:$PATH run -0 bash -e commands
  contains "${lines[0]}" "deadlock of 2 threads"
}

@test "all of a core is of one moment" {
  start_patient count
  for _ in 1 2 3 4 5; do
    for whole in '' --full; do
      capture core $whole
      [[ $(coreinspect print core -e 'ahead[0] - behind[0]') == [01] ]]
    done
  done
  [ "$(coreinspect print core -e 'ahead[0]')" -gt 1000 ]
  end_patient
}

@test "no signal is lost and no call fails while threads come and go" {
  start_patient churn
  for _ in $(seq 10); do capture core; done
  end_patient
}

@test "the process goes on if the tool is killed while it is stopped" {
  BALLAST=512 start_patient churn
  # On a busy machine the tool may be done before it is seen at work.
  for _ in $(seq 20); do
    rm -f core
    "$COREINSPECT" capture "$patient" --full -o core 3>&- &
    tool=$!
    while kill -STOP $tool 2>/dev/null; do
      [ -z "$(find -L /proc/$tool/fd -maxdepth 1 -type f -links 0 -size +4M 2>/dev/null)" ] ||
        ! grep -q "tracing stop" "/proc/$patient/status" || break 2
      kill -CONT $tool || true
      sleep 0.01
    done
    wait $tool
  done
  contains "$(cat "/proc/$patient/status")" "tracing stop"
  kill -KILL "$tool"
  end_patient
  equal "$(echo core*)" 'core*'
}

@test "a process that was stopped stays stopped" {
  start_patient idle
  kill -STOP "$patient"
  capture core
  until grep -q 'T (stopped)' "/proc/$patient/status"; do sleep 0.05; done
  inspect 0 core
  expect .process.thread_count 4
}

@test "a thread that cannot be stopped is shown by what is known of it" {
  start_patient sleeper
  capture core
  end_patient
  inspect 0 core
  equal "$(thread_named sleeper '[.frames[0].function, .wait.system_call]' | sed 's/"_*/"/')" '["vfork","vfork"]'
  contains "$(query '.warnings[] | select(.code == "thread-not-stopped") | .message')" "$(thread_named sleeper .tid)"
}

@test "a long write is not cut short, and its thread is still shown" {
  start_patient writer
  for whole in '' --full; do
    capture core $whole
    inspect 0 core
    equal "$(thread_named writer '[.wait.system_call, any(.frames[]; .function == "write_much")]')" '["write",true]'
  done
  end_patient
}

@test "shared memory that was never written is not created, and none is given as zeros in error" {
  start_patient sharer
  capture core --full
  [ "$(awk '/RssShmem/ { print $2 }' "/proc/$patient/status")" -lt 10000 ]
  run coreinspect print core -e '(int)shared[0]' -e '(int)shared[(256 << 20) - 1]'
  equal "${lines[*]}" "$([ "$(id -u)" = 0 ] && echo '7 9' || echo '7 <not dumped>')"
  end_patient
}

@test "a process whose main thread has ended, and whose program is deleted, is captured" {
  start_patient headless
  mv patient kept
  cp kept patient
  rm kept
  capture core
  end_patient
  inspect 0 patient core
  equal "$(query '[.threads[].name] | sort | join(" ")')" "dozer listener poller reader"
  contains "$(cat report.txt)" "it has all that this needed"
}

@test "a refusal names its cause, and leaves no file" {
  start_patient idle
  strace -p "$patient" -o /dev/null 3>&- &
  tracer=$!
  until grep -qP "TracerPid:\t$tracer" "/proc/$patient/status"; do sleep 0.05; done
  for whole in '' --full; do
    run -1 capture core $whole
    contains "$output" "process $tracer, such as a debugger"
  done
  kill $tracer
  equal "$(echo core*)" 'core*'
  run -1 capture patient
  contains "$output" "will not be overwritten"
  run -1 capture - --full
  contains "$output" "needs a file"
  run -1 coreinspect capture 2147483647 -o core
  contains "$output" "there is no process"
  run -2 coreinspect capture patient -o core
  contains "$output" "by its id"
}
