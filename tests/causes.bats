#!/usr/bin/env bats
# Each kind of crash, and the near miss that must not be taken for it.
load lib/common

# dies BUG KIND [TEXT...]: the report's summary, detail, evidence or message holds each text.
dies() {
  local bug=$1 kind=$2 text
  shift 2
  # shellcheck disable=SC2086
  crash $bug 2>/dev/null
  coreinspect core --format json >report.json
  echo "$bug: $(query .crash)"
  expect .crash.kind "$kind"
  for text in "$@"; do
    contains "$(query '.crash | [.summary, .detail, .evidence[].text, .message] | join("\n")')" "$text"
  done
}

faults() {
  build "$1" causes/faults.c -w -g -fno-stack-protector "${@:2}"
  dies null_member null-dereference "null pointer read in port_of (faults.c:" "read of 4 bytes at 0x28" \
    "c->peer is NULL; offset 0x28 is peer.port"
  inspect 0
  dies null_argument null-dereference "null pointer write in set_port" "target is NULL"
  dies null_global null-dereference "default_peer is NULL"
  dies null_in_libc null-dereference "in null_in_libc"
  dies null_call null-call "in close_conn" "c->on_close is NULL"
  for bug in failed_map failed_map_member failed_map_element; do
    dies $bug bad-address "read through the pointer -1 in $bug" MAP_FAILED
  done
  dies before_null null-dereference
  dies last_of_none bad-address "read at address -1 in last_of_none" "empty array"
  dies wild_call bad-address "call to a bad address in wild_call" "jump to 0x123456000"
  dies wild_read bad-address "read at a bad address" "nothing is mapped there"
  dies non_canonical bad-address 0xdeadbeefdeadbee0 "not canonical"
  dies write_constant read-only-write "read-only data of app (limits[2])"
  dies write_guard bad-address "write of 4 bytes" "guard page"
  dies recursion stack-overflow "in descend"
  dies huge_frame stack-overflow "in huge_frame" "this one frame takes 64"
  dies smash stack-corruption "smashed return address in smash"
  lacks "$(cat report.json)" 41414141
  dies smash_to_top stack-corruption "smashed return address of smash_to_top in fill_on"
  signature=$(query .signature.id)
  dies other_smash_to_top stack-corruption "of other_smash_to_top in fill_on"
  [ "$(query .signature.id)" != "$signature" ]
  dies short_file file-mapping "offset 5000 of" "/data.bin"
  dies double_free heap-corruption "in double_free" "free(): double free detected"
  dies divide division-by-zero "in divide" "the divisor is 0"
  dies divide_overflow division-overflow "INT_MIN / -1"
  dies trap trap "trap instruction in trap" ud2
  dies plain_abort abort "abort in plain_abort"
  dies assertion assertion "assertion failed in assertion (faults.c:" 'one + zero == 2'
  inspect 0
}

@test "faults: gcc -O0" { faults gcc -O0; }
@test "faults: gcc -O2" { faults gcc -O2; }
@test "faults: clang -O0" { faults clang -O0; }
@test "faults: clang -O2" { faults clang -O2; }

@test "glibc's messages, also from stripped and static programs" {
  for flags in -s "-s -static"; do
    # shellcheck disable=SC2086
    build gcc causes/faults.c -w -O2 -fstack-protector-all -D_FORTIFY_SOURCE=2 $flags
    dies assertion assertion "(faults.c:$(line_of causes/faults.c 'assert(one'))" "Assertion \`one + zero == 2"
    dies double_free heap-corruption "double free detected"
    dies smash stack-corruption "stack smashing detected"
    dies fortify abort "buffer overflow detected"
    dies plain_abort abort
    expect .crash.message null
  done
}

@test "in a static program without lines, start-up code that has them is not blamed" {
  echo 'void work(void); int generic_start_main(void) { work(); return 0; }' >start.c
  echo 'void work(void) { __builtin_trap(); } int main(void) { return generic_start_main(); }' >a.c
  gcc -g -c start.c
  gcc -w -static a.c start.o -o app
  crash
  inspect 0
  expect .crash.blame.function work
}

@test "--hide messages leaves the message out everywhere" {
  build gcc causes/faults.c -w -g
  crash assertion
  inspect 0 core --hide messages
  lacks "$(query '.crash, .signature')" "one + zero"
}

