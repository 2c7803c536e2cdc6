#!/usr/bin/env bats
# OpenCL programs on PoCL, against the objects that each printed before it crashed.
load lib/common

LAYER=$(dirname "$COREINSPECT")/libcoreinspect-opencl.so
SOURCES=$TOP/testdata/opencl
BUFFERS='.sections[] | select(.profile == "opencl" and .name == "buffers")'
SITES='.sections[] | select(.profile == "opencl" and .name == "sites")'
STATUS='.sections[] | select(.profile == "opencl" and .name == "status") | .rows[0].text'
export OCL_ICD_VENDORS=pocl.icd POCL_MAX_PTHREAD_COUNT=1 POCL_CACHE_DIR=$BATS_FILE_TMPDIR/cache
unset OPENCL_LAYERS COREINSPECT_OPENCL_BUFFERS COREINSPECT_OPENCL_FRAMES

teardown() { rm -f core; }

record() { OPENCL_LAYERS=$LAYER crash "$@"; }

# Fails unless the report has exactly the objects that the program printed.
rows_are_right() {
  [ -s printed ]
  diff <(sort printed) <(query "$BUFFERS"' | .rows[].fields |
    "\(.handle) \(.kind) \(.access) \(.size) \(.tid) \(.variable // "-")"' | sort)
}

# field VARIABLE FILTER: of the buffer with that name.
field() { query "$BUFFERS | .rows[].fields | select(.variable == \"$1\") | $2"; }

handle_of() { awk -v name="$1" '$6 == name { print $1; exit }' printed; }

# recorded COMPILER SOURCE [FLAG...]
recorded() {
  build "$1" "opencl/$2" -g "${@:3}" -lOpenCL
  record
  inspect 0 app core --source-dir "$SOURCES"
  rows_are_right
}

# fortran SOURCE FORTRAN_FLAG C_FLAG...
fortran() {
  build gcc opencl/wrappers.c -c -o wrappers.o "${@:3}"
  gfortran -g "$2" -fno-backtrace -o app "$SOURCES/$1" wrappers.o -lOpenCL
  record
  inspect 0 app core --source-dir "$SOURCES"
}

# overwrite OFFSET BYTES: changes the table's header in the core.
overwrite() {
  python3 - "$@" <<'PYTHON'
import mmap, re, sys
with open("core", "r+b") as file, mmap.mmap(file.fileno(), 0) as core:
    start = re.search(rb"coreinspect-ocl\0.{5}[^\0]\0\0", core, re.S).start() + int(sys.argv[1])
    patch = bytes.fromhex(sys.argv[2])
    core[start : start + len(patch)] = patch
PYTHON
}

@test "the layer needs only libc, and exports only its entries and its table" {
  equal "$(readelf -d "$LAYER" | awk '/NEEDED/ { print $NF }')" '[libc.so.6]'
  equal "$(nm -D --defined-only "$LAYER" | awk '{ print $3 }' | xargs)" \
    'clGetLayerInfo clInitLayer coreinspect_opencl_table'
}

@test "C, gcc -O0: every live object, with its site, statement and totals" {
  recorded gcc buffers.c -O0
  equal "$(field input '[.function, .line, .statement, .held_by]')" \
    "[\"make_buffers\",\"$(line_of opencl/buffers.c 'the largest')\",\"input = clCreateBuffer(context, CL_MEM_READ_ONLY, 1 << 20, NULL, &status);\",\"input\"]"
  equal "$(field cache .statement)" \
    'cache = clCreateBufferWithProperties(context, NULL, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof host, host, &status);'
  equal "$(field shared .references) $(field whole .references)" '3 0'
  equal "$(field part '"\(.parent) \(.origin)"')" "$(handle_of whole) 1024"
  equal "$(field photo .extent) $(field film .extent) $(field volume .extent)" '32x16 8x4x3 4x5x6'
  expect "$SITES"' | .rows[].fields | select(.variable == "network->tiles[i]") | [.count, .bytes]' '["3","600"]'
  expect "[$SITES | .rows[].fields.bytes | tonumber] | add" \
    "$(awk '$2 != "sub-buffer" { sum += $4 } END { print sum }' printed)"
  contains "$(cat report.txt)" "$(handle_of input) input: read-only buffer, 1,048,576 bytes, from buffers.c:"
  contains "$(cat report.txt)" "copy-host-ptr"
  expect .warnings '[]'

  # The source is where the debug info says, but nobody has allowed reading it.
  inspect 0
  expect "[$BUFFERS | .rows[].fields | .statement // .variable] | unique" '[null]'
  lacks "$(cat report.txt report.json)" clCreateBuffer
  expect "$BUFFERS | .rows[0].fields.line" "$(line_of opencl/buffers.c 'the largest')"

  mkdir windows other
  { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$SOURCES/buffers.c"; } >windows/buffers.c
  inspect 0 app core --source-dir windows
  rows_are_right
  yes 'x = 1;' | head -n 200 >other/buffers.c
  inspect 0 app core --source-dir other
  expect "[$BUFFERS | .rows[].fields | .statement // .variable] | unique" '[null]'
}

@test "C, gcc -O2" { recorded gcc buffers.c -O2; }
@test "C, clang -O2" { recorded clang buffers.c -O2; }

@test "C++, g++ -O0: the bindings, references and containers" {
  recorded gcc bindings.cc -O0
  expect "[$BUFFERS | .rows[].fields.held_by]" \
    '["layer.weights in main","net::by_number (entry 0)","pool[0] in main","owned in main","assigned in main","declared in main"]'
}

@test "C++, clang++ -O2" { recorded clang bindings.cc -O2; }

@test "Fortran, free form: the wrapper's argument, across continuation lines" {
  fortran solver.f90 -O0 -g
  rows_are_right
  equal "$(field psi '"\(.file) \(.line)"')" "$SOURCES/solver.f90 $(line_of opencl/solver.f90 '8000, psi')"
  equal "$(field psi .variable_inferred)" null
  equal "$(field 'w%buf(i+1)' .statement | uniq)" \
    'CALL ocl_create_read_buffer(context, max(100, 200 * i), w%buf(i+1))'
  fortran solver.f90 -O2 -g -O2
  rows_are_right
}

@test "Fortran, wrappers without debug info: the last argument, unless it cannot be a handle" {
  fortran solver.f90 -O0
  sed -Ei 's/ (checked|scratch)$/ -/' printed
  rows_are_right
  contains "$(cat report.txt)" "psi (inferred): "
  equal "$(field psi .variable_inferred)" true
}

@test "Fortran, fixed form" {
  fortran legacy.f -O0 -g
  rows_are_right
}

@test "threads that make and release buffers at once lose none; long lists are folded" {
  build gcc opencl/threads.c -g -O2 -lOpenCL
  record 10000 25
  inspect 0 app core --source-dir "$SOURCES"
  rows_are_right
  equal "$(field common .references)" 1
  expect "[$SITES | .rows[].fields.count]" '["200","1"]'
  contains "$(cat report.txt)" '... 169 more; --no-fold lists them'
  equal "$(coreinspect app core --no-fold | grep -c 'read-write buffer')" 201
}

@test "a full table says so, and a bad setting is named" {
  build gcc opencl/threads.c -g -lOpenCL
  COREINSPECT_OPENCL_BUFFERS=10 COREINSPECT_OPENCL_FRAMES=1 record 5 5
  inspect 3
  expect "$BUFFERS | [(.rows | length), .absent]" '[10,"over-budget"]'
  expect "$SITES | .rows[0].fields.stack" "work (threads.c:$(line_of opencl/threads.c '16 + i'))"
  contains "$(query "$STATUS")" '31 more were made while the table was full'
  COREINSPECT_OPENCL_BUFFERS=many record 5 5 2>errors
  contains "$(cat errors)" 'COREINSPECT_OPENCL_BUFFERS must be a number from 1 to 1048576'
  inspect 0
  expect "$BUFFERS | .rows | length" 41
}

@test "the table is read without the layer's file, and from a stripped program" {
  build gcc opencl/buffers.c -s -lOpenCL
  cp "$LAYER" .
  OPENCL_LAYERS=$PWD/libcoreinspect-opencl.so crash
  rm libcoreinspect-opencl.so
  inspect 3
  sed -Ei 's/ [^ ]+$/ -/' printed
  rows_are_right
  contains "$(query "$BUFFERS | .rows[0].text")" 'from app+0x'
}

@test "a layer that is renamed and stacked on another still names the program's sites" {
  build gcc opencl/buffers.c -g -lOpenCL
  cp "$LAYER" inner.so
  cp "$LAYER" outer.so
  OPENCL_LAYERS=$PWD/inner.so:$PWD/outer.so:$PWD/inner.so crash
  inspect 0 app core --source-dir "$SOURCES"
  rows_are_right
}

@test "a loader that is opened at run time, and a creator that was unloaded" {
  build gcc opencl/plugin.c -g -shared -fPIC -o plugin.so -lOpenCL
  build gcc opencl/plugin.c -g -DHOST
  record "$PWD/plugin.so"
  inspect 0 app core --source-dir "$SOURCES"
  rows_are_right
  contains "$(query "$BUFFERS | .rows[0].text")" 'from code that is no longer loaded'
}

@test "a damaged table, or one of another version, gives the reason and the variables" {
  build gcc opencl/buffers.c -g -lOpenCL
  record
  overwrite 44 ffffff7f
  inspect 0
  expect "$STATUS" "the layer's table cannot be read (corrupt)"
  equal "$(field input .handle)" "$(handle_of input)"
  overwrite 24 02
  inspect 0
  contains "$(query "$STATUS")" 'has version 2, and this coreinspect reads version 1'
  expect "[$SITES]" '[]'
}

@test "without the layer: the cl_mem variables, and how to get more" {
  build gcc opencl/buffers.c -g -lOpenCL
  crash
  inspect 0
  expect "[$BUFFERS | .rows[].fields.variable] | sort | join(\" \")" \
    'freed input make_buffers::cache network->tiles[0] network->tiles[1] network->tiles[2] network->weights none'
  equal "$(field input .handle) $(field make_buffers::cache .handle) $(field 'network->weights' .handle)" \
    "$(handle_of input) $(handle_of cache) $(handle_of 'network->weights')"
  expect "[$BUFFERS | .rows[].fields | select(.dangling) | [.variable, .function]]" '[["freed","main"]]'
  contains "$(cat report.txt)" OPENCL_LAYERS=libcoreinspect-opencl.so
  strip app
  inspect 0
  expect "$BUFFERS | [.rows, .absent]" '[[],"no-debug-info"]'
}

@test "without the layer: a search that leaves frames out says so" {
  cat >deep.c <<'C'
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
int hold(int depth);
int descend(int depth) { return depth == 300 ? hold(depth) : depth ? descend(depth - 1) : *(volatile int *)0; }
int hold(int depth) { cl_mem kept = NULL; return descend(depth - 1) + clReleaseMemObject(kept); }
int main(int count, char **arguments) {
  clGetPlatformIDs(0, NULL, &(cl_uint){0});
  return descend(atoi(arguments[count - 1]));
}
C
  gcc -g deep.c -o app -lOpenCL
  crash 400
  inspect 0
  expect "$BUFFERS | [.rows[].fields.variable, .absent]" '["kept",null]'
  crash 700
  inspect 3
  expect "$BUFFERS | [.rows, .absent]" '[[],"over-budget"]'
}

@test "a crash in a kernel names it, also when PoCL's cache is gone" {
  build gcc opencl/kernel.c -g -lOpenCL
  crash
  inspect 0
  expect '.sections[] | select(.name == "kernel") | .rows[0].fields.kernel' scale_rows
  equal "$(head -n 1 report.txt)" 'app crashed: null pointer write in the OpenCL kernel scale_rows'
  rm -r "$POCL_CACHE_DIR"
  inspect 3
  expect '.sections[] | select(.name == "kernel") | .rows[0].fields.kernel' scale_rows
  contains "$(head -n 1 report.txt)" 'in the OpenCL kernel scale_rows'
}

@test "a program that links to OpenCL's loader but never calls it has no such sections" {
  build gcc workloads/tiny.c -g -Wl,--no-as-needed -lOpenCL
  crash
  inspect 0
  contains "$(query '[.modules[].name]')" libOpenCL
  expect .sections '[]'
}
