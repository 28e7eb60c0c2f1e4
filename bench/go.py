"""What tracing costs a Go program, and whether Go's own profile agrees. See docs/go.md."""

import argparse
import collections
import json
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from accuracy.process import Program, RunError, exit_on_signals
from accuracy.reports import conclevel
from bench.parts import interleave, whole_trace
from bench.stats import estimate
from bench.targets import Subject, rate_of

WAITING = "mutex long-section sleep-under-lock slow-writer few-permits small-sql-pool".split()


def start(options: argparse.Namespace, mode: str, *environment: str) -> Program:
    return Program(["env", *environment, str(options.build / "accuracy/go"), mode], grace=10)


def subject_of(program: Program) -> Subject:
    return Subject(program.wait_ready(), rate_of(lambda: int(program.ask("count"))))


def first_site(options: argparse.Namespace, pid: int) -> str:
    report = json.loads(conclevel(options.build, ["attach", str(pid), "-d", "1", "--json"]))
    sites = [site for finding in report["findings"] for site in finding["sites"]]
    return f"{sites[0]['function']}:{sites[0]['line']}" if sites else "none"


def first_site_of_profile(text: str) -> str:
    """Each record is its delay, then a line for each frame."""
    delays: collections.Counter[str] = collections.Counter()
    for delay, frames in re.findall(r"^(\d+) \d+ @.*\n((?:#.*\n)+)", text, re.MULTILINE):
        if own := re.search(r"\t(main\.\S+)\+0x\w+\s+\S+:(\d+)", frames):
            delays[f"{own[1]}:{own[2]}"] += int(delay)
    return delays.most_common(1)[0][0] if delays else "none"


def throughput(options: argparse.Namespace) -> bool:
    """The program fills the CPUs, so whatever the tracer uses is lost to it."""
    with start(options, "short-section") as program:
        rounds = list(interleave("go", subject_of(program), ["default"], options.rounds, options))
    kept = estimate([(each["before"], each["during"], each["after"]) for each in rounds])
    verdict = kept.against(0.98)
    print(f"keeps {kept} of its throughput: 0.98 is {verdict}")
    print(f"the tracer uses {sum(r['tracer_cpu'] for r in rounds) / len(rounds):.1%} of a CPU")
    return verdict != "missed"


def crowd(options: argparse.Namespace) -> bool:
    with start(options, "crowd") as program:
        trace = whole_trace(subject_of(program), "default", 3, options)
    print("100,000 goroutines: first is '{first}', at level {outcome}".format(**trace))
    print("a 3 s trace took {wall:.2f} s, {cpu:.2f} s of CPU and {resident:,} B".format(**trace))
    return "main.cacheLock" in trace["first"] and trace["wall"] < 4 and trace["resident"] < 200e6


def profiles(options: argparse.Namespace) -> bool:
    agreed = True
    for mode in WAITING:
        with tempfile.NamedTemporaryFile("r") as profile:
            with start(options, mode, f"BLOCK_PROFILE={profile.name}") as program:
                ours = first_site(options, program.wait_ready())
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
    parser.set_defaults(tracer=None, whole=False, settle=0.3)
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