@test "the first fault counts, whatever its handler does next" {
  build gcc causes/faults.c -w -O2 -g
  for handler in raise raise,info abort crash return; do
    dies "null_member $handler" null-dereference "in port_of" "read of 4 bytes at 0x28"
    expect .crash.signal SIGSEGV
  done
  dies "null_member crash" null-dereference "then crashed in turn, with SIGFPE"
  dies "null_member abort" null-dereference "its handler on_fatal then aborted"
  expect .crash.final_signal SIGABRT
  [ "$(uname -m)" != x86_64 ] || dies "misaligned abort" bad-address "misaligned write in misaligned"
  dies "null_call raise" null-call "in close_conn"
  dies "recursion abort" stack-overflow "in descend"
  dies "short_file raise" file-mapping
  dies "divide raise" division-by-zero "in divide"
  dies "assertion raise" assertion "in assertion"
  dies in_a_handler null-dereference "in set_port"
}

@test "line one names both places if the handler of a protected page fails" {
  build gcc causes/faults.c -w -g
  dies barrier_crashes read-only-write "in write_watched" "; its handler then failed in set_port (faults.c:"
  expect '.signature.frames[-1]' set_port
  dies barrier_aborts bad-address "in write_watched" "; its handler then failed in on_barrier (faults.c:"
  expect '.signature.frames[-1]' on_barrier
  dies barrier_refuses read-only-write "its handler on_barrier then aborted"
  lacks "$(query .signature)" on_barrier
  lacks "$(query .crash)" "then failed"
  dies "null_member crash,info" null-dereference
  lacks "$(query .crash)" "then failed"
}

@test "a signal that was sent is no fault, and its sender is named" {
  build gcc causes/faults.c -w -O2 -g
  dies is_killed killed "killed by SIGSEGV"
  expect '[.crash.sender, .crash.address, .threads[0].wait.system_call]' "[$(cat printed),null,\"pause\"]"
  SECOND=1 dies is_killed killed "killed by SIGABRT"
  dies "is_killed raise,info" killed
  expect .crash.sender "$(cat printed)"
  dies raises_segv killed "by the process to itself"
  dies out_of_time killed "limit on CPU time"
  dies at_size_limit killed "limit on file size"
  dies raises_size_limit killed "by the process to itself"
}

@test "a sent signal stays the cause if its crash handler aborts; an abort on a timer is the program's" {
  for flags in "-O2 -g" "-O0 -g" "-O2 -s"; do
    # shellcheck disable=SC2086
    build gcc causes/faults.c -w $flags
    dies aborts_on_alarm abort "abort while handling "
    dies "is_killed_later abort,info" killed "killed by SIGSEGV"
    dies "is_killed abort,info,return" killed "killed by SIGSEGV" "then aborted"
    expect '.crash | [.sender, .final_signal]' "[$(cat printed),\"SIGABRT\"]"
    [[ $flags == *-s ]] || dies "is_killed abort" killed "killed by SIGSEGV" "its handler on_fatal then aborted"
  done
}

@test "a trap that its instruction does not explain is not taken for a sent signal" {
  [ "$(uname -m)" = x86_64 ] || skip "it needs x86-64"
  build gcc causes/faults.c -w -O2 -g
  for bug in privileged float_trap; do
    for handler in abort abort,info abort,return raise raise,info return,own-stack return,own-stack,info; do
      crash $bug $handler
      inspect 0
      lacks "$(query '.crash | [.kind, .detail, .evidence[].text] | join(" ")')" sent
      contains "$(head -n 1 report.txt)" "crashed"
    done
  done
}

@test "a sent signal is neither a fault nor the program's abort, whatever its handler does" {
  [ "$(uname -m)" = x86_64 ] || skip "it needs x86-64"
  build gcc causes/faults.c -w -O2 -g
  for name in ILL ABRT FPE; do
    for handler in raise return return,own-stack return,own-stack,info; do
      SIGNAL=$(kill -l $name) dies "is_killed_busy $handler" killed "killed by SIG$name in is_killed_busy" "raised it again"
      lacks "$(query .crash.detail)" itself
    done
    expect .crash.sender "$(cat printed)"
  done
  SIGNAL=$(kill -l ILL) dies "is_killed_busy abort" killed "killed by SIGILL" "then aborted"
  SECOND=1 dies "is_killed return,own-stack,info" killed "killed by SIGABRT"
  expect '.threads[0].wait.kind' system-call
  SIGNAL=$(kill -l SEGV) dies "is_killed_busy crash" division-by-zero "in the handler of SIGSEGV"
  # On an alternate stack, the handler leaves nothing behind to tell a trap from a signal.
  dies "float_trap return" unknown "does not show whether it was sent"
  for flags in "-O2 -g" "-O2 -s -static"; do
    # shellcheck disable=SC2086
    build gcc causes/faults.c -w $flags
    for handler in return return,own-stack,info; do
      dies "assertion $handler" assertion "one + zero == 2"
      dies "is_killed_busy $handler" killed
    done
  done
}

