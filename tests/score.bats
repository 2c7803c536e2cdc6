#!/usr/bin/env bats
# How debuggable a core is, by itself and against Dexter's annotations.
load lib/common

# sample COMPILER FLAG...
sample() {
  build "$1" score/annotated.c "${@:2}"
  crash
}

score() { inspect "$1" score app core "${@:2}"; }

# annotate LINE...: writes ./annotated.c as the sample's code with these annotations alone.
annotate() {
  sed -e '/^\/\/ /d' -e 's/DexUnreachable()//' "$TOP/testdata/score/annotated.c" >annotated.c
  printf '// %s\n' "$@" >>annotated.c
}

# verdict ANNOTATION RESULT SCORE
verdict() {
  annotate "$1"
  score 0 --expect annotated.c
  expect '[.checks[0].result, .score] | join(" ")' "$2 $3"
}

@test "the score falls with what the build leaves out, and the advice names the flag" {
  for compiler in gcc clang; do
    sample $compiler -O0 -g
    score 0
    expect '[.score, .losses, .total.frames, .total.readable]' '[1,[],2,10]'
    sample $compiler -O0 -g1
    score 0
    expect '[.score, .losses[].reason]' '[0.5,"only-line-tables"]'
    contains "$(cat report.txt)" "-g in place of -g1"
    sample $compiler -O0
    score 0
    expect '[.score, .losses[].reason, .losses[].cost]' '[0.25,"no-debug-info",0.75]'
    contains "$(cat report.txt)" "compile with -g"
    sample $compiler -O0 -s
    score 0
    expect '[.score, .total.frames, .total.named]' '[0,2,0]'
  done
}

@test "in optimized code, a variable is readable if and only if gdb can read it" {
  for compiler in gcc clang; do
    sample $compiler -O2 -g
    score 0
    run_gdb_script gdb_readable.py
    # In main, gdb does not follow the arguments back through libc.
    equal "$(jq -Sc '.frames[0].variables | map({(.name): (.readable == 1)}) | add' report.json)" \
      "$(jq -Sc '.[0]' gdb.json)"
    expect '.score < 1 and .score > 0.5' true
    expect '([.frames[] | 0.5 + 0.5 * ([.variables[].readable] | add / length)] | add / 2) - .score | fabs < 0.0001' true
    expect '.score + ([.losses[].cost] | add) - 1 | fabs < 0.0003' true
    contains "$(query '.losses[0].advice')" "$([ $compiler = gcc ] && echo -Og || echo bisect)"
  done
}

@test "a struct of which one member is left counts as half" {
  build clang score/split.c -O2 -g
  crash
  score 0
  contains "$(gdb -q -nx -batch -ex 'print pair' app core)" '{first = <optimized out>, second = 0}'
  expect '.frames[0].variables[] | select(.name == "pair") | [.readable, .absent]' '[0.5,"optimized-out"]'
  contains "$(tr -s ' \n' ' ' <report.txt)" "pair <partly optimized out>"
}

@test "modules are scored apart, threads at one place count once, and libc gets its package named" {
  build gcc stacks/calls.c -O0 -g
  crash
  score 0
  expect '[.frames[] | select(.function == "sleeper")] | length' 1
  expect '[.frames[].function | select(. == "_start" or . == "start_thread")]' '[]'
  expect '[.modules[].name]' '["app","libc.so.6"]'
  own=$(query '.modules[0].score')
  score 0 --module app
  expect '[.score, .modules[].name]' "[$own,\"app\"]"
  score 0 --thread "$(coreinspect core --format json | jq .crash.tid)"
  lacks "$(query '[.frames[].function]')" sleeper
  run -1 coreinspect score core --module nothing.so
  contains "$output" "no module nothing.so"

  mkdir root
  coreinspect modules core --format json | jq -r '.modules[].path | select(startswith("/"))' |
    xargs cp --parents -t root
  # Another build-id, so that no installed debug file fits.
  python3 - core "$(find root -name libc.so.6)" "$(build_id_of "$(find root -name libc.so.6)")" <<'END'
import pathlib, sys
for file in map(pathlib.Path, sys.argv[1:3]):
    file.write_bytes(file.read_bytes().replace(bytes.fromhex(sys.argv[3]), bytes(range(20))))
END
  score 0 --sysroot root
  contains "$(query '.losses[] | select(.module == "libc.so.6") | .advice')" libc6-dbg
}

