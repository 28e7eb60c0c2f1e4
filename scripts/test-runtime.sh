#!/bin/bash
# test-runtime.sh BUILD CASES PROGRAMS VERSION...: traces the corpus cases that match CASES on each
# version of a runtime, and on the last also in other PID and mount namespaces. See mk/runtimes.mk.
set -euo pipefail
build=$(realpath "$1") cases=$2
read -ra programs <<<"$3"
read -ra flags <<<"${ACCURACY_FLAGS:-}"
shift 3
# Found now, before a fetched version leads the PATH.
runner=$(command -v "$PYTHON")
failed=()

# score NAME FLAG...
score() {
  echo "== $cases on $1"
  PATH=$prefix/bin:$PATH scripts/as-root.sh Tracing "$runner" -B -m accuracy.runner \
    --build "$folder" --only "$cases" --verdicts --python "$prefix/bin/python3" --version "$number" \
    "${@:2}" "${flags[@]}" ||
    failed+=("$1")
}

for version in "$@"; do
  prefix=$(scripts/fetch-runtime.sh "$DOWNLOADS" "$version")
  number=${version#*=}
  number=${number/,python-freethreading/t}
  folder=$build/runtimes/$(basename "$prefix")
  mkdir -p "$folder/accuracy"
  ln -sf "$build/conclevel" "$folder/conclevel"
  for program in "${programs[@]}"; do
    env -u GOROOT -u JAVA_HOME PATH="$prefix/bin:$PATH" \
      "$MAKE" -s BUILD="$folder" "$folder/accuracy/$program"
  done
  score "$version" --keep "$folder/kept"
done
score "$version, in other namespaces" --namespaces

for name in "${failed[@]}"; do echo "FAIL $cases on $name" >&2; done
[ ${#failed[@]} -eq 0 ]