@test "a handler is not said to have raised a signal that came from elsewhere" {
  build gcc causes/faults.c -w -O2 -g
  dies "null_member stall" null-dereference "in port_of"
  contains "$(query .crash.evidence)" "its handler on_fatal was still running when process $(cat printed) sent SIGQUIT"
  dies "null_member timer" null-dereference "its handler on_fatal was interrupted by another signal"
  dies "null_member thread" null-dereference "its handler on_fatal was still running when SIGQUIT"
  dies stalls_in_handler killed "killed by SIGABRT in " "this happened in the handler of SIGUSR2"
  expect .crash.sender "$(cat printed)"
}

@test "a signal that is sent again after its handler has returned is not called an abort" {
  for flags in -O0 -O2 "-O2 -s"; do
    # shellcheck disable=SC2086
    build gcc causes/faults.c -w -g $flags
    for name in ABRT XCPU; do
      SIGNAL=$(kill -l $name) dies passes_on killed "killed by SIG$name" "may have caught this signal earlier"
    done
    dies unblocks_signal killed "it had blocked it"
    dies kills_itself abort "aborted itself"
    dies raises_segv killed
    lacks "$(query .crash)" earlier
  done
}

@test "a return that led nowhere is signed with the function that made it" {
  [ "$(uname -m)" = x86_64 ] || skip "it needs x86-64"
  build gcc causes/faults.c -w -O2 -g -fno-stack-protector
  dies wipe stack-corruption "the function that returned was wipe"
  signature=$(query .signature.id)
  dies other_wipe stack-corruption "the function that returned was other_wipe"
  [ "$(query .signature.id)" != "$signature" ]
}

@test "a call at the top of a loop is not taken for several that were merged" {
  for level in -O1 -O2; do
    build gcc causes/faults.c -w -g $level
    dies aborts_in_loop abort "in aborts_in_loop (faults.c:$(line_of causes/faults.c 'too long in the end'))"
    lacks "$(cat report.json)" merged
  done
}

@test "a merged check of a header is not given as the place of the function that it is inlined in" {
  cat >sum.cc <<'END'
#include <vector>
[[gnu::noinline]] long total(std::vector<int> &all, int count) {
  long sum = 0;
  for (int i = 0; i < count; i++) {
    sum += all[i];
    sum += all[i * 2];
  }
  return sum;
}
int main(int count, char **) {
  std::vector<int> all(10);
  return total(all, count * 8);
}
END
  clang++ -O2 -g -D_GLIBCXX_ASSERTIONS sum.cc -o app
  dies "" assertion "in total (sum.cc" "the check is at stl_vector.h:"
}

@test "in gdb's core, a guard page is not taken for read-only memory" {
  build gcc causes/faults.c -w -O2 -g
  TAKE_CORE=gdb dies write_guard bad-address "guard page or read-only memory"
  TAKE_CORE=gdb dies write_constant read-only-write
}

@test "a core of a running process is a snapshot" {
  build gcc router.c -O1 -g
  gdb -q -nx -batch -ex 'break route' -ex run -ex 'gcore core' ./app
  inspect 0
  expect '.crash | [.kind, .signal]' '["snapshot",null]'
  lacks "$(cat report.txt)" crashed
}

