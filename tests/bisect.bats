#!/usr/bin/env bats
# The search for a pass, and the sweep over all of them. Each answer is checked with clang itself.
load lib/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cp "$TOP"/testdata/score/* .
}

# bisect STATUS ARGUMENT...: leaves the result in ./report.json, and messages in ./messages.
bisect() {
  local status=0
  coreinspect bisect -o out --format json "${@:2}" >report.json 2>messages || status=$?
  cat messages
  equal "$status" "$1"
  [[ $1 != [03] ]] || validate bisect
}

# refuses STATUS MESSAGE ARGUMENT...
refuses() {
  bisect "$1" "${@:3}"
  contains "$(cat messages)" "$2"
}

# at_limit N CLANG-ARGUMENT...: what clang says of its passes is left in ./passes.
at_limit() { clang -mllvm "-opt-bisect-limit=$1" "${@:2}" 2>passes; }

# A clang that notes each call in ./calls, and fails those that match $FAILS.
watched_clang() {
  cat >watched <<END
#!/usr/bin/env bash
echo "\$*" >>"$PWD/calls"
[[ -z \${FAILS:-} || ! \$* =~ \$FAILS ]] && exec clang "\$@"
END
  chmod +x watched
}

@test "--find crash names the pass, the function and the file, and clang agrees" {
  bisect 0 --find crash -- clang -O2 -g driver.c checked.c -o mine
  expect '[.pass.file, .pass.function, .before.ending, .after.ending]' '["checked.c","measure","exited","crashed"]'
  expect '.pass.limit == .sources[0].passes + .pass.number' true
  [ ! -e mine ]
  clang -O2 -g -c driver.c
  at_limit $(($(query .pass.number) - 1)) -O2 -g checked.c driver.o -o app
  ./app
  at_limit "$(query .pass.number)" -O2 -g checked.c driver.o -o app
  contains "$(cat passes)" "BISECT: running pass ($(query .pass.number)) $(query .pass.name) on measure"
  crash
  equal "$(ls -A out)" $'driver-after\ndriver-after.core\ndriver-before'
  signature=$(coreinspect out/driver-after out/driver-after.core --format json | jq -r .signature.id)
  contains "$signature" v2:
  contains "$signature" v2:
  expect .after.signature "$signature"
  run -0 coreinspect bisect -q -o out -- clang -O2 -g driver.c checked.c
  contains "${lines[0]}" "$(query .pass.name) on measure in checked.c triggers the crash"
}

@test "a crash with another signature is not the one that is sought" {
  sed -i 's/return measure(__INT_MAX__) != 0;/if (!measure(__INT_MAX__)) __builtin_trap();/' driver.c
  bisect 0 -- clang -O2 -g driver.c checked.c
  expect '[.pass.function, .before.ending, .before.signature != .after.signature]' '["measure","crashed",true]'
  refuses 1 "crashes at limit 0" --any-signature -- clang -O2 -g driver.c checked.c
}

@test "--find score names the pass at which gdb too loses a variable" {
  bisect 0 --find score -- clang -O2 -g single.c
  expect '[.before.score, .after.score < 1]' '[1,true]'
  for side in before after; do
    at_limit "$(query .$side.limit)" -O2 -g single.c -o app
    crash
    run_gdb_script gdb_readable.py
    equal "$(jq -Sc "[.$side.details.frames[].variables | map({(.name): (.readable == 1)}) | add]" report.json)" \
      "$(jq -Sc . gdb.json)"
  done
  bisect 0 --find score --expect annotated.c -- clang -O2 -g annotated.c
  expect '[.pass.function, .before.details.penalty, .after.details.penalty > 0]' '["store",0,true]'
  refuses 1 "does not drop below 0.1000" --find score --below 0.1 -- clang -O2 -g single.c
  refuses 1 "no score at limit 0" --find score -- clang -O2 -g driver.c checked.c
}

@test "C++ with threads: the core is taken with no room for one, and gdb reads it alike" {
  (ulimit -c 0 && bisect 0 --find score --name app -- clang++ -O2 -g -pthread endings.cc -- thread)
  expect .pass.function shop::fail
  mv out/app-before app
  mv out/app-before.core core
  same_stacks_as_gdb
  expect '[(.threads | length), .crash.signal, .crash.address]' '[2,"SIGSEGV","0x0"]'
  equal "$(coreinspect print app core -e shop::ticket -e spent)" $'77\n5'
  [ "$(du -k core | cut -f1)" -lt 20000 ]
}

@test "a sweep covers each pass in order, builds one file a limit, and runs each program once" {
  watched_clang
  bisect 0 --sweep --find crash --runs 1 -- ./watched -O1 -g driver.c checked.c -- "runs; \$HOME"
  count=$(query .pass_count)
  at_limit -1 -O1 -g driver.c checked.c -o app
  equal "$(query '.steps[1:][].pass | "(\(.number)) \(.name)"')" \
    "$(sed -n 's/^BISECT: running pass \(.*\) on .*/\1/p' passes)"
  [ "$(grep -c -- ' -c ' calls)" -le $((count + 6)) ]
  [ "$(wc -l <"runs; \$HOME")" -lt $((count / 5)) ]
  expect '[.steps[] | select(.ending == "crashed")][0].pass == .pass' true
  equal "$(cut -d, -f1 out/driver-per_pass_score.csv | uniq | xargs)" "Source File driver.c checked.c"
  equal "$(find out -name 'status-*' | wc -l)" "$(query '[.steps[] | select(.state_changed)] | length')"
  contains "$(cat out/status-driver-000-none.txt)" "exits with status 0"
  contains "$(cat messages)" "of $count builds, about"

  # A second sweep joins the first in the overall tables.
  run -0 --separate-stderr coreinspect bisect -o out --sweep -q -- clang -O1 -g single.c
  # shellcheck disable=SC2154
  equal "$stderr" ""
  contains "$output" "spent in main is optimized out"
  python3 "$TOP/tests/lib/check_sweep.py" out driver single
  contains "$(sed -n 2p out/overall-pass-summary.csv)" "SROAPass,function,-0."
  clang -O1 -g single.c -o app
  crash
  validate bisect out/single-sweep.json
  equal "$(tail -n 1 out/summary.csv)" "$(printf 'single,%.4f,' "$(coreinspect score core --format json | jq .score)")"
  contains "$(python3 -c 'import sys, xml.etree.ElementTree as E; print(*E.parse(sys.argv[1]).getroot().itertext())' \
    out/single-score.svg)" "SROAPass on main (single.c)"
}

