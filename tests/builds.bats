#!/usr/bin/env bats
# Files that are not the ones that ran, or are no longer whole.
load lib/common

# crash_with FILTER [ARGUMENT...]: 0x3 leaves the ELF headers, and so the build-ids, out of the core.
crash_with() { (echo "$1" >/proc/self/coredump_filter && crash "${@:2}"); }

chain() { python3 "$TOP/tests/lib/make_chain.py" "$1" "$2" >chain.c; }

STEPS="step5 step4 step3 step2 step1 step0"

steps() { query '[.threads[0].frames[].function // empty | select(test("^(step|idle)"))] | join(" ")'; }

# rebuilds FILTER FILE COMMAND...: the command builds FILE, which is ./app or its library.
rebuilds() {
  local filter=$1 file=$2 refused=0
  shift 2
  for seed in 1 2; do
    chain $seed 0 && "$@"
    crash_with "$filter"
    run -0 coreinspect core --format json --output report.json
    equal "$(steps) $(module_field "$file" file)" "$STEPS unverified"
    for edit in 1 2 3 4; do
      chain $seed $edit && "$@"
      run coreinspect core --format json --output report.json
      echo "seed $seed, edit $edit: $status $(query '[.warnings[].message]')"
      # An edit that moves no code of the stack may go unnoticed, and does no harm.
      if [ "$status" = 0 ]; then
        equal "$(steps)" "$STEPS"
      else
        equal "$status $(steps) $(module_field "$file" file)" "3  mismatch"
        expect '[.modules[] | select(.file == "mismatch")] | length' 1
        refused=$((refused + 1))
      fi
    done
  done
  [ $refused -gt 0 ]
}

main() { echo 'int step0(int); int main(int argc, char **argv) { return step0(argc) + 1; }' >main.c; }
program() { main && "$@" -g -Wl,--build-id=none main.c chain.c -o app; }

library() {
  "$@" -g -Wl,--build-id=none -shared -fPIC chain.c -o libchain.so
  [ -e app ] || { main && gcc main.c "$PWD/libchain.so" -o app; }
}

@test "a rebuilt program without a build-id never gives a function that did not run" {
  rebuilds 0x33 app program gcc -O0
  rebuilds 0x33 app program gcc -O2 -static
  rebuilds 0x3 app program clang -O2 -fuse-ld=lld
}

@test "nor does a rebuilt library" {
  rebuilds 0x33 libchain.so library gcc -O2 -fno-plt
  rebuilds 0x3 libchain.so library gcc -O1
}

@test "an unchanged copy is used in place of the rebuilt file, whatever its time" {
  local first='int parse(int n) { return *nowhere + n; }' second='int audit(int n) { return n * 7 + 1; }'
  link() {
    echo "int *volatile nowhere; $1 $2 int main() { return parse(3) + audit(1); }" >a.c
    gcc -g -Wl,--build-id=none a.c -o app
  }
  link "$first" "$second"
  crash
  mkdir saved && cp app saved && touch -d tomorrow saved/app
  link "$second" "$first"
  inspect 3 core
  expect '[.crash.blame.function, .warnings[].code]' '[null,"module-mismatch"]'
  run -0 coreinspect modules core
  [[ ${lines[0]} == app*mismatch* ]]
  for arguments in "saved/app core" "core --debug-dir saved"; do
    # shellcheck disable=SC2086
    inspect 0 $arguments
    expect .crash.blame.function parse
  done
}

@test "coroutines, tail calls and smashed stacks say nothing against an unchanged file" {
  for flags in -O0 -O2 "-O2 -static" "-O2 -mindirect-branch=thunk -mfunction-return=thunk -fcf-protection=none"; do
    # shellcheck disable=SC2086
    build gcc stacks/coroutine.c -g $flags
    for how in context nudge wild outer tail; do
      crash_with 0x3 $how
      run -0 coreinspect core --format json --output report.json
      equal "$(module_field app file)" unverified
    done
  done
  for protector in -fno-stack-protector -fstack-protector-all; do
    build gcc causes/faults.c -w -O2 -g $protector
    for bug in smash null_call wild_call recursion divide trap short_file "null_member abort" assertion; do
      # shellcheck disable=SC2086
      crash_with 0x3 $bug 2>/dev/null
      run -0 coreinspect core --format json --output report.json
      equal "$(module_field app file)" unverified
    done
  done
}

