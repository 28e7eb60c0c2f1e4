#!/bin/bash
# build.sh BUILD VERSION: turns what `make deb` installed under BUILD/deb into BUILD/conclevel_*.deb.
set -euo pipefail
umask 022
build=$1 version=$2
template=$(realpath "$(dirname "$0")/control.in")
architecture=$(dpkg --print-architecture)
package=conclevel_${version}_$architecture.deb

cd "$build/deb"
root=debian/conclevel
mkdir -p $root/DEBIAN

# The workloads keep their debug information: reports on them name files and lines.
strip $root/usr/bin/conclevel
gzip -9n $root/usr/share/man/man1/*.1
mv $root/usr/share/zsh/site-functions $root/usr/share/zsh/vendor-completions

# dpkg-shlibdeps insists on a source package's control file, but needs nothing from it.
: >debian/control
depends=$(dpkg-shlibdeps -O $root/usr/bin/*)
sed -e "s/@VERSION@/$version/" -e "s/@ARCHITECTURE@/$architecture/" \
  -e "s/@SIZE@/$(du -sk $root/usr | cut -f 1)/" -e "s/@DEPENDS@/${depends#shlibs:Depends=}/" \
  "$template" >$root/DEBIAN/control
(cd $root && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

find $root -type d -exec chmod u=rwx,go=rx,g-s {} +
dpkg-deb --root-owner-group -z1 --build $root "../$package" >/dev/null
echo "$build/$package"
