#!/usr/bin/env bats
# The one way to read memory: any source gives the same report, and a recording misses no page.
load lib/common

driver() { "$(dirname "$COREINSPECT")/tests/drivers/memory" "$@"; }

crash_cxx() { build gcc large_heap.cc -g && crash; }

crash_python() {
  build gcc python/native.c -g -shared -fPIC -o libnative.so
  "$TOP/scripts/take-core" core /usr/bin/python3 -B -W ignore "$TOP/testdata/python/scenes.py" \
    "$PWD/libnative.so" stacks >printed
}

same_through_pread() {
  driver file core >report.json
  driver pread core | diff report.json -
}

# Leaves the numbers of pages in $recorded and $blanked.
same_when_blanked() {
  mkdir -p blank
  cp core blank/core
  driver blank core blank/core >report.json 2>counts
  read -r recorded blanked <counts
  run -1 cmp -s core blank/core
  (cd blank && driver file core) | diff report.json -
}

@test "a second source gives the same report of C++ threads and an exception" {
  crash_cxx
  SHOW_ALL=1 same_through_pread
  contains "$(query .crash)" "no room for a rather large pot of coffee"
  same_through_pread
}

@test "a second source gives the same report of Python" {
  crash_python
  SHOW_ALL=1 same_through_pread
  contains "$(query '[.threads[].woven[]?.language]')" python
}

@test "the recorded pages are all that a C++ report needs, and few beside a large heap" {
  crash_cxx
  SHOW_ALL=1 same_when_blanked
  contains "$(query .threads)" "a worker whose name is on the heap"
  contains "$(query .crash)" "no room for a rather large pot of coffee"
  [ "$recorded" -lt 128 ]
  [ "$blanked" -gt 16384 ]
  same_when_blanked
}

@test "the recorded pages are all that a Python report needs" {
  crash_python
  SHOW_ALL=1 same_when_blanked
  contains "$(query '[.threads[].woven[]?.language]')" python
  [ $((10 * recorded)) -lt "$blanked" ]
  same_when_blanked
}

@test "a core that is shrunk with no analysis at all still has every stack" {
  crash_cxx
  driver stacks core >small
  for name in core small; do
    coreinspect $name --format json | jq -c '[.threads[] | .end, .frames[].pc]' >$name.json
  done
  contains "$(cat small.json)" outermost
  diff core.json small.json
}
