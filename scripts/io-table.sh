#!/bin/bash
# Prints the table of "Reduced I/O Latency with Futures" for this machine, in Markdown: the seconds
# that io-ideal takes, and those of io-futures at each latency.
set -euo pipefail
export LC_ALL=C

usage() {
  cat <<END
Usage: $0 [--connections N] [--fib N] [--threads 'N...'] [--runs N] [--workload PATH]
The defaults are the paper's 5000 connections and Fibonacci 35, one thread and one per CPU, and one
run for each cell. With more runs they are interleaved, and each cell shows its median.
END
}

fail() {
  echo "io-table: $1" >&2
  exit 2
}

connections=5000 fib=35 runs=1
threads=$(printf '%s\n' 1 "$(nproc)" | uniq | xargs)
workload=$(dirname "$0")/../build/conclevel-workload
while (($#)); do
  case $1 in
    -h | --help) usage && exit ;;
    --connections | --fib | --threads | --runs | --workload)
      (($# > 1)) || fail "$1 needs a value; see --help"
      printf -v "${1#--}" %s "$2"
      shift 2
      ;;
    *) fail "unknown option '$1'; see --help" ;;
  esac
done
[[ $runs =~ ^[1-9][0-9]*$ ]] || fail "--runs takes a positive whole number, not '$runs'"
[[ $threads =~ ^[0-9]+(\ +[0-9]+)*$ ]] || fail "--threads takes numbers such as '1 2', not '$threads'"
[[ -x $workload ]] || fail "$workload is not there; run make, or give --workload"

# seconds NAME THREADS LATENCY
seconds() {
  "$workload" "$1" --threads "$2" --latency-ms "$3" --connections "$connections" --fib "$fib" --json |
    sed -E 's/.*"seconds":([^,]*),.*/\1/'
}

median() {
  xargs -n 1 <<<"$1" | sort -g | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

latencies=(1 50 100 500)
echo "$connections connections, Fibonacci $fib; seconds, median of $runs"
echo
echo '| threads | ideal | 1 ms | 50 ms | 100 ms | 500 ms |'
echo '|---|---|---|---|---|---|'
for count in $threads; do
  ideal='' times=()
  for ((run = 0; run < runs; run++)); do
    ideal+=" $(seconds io-ideal "$count" 0)"
    for ms in "${latencies[@]}"; do times[ms]+=" $(seconds io-futures "$count" "$ms")"; done
  done
  ideal=$(median "$ideal")
  printf '| %d | %.2f |' "$count" "$ideal"
  for ms in "${latencies[@]}"; do
    median "${times[ms]}" | awk -v ideal="$ideal" '{ printf " %.2f (%.2fx) |", $1, $1 / ideal }'
  done
  echo
done
