#!/bin/bash
# unfit-for-build.sh BPFTOOL PKG_CONFIG: says why a tool that is installed cannot build conclevel.
# It prints nothing if they can, or are missing.
set -u
read -ra bpftool <<<"$1"
read -ra pkg_config <<<"$2"
oldest_libbpf=1.1

if version=$("${pkg_config[@]}" --modversion libbpf 2>/dev/null) &&
  ! "${pkg_config[@]}" --atleast-version=$oldest_libbpf libbpf; then
  echo "libbpf $version is too old: the build needs $oldest_libbpf or later."
fi

if command -v "${bpftool[0]}" >/dev/null; then
  case $("${bpftool[@]}" gen help 2>&1) in
  *'gen object'*) ;;
  *'not found for kernel'*)
    echo "$1 is Ubuntu's wrapper, and has no bpftool for the running kernel: install" \
      "linux-tools-generic, and give make BPFTOOL=/usr/lib/linux-tools/VERSION/bpftool."
    ;;
  *) echo "$1 is too old: it has no 'gen object', which came with Linux 5.13." ;;
  esac
fi
