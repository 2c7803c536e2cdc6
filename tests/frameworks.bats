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

@test "MegEngine: its containers, graphs, handles and wrapped values" {
  for flags in gcc "gcc -DLAYOUT_1_8 $OLD_ABI" "clang -fstandalone-debug"; do
    read -ra flags <<<"$flags"
    framework "${flags[0]}" megengine -g "${flags[@]:1}"
    crash "$PWD/libframework.so" values
    mapfile -t expressions < <(cut -f1 printed | sed 's/^/-e\n/')
    run -0 coreinspect print core "${expressions[@]}"
    diff - <(cut -f2 printed) <<<"$output"
  done
}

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

@test "MindSpore 2.7: clang -O2, whose flag is a formula, and names that cannot be guessed" {
  mindspore clang -O2 -DVERSION=27
  contains "$(readelf --debug-dump=info libframework.so | grep tls_address)" DW_OP_stack_value
  expect '[.sections[] | select(.name == "parser").rows[].fields.flag]' '["true"]'
  crash "$PWD/libframework.so" names
  inspect 0
  expect '[.sections[0].rows[].fields.kind] | join(" ")' \
    "TraceOptOfTheFuture $(awk -F'[\t|]' '$2 == "trace" { print $3 }' printed | xargs)"
  expect '[.sections[0].rows[-2:][].text | capture(" of (?<name>.*) [(]").name]' '["an unnamed CNode","a debug info"]'
}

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

# same_facts SECTION PATTERN: what matches in the printed rows and in the report's is the same.
same_facts() {
  local printed reported
  printed=$(awk -F'\t' -v name="$1" '$2 == name { print $3 }' printed | grep -oE "$2" | sort -u)
  reported=$(query ".sections[] | select(.name == \"$1\").rows[].text" | grep -oE "$2" | sort -u)
  [ -n "$printed" ]
  equal "$reported" "$printed"
  expect "[.sections[] | select(.name == \"$1\").rows[]] | length" "$(grep -cF $'\t'"$1"$'\t' printed)"
}

# without TIER [MODE]: takes DWARF, or all symbols too, from the library, and crashes it.
without() {
  strip "$([ "$1" = symbols ] && echo --strip-debug || echo --strip-all)" libframework.so
  crash "$PWD/libframework.so" ${2:+"$2"}
  inspect 0
  expect '[.sections[].tier] | unique' "[\"$1\"]"
}

reason_for() { query "[.sections[] | select(.name == \"$1\").absent] | unique | join(\" \")"; }

@test "MegEngine without DWARF: the transformations, the operators, and the classes of the dispatch" {
  for flags in "-O3 $OLD_ABI" -O0; do
    # shellcheck disable=SC2086
    framework gcc megengine $flags
    for tier in symbols stripped; do
      without $tier
      expect .warnings '[]'
      python3 "$TOP/tests/lib/check_sections.py" report.json transformations scopes
      same_facts dispatch '^\w+Transformation'
      expect '[.sections[].rows[].fields | (.operator, .inputs) // empty] | unique' '["<no debug info>"]'
      if [ $tier = symbols ]; then
        python3 "$TOP/tests/lib/check_sections.py" report.json operators
      else
        equal "$(reason_for operators)" no-debug-info
      fi
    done
  done
}

@test "MegEngine stripped: fallbacks and cold parts give the rows that they give with DWARF" {
  local rows='[.sections[0] | .name, .absent, .rows[].fields.class]' mode
  local -A with_dwarf
  for flags in "" -DLAYOUT_1_8; do
    framework gcc megengine -g -O2 $flags
    contains "$(nm -C libframework.so | grep -F '[clone .cold]')" InterpreterTransformation::apply_transformation
    for mode in fallback throw helper; do
      crash "$PWD/libframework.so" $mode
      inspect 0
      expect '[.sections[] | select(.name == "dispatch").rows[]] | length' "$(grep -c $'\tdispatch\t' printed)"
      with_dwarf[$mode]=$(query "$rows")
    done
    for mode in fallback throw helper; do
      without stripped $mode
      expect "$rows" "${with_dwarf[$mode]}"
    done
  done
}

