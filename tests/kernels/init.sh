#!/bin/sh
# The guest's first process. It runs each line that arrives on the console, and answers with one
# line: "@@", the exit status, and both output streams in base64.
/bin/busybox --install -s /bin
export PATH=/bin HOME=/tmp

mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t cgroup2 cgroup /sys/fs/cgroup
mount -t securityfs security /sys/kernel/security
stty -echo

echo "@@ 0 : :"
while read -r command; do
  # New files each time, since a process left in the background keeps the old ones open.
  rm -f /tmp/out /tmp/err
  (eval "$command") </dev/null >/tmp/out 2>/tmp/err
  echo "@@ $? :$(base64 -w 0 /tmp/out) :$(base64 -w 0 /tmp/err)"
done
