#!/usr/bin/env bats
# Names, signal frames, calls to nowhere, code without CFI, and how a stack ends.
load lib/common

odd() {
  local mode=$1
  shift
  build gcc stacks/odd_frames.c -O2 -g "$@"
  crash "$mode"
  inspect 0
}

@test "inlined calls are frames with their own lines" {
  for compiler in gcc clang; do
    build $compiler stacks/calls.c -O2 -g
    crash
    inspect 0
    equal "$(functions_in app)" "store store_twice give_up check realigned compare main _start"
    expect '[.threads[0].frames[:3][].inlined]' '[true,true,false]'
    expect '[.threads[0].frames[:2][].line]' \
      "[$(line_of stacks/calls.c '*nowhere = value'),$(line_of stacks/calls.c 'store(value * 2)')]"
    expect '[.threads[0].frames[2:4][].found_by]' '["context","cfi"]'
  done
}

@test "C++ names are qualified and have no parameters" {
  for flags in "gcc -O0 -g" "gcc -O2 -g" "gcc -O2 -g -flto" "clang -O0 -g" "clang -O2 -g"; do
    # shellcheck disable=SC2086
    build ${flags%% *} stacks/names.cc ${flags#* }
    crash
    inspect 0
    contains "$(functions_in app)" "shop::(anonymous namespace)::charge shop::Basket<double>::pay \
shop::Basket<double>::operator< shop::Checkout::run main::"
  done
}

@test "without DWARF the symbol names a frame, and without symbols its offset does" {
  build gcc stacks/names.cc -O2
  crash
  inspect 0
  contains "$(functions_in app)" "shop::(anonymous namespace)::charge shop::Basket<double>::operator<"
  equal "$(module_field app debug)" symbols
  cp app unstripped
  strip app
  inspect 0
  expect '.threads[0].frames[0].function' null
  contains "$(addr2line -Cfe unstripped "$(query '.threads[0].frames[0].offset')")" charge
  contains "$(cat report.txt)" "app+$(query '.threads[0].frames[0].offset')"
}

@test "Rust names, in both manglings" {
  for mangling in "" "-Csymbol-mangling-version=v0"; do
    rustc -g -Copt-level=1 $mangling -o app "$TOP/testdata/stacks/names.rs"
    crash
    inspect 0
    contains "$(functions_in app)" \
      "<names::ledger::Refund as names::ledger::Entry>::post names::ledger::close_books names::main"
    expect '.threads[0].end' outermost
  done
}

@test "a signal frame leads to the interrupted instruction" {
  odd handled
  equal "$(functions_in app)" "on_signal fault dispatch main _start"
  expect '.threads[0].frames[] | select(.found_by == "signal") | [.function, .line]' \
    "[\"fault\",$(line_of stacks/odd_frames.c 'void fault')]"
  same_stacks_as_gdb
}

@test "nested signals" {
  odd nested,handled
  equal "$(functions_in app)" "on_signal fault on_first_signal main _start"
  same_stacks_as_gdb
}

@test "a handler on an alternate stack, after an overflow" {
  odd overflow,handled
  contains "$(functions_in app)" "on_signal recurse recurse"
  contains "$(functions_in app)" "recurse dispatch main _start"
  expect '.threads[0].end' outermost
}

@test "a call through a null, wild or data pointer keeps its caller" {
  for flags in -fomit-frame-pointer -fno-omit-frame-pointer; do
    for mode in null-call wild-call data-call; do
      odd $mode $flags
      expect '[.threads[0].frames[:3][] | [.function, .found_by]]' \
        '[[null,"context"],["dispatch","link"],["main","cfi"]]'
    done
  done
}

@test "a null call under a handler that aborts" {
  odd null-call,handled
  equal "$(functions_in app)" "on_signal dispatch main _start"
  expect '.threads[0].frames[] | select(.found_by == "signal") | .pc' 0x0
}

@test "frame pointers lead through code without CFI" {
  for level in -O0 -O2; do
    build gcc stacks/odd_frames.c $level -fno-omit-frame-pointer -fno-asynchronous-unwind-tables
    crash
    inspect 0
    equal "$(functions_in app)" "fault dispatch main _start"
    expect '.threads[0].frames[2].found_by' frame-pointer
    expect '.threads[0].end' outermost
  done
}

@test "with neither CFI nor frame pointers, the code itself leads to each caller" {
  for flags in -O1 -O2 "-O2 -s"; do
    # shellcheck disable=SC2086
    build gcc stacks/odd_frames.c $flags
    crash
    inspect 0
    with_cfi=$(query '[.threads[0].frames[].offset][:4]')
    objcopy -R .eh_frame -R .eh_frame_hdr app
    crash
    inspect 0
    expect '[.threads[0].frames[].offset][:4]' "$with_cfi"
    expect '.threads[0].frames[1].found_by' link
  done
}

@test "generated code" {
  odd generated -O1
  contains "$(query '[.threads[0].frames[] | .function // "?"] | join(" ")')" "fault dispatch ? "
  contains "$(functions_in app)" "main _start"
}

@test "an interpreter's generated code, which pushes a return address and jumps" {
  odd interpreted -O0
  contains "$(query '[.threads[0].frames[] | .function // "?"] | join(" ")')" "fault dispatch ? ? call_generated_code main"
  expect '.threads[0].end' outermost
}

@test "a coroutine's stack ends at its entry" {
  odd coroutine
  equal "$(functions_in app)" "fault dispatch"
  expect '.threads[0] | [.end, .frame_count]' '["outermost",3]'
}

@test "a crash inside the vdso" {
  odd vdso
  expect '.threads[0].frames[0].module' '[vdso]'
  equal "$(functions_in app)" "main _start"
}

@test "a smashed return address ends the stack and is not shown as text or as a number" {
  odd smash
  equal "$(functions_in app)" "fault smash"
  expect '.threads[0] | [.end, .bad_return_address]' '["bad-return-address",null]'
  expect '[.threads[0].frames[2:][].found_by] | unique' '["scan"]'
  contains "$(query '[.threads[0].frames[2:][].function] | join(" ")')" "main __libc_start"
  lacks "$(cat report.json report.txt)" 595854455243
  inspect 0 core --show strings
  expect '.threads[0].bad_return_address' 0x5958544552434553
}

@test "a function that the linker folded into another is named beside it" {
  for linker in gold lld mold; do
    build gcc stacks/twins.c -O1 -g -ffunction-sections -fuse-ld=$linker -Wl,--icf=all
    crash
    inspect 0
    expect '.threads[0].frames[0] | [.function, .same_code_as[]] | sort' '["height_of","width_of"]'
    contains "$(head -n 1 report.txt)" "or a function with the same code"
    contains "$(cat report.txt)" ", which has the same code"
  done
  build gcc stacks/twins.c -O1 -g
  crash
  inspect 0
  expect '.threads[0].frames[0] | [.function, .same_code_as]' '["height_of",null]'
}

@test "the start-up frames of a stripped program are folded" {
  build gcc stacks/calls.c -O2 -s
  crash
  inspect 0
  contains "$(cat report.txt)" "3 start-up frames"
}
