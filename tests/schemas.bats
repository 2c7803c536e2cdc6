#!/usr/bin/env bats
# The schemas, and the keys that the code asks for. `inspect` validates every report, `modules` and
# `score`; bisect.bats and pipelines.bats validate their commands.
# shellcheck disable=SC2016
load lib/common
load lib/docs

sample() {
  build gcc router.c -O2 -g
  crash
}

# refused COMMAND FILTER MESSAGE: ./COMMAND.json, changed by the filter, does not validate.
refused() {
  jq "$2" "$1.json" >changed.json
  run -1 validate "$1" changed.json
  contains "$output" "$3"
}

# as_installed COMMAND FILE: validates as a user would.
as_installed() { /usr/bin/python3 -m jsonschema --base-uri "file://$TOP/docs/" -i "$2" "$TOP/docs/$1.schema.json"; }

check_keys() { python3 "$TOP/tests/lib/check_keys.py" "$1"; }

@test "the schemas allow a later release's keys, and the tests do not" {
  sample
  coreinspect core --format json >report.json
  coreinspect print core -e waiting --format json >print.json
  for command in modules score batch; do coreinspect $command core --format json >$command.json; done
  for case in report:.crash print:.values[0] modules:.modules[0] score:.frames[0] batch:.groups[0]; do
    validate "${case%:*}" "${case%:*}.json"
    refused "${case%:*}" "${case#*:}.later = 1" "'later' was unexpected"
    as_installed "${case%:*}" changed.json
  done
  jq '.modules[0].file = 7' modules.json >changed.json
  run -1 as_installed modules changed.json
  contains "$output" "7 is not one of"
}

@test "the schema of a report needs no other file, and the manual's command validates" {
  run -1 grep '"$ref": "[^#]' "$TOP/docs/report.schema.json"
  sample
  block_under docs/pipelines.md "Schemas" | sed "s|/usr/share/coreinspect|$TOP/docs|" >commands
  PATH=$BUILD:/usr/bin:$PATH bash -e commands
}

@test "print validates with a value, an absence and a mistake, and in a frame of Python" {
  sample
  run -3 coreinspect print core -e 1 -e '*(int *)0' -e '1 +' --format json -o report.json
  expect '[.values[] | [has("value"), has("error")]]' '[[true,false],[false,false],[false,true]]'
  validate print
  "$TOP/scripts/take-core" python.core /usr/bin/python3 -c 'import os; (lambda n: os.abort())(1)'
  coreinspect print python.core --frame py0 -e n --format json >report.json
  expect .frame py0
  validate print
}

@test "a thread that only a runtime has validates, in any language" {
  jq '{function: "main.work", file: "a.go", line: 3, column: null} as $place | .crash.go = $place |
    .threads += [{tid: 7, kind: "goroutine", group: 9, end: "outermost", frame_count: 0, folds: [], frames: [],
      woven: [$place + {language: "go"}]}]' "$TOP/testdata/privacy/stored/plain.json" >report.json
  validate report
  refused report 'del(.crash.go.line)' "'line' is a required property"
  refused report '.crash.ruby = .crash.go' "'ruby' was unexpected"
}

@test "what the released build wrote validates" {
  for file in "$TOP"/testdata/privacy/stored/*.json; do
    validate "$(jq -r 'if .groups then "batch" else "report" end' "$file")" "$file"
  done
}

@test "the schema has the kinds of crash that kinds.h has" {
  printf '#define NAME(kind, name, traits, rule) name\nkinds: CAUSE_KINDS(NAME)\n' |
    gcc -E -P -include "$TOP/include/coreinspect/diagnose/kinds.h" - | sed -n 's/^kinds://p' | xargs -n 1 | sort -u >kinds
  contains "$(cat kinds)" null-dereference
  jq -r '.["$defs"].cause_kind.enum[]' "$TOP/docs/report.schema.json" | sort | diff kinds -
}

@test "every key that is read from a tree is in a schema" {
  check_keys "$TOP"
}

@test "a mistyped key is caught, in a call, a helper, a table or a loop" {
  mkdir -p tests/lib
  cp -r "$TOP"/{src,include,docs} .
  cp "$TOP/tests/lib/shell.schema.json" tests/lib
  sed -i 's/"executable"/"in_call"/' src/render/batch.c
  sed -i 's/"locals"/"by_helper"/' src/render/frames.c
  sed -i 's/find_item(before, "variables", "name"/find_item(before, "variables", "second_key"/' src/render/bisection.c
  sed -i 's/keys\[\] = {/&"in_table", /' src/render/sections.c src/report/stored_privacy.c
  sed -i 's/"sections"/"in_loop"/' src/report/withhold.c
  sed -i 's/"core_complete"/"in_stored"/' src/report/stored.c
  echo 'int f(json_t *tree) { return get_flag(tree, make_key()); }' >src/render/new.c
  run -1 check_keys .
  diff - <(echo "$output") <<'END'
batch.c: no schema has the key "in_call"
bisection.c: no schema has the key "second_key"
frames.c: no schema has the key "by_helper"
new.c: cannot tell which key f gives get_flag
sections.c: no schema has the key "in_table"
stored.c: no schema has the key "in_stored"
stored_privacy.c: no schema has the key "in_table"
withhold.c: no schema has the key "in_loop"
END
}

@test "the shell's own schema has only keys that its trees are given" {
  jq -r '.. | .properties? // empty | keys[]' "$TOP/tests/lib/shell.schema.json" >keys
  contains "$(cat keys)" holders
  while read -r key; do contains "$(cat "$TOP"/src/report/{answers,frames,stacks,table}.c)" "\"$key\""; done <keys
}
