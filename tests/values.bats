#!/usr/bin/env bats
# Values, against what each program printed before it crashed.
load lib/common

values_are() { python3 "$TOP/tests/lib/check_values.py" "$COREINSPECT" "$1"; }

# holds MODE COMPILER SOURCE [FLAG...]
holds() {
  local mode=$1
  shift
  build "$@"
  crash
  values_are "$mode"
}

scalars() { holds exact "$1" values/scalars.c -w "$TOP/testdata/values/other_file.c" "${@:2}"; }

library() { build gcc values/tls_library.c -g -O2 -shared -fPIC -DNAME="$1" -o "lib$1.so" "${@:2}"; }

@test "C types and arithmetic: gcc -O0" { scalars gcc -O0 -g; }
@test "C types and arithmetic: gcc -O2, DWARF 4" { scalars gcc -O2 -gdwarf-4; }
@test "C types and arithmetic: clang -O0, DWARF 4" { scalars clang -O0 -gdwarf-4; }
@test "C types and arithmetic: clang -O2" { scalars clang -O2 -g; }

@test "arguments and locals: gcc -O0" { holds exact gcc values/frames.c -O0 -g; }
@test "arguments and locals: clang -O0" { holds exact clang values/frames.c -O0 -g; }
@test "arguments and locals: gcc -O2" { holds optimized gcc values/frames.c -O2 -g; }
@test "arguments and locals: gcc -O2, DWARF 4" { holds optimized gcc values/frames.c -O2 -gdwarf-4; }
@test "arguments and locals: gcc -O3, LTO" { holds optimized gcc values/frames.c -O3 -g -flto; }
@test "arguments and locals: clang -O2" { holds optimized clang values/frames.c -O2 -g; }
@test "arguments and locals: clang -O2, DWARF 4" { holds optimized clang values/frames.c -O2 -gdwarf-4; }

@test "a tail call is a frame, and passes entry values on" {
  for compiler in gcc clang; do
    build $compiler values/frames.c -O2 -g
    crash
    inspect 0
    expect '.threads[0].frames[] | select(.function == "jumps") | [.found_by, .arguments[0].value]' '["tail-call","70"]'
  done
}

@test "classes: gcc -O0" { holds exact gcc values/classes.cc -O0 -g; }
@test "classes: gcc -O2" { holds exact gcc values/classes.cc -O2 -g; }
@test "classes: clang -O0" { holds exact clang values/classes.cc -O0 -g; }
@test "classes: clang -O0, libc++" { holds exact clang values/classes.cc -O0 -g -stdlib=libc++; }
@test "classes: type units, DWARF 4" { holds exact gcc values/classes.cc -O0 -gdwarf-4 -fdebug-types-section; }
@test "classes: type units, DWARF 5" { holds exact clang values/classes.cc -O0 -g -fdebug-types-section; }

@test "containers: gcc -O0" { holds exact gcc values/containers.cc -O0 -g; }
@test "containers: gcc -O2, old string ABI" { holds exact gcc values/containers.cc -O2 -g -D_GLIBCXX_USE_CXX11_ABI=0; }
@test "containers: clang -O2, libstdc++" { holds exact clang values/containers.cc -O2 -g; }
@test "containers: clang -O0, old string ABI" { holds exact clang values/containers.cc -O0 -g -D_GLIBCXX_USE_CXX11_ABI=0; }
@test "containers: clang -O0, libc++" { holds exact clang values/containers.cc -O0 -g -stdlib=libc++; }
@test "containers: gcc -O0, debug mode" { holds exact gcc values/containers.cc -O0 -g -D_GLIBCXX_DEBUG; }
@test "containers and classes: clang, simple template names" {
  for library in libstdc++ libc++; do
    for source in containers classes; do
      holds exact clang values/$source.cc -O0 -g -gsimple-template-names -stdlib=$library
    done
  done
}

@test "containers: clang -O2, libc++" {
  holds exact clang values/containers.cc -O2 -g -stdlib=libc++
  run -3 coreinspect print core -e many
  contains "$output" "998, 999, ... 4000 more}"
}

@test "Rust strings, collections, enums, smart pointers and trait objects" {
  rustc -g -o app "$TOP/testdata/values/rust_values.rs"
  crash
  values_are exact
}

# with_libraries COMMAND...: the command builds ./app.
with_libraries() {
  for name in startup opened closed successor; do library $name; done
  library surplus -ftls-model=initial-exec
  "$@" -O2 -g "$PWD/libstartup.so" -ldl
  crash "$PWD"
  values_are exact
}

@test "thread-locals in the program and in every kind of library" { with_libraries build gcc values/tls.c; }
@test "the same thread-locals from clang" { with_libraries build clang values/tls.c; }
@test "thread-locals of libraries, in a program without threads" {
  with_libraries gcc -o app "$TOP/testdata/values/tls_alone.c"
}

@test "thread-locals in a static program" {
  holds exact gcc values/tls.c -O2 -g -static "$TOP/testdata/values/tls_library.c" -ldl
}

