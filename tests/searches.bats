#!/usr/bin/env bats
# Profiles of libraries that have symbols but no types, against what the program printed.
# shellcheck disable=SC2016
load lib/common

PROFILE=$TOP/testdata/frameworks/grid.profile

build_grid() {
  build gcc frameworks/grid.cc -O2 -shared -fPIC -DBASE -o libgrid_base.so "$@"
  build gcc frameworks/grid.cc -O2 -shared -fPIC -DOPS -o libgrid_ops.so "$@"
  build gcc frameworks/grid.cc -g -L. -lgrid_ops -lgrid_base -Wl,-rpath,"$PWD" "$@"
}

rows() { query "[.sections[] | select(.name == \"$1\") | .rows[].text] | join(\"; \")"; }

signature_of() {
  crash "$@"
  coreinspect core --profile "$PROFILE" --format json | jq -r .signature.id
}

@test "a profile explains a crash, from state in two libraries and on the stack" {
  build_grid
  crash scale 5
  inspect 0 core --profile "$PROFILE"
  expect .crash.summary "$(head -n 1 printed); called from main (grid.cc:$(line_of frameworks/grid.cc 'the call'))"
  equal "$(rows dispatch)" "grid::scale by 2; launch by 2"
  equal "$(rows operands)" "[2, 3]; [5, 7]"
  equal "$(rows precision)" 16
  expect .warnings '[]'
  lacks "$(cat report.txt)" grid::prepare
  contains "$(coreinspect core --profile "$PROFILE" --no-fold)" grid::prepare
  run -0 coreinspect profile check "$PROFILE" core
}

@test "strings are read in the old ABI too" {
  build_grid -D_GLIBCXX_USE_CXX11_ABI=0
  crash add 5
  inspect 0 core --profile "$PROFILE"
  contains "$(query .crash.summary)" "$(head -n 1 printed); "
}

@test "an explained crash is signed by its operator and not by its sizes" {
  build_grid
  local small
  small=$(signature_of add 5)
  contains "$small" v2:
  equal "$(signature_of add 5000)" "$small"
  [ "$(signature_of scale 5)" != "$small" ]
}

@test "an explained crash says that it came during exit" {
  build_grid
  crash exit 5
  inspect 0 core --profile "$PROFILE"
  contains "$(query .crash.summary)" "grid::add read operand 1, [5, 7] during exit; called from "
}

@test "a layout needs a check if it is to be recognised, however the call is spelled" {
  build_grid
  crash add 5
  { cat "$PROFILE" && printf '[value cells]\noptional = yes\nline = {recognise( "cell" ).first}\n'; } >used.profile
  run ! coreinspect profile check used.profile core
  contains "$output" "used.profile:$(line_of frameworks/grid.profile '[layout cell]'):1: this [layout] is given to recognise()"
  { cat "$PROFILE" && echo '; recognise("cell") is not used'; } >mentioned.profile
  run -0 coreinspect profile check mentioned.profile core
}

@test "an operator that has returned explains nothing" {
  build_grid
  crash own 5
  inspect 0 core --profile "$PROFILE"
  contains "$(query .crash.summary)" "in main"
  equal "$(rows dispatch)$(rows operands)" ""
}

@test "a layout that does not fit gives no row and no cause" {
  build_grid -DPADDED
  crash add 5
  inspect 0 core --profile "$PROFILE"
  contains "$(query .crash.summary)" "in grid::kernel"
  expect '.sections[] | select(.name == "operands") | [.rows, .absent]' '[[],"not-recognised"]'
}

@test "print has a profile's definitions and layouts, and a frame's arguments without DWARF" {
  build_grid
  crash add 5
  ask() { coreinspect print core --profile "$PROFILE" --frame "${FRAME:-1}" -e "$1"; }
  equal "$(ask 'argument(1)')" "$(tail -n 1 printed)"
  equal "$(ask 'at("buffer", argument(1)).sizes')" "{5, 7}"
  equal "$(ask '((buffer *)argument(1))->count')" 35
  equal "$(ask '(long)((cell *)0 + 2)')" 48
  equal "$(FRAME=0 ask 'sum(map($buffers, $it.count))')" 41
  equal "$(ask 'join(parameters(), "; ")')" "grid::Buffer const&; grid::Buffer const&"
  equal "$(ask 'symbol_size("grid::set_precision*::precision")')" 4
  equal "$(ask '$module')" libgrid_ops.so
  run -3 ask 'only(list(1, 2))'
  equal "$output" "<not recognised>"
  run -3 ask 'outer("^main$", 1, "^grid::add$")'
  run -1 ask 'symbol("grid::*::own")'
  contains "$output" "several variables match"
}

@test "a profile matches Python's frames, and keeps blame out of a file" {
  cat >relay.py <<'END'
import ctypes
def forward(count): return ctypes.string_at(count)
END
  cat >main.py <<'END'
import relay
def handle(count): relay.forward(count + 1)
handle(7)
END
  "$TOP/scripts/take-core" core /usr/bin/python3 -B "$PWD/main.py"
  printf '[profile p]\nskip-file = */relay.py\n[frames calls]\nfunction = handle | forward | main\ninterpreted = yes\nline = {$function} of {count}={argument(0)} at {$line}\n' >p.profile
  inspect 0 core --profile p.profile
  equal "$(rows calls)" "handle of 7=7 at 2; forward of 8=8 at 2"
  expect .crash.python.function handle
  inspect 0 core
  expect .crash.python.function forward
}
