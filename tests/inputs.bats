#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031
# Cores as they arrive: wrapped, cut, damaged, and with their files elsewhere.
load lib/common

sample() {
  build gcc stacks/calls.c -O2 -g "$@"
  crash
}

top_frame() { expect '.threads[0].frames[0] | [.function, .line]' "$1"; }
WITH_LINES="[\"store\",$(line_of stacks/calls.c '*nowhere = value')]"

teardown() { [ -z "${server:-}" ] || kill "$server"; }

@test "swapped arguments work, and a script leads to its interpreter" {
  sample
  inspect 0 core app
  top_frame "$WITH_LINES"
  coreinspect app core | cmp - report.txt
  printf '#!/bin/sh\nkill -SEGV $$\n' >script
  chmod +x script
  "$TOP/scripts/take-core" core ./script
  inspect 0 script core
  expect '.modules[0] | [.path, .file]' "[\"$(realpath /bin/sh)\",\"verified\"]"
}

@test "a truncated core, or a cut stream, says how much is missing and gives what survives" {
  sample
  gzip -c core >whole.gz
  head -c "$(($(stat -c %s whole.gz) * 4 / 5))" whole.gz >cut.gz
  truncate -s -140000 core
  for file in core cut.gz; do
    inspect 3 app $file
    top_frame "$WITH_LINES"
    expect '[.warnings[0].code, .threads[0].end, .crash.kind]' '["core-truncated","truncated","null-dereference"]'
  done
  inspect 3
  contains "$(query '.warnings[0].message')" "136.7 KiB of"
  expect '[.threads[1:][].end]' '["outermost","outermost"]'
}

@test "segments in any order, and more than 65,535 of them" {
  sample
  inspect 0 core
  top_frame "$WITH_LINES"
  for edit in shuffle-segments add-70000-segments; do
    python3 "$TOP/tests/lib/edit_core.py" core $edit
    coreinspect core >edited
    cmp edited report.txt
  done
}

@test "a core of another system is refused by name, whatever its CPU" {
  for case in NetBSD-CORE:1:NetBSD FreeBSD:1:FreeBSD OpenBSD:10:OpenBSD QNX:7:QNX CORE:13:Solaris; do
    IFS=: read -r owner type system <<<"$case"
    for cpu in x86-64 i386 sparc64; do
      python3 "$TOP/tests/lib/foreign_core.py" "$cpu" "$owner" "$type" >core
      run -1 coreinspect core
      contains "$output" "is a core from $system"
    done
  done
  python3 "$TOP/tests/lib/foreign_core.py" sparc64 CORE 1 >core
  run -1 coreinspect core
  contains "$output" "is a core for SPARC; only x86_64, i386"
}

@test "the faulting thread of a gcore is found, wherever it is listed" {
  cat >a.c <<'C'
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
void *fault(void *p) { dprintf(9, "%d", gettid()); return *(void **)p; }
int main(void) { pthread_t t; pthread_create(&t, 0, fault, (void *)8); pause(); }
C
  gcc -g -pthread a.c -o app
  gdb -q -nx -batch app -ex 'run 9>tid' -ex 'gcore current' -ex 'thread 1' -ex 'gcore switched' >gdb.log 2>&1
  cp current old
  python3 "$TOP/tests/lib/edit_core.py" old list-first-thread-last
  for core in current switched old; do
    inspect 0 $core
    expect '[.crash.tid, .crash.kind, .threads[0].frames[0].function]' "[$(cat tid),\"null-dereference\",\"fault\"]"
  done
}

@test "--sysroot works without openat2, and links still cannot leave it" {
  sample
  mkdir -p root/store "root/$PWD"
  cp app root/store/real
  ln -s ../../../store root/store/up
  ln -s /store/up/./real "root/$PWD/app"
  traced() {
    ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=openat2 -e "inject=openat2:error=$1" \
      "$COREINSPECT" modules core --sysroot root --format json >report.json || [ $? = 3 ]
    contains "$(cat calls)" INJECTED
  }
  for error in ENOSYS EPERM; do
    traced $error
    equal "$(module_field app file)" verified
  done
  mv app outside
  for target in "$PWD/outside" "$(realpath --relative-to "root/$PWD" outside)" app; do
    ln -sf "$target" "root/$PWD/app"
    traced ENOSYS
    equal "$(module_field app file)" missing
  done
}

@test "any coredump_filter" {
  build gcc stacks/calls.c -O2 -g
  for filter in 0x0 0x1 0x10 0x3f; do
    (echo $filter >/proc/self/coredump_filter && crash)
    inspect 0
    top_frame "$WITH_LINES"
    expect '.threads[0].end' "$([ $((filter & 1)) = 1 ] && echo outermost || echo not-dumped)"
  done
}

