#!/usr/bin/env bats
# The built-in profiles, against the rows that each imitation printed before it crashed.
load lib/common

OLD_ABI=-D_GLIBCXX_USE_CXX11_ABI=0

# framework COMPILER NAME [FLAG...]: builds the library, and the program that opens it.
framework() {
  build "$1" "frameworks/$2.cc" -shared -fPIC -fvisibility=hidden -o libframework.so "${@:3}"
  build gcc frameworks/loader.c
}

# rows_are_right [MODE [SECTION...]]
rows_are_right() {
  crash "$PWD/libframework.so" ${1:+"$1"}
  inspect 0 core --source-dir "$TOP/testdata/frameworks"
  python3 "$TOP/tests/lib/check_sections.py" report.json "${@:2}"
  expect .warnings '[]'
}

megengine() {
  framework "$1" megengine -g "${@:2}"
  rows_are_right
}

mindspore() {
  framework "$1" mindspore -g "${@:2}"
  rows_are_right
}

@test "MegEngine: gcc -O0, old strings" {
  megengine gcc -O0 $OLD_ABI
  expect '.sections[0].rows[0] | [.fields.class, .frame > 0, (.file | endswith("megengine.cc"))]' \
    '["DTypePromoteTransformation",true,true]'
  expect '[.sections[] | select(.name == "transformations") | [.rows[].fields.entered]]' \
    '[["true","true","true","true"],["true","true","false"]]'
  run -0 coreinspect profile check megengine libframework.so
  rows_are_right fallback
  rows_are_right event
  contains "$(cat report.txt)" 'at debug::notify_event, for the event "reset"'
  rows_are_right apply
  contains "$(cat report.txt)" 'at apply, about to dispatch'
}

@test "MegEngine: gcc -O3" { megengine gcc -O3; }
@test "MegEngine: clang -O0, the gdb script's spelling" { megengine clang -O0 -fstandalone-debug -DOLD_SPELLING; }
@test "MegEngine 1.8: gcc -O0" { megengine gcc -O0 -DLAYOUT_1_8 $OLD_ABI; }

@test "MegEngine: the shell finds who holds a tensor" {
  megengine gcc -O0
  run -0 coreinspect shell core <<<$'dispatch up\nholders inputs[0]'
  contains "$output" "dispatch: InterpreterTransformation applies"
  contains "$output" "apply_transformation: inputs[0]"
}

@test "MindSpore 1.1: gcc -O3" { mindspore gcc -O3 -DVERSION=11 $OLD_ABI; }
@test "MindSpore 1.5: gcc -O0" { mindspore gcc -O0 -DVERSION=15 $OLD_ABI; }
@test "MindSpore 1.6: clang -O3" { mindspore clang -O3 -DVERSION=16; }
@test "MindSpore 1.7: gcc -O3" { mindspore gcc -O3 -DVERSION=17; }
@test "MindSpore 2.3: clang -O0" { mindspore clang -O0; }

@test "MindSpore 2.3: gcc -O3, with source lines" {
  mindspore gcc -O3 $OLD_ABI
  contains "$(cat report.txt)" $'21 |     z = len("größe →") + relu(y)\n         |                          ^~~~~~~'
  contains "$(cat report.txt)" $'14 |         return max(x, 0.0)\n         |                ^~~~~~~~~~~'
  contains "$(cat report.txt)" "19 | def construct"
  run -0 coreinspect profile check mindspore libframework.so
  inspect 0 core
  contains "$(cat report.txt)" $'20 |     y = relu(x + 1) * 2\n         |         ^~~~~~~~~~~'
  lacks "$(cat report.txt)" größe
}

# The classes and locations that were printed, and the report's, one row to a line.
printed_facts() { awk -F'\t' -v name="$1" '$2 == name { print $3 }' printed | grep -oE "$2" | sort | xargs; }
reported_facts() { query ".sections[] | select(.name == \"$1\").rows[].text" | grep -oE "$2" | sort | xargs; }

# without TIER: takes DWARF, or all symbols too, from the library, and crashes it.
without() {
  strip "$([ "$1" = symbols ] && echo --strip-debug || echo --strip-all)" libframework.so
  crash "$PWD/libframework.so"
  inspect 0
  expect '[.sections[].tier] | unique' "[\"$1\"]"
}

@test "MegEngine without DWARF: the transformations, and the classes of the dispatch" {
  for flags in "-O3 $OLD_ABI" -O0; do
    # shellcheck disable=SC2086
    framework gcc megengine $flags
    for tier in symbols stripped; do
      without $tier
      expect .warnings '[]'
      python3 "$TOP/tests/lib/check_sections.py" report.json transformations scopes
      equal "$(reported_facts dispatch '^\w+Transformation')" "$(printed_facts dispatch '^\w+Transformation')"
    done
  done
}

@test "MindSpore without DWARF: the trace stack and its locations" {
  for flags in "-DVERSION=23 $OLD_ABI" -DVERSION=23 "-DVERSION=17 $OLD_ABI" "-DVERSION=15 $OLD_ABI"; do
    # shellcheck disable=SC2086
    framework gcc mindspore -O2 $flags
    for tier in symbols stripped; do
      without $tier
      expect .warnings '[]'
      # Inlined origins are not read, so each location is compared once.
      equal "$(reported_facts trace 'net.py:[0-9]+' | xargs -n1 | uniq | xargs)" "$(printed_facts trace 'net.py:[0-9]+' | xargs -n1 | uniq | xargs)"
      equal "$(query '[.sections[] | select(.name == "trace").rows[]] | length')" "$(grep -c $'\ttrace\t' printed)"
    done
  done
}

@test "a shifted layout or a decoy is not recognised, rather than misread" {
  unrecognised() {
    sed "$2" "$TOP/testdata/frameworks/$1.cc" >changed.cc
    g++ -std=c++20 -O1 -w -shared -fPIC -fvisibility=hidden -I"$TOP/testdata/frameworks" changed.cc -o libframework.so
    build gcc frameworks/loader.c
    without stripped
    expect '[.sections[] | [.rows, .absent]] | unique' '[[[],"not-recognised"]]'
    expect '.warnings[0].code' profile-unresolved
  }
  unrecognised megengine 's/  size_t m_priority = SIZE_MAX;/  size_t added = 5, m_priority = SIZE_MAX;/'
  unrecognised mindspore 's/^  TraceInfoPtr trace_info_;$/  long added[3] = {1, 2, 3};\n&/; s/TraceContext context{location, trace_info}/TraceContext context{location, {1, 2, 3}, trace_info}/; /^static_assert/d'
  unrecognised mindspore 's/^  trace_context_stack_.push_back(context);/&\n  static thread_local std::vector<TraceContext> decoy;\n  decoy.push_back(context);/'
}

@test "HCC, from symbols alone" {
  framework gcc hcc -O2
  strip libframework.so
  rows_are_right
  contains "$(cat report.txt)" "(crashed) [hcc tid:"
  contains "$(cat report.txt)" "HCC_MAX_QUEUES = "
  rows_are_right quiet
}
