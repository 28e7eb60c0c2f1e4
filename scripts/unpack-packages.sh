#!/bin/bash
# unpack-packages.sh ARCHITECTURE FOLDER kernel METAPACKAGE
# unpack-packages.sh ARCHITECTURE FOLDER sysroot PACKAGE...
# Downloads from this machine's apt sources and unpacks into FOLDER: the current kernel of a series
# as FOLDER/vmlinuz, or packages with all that they depend on. It keeps package lists of its own, so
# it needs no privileges, and the machine's packages and architectures stay as they are.
# With RELEASE=CODENAME in the environment, it takes that Debian release from the machine's mirror.
set -euo pipefail
architecture=$1 folder=$(realpath -m "$2") kind=$3
shift 3

state=$(dirname "$folder")/apt-$architecture${RELEASE:+-$RELEASE}
mkdir -p "$state/lists/partial"
exec 9>"$state/lock"
flock 9
work=$(mktemp -d "$state/work.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/archives/partial" "$work/tree" "$work/no-hooks"
: >"$state/status"

# The machine's settings, without the hooks that act on the machine after an update.
{
  apt-config dump | grep -E '^Acquire::(Check-|https?::)' || true
  cat <<CONFIG
Dir::Etc::Parts "$work/no-hooks";
Dir::State::Lists "$state/lists";
Dir::State::Status "$state/status";
Dir::State::Extended_States "$state/extended-states";
Dir::Cache "$state";
Dir::Cache::Archives "$work/archives";
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Acquire::Retries "3";
Debug::NoLocking "true";
CONFIG
} >"$work/apt.conf"
if [ -n "${RELEASE:-}" ]; then
  # shellcheck disable=SC2016 # apt's placeholder, not the shell's
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror:-http://deb.debian.org/debian} $RELEASE main" >"$work/sources.list"
  printf 'Dir::Etc::SourceList "%s";\nDir::Etc::SourceParts "%s";\n' "$work/sources.list" "$work/no-hooks" >>"$work/apt.conf"
fi
export APT_CONFIG=$work/apt.conf LC_ALL=C

if [ -z "$(find "$state" -maxdepth 1 -name updated -mmin -60)" ]; then
  apt-get -qq update
  touch "$state/updated"
fi

case $kind in
kernel)
  package=$(apt-cache depends "$1" | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p') || true
  if [ -z "$package" ]; then
    echo "This machine's apt sources have no $1; it needs Debian 12's main and security archives." >&2
    exit 1
  fi
  echo "Fetching $package"
  (cd "$work/archives" && apt-get -qq download "$package")
  dpkg-deb --fsys-tarfile "$work"/archives/*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$work/tree/vmlinuz"
  ;;
sysroot)
  echo "Fetching for $architecture: $*"
  apt-get -qq install -y --download-only --no-install-recommends "$@" >/dev/null
  for archive in "$work"/archives/*.deb; do dpkg-deb -x "$archive" "$work/tree"; done
  # shellcheck disable=SC2016 # dpkg's placeholders
  printf '%s\0' "$work"/archives/*.deb | xargs -0 -n 1 dpkg-deb -W --showformat '${Package} ${Version}\n' >"$work/tree/packages"
  # An absolute link would lead out of the tree, to this machine's file.
  find "$work/tree" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$work/tree$(readlink "$link")" "$link"
  done
  ;;
*)
  echo "unpack-packages.sh: the kind is 'kernel' or 'sysroot', not '$kind'" >&2
  exit 2
  ;;
esac
rm -rf "$folder"
mv "$work/tree" "$folder"
