#!/usr/bin/env bats
# One bug, one signature: across runs, compilers, optimization and moved lines.
load lib/common

@test "no bug splits, and no two merge, over the matrix" {
  mkdir -p moved/causes
  for source in faults.c exceptions.cc; do
    { printf '\n\n\n' && cat "$TOP/testdata/causes/$source"; } >"moved/causes/$source"
  done
  sign() {
    crash "$1" 2>/dev/null
    coreinspect core --format json >report.json
    printf '%s\t' "$1${SECOND:-}"
    jq -ec '.signature | select(.id | test("^v2:[0-9a-f]{16}$")) | [.id, .frames]' report.json
  }
  for variant in "gcc -O0" "gcc -O2" "clang -O0" "clang -O3"; do
    prefix=$([ "$variant" != "gcc -O2" ] || realpath --relative-to="$TOP/testdata" moved)
    build "${variant% *}" "${prefix:-.}/causes/faults.c" -w -g -fno-stack-protector "${variant#* }"
    for bug in null_member null_argument null_global null_in_libc null_call wild_read write_constant \
      recursion smash double_free divide plain_abort other_abort assertion; do sign $bug; done
    SECOND=2 sign assertion
    build "${variant% *}" "${prefix:-.}/causes/exceptions.cc" -w -g "${variant#* }"
    for bug in uncaught library constant number caught; do sign $bug; done
  done >signatures
  sort -u signatures | tee distinct
  equal "$(wc -l <signatures) cores, $(cut -f2 distinct | sort -u | grep -c v2:) signatures" "80 cores, 20 signatures"
  equal "splits: $(cut -f1 distinct | uniq -d | xargs)" "splits: "
  equal "merges: $(cut -f2 distinct | sort | uniq -d | xargs)" "merges: "
}

@test "without symbols it is made of offsets, which ASLR does not move" {
  build gcc causes/faults.c -w -O2 -s
  for run in 1 2; do
    crash null_member
    coreinspect core --format json | jq -c .signature >signature$run
  done
  cmp signature1 signature2
  contains "$(cat signature1)" '"app+0x'
}

@test "a profile can add frames to skip" {
  build gcc causes/faults.c -w -g
  crash null_member
  printf '[profile p]\nskip = port_*\n' >p.profile
  inspect 0 core --profile p.profile
  expect '[.signature.frames, .crash.blame.function]' '[["null_member","main"],"null_member"]'
}

@test "programs stay apart, also with none of their own frames on the stack" {
  cat >a.c <<'C'
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  pthread_t thread;
  if (*argv[1] == 'm') return *(volatile int *)0;
  pthread_create(&thread, 0, *argv[1] == 'c' ? (void *)fclose : (void *)atoi, 0);
  pthread_join(thread, 0);
}
C
  gcc -g -pthread a.c -o one
  cp one two
  cp one one-2.5
  for run in one:close one:atoi one:main two:main one-2.5:main; do
    "$TOP/scripts/take-core" "$run.core" "./${run%:*}" "${run#*:}"
  done
  coreinspect batch ./*.core --format json >report.json
  expect '[.groups[].count]' '[2,1,1,1]'
  contains "$(query '[.groups[].frames]')" '["fclose"]'
}

@test "stored version 1 signatures group by their own ids" {
  cp "$TOP/testdata/privacy/stored/plain.json" a.json
  cp a.json b.json
  coreinspect batch a.json b.json --format json >report.json
  expect '[.groups[] | [.signature, .count]]' "[[$(jq .signature.id a.json),2]]"
  contains "$(coreinspect render a.json)" "Signature  v1:"
}
