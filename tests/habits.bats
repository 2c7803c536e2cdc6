#!/usr/bin/env bats
# What gdb's users type, in the shell and in `print`, against gdb on the same core.
# shellcheck disable=SC2016
load lib/common

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  build gcc values/habits.cc -g
  "$TOP/scripts/take-core" handled ./app handled
  crash
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

# beside GDB CORE [SYSROOT]
beside() { python3 "$TOP/tests/lib/compare_commands.py" "$1" "$COREINSPECT" "${@:2}"; }

# ask STATUS COMMAND...
ask() { run "-$1" coreinspect shell app "${CORE:-core}" --source-dir "${SOURCES:-$TOP/testdata}" < <(printf '%s\n' "${@:2}"); }

on_any_cpu() {
  cat <<'END'
frame 0 ~ -
p packet
p/x packet
p $.length
p $$2.window + $1.urgent
p/x
p/t byte
p/d byte
p/u numbers[1]
p/c numbers[4] + 60
p/o count
p/z count
p/a packet.check
p/x reals
p/f *(long long *)reals
p/x words
p/c words[0]@4
p *cursor@3
p/x *cursor@1 + 1
p {int}cursor
p settings.ranges->high + 1
p element_name
p raw_bytes ~ 0x\w+ <byte>
p cursor
p &packet.length
p $pc
p square ~ static made = \d
p registry
call count + 1
p *(int (*)[3])cursor
p/x (char[4])numbers[11]
p (int (*)(const char *, int))check
p static_cast<Square *>(label)->edge
p dynamic_cast<Circle *>(shape)
p/x dynamic_cast<Label *>(shape)
p/x reinterpret_cast<long *>(label)
p ((Square &)*label).edge
p sizeof(char *[3])
p/x $sp
p/a $pc
p/a check + 4
p *check ~ 0x\w+
p sizeof("abc")
p 3 * .5
p (int)'\a' + 256 * '\e' + 65536 * '\101'
p (int)'\x7f'
p sizeof("\x74wo")
p $_thread
p (Label *)&square ~ 0x\w+
p -elements 3 -pretty -- packet.to.port
set output-radix 16 ~ -
p *cursor@2
p packet.length
set output-radix 10 ~ -
set print object off ~ -
p label ~ 0x\w+
set $own = numbers[3] ~ -
p $own + 1
x/6dw numbers
x
x/3gx numbers
x/12xb numbers
x/-2uh cursor
x/2s words
x/3fg reals
x/2a &shape
x/4c words
x/2tb numbers
x/2oh numbers + 3
x/5i $pc ~ ^(?:=>|  ) 0x\w+
x/-3i $pc ~ ^(?:=>|  ) 0x\w+
disassemble check ~ \w{4} <\+\d+>:
find numbers, +48, 3
find /b /1 words, words + 20, 't' ~ ^0x.*
find words, +20, 't', 'w'
p/x $_
ptype Settings ~ \w+(?:\[\d+\])?;
whatis count
whatis &packet
whatis *cursor@3
whatis packet.check
ptype colour ~ {.*}
ptype check
ptype struct Packet ~ \w+(?: : \d+|\[\d\])?;
info symbol cursor ~ ^\w+ \+ \d+
info args
info locals
bt 2 ~ depth=\d
bt full 3 ~ twice = \d
up-silently 2 ~ -
down-silently ~ -
p depth
up ~ depth=\d
p/x $sp
p/x $pc
info frame ~ (?:^F|\d, f)rame at +(0x\w+)
END
}

@test "formats, casts, memory, types and frames have gdb's values" {
  on_any_cpu | beside gdb core
}

@test "an array with no length is its text or its address, as in gdb" {
  beside gdb core <<'END'
p message->text
p *message
p *note
p/a message->text
p message->text[4]
p sizeof(message->text)
printf "%s %s %s\n", message->text, note->text, old_note->text
p *row
p row->cells[1]
p *row->cells@2
END
}

@test "on a big-endian CPU and on a 32-bit one too" {
  cd "$BATS_TEST_TMPDIR"
  for case in 's390x r2 r15 pswm' 'arm r0 lr cpsr'; do
    read -r cpu registers <<<"$case"
    use_cpu "$cpu"
    cross values/habits.cc -no-pie
    emulate
    { on_any_cpu && echo 'frame 0 ~ -' && for name in $registers; do echo "p/x \$$name"; done; } | beside gdb-multiarch core "$ROOT"
    # With 32-bit words, gdb takes this array to have 4 GiB.
    equal "$(coreinspect print app core --sysroot "$ROOT" -e '*message')" '{size = 5, text = "hello"}'
  done
}

