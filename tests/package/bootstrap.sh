#!/bin/bash
# bootstrap.sh TREE: a minimal Debian 12 with make, git and sudo, fed by this machine's apt sources.
set -euo pipefail
tree=${1:?usage: bootstrap.sh TREE}
PATH=$PATH:/usr/sbin:/sbin

# shellcheck disable=SC2016 # apt's placeholder, not the shell's
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Label: Debian' | sed -n 1p)
# Cloud images name a file of mirrors, which debootstrap does not understand.
[[ $mirror =~ ^https?:// ]] || mirror=
unshare --mount debootstrap --variant=minbase --include=make,git,sudo bookworm "$tree" ${mirror:+"$mirror"}

sources=/etc/apt/sources.list.d/debian.sources
if [ -n "$mirror" ] && [ -f $sources ]; then
  cp $sources "$tree$sources"
  rm -f "$tree/etc/apt/sources.list"
fi
apt-config dump | { grep -iE '^Acquire::(Check-|https?::Proxy)' || true; } >"$tree/etc/apt/apt.conf.d/99host"
cp -L /etc/hosts /etc/resolv.conf "$tree/etc/"
# A new machine has no package lists either.
find "$tree/var/lib/apt/lists" "$tree/var/cache/apt" -type f -delete
touch "$tree/.complete"
