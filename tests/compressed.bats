#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031
# Cores that are compressed, piped or inside an apport report.
load lib/common

PACKERS=(gzip zstd "xz -0" lz4)

# Noise does not compress, so the marker in it can be found in a packed core.
setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  cat >app.c <<'C'
#include <stdlib.h>
#include <string.h>
unsigned char noise[1 << 20];
int *volatile nowhere;
int main(void) {
  for (int i = 0; i < sizeof noise; i++) noise[i] = rand() >> 8;
  for (int i = 0; i < 8; i++) noise[500000 + i] = 'A' + 3 * i;
  return *nowhere;
}
C
  gcc -g app.c -o app
  crash
  coreinspect core >expected
  contains "$(cat expected)" "null pointer read in main"
}

setup() { cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/{core,expected} .; }

same_report() { coreinspect "$@" >got && cmp got expected; }

marker_in() { LC_ALL=C grep -abo ADGJMPSV "$1" | head -n 1 | cut -d: -f1; }

# flip FILE OFFSET
flip() {
  python3 -c 'import mmap, sys; mmap.mmap(0, 0)[int(sys.argv[1])] ^= 0x80' "$2" <>"$1"
}

in_two_frames() { head -c 300000 core | $1 -c && tail -c +300001 core | $1 -c; }

as_apport() {
  printf 'ProblemType: Crash\nExecutablePath: /app\nCoreDump: base64\n'
  python3 -c '
import base64, sys
for size in [10, 1] + [200000] * 99:
    if block := sys.stdin.buffer.read(size): print("", base64.b64encode(block).decode())'
  echo 'Signal: 11'
}

is_damaged() {
  run -1 coreinspect "$@"
  contains "$output" "is damaged"
  equal "${#lines[@]}" 1
}

@test "gzip, zstd, xz, lz4, pipes and apport give the same report, and leave nothing behind" {
  mkdir scratch
  export TMPDIR=$PWD/scratch
  for packer in "${PACKERS[@]}" "zstd --long=31" "pzstd -p2" "zstd --no-check" "lz4 -BD -B4"; do
    $packer -qc <core >packed
    same_report packed
    same_report - <packed
  done
  same_report <(cat core)
  same_report - <core
  gzip -c core | as_apport >app.crash
  same_report app.crash
  same_report <(sed 's/$/\r/' app.crash | zstd)
  equal "$(ls scratch)" ""
}

@test "several frames, padding, and a pipe that gives a few bytes at a time" {
  for packer in "${PACKERS[@]}"; do
    { in_two_frames "$packer" && head -c 200000 /dev/zero; } >packed
    same_report packed
  done
  same_report <(gzip -c core | dd bs=7 status=none)
}

@test "a flipped bit is damage, in any command, frame and wrapping" {
  for packer in "${PACKERS[@]}"; do
    $packer -c core >one
    in_two_frames "$packer" >two
    for file in one two; do
      flip $file "$(marker_in $file)"
      run ! "${packer% *}" -t $file
      is_damaged $file
    done
    is_damaged print one -e 'noise[500000]'
    is_damaged <(as_apport <one)
    is_damaged <(gzip -1 <one)
  done
  is_damaged modules one
  is_damaged score one
  is_damaged shell one <<<'print noise[500000]'
  run -3 coreinspect batch core one
  contains "$output" "is damaged"
}

@test "damage to the start of a later frame is not truncation" {
  for packer in "${PACKERS[@]}"; do
    in_two_frames "$packer" >packed
    flip packed "$(head -c 300000 core | $packer -c | wc -c)"
    is_damaged packed
  done
}

@test "damage that makes gzip run past its checksum is not taken for a cut" {
  # A stored block that claims to be longer than the rest of the file.
  python3 - <<'PYTHON'
import struct, zlib
core = open("core", "rb").read()
packer = zlib.compressobj(wbits=31)
start = packer.compress(core[:-100]) + packer.flush(zlib.Z_FULL_FLUSH)
block = struct.pack("<BHH", 1, 2000, 2000 ^ 0xFFFF) + core[-100:]
open("packed", "wb").write(start + block + struct.pack("<II", zlib.crc32(core), len(core)))
PYTHON
  is_damaged packed
  is_damaged <(cat packed && head -c 512 /dev/zero)
  run -3 coreinspect <(head -c -8 packed)
  contains "$output" unchecked
  lacks "$output" damaged
}

@test "a stream that is cut gives what survives, and says that it is unchecked" {
  for packer in gzip zstd "xz -0" "lz4 -B4"; do
    $packer -c core >packed
    for size in -2 900000; do
      head -c $size packed >short
      run -3 coreinspect print short -e '(int)noise[500000]'
      contains "$output" unchecked
      equal "${lines[-1]}" 65
    done
  done
}

@test "zeros in place of a stream's end are not taken for values" {
  for packer in gzip zstd; do
    $packer -c core >packed
    { head -c "$(marker_in packed)" packed && head -c 100 /dev/zero; } >short
    run -3 coreinspect print short -e '(int)noise[500001]'
    contains "${lines[-1]}" truncated
  done
}

@test "unpacking names what goes wrong" {
  zstd -q core
  run -1 bash -c "ulimit -f 100; '$COREINSPECT' core.zst"
  contains "$output" "set TMPDIR"
  TMPDIR=absent run -1 coreinspect core.zst
  contains "$output" "cannot unpack into absent"
  echo hello | gzip >text.gz
  run -1 coreinspect text.gz
  contains "$output" "not a core file"
  echo 'ProblemType: Bug' >bug.crash
  run -1 coreinspect bug.crash
  contains "$output" "with a CoreDump"
  run -1 coreinspect - </dev/null
  contains "$output" "standard input is empty"
}

@test "without TMPDIR, it unpacks into /var/tmp" {
  [ -w /var/tmp ] || skip "/var/tmp cannot be written"
  zstd -q core
  ASAN_OPTIONS=detect_leaks=0 env -u TMPDIR strace -o calls -e trace=%file "$COREINSPECT" core.zst >got
  cmp got expected
  contains "$(grep O_CREAT calls)" '"/var/tmp/coreinspect-'
}

@test "--timeout covers a FIFO that nobody opens, a stalled pipe and an endless stream" {
  overruns() {
    run -1 timeout 60 "$COREINSPECT" "$@" --timeout 0.3
    contains "$output" "reached its time limit"
  }
  mkfifo pipe
  overruns pipe
  overruns shell pipe </dev/null
  overruns - <>pipe
  overruns print <(cat core /dev/zero | zstd -1 3>&-) -e 1
}