@test "moved files, spaces and UTF-8" {
  mkdir "built hére" "moved thére"
  build gcc stacks/plugin.c -g -shared -fPIC -o "built hére/lib plug.so"
  build gcc stacks/host.c -g -o "built hére/my app"
  "$TOP/scripts/take-core" core "built hére/my app" "../built hére/lib plug.so"
  mv "built hére"/* "moved thére"
  inspect 0 "moved thére/my app" core
  equal "$(functions_in "lib plug.so")" "plugin_step plugin_run"
}

@test "a missing module is named with its build-id and package" {
  sample -Xlinker '--package-metadata={"type":"deb","name":"shop","version":"1.2-3"}'
  id=$(build_id_of app)
  rm app
  inspect 3 core
  contains "$(query '.warnings[0].message')" "build-id $id, from the package shop 1.2-3"
}

@test "debuginfod is asked only with --debuginfod" {
  sample
  mkdir served
  objcopy --only-keep-debug app served/app.debug
  strip app -o served/app
  rm app
  port=$(python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])')
  debuginfod -F -p "$port" -d :memory: served >server.log 2>&1 3>&- &
  server=$!
  export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
  id=$(build_id_of served/app)
  for _ in $(seq 100); do
    DEBUGINFOD_CACHE_PATH=$(mktemp -dp .) debuginfod-find debuginfo "$id" &&
      DEBUGINFOD_CACHE_PATH=$(mktemp -dp .) debuginfod-find executable "$id" && break
    sleep 0.1
  done
  ASAN_OPTIONS=detect_leaks=0 run -3 strace -f -o calls -e trace=connect,socket "$COREINSPECT" core
  contains "$(cat calls)" "exited with 3"
  equal "$(grep -cE 'connect|socket\(' calls)" 0
  inspect 0 core --debuginfod
  top_frame "$WITH_LINES"
  [ -s "cache/$id/debuginfo" ]
}

@test "split DWARF, anywhere in the search path, and never through a FIFO" {
  for flags in "gcc -gdwarf-5" "gcc -gdwarf-4" "clang -gdwarf-5"; do
    ${flags% *} "${flags#* }" -O2 -gsplit-dwarf -c "$TOP/testdata/stacks/calls.c"
    gcc calls.o -o app
    crash
    inspect 0
    top_frame "$WITH_LINES"
    expect '.threads[0].frames[] | select(.function == "main").arguments[0].type' int
    install -D calls.dwo saved/calls.dwo
    rm calls.dwo
    mkfifo calls.dwo
    inspect 0
    contains "$(query '.warnings[0].message')" "calls.dwo is missing"
    inspect 0 core --debug-dir saved
    top_frame "$WITH_LINES"
    rm calls.dwo
  done
}

@test "a .dwp package is read, or the report says which elfutils can" {
  gcc -gdwarf-4 -O2 -gsplit-dwarf -c "$TOP/testdata/stacks/calls.c"
  gcc calls.o -o app
  dwp -e app
  rm calls.dwo
  crash
  inspect 0
  libdw=$(coreinspect --version | sed -n 's/^libdw 0\.//p')
  [ "$libdw" -ge 188 ]
  if [ "$libdw" -ge 191 ]; then
    top_frame "$WITH_LINES"
  else
    contains "$(query '.warnings[0].message')" "needs elfutils 0.191"
  fi
}

@test "MiniDebugInfo" {
  sample
  objcopy --only-keep-debug app mini
  strip --strip-debug mini
  xz mini
  strip app
  objcopy --add-section .gnu_debugdata=mini.xz app
  inspect 0
  equal "$(functions_in app)" "give_up check realigned compare main _start"
}

@test "gold and mold" {
  for linker in gold mold; do
    sample -fuse-ld=$linker
    same_stacks_as_gdb
  done
}

@test "past a limit there is still a valid report, with status 3" {
  build gcc workloads/overflow.c -O2 -g
  crash
  for limit in "--timeout 0.001" "--max-memory 1 --no-fold"; do
    # shellcheck disable=SC2086
    run -3 coreinspect core $limit --format json --output report.json
    /usr/bin/python3 "$TOP/tests/lib/validate_report.py" report.json
    equal "$(jq -c '[.warnings[0].code, .crash.kind, .threads[0].frames[-4].function]' report.json)" '["limit-reached","stack-overflow","main"]'
  done
  run -1 coreinspect print core --timeout 0.001 -e 1
  contains "$output" "reached its time limit"
}

@test "if libdw crashes there is still a valid report, with status 3" {
  sample
  echo 'int dwarf_child(void *a, void *b) { __builtin_trap(); }' | gcc -shared -fPIC -xc - -o broken.so
  ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/broken.so run -3 coreinspect core --format json --output report.json
  /usr/bin/python3 "$TOP/tests/lib/validate_report.py" report.json
  expect '[.warnings[0].code, .threads[0].frames[0].function, .threads[0].end]' '["analysis-crashed","give_up","outermost"]'
}

survives() {
  run coreinspect "$@" --locals --show all --timeout 60 --format json
  [[ ($status = [03] && $output = '{'*'"crash"'* || $status = 1 && $output = 'coreinspect: '?*) &&
    $output != *analysis-crashed* && $output != *limit-reached* && $output != *"the analysis"* ]] ||
    { echo "$output" | tail -n 60 | cut -c1-300 && return 1; }
}

@test "damaged cores never crash it" {
  build gcc values/secrets.cc -O1 -g -static
  crash SwordfishTrustNoOne
  for seed in $(seq 40); do
    python3 "$TOP/tests/lib/damage.py" "$seed" core damaged
    echo "seed $seed"
    survives app damaged
  done
}

@test "damaged binaries never crash it" {
  build gcc values/secrets.cc -O1 -g -static
  crash SwordfishTrustNoOne
  for section in .debug_info .debug_abbrev .debug_line .debug_loclists .debug_rnglists .debug_str .eh_frame .symtab; do
    for seed in $(seq 6); do
      python3 "$TOP/tests/lib/damage.py" "$seed" app damaged $section
      echo "$section, seed $seed"
      survives damaged core
    done
  done
}
