#!/usr/bin/env bats
# `heap`, against what the programs and malloc counted, and against valgrind. tests/toolchains runs
# the tests that start with "any glibc" on other versions.
# shellcheck disable=SC2016
load lib/common

# heap STATUS [OPTION...]: leaves ./report.json, validated, and ./report.txt.
heap() {
  run "-$1" coreinspect heap app core "${@:2}" --output report.txt
  head -n 60 report.txt
  run "-$1" coreinspect heap app core "${@:2}" --format json --output report.json
  validate heap
}

# holds CONDITION: $truth is what the program printed.
holds() {
  jq -e --slurpfile printed printed '$printed[0] as $truth | '"$1" report.json >/dev/null ||
    { echo "untrue: $1" && cat printed && query 'del(.types, .holders, .leaked.types)' && return 1; }
}

says() { contains "$(cat report.txt)" "$1"; }

# counts NAME COUNT: of the types whose name ends so.
counts() { holds "[.types[] | select(.name | endswith(\"$1\")) | .count] | add == $2"; }

# plays SEED THREADS [WAY]. libc has a block for each thread, and a few in a static program.
plays() {
  crash "$@"
  run -0 coreinspect heap app core --leaks --format json --output report.json
  holds '.used.bytes + .free.bytes + .memory.overhead - $truth.mapped | . >= 0 and . < 2400'
  # A word that is left over in a frame may hide a leak.
  holds '$truth.leaked.count - .leaked.count | . >= 0 and . <= '$(($2 + 1))
  holds '$truth.leaked.bytes - .leaked.bytes - ([.holders[1:][].bytes] | add // 0) <= 0 and .leaked.bytes <= $truth.leaked.bytes'
  holds ".used.count - \$truth.held.count - \$truth.leaked.count | . >= $2 and . <= $2 + ${EXTRA:-0}"
  holds '.holders[0] | {name, count, bytes} == {name: "players"} + $truth.held'
  holds '([.types[].bytes] | add) == .used.bytes and ([.holders[].bytes] | add) + .leaked.bytes == .used.bytes'
}

@test "any glibc: seeded allocations are counted, with their leaks, in any number of threads" {
  build gcc heap/random.c -O1 -w
  for seed in 1 2 3 4 5 6; do plays $seed $((seed - 1)); done
  validate heap
}

@test "any glibc: so they are in a static program, and when the break cannot move" {
  build gcc heap/random.c -O1 -w -static
  EXTRA=8 plays 7 0
  EXTRA=8 plays 8 3
  strip app
  run -0 coreinspect heap app core --leaks --format json --output stripped.json
  expect '[.used, .free, .leaked]' "$(jq -c '[.used, .free, .leaked]' stripped.json)"
  build gcc heap/random.c -O1 -w
  plays 9 2 blocked_break
}

@test "a block is held by the global that points to it, before one that lands inside it" {
  cat >a.c <<'C'
#include <stdlib.h>
char *stray = (char *)1, *owner, *inside;
int main(void) {
  owner = malloc(1000);
  stray = owner + 123;
  inside = (char *)malloc(504) + 8;
  __builtin_trap();
}
C
  gcc a.c -o app
  crash
  heap 0 --leaks
  expect '[.holders[] | [.name, .bytes]]' '[["owner",1000],["inside",504]]'
}

@test "any glibc: without caches, the free blocks are those of mallinfo" {
  build gcc heap/random.c -O1 -w
  GLIBC_TUNABLES=glibc.malloc.tcache_count=0 plays 10 3
  holds '.free.count == $truth.free_count'
  holds '$truth.free_bytes - .free.bytes - 8 * .free.count | . >= 0 and . <= 4 * 8'
}

