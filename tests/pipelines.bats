#!/usr/bin/env bats
# Markdown, stored reports and `batch`.
load lib/common
load lib/docs

# For the commands of the manual.
PATH=$BUILD:$PATH

cores() {
  build gcc causes/faults.c -w -O1 -g
  mkdir -p crashes/older
  for name in null_member.1 null_member.2 older/null_member.3 divide.1 divide.2 plain_abort.1; do
    bug=${name#*/}
    "$TOP/scripts/take-core" "crashes/$name.core" ./app "${bug%.*}"
  done
}

counts() { query '[.groups[] | [.kind, .count]]'; }

@test "Markdown has the cause first, the other threads collapsed, and no markup from the core" {
  name='```<img src=x>@team*'
  build gcc router.c -O2 -g -o "$name"
  "$TOP/scripts/take-core" core "./$name"
  coreinspect core --format markdown >report.md
  cmark-gfm --unsafe -e autolink report.md >report.html
  contains "$(head -n 1 report.html)" "<h3><code>\`\`\`&lt;img src=x&gt;@team* crashed: null pointer read in conn_key"
  equal "$(grep -o '<[a-z0-9]*[ >]' report.html | sort -u | tr -d '<> ' | uniq | xargs)" "code details h3 p pre summary"
  equal "$(grep -c '<details open>' report.html) $(grep -c '<details>' report.html)" "1 2"
}

@test "Markdown stays under its limit, and says what it left out" {
  build gcc workloads/threads.cc -O2 -g
  crash
  coreinspect core --format markdown --no-fold >report.md
  [ "$(wc -m <report.md)" -le 60000 ]
  contains "$(tail -n 1 report.md)" "Left out to stay under 60,000 characters: 19"
  contains "$(cat report.md)" "$(build_id_of app)"
  coreinspect core --format markdown --max-chars 2000 --locals >short.md
  [ "$(wc -m <short.md)" -le 2000 ]
  equal "$(head -n 1 short.md)" "$(head -n 1 report.md)"
}

@test "--json-out gives both formats, and render gives the same again" {
  build gcc router.c -O2 -g
  crash
  coreinspect core --format markdown --json-out report.json >report.md
  contains "$(cat report.md)" "null pointer read in conn_key"
  expect .crash.kind null-dereference
  coreinspect core --format json | cmp - report.json
  { printf '\xef\xbb\xbf' && jq . report.json | sed 's/$/\r/'; } | coreinspect render - --format markdown | cmp - report.md
}

@test "render refuses what is no report, and prints an edited one as text" {
  for case in 'not json:line 1' '{"a":1}:not a crash report' '{"format":2,"crash":{}}:needs a later coreinspect'; do
    echo "${case%:*}" >bad.json
    run -1 coreinspect render bad.json
    contains "$output" "${case##*:}"
  done
  echo '{"format":1,"crash":{"summary":"\u001b[2J"},"threads":[{"group":-5,"frames":[7,{"index":"x"}],"folds":[{"first":-9}]}]}' >odd.json
  run -0 coreinspect render odd.json
  lacks "$output" $'\033'
}

@test "batch groups cores, reports and folders, and survives bad files" {
  cores
  coreinspect crashes/divide.1.core --format json >crashes/stored.json
  head -c 200 crashes/divide.1.core >crashes/cut.core
  echo '{"format":' >crashes/broken.json
  mkfifo crashes/pipe
  cp app crashes
  run -3 coreinspect batch crashes --jobs 3 --json-out report.json
  validate batch
  equal "$(counts | jq -c 'sort')" '[["abort",1],["division-by-zero",3],["null-dereference",3]]'
  expect '[.failures[].path]' '["crashes/broken.json","crashes/cut.core","crashes/pipe"]'
  expect '.groups[-1].example' crashes/plain_abort.1.core
  expect '.groups[-1].signature' "$(coreinspect crashes/plain_abort.1.core --format json | jq -r .signature.id)"
  equal "$output" "$(coreinspect batch crashes --jobs 1)"
  run -1 coreinspect batch crashes/pipe
  contains "$output" "crashes/pipe: it is not a regular file"
  touch crashes/empty.{10..29}
  run -3 coreinspect batch crashes
  contains "$output" "23 files could not be read"
  equal "${lines[-1]}" "  ... 13 more; see --format json"
}

@test "batch finds a deadlock in the other threads" {
  build gcc causes/locks.c -O2 -g
  crash pair
  coreinspect batch core --format json >report.json
  equal "$(counts)" '[["deadlock",1]]'
}

@test "the manual's commands for GNU parallel" {
  cores
  bash -e <(block_under docs/pipelines.md "Many machines") >printed
  contains "$(cat printed)" "6 crashes in 3 groups"
}

# As the kernel does it: no output, no environment, and a process that goes once the pipe is drained.
@test "a script for core_pattern can use the root of a process that goes while the pipe is read" {
  build gcc router.c -O2 -g
  crash
  sleep 600 3>&- &
  pid=$!
  { cat core && kill $pid && while [ -e /proc/$pid/root ]; do sleep 0.01; done; } |
    env -i "$COREINSPECT" - --sysroot /proc/$pid/root --format json --output report.json >&- 2>&-
  expect '[.crash.blame.function, .warnings]' '["conn_key",[]]'
}

@test "closed standard descriptors" {
  build gcc router.c -O2 -g
  crash
  zstd -q core
  coreinspect core.zst --format json --output report.json <&- >&- 2>&-
  expect .crash.blame.function conn_key
  closed() { bash -c "exec '$COREINSPECT' $1"; }
  run -1 closed 'core.zst --output absent/report <&- >&- 2>&-'
  run -1 closed 'core >&-'
  contains "$output" "cannot write to standard output"
  run -1 closed '- <&-'
  contains "$output" "standard input is empty"
}

@test "the manual's CI step finds cores by any usual name, and keeps within a summary's size" {
  cores
  block_under docs/pipelines.md "A CI step" >step
  mkdir -p work/sub
  cd work
  echo 'int core;' >core.c
  GITHUB_STEP_SUMMARY=summary.md bash -e ../step
  cp ../crashes/divide.1.core core
  cp ../crashes/null_member.1.core "sub/core.77"
  echo junk >core.1
  GITHUB_STEP_SUMMARY=summary.md bash -e ../step
  contains "$(cat summary.md)" "division by zero in divide"
  contains "$(cat summary.md)" "null pointer"
  rm core.1
  for n in $(seq 100 120); do ln core "core.$n"; done
  GITHUB_STEP_SUMMARY=many.md bash -e ../step
  equal "$(grep -c '^### ' many.md)" 15
}

@test "the manual's commands for systemd-coredump's folder" {
  cores
  mkdir stored
  zstd -q crashes/divide.1.core -o stored/core.app.0.77.zst
  block_under docs/pipelines.md "systemd-coredump" | sed "s|/var/lib/systemd/coredump|stored|" >commands
  run -0 bash -e commands
  contains "${lines[0]}" "app crashed: division by zero in divide"
  contains "$output" "1 crash in 1 group"
}
