#!/usr/bin/env bats
# Cores that were cut short, in `batch`.
load lib/common

@test "a cut core is grouped with the whole one or set apart, also as a stored report" {
  build gcc privacy/messages.cc -O0 -g
  for how in assert throw; do
    crash $how <<<"disk full"
    whole=$(coreinspect core --format json | jq -r .signature.id)
    size=$(stat -c %s core)
    rm -rf cores stored
    mkdir cores stored
    for part in 2 4 6 7 8 9; do head -c $((size * part / 10)) core >cores/$part; done
    for bytes in 1 5000 9000 13000 20000; do head -c -$bytes core >cores/less-$bytes; done
    for file in cores/*; do run -3 coreinspect "$file" --format json -o "stored/${file#*/}"; done
    for folder in cores stored; do
      run -3 coreinspect batch $folder --json-out report.json
      expect '[.groups[].signature]' "[\"$whole\"]"
      expect '.count + .failed' 11
      contains "$output" "$folder/2: the core is truncated"
    done
  done
}

@test "cores that are all too cut are a result with status 3" {
  build gcc router.c -O2 -g
  crash
  truncate -s "$(($(stat -c %s core) / 2))" core
  run -3 coreinspect batch core --json-out report.json
  expect '[.count, .failures[].path]' '[0,"core"]'
}