@test "zeros in a minimised core are no build-id, and no value" {
  echo 'int answer, unseen; int main() { answer = 42; return *(volatile int *)0; }' >a.c
  gcc -g a.c -o app
  TAKE_CORE='' crash
  for part in page note id; do
    python3 - "$part" "$(build_id_of app)" <<'PYTHON'
import sys
core = bytearray(open("core", "rb").read())
at = core.index(bytes.fromhex(sys.argv[2]))
page = core.rindex(b"\x7fELF", 0, at)
table_end = page + 64 + 56 * core[page + 56]
parts = {"id": [(at, at + 20)], "note": [(table_end, page + 4096)]}
for start, end in parts.get(sys.argv[1], parts["note"] + [(page, page + 64)]):
    core[start:end] = bytes(end - start)
open("small", "wb").write(core)
PYTHON
    inspect 0 small
    equal "$(query .crash.blame.function) $(module_field app file)" "main unverified"
    run -3 coreinspect print small -e answer -e unseen
    equal "${lines[*]}" "42 <not dumped>"
  done
  run -0 coreinspect print core -e unseen
  equal "$output" 0
}

damaged() {
  inspect 3 "$@"
  expect '[.warnings[].code]' '["file-damaged"]'
}

# overwrite FILE SECTION OFFSET BYTES
overwrite() {
  local start
  start=$(readelf -SW "$1" | sed -n "s/.* $2 *[A-Z]* *[0-9a-f]* \([0-9a-f]*\) .*/\1/p")
  printf '%b' "$4" | dd of="$1" bs=1 seek=$((0x$start + $3)) conv=notrunc status=none
}

@test "a cut or damaged binary gets a warning and status 3, and a whole copy is preferred" {
  build gcc router.c -O1 -g
  crash
  mkdir saved && cp app saved
  truncate -s -100 app
  damaged core
  contains "$(query '.warnings[0].message')" "app is cut short"
  inspect 0 core --debug-dir saved
  truncate -s -3000 app && truncate -r saved/app app
  damaged core
  for bytes in '\0\0\0\0\0\0\0\0' '\377\377\377\177'; do
    cp saved/app app
    overwrite app .debug_info 0 "$bytes"
    damaged core
  done
}

@test "a block of zeros in what is read gives a warning, and never a wrong name, line or access" {
  { for n in $(seq 1500); do echo "int filler_number_$n(int n) { return n * $n; }"; done
    echo 'static const char blank[20000] = {1}; static inline int peek(int *p) { return *p + blank[0]; }'
    echo '__attribute__((noipa)) int get(int *p) { return peek(p); } int main(void) { return get(0) + 1; }'; } >a.c
  gcc -O1 -g a.c -o app
  crash
  cp app whole
  inspect 0
  facts() { query '[.crash.access, (.threads[0].frames[] | .function, .file, .line)] | .[] // empty' | sort -u; }
  facts >true-facts
  warned=0
  for block in $(seq 1 4 $(($(stat -c %s whole) / 4096 - 1))); do
    cp whole app
    dd if=/dev/zero of=app bs=4096 seek="$block" count=1 conv=notrunc status=none
    run coreinspect core --format json --output report.json
    echo "block $block: $status $(query '[.warnings[].message]')"
    if [ "$status" = 0 ]; then
      equal "$(facts)" "$(cat true-facts)"
    else
      equal "$status $(query '.warnings[0].code') $(facts | comm -23 - true-facts)" "3 file-damaged "
      warned=$((warned + 1))
    fi
  done
  [ $warned -gt 3 ]
}

