#!/bin/bash
# exercise.sh PREFIX [FOLDER...]: attach, calibrate and top must work from PREFIX/bin, with these
# folders hidden. Needs root.
set -euo pipefail

if [ "$1" != --unshared ]; then exec unshare --mount "$0" --unshared "$@"; fi
prefix=$2
shift 2
for folder in "$@"; do
  [ ! -d "$folder" ] || mount -t tmpfs hidden "$folder"
done

scratch=$(mktemp -d)
workload=
trap '[ -z "$workload" ] || kill "$workload"; rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch XDG_CACHE_HOME=$scratch XDG_CONFIG_HOME=$scratch XDG_STATE_HOME=$scratch \
  XDG_DATA_HOME=$scratch

# expect PATTERN ARGUMENT...: conclevel succeeds, and prints something that matches.
expect() {
  if timeout 120 "$prefix/bin/conclevel" "${@:2}" >out 2>err && grep -qE "$1" out; then
    echo "  ok     conclevel ${*:2}"
  else
    echo "  FAIL   $prefix/bin/conclevel ${*:2}: expected success and '$1', but saw:"
    cat out err
    exit 1
  fi
}

expect '[0-9]+\.[0-9]+\.[0-9]+' --version
# calibrate fails on a wrong verdict, and this one does not depend on what the scheduler does.
expect tls-add calibrate --only tls-add

: >workload.err
"$prefix/bin/conclevel-workload" always-wake --threads 1 --seconds 600 --ready >/dev/null 2>workload.err &
workload=$!
until grep -qx ready workload.err; do
  kill -0 $workload || { cat workload.err; exit 1; }
  sleep 0.02
done
expect '"pattern": ?"syscall-per-op"' attach $workload -d 1 --json
expect "\\b$workload\\b" top -b -n 1 -d 1 -p $workload
