#!/usr/bin/env bats
# --cache. The truth is always the same command without it.
load lib/common

compressed_sample() {
  build "${1:-gcc}" values/containers.cc -O1 -g -Wl,--build-id "${@:3}"
  objcopy --compress-debug-sections="${2:-zlib}" app
  crash
}

# A report with all its values, then searches for a type and for a name that is not there.
ask() {
  coreinspect app core --locals --no-fold --show all --format json "$@"
  coreinspect print app core -e 'sizeof(std::nested_exception)' -e 'sizeof(struct stat)' -e no_such_name "$@" 2>&1 || true
}

entries() { find cache -type f -printf '%f %s\n' | sort; }
own_entry() { echo cache/"$(build_id_of app)-$1"-*; }
cache_bytes() { find cache -name '*.coreinspect1' -printf '%s\n' | awk '{ sum += $1 } END { print sum + 0 }'; }

@test "a run that fills the cache and one that reads it say what a run without it says" {
  for variant in "gcc zlib" "gcc zlib-gnu -gdwarf-4 -fdebug-types-section" "clang zstd" "clang none"; do
    rm -rf cache
    # shellcheck disable=SC2086
    compressed_sample $variant
    ask >expected
    ask --cache cache | cmp - expected
    [ -s "$(own_entry variables)" ]
    find cache -type f -printf '%i %f\n' | sort >written
    COREINSPECT_CACHE=cache ask | cmp - expected
    find cache -type f -printf '%i %f\n' | sort | diff - written
  done
  [ -s "$(own_entry ranges)" ]
}

@test "sections come from the cache, and only a sound stream goes into it" {
  compressed_sample
  coreinspect app core >expected
  cp app sound
  # All of the stream but its start and its closing checksum.
  read -r start size < <(readelf -SW app | sed -n 's/.* .debug_info  *PROGBITS  *[0-9a-f]* \([0-9a-f]*\) \([0-9a-f]*\) .*/\1 \2/p')
  head -c $((16#$size - 200)) /dev/zero | dd of=app bs=1M seek=$((16#$start + 100)) oflag=seek_bytes conv=notrunc status=none
  cp app damaged
  run coreinspect app core --cache cache
  contains "$output" damaged
  [ ! -e "$(own_entry debug_info)" ]
  cp sound app
  coreinspect app core --cache cache | cmp - expected
  cp damaged app
  coreinspect app core --cache cache | cmp - expected
}

@test "damaged, cut, emptied and swapped entries are not believed, and are written again" {
  compressed_sample clang
  ask >expected
  ask --cache cache >/dev/null
  cp -r cache sound
  for harm in flip cut empty zero swap; do
    for entry in cache/"$(build_id_of app)"-*; do
      size=$(stat -c %s "$entry")
      case $harm in
        flip) perl -0777 -i -pe 'for my $page (0 .. length() / 4100 - 1) { substr($_, 4096 * $page, 1) ^= "\x01" }' "$entry" ;;
        cut) truncate -s $((size / 2)) "$entry" ;;
        empty) : >"$entry" ;;
        zero) head -c $((size - 8)) /dev/zero | dd of="$entry" conv=notrunc status=none ;;
        swap) cp sound/"$(build_id_of app)"-debug_line_str-* "$entry" ;;
      esac
    done
    ask --cache cache | cmp - expected
    diff -r cache sound
  done
}

@test "another debug file with the same build-id has entries of its own" {
  compressed_sample gcc none
  cp app plain
  objcopy --compress-debug-sections app
  ask --cache cache >/dev/null
  dwz -o app plain
  objcopy --compress-debug-sections app
  equal "$(build_id_of app)" "$(build_id_of plain)"
  ask >expected
  ask --cache cache | cmp - expected
  ask --cache cache | cmp - expected
  equal "$(entries | grep -c "$(build_id_of app)-debug_info-")" 2
}

@test "an index is not used once another section than .debug_info has changed" {
  echo 'int main(void) { __builtin_trap(); }' >a.c
  echo 'struct zebra { int x, y; } one;' >b.c
  gcc -g a.c b.c -o plain
  objcopy --compress-debug-sections plain app
  crash
  cp app sound
  perl -0777 -i -pe 's/zebra/zebrA/' plain
  objcopy --compress-debug-sections plain app
  run -1 coreinspect print app core -e 'sizeof(struct zebra)' --cache cache
  cp sound app
  equal "$(coreinspect print app core -e 'sizeof(struct zebra)' --cache cache)" 8
}