@test "a cut or damaged debug file gets a warning and status 3" {
  build gcc router.c -O1 -g
  id=$(build_id_of app)
  debug=debug/.build-id/${id:0:2}/${id:2}.debug
  mkdir -p "${debug%/*}"
  objcopy --only-keep-debug --compress-debug-sections app whole
  strip app
  crash
  for size in 10 200 $(($(stat -c %s whole) - 1)); do
    head -c "$size" whole >"$debug"
    damaged core --debug-dir debug
  done
  for section in info line str abbrev; do
    cp whole "$debug"
    overwrite "$debug" .debug_$section 60 '\125\125'
    damaged core --debug-dir debug
  done
  cp whole "$debug"
  inspect 0 core --debug-dir debug
}

teardown() { [ -z "${server:-}" ] || kill "$server"; }

@test "a debuginfod server's error is reported, each time, and 404 is none" {
  build gcc router.c -O1 -s
  crash
  mkfifo announced
  python3 -c '
import http.server
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        status = int(self.path.split("/")[1])
        if status: self.send_error(status)
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()' >announced 2>/dev/null 3>&- &
  server=$!
  read -r port <announced
  ask() { DEBUGINFOD_URLS=http://127.0.0.1:$port/$1 DEBUGINFOD_CACHE_PATH=$PWD/cache$1 no_proxy=127.0.0.1 inspect "$2" core --debuginfod; }
  ask 404 0
  for answer in 401 503 0; do
    ask $answer 3
    expect '[.warnings[].code] | unique' '["debuginfod-failed"]'
    [ $answer = 0 ] || contains "$(cat report.txt)" $answer
  done
}

# The symbols are those of gcc 16 and clang 22. Debian's compilers have none of their constructs.
@test "a name whose template arguments are too new for libiberty is shown without them" {
  shown_as() {
    echo "void f(void) __asm__(\"$1\"); void f(void) { *(volatile int *)0 = 0; } int main(void) { f(); }" >a.c
    gcc a.c -o app
    crash
    equal "$(coreinspect core --format json | jq -r '.threads[0].frames[0].function')" "$2"
  }
  shown_as _Z3valITnDaLi3EEiv 'val<...>'
  shown_as _ZN3BoxIiE3putITk3NumiEEiT_ 'Box<int>::put<...>'
  shown_as _ZNH3BoxIiE3getERS0_ 'Box<int>::get'
  shown_as _ZN3BoxIiEF4pokeES0_Q3NumIT_E 'Box<int>::poke'
  shown_as _ZZ4mainENKUlTk3NumT_E_clIiEEDaS_ 'main::{lambda(...)#1}::operator()<...>'
  shown_as _ZSt4swapINSt6thread2idEQaaaantsrSt15__is_tuple_likeIT_E5value23is_move_constructible_vIS3_E20is_move_assignable_vIS3_EEvRS3_S5_ 'std::swap<...>'
  shown_as _ZNKSt3__114default_deleteIA_iEclB9nqe220102IiTnNS_9enable_ifIXsr14is_convertibleIPA_T_PS1_EE5valueEiE4typeELi0EEEvPS5_ \
    'std::__1::default_delete<int []>::operator()<...>'
  shown_as _ZN3BoxITnDaLi3E3put _ZN3BoxITnDaLi3E3put
}

@test "a breakpoint in the code has its own line, and a debugger's is not moved" {
  cat >a.c <<'C'
int main(void) {
  __asm__ volatile("mov $0xcc, %%al" : : : "eax");
  __asm__ volatile("int3");
  return 0;
}
C
  gcc -g a.c -o app
  crash
  inspect 0
  expect '.threads[0].frames[0].line' 3
  gdb -q -nx -batch -ex 'break 3' -ex run -ex 'gcore core' ./app
  inspect 0
  expect '.threads[0].frames[0].line' 3
}
