#!/usr/bin/env bats
load common

@test "the standard library is neither blamed nor signed, and its names are demangled" {
  for flags in -g "-g -O" "-g -Csymbol-mangling-version=v0"; do
    # shellcheck disable=SC2086
    rustc $flags -Cpanic=abort -o app "$TOP/testdata/causes/panics.rs"
    for bug in formatted:withdraw index:main; do
      ends "${bug%:*}" panic "panics::${bug#*:}"
      contains "$(cat said)" "$(query .crash.message)"
      expect '[.signature.frames[] | select(test("core::|std::|alloc::|^<"))]' '[]'
      expect '[.threads[0].frames[].function // empty | select(test("^_[RZ]"))]' '[]'
    done
  done
}
