"""Checks that conclevel blames the Java line at which `jcmd Thread.print` shows most waiters."""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from accuracy import corpus
from accuracy.corpus import Case
from accuracy.process import RunError, exit_on_signals
from accuracy.reports import conclevel
from accuracy.stage import staged

CASES = "hot-lock locked-getter long-section sleeping-holder small-pool deadlock".split()
WAITS = re.compile(r"- (waiting to lock|parking to wait for) ")
OWN_FRAME = re.compile(r"\tat (Cases[\w$.]*)\(Cases\.java:(-?\d+)\)")


def waiting_lines(dump: str) -> Counter[tuple[str, int]]:
    """The program's innermost frame in each thread that waits for a monitor or is parked."""
    threads = dump.partition("\nFound ")[0].split("\n\n")
    frames = (OWN_FRAME.search(thread) for thread in threads if WAITS.search(thread))
    return Counter((frame[1], int(frame[2])) for frame in frames if frame)


def agrees(case: Case, build: Path) -> bool:
    seconds = case.seconds or 1
    with staged(case, build, seconds) as running:
        arguments = ["attach", *running.selector, "-d", str(seconds), "--json"]
        findings = json.loads(conclevel(build, arguments))["findings"]
        command = ["jcmd", str(running.pid), "Thread.print"]
        dump = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    counts = waiting_lines(dump)
    theirs = [site for site, count in counts.items() if count == max(counts.values())]
    first = next(iter(findings[0]["sites"]), {}) if findings else {}
    function, line = first.get("function"), first.get("line") or 0
    # jcmd may give the line after `synchronized (...) {`, and none for a synchronized method.
    same = any(name == function and at in (line, line + 1, -1) for name, at in theirs)
    print("ok  " if same else "FAIL", f"{case.name:24} conclevel {function}:{line}, jcmd {theirs}")
    return same


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m accuracy.jcmd", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), metavar="DIR")
    build = parser.parse_args().build.resolve()
    exit_on_signals()
    try:
        cases = {case.name: case for case in corpus.load()}
        results = [agrees(cases[f"java-{name}"], build) for name in CASES]
    except (RunError, OSError, subprocess.CalledProcessError) as error:
        print(f"jcmd: {error}", file=sys.stderr)
        return 1
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
