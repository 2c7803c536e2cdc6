#!/usr/bin/env bats
# Finding modules, and finding and verifying their files.
load lib/common

plugin() { build gcc stacks/plugin.c -O1 -g -shared -fPIC -o libplugin.so "$@"; }

crash_in_plugin() {
  build gcc stacks/host.c -O1 -g
  crash "$PWD/libplugin.so" "$@"
}

split_debug_file() {
  objcopy --only-keep-debug "$@" app app.debug
  strip app
}

install_by_build_id() {
  local id
  id=$(build_id_of "$1")
  install -D "$1" "debug/.build-id/${id:0:2}/${id:2}.debug"
  rm "$1"
}

has_source_lines() { expect '.threads[0].frames[0] | [.function, .line]' "[\"store\",$(line_of stacks/calls.c '*nowhere = value')]"; }

@test "without a build-id, a debug link is checked against the file as it is on disk" {
  for variant in "gold none" "bfd zlib"; do
    build gcc stacks/calls.c -g "-fuse-ld=${variant% *}" -Wl,--build-id=none
    crash
    expected=$(coreinspect app core | head -n 1)
    contains "$expected" calls.c
    objcopy --only-keep-debug "--compress-debug-sections=${variant#* }" app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
    crash
    equal "$(coreinspect app core | head -n 1)" "$expected"
    echo >>app.debug
    lacks "$(coreinspect app core | head -n 1)" calls.c
  done
}

@test "every module is listed with the build-id of its file, and EXE is optional" {
  plugin
  crash_in_plugin
  inspect 0 core
  expect '[.modules[].name] | sort' '["[vdso]","app","ld-linux-x86-64.so.2","libc.so.6","libplugin.so"]'
  expect '[.modules[].file] | unique' '["verified"]'
  equal "$(module_field libplugin.so build_id)" "$(build_id_of libplugin.so)"
  equal "$(module_field ld-linux-x86-64.so.2 debug)" not-read
  equal "$(functions_in libplugin.so)" "plugin_step plugin_run"
}

@test "the modules command needs no binaries" {
  plugin
  crash_in_plugin
  id=$(build_id_of app)
  rm app libplugin.so
  run -0 coreinspect modules core
  [[ ${lines[0]} =~ ^app\ +$id\ +missing ]]
  inspect 0 modules core
  equal "$(module_field libplugin.so file)" missing
}

@test "a rebuilt executable is never used" {
  build gcc stacks/calls.c -O2 -g
  crash
  id=$(build_id_of app)
  build gcc stacks/odd_frames.c -O2 -g
  inspect 3
  equal "$(module_field app file)" mismatch
  expect '[.threads[].frames[] | select(.module == "app") | .function] | unique' '[null]'
  expect '.warnings[0].code' module-mismatch
  contains "$(query '.warnings[0].message')" "$id"
}

@test "naming the wrong executable points to the right one" {
  build gcc stacks/calls.c -O2 -g
  crash
  inspect 3 /bin/true core
  contains "$(query '.warnings[0].message')" "/app is the right one"
}

@test "a rebuilt or missing library stops the stack, and says so" {
  plugin
  crash_in_plugin
  plugin -DVERSION=2
  inspect 3
  expect '[.threads[0].frames[:3][] | [.function, .found_by]]' '[["on_event","context"],[null,"cfi"],["main","scan"]]'
  expect '.threads[0].end' wrong-build
  rm libplugin.so
  inspect 3
  expect '[.threads[0].end, .warnings[0].code]' '["file-missing","module-missing"]'
}

@test "without a build-id a file is unverified, and another build is still caught" {
  build gcc stacks/calls.c -O2 -g -Wl,--build-id=none
  crash
  inspect 0
  equal "$(module_field app file)" unverified
  has_source_lines
  strip app
  inspect 0
  build gcc stacks/calls.c -O1 -g -Wl,--build-id=none
  inspect 3
  equal "$(module_field app file)" mismatch
}

@test "a core without ELF headers" {
  plugin
  crash_in_plugin no-headers
  inspect 0
  equal "$(functions_in libplugin.so)" "plugin_step plugin_run"
  expect '.threads[0].end' outermost
}

