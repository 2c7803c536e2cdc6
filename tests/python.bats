#!/usr/bin/env bats
# Python stacks, against what the program printed of its own. PYTHON names another interpreter.
load lib/common

PYTHON=${PYTHON:-/usr/bin/python3}
SCENES=$TOP/testdata/python/scenes.py

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  build gcc python/native.c -g -shared -fPIC -o libnative.so
}

ask_python() { "$PYTHON" -c "import sys, sysconfig; var = sysconfig.get_config_var; print($1)"; }
has_gil() { [ "$(ask_python 'var("Py_GIL_DISABLED")')" != 1 ]; }

# scene NAME [PROGRAM]
scene() {
  cp "$BATS_FILE_TMPDIR/libnative.so" .
  "$TOP/scripts/take-core" core "${2:-$PYTHON}" -B -W ignore "$SCENES" "$PWD/libnative.so" "$1" >printed
}

# Lets a copy of the interpreter find its library.
at_home() { PYTHONHOME=$(ask_python sys.base_prefix) LD_LIBRARY_PATH=$(ask_python 'var("LIBDIR")') "$@"; }

stacks_are_right() {
  inspect 0 core --show all "$@"
  python3 "$TOP/tests/lib/check_python.py"
}

told() { jq -rc "$1" printed; }
summary() { query '.sections[] | select(.name == "interpreter") | .rows[0].text'; }

# rows SECTION TID FILTER
rows() { query "[.sections[] | select(.name == \"$1\" and .tid == $2) | .rows[] | $3] | join(\"; \")"; }

# woven TID: the functions on display, those of Python in brackets.
woven() {
  query "[.threads[] | select(.tid == $1) | .woven[] | if .language then \"[\(.function)]\"
    else .function // .kind // \"?\" end] | join(\" \")"
}

crashed() { query .crash.tid; }

@test "every thread's stack is the one that Python saw" {
  scene stacks
  stacks_are_right
  expect .warnings '[]'
  equal "$(rows gil "$(crashed)" .text)" "$(has_gil && echo 'holds the GIL')"

  # Python frames stand in for the interpreter's, and other native frames stay between them.
  [[ $(woven "$(crashed)") == "fault [stacks] [<module>] "* ]]
  [[ $(woven "$(told .called_back)") == *"[park] [left] call_back [called_back] "* ]]
  lacks "$(cat report.txt)" _PyEval_EvalFrameDefault
  lacks "$(cat report.txt)" "Python stack"
  grep -E "^  py +stacks +scenes.py:$(line_of python/scenes.py 'twins=twins') +Python$" report.txt

  # Three threads with one native stack, of which the last has another Python stack.
  local twins
  twins="[$(told .twins)[] as \$tid | .threads[] | select(.tid == \$tid)]"
  expect "$twins | map(.group) | [.[0] == .[1], .[1] == .[2]]" '[true,false]'

  run -0 coreinspect shell core <<<$'threads\nstack'
  contains "$output" "stacks (scenes.py:$(line_of python/scenes.py 'twins=twins'))"

  stacks_are_right --no-fold
  expect '[.threads[] | [.woven[] | select(.index)] == .frames] | all' true
}

@test "the cause and the signature name the line of the script" {
  local line first
  line=$(($(line_of python/scenes.py 'def simple') + 1))
  scene simple
  inspect 0 core
  expect .crash.summary "null pointer write in fault (native.c:$(line_of python/native.c 'void fault(')), called from simple (scenes.py:$line)"
  expect '.crash.python | [.function, .line]' "[\"simple\",$line]"
  expect '.signature.frames | [first, last]' "[\"fault\",\"simple (scenes.py)\"]"
  first=$(query .signature.id)
  scene with_faulthandler
  inspect 0 core
  expect .signature.id "$first"
  scene other_line
  inspect 0 core
  [ "$(query .signature.id)" != "$first" ]

  # The standard library's frame is passed over.
  scene through_library
  inspect 0 core
  equal "$(rows stack "$(crashed)" .fields.function)" "string_at; through_library; <module>"
  expect .crash.python.function through_library
  grep -E "^  py +string_at +ctypes/__init__.py:[0-9]+ +Python$" report.txt

  scene deadlock
  inspect 0 core
  expect '[.crash.kind, (.signature.frames[] | sub(".*[.]<lambda>"; "<lambda>"))]' \
    '["deadlock","lock_both","<lambda> (scenes.py)"]'
}

