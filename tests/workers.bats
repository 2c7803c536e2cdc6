#!/usr/bin/env bats
# A worker's crash is tied to the thread that asked for the work, and never to a bystander.
load lib/common

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  local libraries=(-fopenmp -labsl_synchronization)
  build gcc causes/workers.cc -O2 -g -o gcc "${libraries[@]}"
  build gcc causes/workers.cc -O0 -s -o plain "${libraries[@]}"
  build clang causes/workers.cc -O2 -o clang "${libraries[@]}"
  build gcc causes/workers.cc -O2 -g -fPIC -shared -o libworkers.so "${libraries[@]}"
}

# With no spinning, a leader that has done its share goes to sleep.
export OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0

agrees_with_batch() {
  coreinspect batch core --format json >batch.json
  contains "$(cat batch.json)" "$(query .signature.id)"
  contains "$(cat batch.json)" "$(query .crash.summary)"
}

# serves REASON: the thread that printed its id is named, and listed second.
serves() {
  inspect 0 core
  expect '[.crash.for_tid, .threads[1].tid]' "[$(cat printed),$(cat printed)]"
  contains "$(query '.crash.evidence[].text')" "the work is for thread $(cat printed), $1"
  agrees_with_batch
}

serves_nobody() {
  inspect 0 core
  expect '[.crash.kind, .crash.for_tid]' '["null-dereference",null]'
  lacks "$(query .crash.summary)" 'called from'
}

is_inferred() { query '.crash.evidence[] | select(.text | startswith("the work")) | .inferred'; }

use() { cp "$BATS_FILE_TMPDIR/$1" app; }

script() {
  "$TOP/scripts/take-core" core /usr/bin/python3 "$TOP/testdata/python/workers.py" \
    "$BATS_FILE_TMPDIR/libworkers.so" "$@" >printed
}

@test "an OpenMP worker serves the leader of its own team, in libgomp and in LLVM's runtime" {
  for program in gcc plain clang; do
    use $program
    for others in '' bystander; do
      crash team $others
      serves 'which leads the OpenMP team'
      equal "$(is_inferred)" false
    done
  done
}

@test "a pool's worker serves the thread that waits for its job, not the one that has the pool" {
  for program in gcc plain clang; do
    use $program
    for way in future condition notification; do
      crash $way bystander
      serves 'which waits for its result'
    done
  done
}

@test "a job that nobody waits for is not taken for the one that is next in the queue" {
  for program in gcc plain clang; do
    use $program
    for way in future condition notification; do
      crash $way queued
      serves_nobody
    done
  done
}

@test "std::async serves the thread that waits for the future, and a mere join says nothing" {
  use gcc
  crash async bystander
  serves 'which waits for it to end'
  equal "$(is_inferred)" false
  crash thread bystander
  serves_nobody
}

@test "line one and the signature take the Python line of the thread that is served" {
  for way in team thread future notification polling chain; do
    script $way bystander
    serves ''
    contains "$(query .crash.summary)" ", called from step (workers.py:$(line_of python/workers.py 'way, 1)'))"
    expect '.signature.frames[-1]' 'step (workers.py)'
  done
}

@test "the only Python thread that waits in the pool's library is inferred; one of two is not" {
  script launch
  serves 'the only one that has called libworkers.so'
  equal "$(is_inferred)" true
  script launch bystander
  serves_nobody
  script forget
  serves_nobody
}