@test "a core without NT_FILE has its modules in the link map" {
  plugin
  crash_in_plugin
  python3 "$TOP/tests/lib/edit_core.py" core drop-file-note
  inspect 0 core
  equal "$(functions_in libplugin.so)" "plugin_step plugin_run"
  equal "$(module_field app file)" verified
}

@test "a library that is also mapped as data is listed once" {
  for linker in bfd lld; do
    plugin -fuse-ld=$linker
    crash_in_plugin map
    inspect 0
    expect '[.modules[] | select(.name == "libplugin.so")] | length' 1
    equal "$(functions_in libplugin.so)" "plugin_step plugin_run"
  done
}

@test "a deleted library is found again by its build-id" {
  plugin
  mkdir saved
  cp libplugin.so saved
  crash_in_plugin delete
  inspect 3
  inspect 0 core --debug-dir saved
  equal "$(functions_in libplugin.so)" "plugin_step plugin_run"
}

@test "a program started through its dynamic linker" {
  build gcc stacks/calls.c -O2 -g
  "$TOP/scripts/take-core" core /lib64/ld-linux-x86-64.so.2 "$PWD/app"
  inspect 0
  expect '.process.executable' app
  has_source_lines
}

@test "debug files by build-id: plain, zlib, GNU zlib and zstd" {
  for codec in none zlib zlib-gnu zstd; do
    build gcc stacks/calls.c -O2 -g
    crash
    split_debug_file --compress-debug-sections=$codec
    install_by_build_id app.debug
    inspect 0 app core --debug-dir debug
    has_source_lines
  done
}

@test "debug files by debug link, checked by build-id or else by checksum" {
  for id in sha1 none; do
    build gcc stacks/calls.c -O2 -g -Wl,--build-id=$id
    split_debug_file
    objcopy --add-gnu-debuglink=app.debug app
    crash
    install -D app.debug .debug/app.debug
    rm app.debug
    inspect 0
    has_source_lines
    build gcc stacks/calls.c -O1 -g -Wl,--build-id=$id -o .debug/app.debug
    inspect 0
    expect '[.threads[0].frames[0].function, .warnings[0].code]' '[null,"debug-info-unusable"]'
  done
}

# with_dwz [FLAG...]
with_dwz() {
  build gcc stacks/names.cc -O2 -g
  build gcc stacks/names.cc -O1 -g -o sibling
  dwz "$@" -m common.debug -M "$PWD/common.debug" app sibling
  crash
  # Debian's gdb does not read the newer form.
  if [ $# = 0 ]; then same_stacks_as_gdb; else inspect 0; fi
  contains "$(functions_in app)" "shop::Basket<double>::pay"
  mkdir moved
  mv common.debug moved
  cp sibling common.debug
  inspect 0
  equal "$(module_field app debug)" symbols
  contains "$(query '.warnings[0].message')" "common.debug is another build"
  inspect 0 app core --debug-dir moved
  contains "$(functions_in app)" "shop::Basket<double>::pay"
}

@test "a dwz file is used only if its build-id is the right one" { with_dwz; }
@test "and one in the form of DWARF 5 only if its checksum is" { with_dwz -5; }

@test "a sysroot holds the files, and its links stay inside it" {
  plugin
  crash_in_plugin
  mkdir -p "root$PWD" root/elsewhere cores
  mv libplugin.so root/elsewhere
  ln -s /elsewhere/libplugin.so "root$PWD/libplugin.so"
  ln -s "$PWD/app" "root$PWD/app"
  mv core cores
  inspect 3 cores/core --sysroot root
  equal "$(module_field libplugin.so file) $(module_field app file)" "verified missing"
}

@test "a FIFO in a module's place is not opened" {
  plugin
  crash_in_plugin
  rm libplugin.so
  mkfifo libplugin.so
  inspect 3
  contains "$(query '.warnings[0].message')" "not a regular file"
}

@test "a library inside an archive has its names, and without the archive its offset there" {
  echo '__attribute__((noinline)) static int inner(int *p) { return *p; } int plug(int *p) { return inner(p) + 1; }' >l.c
  gcc -g -O1 -shared -fPIC -nostdlib l.c -o l.so -Wl,-e,plug,-z,separate-code,-z,max-page-size=4096
  { head -c 8192 /dev/zero && cat l.so; } >bundle
  build gcc stacks/mapper.c -g
  crash library "$PWD/bundle"
  inspect 0 core
  equal "$(functions_in bundle)" "inner plug"
  rm bundle
  inspect 3 core
  contains "$(query .crash.summary)" "bundle+0x$(printf %x $((8192 + 0x$(nm l.so | awk '/ inner/ { print $1 }'))))"
}

@test "mappings of data, and copies of a module's code, are no modules" {
  build gcc stacks/mapper.c -g
  head -c 4096 /dev/urandom >data
  for how in "many $PWD/data" "copy $PWD/app" "code /bin/true"; do
    # shellcheck disable=SC2086
    (echo 0x3 >/proc/self/coredump_filter && crash $how)
    inspect 0 core
    expect '[.modules[].name] | sort' '["[vdso]","app","ld-linux-x86-64.so.2","libc.so.6"]'
  done
}

@test "the rings of io_uring, which the kernel lists like files, are no modules" {
  cat >a.c <<'C'
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void) {
  int ring = syscall(SYS_io_uring_setup, 8, &(struct io_uring_params){0});
  if (ring < 0) return 77;
  mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
  mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
  __builtin_trap();
}
C
  gcc a.c -o app
  gdb -q -nx -batch -ex run -ex 'gcore core' ./app
  [ -e core ] || skip "this kernel refuses io_uring"
  contains "$(echo 'info proc mappings' | coreinspect shell core)" "anon_inode:[io_uring]"
  inspect 0 core
  expect '[.modules[].name] | sort' '["[vdso]","app","ld-linux-x86-64.so.2","libc.so.6"]'
}

