#!/bin/bash
# install-packages.sh LIST...: installs what is missing of scripts/packages/LIST.txt, and starts no
# service. With INSTALL_PACKAGES=0 it only names what is missing.
set -euo pipefail
lists=$(dirname "$0")/packages
policy=/usr/sbin/policy-rc.d

installed() {
  dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u
}

# Debian starts a server as soon as it is installed, unless this hook objects. Ours objects only
# while our variable is set, so it would be harmless even if it were left behind.
forbid_services() {
  [ ! -e $policy ] || return 0
  own_policy=$policy
  # shellcheck disable=SC2016
  printf '%s\n' '#!/bin/sh' '[ -z "$CONCLEVEL_INSTALLING" ] || exit 101' >$policy
  chmod 755 $policy
}

# Otherwise the servers would start at the next boot.
disable_services_of() {
  [ -d /run/systemd/system ] && [ $# -gt 0 ] || return 0
  for unit in $(dpkg-query -L "$@" | sed -nE 's#^(/usr)?/lib/systemd/system/([^/@]+\.(service|socket|timer))$#\2#p'); do
    [ "$(systemctl is-enabled "$unit" 2>/dev/null)" = enabled ] || continue
    echo "Disabling $unit: the tests start their own servers."
    systemctl disable --quiet --now "$unit"
  done
}

# Also after a failure or Ctrl-C, which may come when some of the servers are installed already.
tidy_up() {
  local added
  rm -f "${own_policy:-}"
  mapfile -t added < <(comm -13 <(echo "$before") <(installed))
  disable_services_of "${added[@]}"
}

install_as_root() {
  before=$(installed)
  trap tidy_up EXIT
  forbid_services
  export DEBIAN_FRONTEND=noninteractive CONCLEVEL_INSTALLING=1
  local apt=(apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
  "${apt[@]}" update || echo "Some package lists could not be updated; trying with those at hand." >&2
  "${apt[@]}" install -y --no-install-recommends --no-remove "$@" </dev/null >/dev/null || {
    echo "These packages are named as in Debian 12 and 13. Elsewhere, use the archive that" \
      "'make dist' makes there, which needs nothing installed (docs/install.md)." >&2
    exit 1
  }
}

if [ "${1:-}" = --as-root ]; then
  install_as_root "${@:2}"
  exit
fi

files=()
for list in "${@:?usage: install-packages.sh LIST...}"; do files+=("$lists/$list.txt"); done
wanted=$(sed -E 's/[[:space:]]*#.*//; /^$/d' "${files[@]}" | sort -u)

if ! command -v apt-get >/dev/null; then
  echo "No apt here, so nothing is installed. Debian's names for what is needed: ${wanted//$'\n'/ }" >&2
  exit 0
fi

mapfile -t missing < <(comm -23 <(echo "$wanted") <(installed))
[ ${#missing[@]} -gt 0 ] || exit 0

if [ "${INSTALL_PACKAGES:-1}" = 0 ]; then
  echo "Not installing (INSTALL_PACKAGES=0), though these packages are missing: ${missing[*]}" >&2
  exit 0
fi
echo "Installing missing packages (INSTALL_PACKAGES=0 turns this off): ${missing[*]}"
exec "$(dirname "$0")/as-root.sh" "Installing packages" "$0" --as-root "${missing[@]}"