@test "a file in a package is named from the package on, but signed by its own name" {
  mkdir -p app/io
  printf '%s\n' 'import ctypes' 'def load():' '    ctypes.string_at(0)' >app/io/reader.py
  printf '%s\n' 'from .io import reader' 'reader.load()' >app/__main__.py
  PYTHONPATH=$PWD "$TOP/scripts/take-core" core "$PYTHON" -B -m app
  inspect 0 core
  contains "$(head -n 1 report.txt)" "called from load (app/io/reader.py:3)"
  contains "$(cat report.txt)" " app/__main__.py:2 "
  expect '.signature.frames[-1]' "load (reader.py)"
}

@test "pybind11's frames are folded in both directions" {
  [ "$PYTHON" = /usr/bin/python3 ] || skip "Debian's pybind11 is for Debian's interpreter"
  build gcc python/bound.cc -g -O0 -shared -fPIC -I"$(ask_python 'var("INCLUDEPY")')" -o bound.so
  crash_in_extension() {
    PYTHONPATH=$PWD "$TOP/scripts/take-core" core "$PYTHON" -c 'import bound; bound.call_back(lambda n: bound.fault(n))'
    inspect 0 core
    equal "$(woven "$(crashed)")" "fault [<lambda>] call_back [<module>] start-up"
  }
  crash_in_extension
  objcopy --strip-debug bound.so
  crash_in_extension
  inspect 0 core --no-fold
  contains "$(woven "$(crashed)")" pybind11::cpp_function::dispatcher
}

@test "without the interpreter's debug info or symbol table" {
  objcopy --strip-all --remove-section .note.gnu.build-id --remove-section .gnu_debuglink \
    "$(realpath "$PYTHON")" python3
  at_home scene stacks ./python3
  stacks_are_right
  equal "$(module_field python3 debug)" symbols
}

@test "in libpython, under a program's own frames" {
  local folder library
  folder=$(ask_python 'var("LIBDIR")')
  library=libpython$(ask_python 'var("LDVERSION")').so.1.0
  [ -e "$folder/$library" ] || [ "$PYTHON" = /usr/bin/python3 ] || skip "this build has no libpython"
  build gcc python/embed.c -g -L"$folder" -l:"$library" -Wl,-rpath,"$folder"
  at_home scene stacks ./app
  stacks_are_right
  contains "$(summary)" "in $library"
  contains "$(woven "$(crashed)")" "[<module>] run_embedded main"
}

@test "a program with the interpreter linked in keeps its own frames" {
  cp "$(realpath "$PYTHON")" host
  at_home scene simple ./host
  stacks_are_right
  contains "$(summary)" "in host"
  lacks "$(cat report.txt)" _PyEval_EvalFrameDefault
  [[ $(woven "$(crashed)") =~ "[<module>] "(run_|\?) ]]
}

@test "--locals shows simple values, and hides text" {
  scene values
  stacks_are_right --locals
  python3 "$TOP/tests/lib/check_python.py" values
  local line
  for line in "big = <int of 201 bits>" "table = {1: 2, 3: 4}" "members = {1, 2, 3}" \
    "layer = <Layer at $(told .layer)>" "kind = <class Layer>" "14, 15, ... 84 more]" \
    "cycle = [[[[... 1 more]]]]"; do
    contains "$(cat report.txt)" "$line"
  done
  lacks "$(cat report.txt)" "unset ="

  inspect 0 core --locals
  for line in "argument = 41" "text = <14 characters hidden>" "raw = <11 bytes hidden>" "packed = <hidden>"; do
    contains "$(cat report.txt)" "$line"
  done
  lacks "$(cat report.txt report.json)" secret
  inspect 0 core
  lacks "$(cat report.txt report.json)" "argument = 41"
}

