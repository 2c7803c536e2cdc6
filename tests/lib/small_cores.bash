# What the tests of small cores share.

# A report without what tells a small core from its whole one.
report_apart_from_size() {
  coreinspect "$@" --format json |
    jq -S 'del(.process.core_shrunk) | del(.warnings[] | select(.code == "core-shrunk"))'
}

# same_reports [OPTION...]: ./small gives what ./core does.
same_reports() {
  report_apart_from_size core "$@" >whole.json
  [ "$(jq '.threads | length' whole.json)" -gt 0 ]
  report_apart_from_size small "$@" | diff whole.json -
}

size_of() { stat -c %s "$1"; }

# start_patient MODE [COMMAND...]: leaves its id in $patient. The command runs it, and must exec.
start_patient() {
  [ -e patient ] || build gcc live/patient.c -g -O1 -o patient
  rm -f input
  mkfifo input
  "${@:2}" ./patient "${BALLAST:-16}" "$1" <input >printed 3>&- &
  patient=$!
  exec {patients_input}>input
  until grep -qs ready printed; do kill -0 $patient && sleep 0.05; done
}

# It must end by itself, and have noticed nothing.
end_patient() {
  exec {patients_input}>&-
  wait "$patient"
  patient=''
  equal "$(grep -E '^(interruptions|lost)' printed | xargs)" "interruptions 0 lost 0"
}

teardown() { [ -z "${patient:-}" ] || { kill -KILL "$patient" && wait "$patient"; } 2>/dev/null || true; }