@test "any glibc: malloc's settings change nothing" {
  build gcc heap/random.c -O1 -w
  MALLOC_MMAP_MAX_=0 plays 15 2
  MALLOC_MMAP_THRESHOLD_=2000 MALLOC_ARENA_MAX=1 plays 16 0
  MALLOC_TOP_PAD_=0 MALLOC_TRIM_THRESHOLD_=0 MALLOC_PERTURB_=165 plays 17 3
  GLIBC_TUNABLES=glibc.malloc.tcache_count=100:glibc.malloc.tcache_max=100000 plays 18 3
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1 plays 19 2
}

@test "any glibc: data that looks like a mapped block is not counted" {
  build gcc heap/random.c -O1 -w
  MALLOC_MMAP_THRESHOLD_=100000 plays 22 2 decoy
}

@test "nor is much of it, among many such blocks" {
  build gcc heap/hidden.cc -O0
  crash decoys
  heap 0 --leaks
  counts "163,824-byte block" '$truth.count'
  expect .leaked.count 0
}

@test "gdb's core gives the same" {
  build gcc heap/random.c -O1 -w
  TAKE_CORE=gdb plays 20 3
}

@test "memory that the program took with sbrk is stepped over" {
  build gcc heap/random.c -O1 -w
  crash 21 0 own_break
  heap 3
  holds '.used.count == $truth.held.count + $truth.leaked.count and .damage == [] and .memory.unread >= 10000'
  says sbrk
}

# damaged BUG KIND: in the main arena and another.
damaged() {
  for place in "" in_thread; do
    crash "$1" $place
    read -r victim before <printed
    run -3 coreinspect heap app core --leaks --format json --output report.json
    expect '[.damage[] | [.kind, .address, .before.start]]' "[[\"$2\",\"$victim\",\"$before\"]]"
    expect '[.exact, .leaked.count]' '[false,0]'
  done
}

@test "any glibc: an overrun is found, with the block before it" {
  build gcc heap/damage.c -O0 -w
  for bug in one_zero longer top_large overflow; do damaged $bug header; done
  heap 3
  says "; the heap is damaged"
  says "$victim: its header is overwritten"
  says "Before it  $before, 40 bytes, in use"
  expect '.types[] | select(.size == 40) | .count' 39
  crash none
  heap 0
  expect .damage '[]'
}

@test "any glibc: a write after free and a double free are found" {
  build gcc heap/damage.c -O0 -w
  for bug in after_free after_free_zeros after_free_large after_free_large_zeros; do
    [[ $bug != after_free_zeros || ${TOOLCHAIN:-} != glibc-2.17 ]] || continue
    damaged $bug link
  done
  damaged twice double-free
}

@test "any glibc: the caches of threads that a fork left behind are free, and no leaks" {
  build gcc heap/random.c -O1 -w
  (ulimit -c unlimited && ./app 11 3 fork >printed)
  mv core* child
  run -0 coreinspect heap app child --leaks --format json --output report.json
  holds '.used.count == $truth.held.count + $truth.leaked.count + 3 and .leaked.count <= $truth.leaked.count'
}

@test "any glibc: a core from the middle of malloc says so, and has no damage and no leaks" {
  build gcc heap/busy.c -O2 -lrt
  inside=0
  for seed in $(seq 16); do
    [ "$seed" != 10 ] || build gcc heap/busy.c -O2 -lrt -static -s
    crash "$seed" $((seed % 2 * 2 + 1))
    run coreinspect heap app core --leaks --format json --output report.json
    expect '[.damage, .leaked.count, .exact == (.doubts == [])]' '[[],0,true]'
    [[ $(query .doubts) != *"inside malloc"* ]] || inside=$((inside + 1))
  done
  [ $inside -gt 0 ]
}

knows_types() {
  heap 0 --leaks
  counts Order '$truth.orders'
  counts "std::map or set node" '$truth.orders'
  counts "std::unordered_map or set node" '$truth.prices'
  counts "std::unordered_map or set buckets" 1
  counts "std::list node" '$truth.queue'
  counts "std::string buffer" '$truth.names'
  counts "array of Ticket" 1
  counts "std::vector buffer" 1
  expect '.types[] | select(.size == 344) | [.count, .known_by]' '[50,"size"]'
  expect '[.leaked.types[] | [.name, .count]]' '[["Quote",102]]'
}