@test "a missing binary and a cut stack cost points, and the result is incomplete" {
  sample gcc -O0 -g
  mv app moved
  inspect 3 score core
  expect '[.modules[0].score, .losses[0].reason]' '[0,"file-missing"]'
  mv moved app
  [[ ${TAKE_CORE:-} != gdb && $(cat /proc/sys/kernel/core_pattern) != *[/\|@]* ]] || return 0
  truncate -s 64K core
  score 3
  expect '.score < 0.5 and any(.losses[]; .reason == "stack-cut" and (.advice | test("ulimit")))' true
}

@test "--fail-under compares the score that is shown" {
  sample clang -O2 -g
  score 0
  shown=$(query .score)
  run -0 coreinspect score core --fail-under "$shown"
  run -4 coreinspect score core --fail-under "$(jq -n "$shown + 0.0001")"
  contains "$output" "app scores $shown"
  for mistake in --fail-under=80 --fail-under=0,5 --fail-under=nan --frame=1; do
    run -2 coreinspect score core $mistake
  done
}

@test "annotations hold without optimization, and list their penalties with it" {
  source=$TOP/testdata/score/annotated.c
  sample clang -O0 -g
  score 0 --expect "$source"
  expect '[.score, .penalty, .maximum, .stop.function]' '[1,0,29,"store"]'
  expect '[.checks[].result] | join(" ")' 'met met met met met skipped'
  sample clang -O2 -g
  score 4 --expect "$source" --fail-under 1
  expect '.checks[] | select(.expression == "early") | [.result, .penalty, .maximum]' '["optimized-out",3,7]'
  contains "$(cat report.txt)" "3 of 7  annotated.c:$(line_of score/annotated.c "'early'")"
  verdict "DexExpectWatchValue('early', '40')" optimized-out 0.5714
}

@test "each penalty is Dexter's" {
  sample clang -O0 -g
  verdict "DexExpectWatchValue('*nowhere', '0')" unreadable 0.4286
  verdict "DexExpectWatchValue('unknown', '0')" not-evaluated 0.2857
  verdict "DexExpectWatchValue('count +', '0')" not-evaluated 0.2857
  verdict "DexExpectWatchValue('count', '3', on_line=ref('stop') + 1)" not-seen 0.1429
  verdict "DexExpectWatchValue('count', '4')" wrong-value 0
  contains "$(cat report.txt)" "it is 3"
  verdict "DexExpectWatchType('count', 'long')" wrong-value 0
  verdict "DexUnreachable(on_line=ref('stop'))" reached 0
  verdict "DexExpectProgramState({'frames': [{}, {'watches': {'argc': '2'}}]})" state-differs 0
  contains "$(cat report.txt)" "argc in frame 1 should be 2; it is 1"
  verdict "DexExpectProgramState({'frames': [{'location': {'path': 'other.c'}}]})" state-differs 0
  verdict "DexExpectProgramState({'frames': [{'location': {'lineno': 1}}]}, times=0)" met 1
}

@test "values match as other debuggers spell them, and no more loosely" {
  sample clang -O0 -g
  annotate "DexExpectWatchValue('tenth', '0.100000001')" "DexExpectWatchValue('tenth', 0.11, float_range=0.02)" \
    "DexExpectWatchValue('initial', \"'/'\")" "DexExpectWatchValue('nowhere', '0x0000000000000000')" \
    "DexExpectWatchValue('pair.second - 4', -1, -1)" "DexExpectWatchType('label', 'const char*')" \
    "DexExpectProgramState({'frames': [{'function': 'ignored', 'watches': {'count': {'value': 3," \
    "  'type_name': 'int', 'is_optimized_away': False}, 'gone': {'could_evaluate': False}}},]}, times=1)"
  score 0 --expect annotated.c
  expect '[.score, .maximum]' '[1,46]'
  annotate "DexExpectWatchValue('tenth', '0.1001')" "DexExpectWatchValue('count', '-3')" \
    "DexExpectWatchValue('count', '3x')" "DexExpectWatchValue('count', '')"
  score 0 --expect annotated.c
  expect .score 0
}

