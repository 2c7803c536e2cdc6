#!/usr/bin/env bats
# Work that is spared for what the output does not show, and that the output is the same without it.
# shellcheck disable=SC2016
load lib/common

waiters() {
  build gcc unshown/runtime.c -g -gz -O1 -shared -fPIC -o libm.so.waits
  build gcc unshown/waiters.c -g "$PWD/libm.so.waits"
  crash "$1"
}

# Makes a file's compressed .debug_info fail from its first byte on.
spoil_dwarf() {
  local offset
  offset=$(readelf -SW "$1" | awk '{ for (i = 1; i < NF; i++) if ($i == ".debug_info") print $(i + 3) }')
  printf '\xff\xff\xff\xff' | dd of="$1" bs=1 seek=$((0x$offset + 26)) conv=notrunc status=none
}

@test "a runtime's DWARF is not read for idle threads" {
  waiters idle
  inspect 0
  contains "$(cat report.txt)" "2 waiting threads in brief"
  spoil_dwarf libm.so.waits
  coreinspect app core | diff report.txt -
  run -3 coreinspect app core --no-fold
  contains "$output" "a compressed section of it is damaged"
}

@test "it is read for a blocked thread that turns out to matter" {
  waiters lock
  inspect 0
  local number
  number=$(gdb -q -nx -batch -ex 'thread apply all bt' app core 2>&1 | awk '/ wait_with .*<ledger>/ { print $1 }')
  grep -E "^  $number +wait_with\(piece=0, lock=0x[1-9a-f]" report.txt
  spoil_dwarf libm.so.waits
  run -3 coreinspect app core
}

@test "an interpreter's DWARF is not read for the frames that Python's replace" {
  echo '#include <Python.h>
    int main(int argc, char **argv) { return Py_BytesMain(argc, argv); }' >main.c
  # shellcheck disable=SC2046
  gcc -g -gz -no-pie -rdynamic main.c -o python3 $(/usr/bin/python3-config --includes) \
    "$(/usr/bin/python3-config --configdir)"/libpython3.*[0-9].a -lm -lz -lexpat
  echo '#include <Python.h>
    static PyObject *fail(PyObject *self, PyObject *none) { return *(PyObject *volatile *)none; }
    static PyMethodDef methods[] = {{"fail", fail, METH_NOARGS}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "extension", .m_methods = methods};
    PyObject *PyInit_extension(void) { return PyModule_Create(&module); }' >extension.c
  # shellcheck disable=SC2046
  gcc -shared -fPIC extension.c -o extension.so $(/usr/bin/python3-config --includes)
  PYTHONHOME=/usr PYTHONPATH=$PWD "$TOP/scripts/take-core" core ./python3 -c 'import extension; extension.fail()'
  PYTHONHOME=/usr "$TOP/scripts/take-core" inner ./python3 -c 'import os; os.abort()'
  inspect 0 core
  contains "$(head -n 1 report.txt)" "null pointer read in fail, called from <module>"
  spoil_dwarf python3
  coreinspect core | diff report.txt -
  run -3 coreinspect core --no-fold
  run -3 coreinspect inner
}

@test "threads share a frame, but not what is hidden in it" {
  waiters key
  inspect 0 app core --locals
  local pieces='[.threads[] | .frames[] | select(.function == "wait_with").arguments[0].value]' tid
  expect "$pieces | sort" '["2654761381","<hidden>"]'
  for tid in $(query '.threads[1:][].tid'); do
    expect ".threads[] | select(.tid == $tid).frames" \
      "$(coreinspect app core --locals --thread "$tid" --format json | jq -c '.threads[0].frames')"
  done
}

@test "a large stripped library is searched for a framework only if it has been used" {
  build gcc unshown/planner.cc -s -shared -fPIC -fvisibility=hidden -o libplanner.so
  echo 'int plan(int); int main(int argc) { if (argc > 1) plan(argc); __builtin_trap(); }' |
    gcc -xc - -xnone "$PWD/libplanner.so" -o app
  printf '%s\n' '[profile planner]' 'detect-class = planner::Plan' '[value plans]' 'line = found' >planner.profile
  crash used
  inspect 0 app core --profile planner.profile
  expect '[.sections[].rows[].text]' '["found"]'
  crash
  inspect 0 app core --profile planner.profile
  expect .sections '[]'
}

@test "in large debug info, a class and a global of another unit are the ones that C++ would mean" {
  echo '#include <bits/stdc++.h>' | g++ -xc++ - -std=c++20 -c -g -fno-eliminate-unused-debug-types -o filler.o
  local fillers=()
  for _ in $(seq 0 $(((8 << 20) / $(size -A filler.o | awk '$1 == ".debug_info" { print $2 }')))); do
    fillers+=(filler.o)
  done
  build gcc unshown/shapes.cc -g -c -DOTHER_UNIT -o other.o
  build gcc unshown/shapes.cc -g "${fillers[@]}" other.o
  crash
  run -0 coreinspect print app core -e 'sizeof(Shape)' -e 'sizeof(::Shape)' -e corners
  equal "$output" "$(cat printed)"
}