@test "files are found, or named as missing, though their first mappings are not listed" {
  build gcc stacks/calls.c -O2 -g
  (echo 0x3 >/proc/self/coredump_filter && TAKE_CORE=gdb crash)
  python3 - <<'PYTHON'
import struct
core = bytearray(open("core", "rb").read())
note = core.index(b"ELIFCORE\0") + 12
(size,), (count,) = struct.unpack_from("<I", core, note - 16), struct.unpack_from("<Q", core, note)
rows = [core[note + 16 + 24 * i : note + 40 + 24 * i] for i in range(count)]
kept = [pair for pair in zip(rows, core[note + 16 + 24 * count : note + size].split(b"\0")) if any(pair[0][16:])]
body = b"".join(row for row, _ in kept) + b"".join(name + b"\0" for _, name in kept)
core[note : note + size] = (struct.pack("<Q", len(kept)) + core[note + 8 : note + 16] + body).ljust(size, b"\0")
open("core", "wb").write(core)
PYTHON
  inspect 0 core
  has_source_lines
  rm app
  inspect 3 core
  equal "$(module_field app file) $(query '.threads[0].frames[0].module')" "missing app"
}

@test "a symbol without a size names its function, and no function after it" {
  cat >sum.s <<'ASSEMBLY'
        .globl sum, bare, exported
        .type sum, @function
sum:    .cfi_startproc
        xorl %eax, %eax
again:  addl (%rdi), %eax
        ret
        .cfi_endproc
bare:   nop
        addl (%rdi), %eax
        ret
exported: .cfi_startproc
        jmp .Lhidden
        .cfi_endproc
.Lhidden: .cfi_startproc
        addl (%rdi), %eax
        ret
        .cfi_endproc
        .section .note.GNU-stack,"",@progbits
ASSEMBLY
  for pair in sum:sum bare:bare exported:null; do
    echo "int ${pair%:*}(int *); int main(void) { return ${pair%:*}(0) + 1; }" >main.c
    gcc -g main.c sum.s -o app && objcopy --strip-debug app
    crash
    inspect 0
    expect '.threads[0].frames[0].function' "${pair#*:}"
  done
}

@test "a program that has only its exported names is called stripped" {
  build gcc stacks/calls.c -rdynamic
  crash
  contains "$(coreinspect app core | grep '^  app ')" "symbols only"
  strip app
  contains "$(coreinspect app core | grep '^  app ')" "stripped"
}