@test "exceptions being raised and handled" {
  scene exceptions
  stacks_are_right
  equal "$(rows exception "$(crashed)" .text)" \
    "raising ValueError: shapes differ...; handling KeyError: no such layer"
  contains "$(cat report.txt)" "raised in look_up (scenes.py:$(line_of python/scenes.py 'raise KeyError'))"
  equal "$(rows exception "$(told .reader)" .text)" "handling FileNotFoundError: 2, No such file or directory"
  contains "$(rows exception "$(told .encoder)" .text)" hunter2-secret
  inspect 0 core
  equal "$(rows exception "$(crashed)" .text)" "raising ValueError: shapes differ...; handling KeyError"
  lacks "$(cat report.txt report.json)" "no such layer"
  lacks "$(cat report.txt report.json)" hunter2
  inspect 0 core --hide messages
  equal "$(rows exception "$(crashed)" .text)" "raising ValueError; handling KeyError"
  expect '.hidden | index("messages") != null' true
}

@test "who holds the GIL, and who waits for it" {
  scene gil_free
  stacks_are_right
  has_gil || { contains "$(summary)" "the GIL is disabled" && PYTHON_GIL=1 scene gil_free && stacks_are_right; }
  contains "$(summary)" "the GIL is free"
  PYTHON_GIL=1 scene gil
  stacks_are_right
  contains "$(summary)" "thread $(told .holder) holds the GIL"
  contains "$(cat report.txt)" "[holds the GIL]"
  equal "$(rows gil "$(crashed)" .text)" ""
  equal "$(rows gil "$(told .waiter)" .text)" "waits for the GIL"
  equal "$(grep -c "waiting on the GIL, held by thread $(told .holder)$" report.txt)" 1
  lacks "$(cat report.txt)" "waits for the GIL"
  lacks "$(cat report.txt)" take_gil
  inspect 0 core --thread "$(crashed)"
  contains "$(summary)" "thread $(told .holder) holds the GIL"
}

@test "a thread that sleeps elsewhere does not wait for the GIL" {
  PYTHON_GIL=1 scene gil_given_up
  inspect 0 core
  expect '[.sections[] | select(.name == "gil") | .rows[].text]' '["holds the GIL"]'
  expect '[.threads[] | select(.wait)] | length' 3
}

@test "recursion is folded, also through native code" {
  scene recursion
  stacks_are_right --no-fold
  inspect 0 core
  contains "$(woven "$(crashed)")" "[descend] [descend] recursion [descend] [recursion] [<module>]"
  contains "$(cat report.txt)" "... 2,998 more frames repeat the one above"
  expect '.sections[1].rows | [length, .[500].fields.omitted, .[-1].fields.function]' '[1001,"2003","<module>"]'

  scene through_native_code
  stacks_are_right --no-fold
  inspect 0 core
  [[ $(woven "$(crashed)") == *"<lambda>] "*call_back*" recursion "*"[<module>]"* ]]
  [ "$(wc -l <report.txt)" -lt 150 ]
}

@test "a native stack that overflows under Python recursion" {
  [ "$(ask_python 'sys.version_info < (3, 12)')" = True ] || skip "this version guards its native stack"
  ulimit -s 2048
  scene overflow
  inspect 0 core
  [[ $(woven "$(crashed)") == *"[overflow] recursion [overflow] [<module>]"* ]]
  expect '[.crash.kind, .signature.frames]' \
    "[\"stack-overflow\",[\"overflow (scenes.py)\"]]"
  [ "$(wc -l <report.txt)" -lt 100 ]
}

