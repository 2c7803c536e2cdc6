#!/usr/bin/env bats
# Stacks against gdb's, across compilers, optimization, DWARF versions and linkers.
load lib/common

agree() {
  local compiler=$1 source
  shift
  for source in stacks/calls.c stacks/names.cc; do
    build "$compiler" "$source" "$@"
    crash
    same_stacks_as_gdb
    expect '[.threads[].end] | unique' '["outermost"]'
  done
}

@test "gcc -O0 -g" { agree gcc -O0 -g; }
@test "gcc -O1 -gdwarf-4" { agree gcc -O1 -gdwarf-4; }
@test "gcc -O2 -g" { agree gcc -O2 -g; }
@test "gcc -O3 -gdwarf-4" { agree gcc -O3 -gdwarf-4; }
@test "gcc -O2 -g -fuse-ld=lld" { agree gcc -O2 -g -fuse-ld=lld; }
@test "gcc -O2 -g -fno-pie -no-pie" { agree gcc -O2 -g -fno-pie -no-pie; }
@test "gcc -O2 -g -static" { agree gcc -O2 -g -static; }
@test "gcc -O2 -g -flto" { agree gcc -O2 -g -flto; }
@test "gcc -O2 -s" { agree gcc -O2 -s; }
@test "gcc -O2 -g -fno-asynchronous-unwind-tables -fno-exceptions" { agree gcc -O2 -g -fno-asynchronous-unwind-tables -fno-exceptions; }
@test "gcc -O2 -g -gz -ffunction-sections -Wl,--gc-sections" { agree gcc -O2 -g -gz -ffunction-sections -Wl,--gc-sections; }
@test "clang -O0 -g" { agree clang -O0 -g; }
@test "clang -O1 -gdwarf-4" { agree clang -O1 -gdwarf-4; }
@test "clang -O2 -g" { agree clang -O2 -g; }
@test "clang -O3 -gdwarf-4" { agree clang -O3 -gdwarf-4; }
@test "clang -O2 -g -fuse-ld=lld" { agree clang -O2 -g -fuse-ld=lld; }
@test "clang -O2 -g -fno-pie -no-pie" { agree clang -O2 -g -fno-pie -no-pie; }
@test "clang -O2 -g -static" { agree clang -O2 -g -static; }
@test "clang -O2 -g -flto -fuse-ld=lld" { agree clang -O2 -g -flto -fuse-ld=lld; }
@test "clang -O2 -s" { agree clang -O2 -s; }
@test "clang -O2 -g -fno-asynchronous-unwind-tables -fno-exceptions" { agree clang -O2 -g -fno-asynchronous-unwind-tables -fno-exceptions; }
@test "clang -O2 -g -gz -ffunction-sections -Wl,--gc-sections" { agree clang -O2 -g -gz -ffunction-sections -Wl,--gc-sections; }
@test "gcc -O2 -g -static-pie" { agree gcc -O2 -g -static-pie; }

@test "a program that mixes gcc's and clang's units" {
  clang -O2 -g -c "$TOP/testdata/stacks/calls.c"
  gcc -O2 -g "$TOP/testdata/stacks/plugin.c" calls.o -o app
  crash
  same_stacks_as_gdb
  expect '.threads[0].frames[0] | [.function, .inlined]' '["store",true]'
}

@test "a core that gdb wrote" {
  build gcc stacks/calls.c -O2 -g
  TAKE_CORE=gdb crash
  same_stacks_as_gdb
  expect '.crash | [.signal, .address]' '["SIGSEGV","0x0"]'
}

@test "Debian's Python with 17 threads" {
  ln -s /usr/bin/python3 app
  crash "$TOP/testdata/workloads/python.py"
  same_stacks_as_gdb
  expect '.threads | length' 17
}
