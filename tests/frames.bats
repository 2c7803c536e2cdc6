#!/usr/bin/env bats
# The one list of frames: where `print` and the shell start in it, and what a language adds to it.
load lib/common

@test "print and the shell start in the frame that the report blames" {
  cat >a.cc <<'C'
#include <vector>
int main() {
  int index = 7;
  return std::vector<int>(1).at(index);
}
C
  g++ -g -static a.cc -o app
  crash 2>/dev/null
  inspect 0
  expect .crash.blame.function main
  run -0 coreinspect print core -e index --format json
  equal "$(jq -c '[.frame, .values[0].value]' <<<"$output")" "[$(query .crash.blame.frame),\"7\"]"
  equal "$(echo 'print index' | coreinspect shell core)" 7
}

@test "in a deadlock that is a frame of a waiting thread, and --thread starts in that thread's own" {
  build gcc causes/locks.c -O0 -g
  crash pair
  inspect 0
  place() { coreinspect print core -e 1 --format json "$@" | jq -c '[.tid, .frame]'; }
  equal "$(place)" "$(query '.crash.blame | [.tid, .frame]')"
  [ "$(query .crash.blame.tid)" != "$(query .crash.tid)" ]
  equal "$(place --thread "$(query '.threads[2].tid')")" "$(query '.threads[2] | [.tid, .own_frame]')"
  equal "$(place --frame 0)" "$(query '[.crash.tid, 0]')"
  contains "$(echo thread | coreinspect shell core)" "Thread $(query .crash.blame.tid)"
}

@test "a Python frame is selected by its label, or by moving up and down" {
  printf '%s\n' 'import ctypes' 'def load(size, names):' '    return ctypes.string_at(0)' \
    'def job(path):' '    load(3, list(range(2000)))' 'job("a.txt")' >job.py
  "$TOP/scripts/take-core" core /usr/bin/python3 "$PWD/job.py"
  run -0 coreinspect print core --frame py1 -e size
  equal "$output" 3
  # C has a global of this name, which the script never meant.
  run -0 coreinspect print core -e 'environ != 0'
  run -1 coreinspect print core --frame py1 -e environ
  contains "$output" "there is no environ here"
  run -1 coreinspect print core -e names
  contains "$output" "it is in frame py1, load (job.py:3)"
  run -1 coreinspect print core -e path
  lacks "$output" "it is in frame"
  head -c "$(($(stat -c %s core) / 2))" core >half
  run -1 coreinspect print half --frame py3 -e size
  contains "$output" "the core is truncated"
  run -0 coreinspect shell core <<<$'bt\nreport'
  [[ $output == *"py1 "*"load "*"py3 "*"<module>"*"Signature"*"py  "*"load "* ]]
  lacks "$(coreinspect shell core <<<bt)" _PyEval_EvalFrameDefault
  contains "$(coreinspect shell core <<<'bt no-filters')" _PyEval_EvalFrameDefault
  [[ $(coreinspect shell core --source-dir . <<<$'frame py1\nlist\np/x size') == *"=>    3 | "*$'\n0x3' ]]
  run -3 coreinspect print core --frame py1 -e names
  contains "$output" "998, 999, ... 1000 more]"
  run -1 coreinspect print core --frame py1 -e path
  run -1 coreinspect print core --frame py4 -e 1
  contains "$output" "the last that was read is py3"
  run -2 coreinspect print core --frame first -e 1
  run -0 coreinspect shell core <<<$'frame py1\nup\nlocals\ndown\nprint size'
  [[ ${lines[0]} == *"py1 "*"load "*job.py:3* && ${lines[1]} == *"py2 "*"job "*job.py:5* ]]
  equal "${lines[2]} ${lines[4]}" "path = 'a.txt' 3"
}

@test "a new language's table is all that blame, signatures, grouping and folding need" {
  build gcc stacks/toy.c -g
  crash
  driver=${COREINSPECT%/*}/tests/drivers/toy_language
  "$driver" core json >report.json 2>said
  validate report
  equal "$(cat said)" "task 2 starts in to1"
  contains "$(query .crash.summary)" "in read_word (toy.c:7), called from serve (app.toy:2)"
  expect '[.crash.toy.line, .signature.frames[-1]]' '[2,"serve (app.toy)"]'
  expect '[.threads[0].woven[] | .function // .kind]' '["read_word","evaluate","load","serve","start","main","start-up"]'
  expect '[.threads[1].woven[] | .function // .count]' '["walk",498,"walk","start"]'
  expect '[.threads[] | .group] | [length, max]' '[52,2]'
  run -0 "$driver" core text
  contains "$output" "Task 2 and 49 like it"
}
