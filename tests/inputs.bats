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

@test "gzip, zstd, xz, lz4, pipes and apport give the same report, and leave nothing behind" {
  sample
  coreinspect core >expected
  mkdir scratch
  export TMPDIR=$PWD/scratch
  for packer in gzip zstd "xz -1" lz4; do
    $packer -c core >packed
    coreinspect packed | cmp - expected
    coreinspect app - <packed | cmp - expected
  done
  coreinspect <(cat core) | cmp - expected
  coreinspect - <core | cmp - expected
  gzip -c core | split -b 1000 --filter='printf " "; base64 -w0; echo' >encoded
  { printf 'ProblemType: Crash\nExecutablePath: /app\nCoreDump: base64\n' && cat encoded && echo 'Signal: 11'; } >app.crash
  coreinspect app.crash | cmp - expected
  equal "$(ls scratch)" ""
}

@test "unpacking names what goes wrong" {
  sample
  zstd -q core
  run -1 bash -c "ulimit -f 100; '$COREINSPECT' core.zst"
  contains "$output" "set TMPDIR"
  echo hello | gzip >text.gz
  run -1 coreinspect text.gz
  contains "$output" "not a core file"
  echo 'ProblemType: Bug' >bug.crash
  run -1 coreinspect bug.crash
  contains "$output" "with a CoreDump"
  run -1 coreinspect - </dev/null
  contains "$output" "standard input is empty"
}

@test "swapped arguments work, and a script leads to its interpreter" {
  sample
  equal "$(coreinspect core app)" "$(coreinspect app core)"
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
  coreinspect core >expected
  for edit in shuffle-segments add-70000-segments; do
    python3 "$TOP/tests/lib/edit_core.py" core $edit
    coreinspect core | cmp - expected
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
  [[ $status = [013] && $output != *analysis-crashed* && $output != *limit-reached* && $output != *"the analysis"* ]] ||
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
