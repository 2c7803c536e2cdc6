# What the command-line tests share. Each test works in a directory of its own.
bats_require_minimum_version 1.5.0

TOP=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
COREINSPECT=${COREINSPECT:-$TOP/build/test/coreinspect}
# A sanitizer's exit must not pass for one of the tool's own.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 G_SLICE=always-malloc
export G_DEBUG=fatal-warnings
unset DEBUGINFOD_URLS NO_COLOR COREINSPECT_CACHE

setup() { cd "$BATS_TEST_TMPDIR" || return; }

coreinspect() { "$COREINSPECT" "$@"; }

# build COMPILER SOURCE [FLAG...]: makes ./app, or what a later -o names.
build() {
  local compiler=$1 source=$2
  shift 2
  [[ $source != *.cc ]] || compiler="${compiler/gcc/g}++ -std=c++20"
  $compiler -D_GNU_SOURCE -pthread -o app "$TOP/testdata/$source" "$@"
}

# crash [ARGUMENT...]: runs ./app, and leaves ./core and what it printed in ./printed.
crash() { "$TOP/scripts/take-core" core ./app "$@" >printed; }

# validate COMMAND [FILE]: checks ./report.json, or the file, against the command's schema.
validate() { /usr/bin/python3 "$TOP/tests/lib/validate_report.py" "${2:-report.json}" "$1"; }

# inspect STATUS [ARGUMENT...]: leaves the report in ./report.json and ./report.txt, having
# checked the one against the schema, and that it renders as the other.
inspect() {
  local expected=$1
  shift
  [ $# -gt 0 ] || set -- app core
  run "-$expected" coreinspect "$@" --format json --output report.json
  run "-$expected" coreinspect "$@" --output report.txt
  head -n 120 report.txt
  if [[ $1 == modules || $1 == score ]]; then
    [ ! -e report.json ] || validate "$1"
    return
  fi
  lacks "$(query '[.warnings[].code]')" analysis-crashed
  validate report
  local shown=()
  [[ $* != *--show* ]] || shown=(--show all)
  { coreinspect render report.json "${shown[@]}" || true; } | diff - report.txt
}

equal() {
  [ "$1" = "$2" ] || { printf 'got:      %s\nexpected: %s\n' "$1" "$2" && return 1; }
}

contains() {
  [[ $1 == *"$2"* ]] || { printf 'got:      %s\nexpected to contain: %s\n' "$1" "$2" && return 1; }
}

# Nothing at all lacks everything, so a command that printed nothing does not pass.
lacks() {
  [ -n "$1" ] || { printf 'got nothing to search for: %s\n' "$2" && return 1; }
  [[ $1 != *"$2"* ]] || { printf 'got:      %s\nexpected to lack: %s\n' "$1" "$2" && return 1; }
}

query() { jq -rc "$1" report.json; }

# expect FILTER VALUE
expect() { equal "$(query "$1")" "$2"; }

# The crashed thread's functions in one module, innermost first, without those found by scanning.
functions_in() {
  query "[.threads[0].frames[] | select(.module == \"$1\" and .found_by != \"scan\") | .function // \"?\"] | join(\" \")"
}

module_field() { query ".modules[] | select(.name == \"$1\") | .$2"; }

# The line of a fixture that holds TEXT.
line_of() { grep -nF -- "$2" "$TOP/testdata/$1" | head -n 1 | cut -d: -f1; }

run_gdb_script() {
  GDB_OUTPUT=gdb.json gdb -q -nx -batch -x "$TOP/tests/lib/$1" "${2:-app}" core >gdb.log 2>&1
}

same_stacks_as_gdb() {
  coreinspect --no-fold --show all --format json "${1:-app}" core >report.json
  run_gdb_script gdb_stacks.py "${1:-app}"
  python3 "$TOP/tests/lib/compare_stacks.py" report.json gdb.json
}

build_id_of() { readelf -n "$1" | awk '/Build ID/ { print $3 }'; }

# use_cpu NAME: chooses the CPU for `cross` and `emulate`, by its name in a report.
use_cpu() {
  CPU=$1
  case $CPU in
    i386) TRIPLET=i686-linux-gnu ;;
    arm) TRIPLET=arm-linux-gnueabihf ;;
    ppc64le) TRIPLET=powerpc64le-linux-gnu ;;
    *) TRIPLET=$CPU-linux-gnu ;;
  esac
  ROOT=/usr/$TRIPLET
}

# cross SOURCE [FLAG...]: as `build`.
cross() {
  local source=$1 compiler=$TRIPLET-gcc
  shift
  [[ $source != *.cc ]] || compiler="$TRIPLET-g++ -std=c++20"
  $compiler -w -D_GNU_SOURCE -g -pthread -o app "$TOP/testdata/$source" "$@"
}

# qemu writes the guest's core itself; the filter keeps the kernel's core of qemu small. The path
# keeps i386's loader from this machine's own 32-bit libraries.
emulate() {
  local options=(-L "$ROOT")
  [ "$CPU" != aarch64 ] || options+=(-cpu max)
  [ "$CPU" != i386 ] || options+=(-E LD_LIBRARY_PATH=/lib)
  rm -f core qemu_*.core
  if [ "$CPU" = riscv64 ]; then
    (ulimit -c 0 && python3 "$TOP/tests/lib/riscv_core.py" qemu-riscv64 "${options[@]}" ./app "$@" >printed 2>/dev/null)
    return
  fi
  (ulimit -c unlimited && echo 0 >/proc/self/coredump_filter && exec "qemu-$CPU" "${options[@]}" ./app "$@" >printed 2>/dev/null) || true
  mv qemu_*.core core
}

# emulated [ARGUMENT...]: also leaves ./report.json.
emulated() {
  emulate "$@"
  coreinspect app core --sysroot "$ROOT" --format json >report.json
  echo "$CPU $*: $(query .crash)"
}

use_cpu aarch64
# shellcheck disable=SC2034
AARCH64_ROOT=$ROOT
