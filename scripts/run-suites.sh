#!/bin/bash
# run-suites.sh SUITE... [--live SUITE...]: runs Catch2 programs one at a time, the live ones as
# root, and adds up their test cases. Only a suite that fails shows its output.
set -uo pipefail
here=$(dirname "$0")
log=$(mktemp)
trap 'rm -f "$log"' EXIT
trap 'exit 130' INT TERM

passed=0
failed=0
launcher=()

count() { sed -nE "$1" "$log" | tail -n 1; }

run_suite() {
  local start=$SECONDS status good bad
  "${launcher[@]}" timeout --foreground -k 10 "${SUITE_TIMEOUT:-600}" "$1" </dev/null >"$log" 2>&1
  status=$?
  good=$(count 's/^All tests passed .* in ([0-9]+) test cases?\)$/\1/p; s/^test cases:.* ([0-9]+) passed.*/\1/p')
  bad=$(count 's/^test cases:.* ([0-9]+) failed( *\|.*)?$/\1/p')
  good=${good:-0} bad=${bad:-0}
  # A suite that crashes, hangs or runs nothing has failed, whatever it printed.
  if ((bad == 0 && (status != 0 || good == 0))); then
    echo "$1 ended with status $status after $good test cases" >>"$log"
    bad=1
  fi
  ((bad == 0)) || cat "$log"
  printf '  %-6s %-20s %4d test cases %4d s\n' "$( ((bad)) && echo FAIL || echo ok)" "${1##*/}" \
    $((good + bad)) $((SECONDS - start))
  passed=$((passed + good))
  failed=$((failed + bad))
}

for suite in "$@"; do
  if [ "$suite" = --live ]; then
    launcher=("$here/as-root.sh" "Loading BPF programs")
  else
    run_suite "$suite"
  fi
done
echo "$passed passed, $failed failed"
((failed == 0 && passed > 0))
