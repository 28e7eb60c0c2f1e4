#!/bin/bash
# dist.sh ARCHIVE BUSYBOX [TREE]: the archive of `make dist` must work in a root that has only
# busybox, and in Debian 11. TREE is a debootstrap tree to make or to reuse. Needs root.
set -euo pipefail
place='/opt/any place'

fail() {
  echo "  FAIL   $*"
  exit 1
}

# dist.sh --in ROOT UNPACKED SCRATCH, in a mount namespace of its own.
if [ "$1" = --in ]; then
  root=$2 unpacked=$3 scratch=$4
  mount -t tmpfs opt "$root/opt"
  mount -t tmpfs tmp "$root/tmp"
  mount -t proc proc "$root/proc"
  mount --rbind /sys "$root/sys"
  mount --rbind /dev "$root/dev"
  cp -a "$unpacked" "$root$place"
  ln -s "$place/bin/conclevel" "$root/opt/link"

  # exercise.sh stays outside, and its programs go in.
  mkdir -p "$scratch/bin"
  wrap() {
    printf '#!/bin/bash\nexec chroot %q %q "$@"\n' "$root" "$2" >"$scratch/bin/$1"
    chmod +x "$scratch/bin/$1"
  }
  wrap conclevel /opt/link
  wrap conclevel-workload "$place/bin/conclevel-workload"
  tests/package/exercise.sh "$scratch"

  # The full screen, with none of the root's terminal descriptions to help.
  export TOOL=$scratch/bin/conclevel
  # shellcheck disable=SC2016 # for the shell that script starts
  env -u TERMINFO -u TERMINFO_DIRS TERM=xterm-256color SHELL=/bin/sh timeout 60 \
    script -qec '"$TOOL" top -n 1 -d 0.2 -p $$; exit $?' /dev/null >"$scratch/screen" </dev/null || true
  for part in $'\e[?1049h' CULPRIT; do
    grep -qF "$part" "$scratch/screen" || fail "top did not draw its screen: $(cat -v "$scratch/screen")"
  done
  echo "  ok     conclevel top, on a terminal"

  seen=$(env -i ONLY=this "$(command -v chroot)" "$root" /opt/link run -o /dev/null -- /bin/cat /proc/self/environ | tr '\0' ' ')
  [ "$seen" = 'ONLY=this ' ] || fail "run changed its command's environment to: $seen"
  echo "  ok     conclevel run"
  exit
fi

archive=$1 busybox=$2
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
tree=${3:-$scratch/debian}
mkdir "$scratch/unpacked"
tar -xzf "$archive" --strip-components=1 -C "$scratch/unpacked"
for licence in libc6 libbpf1 libcli11-dev common-licenses/LGPL-2.1 packages; do
  [ -s "$scratch/unpacked/share/doc/conclevel/bundled/$licence" ] || fail "the archive lacks $licence"
done

echo "== A root with only busybox"
mkdir -p "$scratch"/busybox/{bin,dev,opt,proc,sys,tmp}
cp "$busybox" "$scratch/busybox/bin/cat"
cp "$busybox" "$scratch/busybox/bin/sh"
unshare --mount "$0" --in "$scratch/busybox" "$scratch/unpacked" "$scratch"

echo "== Debian 11"
[ -e "$tree/.complete" ] || tests/package/bootstrap.sh bullseye "$tree" >/dev/null
unshare --mount "$0" --in "$tree" "$scratch/unpacked" "$scratch"