@test "MindSpore without DWARF: the trace stack, its locations and the parser" {
  for flags in "23 $OLD_ABI" 23 27 22 21 "17 $OLD_ABI" "15 $OLD_ABI"; do
    # shellcheck disable=SC2086
    framework gcc mindspore -O1 -DVERSION=$flags
    without symbols
    expect .warnings '[]'
    same_facts trace 'net.py:[0-9]+|function \w+'
    same_facts parser 'net.py:[0-9]+|recording is on'
    without stripped
    expect .warnings '[]'
    same_facts trace 'net.py:[0-9]+|function \w+'
    # 1.5 exports its variables.
    if [[ $flags == 15* ]]; then same_facts parser 'net.py:[0-9]+'; else equal "$(reason_for parser)" no-debug-info; fi
  done
}

@test "MindSpore stripped: contexts that were left are not shown" {
  framework clang mindspore -O2
  without symbols empty
  expect '[.sections[].name]' '["parser"]'
  same_facts parser 'net.py:[0-9]+|recording is on'
  without stripped popped
  same_facts trace 'net.py:[0-9]+'
  without stripped empty
  expect '[[.sections[].rows[]], .warnings]' '[[],[]]'
}

# changed NAME SCRIPT: builds the library from a source that sed has changed.
changed() {
  sed "$2" "$TOP/testdata/frameworks/$1.cc" >changed.cc
  g++ -std=c++20 -O1 -w -shared -fPIC -fvisibility=hidden -I"$TOP/testdata/frameworks" changed.cc -o libframework.so
  build gcc frameworks/loader.c
}

@test "MindSpore without DWARF: a graph of an unknown layout has no line" {
  changed mindspore 's/^  std::weak_ptr<FuncGraph> func_graph_;/  long added[3] = {3, 2, 1};\n&/'
  without stripped
  contains "$(query '.sections[0].rows[].text')" 'if_true of construct_graph (net.py, line unknown)'
  lacks "$(cat report.json)" net.py:17
}

@test "profiles in the first syntax still load and give their rows" {
  for name in megengine mindspore hcc; do
    framework gcc $name -g -DVERSION=22
    crash "$PWD/libframework.so"
    sed "s/^\[profile $name\]/[profile first]/" "$TOP/testdata/frameworks/syntax-1/$name.profile" >first.profile
    run -0 coreinspect profile check first.profile
    inspect 0 core --profile first.profile
    jq '.sections |= map(select(.profile == "first"))' report.json >first.json
    # They did not show a gradient's key.
    sed -i 's/|grad_0//g' printed
    python3 "$TOP/tests/lib/check_sections.py" first.json
  done
}

@test "a shifted layout or a decoy is not recognised, rather than misread" {
  unrecognised() {
    changed "$1" "$2"
    without stripped
    expect '[.sections[].rows[]]' '[]'
    equal "$(reason_for "$3")" not-recognised
    expect '.warnings[0].code' profile-unresolved
  }
  unrecognised megengine 's/  size_t m_priority = SIZE_MAX;/  size_t added = 5, m_priority = SIZE_MAX;/' transformations
  unrecognised mindspore 's/^  TraceInfoPtr trace_info_;$/  long added[3] = {1, 2, 3};\n&/; s/TraceContext context{location, trace_info}/TraceContext context{location, {1, 2, 3}, trace_info}/; /^static_assert/d' trace
  unrecognised mindspore 's/^  trace_context_stack_.push_back(context);/&\n  static thread_local std::vector<TraceContext> decoy;\n  decoy.push_back(context);/' trace
}

@test "HCC, from symbols alone" {
  framework gcc hcc -O2
  strip libframework.so
  rows_are_right
  contains "$(cat report.txt)" "(crashed) [hcc tid:"
  contains "$(cat report.txt)" "HCC_MAX_QUEUES = "
  rows_are_right quiet
}
