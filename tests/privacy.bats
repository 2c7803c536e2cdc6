#!/usr/bin/env bats
# Secrets in messages, numbers, stored reports and output files. All of them are made up.
load lib/common

SECRET=FAKEpw-hunter2
STORED=$TOP/testdata/privacy/stored

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  build gcc privacy/messages.cc -O0 -g -o messages
  build gcc privacy/keys.cc -O0 -g -o keys
}

# says MESSAGE HOW [ARGUMENT...]: leaves the core of a program that dies with this message.
says() {
  cp "$BATS_FILE_TMPDIR/messages" app
  printf %s "$1" | crash "${@:2}"
}

# The message is as given, and no format has any of the secret.
message_is() {
  inspect "${2:-0}" core --locals
  expect .crash.message "$1"
  coreinspect batch core --format markdown >batch.md || [ $? = "${2:-}" ]
  lacks "$(cat report.txt report.json batch.md)" FAKE
  lacks "$(cat report.txt report.json batch.md)" hunter
}

seeded_key() { python3 -c "import random; open('key', 'wb').write(random.Random($1).randbytes(16))"; }

finds_key() {
  run python3 "$TOP/tests/lib/find_key.py" key report.json
  equal "$status${output:+ $output}" "$1${output:+ $output}"
}

variable() { query "first(.threads[0] | (.woven // .frames)[] | (.arguments, .locals)[]? | select(.name == \"$1\").value)"; }

@test "a message keeps all but its credentials, also where line one cuts it" {
  says "no db://app:$SECRET@db/prod?token=$SECRET&page=2, in /home/someone: denied" throw
  message_is "no db://app:<hidden>@db/prod?token=<hidden>&page=2, in /home/USER: denied"
  contains "$(head -n 1 report.txt)" ": no db://app:<hidden>"
  inspect 0 core --show strings
  contains "$(query .crash.message)" "app:$SECRET@db"
  says "$(printf %0180d 0) db://app:$SECRET@db/prod" throw
  message_is "$(printf %0180d 0)..."
}

@test "the text in an array of no length is hidden" {
  cat >app.c <<'END'
#include <string.h>
struct head { int size; char text[0]; };
int main(int count, char **words) {
  union { struct head head; int room[16]; } message = {0};
  memcpy(message.room + 1, words[1], strlen(words[1]));
  return *(volatile int *)0;
}
END
  gcc -g app.c -o app
  crash "$SECRET"
  inspect 0 core --locals
  contains "$(variable message)" "text = <${#SECRET} bytes hidden>"
  lacks "$(cat report.txt report.json)" hunter
}

@test "an ordinary message and an asserted expression stay whole" {
  says "invalid password: too short for /srv/db2 in production" throw /srv/db2 production
  message_is "invalid password: too short for /srv/db2 in production"
  contains "$(query .crash.summary)" "): invalid password: too short"
  says "no access token: connection unavailable" throw
  message_is "no access token: connection unavailable"
  equal "$(cat report.txt batch.md | grep -c "token: connection unavailable")" 2
  says "" assert
  contains "$(coreinspect core | head -n 1)" ": token != NULL && argc == 3"
}

@test "a hidden argument or environment value is masked, whatever the program did to its copy" {
  for how in throw wipe forget; do
    says "no user $SECRET" $how "--login=$SECRET"
    message_is "no user <hidden>"
  done
  for how in throw unsetenv; do
    LOGIN=$SECRET says "no user ${SECRET:0:10}" $how
    message_is "no user <hidden>"
  done
  says "no user $SECRET" setenv
  message_is "no user <hidden>"
  says "no user swordfish" throw --password swordfish
  message_is "no user <hidden>"
}

@test "what is shown, or was never an argument, is not masked" {
  says "no layer Conv2dBackward for $SECRET" throw "$SECRET"
  message_is "no layer Conv2dBackward for <hidden>"
  inspect 0 core --show args
  expect .crash.message "no layer Conv2dBackward for $SECRET"
  FILLER=$(printf '%9000s' .) says "no layer Conv2dBackward for $SECRET" split "$SECRET"
  message_is "no layer Conv2dBackward for <hidden>"
}

@test "a hidden value is masked in a path" {
  echo data >"$SECRET.db"
  says "$PWD/$SECRET.db" mapping "$SECRET"
  message_is null
  contains "$(cat report.txt)" "/<hidden>.db"
}

@test "a profile's row is masked like a message" {
  says "retry with password=$SECRET later" throw
  printf '%s\n' '[profile login]' '[frames calls]' 'function = main' 'line = said {input}' 'field.said = {input}' >login.profile
  inspect 0 core --profile login.profile
  expect '.sections[0].rows[0] | [.text, .fields.said]' \
    '["said retry with password=<hidden> later","retry with password=<hidden> later"]'
}

@test "a random key is in no report, and the numbers beside it are" {
  cp "$BATS_FILE_TMPDIR/keys" app
  for seed in 1 2 3 4; do
    seeded_key $seed
    crash <key
    inspect 0 core --locals
    finds_key 0
    expect '[.threads[0].frames[0].arguments[1:5][].value]' '["5368709123","7","2147484673","123456789"]'
    equal "$(variable block)" "$(coreinspect print core --frame 0 -e block)"
    equal "$(variable port) $(variable rows) $(variable total) $(variable shape)" "143 1234567 987654321 {64, 3, 224, 224}"
    contains "$(variable schedule)" "rounds = 10"
  done
  inspect 0 core --locals --show strings
  finds_key 3
  coreinspect render report.json --format json -o later.json
  mv later.json report.json
  finds_key 0
  equal "$(variable rows)" 1234567
}