@test "a function's static has its own name, from gcc and from clang" {
  for flags in "gcc -O1" "gcc -O2 -flto" "clang -O1"; do
    # shellcheck disable=SC2086
    build ${flags%% *} values/statics.c -g ${flags#* }
    crash
    inspect 0
    expect '[.crash.evidence[].text | select(test("^(job[.]|task->)slot is NULL"))] | length' 1
  done
}

@test "a global that several modules define is the one in use" {
  library first
  library second
  for flags in -UDEFINES_IT "-DDEFINES_IT -rdynamic"; do
    # shellcheck disable=SC2086
    build gcc values/interposed.c -O1 -g $flags
    crash "$PWD"
    values_are exact
  done
}

@test "a type that the program only declares is completed from a library" {
  build gcc values/other_file.c -g -shared -fPIC -o libother.so
  build gcc values/scalars.c -w -g "$PWD/libother.so"
  crash
  run -0 coreinspect print core -e 'handle->serial'
  equal "$output" 808
}

@test "a report does not deny the debug info of a base that it has not looked for" {
  cat >app.cc <<'END'
struct Base { virtual ~Base(); int id = 7; };
#ifdef LIBRARY
Base::~Base() {}
#else
struct Derived : Base { int own = 8; };
int use(Derived &object) { return *(volatile int *)0 + object.own; }
int main() { Derived object; return use(object); }
#endif
END
  g++ -g -DLIBRARY -shared -fPIC app.cc -o libbase.so
  g++ -g app.cc "$PWD/libbase.so" -o app
  crash
  inspect 0
  expect '.threads[0].frames[0].arguments[0].value' 'Derived {<Base> = {...}, own = 8}'
  equal "$(coreinspect print core -e object)" 'Derived {<Base> = {id = 7}, own = 8}'
}

@test "a writable page that is not in the core is never read from the executable" {
  build gcc values/scalars.c -w -g "$TOP/testdata/values/other_file.c"
  crash
  python3 "$TOP/tests/lib/edit_core.py" core drop-writable-pages
  run -3 --separate-stderr coreinspect print app core -e answer
  equal "$output" "<not dumped>"
}

@test "without DWARF a cast gives a symbol its type" {
  build gcc values/scalars.c -w "$TOP/testdata/values/other_file.c"
  crash
  run -3 coreinspect print core -e answer -e '(int)answer' -e '*(int *)&answer'
  equal "$output" $'<no debug info>\n42\n42'
}

@test "a mistake is shown at its column, with near names" {
  build gcc values/scalars.c -w -g "$TOP/testdata/values/other_file.c"
  crash
  run -1 coreinspect print core -e '1 + anwser'
  equal "$output" $'coreinspect: column 5: there is no anwser here; did you mean answer?\n  1 + anwser\n      ^'
  refused() {
    run -1 coreinspect print core -e "$1"
    contains "$output" "$2"
  }
  refused packet.verison "column 8: packet has no member verison; did you mean version?"
  refused "answer +" "column 9: a value is missing"
  refused "grid[2]" "outside the 2 elements"
  refused "answer = 1" "cannot be changed"
  refused "abort()" "nothing in a core can be called"
  refused "answer / 0" "divides by zero"
  refused "*answer" "int is not a pointer"
  refused "(nosuch *)0" "there is no type nosuch"
  refused "'other_file.c'::answer" "no answer in other_file.c"
  refused "$(printf '(%.0s' {1..5000})1" "nests deeper"
  run -3 --separate-stderr coreinspect print core -e answer -e nosuch
  equal "$output" $'42\n<invalid>'
  run -1 coreinspect print core --frame 99 -e 1
  contains "$output" "has no frame 99"
  run -2 coreinspect print core
}

@test "a local is not read before its declaration, nor an argument before it is stored" {
  build gcc router.c -O0 -g
  stop_at() {
    gdb -q -nx -batch -ex "break $1" -ex run -ex 'gcore core' ./app
    inspect 0 core --locals
  }
  stop_at '*route'
  expect '[.threads[0].frames[0].arguments[].absent]' '["not-initialized","not-initialized"]'
  stop_at "router.c:$(line_of router.c 'char header[]')"
  expect '.threads[0].frames[0].locals[] | select(.name == "c") | .absent' not-initialized
  expect '.threads[0].frames[0].arguments[0]' '{"name":"argc","type":"int","value":"1"}'
}

@test "no format shows a secret, as text or as a number" {
  for flags in "gcc -O0" "gcc -O2" "clang -O1 -stdlib=libc++"; do
    # shellcheck disable=SC2086
    build ${flags%% *} values/secrets.cc -g ${flags#* }
    TOKEN=SwordfishTrustNoOne crash SwordfishTrustNoOne
    inspect 0 core --locals --no-fold
    python3 "$TOP/tests/lib/find_secret.py" SwordfishTrustNoOne report.txt report.json
    [ "$flags" != "gcc -O0" ] ||
      expect '[.threads[0].frames[1].arguments[-2:][].value]' '["\"a constant\"","1234567"]'
    contains "$(cat report.txt)" "<19 bytes hidden>"
    inspect 0 core --locals --show strings
    run -3 python3 "$TOP/tests/lib/find_secret.py" SwordfishTrustNoOne report.txt
    coreinspect render report.json --json-out later.json >later.txt
    python3 "$TOP/tests/lib/find_secret.py" SwordfishTrustNoOne later.txt later.json
  done
}