exceptions() {
  build "$1" causes/exceptions.cc -w "${@:2}"
  dies uncaught uncaught-exception "uncaught std::runtime_error" "bad line 2..."
  dies noexcept uncaught-exception "bad line 2"
  dies rethrown uncaught-exception "bad line 3" "rethrown"
  dies library uncaught-exception std::out_of_range vector
  dies constant uncaught-exception "uncaught Timeout" "took too long"
  dies number uncaught-exception "uncaught int" 42
  dies in_thread uncaught-exception "bad line 5"
  dies caught abort "was handling a std::runtime_error"
  dies unjoined terminate "std::terminate "
  # Linked statically, the slot of a pure virtual function is null.
  [[ $* == *-static* ]] || dies pure terminate "pure virtual"
  for bug in freed freed_second freed_large; do dies $bug use-after-free "a freed object"; done
  dies wild_vtable bad-address
}

@test "exceptions and freed objects: gcc -O0" {
  exceptions gcc -O0 -g
  dies own_class uncaught-exception "uncaught ConfigError in main" "no such key in the configuration"
  dies uncaught uncaught-exception "in parse (exceptions.cc:"
  inspect 0
  dies library uncaught-exception "in main (exceptions.cc:"
  dies freed use-after-free "virtual call on a freed object in measure"
}

@test "exceptions and freed objects: gcc -O2, stripped" {
  exceptions gcc -O2 -s
  dies own_class uncaught-exception "no such key in the configuration"
}

@test "exceptions and freed objects: clang -O2, libc++" { exceptions clang -O2 -g -stdlib=libc++; }
@test "exceptions and freed objects: static" { exceptions gcc -O1 -g -static; }