@test "registers, the signal, threads and mappings are gdb's" {
  [ "$(uname -m)" = x86_64 ] || skip "these are the registers of x86"
  beside gdb core <<'END'
info registers ~ ^(r\w+|eflags|[c-gs]s) +(0x\w+)
p $eflags
p $mxcsr
p/x $r9d
p $r9w
p $r9l
p/x $ah
p/x $fs_base
p $st0
p $xmm3.v4_int32
p/x $xmm3.uint128
p $_siginfo.si_code
p $_siginfo._sifields._sigfault.si_addr
ptype/o struct Packet ~ \d+-\w+ (?:hole|padding)
info proc mappings ~ (0x\w+) +(0x\w+) .*/app$
info sharedlibrary ~ libm\.so
info threads ~ ^(\*?) +(\d) +(?:Thread \w+ \(LWP )?(\d+)
thread apply all p/x $sp ~ (?:^|= )(0x\w+)$
t 2 ~ -
frame function wait_for_lock ~ -
i lo
END
  beside gdb handled <<'END'
frame function fall ~ depth=3
p/x $r9
p/x $rbx
END
  # Under a handler, gdb shows the innermost frame's flags. Only a fault sets RF.
  CORE=handled ask 0 'frame 0' 'p $eflags' 'frame function fall' 'p $eflags'
  lacks "$(head -n -1 <<<"$output")" RF
  contains "${lines[-1]}" "IF RF ]"
  grep -qw avx /proc/cpuinfo || return 0
  # gdb cannot read these on every CPU, nor from a signal's frame. The program loaded `numbers`.
  for CORE in core handled; do
    ask 0 'frame function fall' 'p $xmm3.v4_int32' 'p $ymm4.v8_int32'
    equal "${lines[*]: -2}" "{1, -2, 3, 400} {1, -2, 3, 400, 5, 3, 7, 8}"
  done
}

@test "what a caller, another thread or a small core lacks is unavailable" {
  ask 3 up 'p $r9' 'p $eflags' 'p $xmm3' 'x/2x $r9' 'thread 2' 'p $_siginfo' 'x/2x 0x100000'
  equal "${lines[*]:1:4}" '<not saved> <not saved> <not saved> coreinspect: $r9 is unavailable: <not saved>'
  equal "${lines[*]: -2}" '<not dumped> 0x100000:  <unmapped>'
  coreinspect shrink app core --size 0 -o small
  CORE=small ask 3 't 2' 'x/2x $sp - 0x100000' 'find $sp - 0x100000, +0x10000, 0'
  contains "$output" "<left out>"
  contains "$output" $'Pattern not found.\nNot searched, because the core lacks it: 64.0 KiB'
}

@test "reinterpret_cast moves no pointer, and a search may leave out a string's NUL" {
  ask 0 'p (long)reinterpret_cast<Square *>(label) - (long)label' 'find words, +20, "two"' 'find words, +20, {char[3]}"two"'
  [[ $output == $'0\nPattern not found.\n0x'*$' <words+4>\n1 pattern found.' ]]
}

@test "a large value takes several lines, and its text is unchanged" {
  ask 0 'p settings'
  [ "${#lines[@]}" -gt 20 ] && [ "$(wc -L <<<"$output")" -le 100 ]
  contains "$output" $'\n  greeting = "hello, {world}",\n'
  equal "$(tr -d ' \n' <<<"$output")" "$(coreinspect print core -e settings | tr -d ' \n')"
  ask 0 'set pagination off' 'p *shape' 'set print pretty' 'p packet.to' 'set print pretty off' 'p settings'
  equal "${#lines[@]}" 6
}

@test "bytes after a NUL are shown for @, and marked otherwise" {
  local truth
  truth=$(gdb -q -nx -batch app core -ex 'output request[0]@8' -ex 'output *request@11' 2>&1 | tail -1)
  run -0 coreinspect print core -e 'request[0]@8' -e '*request@11' -e request -e storage.text
  equal "${lines[0]}${lines[1]}" "${truth//\\000/\\x00}"
  equal "${lines[*]:2}" '"lru" <more after NUL> "hello"'
}

@test "the shell adds symbols and static members, which print leaves out for scripts" {
  ask 0 'set print pretty off' 'p entry'
  equal "$output" '{<Registry> = {static most = 8, static used = 5, static slots = {4, 2}}, key = 3, static none = {key = 3}}'
  ask 0 'set print symbol off' 'p cursor' 'p -static-members off -- entry'
  equal "$output" "$(coreinspect print core -e cursor -e entry)"
  lacks "$output" '<'
}

@test "display shows a value once, under a number" {
  ask 0 'display count' 'display/x packet.length' 'display/i $pc' 'p depth'
  equal "${lines[*]:0:3}" '1: count = 300 2: /x packet.length = 0xfffffff9 3: x/i $pc'
  [[ ${lines[3]} == '=> 0x'*fall* ]]
  equal "${lines[*]:4}" 3
}

@test "thread find matches a TID or a name" {
  local tid
  tid=$(gdb -q -nx -batch app core -ex 'thread find LWP' 2>&1 | sed -n 's/^Thread 2 has .*LWP \([0-9]*\).*/\1/p')
  ask 0 "thread find ^$tid\$" 'thread find ^nobody'
  equal "${#lines[@]}" 3
  [[ ${lines[1]} == *" 2 "*"$tid"*wait_for_lock* ]]
  equal "${lines[2]}" 'No threads match.'
  ask 3 'thread find (' py-up 'py-print count'
  equal "$(grep -c '^coreinspect: ' <<<"$output")" 3
}

@test "a cast and set print object off show the declared class" {
  ask 0 'p *label' 'p (Label)square' 'set print object off' 'p *label'
  contains "${lines[0]}" 'Square {'
  equal "${lines[*]: -2}" '{letters = 6} {letters = 6}'
}

@test "threads say what they wait for, and text cannot drive the terminal" {
  ask 0 threads 't a a -s p mine' 'x/3s words'
  [[ ${lines[2]} == *" 2 "*"wait_for_lock  habits.cc:"*"mutex lock, held by thread "* ]]
  equal "${#lines[@]}" 6
  contains "${lines[5]}" '"\x1b[2J\""'
}

@test "list shows a file only from under --source-dir, and only if it fits" {
  local crash
  crash=$(line_of values/habits.cc 'the crash')
  ask 0 l l
  equal "${lines[5]}" "=>  $crash | $(sed -n "${crash}p" "$TOP/testdata/values/habits.cc")"
  contains "${lines[10]}" " $((crash + 5)) |"
  ask 0 'list check' 'list habits.cc:2,+1' 'disassemble /s $pc, +1'
  contains "${lines[5]}" "| int check("
  contains "${lines[11]}" "3 | #include <signal.h>"
  contains "${lines[13]}" "habits.cc:$crash  return"
  run -3 coreinspect shell core <<<list
  contains "$output" "only from under --source-dir"
  mkdir edited
  { echo && cat "$TOP/testdata/values/habits.cc"; } >edited/habits.cc
  SOURCES=edited ask 3 list 'list 1' 'list check' 'list /etc/passwd:1' 'disassemble /s'
  equal "$(grep -c 'does not fit' <<<"$output")" 3
  lacks "$output" return
  lacks "$output" root
}

@test "what needs a live process, or is over a limit, says so" {
  ask 3 run n 'b main' 'set var count = 1' 'set $rip = 0' 'watch count' 'info breakpoints'
  equal "$(grep -c 'needs a live process' <<<"$output")" 7
  ask 3 'call check(0, 0)' 'display check(0, 0)'
  equal "$(grep -c 'nothing in a core can be called' <<<"$output")" 2
  ask 3 'x/70000x numbers' 'p *cursor@0' 'p $9' 'p/q 1' 'find 2, 1, 0' 'p dynamic_cast<Circle &>(*shape)' 'thread 3'
  for text in '65536 units at the most' 'must be from 1' 'there is no $9' 'a format is one of' 'range is empty' \
    'this is no Circle' 'no thread 3'; do contains "$output" "$text"; done
}

@test "print takes formats, @, casts, history and the signal, also attached to -e and in JSON" {
  run -3 coreinspect print -j1 core -e'/x *cursor@2' -e '-$1[1]' -e 'static_cast<Square *>(label)->edge' \
    -e '$_siginfo.si_signo' -e '/x nosuch' --format json -oreport.json
  expect '[.values[] | .value // .error.column]' '["{0x3, 0x190}","-400","9","11",4]'
  expect '.values[0].type' 'int[2]'
  validate print
}