@test "a core with false program headers does not spoil the entries of its build" {
  echo 'void far(void); int main(void) { far(); }' >near.c
  echo '__attribute__((aligned(8192))) void far(void) { __builtin_trap(); }' >far.c
  clang -g near.c far.c -o app
  crash
  coreinspect app core >expected
  contains "$(head -n 1 expected)" "far.c:1"
  # In the core's copy of the program's first page, every segment is made to end in the second.
  python3 - <<'PYTHON'
import struct
program, core = open("app", "rb").read(), bytearray(open("core", "rb").read())
start = core.index(program[:64]) + struct.unpack_from("<Q", program, 32)[0]
for at in range(start, start + 56 * struct.unpack_from("<H", program, 56)[0], 56):
    kind, _, _, address = struct.unpack_from("<IIQQ", core, at)
    if kind == 1 and address:
        struct.pack_into("<QQQQ", core, at + 16, min(address, 8192), 0, 16, 16)
open("damaged", "wb").write(core)
PYTHON
  run coreinspect app damaged --cache cache
  coreinspect app core --cache cache | cmp - expected
}

@test "an index is not kept while split DWARF is missing" {
  build gcc values/containers.cc -O1 -g -gsplit-dwarf
  crash
  ask >expected
  mkdir away
  mv ./*.dwo away
  ask --cache cache >without
  run -1 cmp -s expected without
  mv away/*.dwo .
  ask --cache cache | cmp - expected
  ask --cache cache | cmp - expected
}

@test "runs at the same time, and runs that are killed, leave a sound cache" {
  compressed_sample
  ask >expected
  ask --cache alone >/dev/null
  for delay in 0.02 0.05 0.1 0.15 0.2 0.3; do
    rm -rf cache
    timeout -s KILL $delay "$COREINSPECT" app core --locals --cache cache >/dev/null || true
    ask --cache cache | cmp - expected
  done
  rm -r cache
  mkdir cache
  echo left by a killed run >cache/unfinished.coreinspect1
  pids=()
  for i in 1 2 3 4; do
    ask --cache cache >"answer$i" &
    pids+=($!)
  done
  wait "${pids[@]}"
  for i in 1 2 3 4; do cmp "answer$i" expected; done
  diff -r cache alone
}

@test "the cache stays under its size by dropping what was used least lately, and no other file" {
  build gcc stacks/calls.c -O2 -g -gz
  crash
  mkdir cache
  for age in 1 2 3; do
    truncate -s 10M "cache/$age.coreinspect1"
    touch -d "$age days ago" "cache/$age.coreinspect1"
  done
  truncate -s 50M cache/notes.txt
  touch -d '1 year ago' cache/notes.txt
  coreinspect app core >expected
  coreinspect app core --cache cache --cache-size 25 | cmp - expected
  [ "$(cache_bytes)" -le $((25 << 20)) ]
  equal "$(echo cache/?.coreinspect1 cache/*.txt)" "cache/1.coreinspect1 cache/notes.txt"
  rm -r cache
  run -0 --separate-stderr coreinspect app core --cache cache --cache-size 1
  equal "$output" "$(cat expected)"
  # shellcheck disable=SC2154
  contains "$stderr" "needs a larger --cache-size"
  [ "$(cache_bytes)" -le $((1 << 20)) ]
}

@test "a full disk costs only the cache, and a folder that cannot be is an error" {
  build gcc stacks/calls.c -O2 -g
  crash
  run -0 bash -c "ulimit -f 50; '$COREINSPECT' app core --cache cache"
  contains "$output" "$(coreinspect app core)"
  contains "$output" "not all was kept in the cache cache: File too large"
  [ ! -e cache/unfinished.coreinspect1 ]
  run -1 coreinspect app core --cache core
  contains "$output" "cannot use core as the cache"
  run -2 coreinspect app core --cache cache --cache-size 0
}

@test "the cache is off unless asked for, and holds nothing from a core" {
  build gcc values/secrets.cc -O0 -g -gz
  mkdir home
  export HOME=$PWD/home XDG_CACHE_HOME=$PWD/home
  crash first-secret-value
  coreinspect app core >/dev/null
  equal "$(ls -A home)" ""
  coreinspect app core --show all --locals --cache cache >/dev/null
  crash other-hidden-words
  coreinspect app core --show all --locals --cache second >/dev/null
  [ -s "$(own_entry debug_info)" ]
  diff -r cache second
  equal "$(stat -c %a cache "$(own_entry debug_info)" | xargs)" "700 600"
}

@test "batch and the shell fill the cache too" {
  compressed_sample
  coreinspect batch core --cache cache | cmp - <(coreinspect batch core)
  [ -s "$(own_entry debug_info)" ]
  rm -r cache
  coreinspect shell app core --cache cache <<<bt | cmp - <(coreinspect shell app core <<<bt)
  [ -s "$(own_entry debug_info)" ]
}

@test "batch loses no crash to a cache that it cannot fill in time" {
  compressed_sample
  mkdir cache
  cp core second
  run -0 --separate-stderr flock cache "$COREINSPECT" batch core second --cache cache --timeout 7 --jobs 2
  equal "$output" "$(coreinspect batch core second)"
  contains "$stderr" "filling the cache reached its time limit"
}
