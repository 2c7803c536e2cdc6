#!/usr/bin/env bats
# Each kind of hang, and the near miss that must not be taken for it.
load lib/common

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  build gcc causes/hangs.cc -O2 -g
}

use_scenes() { cp "$BATS_FILE_TMPDIR/app" .; }

# is KIND [TEXT...]: the summary or evidence holds each text, and batch comes to the same signature.
is() {
  local text
  coreinspect core --format json >report.json
  query .crash
  expect .crash.kind "$1"
  for text in "${@:2}"; do
    contains "$(query '.crash | [.summary, .evidence[].text] | join("\n")')" "$text"
  done
  expect '.threads[0].tid == .crash.blame.tid' true
  contains "$(coreinspect batch core --format json)" "$(query .signature.id)"
}

dies() {
  crash "$1"
  is "${@:2}"
}

# Sets $pid once the program has started its threads, and all but $BUSY of them stay asleep.
settle() {
  local tries calm=0
  for ((tries = 0; calm < 3; tries++)); do
    [ $tries -lt 3000 ] || { echo "the program did not settle" && return 1; }
    sleep 0.01
    pid=$(cat started core.*/started 2>/dev/null) || true
    [ -n "$pid" ] || continue
    if [ "$(cat /proc/"$pid"/task/*/stat | grep -vc ') S ')" -le "${BUSY:-0}" ]; then
      calm=$((calm + 1))
    else
      calm=0
    fi
  done
}

teardown() { [ -z "${pid:-}" ] || kill -KILL "$pid"; }

# snapshot ARGUMENT...: leaves a core of ./app as it runs, and what it printed.
snapshot() {
  rm -f started core
  (ulimit -s 512 && exec gdb -q -nx -batch --readnever -ex 'handle SIGSEGV nostop pass' \
    -ex "set follow-fork-mode ${FOLLOW:-parent}" -ex "run $* >printed" -ex 'gcore core' ./app) >gdb.log 2>&1 3>&- &
  settle
  kill -USR1 "$pid"
  wait $!
  pid=
}

# ends SIGNAL ARGUMENT...: the same, of a program that is sent this signal, or with 0 ends itself.
ends() {
  rm -f started core
  (ulimit -s 512 && crash "${@:2}") 3>&- &
  settle
  touch "/proc/$pid/cwd/settled"
  [ "$1" = 0 ] || kill "-$1" "$pid"
  wait $!
  pid=
}

shows() {
  snapshot "$1"
  is "${@:2}"
}

root_is_first() { expect '.threads[0].tid' "$(head -n 1 printed)"; }

waits_are_as_printed() {
  while IFS=$'\t' read -r tid what; do
    contains "$(query ".threads[] | select(.tid == $tid) | .wait.text")" "$what"
  done <printed
}

@test "lock cycles are deadlocks; chains and timed waits are not" {
  build gcc causes/locks.c -O2 -g
  dies pair deadlock "deadlock of 2 threads in transfer"
  waits_are_as_printed
  expect '[.threads[0, 2].wait.owner] == [.threads[2, 0].tid] and .threads[1].tid == .crash.tid' true
  dies self deadlock "with itself"
  dies mixed deadlock
  waits_are_as_printed
  dies chain abort "1 thread waits for bank.locks[1], held by" "waits on a condition"
  waits_are_as_printed
  dies timed abort
  dies ring deadlock "deadlock of 19 threads"
  waits_are_as_printed
  inspect 0
  [ "$(wc -l <report.txt)" -le 60 ]
  build gcc causes/locks.c -O2 -s -static
  dies pair deadlock
}

@test "the thread at the root of the waits comes first" {
  use_scenes
  snapshot convoy - 20
  is hang
  root=$(cat printed)
  expect .crash.summary "20 threads wait for db.mu, held by $root, which is in read in io_under_lock (hangs.cc:$(line_of causes/hangs.cc '(io_under_lock, '))"
  expect '[.crash.evidence[-1].inferred, .threads[0].tid]' "[true,$root]"
  inspect 0
  shows chain hang "1 thread waits for db.mu" "threads that wait behind these: 2"
  root_is_first
  shows joins hang "which waits for" "which is in read in read_byte"
  shows sleeps hang "which sleeps in sleeps_long"
  root_is_first
}

