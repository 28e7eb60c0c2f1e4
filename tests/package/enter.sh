#!/bin/bash
# enter.sh TREE COMMAND: runs a shell command in a Debian tree, as an ordinary user who may use sudo.
# The mounts are in a namespace of their own, and end with it. Needs root.
set -euo pipefail
if [ "$1" != --unshared ]; then exec unshare --mount "$0" --unshared "$@"; fi
tree=$2 command=$3

mount --bind "$tree" "$tree"
mount -o remount,bind,suid,dev,exec "$tree"
cd "$tree"
mount -t proc proc proc
mount --rbind /sys sys
mount --rbind /dev dev
# Not chroot, under which the kernel refuses the user namespaces that the tests make.
pivot_root . mnt
hash -r
umount --lazy /mnt
cd /

id newcomer >/dev/null 2>&1 || useradd --create-home newcomer
printf '%s\n' 'Defaults !fqdn' 'newcomer ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/newcomer
cd /home/newcomer
exec setpriv --reuid=newcomer --regid=newcomer --init-groups --reset-env bash -c "$command"
