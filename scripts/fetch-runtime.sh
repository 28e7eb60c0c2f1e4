#!/bin/bash
# fetch-runtime.sh FOLDER PACKAGES: installs conda-forge packages, such as openjdk=11 or
# python=3.13,python-freethreading, below the folder, unless they are there. Prints where they are.
set -euo pipefail
prefix=$(realpath -m "$1/conda/${2//[^A-Za-z0-9.]/-}")
IFS=, read -ra packages <<<"$2"

if [ ! -e "$prefix/complete" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "Fetching $2 needs micromamba, which is not installed. See mamba.readthedocs.io." >&2
    exit 1
  fi
  rm -rf "$prefix"
  micromamba create --quiet --yes --root-prefix "$(dirname "$prefix")/root" --prefix "$prefix" \
    --override-channels --channel conda-forge "${packages[@]}" >&2
  touch "$prefix/complete"
fi
echo "$prefix"
