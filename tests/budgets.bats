#!/usr/bin/env bats
# A result is whole, or says that it is not.
# shellcheck disable=SC2016
load lib/common

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  build gcc budgets.cc -g
  crash
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  ln -s "$BATS_FILE_TMPDIR"/{app,core} .
  read -r SOME MANY <"$BATS_FILE_TMPDIR/printed"
}

# gives STATUS EXPRESSION TEXT
gives() {
  run "-$1" coreinspect print core -e "$2"
  equal "$2: $output" "$2: $3"
}

@test "a long list is computed whole" {
  gives 0 'size(map(some, $it))' "$SOME"
  gives 0 'size(reverse(some))' "$SOME"
  gives 0 'first(reverse(some))' $((SOME - 1))
  gives 0 'size(filter(some, $it % 2))' $((SOME / 2))
  gives 0 'size(concat(list(some, some, some)))' $((3 * SOME))
  gives 0 'size(join(some, ""))' "$(seq 0 $((SOME - 1)) | tr -d '\n' | wc -c)"
  gives 0 'last(many)' $((MANY - 1))
  gives 0 'last(linked)' 7
}

@test "nothing is computed from a list that was cut" {
  for expression in 'size(map(many, $it))' 'last(map(many, $it))' 'first(reverse(many))' \
    'size(filter(many, $it < 3))' 'size(concat(list(some, many)))' 'map(many, $it)[299999]' \
    'filter(many, $it == 299999) ? 1 : 0' 'size(map(many, $it)) ?? 0' 'size(join(many, ","))'; do
    gives 3 "$expression" '<over budget>'
  done
  gives 3 'filter(many, $it < 3)' '{0, 1, 2, <over budget>}'
  gives 0 'first(map(many, $it + 1))' 1
}

@test "nothing is computed from a text that was cut" {
  gives 3 'size(`{text}`)' '<over budget>'
  gives 3 'size(`{some}`)' '<over budget>'
  gives 3 '`{text}` == text' '<over budget>'
  gives 3 'replace(`{text}`, "x", "")' '<over budget>'
  gives 0 'size(`{batch.id}{some[12]}`)' 3
  gives 3 late '<over budget>'
  run -3 coreinspect print core -e '`{text}`'
  contains "$output" 'xxx...'
}

@test "an element that cannot be judged, or a cycle, ends a list with the reason" {
  gives 3 'size(filter(nodes, *$it.number))' '<unmapped>'
  gives 3 'size(chain(&nodes[0], $node->next))' '<corrupt>'
  gives 0 'size(filter(nodes, $it.number))' 3
}

@test "holders says when it did not search everything" {
  run coreinspect shell core <<<'holders far_job'
  contains "$output" 'the search stopped at its limit'
  run coreinspect shell core <<<$'holders near_job\nholders batch'
  contains "$output" 'main: jobs[30000]'
  contains "$output" 'main: copy'
}

@test "a profile's section that is cut says so" {
  # section STATUS BLOCK
  section() {
    printf '[profile p]\n%b\n' "$2" >p.profile
    inspect "$1" core --profile p.profile
  }
  section 3 '[list x]\neach = filter(many, $it < 2)\nline = {$it}'
  expect '.sections[0] | [[.rows[].text], .absent]' '[["0","1"],"over-budget"]'
  section 3 '[value x]\nwhen = size(map(many, $it)) > 5\nline = yes'
  expect '.sections[0] | [.rows, .absent]' '[[],"over-budget"]'
  section 3 '[value x]\nplace = summary\nwhen = size(map(many, $it)) > 5\nline = yes'
  contains "$(sed '/^$/d; /^Thread/q' report.txt)" '<over budget>'
  section 3 '[value x]\nline = yes\ndetails = some'
  expect '.sections[0].rows[0].details[-1]' '<over budget>'
  section 0 '[value x]\nline = {size(map(some, $it))}'
  expect '.sections[0] | [.rows[].text, .absent]' "[\"$SOME\",null]"
  printf '[profile p]\n[type Batch]\nsummary = {size(map(many, $it))}\n' >p.profile
  run -3 coreinspect print core --profile p.profile -e batch
  equal "$output" '<over budget>'
}
