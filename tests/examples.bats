#!/usr/bin/env bats
# The examples of the README, of docs and of the manual pages do what they show.
# shellcheck disable=SC2016
load lib/common
load lib/docs

# The examples are written for the top of the source tree, with coreinspect installed.
enter() {
  mkdir "$1"
  cd "$1" || return
  ln -s "$TOP/testdata" "$TOP/scripts" .
}

run_examples() {
  PATH=$BUILD:$PATH LD_LIBRARY_PATH=$BUILD OCL_ICD_VENDORS=pocl.icd POCL_CACHE_DIR=$PWD/pocl \
    python3 "$TOP/tests/lib/run_examples.py" "$1"
}

console() { printf '```console\n%s\n```\n' "$1"; }

make_sample() {
  console "$(block_under docs/commands.md "The sample")" >sample.md
  run_examples sample.md
}

# man_examples PAGE: its EXAMPLES as they are displayed, with the indented parts fenced again.
man_examples() {
  man_section "$1" EXAMPLES | awk '
    function end_block() { if (in_block) print "```"; in_block = 0; blanks = "" }
    $0 == "" { blanks = blanks "\n"; next }
    !sub(/^           /, "") { end_block(); print; next }
    !in_block { print /^\$ / ? "```console" : "```text"; in_block = 1; blanks = "" }
    { print blanks $0; blanks = "" }
    END { end_block() }'
}

@test "the console blocks of every page" {
  mapfile -t pages < <(grep -l '^```console' "$TOP/README.md" "$TOP"/docs/*.md)
  for page in "${pages[@]}"; do
    echo "$page"
    enter "$BATS_TEST_TMPDIR/$(basename "$page")"
    ! grep -q 'commands.md#the-sample' "$page" || make_sample
    run_examples "$page"
    rm -f core
  done
  for name in commands values python frameworks score bisect opencl inputs privacy profile-tutorial; do
    contains "${pages[*]}" "/docs/$name.md"
  done
}

@test "the examples of coreinspect(1) and coreinspect-profile(5)" {
  enter work
  make_sample
  for page in coreinspect.1 coreinspect-profile.5; do
    man_examples $page >examples.md
    run_examples examples.md
  done
}

@test "an example fails if it prints something else, or more, or fails" {
  console $'$ printf "pid 7 at 0x5e10\\na\\nb\\n"\npid 81 at 0x7fff00\n...\n$ false\n$ echo $?\n1' >page.md
  run -0 run_examples page.md
  for wrong in $'$ echo 0x28\n0x30' $'$ seq 2\n1' $'$ seq 3\n...\n2' $'$ seq 3\n1...3' '$ false' 'echo'; do
    console "$wrong" >page.md
    run -1 run_examples page.md
  done
}

@test "every other block of commands is run by a test of its own, or by CI" {
  cd "$TOP"
  awk '
    /^```/ && (in_block = !in_block) { language = substr($0, 4) }
    !in_block && /^##? / { heading = $0; sub(/^#+ /, "", heading) }
    in_block && (/^```(sh|bash|shell)?$/ || (/^\$ / && language != "console")) { print FILENAME " \"" heading "\"" }
  ' README.md docs/*.md >"$BATS_TEST_TMPDIR/blocks"
  contains "$(cat "$BATS_TEST_TMPDIR/blocks")" docs/pipelines.md
  while read -r block; do
    grep -qF "block_under $block" tests/*.bats || { echo "no test runs the block of $block" && false; }
  done <"$BATS_TEST_TMPDIR/blocks"

  # These build and run the tests themselves.
  block_under README.md "Try, test, install" >"$BATS_TEST_TMPDIR/scripts"
  while read -r script _; do grep -qx "$script" .ci/run; done <"$BATS_TEST_TMPDIR/scripts"
}