@test "classes and the blocks of containers are named without symbols, in both C++ libraries" {
  build gcc heap/shop.cc -O2 -s
  crash
  knows_types
  counts "std::deque buffer" 17
  says "the largest type is 56-byte std::map or set node"
  build clang heap/shop.cc -O2 -s -stdlib=libc++
  crash
  knows_types
  counts "std::deque buffer" 3
  build gcc heap/shop.cc -O2 -s -static
  crash
  knows_types
}

@test "the leaks are valgrind's, and globals, thread-locals and frames hold the rest" {
  build gcc heap/shop.cc -O1
  valgrind --leak-check=full --run-libc-freeres=no --run-cxx-freeres=no ./app exit >/dev/null 2>valgrind.txt
  lost=$(tr -d , <valgrind.txt | awk '/(definitely|indirectly) lost:/ { n += $(NF - 1) } END { print n }')
  TAG=1 crash
  heap 0 --leaks
  expect .leaked.count "$lost"
  says "Leaked: 21.5 KiB in 102 blocks"
  says "; 21.5 KiB has leaked"
  expect '.holders[0] | [.name, .kind]' '["shop","global"]'
  expect '.holders[] | select(.name == "tickets") | [.kind, .count]' '["thread-local",700]'
  expect '.holders[] | select(.name == "serve") | [.kind, .count]' '["frame",300]'
  expect '[.holders[] | select(.name == "inside" or .name == "tagged") | .bytes]' '[4008,3000]'
  expect '[.holders[] | select(.kind == "other") | .bytes] | index(5000) != null' true
}

@test "a fiber's callers and locked memory keep blocks alive, and no copy of malloc is overlooked" {
  build gcc heap/hidden.cc -O0
  for way in fiber locked; do
    crash $way
    heap 0 --leaks
    counts "4,008-byte block" '$truth.count'
    expect .leaked.count 0
  done
  crash plain
  heap 0 --leaks
  holds '.holders[0] | .name == "main" and .bytes >= $truth.count * $truth.size'
  counts "216-byte block" '$truth.count'
  crash second_libc
  heap 3
  says "a second malloc, in libc.so.6"
  MALLOC_CHECK_=3 LD_PRELOAD=libc_malloc_debug.so.0 crash plain
  heap 0
  counts "4,024-byte block" '$truth.count'
  build gcc heap/hidden.cc -O0 -static
  crash plugin
  heap 0
  counts "4,008-byte block" '$truth.count'
}

@test "--address gives the block, its neighbours and a shortest chain" {
  build gcc heap/shop.cc -O1 -g
  crash
  third=$(jq -r .links[2] printed)
  heap 0 --address "$(printf %x $((third + 9)))"
  holds '.at | .block == {start: $truth.links[2], size: 24, state: "used", type: "Item"} and .offset == 9'
  holds '.at.after.start == $truth.links[1] and .at.before.type == "Item"'
  holds '.at.chain | .root.name == "first_link" and [.steps[].start] == $truth.links and [.steps[].offset] == [8, 8, null]'
  says "is 9 bytes into a block in use"
  heap 0 --leaks
  heap 0 --address "$(query .leaked.types[0].example)"
  says "nothing: it has leaked"
  heap 0 --address "$(coreinspect print core -e '(void *)freed')"
  expect '.at | [.block.state, .chain]' '["free",null]'
  heap 0 --address 0x10
  says "0x10 is in no block of the heap"
  run -2 coreinspect heap core --address freed
}