@test "a null pointer inside a class of the library is described as that class's state" {
  for flags in "gcc -O2" "clang -O2 -stdlib=libc++"; do
    # shellcheck disable=SC2086
    build ${flags%% *} causes/exceptions.cc -w -g ${flags#* }
    dies empty null-dereference "sizes is empty"
    dies unset null-dereference "limit is NULL"
    dies half_set null-dereference "range holds a null pointer"
  done
}

@test "a terminate handler that does not abort is named as the source of the signal" {
  build gcc causes/exceptions.cc -w -O2 -g
  dies own_terminate uncaught-exception "bad line 6" ", in the handler that std::terminate called"
  dies uncaught uncaught-exception "SIGABRT: std::terminate was called"
}

@test "Rust panics, with and without symbols" {
  for flags in -g "-O -Cstrip=symbols"; do
    # shellcheck disable=SC2086
    rustc $flags -Cpanic=abort -o app "$TOP/testdata/causes/panics.rs"
    dies formatted panic "overdrawn by 42" "panics.rs:3"
    dies constant panic "already closed" "panics.rs:8"
    dies index panic "index out of bounds: the len is 2 but the index is 5" "panics.rs:16"
    dies other abort
  done
}

@test "the blamed frame shows its source, also when the build's paths differ" {
  build gcc router.c -O0 -g "-fdebug-prefix-map=$TOP/testdata=/build/worker/src"
  crash
  mkdir -p checkout/src
  sed 's/$/\r/' "$TOP/testdata/router.c" >checkout/src/router.c
  inspect 0 core --source-dir checkout
  grep -A1 'return key + c->peer->port' report.txt >marked
  equal "$(tail -n 1 marked | awk '{ print index($0, "^") }')" "$(head -n 1 marked | awk '{ print index($0, "->port") }')"
  inspect 0 core
  lacks "$(cat report.txt)" "return key"
}

@test "a namesake of the source file, or a later version of it, is not shown" {
  for compiler in gcc clang; do
    build $compiler router.c -O2 -g
    crash
    mkdir -p same other edited
    cp "$TOP/testdata/router.c" same
    cp "$TOP/testdata/stacks/calls.c" other/router.c
    { echo && cat "$TOP/testdata/router.c"; } >edited/router.c
    inspect 0 core --source-dir same
    expect '[.warnings, (.crash.blame.source.lines | length)]' '[[],4]'
    for folder in other edited; do
      inspect 0 core --source-dir $folder
      expect '[.warnings[].code, .crash.blame.source]' '["source-mismatch",null]'
    done
  done
}

@test "the source of a function that a macro names or renames is shown" {
  echo '#define deflate z_deflate' >prefix.h
  for case in '#define FN(x) lib_##x:FN(boom)' '#define yyparse config_read:yyparse' '#include "prefix.h":deflate'; do
    printf '%s\n' "${case%:*}" "static int ${case#*:}(int *p) {" '  return *p;' '}' \
      "int main(void) { return ${case#*:}(0); }" >a.c
    gcc -g a.c -o app
    crash
    inspect 0 core --source-dir .
    expect '[.warnings, .crash.blame.source.line]' '[[],3]'
  done
}

@test "a long message is cut between words, to keep line one within 100 columns" {
  echo '#include <vector>
    int main(int argc, char **) { return std::vector<int>(1).at(argc); }' >a.cc
  g++ -g a.cc -o app
  crash 2>said
  inspect 0
  title=$(head -n 1 report.txt)
  [ ${#title} -le 100 ]
  message=${title#*): }
  contains "$(cat said)" "${message%...} "
}

@test "a return to code that lost its permission, and a pop into memory, smash no stack" {
  cat >a.c <<'C'
#include <sys/mman.h>
int main(int argc, char **argv) {
  if (argc > 1) __asm__ volatile("push %%rax; popq (%0)" : : "r"(0L));
  mprotect((void *)((long)main & -4096L), 4096, PROT_READ);
  return 0;
}
C
  gcc -g a.c -o app
  dies "" bad-address "made non-executable"
  dies pop null-dereference "null pointer write"
}

@test "a cause needs proof: what only looks like one gets the plain facts" {
  for level in -O0 -O1; do
    build gcc causes/near_misses.cc -w -g $level
    dies underrun bad-address "in underrun"
    dies bad_index bad-address "the base pointer is valid"
    dies poison bad-address "poison pattern 0x5a5a5a5a"
    dies near_poison bad-address "read at a bad address"
    dies timer killed "own timer"
    expect .crash.sender null
    dies ternary null-dereference
    lacks "$(query .crash)" backup
    [ $level != -O0 ] || contains "$(query .crash)" "primary is NULL"
  done
}

@test "the first fault counts, in whichever thread it was" {
  build gcc causes/near_misses.cc -w -g -O1 -ldl -lrt
  dies raised_by_kill null-dereference "in core::load"
  inspect 0
  expect '.crash.tid == .threads[0].tid and .crash.tid != .process.pid' true
  equal "$(coreinspect batch core --format json | jq -r '.groups[0].signature')" "$(query .signature.id)"
}

@test "exit handlers, seccomp and unloaded code are named" {
  build gcc causes/near_misses.cc -w -O1
  dies at_exit null-dereference "during exit in core::load"
  dies own_core null-dereference "null pointer read in core::load"
  dies seccomp forbidden-system-call
  contains "$(query .crash.summary)" "setpriority ($(cat printed))"
  echo 'volatile int sink; void call_back(void (*f)(void)) { f(); sink++; }' | gcc -shared -fPIC -xc - -o plugin.so
  dies "$PWD/plugin.so unloaded" unloaded-code "return into unloaded code"
}

@test "a thread that a tail call has left no frame of its own names what it called, not its start" {
  build gcc causes/tail_called.c -O2 -g
  crash release
  inspect 0
  expect '[.crash.kind, (.crash.blame.function | endswith("free"))]' '["heap-corruption",true]'
  crash copy
  inspect 0
  grep '^  #1 .*strdup' report.txt
}

@test "with no caller to show a call, only a jump is claimed" {
  cat >a.c <<'C'
#include <stdlib.h>
int main(int argc, char **argv) {
  unsigned long target = strtoul(argv[1], 0, 16);
  if (argc > 2) ((void (*)(void))target)();
  __asm__ volatile("push $1; push $1; add $8, %%rsp; jmp *%0" : : "r"(target));
}
C
  gcc -g a.c -o app
  for case in "0:null-call:through a null pointer" "123456000:bad-address:to a bad address" \
    "5a5a5a5a:bad-address:through the poison" "5a5a5a5a5a5a5a5a:bad-address:through the poison"; do
    IFS=: read -r target kind words <<<"$case"
    dies "$target" "$kind" "jump $words"
    dies "$target call" "$kind" "call $words"
  done
}

@test "a null pointer is put down to the allocator only if that returned it" {
  for flags in "gcc -O0" "gcc -O2" "clang -O1"; do
    build "${flags% *}" causes/unchecked.c -w -g "${flags#* }"
    dies "store 9000000000000000000" null-dereference "malloc returned NULL" "memory ran out"
    dies "fill 4000000000000000000" null-dereference "calloc returned NULL"
    for bug in "replaced 64" "copy 64" "other 9000000000000000000"; do
      dies "$bug" null-dereference
      lacks "$(query .crash)" returned
    done
  done
}
