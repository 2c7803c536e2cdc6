# shellcheck shell=bash disable=SC2034
# What the benchmarks that compare with debuggers share. Takes the tool's path and the workloads.
# EU_STACK, GDB, LLDB and DRGN_PYTHON name other builds of the peers; BENCH_DIR keeps the cores.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
tool=$(realpath "${1:?give the path of coreinspect}")
"$here/../../scripts/install-packages" bench
work=$(realpath -m "${BENCH_DIR:-bench-cores}")
"$here/make-cores" "$work" "${@:2}"
cd "$work"
unset DEBUGINFOD_URLS COREINSPECT_CACHE
eu_stack=${EU_STACK:-eu-stack} gdb=${GDB:-gdb} lldb=${LLDB:-lldb-22} python=${DRGN_PYTHON:-/usr/bin/python3}
limit=${BENCH_LIMIT:-30} pause=${BENCH_PAUSE:-3} runs=${BENCH_RUNS:-5}

# Sets $milliseconds (the median) and $megabytes; both are empty if the command fails or overruns.
# A crash comes once, so each run follows a pause: memory that was freed just before is quicker to get.
# A command that takes over 2 s, or over $enough milliseconds, is run once.
measure() {
  milliseconds='' megabytes=''
  local times=()
  while [ ${#times[@]} -lt "$runs" ]; do
    sleep "$pause"
    /usr/bin/time -o usage -f %M timeout "$limit" hyperfine -N --runs 1 --style none --output inherit \
      --export-json times.json "${*@Q}" >output 2>errors </dev/null || return 0
    times+=("$(jq '.results[0].mean * 1000' times.json)")
    jq -en "${times[-1]} < ([2000, ${enough:-2000}] | min)" >/dev/null || break
  done
  megabytes=$(($(<usage) / 1024))
  milliseconds=$(jq -s 'sort | .[(length - 1) / 2 | floor]' <<<"${times[*]}")
}

cell() {
  if [ -n "$milliseconds" ]; then printf ' %.0f ms, %d MB |' "$milliseconds" "$megabytes"; else printf ' no result |'; fi
}

# start_row LABEL ARGUMENT..., then peer COMMAND... for each column, then end_row.
start_row() {
  printf '| %s |' "$1"
  shift
  measure "$tool" "$@"
  [ -n "$milliseconds" ] || { cat errors >&2 && exit 1; }
  ours=$milliseconds fastest=''
  cell
}

# Like peer, without a column of its own; fastest_cell then names the best of them.
try_peer() {
  enough=${fastest:+$fastest * 2} measure "${@:2}"
  if [ -n "$milliseconds" ] && jq -en "$milliseconds < ${fastest:-infinite}" >/dev/null; then
    fastest=$milliseconds fastest_name=$1 fastest_megabytes=$megabytes
  fi
}

peer() {
  try_peer "" "$@"
  cell
}

fastest_cell() {
  milliseconds=$fastest megabytes=${fastest_megabytes:-}
  printf '%s' "${fastest:+ $fastest_name:}"
  cell
}

ratio_cell() {
  if [ -n "$fastest" ]; then printf ' %.1fx |' "$(jq -n "$fastest / $ours")"; else printf ' |'; fi
}

end_row() {
  ratio_cell
  echo
}

gdb_batch=("$gdb" -q -nx -batch -iex 'set debug-file-directory /usr/lib/debug')

# stack_peers FUNCTION WORKLOAD: calls the function with each peer's name and its command for all stacks.
stack_peers() {
  local exe=$2/exe core=$2/core
  "$1" eu-stack "$eu_stack" --debuginfo-path=/usr/lib/debug -n0 -i -s -e "$exe" --core "$core"
  "$1" drgn "$python" "$here/drgn_stacks.py" "$core"
  "$1" gdb "${gdb_batch[@]}" -ex 'set print frame-arguments none' -ex 'thread apply all bt' "$exe" "$core"
  "$1" lldb "$lldb" --no-lldbinit --batch -o 'bt all' "$exe" --core "$core"
}

echo "$("$eu_stack" --version | head -n 1); drgn $("$python" -c 'import drgn; print(drgn.__version__)');" \
  "$("$gdb" --version | head -n 1); $("$lldb" --version | head -n 1)"
echo "$(nproc) CPUs:$(grep -m 1 'model name' /proc/cpuinfo | cut -d: -f2). No result: it failed or took over $limit s."
echo
