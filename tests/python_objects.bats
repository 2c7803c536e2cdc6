#!/usr/bin/env bats
# Python's objects as values, against what the program made of them. PYTHON names another interpreter.
load lib/common

PYTHON=${PYTHON:-/usr/bin/python3}

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  "$TOP/scripts/take-core" core "$PYTHON" -B "$TOP/testdata/python/objects.py" >truths 2>worker
}

ask() { coreinspect print "$BATS_FILE_TMPDIR/core" "$@"; }

@test "expressions give what Python gives" {
  local expressions=() text
  while IFS=$'\t' read -r text _; do expressions+=(-e "$text"); done <"$BATS_FILE_TMPDIR/truths"
  [ ${#expressions[@]} -gt 150 ]
  run -3 ask --frame py0 "${expressions[@]}"
  diff "$BATS_FILE_TMPDIR/truths" <(cut -f1 "$BATS_FILE_TMPDIR/truths" | paste - <(echo "$output"))
}

@test "a thread-local has the value of the thread that is asked about" {
  run -0 ask --thread "$(head -n 1 "$BATS_FILE_TMPDIR/worker")" -e 'module("__main__").local.value'
  equal "$output" "'worker'"
}

@test "what would need code to run, and a name of C, are mistakes in a Python frame" {
  run ! ask --frame py0 -e root.computed
  contains "$output" "Layer computes computed, and no code is run"
  run ! ask --frame py0 -e environ
  contains "$output" "there is no environ here"
}

@test "a profile's summary applies to a class and its subclasses" {
  printf '%s\n' '[profile mine]' 'detect = Py_GetVersion' '[type __main__.Base]' \
    'summary = {typename(this)} {name}/{this.shared}' >mine.profile
  run -0 ask --profile mine.profile --frame py0 -e 'list(leaf, numbers)' -e inner
  equal "${lines[0]}" "{Layer leaf/7, [3, -4, 5]}"
  contains "${lines[1]}" "<Inner at 0x"
  run -0 coreinspect "$BATS_FILE_TMPDIR/core" --profile mine.profile --locals
  contains "$output" "self = Layer root/7"
}
