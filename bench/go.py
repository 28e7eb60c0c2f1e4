"""What tracing costs a Go program, and whether Go's own profile agrees. See docs/go.md."""

import argparse
import collections
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from accuracy.process import Program, RunError, exit_on_signals
from bench.stats import Triple, estimate
from bench.targets import rate_of
from bench.tracers import Tracer

# Each fills the CPUs, so whatever the tracer uses is lost to it.
BUSY_MODES = ["short-section", "wide-stage"]
WAITING_MODES = ["mutex", "long-section", "sleep-under-lock", "slow-writer", "few-permits"]
WAITING_MODES += ["small-sql-pool"]


def start(options: argparse.Namespace, mode: str, *environment: str) -> Program:
    return Program(["env", *environment, str(options.build / "accuracy/go"), mode], grace=10)


def trace(options: argparse.Namespace, pid: int, seconds: float) -> tuple[dict[str, Any], int]:
    """The report, and the most memory that conclevel had, in bytes."""
    command = [options.build / "conclevel", "attach", str(pid), "-d", str(seconds), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tracer:
        text = tracer.stdout.read() if tracer.stdout else b""
        _, status, usage = os.wait4(tracer.pid, 0)
    if status != 0:
        raise RunError("conclevel failed")
    return json.loads(text), usage.ru_maxrss * 1024


def first_site(report: dict[str, Any]) -> str:
    sites = [finding["site"] for finding in report["findings"] if finding.get("site")]
    return f"{sites[0]['function']}:{sites[0]['line']}" if sites else "none"


def first_site_of_profile(text: str) -> str:
    """Each record is its delay, then a line for each frame."""
    delays: collections.Counter[str] = collections.Counter()
    for delay, frames in re.findall(r"^(\d+) \d+ @.*\n((?:#.*\n)+)", text, re.MULTILINE):
        if own := re.search(r"\t(main\.\S+)\+0x\w+\s+\S+:(\d+)", frames):
            delays[f"{own[1]}:{own[2]}"] += int(delay)
    return delays.most_common(1)[0][0] if delays else "none"


def throughput(options: argparse.Namespace) -> bool:
    missed = False
    for mode in BUSY_MODES:
        with start(options, mode) as program:
            pid = program.wait_ready()
            meter = rate_of(lambda: int(program.ask("count")))  # noqa: B023 - used in this round
            triples: list[Triple] = []
            before = meter(options.window)
            for _ in range(options.rounds):
                with Tracer("default", options.build, pid) as tracer:
                    tracer.wait_attached()
                    during = meter(options.window)
                    tracer.stop()
                triples.append((before, during, before := meter(options.window)))
        kept = estimate(triples)
        print(f"{mode}: keeps {kept} of its throughput; 0.98 is {kept.against(0.98)}")
        missed |= kept.against(0.98) == "missed"
    return not missed


def crowd(options: argparse.Namespace) -> bool:
    with start(options, "crowd") as program:
        pid = program.wait_ready()
        began = time.monotonic()
        report, memory = trace(options, pid, 3)
        took = time.monotonic() - began
    site = first_site(report)
    print(f"100,000 goroutines: first is {site}; a 3 s trace took {took:.2f} s", end=" ")
    print(f"and {memory / 1e6:.0f} MB")
    return site.startswith("main.fetchLocked:") and took < 4 and memory < 200e6


def profiles(options: argparse.Namespace) -> bool:
    agreed = True
    for mode in WAITING_MODES:
        with tempfile.NamedTemporaryFile("r") as profile:
            with start(options, mode, f"BLOCK_PROFILE={profile.name}") as program:
                ours = first_site(trace(options, program.wait_ready(), 1)[0])
            theirs = first_site_of_profile(profile.read())
        print(f"{mode}: conclevel {ours}, block profile {theirs}")
        agreed &= ours == theirs != "none"
    return agreed


PARTS: dict[str, Callable[[argparse.Namespace], bool]] = {
    "throughput": throughput,
    "crowd": crowd,
    "profiles": profiles,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.go", description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all of them")
    parser.add_argument("--build", type=Path, default=Path("build"), metavar="DIR")
    parser.add_argument("--rounds", type=int, default=24, help="traced windows (default 24)")
    parser.add_argument("--window", type=float, default=1, help="in seconds (default 1)")
    options = parser.parse_args()
    exit_on_signals()
    try:
        failed = [name for name in options.part or PARTS if not PARTS[name](options)]
    except (RunError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    for name in failed:
        print(f"FAIL {name}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
