#!/bin/bash
# release.sh TREES CODENAME...: what a new user does, with the last commit, on these releases of
# Debian. TREES is a folder of debootstrap trees to make or to reuse, or ''; the test works on copies.
set -euo pipefail
# Our caller's build folder and options are not a new user's.
unset MAKEFLAGS MFLAGS MAKELEVEL BUILD CXX CXXFLAGS LDFLAGS PREFIX DESTDIR UNITY WERROR
as_root=("$PWD/scripts/as-root.sh" "The release test")
scratch=$(mktemp -d)
trap '"${as_root[@]}" rm -rf --one-file-system "$scratch"' EXIT
trees=${1:-$scratch/debootstrap}
shift

echo "== A clone, installed under a new prefix and then removed"
git clone --quiet "file://$PWD" "$scratch/clone"
make -s -C "$scratch/clone" -j"$(nproc)" install PREFIX="$scratch/prefix"
rm -rf "$scratch/clone"
"${as_root[@]}" tests/package/exercise.sh "$scratch/prefix" "$PWD"

git bundle create --quiet "$scratch/conclevel.bundle" HEAD
mkdir -p "$trees"
for codename in "$@"; do
  echo "== make demo and make test on a fresh Debian $codename"
  [ -e "$trees/$codename/.complete" ] || "${as_root[@]}" tests/package/bootstrap.sh "$codename" "$trees/$codename"
  "${as_root[@]}" cp -a "$trees/$codename" "$scratch/$codename"
  "${as_root[@]}" install -m 644 "$scratch/conclevel.bundle" "$scratch/$codename/srv/"
  "${as_root[@]}" tests/package/enter.sh "$scratch/$codename" \
    'git clone --quiet /srv/conclevel.bundle conclevel && cd conclevel && make demo && make test'
done
