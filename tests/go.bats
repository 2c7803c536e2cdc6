#!/usr/bin/env bats
# Go programs. GO may name another compiler than Debian's, and GO_FLAGS how it builds the scenes.
load lib/common

export GOTRACEBACK=crash GOFLAGS=-buildvcs=false GOPROXY=off GOTOOLCHAIN=local
export GOCACHE=${GOCACHE:-$BATS_SUITE_TMPDIR/go-cache} GOPATH=$BATS_SUITE_TMPDIR/go

# compile OUTPUT PACKAGE [FLAG...]
compile() { (cd "$TOP/testdata/go" && "${GO:-/usr/bin/go}" build -o "$1" "${@:3}" "$2"); }

setup_file() {
  # shellcheck disable=SC2086
  CGO_ENABLED=0 compile "$BATS_FILE_TMPDIR/app" . ${GO_FLAGS:-}
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cp "$BATS_FILE_TMPDIR/app" .
}

teardown() { [ -z "${pid:-}" ] || kill -KILL "$pid" 2>/dev/null || true; }

die() { crash "$@" 2>traceback; }
analyse() { coreinspect app core --format json --output report.json; }
same_as() { python3 "$TOP/tests/lib/go_traceback.py" report.json "$1"; }

# blames KIND FUNCTION MARK: the mark is a comment on the line to blame.
blames() {
  expect '[.crash.kind, .crash.blame.function, .crash.blame.line] | join(" ")' \
    "$1 $2 $(line_of go/scenes.go "// $3")"
}

# The message is the first that the program printed.
says_the_same() {
  expect .crash.message "$(sed -nE 's/^(panic|fatal error): //p' traceback | sed 's/ \[recovered.*//;q')"
}

# Sets pid to that of a program which spins in one goroutine.
start_waiting() {
  (ulimit -c unlimited && exec ./app wait >printed 2>traceback 3>&-) &
  pid=$!
  until [ -s printed ]; do kill -0 $pid && sleep 0.05; done
}

@test "a nil dereference is blamed on the inlined call, and every goroutine is as Go printed it" {
  die nil
  inspect 0
  blames null-dereference 'main.(*Order).cost' 'nil: inlined'
  expect '[.crash.signal, .crash.address, .threads[0].frames[.crash.blame.frame].language] | join(" ")' 'SIGSEGV 0x0 go'
  same_as traceback
  expect '.sections[] | select(.name == "goroutines") | .rows[0].fields | [.count, .state, .function, .creator_line] | join(" ")' \
    "50 chan receive main.receive $(line_of go/scenes.go 'start: receive')"
  expect '.sections[] | select(.name == "runtime") | .rows[0].fields.goroutines' "$(grep -c '^goroutine [1-9]' traceback)"
  contains "$(cat report.txt)" "and 49 like it [chan receive on 0x"
  # Those that wait for work are given in brief, and those that wait for a lock in full.
  contains "$(sed -n '/^50 waiting goroutines in brief/,$p' report.txt)" "      main.receive (scenes.go:"
  grep -E '^  #[0-9]+ +main.lock\(mutex=0x' report.txt
}

@test "a goroutine that its thread shows is not listed again" {
  die nil 0
  inspect 0
  contains "$(cat report.txt)" "[goroutine 1]"
  lacks "$(cat report.txt)" "Goroutines"
  contains "$(coreinspect core --no-fold)" "Goroutines"
}

@test "the stacks are those of Delve" {
  [ -z "${GO:-}${GO_FLAGS:-}" ] || skip "Debian's Delve is for Debian's Go, with DWARF"
  die index
  analyse
  printf 'goroutines -t\nexit\n' | HOME=$PWD XDG_CONFIG_HOME=$PWD dlv core app core --allow-non-terminal-interactive >delve
  sed -i 's/^(dlv) //' delve
  same_as delve
}

@test "panics have their value, and the user's line" {
  for scene in string error number code secret; do
    die $scene
    analyse
    blames panic main.fail 'panic: value'
    [ $scene = secret ] || says_the_same
  done
  expect .crash.message 'cannot reach db://app:<hidden>@db'
  die struct
  analyse
  expect .crash.message 'a value of type main.Order'
  for scene in library divide; do
    die $scene
    analyse
    expect '[.crash.kind, .crash.blame.line] | join(" ")' "panic $(line_of go/scenes.go "// $scene")"
    says_the_same
    same_as traceback
  done
}

