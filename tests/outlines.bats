#!/usr/bin/env bats
# The layout of a report: who is given in full and who in brief, the columns, and long names.
# shellcheck disable=SC2016
load lib/common

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  build gcc threads/idle.cc -g -w
  crash
  inspect 0
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

tid() { awk -v role="$1" '$1 == role { print $2 }' printed | sed -n "${2:-1}p"; }
in_full() { sed '/ in brief /,$d' report.txt; }
in_brief() { sed -n '/ in brief /,/^$/p' report.txt; }
# The two lines about the threads of which this one is the first.
entry() { in_brief | grep -A 1 -E "^  (Thread|[0-9]+ threads:) $1\b"; }
fits() { [ "$(wc -l <"$1")" -le "$2" ] && [ "$(wc -L <"$1")" -le "$3" ]; }

# on_terminal COLUMNS ARGUMENT...
on_terminal() {
  python3 -c 'import pty, sys; pty.spawn(["sh", "-c", "stty cols $0; exec \"$@\"", *sys.argv[1:]])' \
    "$1" "$COREINSPECT" --color never "${@:2}" </dev/null | tr -d '\r'
}

@test "an idle thread takes two lines: what it waits for, and the calls that tell it apart" {
  contains "$(in_brief)" "13 waiting threads in brief (--thread TID or --no-fold shows all frames)"
  equal "$(in_brief | grep -c .)" $((1 + 2 * 9))
  contains "$(entry "$(tid flusher)")" "waiting on condition has_mail"
  contains "$(entry "$(tid flusher)")" " < flush_logs (idle.cc:$(line_of threads/idle.cc 'flush_logs waits'))"
  contains "$(entry "$(tid mailer)")" " < send_mail (idle.cc:"
  contains "$(entry "$(tid reader)")" "waiting in read"
  lacks "$(in_brief)" pthread_
  lacks "$(in_full)" flush_logs
}

@test "a thread that is busy, holds a lock, wants one or is in a handler is given in full" {
  for case in spinner:spin writer:write_output holder:hold_ledger wanter:want_ledger handler:sleep_in_handler; do
    in_full | sed -n "/^Thread $(tid "${case%:*}")\b/,/^\$/p" | grep -E "^  #[0-9]+ +${case#*:}\("
    expect ".threads[] | select(.tid == $(tid "${case%:*}")) | .outline" null
  done
}

@test "a thread waits in a call that has moved only some of its bytes" {
  cd "$BATS_TEST_TMPDIR"
  build gcc threads/stuck.c -g -w
  crash transfers
  inspect 0
  equal "$(query '.threads[1:][] | "\(.wait.system_call) \(.tid)"' | sort)" "$(sort printed)"
  expect '.threads[0].wait' null
  crash handled
  inspect 0
  expect '.threads[0] | "\(.wait.system_call) \(.tid)"' "$(cat printed)"
}

@test "a thread that may hold a wanted rwlock for reading is given in full" {
  cd "$BATS_TEST_TMPDIR"
  build gcc threads/stuck.c -g -w -O2
  crash wanted
  inspect 0
  contains "$(in_full)" read_table
  crash unwanted
  inspect 0
  contains "$(entry "$(tid reader)")" read_table
}

@test "running threads that differ only in their innermost frame share their callers" {
  in_full | sed -n "/^Thread $(tid spinner 2)$/,/^\$/p" >second
  grep -E '^  #0 +spin_again' second
  contains "$(cat second)" "The callers are the same as in thread $(tid spinner 1)"
  equal "$(grep -c 'The callers are the same' report.txt)" 1
  equal "$(coreinspect core --no-fold | grep -c ' run_team(')" 2
}

@test "threads that differ only in depth are merged, but not if they recurse in other ways" {
  contains "$(entry "$(tid left)")" "4 threads: "
  contains "$(entry "$(tid left)")" "[depth varies]"
  contains "$(entry "$(tid one_way)")" "Thread $(tid one_way), "
  contains "$(entry "$(tid other_way)")" "walk_right"
  lacks "$(entry "$(tid other_way)")" "depth varies"
}

