#!/usr/bin/env bats
# An exception's message is what its what() returns, or nothing.
load lib/common

# A plain word is masked nowhere, so only leaving the member unread keeps it out.
SECRET=opensesame

# messages RUNNER [OPTION...]
messages() {
  local runner=$1
  shift
  for class in denied overriding 401 404 503 two wrapping memory future files shared stream caught "${LAST:-caught}"; do
    "$runner" "$class" $SECRET 2>/dev/null
    coreinspect app core "$@" --format json >report.json
    echo "$class: $(query .crash)"
    lacks "$(cat report.json)" $SECRET
    case $class in
      caught | unjoined)
        expect '.crash | [.kind, .exception, .message]' "[\"$([ "$class" = caught ] && echo abort || echo terminate)\",\"std::runtime_error\",null]"
        ;;
      memory) expect '.crash | .kind + " " + .message' "out-of-memory $(cat printed)" ;;
      # These call the C library, so there may be no message.
      denied | overriding) expect ".crash.message // \"$(cat printed)\"" "$(cat printed)" ;;
      *) expect '.crash | .kind + " " + .message' "uncaught-exception $(cat printed)" ;;
    esac
  done
}

@test "gcc -O0, with a canary" { build gcc causes/what.cc -O0 -g -fstack-protector-all && LAST=unjoined messages crash; }
@test "gcc -O2, static and stripped" { build gcc causes/what.cc -O2 -s -static && messages crash; }
@test "clang -O2, libc++" { build clang causes/what.cc -O2 -g -stdlib=libc++ && LAST=unjoined messages crash; }

@test "a failed status gives its code and message, though what() was never called" {
  build gcc causes/status.cc -O2 -g -labsl_statusor -labsl_status
  for message in '' short 'no user has the name that was asked for'; do
    crash "$message"
    inspect 0
    expect '.crash | [.kind, .exception, .blame.function]' '["uncaught-exception","absl::BadStatusOrAccess","main"]'
    expect .crash.message "$(sed 's/: $//' printed)"
    contains "$(query .crash.summary)" "): ${message:-NOT_FOUND}"
  done
}

@test "aarch64" {
  for level in -O0 -O2; do
    build aarch64-linux-gnu-gcc causes/what.cc $level
    messages emulate --sysroot "$AARCH64_ROOT"
  done
}

@test "with the stack cut off, a thrown exception is not said to be caught" {
  build gcc causes/what.cc -O2 -g
  crash two $SECRET 2>/dev/null
  python3 - <<'PYTHON'
import os, struct
core = open("core", "rb").read()
sp = struct.unpack_from("<Q", core, core.index(b"CORE\0") + 8 + 112 + 19 * 8)[0]
for at in range(64, 64 + 56 * struct.unpack_from("<H", core, 56)[0], 56):
    _, _, offset, start, _, size = struct.unpack_from("<IIQQQQ", core, at)
    if start <= sp < start + size:
        os.truncate("core", offset)
PYTHON
  inspect 3
  expect '.crash | [.kind, .exception, .message]' '["unknown","TwoStrings",null]'
}
