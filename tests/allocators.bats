#!/usr/bin/env bats
# Python's pools, and the allocators that are named and declined. PYTHON is the interpreter to test.
load lib/common

PYTHON=${PYTHON:-/usr/bin/python3}
LIBRARIES=/usr/lib/$(gcc -print-multiarch)

python_has() { "$PYTHON" -c "import sys, sysconfig; sys.exit(not ($1))"; }
is_free_threaded() { python_has 'sysconfig.get_config_var("Py_GIL_DISABLED")'; }

# objects [ARGUMENT...]: leaves the core of a Python with a full heap, and its census.
objects() {
  ! is_free_threaded || skip "its allocator is mimalloc"
  "$TOP/scripts/take-core" core "$PYTHON" "$TOP/testdata/allocators/census.py" "$@" >printed 2>said
  coreinspect heap core --leaks --format json >report.json
  validate heap
  expect .doubts '[]'
}

count_of() { query "[${2:-}.types[]? | select(.name == \"$1\") | .count] | add // 0"; }
printed() { awk -v name="$1" '$1 == name { print $2 }' printed; }

counts_are_right() {
  for name in Order Point Page Price Cyclic; do equal "$name $(count_of $name)" "$name $(printed $name)"; done
}

# is_near GOT EXPECTED SLACK
is_near() { (($1 >= $2 - $3 && $1 <= $2 + $3)) || equal "$1" "$2"; }

@test "Python's objects are counted by their type" {
  objects
  counts_are_right
  contains "$(coreinspect heap core)" "glibc and pymalloc"
  # The frames of 3.8 are not read, and so neither are its globals.
  python_has 'sys.version_info < (3, 9)' ||
    expect ".holders[0] | [.name, .count >= $(printed Order)]" '["__main__.orders",true]'
  # Python does not count what it and libc have straight from malloc, which is the same in each run.
  local uncounted=$(($(query .used.count) - $(printed blocks)))
  is_near $uncounted 1500 1500
  objects more
  is_near "$(query .used.count)" $(($(printed blocks) + uncounted)) 20
}

@test "Python's objects are counted with debug hooks, and without the pools" {
  for setting in debug malloc malloc_debug; do
    PYTHONMALLOC=$setting objects
    counts_are_right
  done
}

@test "an interpreter's own pools are read" {
  objects interpreter
  counts_are_right
  equal "$(count_of Guest)" 7000
}

@test "an object whose reference is lost has leaked; garbage that waits for the collector has not" {
  objects
  # Stale pointers may keep a few.
  is_near "$(count_of Lost .leaked)" 295 5
  for name in Order Point Page Price Cyclic; do equal "$name $(count_of $name .leaked)" "$name 0"; done
}

@test "an extension that uses a Python object after it is freed is caught" {
  [ "$PYTHON" = /usr/bin/python3 ] || skip "it is built for Debian's"
  gcc -g -O1 -shared -fPIC "$TOP/testdata/allocators/borrower.c" -o borrower.so
  "$TOP/scripts/take-core" core "$PYTHON" -c "if 1:
    import ctypes
    borrower = ctypes.PyDLL('$PWD/borrower.so')
    borrower.borrow.argtypes = [ctypes.c_size_t]
    use, function = borrower.use, lambda: 1
    borrower.borrow(id(function))
    print(hex(id(function) - 16), flush=True)
    del function
    use()" >printed
  coreinspect core --format json >report.json
  expect .crash.kind use-after-free
  contains "$(query .crash.evidence)" "at $(cat printed)"
}

@test "a cut core of Python gives bounds, and no leaks" {
  objects
  truncate -s $(($(stat -c %s core) * 3 / 4)) core
  coreinspect heap core --leaks --format json >report.json || true
  expect '[.exact == true, .leaked.count // 0]' '[false,0]'
  [ "$(count_of Order)" -le "$(printed Order)" ]
}

# is_declined NAME: the command names the allocator of ./core, and gives no totals.
is_declined() {
  coreinspect heap core --format json >report.json || true
  cat report.json
  expect '[.allocator, .used, (.types | length)]' "[\"$1\",null,0]"
}

@test "Python's mimalloc is declined" {
  python_has 'sysconfig.get_config_var("WITH_MIMALLOC")' || skip "this Python has none"
  PYTHONMALLOC=mimalloc "$TOP/scripts/take-core" core "$PYTHON" -c 'import os; os.abort()'
  is_declined mimalloc
}

@test "a library that serves malloc is named and declined, even if its file is gone" {
  build gcc allocators/plain.c
  for pair in jemalloc:libjemalloc.so.2 tcmalloc:libtcmalloc_minimal.so.4; do
    cp "$LIBRARIES/${pair#*:}" .
    "$TOP/scripts/take-core" core env LD_PRELOAD="$PWD/${pair#*:}" "$PWD/app"
    is_declined "${pair%:*}"
    rm "${pair#*:}"
    is_declined "${pair%:*}"
  done
}

@test "a library that is loaded too late to serve malloc changes nothing" {
  build gcc allocators/plain.c -Wl,--no-as-needed -lc "$LIBRARIES/libjemalloc.so.2"
  crash
  coreinspect heap core --format json >report.json
  expect '[.allocator, .types[0].count]' '["glibc",1000]'
}

@test "musl and scudo are declined, stripped too" {
  for flags in "" "-static -s"; do
    # shellcheck disable=SC2086
    build musl-gcc allocators/plain.c $flags
    crash
    is_declined musl
  done
  for flags in "" -s; do
    build clang allocators/plain.c -fsanitize=scudo $flags
    SCUDO_OPTIONS=disable_coredump=0 crash
    is_declined scudo
  done
}

@test "a program's own malloc is declined; one that passes calls on to glibc's is not" {
  build gcc allocators/plain.c -DOWN_MALLOC
  crash
  is_declined unknown
  build gcc allocators/plain.c -DWRAPPER
  crash
  coreinspect heap core --format json >report.json
  expect '[.allocator, .types[0].count]' '["glibc",1000]'
}
