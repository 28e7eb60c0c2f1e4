#!/bin/bash
# missing-for-build.sh CXX CLANG BPFTOOL PKG_CONFIG: prints the Debian names of what the build lacks.
# It looks for the things themselves, so it works on any distribution.
set -u
read -ra cxx <<<"$1"

have() { command -v "${1%% *}" >/dev/null; }

have "$1" || echo g++
have "$2" || echo clang
have "$3" || echo bpftool
have "$4" || echo pkgconf

while read -r header package; do
  if have "$1"; then
    printf '#if !__has_include(<%s>)\n%s\n#endif\n' "$header" "$package"
  elif [ ! -e "/usr/include/$header" ]; then
    echo "$package"
  fi
done <<LIST | if have "$1"; then "${cxx[@]}" -E -P -x c++ -; else cat; fi
bpf/libbpf.h libbpf-dev
elfutils/libdw.h libdw-dev
gelf.h libelf-dev
Zydis/Zydis.h libzydis-dev
libiberty/demangle.h libiberty-dev
fmt/format.h libfmt-dev
CLI/CLI.hpp libcli11-dev
nlohmann/json.hpp nlohmann-json3-dev
protozero/pbf_builder.hpp libprotozero-dev
curses.h libncurses-dev
zlib.h zlib1g-dev
zstd.h libzstd-dev
LIST
