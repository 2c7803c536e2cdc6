#!/usr/bin/env bats
# The handler under a real kernel. One guest runs tests/guest/crashes, and each test reads its part.
load lib/common
load lib/docs

DOCS=usr/share/doc/coreinspect

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  mkdir -p root/{bin,etc,usr/bin,$DOCS}
  strip -o root/usr/bin/coreinspect "$COREINSPECT"
  build gcc live/victim.c -g -O1 -o root/bin/victim
  build gcc live/patient.c -g -O1 -o root/bin/patient
  objcopy --only-keep-debug root/bin/victim root/victim.debug
  chmod 600 root/victim.debug
  objcopy --strip-all --add-gnu-debuglink=root/victim.debug root/bin/victim root/bin/stripped
  sed 's|@bindir@|/usr/bin|' "$TOP/packaging/60-coreinspect.conf.in" >root/$DOCS/60-coreinspect.conf
  block_under docs/handler.md "Switching it on" | grep ^sysctl >root/switch-on
  cp "$TOP/tests/guest/crashes" root/test
  "$TOP/tests/guest/run" root out
}

setup() {
  OUT=$BATS_FILE_TMPDIR/out ROOT=$BATS_FILE_TMPDIR/root
  cd "$BATS_TEST_TMPDIR" || return
}

# Takes the one report of a folder, which must name the victim's fault.
take_report() {
  cp "$OUT/$1"/2*.json report.json
  validate report
  equal "$(cat "$OUT/$1.status")" 139
  expect '[.crash.kind, .crash.blame.function, .crash.blame.line, .warnings]' \
    "[\"null-dereference\",\"settle\",$(line_of live/victim.c 'void settle'),[]]"
}

owners_in() { cut -d ' ' -f 1,2 "$OUT/$1.ls" | xargs; }

@test "a plain process leaves its user a report and a small core, with what only it could tell" {
  take_report plain
  expect '[.process.pid, .process.outer_pid, .process.cgroup, .threads[0].name]' \
    "[$(cut -d ' ' -f 1 "$OUT/plain.printed"),null,\"/shop\",\"cashier\"]"
  expect '.process.resident_bytes / 1048576 | . > 200 and . < 210' true
  equal "$(owners_in plain)" "1000 600 1000 600"
  [ "$(stat -c %s "$OUT"/plain/*.core)" -lt 1000000 ]
  crash=$(query '[.process.time, .crash, .signature, .threads[0].name]')
  inspect 0 --sysroot "$ROOT" "$OUT"/plain/*.core
  equal "$(query '[.process.time, .crash, .signature, .threads[0].name]')" "$crash"
  contains "$(cat "$OUT/kernel.log")" "crashed; see /out/plain/2"
}

@test "so does one whose core is read at once" {
  take_report brief
  expect '[.process.cgroup, .threads[0].name]' '["/shop","cashier"]'
  equal "$(owners_in brief)" "1000 600 1000 600"
}

@test "one in PID and mount namespaces needs no option, even if its program is deleted" {
  take_report container
  expect '[.process.pid, .process.outer_pid > .process.pid, .threads[0].name, .modules[0].path]' \
    "[$(cut -d ' ' -f 1 "$OUT/container.printed"),true,\"cashier\",\"/srv/app\"]"
}

@test "what a set-uid program leaves is root's alone" {
  take_report setuid
  equal "$(owners_in setuid)" "0 600 0 600"
}

@test "the analysis can read only what the process could" {
  take_report root-rights
  cp "$OUT"/rights/*.json report.json
  expect '[.crash.kind, .crash.blame.line]' '["null-dereference",null]'
}

@test "a tiny one is read from the pipe" {
  cp "$OUT"/tiny/*.json report.json
  expect '[.crash.kind, .crash.blame.function, .process.time]' '["null-dereference","settle",null]'
  equal "$(owners_in tiny)" "0 600 0 600"
}

@test "a whole core can be kept, and core_pipe_limit makes no difference" {
  take_report limited
  take_report whole
  equal "$(coreinspect print --sysroot "$ROOT" "$OUT"/whole/*.zst -e '*(long *)(ballast + 0x700000)')" 7340032
}

@test "a process that forbids cores leaves only a report" {
  take_report forbidden
  equal "$(owners_in forbidden)" "0 600"
  contains "$(cat "$OUT/kernel.log")" "hard limit for cores is 0"
}

@test "the example for sysctl.d switches it on, and is the one in the manual" {
  take_report coreinspect
  grep -qxF "$(grep ^kernel "$ROOT/$DOCS/60-coreinspect.conf")" "$TOP/docs/handler.md"
}

@test "twenty at once are all counted, and three cores are kept" {
  coreinspect batch "$OUT/twenty" --format json >report.json
  expect '[.groups[] | .frames[0], .count]' '["settle",20]'
  equal "$(find "$OUT/twenty" -name '*.core' | wc -l)" 3
  equal "$(jq -r '.threads[0].name' "$OUT"/twenty/*.json | uniq)" cashier
}

@test "a disk that is nearly full gets the report, and a full one no broken file" {
  equal "$(cat "$OUT/disk.status")" 139
  equal "$(find "$OUT/disk" -type f -size +0 | wc -l)" 1
  coreinspect batch "$OUT/disk" --format json >report.json
  expect '[.groups[] | .frames[0], .count]' '["settle",1]'
  contains "$(cat "$OUT/kernel.log")" "its core is not kept: there is no room"
  contains "$(cat "$OUT/kernel.log")" "its report is not kept: No space left"
}

@test "capture names what forbids it" {
  contains "$(cat "$OUT/yama")" "kernel.yama.ptrace_scope is 1"
  contains "$(cat "$OUT/stranger")" "it belongs to user 0"
  contains "$(cat "$OUT/kernel-thread")" "it is a kernel thread"
}

@test "a user's capture leaves out the shared memory that it cannot know" {
  read -r _ kilobytes _ values < <(xargs <"$OUT/shared")
  [ "$kilobytes" -lt 10000 ]
  equal "$values" "7 <not dumped>"
}

@test "capture gives a container's threads the ids that its locks know" {
  inspect 0 --sysroot "$ROOT" "$OUT/nested.core"
  expect '[.crash.kind, .process.pid]' '["deadlock",1]'
}

@test "no handler tripped a sanitizer" {
  lacks "$(cat "$OUT/kernel.log" "$OUT/log")" Sanitizer
  lacks "$(cat "$OUT/kernel.log" "$OUT/log")" "runtime error"
}