@test "the shell has the same, and holders searches the heap" {
  build gcc heap/shop.cc -O1 -g
  crash
  equal "$(coreinspect shell core <<<heap)" "$(coreinspect heap core)"
  equal "$(coreinspect shell core <<<'heap leaks')" "$(coreinspect heap core --leaks)"
  equal "$(coreinspect shell core <<<'heap first_link->next')" "$(coreinspect heap core --address "$(jq -r .links[1] printed)")"
  equal "$(coreinspect shell core <<<'holders first_link->next->next')" "heap  $(jq -r .links[1] printed), 24 bytes, in use: Item  at +8"
  run -3 coreinspect shell core <<<'heap 1.5'
  contains "$output" "has no address"
}

@test "no format shows what a block holds, or the word that overwrote a header" {
  build gcc heap/damage.c -O0 -g -w
  crash overflow
  grep -q hunter2 core
  for format in text markdown json; do
    run -3 coreinspect heap core --leaks --format $format
    for secret in hunter2 xxxx 78787878 $((0x7878787878787878)); do lacks "$output" $secret; done
    run -3 coreinspect heap core --address "$(cut -d' ' -f2 printed)" --format $format
    lacks "$output" xxxx
  done
}

@test "any glibc: a core that is cut anywhere gives lower bounds, and no leak or damage" {
  build gcc heap/random.c -O1 -w
  crash 12 3
  coreinspect heap core --leaks --format json >whole.json
  mv core whole
  found=0
  for end in $(readelf -lW whole | awk '$1 == "LOAD" && $5 !~ /^0x0*$/ { print $2 "+" $5 "/2" }'); do
    head -c $((end)) whole >core
    run -3 coreinspect heap app core --leaks --format json --output report.json
    if [ "$(query .exact)" = true ]; then
      expect '[.used, .leaked]' "$(jq -c '[.used, .leaked]' whole.json)"
      continue
    fi
    expect '[.leaked.count // 0, .damage // []]' '[0,[]]'
    holds "(.used.count // 0) <= $(jq .used.count whole.json) and (.used.bytes // 0) <= $(jq .used.bytes whole.json)"
    contains "$(query '[.unavailable, .doubts, .unreached.doubts]')" "cut short"
    [ "$(query '.used.count > 100')" = false ] || found=$((found + 1))
  done
  [ $found -gt 3 ]
  validate heap
}

@test "so does a shrunk one" {
  build gcc heap/random.c -O1 -w
  crash 14 2
  mv core whole
  for size in 100K 1 4; do
    coreinspect shrink whole -o core --size $size
    heap 3 --leaks
    holds '(.used.count // 0) <= $truth.held.count + $truth.leaked.count + 2 and (.leaked.count // 0) == 0'
    expect '.damage // []' '[]'
    says "the core was shrunk"
  done
}

@test "memory that was left out may hold pointers, so nothing is called a leak" {
  build gcc heap/shop.cc -O1
  DONTDUMP=1 crash
  heap 3 --leaks
  expect '[.exact, .doubts, .leaked.count, .unreached.count]' '[false,[],0,103]'
  says "Not proven to be leaks"
  (echo 0x10 >/proc/self/coredump_filter && crash)
  heap 3 --leaks
  expect '[.used, .leaked]' '[null,null]'
  says "the heap cannot be read"
}

@test "a program that never allocated has an empty heap, and another C library is declined" {
  echo 'int main(void) { __builtin_trap(); }' >a.c
  gcc a.c -o app
  crash
  heap 0 --leaks
  expect '[.allocator, .used.count, .leaked.count]' '["glibc",0,0]'
  musl-gcc a.c -o app
  crash
  heap 3
  expect .used null
}

@test "aarch64" {
  build aarch64-linux-gnu-gcc heap/random.c -O1 -w
  emulate 13 2
  run coreinspect heap app core --sysroot "$AARCH64_ROOT" --leaks --format json --output report.json
  holds '.doubts == [] and .used.count == $truth.held.count + $truth.leaked.count + 2'
  holds '(.unreached // .leaked).count - $truth.leaked.count | . <= 0 and . >= -3'
}
