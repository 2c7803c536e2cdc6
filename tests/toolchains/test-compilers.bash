#!/usr/bin/env bats
# What the newest C and C++ compilers, and their libraries, emit.
load common

@test "a sanitizer's trap" {
  compile toolchains/endings.c -O1 -fsanitize=signed-integer-overflow -fsanitize-trap=all
  ends signed_overflow trap add
  lacks "$(cause)" "does not have"
  lacks "$(query .signature)" __clang_trap_msg
}

@test "a breakpoint is shown, and not what follows it" {
  compile toolchains/endings.c -O1
  ends breakpoint trap stop_here
  contains "$(cause)" int3
  expect .crash.blame.line "$(line_of toolchains/endings.c int3)"
}

@test "a hardened library's check blames its caller, and gives the reason" {
  compile toolchains/modern.cc -O1 -D_GLIBCXX_ASSERTIONS -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST
  report_on index
  expect .crash.blame.function pick
  [[ $(cause) == *"index out of bounds"* || $(cause) == *"__n < this->size()"* ]]
  lacks "$(query '.crash.summary, .signature')" __clang_trap_msg
}

@test "no name stays mangled, whatever debug info there is" {
  for flags in -g -g1 -g0; do
    compile toolchains/modern.cc -O0 $flags
    report_on names
    names=$(query '[.threads[0].frames[].function // empty] | join("\n")')
    equal "$(grep -c '^_Z' <<<"$names")" 0
    for name in 'store<' 'precedes<' 'operator()<' 'Sorter::Sorter' 'make_shared<'; do contains "$names" "$name"; done
  done
}
