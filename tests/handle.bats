#!/usr/bin/env bats
# What the handler keeps, with cores from files. guest.bats has it under a real kernel.
# shellcheck disable=SC2154 # start_patient sets $patient
load lib/common
load lib/docs
load lib/small_cores

NO_PROCESS=2147483647

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  build gcc live/victim.c -g -O1
  crash 4 refund && mv core refund.core
  crash 4 && mv core settle.core
}

# handle CORE [OPTION...]
handle() {
  # shellcheck disable=SC2002 # the kernel gives a pipe
  cat "$BATS_FILE_TMPDIR/$1.core" | coreinspect handle --dir crashes "$NO_PROCESS" "${@:2}"
}

count_files() { find crashes -name "$1" | wc -l; }

newest() { printf '%s\n' crashes/2*."$1" | tail -n 1; }

# Each signature's function and count.
counts() {
  coreinspect batch crashes --format json >report.json
  validate batch
  query '[.groups[] | .frames[0] // "none", .count] | join(" ")'
}

@test "a process that is gone is read from the pipe" {
  run -0 handle settle
  cp crashes/*.json report.json
  contains "$output" "app (pid $NO_PROCESS) crashed; see $(echo crashes/*.json)"
  validate report
  cp "$BATS_FILE_TMPDIR/settle.core" core
  equal "$(query .)" "$(coreinspect core --format json | jq -c .)"
  cp crashes/*.core small
  same_reports --locals
  equal "$(stat -c %a crashes/* | xargs)" "600 600"
  equal "$(counts)" "settle 1"
}

@test "the manual's commands read the folder" {
  handle settle
  block_under docs/handler.md "Reading the crashes" | grep ^coreinspect |
    sed "s|/var/lib/coreinspect|crashes|; s|NAME|*|" >commands
  PATH=$BUILD:$PATH run -0 bash -e commands <<<bt
  contains "$output" "1 crash in 1 group"
  equal "$(grep -c 'settle(order=' <<<"$output")" 2
}

@test "another process with that id lends nothing to the report" {
  start_patient idle
  kill -STOP "$patient"
  NO_PROCESS=$patient handle settle
  cp crashes/*.json report.json
  expect '[.crash.blame.function, .process.time, .process.cgroup]' '["settle",null,null]'
}

@test "of a process that stands still, only the notes are read from the pipe" {
  BALLAST=64 start_patient deadlock
  kill -STOP "$patient"
  coreinspect capture "$patient" --full -o core
  { coreinspect handle --dir crashes "$patient" && wc -c >unread; } < <(cat core)
  [ "$(cat unread)" -gt $(($(size_of core) - 100000)) ]
  cp crashes/*.json report.json
  expect '[.crash.kind, .crash.blame.function, .warnings]' '["deadlock","cross",[]]'
}

@test "a crash loop keeps its first core and its latest, and other crashes keep theirs" {
  handle refund
  handle settle
  first=$(newest core)
  for _ in 1 2 3 4 5; do handle settle; done
  equal "$(count_files '*.core') $(count_files '*.json')" "4 7"
  [ -e "$first" ]
  latest=$(newest json)
  [ -e "${latest%.json}.core" ]
  equal "$(counts)" "settle 6 refund 1"
  handle settle --keep 0
  equal "$(count_files '*.core') $(count_files '*.json')" "4 8"
}

@test "the folder stays within its quota, every crash is counted, and no other file is touched" {
  mkdir crashes
  cp "$BATS_FILE_TMPDIR/refund.core" crashes/.mine.core
  handle refund --quota 300K
  for _ in $(seq 12); do
    handle settle --quota 40K || [ $? = 3 ]
    [ "$(cat crashes/* | wc -c)" -le $((40 << 10)) ]
  done
  [ "$(count_files '2*.json')" -lt 9 ]
  equal "$(counts)" "settle 12 refund 1"
  contains "$(query '[.groups[].example | endswith(".json")]')" "true,true"
  run -3 handle settle --quota 0
  contains "$output" "there is no room"
  equal "$(counts)" "settle 13 refund 1"
  cmp crashes/.mine.core "$BATS_FILE_TMPDIR/refund.core"
}

@test "where room is short, a core has only what it must" {
  "$TOP/scripts/take-core" core /usr/bin/python3 -c 'import os; os.abort()'
  coreinspect handle --dir crashes $NO_PROCESS --quota 1200K <core
  cp crashes/*.core small
  same_reports
}

@test "crashes that come at once are each counted" {
  for _ in $(seq 8); do handle settle --quota 600K --keep 2 3>&- & done
  wait
  equal "$(counts) $(count_files '*.core')" "settle 8 2"
}

@test "--full keeps the whole core too, if there is room for it" {
  handle settle --full
  zstd -dc crashes/*.core.zst | cmp - "$BATS_FILE_TMPDIR/settle.core"
  equal "$(counts)" "settle 1"
  rm -r crashes
  run -3 handle settle --full --size 0 --quota 130K
  contains "$output" "its whole core is not kept"
  equal "$(count_files '*.core') $(count_files '*.zst') $(count_files .unfinished)" "1 0 0"
}

@test "the stacks are saved if the analysis overruns or a profile is wrong" {
  run -3 handle settle --timeout 0.000001
  echo nonsense >bad.profile
  run -3 handle settle --profile bad.profile --debug-dir gone
  contains "$output" bad.profile
  for core in crashes/*.core; do
    inspect 0 "$core"
    equal "$(functions_in app)" "settle work"
  done
  equal "$(count_files '*.core')" 2
}

@test "a core that cannot be read is kept whole, and what is no core is refused" {
  cp "$BATS_FILE_TMPDIR/settle.core" core
  printf '\x08' | dd of=core bs=1 seek=18 conv=notrunc status=none
  run -3 coreinspect handle --dir crashes $NO_PROCESS <core
  contains "$output" "cores are supported"
  zstd -dc crashes/*.core.zst | cmp - core
  run -1 coreinspect handle --dir other $NO_PROCESS </bin/sh
  contains "$output" "not a core"
  run -1 coreinspect handle --dir /dev/null/crashes $NO_PROCESS <"$BATS_FILE_TMPDIR/settle.core"
  contains "$output" "cannot use the folder"
  run -2 coreinspect handle $NO_PROCESS
}

@test "a program's name cannot lead out of the folder, or reach the terminal" {
  cp "$BATS_FILE_TMPDIR/app" $'..\e[2J x'
  "$TOP/scripts/take-core" core $'./..\e[2J x' >printed
  run -0 coreinspect handle --dir crashes $NO_PROCESS <core
  lacks "$output" $'\e'
  equal "$(find crashes -name '2*' | grep -cE '^crashes/[A-Za-z0-9._+-]+$')" 2
}