@test "a panic that is raised again keeps its cause, and one that was dealt with is none" {
  for scene in again worker; do
    die $scene
    analyse
    blames null-dereference 'main.(*Order).cost' 'nil: inlined'
  done
  die recovered
  analyse
  blames panic 'main.pick[...]' 'index: first'
  die after-fault
  analyse
  blames panic main.fail 'panic: value'
}

@test "fatal errors of the runtime" {
  die race
  analyse
  blames abort main.scribble race
  says_the_same
  for case in unlock:abort memory:out-of-memory deadlock:deadlock; do
    die "${case%:*}"
    inspect 0
    expect '[.crash.kind, .crash.blame.line] | join(" ")' "${case#*:} $(line_of go/scenes.go "// ${case%:*}")"
    says_the_same
  done
  same_as traceback
  die goexit 0
  inspect 0
  expect .crash.kind abort
  die overflow
  inspect 0
  expect '[.crash.kind, .signature.frames[], .threads[0].end] | join(" ")' 'stack-overflow main.climb main.descend outermost'
}

@test "the program's own breakpoint is a crash, and no snapshot" {
  die breakpoint
  analyse
  expect '[.crash.kind, .crash.blame.line] | join(" ")' "trap $(line_of go/scenes.go '// breakpoint')"
}

@test "signatures hold across runs, and part bugs in one function" {
  for scene in index index index-2 even even odd; do
    die $scene 0
    coreinspect core --format json | jq -r --arg scene $scene '$scene + " " + .signature.id'
  done | sort -u >signatures
  equal "$(wc -l <signatures) $(cut -d' ' -f2 signatures | sort -u | wc -l)" "4 4"
}

@test "two misuses of the library, or two kinds of type assertion, in one function are two bugs" {
  for scene in in-library "in-library 0" convert "convert 0"; do
    # shellcheck disable=SC2086
    die $scene
    analyse
    contains "$(query .crash.blame.file)" scenes.go
    query .signature.id >>signatures
  done
  equal "$(sort -u signatures | wc -l)" 4
}

@test "a finalizer that waits is the program's, and the runtime's own goroutines are not" {
  die finalizer
  analyse
  local listed='[.threads[] | select(.kind) | [.frames[] | select(.file | endswith("scenes.go")).line]]'
  contains "$(query "$listed")" "[$(line_of go/scenes.go '// finalizer')]"
  lacks "$(query "$listed")" "[]"
}

@test "a SIGQUIT that the program sends itself is blamed on no idle thread" {
  die quit
  inspect 0
  expect '[.crash.kind, (.crash.blame.function | startswith("main."))]' '["killed",true]'
  lacks "$(grep -m1 -E '^(Thread|Goroutine) ' report.txt)" nanosleep
}

@test "a stripped, position-independent build without paths gives the same stacks and signature" {
  die nil
  analyse
  local signature
  signature=$(query .signature.id)
  CGO_ENABLED=0 compile "$PWD/app" . -ldflags='-s -w' -buildmode=pie -trimpath
  die nil
  inspect 0
  same_as traceback
  expect .signature.id "$signature"
}

@test "C under cgo: a fault, an assertion, a callback and a thread that Go does not know" {
  CGO_ENABLED=1 compile "$PWD/app" .
  die c-fault
  inspect 0
  expect '[.crash.kind, .crash.blame.function] | join(" ")' 'null-dereference read_cell'
  contains "$(functions_in app)" "runtime.asmcgocall runtime.cgocall main._Cfunc_read_cell"
  expect '[.threads[].frames[] | select(.function == "main.lock") | .arguments[].name]' '["mutex","ready"]'
  equal "$(coreinspect batch core --format json | jq -r '.groups[0].signature')" "$(query .signature.id)"
  die c-assert
  analyse
  expect '[.crash.kind, .crash.blame.function] | join(" ")' 'assertion check_balance'
  die c-callback
  analyse
  blames null-dereference 'main.(*Order).cost' 'nil: inlined'
  same_as traceback
  # The frames of C that the panic has overwritten are left out.
  lacks "$(functions_in app)" " call_back "
  for case in c-unlock:1 c-nested:3 c-visit:1; do
    die "${case%:*}"
    analyse
    [ "$(uname -m)" != x86_64 ] || expect '[.threads[0].frames[] | select(.function == "call_back")] | length' "${case#*:}"
    same_as traceback
  done
  die c-thread
  analyse
  expect '[.crash.kind, .crash.blame.function] | join(" ")' 'null-dereference read_cell'
}

