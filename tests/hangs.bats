#!/usr/bin/env bats
# Each kind of hang, and the near miss that must not be taken for it.
load lib/common

# dies BUG KIND [TEXT...]: the report's summary, detail, evidence or message holds each text.
dies() {
  local bug=$1 kind=$2 text
  shift 2
  # shellcheck disable=SC2086
  crash $bug 2>/dev/null
  coreinspect core --format json >report.json
  echo "$bug: $(query .crash)"
  expect .crash.kind "$kind"
  for text in "$@"; do
    contains "$(query '.crash | [.summary, .detail, .evidence[].text, .message] | join("\n")')" "$text"
  done
}

waits_are_as_printed() {
  while IFS=$'\t' read -r tid what; do
    contains "$(query ".threads[] | select(.tid == $tid) | .wait.text")" "$what"
  done <printed
}

@test "lock cycles are deadlocks; chains and timed waits are not" {
  build gcc causes/locks.c -O2 -g
  dies pair deadlock "deadlock of 2 threads in transfer"
  waits_are_as_printed
  expect '[.threads[1:][] | .wait.owner] == [.threads[2].tid, .threads[1].tid]' true
  dies self deadlock "with itself"
  dies mixed deadlock
  waits_are_as_printed
  dies chain abort
  waits_are_as_printed
  dies timed abort
  dies ring deadlock "deadlock of 19 threads"
  waits_are_as_printed
  inspect 0
  [ "$(wc -l <report.txt)" -le 60 ]
  build gcc causes/locks.c -O2 -s -static
  dies pair deadlock
}
