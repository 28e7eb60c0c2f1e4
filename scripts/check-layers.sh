#!/bin/bash
# check-layers.sh 'MODULE:USED MODULES'...: holds the sources' #include lines to the architecture.
# Modules come lowest first, and may use only those named before them, which rules out cycles.
set -euo pipefail
status=0

# includes FOLDER...: "file:line:header" for each #include.
includes() {
  { grep -rsnE --include='*.c' --include='*.cpp' --include='*.h' '^\s*#\s*include' "$@" || true; } |
    sed -E 's/^([^:]+:[0-9]+):[^<"]*[<"]([^>"]+).*/\1:\2/'
}

# refuse REASON LINES
refuse() {
  [ -n "$2" ] || return 0
  while IFS=: read -r file line header; do echo "$file:$line: includes $header, but $1"; done <<<"$2" >&2
  status=1
}

matching() { grep -E ":($1)[^:]*\$" || true; }
except() { grep -vE ":($1)[^:]*\$" || true; }

lower=" "
for entry in "$@"; do
  module=${entry%%:*}
  read -ra uses <<<"${entry#*:}"
  allowed="(conclevel|src)/$module/"
  for used in "${uses[@]}"; do
    if [[ $lower != *" $used "* ]]; then
      echo "mk/tracer.mk: $module uses $used, which is not below it" >&2
      status=1
    fi
    allowed+="|conclevel/$used/"
  done
  lower+="$module "

  found=$(includes "src/$module" "include/conclevel/$module")
  refuse "$module may use only the public headers of: ${uses[*]:-no other module}" \
    "$(matching '(conclevel|src)/[^/]+/|(workloads|tests|accuracy|bench)/|\.\./' <<<"$found" | except "$allowed")"
  refuse "a public header may not include a private one" \
    "$(includes "include/conclevel/$module" | matching src/)"
  [ "$module" = probe ] ||
    refuse "only src/probe knows libbpf" "$(matching 'bpf/|conclevel\.skel\.h' <<<"$found")"
done

for folder in src/*/ include/conclevel/*/; do
  if [[ $lower != *" $(basename "$folder") "* ]]; then
    echo "$folder is not a module of mk/tracer.mk" >&2
    status=1
  fi
done

refuse "only src/probe knows libbpf" "$(includes include/conclevel/probe | matching 'bpf/|conclevel\.skel\.h')"
refuse "analysis makes no system call and reads no clock" \
  "$(includes src/analysis include/conclevel/analysis | matching \
    'sys/|(unistd|fcntl|time|sched|signal|pthread|poll|dirent|stdio)\.h$|(chrono|ctime|csignal|cstdio|thread|filesystem|fstream|iostream)$|conclevel/base/(clock|fd)\.h')"
refuse "the workloads are independent of the tracer" \
  "$(includes workloads | matching '(\.\./)*(include/)?(conclevel|src|bpf)/')"
exit $status
