#!/bin/bash
# demo.sh BUILD: starts a workload of each level, attaches to it and prints the verdict. Needs root.
set -euo pipefail
build=${1:?usage: demo.sh BUILD}
cpus=$(nproc)
scratch=$(mktemp -d)
workload=

stop() {
  [ -n "$workload" ] || return 0
  kill -KILL "$workload" 2>/dev/null || true
  wait "$workload" 2>/dev/null || true
  workload=
}
trap 'stop; rm -rf "$scratch"' EXIT

start() {
  : >"$scratch/err"
  "$build/conclevel-workload" "$1" --threads "$2" --seconds 120 --ready >/dev/null 2>"$scratch/err" &
  workload=$!
  until grep -qx ready "$scratch/err"; do
    if ! kill -0 "$workload" 2>/dev/null; then
      echo "The workload $1 did not start: $(cat "$scratch/err")" >&2
      exit 1
    fi
    sleep 0.02
  done
}

# show NAME THREADS DESCRIPTION
show() {
  echo "$1 --threads $2: $3"
  start "$1" "$2"
  "$build/conclevel" "$workload" -d 1 >"$scratch/$1"
  stop
  # The verdict is the report's first paragraph.
  sed -n '/^$/q; s/^/    /p' "$scratch/$1"
}

if ! "$build/conclevel" doctor >"$scratch/doctor" 2>&1; then
  cat "$scratch/doctor" >&2
  exit 1
fi

echo "Six ways to increment a counter, each traced from outside for one second."
((cpus > 1)) || echo "There is one CPU here, so no cache line can be contended: level 2 will read as 1."
echo
show tls-add 2 "a counter per thread"
show cas-multi 2 "atomics on padded slots"
show atomic-add 2 "one shared atomic"
show always-wake 1 "a lock that calls futex on every unlock"
show ticket-blocking 4 "a fair lock whose waiters sleep"
show ticket-spin $((2 * cpus)) "a fair spin lock, with more threads than CPUs"

printf '\nThe whole report on ticket-blocking:\n\n'
cat "$scratch/ticket-blocking"
printf '\nNow try a process of your own: sudo %s/conclevel PID\n' "$build"
