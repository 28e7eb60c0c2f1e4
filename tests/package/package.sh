#!/bin/bash
# package.sh BUILD VERSION: tests `make install`, `make uninstall` and the package of `make deb`.
set -euo pipefail
build=$(realpath "$1")
package=$build/conclevel_$2_$(dpkg --print-architecture).deb
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "  FAIL   $*"
  exit 1
}

check_prefix() {
  [ -z "$(find "$1" -type f -perm /6022)" ] || fail "a file under $1 is setuid, or writable by others"
  for file in man/man1/conclevel.1 bash-completion/completions/conclevel conclevel/report.schema.json; do
    [ -s "$1/share/$file" ] || [ -s "$1/share/$file.gz" ] || fail "$1/share/$file is missing"
  done
  scripts/as-root.sh Tracing tests/package/exercise.sh "$1" "$build" "$PWD"
}

echo "make install"
prefix="$scratch/new prefix"
${MAKE:-make} -s install PREFIX="$prefix" >/dev/null
check_prefix "$prefix"
${MAKE:-make} -s uninstall PREFIX="$prefix"
left=$(find "$prefix" -mindepth 1 \( ! -type d -o -name '*conclevel*' \))
[ -z "$left" ] || fail "make uninstall left $left"

echo "${package##*/}"
depends=$(dpkg-deb --field "$package" Depends)
for library in libbpf libdw libzydis; do
  [[ $depends == *$library* ]] || fail "the package does not depend on $library: $depends"
done
dpkg-deb --extract "$package" "$scratch/deb"
check_prefix "$scratch/deb/usr"