@test "source lines come only from --source-dir, and only from the right file" {
  scene simple
  inspect 0 core
  lacks "$(cat report.txt)" "with_gil.fault"
  inspect 0 core --source-dir "$TOP/testdata"
  contains "$(cat report.txt)" "$(($(line_of python/scenes.py 'def simple') + 1)) |     with_gil.fault(tell())"
  [ "$(ask_python 'sys.version_info < (3, 11)')" = True ] || contains "$(cat report.txt)" "|     ^~~~~~~~~~~~~~~~~~~~~~"
  mkdir other
  yes "a = 'of another file'" | head -n 400 >other/scenes.py
  inspect 0 core --source-dir other
  expect '[.threads[0].woven[] | select(.function == "simple") | .source]' '[null]'
  yes '' | head -n 400 >other/scenes.py
  inspect 0 core --source-dir other
  expect '[.threads[0].woven[] | select(.language) | .source]' '[null,null]'
}

@test "a signal inside the interpreter, under faulthandler, and after a fork" {
  local name
  for name in in_interpreter with_faulthandler forked; do
    scene $name
    stacks_are_right
  done
}

@test "a thread that has entered a second interpreter" {
  scene subinterpreter
  inspect 0 core
  equal "$(rows stack "$(crashed)" .fields.function)" "nested; <module>; subinterpreter; <module>"
  contains "$(woven "$(crashed)")" "[nested] [<module>] fault_in_subinterpreter "
}

@test "a crash after the interpreter has shut down" {
  scene at_exit
  inspect 0 core
  contains "$(summary)" "already shut down"
  expect '[.sections[].name]' '["interpreter"]'
}

@test "a damaged frame ends the stack, and says so" {
  scene damaged
  inspect 0 core --locals
  expect '.sections[] | select(.name == "stack") | [[.rows[].fields.function], .absent]' '[["damage"],"corrupt"]'
  contains "$(cat report.txt)" "... <corrupt>"
}

@test "missing binaries and missing memory" {
  cp "$(realpath "$PYTHON")" python3
  at_home scene simple ./python3
  cp core whole
  python3 "$TOP/tests/lib/edit_core.py" core drop-writable-pages
  run -0 coreinspect core
  contains "$output" "no Python stacks: <not dumped>"

  # The native stack ends at once, so the Python stack stands by itself.
  mkdir -p "root$PWD"
  cp python3 "root$PWD"
  inspect 3 whole --sysroot root
  equal "$(rows stack "$(crashed)" .fields.function)" "simple; <module>"
  grep -E "simple.*scenes.py:$(told '.stacks[][0].line')" report.txt

  rm python3
  inspect 3 whole
  contains "$(summary)" "no Python stacks: <file missing>"
}

@test "an unknown version says so, and a decoy gives no frames" {
  build gcc python/decoy.c -DVERSION=0x036300a2
  crash
  inspect 0
  equal "$(summary)" "CPython 3.99.0a2 in app; no Python stacks: only versions 3.9 to 3.15 are known"
  lacks "$(coreinspect core)" "<unsupported>"
  local version
  for version in 0x030b00f0 0x030c00f0 0x030d00f0; do
    build gcc python/decoy.c -DVERSION=$version
    crash
    inspect 0
    contains "$(summary)" "no Python stacks: <corrupt>"
    expect '[.sections[].name]' '["interpreter"]'
  done
}

@test "a line that has moved inside its function is not marked" {
  printf '%s\n' 'import ctypes' 'def load(n):' '    size = n * 2' '    text = ctypes.string_at(0)' \
    '    return text[:size]' 'load(1)' >job.py
  "$TOP/scripts/take-core" core "$PYTHON" "$PWD/job.py"
  marked() { query '.threads[0].woven[] | select(.function == "load") | .source.lines[0].text'; }
  inspect 0 core --source-dir .
  equal "$(marked)" "    text = ctypes.string_at(0)"
  sed -i '3i\    print("reading", n, "of", n + 1)\n    # about to read' job.py
  inspect 0 core --source-dir .
  equal "$(marked) $(query '[.warnings[].code]')" 'null ["source-mismatch"]'
  sed -i 4d job.py
  inspect 0 core --source-dir .
  [[ $(query '.sections[0].rows[0].fields.version') =~ ^3\.(9|10)\. ]] || equal "$(marked)" null
}
