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
  run coreinspect shell "$BATS_FILE_TMPDIR/core" <<<$'frame py0\nholders root'
  contains "$output" "holders takes the value of a C expression"
}

@test "py-up, py-down and py-print pass over native frames" {
  shell() { printf '%s\n' "$@" | coreinspect shell "$BATS_FILE_TMPDIR/core"; }
  equal "$(shell 'frame 0' py-up py-up py-down)" "$(shell 'frame 0' 'frame py0' 'frame py1' 'frame py0')"
  equal "$(shell 'frame 0' 'py-print root.name' | tail -n 1)" "'root'"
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

@test "print shows containers and instances, by any name that Python allows" {
  run -0 ask --frame py0 -e table -e point -e 'root' -e mixed -e local -e colour -e long
  equal "${lines[0]}" "{'a': 1, 2: 'two', None: 0, 'é': [1, (2, 3)], 1.5: True}"
  equal "${lines[1]}" "Point(x=1.5, y='é€😀')"
  [[ ${lines[2]} == "<Layer at 0x"*"> {name = 'root', parent = None, shadowed = 2, child = <Layer at 0x"*">}" ]]
  [[ ${lines[3]} == "<Mixed at 0x"*"> {left = 12, extra = 13}" ]]
  [[ ${lines[4]} == "<Local at 0x"*"> {value = 'main'}" ]]
  equal "${lines[5]} ${lines[6]}" "Colour(4) 10"
}

@test "--locals shows attributes and items, but no secret in them" {
  "$TOP/scripts/take-core" core "$PYTHON" -B "$TOP/testdata/python/private.py" >pieces
  inspect 0 core --locals
  local secret
  for secret in hunter2 $(cat pieces); do
    lacks "$(cat report.txt report.json; coreinspect core --locals --format markdown)" "$secret"
  done
  value() { query ".threads[0].woven[].locals[]? | select(.name == \"$1\") | .value" | sed 's/ at 0x[0-9a-f]*//g; s/<[0-9]* [a-z]* hidden>/?/g'; }
  equal "$(value account)" "<Account> {owner = ?, retries = 3, ? = 1, ? = 2}"
  equal "$(value slotted) $(value local)" "<Slotted> {word = ?} <_thread._local> {word = ?, depth = 4}"
  [[ $(value busy) == "<Busy> {width = 64, _a = 0, "*", ... 1 more}" ]]
  equal "$(value table)" "{?: {?: [<Account>]}, 5: 6}"
  equal "$(value others)" \
    "[{?}, deque([?]), Text(?), Login(user=?, retries=2), OrderedDict({?: 1}), <bytearray of 7 bytes>, frozenset({1}), set()]"
  inspect 0 core --locals --show strings
  equal "$(value account)" "<Account> {owner = 'hunter2', retries = 3, 'hunter2' = 1, 'hunter2literal' = 2}"
}

@test "an array is its dtype and shape, unless it is damaged" {
  "$PYTHON" -c 'import numpy' || [ "$PYTHON" = /usr/bin/python3 ] || skip "this interpreter has no NumPy"
  "$TOP/scripts/take-core" core "$PYTHON" -B "$TOP/testdata/python/arrays.py" >printed
  run -0 coreinspect print core --frame py0 -e 'join(arrays, ";")'
  equal "$output" "$(paste -sd';' printed)"
  inspect 0 core --locals
  contains "$(cat report.txt)" "matrix = float32[3, 5]"
  contains "$(cat report.txt)" "damaged = <not recognised>"
}
