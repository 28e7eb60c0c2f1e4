#!/bin/bash
# jvm-image.sh TOOL JDK TO [JAVA_FLAG...]: runs tests/fixtures/jvm/Sleepers.java on the JDK in that
# folder. Saves what the reader needs of it as TO.zst, and what jcmd says of it as TO.txt.
set -euo pipefail
tool=$1 jdk=$2 to=$3
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT

"$jdk/bin/javac" -g -d "$classes" tests/fixtures/jvm/Sleepers.java
# It ends when this script does, and closes its input.
coproc sleepers { exec "$jdk/bin/java" -Xbatch "${@:4}" -cp "$classes" Sleepers; }
pid=$!
read -r _ <&"${sleepers[0]}"
sleep 1
# First, since a thread dump makes the VM tidy up its monitors.
"$tool" "$pid" | zstd -19 -q -f -o "$to.zst"
"$jdk/bin/jcmd" "$pid" Thread.print | sed -n '/^Found /q; /^"/p; /^\tat /p' >"$to.txt"