@test "a holder that runs or naps is a hang only in an endless loop, or for a watchdog" {
  use_scenes
  BUSY=1 shows loops hang "which is running in loops" "cannot leave"
  BUSY=1 shows polls hang "which is running in polls"
  BUSY=1 shows computes snapshot "snapshot while 3 threads wait for db.mu"
  root_is_first
  shows naps snapshot "which sleeps in naps"
  BUSY=1 ends ABRT computes
  is hang "which is running in computes"
  BUSY=1 ends QUIT computes
  is killed "3 threads wait for db.mu"
}

@test "with no thread stuck, one at work is named in place of one that waits" {
  use_scenes
  BUSY=1 shows worker snapshot "snapshot in works_alone" "the only one at work"
  root_is_first
  BUSY=1 ends ABRT worker
  is killed "killed by SIGABRT in works_alone"
  root_is_first
  expect '.crash.tid == .process.pid' true
  BUSY=2 shows workers snapshot "snapshot in works_alone" "one of 2 at work"
}

@test "a thread that waits in the handler of its fault is named, but not one in another handler" {
  use_scenes
  ends ABRT stalled
  is killed "a handler waits after SIGSEGV in faults_and_stalls" "had SIGSEGV at 0x0"
  root_is_first
  ends ABRT suspended
  is killed "killed by SIGABRT in main"
  lacks "$(query .crash)" handler
}

@test "a watchdog's signal shows the hang, though its handler raised it again and returned" {
  use_scenes
  ends ABRT gone returning
  is hang "held by a thread that is gone"
  expect '.threads[] | select(.tid == '"$(query .process.pid)"') | .wait.kind' join
}

@test "a holder that is gone, or was left behind by fork; but not one in another process" {
  use_scenes
  shows gone hang "3 threads wait for db.mu, held by a thread that is gone, in victim"
  expect '.threads[0].wait.owner' "$(cat printed)"
  FOLLOW=child shows fork hang "held across a fork"
  shows shared snapshot
  lacks "$(cat report.json)" gone
}

@test "pools that wait for work are idle" {
  use_scenes
  shows idle snapshot "snapshot in main"
  shows read-pool snapshot "snapshot in main" "take turns"
  shows poll-pool snapshot "snapshot in main" "take turns"
  shows async-server snapshot "snapshot in main"
  shows future-of-input snapshot "snapshot in main"
  ends QUIT poll-pool
  is killed
}

@test "a library that calls back under its lock is no pool" {
  build gcc causes/callback.c -O2 -g -shared -fPIC -DLIBRARY -o libquery.so
  build gcc causes/callback.c -O2 -g "$PWD/libquery.so"
  shows callback hang "2 threads wait for connection" "which is in read in fetch_rate"
}

readers() {
  shows readers deadlock "deadlock of 2 threads" "rwlock db.rw, held by"
  expect '[.crash.evidence[].inferred] | any' false
  shows upgrade deadlock "with itself in upgrade"
  shows slow-reader hang "3 threads wait for db.rw"
  root_is_first
  shows former-reader snapshot
  shows global-reader hang "3 threads wait for table, probably held by" "in reads_table"
  root_is_first
  shows plain-upgrade hang "1 thread waits for table, with no thread awake, in plain_upgrade"
  shows upgrade-beside-idle snapshot "snapshot while 1 thread waits for table in upgrades_given" "may hold that lock itself"
  ends ABRT upgrade-beside-idle
  is hang "1 thread waits for table in upgrades_given" "may hold that lock itself"
  root_is_first
  ends ABRT left-beside-idle
  is hang "3 threads wait for table in writes_given"
  lacks "$(query .crash)" itself
  shows plain-reader hang "3 threads wait for table, probably held by" "which is in read"
  root_is_first
}

@test "the readers of a rwlock: gcc -O2" {
  use_scenes
  readers
}

@test "the readers of a rwlock: clang -O0" {
  build clang causes/hangs.cc -g
  readers
}

@test "futures, initialization, and the locks inside the C library" {
  use_scenes
  shows future hang "1 thread waits for a future" "in awaits_promise"
  shows async hang "1 thread waits for a future from" "which is in read in read_byte"
  root_is_first
  shows static deadlock "the initialization of a static"
  shows malloc deadlock "with itself in allocates_in_handler" "malloc's lock"
  for scene in "once:the initialization of once" "stdout:the lock of stdout" "linker:the dynamic linker's lock"; do
    shows "${scene%%:*}" hang "3 threads wait for ${scene#*:}"
    root_is_first
  done
}

@test "a priority-inheritance lock that the kernel has refused" {
  use_scenes
  shows inheritance deadlock "deadlock of 2 threads in inherits" "inheriting[0], held" "inheriting[1], held"
}

