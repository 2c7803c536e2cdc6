# `run` names the toolchain in TOOLCHAIN, and has put its compilers first on PATH.
load ../lib/common
# shellcheck disable=SC2034
TOP=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)

compiler_of() { if [[ $1 == clang* ]]; then echo clang; else echo gcc; fi; }

# compile SOURCE [FLAG...]
compile() { build "$(compiler_of "${TOOLCHAIN:-}")" "$1" -w -g "${@:2}" -lrt; }

report_on() {
  crash "$@" 2>said
  coreinspect core --format json >report.json
  echo "$*: $(query '.crash | del(.blame.source)')"
}

# ends BUG KIND FUNCTION
ends() {
  report_on "$1"
  expect '[.crash.kind, .crash.blame.function]' "[\"$2\",\"$3\"]"
}

# What the report says of the cause, as opposed to the stacks.
cause() { query '.crash | [.summary, .detail, .evidence[].text, .message] | join("\n")'; }
