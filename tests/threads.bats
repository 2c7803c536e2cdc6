#!/usr/bin/env bats
# The threaded paths under ThreadSanitizer, with no suppressions. `make check` builds the program.
load lib/common

# The analysis runs in a child whose failure is survived, so reports are looked for in files.
sanitized() {
  local status=0
  # TSan needs a part of the address space that a kernel with much ASLR entropy may give away.
  TSAN_OPTIONS="log_path=$PWD/race atexit_sleep_ms=0" setarch -R "$@" || status=$?
  if compgen -G 'race.*' >/dev/null; then cat race.* >&2 && return 66; fi
  return $status
}

threaded() { sanitized "$COREINSPECT-tsan" "$@"; }

# same_as_one_thread ARGUMENT...
same_as_one_thread() {
  COREINSPECT_CACHE="" coreinspect "$@" --format json --jobs 1 >expected
  threaded "$@" --format json --jobs 4 >report.json
  cmp expected report.json
}

# Four modules on one stack share a dwz file, and their debug sections are compressed.
several_modules() {
  for n in 1 2 3; do
    printf '%s\n' '#include <map>' '#include <string>' 'using Names = std::map<int, std::string>;' \
      "int step$((n + 1))(Names &);" "int step$n(Names &names) { names[-$n] = {}; return step$((n + 1))(names) + 1; }" >"step$n.cc"
  done
  { head -n 3 step1.cc && echo 'int step1(Names &); int step4(Names &names) { return names.at(1).size(); }
    int main() { Names names; return step1(names); }'; } >app.cc
  printf '%s\n' 1 2 3 | xargs -P 3 -I N g++ -g -shared -fPIC -o libstepN.so stepN.cc
  g++ -g -o app app.cc -L. -lstep{1,2,3} -Wl,-rpath,"$PWD"
  dwz -m common.debug -M "$PWD/common.debug" app libstep?.so
  for file in app libstep[12].so common.debug; do objcopy --compress-debug-sections=zlib "$file"; done
  objcopy --compress-debug-sections=zstd libstep3.so
  crash
}

# small_program SOURCE...: builds ./app from a part of the product and tests/lib/threads.
small_program() {
  # shellcheck disable=SC2046
  gcc -g -O1 -fsanitize=thread -D_GNU_SOURCE -I"$TOP/include" -I"$TOP/src" -o app "${@/#/$TOP/}" \
    $(pkg-config --cflags --libs glib-2.0)
}

@test "a race between two jobs is caught" {
  contains "$(nm "$COREINSPECT-tsan")" __tsan_write8
  small_program tests/lib/threads/race.c src/base/workers.c
  run -66 sanitized ./app
  contains "$output" "ThreadSanitizer: data race"
}

@test "modules are described and inflated in parallel, with the cache off, cold and warm" {
  several_modules
  same_as_one_thread core --locals
  expect '[.modules[] | select(.name | test("app|step")) | .debug]' '["dwarf","dwarf","dwarf","dwarf"]'
  for _ in cold warm; do
    COREINSPECT_CACHE=cache same_as_one_thread core --locals
    contains "$(ls cache)" "$(build_id_of libstep3.so)-debug_info"
  done
  # A damaged entry is inflated again by the thread that finds it so.
  for entry in cache/*-debug_info-*; do printf damaged | dd of="$entry" bs=1 seek=5000 conv=notrunc status=none; done
  COREINSPECT_CACHE=cache same_as_one_thread core --locals
  same_as_one_thread batch core core
}

@test "the threads take debug files from debuginfod" {
  several_modules
  for file in app libstep?.so; do
    mkdir -p "served/buildid/$(build_id_of "$file")"
    objcopy --only-keep-debug "$file" "served/buildid/$(build_id_of "$file")/debuginfo"
    strip -g "$file"
  done
  DEBUGINFOD_URLS=file://$PWD/served DEBUGINFOD_CACHE_PATH=$PWD/fetched \
    threaded core --debuginfod --format json --jobs 4 >report.json
  expect '[.modules[] | select(.name | test("app|step")) | .debug]' '["dwarf","dwarf","dwarf","dwarf"]'
}

@test "the threads detect a profile" {
  build gcc jobqueue.cc -g -gz
  crash
  printf '%s\n' '[profile found]' 'detect = main' '[value answer]' 'line = {6 * 7}' >found.profile
  same_as_one_thread core --profile found.profile
  expect '[.sections[].profile]' '["found"]'
}

@test "bisect builds, runs and inspects several limits at once" {
  cp "$TOP/testdata/score/single.c" .
  threaded bisect -q -o out --sweep --runs 1 --jobs 4 --format json -- clang -O1 -g single.c >report.json
  expect '[(.steps | length) == .pass_count + 1, ([.steps[].score] | unique | length > 1)]' '[true,true]'
}

@test "the OpenCL layer's ledger takes calls from any thread" {
  small_program tests/lib/threads/ledger.c src/opencl-layer/ledger.c
  sanitized ./app
}

@test "one thread unpacks a core while another writes it" {
  build gcc router.c -g
  crash
  zstd -q core
  same_as_one_thread core.zst
}

@test "the heap's arenas and blocks" {
  build gcc workloads/churn.cc -O2
  crash 100000
  same_as_one_thread heap core --leaks
  expect .leaked.count 10000
}
