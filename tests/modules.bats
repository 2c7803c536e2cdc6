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

@test "a dwz file is used only if its build-id is the right one" {
  build gcc stacks/names.cc -O2 -g
  build gcc stacks/names.cc -O1 -g -o sibling
  dwz -m common.debug -M "$PWD/common.debug" app sibling
  crash
  same_stacks_as_gdb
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
