#!/bin/bash
# bootstrap.sh CODENAME TREE: a minimal Debian with make, git and sudo, fed by this machine's apt sources.
set -euo pipefail
codename=$1 tree=${2:?usage: bootstrap.sh CODENAME TREE}
own_codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
PATH=$PATH:/usr/sbin:/sbin

# shellcheck disable=SC2016 # apt's placeholder, not the shell's
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $own_codename" 'Label: Debian' | sed -n 1p)
# Cloud images name a file of mirrors, which debootstrap does not understand.
[[ $mirror =~ ^https?:// ]] || mirror=
unshare --mount debootstrap --variant=minbase --include=make,git,sudo "$codename" "$tree" ${mirror:+"$mirror"}

sources=/etc/apt/sources.list.d/debian.sources
if [ -n "$mirror" ] && [ -f $sources ] && [ "$codename" = "$own_codename" ]; then
  cp $sources "$tree$sources"
  rm -f "$tree/etc/apt/sources.list"
fi
apt-config dump | { grep -iE '^Acquire::(Check-|https?::Proxy)' || true; } >"$tree/etc/apt/apt.conf.d/99host"
cp -L /etc/hosts /etc/resolv.conf "$tree/etc/"
# A new machine has no package lists either.
find "$tree/var/lib/apt/lists" "$tree/var/cache/apt" -type f -delete
touch "$tree/.complete"
