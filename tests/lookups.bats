#!/usr/bin/env bats
# C++'s names and accessors, `printf` and the searches for symbols, in the shell.
# shellcheck disable=SC2016
load lib/common

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  g++ -g -c -DOTHER_UNIT "$TOP/testdata/values/lookups.cc" -o other.o
  g++ -g "$TOP/testdata/values/lookups.cc" other.o -o app
  crash
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

# ask STATUS COMMAND...
ask() { run "-$1" coreinspect shell app core < <(printf '%s\n' "${@:2}"); }

@test "a name is found in a base, a caller, or another unit's part of the namespace" {
  ask 0 'p id' 'p Base::id' 'p derived.app::Base::id' 'p this->Derived::id' 'p main::attempts' \
    'p (int)FIRST' 'p sizeof(Ledger)' 'whatis member' 'whatis method'
  equal "${lines[*]}" "2 1 1 2 6 7 48 type = int app::Derived::* type = int (app::Derived::*)(int *) const"
  ask 0 'p action' 'p method'
  equal "${lines[0]}" "virtual method in slot 1"
  contains "${lines[1]}" "<app::Derived::run>"
  ask 3 'p tag' 'p Extra::tag' 'ptype Derived'
  contains "$output" "several bases have a member tag"
  equal "${lines[3]}" 6
  contains "$output" "static int make(int);"
  contains "$output" "  int run(int *) const;"
  ask 3 'p derived.Other::id' 'p ::FIRST' 'p scale::attempts'
  equal "$(grep -c '^coreinspect: ' <<<"$output")" 3
}

@test "an overload is chosen by its parameters, and never guessed" {
  local truth
  truth=$(gdb -q -nx -batch app core -ex "p/x &'app::scale(int)'" -ex "p/x &'app::scale(char const*, double)'" \
    -ex "p/x &'app::Derived::operator()'" -ex 'p/x &app::Derived::run' 2>&1 | sed -n 's/^\$. = //p' | xargs)
  ask 0 "p/x &'app::scale(int)'" 'p/x &scale(const char *, double)' "p/x &'Derived::operator()(int)'" \
    'p/x &app::Derived::run(int *)'
  equal "${lines[*]}" "$truth"
  for name in scale 'app::scale(long)'; do
    ask 3 "disassemble $name"
    contains "$output" "'app::scale(int)'"
    contains "$output" "'app::scale(char const*, double)'"
  done
}

gdb_says() {
  local command commands=()
  for command in "$@"; do commands+=(-ex "$command"); done
  gdb -q -nx -batch app core -ex 'echo ---\n' "${commands[@]}" 2>&1 | sed '1,/^---/d; s/^\$[0-9]* = //'
}

@test "typeof, alignof, pointers to members and template functions are as in gdb" {
  local commands=('whatis typeof(ratio)' 'p (typeof(own_count))ratio'
    'p alignof(app::Derived)' 'p alignof(long double)' 'p derived.*member'
    'p to_derived->*member + 1' 'p derived.*of_base' 'p/x &twice<long>' 'p/x &twice<int>')
  ask 0 "${commands[@]}"
  equal "$output" "$(gdb_says "${commands[@]}")"
  ask 0 'p own_count<doubled>(0)' 'p sizeof(decltype(derived.id) [3])'
  equal "${lines[*]}" 'true 12'
  ask 3 'p derived.*of_nothing' 'p circle.*member' 'p derived.*ratio' 'p derived.*method' 'p (typeof(missing))1' \
    'p twice<char>' "p sizeof($(printf 'typeof(%.0s' {1..500})"
  equal "$(grep -c '^coreinspect: ' <<<"$output")" 7
}

