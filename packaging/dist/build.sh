#!/bin/bash
# build.sh STAGED PROGRAMS SYSROOT TRIPLET ARCHIVE: packs the archive of `make dist`.
# STAGED is a prefix that `make install` has filled. The programs and their launcher come from the
# build folder PROGRAMS, and the libraries from the Debian tree SYSROOT.
set -euo pipefail
umask 022
staged=$1 programs=$2 sysroot=${3%/} triplet=$4 archive=$5
here=$(dirname "$0")
root=${archive%.tar.gz}
bundled=$root/share/doc/conclevel/bundled

fail() {
  echo "make dist: $*" >&2
  exit 1
}

# The dynamic loader and the libraries that a file names. Unlike ldd, readelf knows any CPU.
needed_by() {
  LC_ALL=C readelf --wide --program-headers --dynamic "$1" |
    sed -nE 's#.*(program interpreter: .*/|Shared library: \[)([^]]+)\].*#\2#p'
}

# "NAME VERSION" for each package. An unpacked tree has a list instead of dpkg's database.
packages() {
  if [ -n "$sysroot" ]; then
    cat "$sysroot/packages"
  else
    dpkg-query -W -f '${db:Status-Status} ${Package} ${Version}\n' | sed -n 's/^installed //p'
  fi
}

# add_licence LIBRARY
add_licence() {
  local library pattern package version found=
  while read -r library pattern; do
    # shellcheck disable=SC2053 # they are patterns
    [[ $1 == $library ]] || continue
    found=
    while read -r package version; do
      # shellcheck disable=SC2053
      [[ $package == $pattern ]] || continue
      cp -L "$sysroot/usr/share/doc/$package/copyright" "$bundled/$package"
      echo "$package $version" >>"$bundled/packages"
      found=yes
    done < <(packages)
    [ -n "$found" ] || fail "no package $pattern is there to give its licence"
  done <"$here/licences.txt"
  [ -n "$found" ] || fail "$1 is not in $here/licences.txt; add it there"
}

add_libraries_of() {
  local library folder
  for library in $(needed_by "$1"); do
    [ ! -e "$root/lib/$library" ] || continue
    for folder in lib usr/lib; do
      [ ! -e "$sysroot/$folder/$triplet/$library" ] || cp -L "$sysroot/$folder/$triplet/$library" "$root/lib/"
    done
    [ -e "$root/lib/$library" ] || fail "$library is not in $sysroot/usr/lib/$triplet"
    add_licence "$library"
    add_libraries_of "$root/lib/$library"
  done
}

rm -rf "$root"
mkdir -p "$root"/{bin,libexec,lib/loader} "$bundled"
cp -r "$staged/share" "$here/README" "$root/"
mkdir "$root/share/conclevel/terminfo"
dpkg-query -L ncurses-base | grep -E '/terminfo/./.' | while read -r entry; do
  install -D -m 644 "$entry" "$root/share/conclevel/terminfo/${entry##*/terminfo/}"
done
# Debian's copyright files refer to these texts.
cp -rL /usr/share/common-licenses "$bundled/"
add_licence -

for name in conclevel conclevel-workload; do
  cp "$programs/$name" "$root/libexec/"
  cp "$programs/launcher" "$root/bin/$name"
  add_libraries_of "$root/libexec/$name"
  ln -sr "$root"/lib/ld-linux* "$root/lib/loader/$name"
done
# The tracer looks for the workloads beside its executable, which here is the loader.
ln -s ../bin/conclevel-workload "$root/lib/"
# The workloads keep their debug information: reports on them name files and lines.
"$triplet-strip" "$root"/bin/* "$root/libexec/conclevel"
sort -u -o "$bundled/packages" "$bundled/packages"

tar -czf "$archive" -C "$(dirname "$root")" --sort=name --owner=0 --group=0 --mode=go-w "$(basename "$root")"
rm -rf "$root"
echo "$archive"
