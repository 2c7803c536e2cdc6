#!/usr/bin/env bats
# The shell's containment, limits and exit status.
# shellcheck disable=SC2016
load lib/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cat >a.c <<'C'
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
int many[5000];
pthread_barrier_t ready;
void rest(void) { pthread_barrier_wait(&ready); pause(); }
void *idle(void *unused) { int mine = 42; dprintf(1, "%d", gettid()); rest(); return 0; }
int main(void) {
  pthread_t thread;
  for (int i = 0; i < 5000; i++) many[i] = i;
  pthread_barrier_init(&ready, 0, 2);
  pthread_create(&thread, 0, idle, 0);
  pthread_barrier_wait(&ready);
  return *(volatile int *)0;
}
C
  gcc -D_GNU_SOURCE -g -pthread a.c -o app
  crash
}

# Makes the word "sabotage" in a command do what the C statement does.
sabotaged() {
  gcc -shared -fPIC -xc - -o broken.so <<C
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
int g_ascii_strcasecmp(const char *a, const char *b) {
  if (strcmp(a, "sabotage") == 0) { $1; }
  return strcasecmp(a, b);
}
C
  shift
  ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD=$PWD/broken.so "$COREINSPECT" shell core "$@"
}

goes_on_after() {
  local fate=$1 frame
  shift
  frame=$(coreinspect core --format json | jq '.threads[1].frames[] | select(.function == "idle").index')
  run -3 sabotaged "$@" < <(printf '%s\n' "thread $(cat printed)" "frame $frame" 'print 1' sabotage 'print $1' 'print mine' 'print $2')
  equal "${lines[-6]}" "coreinspect: \`sabotage\` $fate"
  contains "${lines[-5]}" "this value was lost"
  equal "${lines[*]: -2}" "42 42"
}

@test "after a command crashes or overruns, the session goes on in the same thread and frame" {
  goes_on_after "crashed with SIGABRT" 'abort()'
  goes_on_after "reached its time limit (see --timeout)" 'pause()' --timeout 5
  goes_on_after "reached its memory limit (see --max-memory)" \
    'memset(malloc(400 << 20), 1, 400 << 20); pause()' --max-memory 300
}

@test "waiting for input has no limit" {
  run -0 coreinspect shell core --timeout 4 < <(echo 'print 1' && sleep 5 && echo 'print 2')
  equal "$output" $'1\n2'
}

@test "if libdw crashes while the core is opened, the shell has stacks and says why no more" {
  echo 'int dwarf_child(void *a, void *b) { __builtin_trap(); }' | gcc -shared -fPIC -xc - -o broken.so
  ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/broken.so run -3 coreinspect shell core <<<bt
  contains "$output" "analysis crashed"
  contains "$output" "main"
}

@test "piped use ends with status 3 if a result is cut or the core is incomplete" {
  run -0 coreinspect shell core <<<'print many[4999]'
  equal "$output" 4999
  run -3 coreinspect shell core <<<'print many'
  contains "$output" "..."
  gzip -c core | head -c -8 >cut.gz
  run -3 coreinspect shell cut.gz <<<'print many[7]'
  contains "$output" "unchecked"
  equal "${lines[-1]}" 7
  run -1 coreinspect shell a.c <<<bt
  equal "$output" "coreinspect: a.c is not a core file: it has no ELF header"
}
