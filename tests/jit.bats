#!/usr/bin/env bats
# Code that a program generated, and registered through GDB's JIT interface.
load lib/common

# image NAME ADDRESS ENTRY [FLAG...]
image() {
  build gcc jit/kernel.c -O1 -g -nostdlib -static -o "$1.elf" -Wl,-Ttext-segment="$2",-e,"$3" "${@:4}"
}

build_host() {
  image outer 0x30000000 entry
  image inner 0x40000000 main
  build gcc jit/host.c -O1 -g -DLIBRARY -shared -fPIC -o libhost.so
  build gcc jit/host.c -O1 -g -L. -lhost -Wl,-rpath,"$PWD"
}

# The host then registers this object for the code of inner.elf.
use_relocatable() {
  build gcc jit/kernel.c -O1 -g -c -o inner.o
  objcopy --change-section-address .text=0x40001000 inner.o
}

generated_count() { query '[.modules[] | select(.generated)] | length'; }

# interpret LLI-OPTION...: leaves a core of lli, which compiles ./kernel.ll as it runs.
interpret() { "$TOP/scripts/take-core" core lli "$@" "$PWD/kernel.ll" >printed 2>&1; }

@test "linked images under two local descriptors give gdb's frames, with no file and no warning" {
  build_host
  crash
  rm ./*.elf
  inspect 0
  expect .crash.summary "null pointer read in peek (kernel.c:$(line_of jit/kernel.c 'int peek'))"
  equal "$(functions_in '[jit]')" 'peek load entry main entry'
  expect '[.threads[0].frames[].found_by] | unique' '["cfi","context"]'
  expect .warnings '[]'
  expect '[.modules[].file] | unique' '["verified"]'
  equal "$(generated_count)" 2
  contains "$(cat report.txt)" "of $(query '.modules | length - 2') modules verified"
  contains "$(coreinspect batch core --format json)" "$(query .signature.id)"
  equal "$(coreinspect print core -e calls)" 1
  same_stacks_as_gdb
}

@test "the relocatable objects of each of LLVM's engines give gdb's frames, and one signature" {
  clang -O1 -g -S -emit-llvm "$TOP/testdata/jit/kernel.c" -o kernel.ll
  for engine in mcjit 'mcjit --code-model=small --relocation-model=pic' orc orc-lazy 'orc --jit-linker=jitlink'; do
    # shellcheck disable=SC2086
    interpret --jit-kind=$engine
    inspect 0 core
    equal "$(functions_in '[jit]')" 'load entry main'
    expect '[.threads[0].frames[1:4][].found_by] | unique' '["cfi"]'
    contains "$(cat report.txt)" 'load(place=0x0, scale=7)'
    query .signature.id >>signatures
    same_stacks_as_gdb "$(command -v lli)"
  done
  equal "$(sort -u signatures | wc -l)" 1
}

@test "an object of gcc's in which only the code has an address is unwound by its CFI" {
  build_host
  use_relocatable
  crash
  inspect 0
  equal "$(functions_in '[jit]')" 'peek load entry main entry'
  expect '[.threads[0].frames[].found_by] | unique' '["cfi","context"]'
}

@test "of 100,000 objects only those with a frame are opened, and none if the crash is elsewhere" {
  build_host
  crash many 100000
  inspect 0
  equal "$(functions_in '[jit]')" 'peek load entry main entry'
  equal "$(generated_count)" 2
  crash outside
  inspect 0
  equal "$(generated_count)" 0
}

@test "a list with a cycle, wild links and false images loses no sound object" {
  build_host
  crash damaged
  inspect 0
  equal "$(functions_in '[jit]')" 'peek load entry main entry'
}

@test "code that is not registered, or whose image has no sections, gets no name" {
  build_host
  crash unregistered
  inspect 0
  equal "$(functions_in '[jit]')" 'peek load entry main'
  expect '.threads[0].frames[4] | [.module, .function]' '[null,null]'
  crash bare
  inspect 0
  expect '.threads[0].frames[0] | [.module, .function]' '[null,null]'
}

@test "an image with random bytes changed never brings the analysis down" {
  build_host
  for seed in $(seq 16); do
    [ "$seed" != 7 ] || use_relocatable
    crash scribbled "$seed"
    coreinspect core --format json >report.json || [ $? = 3 ]
    lacks "$(query '[.warnings[].code]')" analysis-crashed
    expect .crash.kind null-dereference
  done
}

@test "the signature holds neither where the code lay nor the number in its name" {
  build_host
  for run in 1 2; do
    image inner 0x4${run}000000 main -g0 -DLOAD=fusion_${run}7
    crash
    inspect 0
    expect .crash.summary "null pointer read in fusion_${run}7"
    expect .signature.frames '["fusion","entry","main"]'
    image inner 0x4${run}000000 main -s
    crash
    inspect 0
    expect .signature.frames '["entry"]'
  done
}

@test "a run of generated frames without names takes one line" {
  cat >a.c <<'C'
#include <string.h>
#include <sys/mman.h>
typedef void Step(int depth, void *self, void (*last)(void));
static void step(int depth, void *self, void (*last)(void)) {
  depth ? ((Step *)self)(depth - 1, self, last) : last();
}
static void stop(void) { __builtin_trap(); }
int main(void) {
  void *copy = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ((Step *)memcpy(copy, step, 256))(3, copy, stop);
}
C
  gcc -g a.c -o app
  crash
  inspect 0
  grep -A 1 '^ *3 frames in generated code$' report.txt | grep -E '#5 +main'
  equal "$(coreinspect core --no-fold | grep -c '  ?? ')" 4
}
