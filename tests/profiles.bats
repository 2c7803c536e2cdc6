#!/usr/bin/env bats
# The profile language, `profile check`, source lines and the shell.
# shellcheck disable=SC2016
load lib/common
load lib/docs

jobqueue() {
  block_under docs/profile-tutorial.md "The profile" >jobqueue.profile
  [ "$(wc -l <jobqueue.profile)" -lt 20 ]
  build gcc jobqueue.cc -g
  crash
}

rows() { query "[.sections[] | select(.name == \"$1\") | .rows[].text]"; }

@test "a type's summary also serves print and frame arguments" {
  jobqueue
  run -0 coreinspect print core --profile jobqueue.profile -e job
  equal "$output" "job 7 (jq::Resize)"
  inspect 0 core --profile jobqueue.profile
  expect '.threads[0].frames[0].arguments[1].value' "job 7 (jq::Resize)"
  expect '[.sections[] | [.name, .tid != null]]' '[["dispatch",true],["context",true],["debug-flags",false]]'
}

@test "a profile as people save it gives the same report" {
  jobqueue
  coreinspect core --profile jobqueue.profile >expected
  contains "$(cat expected)" "jq::Retry handles job 7"
  printf '\xef\xbb\xbf\r\n' >saved.profile
  sed -e 's/^\[frames/[FRAMES/; s/^line /Line\t/; s/= thread/=Thread  ; each has one/; s/$/ \r/' jobqueue.profile >>saved.profile
  coreinspect core --profile saved.profile | cmp - expected
}

@test "detect finds a name however it is mangled, and no name that only resembles one" {
  build gcc detected.cc
  crash
  sections_with() {
    printf '[profile p]\ndetect = nothing::here | %s\n[value found]\nline = yes\n' "$1" >p.profile
    coreinspect core --profile p.profile --format json | jq '.sections | length'
  }
  for name in plain_flag main outer::internal 'outer::Box<char>::count' '(anonymous namespace)::unnamed' \
    'std::vector<int, std::allocator<int> >::push_back'; do
    equal "$name $(sections_with "$name")" "$name 1"
  done
  for name in plain plain.flag outer::count 'outer::Box<int>::count' inner::internal; do
    equal "$name $(sections_with "$name")" "$name 0"
  done
}

@test "a mistake in the syntax has its line and column" {
  refused() {
    printf '%b' "$1" >bad.profile
    run -1 coreinspect profile check bad.profile
    contains "$output" "bad.profile:$2"
  }
  refused '' '1:1: a profile starts with [profile NAME]'
  refused '[profile p]\n[lsit x]' '2:2: a block is one of'
  refused '[profile p]\n[list x\n' '2:8: expected the line to end with "]"'
  refused '[profile p]\n[list x]\n\neahc = a' '4:1: a [list] has no key "eahc"; did you mean each?'
  refused '[profile p]\n[list x]\nline = a' '2:1: this [list] needs "each = ..."'
  refused '[profile p]\n[value x]\nline = é {a +}' '3:14: expected a value'
  refused '[profile p]\n[value x]\nline = {a ??\n   size(b, c)}' '4:4: write size(CONTAINER)'
  refused '[profile p]\n[value x]\nline = a\nline = b' '4:1: this block already has "line"'
  refused '[profile p]\n[value x]\nscope = global' '3:9: scope is one of: process, thread'
  refused '[profile p]\ndescription = \xe9' '2:1: this is not UTF-8'
  run -1 coreinspect profile list --profile absent.profile
  contains "$output" "cannot read the profile absent.profile"
}

@test "check resolves every name against a binary or a core" {
  jobqueue
  sed -i 's/it.name_/it.nmae_/; s/JQ_DEBUG/JQ_DEBUGS/; s/{job}/{jbo}/; s/type jq::Job/type jq::Task/' jobqueue.profile
  for target in app core; do
    run -3 coreinspect profile check jobqueue.profile $target
    contains "${lines[0]}" "jobqueue.profile:4:1: app has no type jq::Task"
    contains "${lines[1]}" "jobqueue.profile:10:26: there is no jbo here; did you mean job?"
    contains "${lines[2]}" "jobqueue.profile:15:13: jq::Context has no member nmae_; did you mean name_?"
    contains "${lines[3]}" "jobqueue.profile:18:15: there is no JQ_DEBUGS here; did you mean JQ_DEBUG?"
  done
}

