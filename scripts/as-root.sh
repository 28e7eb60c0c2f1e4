#!/bin/bash
# as-root.sh PURPOSE COMMAND...: runs the command as root, through sudo only if that is needed.
set -euo pipefail
purpose=$1
shift
PATH=$PATH:/usr/sbin:/sbin

[ "$EUID" -ne 0 ] || exec "$@"
if ! command -v sudo >/dev/null; then
  echo "$purpose needs root, and sudo is not installed. Run this again as root." >&2
  exit 1
fi
# With sudo's variables, conclevel would use the caller's profile and give its files to the caller.
exec sudo -p "$purpose needs root. Password for %p: " \
  env -u SUDO_UID -u SUDO_GID -u SUDO_USER PATH="$PATH" "$@"
