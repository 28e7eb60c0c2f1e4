#!/bin/bash
# A machine that cannot build conclevel is told why, and where the archive is described.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# expect TEXT MAKE-ARGUMENT...
expect() {
  if "${MAKE:-make}" --dry-run all BUILD="$scratch/build" "${@:2}" >"$scratch/out" 2>&1 ||
    ! grep -q "$1.*make dist" "$scratch/out"; then
    echo "  FAIL   make ${*:2}: expected a refusal with '$1', but saw: $(tail -n 3 "$scratch/out")"
    exit 1
  fi
  echo "  ok     $1"
}

# As on Ubuntu 22.04, where a package is missing too, and `make deps` would not help.
printf '%s\n' 'Name: libbpf' 'Description: old' 'Version: 0.5.0' >"$scratch/libbpf.pc"
PKG_CONFIG_PATH=$scratch expect 'libbpf 0.5.0 is too old' CLANG="$scratch/absent"

printf '%s\n' '#!/bin/sh' 'echo "WARNING: bpftool not found for kernel 6.8.0-45" >&2' 'exit 2' >"$scratch/bpftool"
chmod +x "$scratch/bpftool"
expect "Ubuntu's wrapper" BPFTOOL="$scratch/bpftool"
expect "no 'gen object'" BPFTOOL=true