@test "the stop lies outside libc, and --frame moves it" {
  printf '%s\n' '#include <stdlib.h>' 'static void quit(int n) {' "  abort(); // DexExpectWatchValue('n', 5, on_line=3)" \
    '}' "int main(void) { quit(5); } // DexUnreachable()" >quit.c
  gcc -g quit.c -o app
  crash
  score 0 --expect quit.c
  expect '[.score, .stop.function, .stop.index > 0]' '[1,"quit",true]'
  score 0 --expect quit.c --frame $(($(query .stop.index) + 1))
  expect '[.checks[].result]' '["not-seen","reached"]'
  score 0 --expect "$TOP/testdata/score/annotated.c"
  expect '.warnings[].code' stop-elsewhere
  printf '%s\n' "DexDeclareFile('quit.c')" "DexExpectWatchValue('n', 5)" >quit.dex
  score 0 --expect quit.dex
  expect .score 1
}

@test "what needs stepping is skipped, and does not count" {
  sample clang -O0 -g
  annotate "DexExpectWatchValue('count', 1, 2, 3)" "DexExpectStepOrder(1)" "DexLimitSteps('a', 1, on_line=3)" \
    "DexExpectWatchValue('label', address('x', 4))" "DexExpectProgramState({'frames': [{}]}, times=2)"
  run -1 coreinspect score core --expect annotated.c
  contains "$output" "every annotation needs stepping"
  printf '%s\n' "// DexExpectWatchValue('count', 3) \\DexUnreachable(on_line=ref('stop')) DexFile(1 << 2)" >>annotated.c
  score 0 --expect annotated.c
  expect '[.score, .maximum, ([.checks[] | select(.result == "skipped")] | length)]' '[1,7,5]'
}

@test "a mistake in an annotation is named with its line, and nothing is evaluated" {
  sample clang -O0 -g
  while IFS='|' read -r annotation message; do
    annotate "$annotation"
    run -1 coreinspect score core --expect annotated.c
    contains "$output" "annotated.c:$(wc -l <annotated.c): "
    contains "$output" "$message"
  done <<'END'
DexExpectWatchValue('count', open('made', 'w'))|never evaluated
DexExpectWatchValue('count', 3, on_line=ref('nope'))|no DexLabel is named 'nope'
DexExpectWatchValue('count', 3, online=1)|no argument named online
DexExpectWatchValue('count', 3, from_line=9, to_line=2)|from_line is after to_line
DexExpectWatchValue('count')|what is expected of it
DexExpectWatchValue('count, 3)|a string is not closed
DexExpectWatchValue('count', 3|the file ends
DexExpectWatchvalue('count', 3)|did you mean DexExpectWatchValue
DexExpectProgramState({'frames': [{'location': {'line': 3}}]})|a location has no 'line'
DexLabel('stop')|already names line
END
  run -1 coreinspect score core --expect "$TOP/testdata/score/single.c"
  contains "$output" "has no annotations"
  run -1 coreinspect score core --expect app
  contains "$output" "binary or UTF-16"
  run -1 coreinspect score core --expect .
  contains "$output" "not a source file"
}

@test "CRLF, CR and a byte order mark change nothing" {
  sample clang -O2 -g
  cp "$TOP/testdata/score/annotated.c" original
  cp original annotated.c
  expected=$(coreinspect score core --expect annotated.c)
  contains "$expected" annotated.c
  { printf '\xef\xbb\xbf' && sed 's/$/\r/' original; } >annotated.c
  equal "$(coreinspect score core --expect annotated.c)" "$expected"
  tr '\n' '\r' <original >annotated.c
  equal "$(coreinspect score core --expect annotated.c)" "$expected"
}

@test "a string is compared, but shown only when asked for" {
  build clang score/annotated.c -O0 -g
  crash opensesame
  verdict "DexExpectWatchValue('label', '\"opensesame\"')" met 1
  verdict "DexExpectWatchValue('label', '\"other\"')" wrong-value 0
  lacks "$(cat report.txt report.json)" opensesame
  score 0 --expect annotated.c --show strings
  contains "$(cat report.txt)" opensesame
}
