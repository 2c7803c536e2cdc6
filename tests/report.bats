#!/usr/bin/env bats
# Grouping, folding, colour, output files, errors and exit statuses.
load lib/common

sample() {
  build gcc router.c -O2 -g
  crash "$@"
}

@test "the crashed thread comes first, and threads with one stack are grouped" {
  build gcc stacks/calls.c -O2 -g
  crash
  inspect 0
  expect '.threads[0].tid == .crash.tid' true
  expect '[.threads[].group]' '[0,1,1]'
  expect '.threads[1].frames == .threads[2].frames' true
  equal "$(grep -c ' sleeper' report.txt)" 1
  contains "$(cat report.txt)" "2 threads"
  inspect 0 core --no-fold
  equal "$(grep -c ' sleeper' report.txt)" 2
}

@test "--thread selects one thread, and names the others if it is wrong" {
  sample
  inspect 0
  tid=$(query '.threads[3].tid')
  inspect 0 core --thread "$tid"
  expect '[.threads[].tid]' "[$tid]"
  run -1 coreinspect core --thread 1
  contains "$output" "no thread 1; it has $(query .crash.tid)"
}

@test "an overflow shows its cycle and who entered it" {
  build gcc workloads/overflow.c -O2 -g
  (ulimit -s 8192 && crash)
  inspect 0
  [ "$(wc -l <report.txt)" -lt 30 ]
  contains "$(functions_in app)" "parse_expr main _start"
  expect '.threads[0].folds[] | select(.kind == "recursion") | [.period, .listed, .count > 250000]' '[2,false,true]'
  expect '.threads[0] | .frame_count == (.frames | length) + ([.folds[] | select(.listed | not).count] | add)' true
}

@test "recursion without a cycle is folded too, and --no-fold lists it all" {
  build gcc stacks/odd_frames.c -O1 -g
  crash wander
  inspect 0
  [ "$(wc -l <report.txt)" -lt 120 ]
  contains "$(cat report.txt)" "mostly wander"
  contains "$(functions_in app)" "wander main _start"
  inspect 0 core --no-fold
  expect '[.threads[0].frames[] | select(.function == "wander")] | length' 5001
}

@test "the same input gives the same bytes, with any number of jobs" {
  sample
  for format in text json; do
    coreinspect core --format $format --jobs 1 >one
    coreinspect core --format $format --jobs 4 >four
    contains "$(cat one)" conn_key
    cmp one four
  done
}

@test "colour is for terminals" {
  sample
  on_terminal() { python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$COREINSPECT" "$@" </dev/null; }
  is_plain() { contains "$1" "crashed: null pointer read" && lacks "$1" $'\033'; }
  is_plain "$(coreinspect core)"
  contains "$(coreinspect core --color always)" $'\033[1'
  contains "$(TERM=xterm on_terminal core)" $'\033[1'
  is_plain "$(TERM=xterm NO_COLOR=1 on_terminal core)"
  is_plain "$(TERM=xterm on_terminal core --color never)"
}

@test "the command line, environment and registers are shown only when asked for" {
  TOKEN=env-secret sample 'two words' ''
  inspect 0
  lacks "$(cat report.json report.txt)" "two words"
  lacks "$(cat report.json report.txt)" env-secret
  expect '.threads[0].registers' null
  inspect 0 core --show args,env --show registers
  expect '.process.command_line[1:]' '["two words",""]'
  expect '.process.environment | index("TOKEN=env-secret") != null' true
  expect '.threads[0] | .registers.rip == .frames[0].pc' true
}

@test "text from a core cannot reach the terminal, and user names are hidden" {
  mkdir -p home/alice
  name=$'home/alice/a\033[2J\xff\rb'
  build gcc router.c -O2 -g -o "$name"
  "$TOP/scripts/take-core" core "./$name"
  inspect 0 core
  contains "$(head -n 1 report.txt)" 'a\x1b[2J\xff\rb crashed'
  lacks "$(cat report.txt; query '.. | strings')" $'\033'
  lacks "$(cat report.txt report.json)" alice
  run -0 coreinspect modules core
  contains "$output" home/USER/
  lacks "$output" alice
}

@test "a file that is not a core gets an error that names the cause" {
  sample
  : >empty
  echo hello >text
  head -c 40 core >stub
  head -c 100 core >table
  echo MDMP >dump
  cp core vmcore
  python3 "$TOP/tests/lib/edit_core.py" vmcore claim-kernel
  cp core foreign
  python3 "$TOP/tests/lib/edit_core.py" foreign claim-mips
  for case in "absent:No such file" "empty:is empty" "text:no ELF header" "dump:minidump" "vmcore:kernel vmcore" ".:is a directory" \
    "app:an executable or a library" "stub:truncated" "table:truncated" "foreign:MIPS"; do
    run -1 --separate-stderr coreinspect "${case%%:*}"
    # shellcheck disable=SC2154
    contains "$stderr" "${case#*:}"
    equal "$output" ""
  done
  run -1 coreinspect absent core
  contains "$output" "cannot open absent"
  run -1 coreinspect text core
  contains "$output" "text is not an ELF file"
}

@test "wrong usage is status 2" {
  for arguments in "" "a b c" "--bogus core" "--format xml core" "--show passwords core" \
    "--jobs 0 core" "--thread x core" "modules --no-fold core"; do
    # shellcheck disable=SC2086
    run -2 coreinspect $arguments
    contains "$output" "--help"
  done
  run -0 coreinspect --help
  contains "$output" "[EXE] CORE"
}

@test "--output never replaces an input, and a failed write is an error" {
  sample
  before=$(cksum app core)
  run -1 coreinspect core --output core
  run -1 coreinspect core --output app
  equal "$(cksum app core)" "$before"
  run -1 coreinspect core --output /dev/full
  contains "$output" "No space left"
}

@test "the layer check catches an include that points the wrong way" {
  mkdir -p src/base include/coreinspect/base
  echo '#include "coreinspect/base/text.h"' >src/base/a.c
  "$TOP/scripts/check-layers" .
  echo '#include "coreinspect/image/core.h"' >src/base/a.c
  run -1 "$TOP/scripts/check-layers" .
  contains "$output" "base uses a layer after it"
}

@test "a program goes by the link that it was started through, but not by a script's name" {
  build gcc router.c -g
  crash
  inspect 0
  local signature
  signature=$(query .signature.id)
  ln -s app server
  ln -s app app-2
  echo "#!$PWD/app" >script && chmod +x script
  for case in server:server app-2:app script:app; do
    "$TOP/scripts/take-core" core "./${case%:*}"
    inspect 0 core
    equal "$(head -n 1 report.txt | cut -d' ' -f1)" "${case#*:}"
    expect '[.process.executable, .signature.id] | join(" ")' "app $signature"
  done
}