@test "info vtbl, info auxv and info source are as in gdb" {
  ask 0 'info vtbl circle'
  equal "$output" "$(gdb_says 'info vtbl circle' | sed 's/()>/>/')"
  ask 0 'info vtbl shape'
  contains "${lines[3]}" Circle::roll
  ask 3 'info vtbl derived'
  ask 0 'info auxv'
  local named='$2 ~ /^AT_(PAGESZ|ENTRY|UID|RANDOM|BASE)$/'
  equal "$(awk "$named"' { print $2, $3 }' <<<"$output")" "$(gdb_says 'info auxv' | awk "$named"' { print $2, $NF }')"
  ask 0 'info source'
  equal "$output" "$(gdb_says 'info source' | grep -E '^(Current|Producer)')"
}

@test "the standard library's accessors are answered, and the program's own are not" {
  ask 0 'p owner.get()->id' 'p title->c_str()' 'p title->length()' 'p numbers.data()[1]' 'p numbers.empty()' \
    'p nothing.empty()' 'p $_strlen(word)' 'p $_streq(*title, "hello")' 'p $_streq(word, "w")'
  equal "${lines[*]}" '1 "hello" 5 -5 false true 4 true false'
  ask 0 'p numbers.front()' 'p numbers.back()' 'p numbers.at(1)' 'p to_numbers->size()' \
    'p to_numbers->back()' 'p chain.front()' 'p chain.back()' 'p title->size()'
  equal "${lines[*]}" '4 -5 -5 2 -5 1 3 5'
  ask 0 'p squares.at(3)' 'p pile.top()' 'p urgent.top()' 'p title->back()' 'p some.has_value()' 'p none.has_value()'
  equal "${lines[*]}" "9 3 3 111 'o' true false"
  ask 3 'p nothing.back()' 'p numbers.at(2)' 'p derived.front()'
  equal "$(grep -c '^coreinspect: ' <<<"$output")" 3
  ask 3 'p owner->get()'
  contains "$output" "get() of app::Base would have to run"
}

@test "printf lays values out as gdb's does, and keeps text from the core harmless" {
  local command='printf "%d|%5u|%-4hx|%#lx|%c|%.1f|%g|%d|%.1s|%p|%p|%%\n", -1, 3, 0x1ffff, -1, 65, ratio, 2e9, ratio, word, &derived, 0'
  ask 0 "$command" 'printf "%s, %s\n", word, *title'
  equal "${lines[0]}" "$(gdb -q -nx -batch app core -ex "$command" 2>&1 | tail -1)"
  equal "${lines[1]}" 'w\x1brd, hello'
  ask 3 'printf "%n", 1' 'printf "%d"' 'printf "", 1' 'printf "%s", 1' 'printf "%d", *target' 'printf "%9999d", 1' 'printf "%'
  equal "$(grep -c '^coreinspect: ' <<<"$output")" 7
}

@test "functions and variables are listed by a pattern" {
  ask 0 'info functions ^app::sc' 'info variables ^(ratio|own_count|app::sc.*)$' 'info address ratio'
  equal "${#lines[@]}" 7
  contains "${lines[1]}" "app::scale(char const*, double)"
  contains "${lines[4]}" "thread-local"
  equal "$(xargs <<<"${lines[5]}")" "${lines[6]% <ratio>} 8 app ratio"
}

@test "a static function is not taken for two because the compiler split it" {
  cd "$BATS_TEST_TMPDIR"
  cat >a.c <<'C'
#include <stdlib.h>
__attribute__((noinline)) static int split(int *p, int n) { if (n == 9) abort(); return *p + n; }
int *volatile none;
int main(int count, char **words) { return split(none, count) + 1; }
C
  gcc -g -O2 a.c -o app
  contains "$(nm app)" split.cold
  crash
  ask 0 'p split'
  contains "$output" "<split>"
}

@test "a type of the program comes before the private variables of libm that share its name" {
  cd "$BATS_TEST_TMPDIR"
  printf '%s\n' '#include <cmath>' 'struct S { long a, b; } s; struct T { char c[3]; } t; int U[5];' \
    'int main(int count, char **) { s.a = lgamma(count); __builtin_trap(); }' >a.cc
  g++ -g a.cc -o app
  crash
  ask 0 'p sizeof(S)' 'p sizeof(T)' 'p sizeof(U)'
  equal "${lines[*]}" "16 3 20"
}