@test "values are those that the program printed, and its strings stay private" {
  CGO_ENABLED=0 compile "$PWD/app" ./values -gcflags='-N -l'
  die swordfishtrustnoone
  python3 "$TOP/tests/lib/check_values.py" "$COREINSPECT" exact
  inspect 0 core --locals
  python3 "$TOP/tests/lib/find_secret.py" SWORDFISHTRUSTNOONE report.txt report.json
  contains "$(cat report.txt)" 'name="añil", secret=<19 bytes hidden>'
  CGO_ENABLED=0 compile "$PWD/app" ./values
  die swordfishtrustnoone
  # The compiler does not even name what it has folded away.
  sed -i -E '/\t(name|numbers|point.y|result|queue|number|limit)\t/!d' printed
  python3 "$TOP/tests/lib/check_values.py" "$COREINSPECT" optimized
}

@test "a running program is read from gcore and capture, and one that SIGQUIT ends from its core" {
  start_waiting
  coreinspect capture $pid -o captured
  gcore -o dumped $pid >/dev/null
  for core in captured "dumped.$pid"; do
    inspect 0 app "$core"
    expect .crash.kind snapshot
    expect '[.sections[] | select(.name == "goroutines") | .rows[].fields | select(.file | endswith("scenes.go")) | .count]' '["50","3","1","1"]'
  done
  [ "$(cat /proc/sys/kernel/core_pattern)" = core ] || return 0
  kill -QUIT $pid
  wait $pid || true
  inspect 0
  expect '[.crash.kind, .crash.signal, .crash.blame.line] | join(" ")' "killed SIGQUIT $(line_of go/scenes.go '// sleep')"
}

@test "a shrunk core gives the same report, and many goroutines a short one" {
  die index 5000
  coreinspect shrink app core -o small
  for core in core small; do
    coreinspect app $core --format json | jq '{crash, signature, threads, sections}' >$core.json
  done
  cmp core.json small.json
  inspect 0
  contains "$(cat report.txt)" "and 4,999 like it [chan receive"
  [ "$(wc -l <report.txt)" -lt 80 ]
}

@test "an unknown version, and a binary of another build, are declined" {
  perl -0777 -i -pe 's/(\xff Go buildinf:.{19}go1\.)\d\d/${1}99/s' app
  die nil
  inspect 0
  contains "$(query '.warnings[] | select(.code == "runtime-not-read") | .message')" "built by go1.99"
  expect '[.sections[], (.threads[].frames[] | select(.language))]' '[]'
  perl -0777 -i -pe 's/(Go\0\0)[\w-]{4}/$1..../; s/(GNU\0)..../$1..../s' app
  inspect 3
  expect '.warnings[0].code' module-mismatch
}

@test "an interpreter that is not read is named only where it runs" {
  ln -sf /usr/bin/perl app
  crash -e 'kill ABRT => $$'
  inspect 0 core
  contains "$(query '.warnings[] | select(.code == "runtime-not-read") | .message')" "Perl frames are not read"
  rm app
  echo 'void Perl_runops_standard(void) {} int main(void) { __builtin_trap(); }' | gcc -xc - -o app
  crash
  inspect 0
  expect .warnings '[]'
}

@test "aarch64" {
  CGO_ENABLED=0 GOARCH=arm64 compile "$PWD/app" .
  for scene in overflow unlock nil; do
    rm -f qemu_*.core
    (ulimit -c unlimited && echo 0 >/proc/self/coredump_filter && exec qemu-aarch64 ./app $scene 2>traceback) || true
    mv qemu_*.core core
    analyse
    says_the_same
  done
  blames null-dereference 'main.(*Order).cost' 'nil: inlined'
  same_as traceback
}
