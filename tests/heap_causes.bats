#!/usr/bin/env bats
# What the report learns from the heap, and the near misses that must not be taken for it.
load lib/common

# dies "BUG [SIZE]" KIND [TEXT...]: the summary or evidence holds each text. In a text, @1 and @2
# are the addresses that the program printed.
dies() {
  local text
  # shellcheck disable=SC2086
  crash $1 2>/dev/null
  coreinspect core --format json >report.json
  echo "$1: $(query .crash)"
  expect .crash.kind "$2"
  for text in "${@:3}"; do
    text=${text/@1/$(sed -n 1p printed)}
    contains "$(query '.crash | [.summary, .evidence[].text] | join("\n")')" "${text/@2/$(sed -n 2p printed)}"
  done
}

freed() {
  build "$1" causes/heap.cc -w "${@:2}"
  dies first use-after-free "pointer read from a freed object" "offset 0 of the free block of 72 bytes at @1"
  dies second use-after-free "offset 8 of the free block of 72 bytes at @1"
  dies deep use-after-free "offset 40 of the free block of 72 bytes at @1"
  dies "deep 5000" use-after-free "offset 40 of the free block of 5,000 bytes at @1"
  dies in_libc use-after-free "offset 48 of"
  [[ $* == *-O2* ]] || dies last_use use-after-free "offset 48 of"
  dies callback use-after-free "function pointer read from a freed object" "offset 56 of"
  dies divisor use-after-free "zero divisor read from a freed object" "offset 64 of"
  dies argument use-after-free "offset 40 of"
  dies list use-after-free "at @1"
  inspect 0

  dies stale_null null-dereference
  dies stale_wild bad-address
  dies again bad-address
  dies freed_later bad-address
  dies freed_by_callee bad-address
  dies long_block null-dereference
  dies unmapped bad-address "@1 was a block so large"
  dies own_unmapped bad-address
  lacks "$(query .crash)" "a block"
}

@test "any value from a freed block, and none from a live one: gcc -O0" { freed gcc -O0 -g; }
@test "any value from a freed block, and none from a live one: gcc -O2, stripped" { freed gcc -O2 -s; }
@test "any value from a freed block, and none from a live one: clang -O1" { freed clang -O1; }

@test "an overflow shows the damaged block and the one before it" {
  build gcc causes/heap.cc -w -O2 -g
  for size in 72 2008; do
    dies "overflow $size" heap-corruption "at @2 is overwritten" "at @1, right before it, was overrun"
    lacks "$(query .crash.summary)" "by a double free"
  done
  inspect 0
  dies "overflow_of_flag 2008" heap-corruption "is overwritten" "at @2, right before it, was overrun"
  dies "overflow_of_top 100008" heap-corruption "is overwritten" "right before it, was overrun"
  dies link heap-corruption "a list of free blocks"
  dies "link 2008" heap-corruption "the link of the free block of 4,024 bytes at @1 is overwritten"
  for blocks in 0 10000; do
    dies "neighbour $blocks" heap-corruption "pointer read from an overrun block" "at @1, right before it, was overrun"
  done
  dies run_off heap-corruption "to the end of the heap" "at @1, right before it, was overrun"
  dies own_mapping bad-address

  # These are no damage: the pointer is at fault.
  dies local heap-corruption "free of a pointer to the stack"
  dies global heap-corruption "free of a pointer to a global"
  for bug in inner text; do
    dies $bug heap-corruption "into the middle of a block" "16 bytes into the block of 312 bytes at @1"
  done
}

@test "a double free has one signature, and an overflow at the same place another" {
  build gcc causes/heap.cc -w -O2 -g
  dies "twice_by_tail_call 2008" heap-corruption "by a double free"
  dies twice heap-corruption "by a double free"
  local twice
  twice=$(query .signature.id)
  dies "twice 2008" heap-corruption "by a double free" "@2 was being freed, and is free already"
  expect .signature.id "$twice"
  local message
  message=$(query .crash.message)
  dies "overflow_of_flag 2008" heap-corruption
  expect .crash.message "$message"
  [ "$(query .signature.id)" != "$twice" ]
  contains "$(coreinspect batch core --format json)" "$(query .signature.id)"
}

@test "a shrunk core has the same cause and signature, and says that it lacks the census" {
  build gcc causes/heap.cc -w -O2
  for bug in deep "overflow_of_flag 2008" "twice 2008" "full 70000000000000"; do
    # shellcheck disable=SC2086
    crash $bug 2>/dev/null
    rm -f small
    coreinspect shrink core -o small
    coreinspect small --format json >report.json || true
    expect '[.crash.summary, .signature.id]' "$(coreinspect core --format json | jq -c '[.crash.summary, .signature.id]')"
  done
  contains "$(query .crash.evidence)" "since the core is shrunk"
  contains "$(query '.warnings[].message')" "the whole one may say more"
  [ "$(stat -c %s small)" -lt $(($(stat -c %s core) / 10)) ]
}

@test "out of memory says how much was asked for, and what fills the heap" {
  for flags in -g "-s" "-static"; do
    build gcc causes/heap.cc -w -O2 $flags
    dies "full 70000000000000" out-of-memory "for 63.7 TiB" "asked for 70,000,000,000,000 bytes" \
      "in 300,000 x Order"
    lacks "$(query .crash)" "size that is wrong"
  done
  inspect 0
  local signature
  signature=$(query .signature.id)
  dies "full -16" out-of-memory "it is the size that is wrong"
  expect .signature.id "$signature"
  dies "limit 30000000" out-of-memory "asked for 64 bytes" "x Order"
}
