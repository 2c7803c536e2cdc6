#!/usr/bin/env bats
# One bug has one signature, with Debian's own toolchain and with each of TOOLCHAINS.
load common

sign() {
  for bug in "$@"; do
    crash "$bug" 2>/dev/null
    coreinspect core --format json >report.json
    printf '%s\t%s\t%s\t%s\n' "$bug" "$(query .signature.id)" "$TOOLCHAIN" "$(query .signature)"
  done
}

sign_all() {
  if [[ $TOOLCHAIN == debian || $TOOLCHAIN == rust ]]; then
    rustc -g -Cpanic=abort -o app "$TOP/testdata/causes/panics.rs"
    sign formatted constant index
  fi
  [ "$TOOLCHAIN" != rust ] || return 0
  compile causes/faults.c -O2 -fno-stack-protector
  sign null_member null_in_libc null_call wild_read recursion divide trap plain_abort other_abort assertion
  [ "$TOOLCHAIN" != musl ] || return 0
  sign double_free
  compile causes/exceptions.cc -O2
  sign uncaught library number freed_large
}

@test "no bug splits, and no two merge" {
  for TOOLCHAIN in debian ${TOOLCHAINS:?}; do PATH=$TOOLCHAINS_DIR/$TOOLCHAIN/bin:$PATH sign_all; done >signatures
  cut -f1,2 signatures | sort -u >distinct
  splits=$(cut -f1 distinct | uniq -d | xargs)
  for bug in $splits; do grep "^$bug"$'\t' signatures; done
  equal "splits: $splits" "splits: "
  equal "merges: $(cut -f2 distinct | sort | uniq -d | xargs)" "merges: "
  equal "$(cut -f2 distinct | grep -c '^v2:')" 18
}