# Starts a sweep, and ends it once it has made some builds.
interrupt_sweep() {
  : >calls
  "$COREINSPECT" bisect -o out --sweep -- ./watched -O1 -g single.c >/dev/null 2>&1 3>&- &
  local pid=$!
  while [ "$(wc -l <calls)" -lt "$1" ] && kill -0 $pid; do sleep 0.02; done
  kill -STOP $pid
  refuses 1 "another bisection" --sweep -- clang -O1 -g single.c || { kill -KILL $pid && false; }
  kill -KILL $pid
  wait $pid || true
  : >calls
}

@test "an interrupted sweep resumes to the same result, unless a source has changed" {
  watched_clang
  interrupt_sweep 70
  printf '{"limit":99,"bui' >>out/.single.bisecting/journal
  bisect 0 --sweep -- ./watched -O1 -g single.c
  contains "$(cat messages)" Resuming
  [ "$(wc -l <calls)" -lt $(($(query .pass_count) - 20)) ]
  mv out resumed

  sed -i 's/sink + 5/sink + 6/' single.c
  interrupt_sweep 25
  sed -i 's/sink + 6/sink + 5/' single.c
  bisect 0 --sweep --jobs 3 -- ./watched -O1 -g single.c
  lacks "$(cat messages)" Resuming
  diff -r out resumed
}

@test "limits that do not build are stepped around, or named" {
  watched_clang
  bisect 0 --find score -- clang -O1 -g single.c
  number=$(query .pass.number)
  FAILS='limit=[1-9][0-9]?[02468] ' bisect 0 --find score -- ./watched -O1 -g single.c
  expect .pass.number "$number"
  FAILS="limit=$number " refuses 1 "one of $number to $((number + 1))" --find score -- ./watched -O1 -g single.c

  # As clang 14 does on some sources: the search gives up soon, and says why.
  printf '%s\n' "echo \"4. Running pass 'Live DEBUG_VALUE analysis' on function\" >&2; exit 1" >>watched
  : >calls
  FAILS='limit=[1-9]' refuses 1 "clang crashes in Live DEBUG_VALUE analysis; add -mllvm" --find score -- ./watched -O1 -g single.c
  [ "$(wc -l <calls)" -lt 40 ]
  FAILS='limit=[1-9]' bisect 3 --sweep -- ./watched -O1 -g single.c
  expect '[.warnings[].code, .steps[1].ending, .steps[1].score]' '["limits-not-built","not-built",null]'
}

@test "a program that never crashes, always does, or only sometimes is told so" {
  build=(-- clang++ -O2 -g endings.cc --)
  refuses 1 "never crashes: with all passes it exits with status 0" "${build[@]}" exit
  refuses 1 "exits with status 3" "${build[@]}" handle
  refuses 1 "ended by SIGTERM" "${build[@]}" kill
  refuses 1 "never crashes within 0.2 s" --timeout 0.2 "${build[@]}" hang
  refuses 1 "crashes only sometimes" "${build[@]}" sometimes flag
  refuses 1 "crashes at limit 0" "${build[@]}" always
  equal "$(ls -A out)" ""
}

@test "a compiler that is not clang, and a build that fails, are told so" {
  refuses 1 "gcc is not clang" -- gcc -O2 -g single.c
  refuses 1 "no compiler clang-0" -- clang-0 -O2 -g single.c
  refuses 1 "missing.c does not compile" -- clang -O2 single.c missing.c
  refuses 1 "does not link" -- clang -O2 driver.c
  contains "$(cat messages)" "undefined reference to \`measure'"
  lacks "$(cat messages)" BISECT
  refuses 2 "links a program" -- clang -O2 -c single.c
  refuses 2 "leave out -flto" -- clang -O2 -flto single.c
  refuses 2 "sets the limit itself" -- clang -mllvm -opt-bisect-limit=3 single.c
  refuses 2 "no C or C++ source" -- clang -O2 -include single.c
  refuses 2 "name a folder and a command"
  for mistake in --find=bug --timeout=0 --timeout=1s --runs=0 --below=0.5 --name=../x; do
    bisect 2 $mistake -- clang -O2 single.c
  done
}

@test "objects, -x and dependency flags go to the step that they belong to" {
  clang -O0 -c driver.c
  mv checked.c "che cked.txt"
  bisect 0 -- clang -O2 -g -Werror -MD -MF deps.d driver.o -x c "che cked.txt" -lm
  expect '[.pass.file, .pass.function, .name]' '["che cked.txt","measure","che cked"]'
  [ ! -e deps.d ]
}

@test "with --show, the results are for their owner alone" {
  umask 022
  bisect 0 --sweep --show strings -- clang -O1 -g single.c
  equal "$(stat -c %a report.json out/single-sweep.json | xargs)" "600 600"
  equal "$(find out -type f -perm /077)" ""
}
