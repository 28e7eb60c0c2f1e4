#!/bin/bash
# release.sh [TREE]: what a new user does, with the last commit. TREE is a debootstrap tree to make
# or to reuse; the test works on a copy.
set -euo pipefail
# Our caller's build folder and options are not a new user's.
unset MAKEFLAGS MFLAGS MAKELEVEL BUILD CXX CXXFLAGS LDFLAGS PREFIX DESTDIR UNITY WERROR
as_root=("$PWD/scripts/as-root.sh" "The release test")
scratch=$(mktemp -d)
trap '"${as_root[@]}" rm -rf --one-file-system "$scratch"' EXIT
tree=${1:-$scratch/debootstrap}

echo "== A clone, installed under a new prefix and then removed"
git clone --quiet "file://$PWD" "$scratch/clone"
make -s -C "$scratch/clone" -j"$(nproc)" UNITY=1 install PREFIX="$scratch/prefix"
rm -rf "$scratch/clone"
"${as_root[@]}" tests/package/exercise.sh "$scratch/prefix" "$PWD"

echo "== make demo and make test on a fresh Debian 12"
[ -e "$tree/.complete" ] || "${as_root[@]}" tests/package/bootstrap.sh "$tree"
"${as_root[@]}" cp -a "$tree" "$scratch/debian"
git bundle create --quiet "$scratch/conclevel.bundle" HEAD
"${as_root[@]}" install -m 644 "$scratch/conclevel.bundle" "$scratch/debian/srv/"
"${as_root[@]}" tests/package/enter.sh "$scratch/debian" \
  'git clone --quiet /srv/conclevel.bundle conclevel && cd conclevel && make demo && make test'