@test "a hang is the cause only if a watchdog ended the process" {
  use_scenes
  for scene in relock:deadlock convoy:hang; do
    ends 0 "${scene%:*}" timekeeper
    is "${scene#*:}" "was stopped because"
    ends 0 "${scene%:*}" complainer
    is "${scene#*:}" "was stopped because"
    ends 0 "${scene%:*}" sleeper
    is abort "abort in fails_after_sleep" "besides, "
    ends 0 "${scene%:*}" killer
    is "${scene#*:}"
    ends 0 "${scene%:*}" worker
    is abort "besides, "
    expect .crash.blame.tid "$(query .crash.tid)"
    ends 0 "${scene%:*}" assertion
    is assertion "besides, "
  done
  # The thread that crashed may have been about to keep the promise.
  ends 0 future worker
  is abort
  lacks "$(cat report.json)" "no thread awake"
  ends 0 relock working-killer
  coreinspect core --format json >report.json
  expect '[.crash.kind == "abort" or .crash.kind == "killed", (.crash.cycles | length)]' '[true,1]'
  ends ABRT convoy
  is hang
  inspect 0
  equal "$(grep -c '(signalled)' report.txt) $(grep -c '(crashed)' report.txt)" "1 0"
  # The only thread that waits is the one that runs the handler.
  ends ALRM convoy handler 0
  is hang "1 thread waits for db.mu"
  root_is_first
}

@test "a hang has one signature however many threads pile up, and no other hang has it" {
  use_scenes
  sign() { snapshot "$@" && is hang >/dev/null && query .signature.id; }
  for scene in convoy "convoy - 30" mixed-convoy chain; do
    # shellcheck disable=SC2086
    sign $scene
  done >same
  equal "$(sort -u same | wc -l)" 1
  for scene in sleeps gone other-gone helper other-helper; do sign $scene; done >others
  equal "$(sort -u same others | wc -l)" 6
}

@test "a snapshot from outside a PID namespace has other ids than the locks hold" {
  unshare -Urpf true || skip "PID namespaces are not allowed here"
  use_scenes
  (ulimit -s 512 && exec unshare -Urpf ./app convoy >printed) 3>&- &
  until [ -s started ]; do sleep 0.01; done
  tr -d " " <"/proc/$!/task/$!/children" >started
  settle
  gcore -o core "$pid" || skip "gdb may not attach here"
  mv "core.$pid" core
  is hang "3 threads wait for db.mu" "in io_under_lock"
}

@test "an OpenMP barrier waits for the thread that is late" {
  export OMP_WAIT_POLICY=passive
  # LLVM's library also has gcc's entry points.
  for library in -lgomp -l:libomp.so.5; do
    build gcc causes/team.c -O2 -g -fopenmp -c -o team.o
    gcc team.o -o app $library
    shows late hang "2 threads wait at an OpenMP barrier for" "in read in load_input"
    root_is_first
    shows idle snapshot "snapshot during read in load_input"
  done
}

@test "Rust's Mutex" {
  for flags in -g -O; do
    rustc $flags -o app "$TOP/testdata/causes/locks.rs"
    shows pair deadlock "probable deadlock of 2 threads in locks::transfer"
    expect '[.crash.evidence[].inferred, .threads[0].wait.inferred]' '[true,true,true]'
    shows relock hang "2 threads wait for mutex" "in locks::relock"
    shows pool snapshot "snapshot in "
    shows relock-beside-idle snapshot "1 thread waits for mutex" "in locks::relock" "may hold that lock itself"
    lacks "$(query .crash)" "held by"
    shows leaked-beside-idle snapshot "1 thread waits for mutex" "in locks::want"
    lacks "$(query .crash)" "held by"
    lacks "$(query .crash)" itself
    snapshot leaked-beside-condition
    coreinspect core --format json >report.json
    expect '[.threads[].wait | select(.kind != "join") | [.kind, .owner]] | sort' '[["condition",null],["mutex",null]]'
    shows convoy hang "probably held by" "which sleeps in locks::keep"
  done
}

@test "each kind of mutex, and a join, with glibc and musl" {
  for compiler in gcc "gcc -static -s" musl-gcc "musl-gcc -static"; do
    build "$compiler" causes/owners.c -O2 -g
    for kind in checked robust inheriting; do shows $kind deadlock "deadlock of 2 threads" "to end"; done
  done
  # musl's plain mutex records no owner.
  shows plain hang "1 thread waits for lock, with no thread awake"
}
