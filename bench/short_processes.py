"""Fixed work made of short processes, timed with and without `conclevel run`."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from accuracy.process import RunError
from accuracy.scoring import outcome_of

SOURCES = 200
JOBS = {
    "shell-loop": "for j in 1 2; do (for i in $(seq 3000); do /bin/true; done) & done; wait",
    "make-j2": "make -s -j2 -B",
    "xargs-P2": "seq 4000 | xargs -P2 -n1 /bin/true",
}
# Timed from inside, which leaves out loading the BPF programs and writing the report.
TIMED = 'began=$(date +%s%N); sh -c "$0"; echo $(($(date +%s%N) - began))'


def write_project(folder: Path) -> None:
    for number in range(SOURCES):
        (folder / f"f{number}.c").write_text(f"int f{number}(int x) {{ return x * {number}; }}\n")
    objects = " ".join(f"f{number}.o" for number in range(SOURCES))
    (folder / "Makefile").write_text(f"all: {objects}\n")


def seconds_for(job: str, folder: Path, launcher: list[str]) -> float:
    command = [*launcher, "sh", "-c", TIMED, JOBS[job]]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0 or done.stderr:
        raise RunError(f"{job} failed: {done.stderr.strip()[-500:]}")
    return int(done.stdout) / 1e9


def measure(job: str, build: Path, rounds: int) -> Iterator[dict[str, Any]]:
    """Each traced run lies between two plain ones."""
    with tempfile.TemporaryDirectory(prefix="conclevel-bench-") as name:
        folder = Path(name)
        write_project(folder)
        report = folder / "report.json"
        traced = [str(build / "conclevel"), "run", "--json", "-o", str(report), "--"]
        seconds_for(job, folder, [])  # fills the page cache
        before = seconds_for(job, folder, [])
        for _ in range(rounds):
            during = seconds_for(job, folder, traced)
            after = seconds_for(job, folder, [])
            outcome = outcome_of(json.loads(report.read_text()))
            yield {"before": before, "during": during, "after": after, "outcome": outcome}
            before = after