@test "a profile that applies but resolves nothing warns, and so does one that does not apply" {
  jobqueue
  printf '[profile p]\ndetect = main\n[list x]\neach = nothing\nline = {$it}\n' >p.profile
  inspect 0 core --profile p.profile
  expect '[.sections, .warnings[0].code]' '[[],"profile-unresolved"]'
  contains "$(query '.warnings[0].message')" "p.profile:4:8: there is no nothing here"
  sed -i 's/main/absent/' p.profile
  inspect 0 core --profile p.profile
  contains "$(query '.warnings[0].message')" "does not apply"
}

@test "a summary or a chain that leads back to itself ends" {
  jobqueue
  cat >p.profile <<'PROFILE'
[profile p]
[type jq::Context]
summary = {*this}{*this}{*this}{*this}{*this}{*this}
[value loop]
line = {size(chain(&JQ_DEBUG, $node))} {last(chain(&JQ_DEBUG, $node))}
[value deep]
line = {size(`{jq::context_stack}` ?? "")}
PROFILE
  inspect 3 core --profile p.profile
  equal "$(rows deep)" '["<over budget>"]'
  equal "$(rows loop)" '["<corrupt> <corrupt>"]'
}

@test "no profile is picked up from the working folder, and built-in ones are listed" {
  jobqueue
  inspect 0
  expect '[.sections, .warnings]' '[[],[]]'
  run -0 coreinspect profile list
  for file in "$TOP"/profiles/*.profile; do
    name=$(basename "$file" .profile)
    contains "$output" "$name "
    coreinspect profile show "$name" | cmp - "$file"
  done
}

@test "source lines come only from under --source-dir, in four styles" {
  jobqueue
  cat >>jobqueue.profile <<'PROFILE'
[list script]
each = list(jq::context_stack[1])
line = {$it.name_}
source.file = $it.script_
source.line = $it.line_
source.column = $it.column_ + 5
source.end-column = $it.column_ + 9
PROFILE
  mkdir checkout
  printf 'nightly:\r\n\t漢é make all\r\n' | tee jobs.txt >checkout/jobs.txt
  styled() {
    coreinspect core --profile jobqueue.profile "$@" >report.txt && grep -q '^script' report.txt || echo failed
    sed -n '/^script/,/^$/s/^      //p' report.txt
  }
  equal "$(styled)" ""
  equal "$(styled --source-dir checkout)" $'2 |         漢é make all\n  |             ^~~~'
  equal "$(styled --source-dir checkout --source-style plain)" '2 |         漢é make all'
  equal "$(styled --source-dir checkout --source-style brackets)" '2 |         漢é <make> all'
  equal "$(styled --source-dir checkout --source-style section)" \
    $'1 | nightly:\n2 |         漢é make all\n  |             ~<-------------HERE'
  ln -sf ../jobs.txt checkout/jobs.txt
  equal "$(styled --source-dir checkout)" ""
}

@test "the shell reads commands from a pipe" {
  jobqueue
  ask() { printf '%s\n' "$@" | coreinspect shell core --profile jobqueue.profile; }
  equal "$(ask 'print job.id_' up down 'p 1 + 1' | sed -n '1p;$p')" $'7\n2'
  equal "$(ask 'set $id = job.id_' up 'p $id')" "$(ask up)"$'\n7'
  contains "$(ask bt)" "jq::Scheduler::run"
  contains "$(ask threads)" "jq::Worker::handle  jobqueue.cc:"
  contains "$(ask 'frame 3' locals)" "job = job 7 (jq::Resize)"
  contains "$(ask context)" "thumbnails, from jobs.txt:2"
  contains "$(ask registers)" "rip  "
  contains "$(ask 'frame 4' 'dispatch down')" "jq::Retry handles job 7"
  contains "$(ask 'dispatch up' 'print typename(*this)' | tail -n 1)" "jq::Retry"
  run -0 ask 'holders job'
  contains "$output" "#3  jq::Scheduler::run: job"
  contains "$output" "dispatch: jq::Worker handles job 7"
  contains "$(ask 'holders "nightly"')" "context: nightly, from"
  contains "$(ask 'holders this')" "#0  jq::Worker::handle: this"
  run -3 ask 'dispatch down' bogus 'thread 1' 'frame 99' 'print nosuch' 'print 5'
  equal "${lines[-1]}" 5
  contains "$output" "no dispatch frame further down"
}

@test "on a terminal the shell has completion and history" {
  jobqueue
  # libedit keeps its history until exit.
  echo leak:wcsdup >leaks
  LSAN_OPTIONS=suppressions=$PWD/leaks:print_suppressions=0 run -0 python3 "$TOP/tests/lib/type_into.py" '> ' $'pri\t jo\t.id_ * 6\n' $'\033[A\n' $'quit\n' -- "$COREINSPECT" shell core
  equal "$(grep -c '^$[12] = 42' <<<"$output")" 2
}