@test "threads that wait for different things are not merged, unless those are in one array" {
  contains "$(entry "$(tid queue 1)")" "Thread $(tid queue 1), waiting on condition has_mail"
  contains "$(entry "$(tid queue 2)")" "Thread $(tid queue 2), waiting on condition has_jobs"
  entry "$(tid lane)" | grep -E "^  2 threads: .*, each waiting on a condition$"
}

@test "--no-fold, --thread, --locals and JSON keep every frame, and so does an older report" {
  whole="#[0-9]+ +serve_lane\(lane=0\)"
  coreinspect core --no-fold | grep -E "$whole"
  coreinspect core --thread "$(tid lane)" | grep -E "$whole"
  coreinspect core --locals | grep -E "$whole"
  coreinspect render report.json --no-fold | grep -E "$whole"
  expect ".threads[] | select(.tid == $(tid lane 2)) | .frames[] | select(.function == \"serve_lane\") | .arguments[0].value" 1
  jq 'del(.outlines, .threads[].outline)' report.json | coreinspect render - | grep -E "$whole"
}

@test "a thread that aborted is not said to wait in read" {
  expect '.threads[0] | [.wait, any(.frames[]; .signal_handler_called)]' '[null,true]'
}

@test "the places of all frames stand in the same columns" {
  [ "$(wc -L <report.txt)" -le 100 ]
  for place in 'idle[.]cc:' 'app[+]0x'; do
    in_full | sed '1,/^Thread/d' | awk "match(\$0, /$place/) { print RSTART }" >columns
    [ "$(wc -l <columns)" -gt 10 ]
    equal "$(sort -u columns | wc -l)" 1
  done
}

@test "a long name keeps the template argument that tells what it is" {
  contains "$(in_full)" "PassModel<...CombinePass...>::run"
  contains "$(in_full)" "Unboxed<...multiply_kernel...>::call"
  contains "$(query '.threads[0].frames[].function')" "PassModel<a_library_with_a_long_name::Function, "
}

@test "a wider terminal is used, but a narrower one, a file and Markdown get 100 columns" {
  on_terminal 180 core >wide
  [ "$(wc -L <wide)" -gt 100 ]
  fits wide $(($(wc -l <report.txt) - 1)) 180
  on_terminal 60 core | diff - report.txt
  on_terminal 180 core --output file
  diff file report.txt
  on_terminal 180 core --format markdown | diff - <(COLUMNS=180 coreinspect core --format markdown)
}

@test "the Python workload fits in 100 lines of 100 columns" {
  cd "$BATS_TEST_TMPDIR"
  "$TOP/scripts/take-core" core /usr/bin/python3 "$TOP/testdata/workloads/python.py"
  inspect 0 core
  fits report.txt 100 100
  contains "$(head -n 1 report.txt)" "called from read_header (python.py:17)"
  in_brief | grep -E "(Barrier|Event).wait < wait_for_work \(python.py:1[23]\)"
}

@test "a function that gcc made for OpenMP has a readable name, and a long module name its own line" {
  cd "$BATS_TEST_TMPDIR"
  name=lib$(printf 'long%.0s' {1..15}).so
  printf 'namespace grid { void fill(int *cells) {\n#pragma omp parallel num_threads(1)\n*cells = 1; } }' >fill.cc
  g++ -g -fopenmp -shared -fPIC fill.cc -o "$name"
  echo 'namespace grid { void fill(int *); } int main() { grid::fill(nullptr); }' | g++ -xc++ - -xnone "$PWD/$name" -o app
  crash
  inspect 0
  contains "$(head -n 1 report.txt)" "in grid::fill"
  [ "$(sed -n '/^Modules/,$p' report.txt | wc -L)" -le 100 ]
}