@test "a key is no address, however much memory a sanitizer maps" {
  seeded_key 1
  printf '%s\n' '#include <sys/mman.h>' '__attribute__((constructor)) static void reserve(void) {' \
    'mmap((void *)0x10000000, 1L << 45, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); }' >reserve.cc
  build gcc privacy/keys.cc -O0 -g reserve.cc
  crash <key
  inspect 0 core --locals
  finds_key 0
}

@test "a key that a message lists is hidden, and a number that it complains of is not" {
  seeded_key 6
  read -r low high < <(od -An -tu8 key)
  for form in "Key([$(od -An -tu1 key | xargs | sed 's/ /, /g')])=Key([<16 numbers hidden>])" \
    "[$(od -An -tx1 key | xargs | sed 's/ /, /g')]=[<16 numbers hidden>]" \
    "($low, $high)=(<2 numbers hidden>)" "S { a: $low, b: $high }=S { a: <hidden>, b: <hidden> }"; do
    says "bad ${form%=*} at index 12345678901234567891" throw
    message_is "bad ${form#*=} at index 12345678901234567891"
    contains "$(query .crash.summary)" "bad $(cut -c-15 <<<"${form#*=}")"
  done
}

@test "Python: no key or text as numbers, and a caught exception is its type alone" {
  seeded_key 5
  "$TOP/scripts/take-core" core /usr/bin/python3 "$TOP/testdata/privacy/keys.py" <key
  inspect 0 core --locals
  finds_key 0
  python3 "$TOP/tests/lib/find_secret.py" SwordfishTrustNoOne report.txt report.json
  equal "$(variable shape) $(variable indexes)" "(64, 3, 224, 224) $(python3 -c 'print(list(range(16)))')"
  expect '.sections[] | select(.name == "exception").rows[].text' "handling ValueError"
  inspect 0 core --locals --show strings
  finds_key 3
  run -0 coreinspect render report.json
  lacks "$output" Swordfish
}

@test "a report that was stored with --show is rendered and grouped like a fresh one" {
  mkdir -p home/someone
  cd home/someone
  TOKEN=env-Value9 says "no user $SECRET, pwd=other-Secret1" throw "$SECRET"
  coreinspect core --show all --format json -o all.json
  contains "$(cat all.json)" "no user $SECRET"
  coreinspect core >fresh.txt
  coreinspect render all.json >later.txt
  diff <(sed '/^Thread/,/^Modules/d' fresh.txt) <(sed '/^Thread/,/^Modules/d' later.txt)
  # shellcheck disable=SC2086
  for command in "render all.json" "batch $PWD/all.json $PWD/absent"; do
    run coreinspect $command --format json
    [[ $status == [03] ]]
    contains "$output" "no user <hidden>, pwd=<hidden>"
    for private in FAKE other-Secret1 env-Value9 someone '"registers":'; do lacks "$output" "$private"; done
    run coreinspect $command --hide messages --format json
    contains "$output" uncaught
    lacks "$output" "no user"
  done
  run -0 coreinspect batch "$PWD/all.json" --show all
  contains "$output" home/someone/all.json
}

@test "reports of the first release open whole, without their secrets" {
  coreinspect render "$STORED/plain.json" | diff "$STORED/plain.txt" -
  for name in url caught keys python; do
    coreinspect render "$STORED/$name.json" --show all --format json | cmp - "$STORED/$name.json"
    coreinspect render "$STORED/$name.json" --format json >report.json
    /usr/bin/python3 "$TOP/tests/lib/validate_report.py" report.json
    shape='[.signature, [.threads[].frames[].function], .modules]'
    expect "$shape" "$(jq -c "$shape" "$STORED/$name.json")"
    lacks "$(cat report.json)" FAKE
    lacks "$(cat report.json)" Swordfish
    seeded_key 1
    finds_key 0
  done
  run -3 python3 "$TOP/tests/lib/find_key.py" key "$STORED/keys.json"
  contains "$(coreinspect render "$STORED/url.json")" "cannot connect postgres://app:<hidden>@db/prod"
  run -0 coreinspect batch "$STORED"/*.json
  contains "$output" "7 crashes in 5 groups"
  lacks "$output" FAKE
}

@test "a report made with --show is for its owner alone" {
  says hello throw
  umask 022
  echo old >replaced
  coreinspect core --show args -o replaced --json-out new.json
  coreinspect core --show env >redirected
  coreinspect render new.json --show all -o rendered
  coreinspect core -o ordinary
  equal "$(stat -c %a replaced new.json redirected rendered ordinary | xargs)" "600 600 600 600 644"
}

@test "no output replaces a core, however it is packed" {
  says hello throw
  cp core core.plain
  for packer in gzip xz zstd lz4; do $packer -c <core >core.$packer; done
  { printf 'ProblemType: Crash\nCoreDump: base64\n' && base64 core.gzip | sed 's/^/ /'; } >core.apport
  before=$(cksum core.*)
  for file in core.*; do
    for option in --output --json-out; do
      run -1 coreinspect core $option "$file"
      contains "$output" "will not be overwritten"
    done
  done
  equal "$(cksum core.*)" "$before"
  coreinspect core --color always -o report.txt
  coreinspect core -o report.txt
  contains "$(cat report.txt)" hello
}
