"""What tracing costs a Java program, and whether `jcmd Thread.print` agrees. See docs/java.md."""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from accuracy import corpus
from accuracy.process import RunError, exit_on_signals
from accuracy.reports import conclevel
from accuracy.stage import staged
from bench.parts import interleave, whole_trace
from bench.stats import estimate
from bench.targets import Subject, rate_of

WAITING = "hot-lock locked-getter long-section sleeping-holder small-pool deadlock".split()
WAITS = re.compile(r"- (waiting to lock|parking to wait for) ")
OWN_FRAME = re.compile(r"\tat (Cases[\w$.]*)\(Cases\.java:(-?\d+)\)")


def case_named(name: str) -> corpus.Case:
    return next(case for case in corpus.load() if case.name == f"java-{name}")


def waiting_lines(dump: str) -> Counter[tuple[str, int]]:
    """The program's innermost frame in each thread that waits for a monitor or is parked."""
    threads = dump.partition("\nFound ")[0].split("\n\n")
    frames = (OWN_FRAME.search(thread) for thread in threads if WAITS.search(thread))
    return Counter((frame[1], int(frame[2])) for frame in frames if frame)


def agrees(name: str, build: Path) -> bool:
    case = case_named(name)
    seconds = case.seconds or 1
    with staged(case, build, seconds) as running:
        arguments = ["attach", *running.selector, "-d", str(seconds), "--json"]
        findings = json.loads(conclevel(build, arguments))["findings"]
        command = ["jcmd", str(running.pid), "Thread.print"]
        dump = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    counts = waiting_lines(dump)
    theirs = [site for site, count in counts.items() if count == max(counts.values())]
    sites = findings[0]["sites"] if findings else []
    function, line = (sites[0]["function"], sites[0]["line"] or 0) if sites else ("nothing", 0)
    # jcmd may give the line after `synchronized (...) {`, and none for a synchronized method.
    same = any(name == function and at in (line, line + 1, -1) for name, at in theirs)
    print("ok  " if same else "FAIL", f"{name:16} conclevel {function}:{line}, jcmd {theirs}")
    return same


def jcmd(options: argparse.Namespace) -> bool:
    results = [agrees(name, options.build) for name in WAITING]
    return all(results)


def throughput(options: argparse.Namespace) -> bool:
    """The program fills the CPUs, so whatever the tracer uses is lost to it."""
    with staged(case_named("short-section"), options.build, 0) as running:
        subject = Subject(running.pid, rate_of(lambda: running.progress()[0]))
        rounds = list(interleave("java", subject, ["default"], options.rounds, options))
    kept = estimate([(each["before"], each["during"], each["after"]) for each in rounds])
    cpu = sum(each["tracer_cpu"] for each in rounds) / len(rounds)
    print(
        f"keeps {kept} of its throughput: 0.98 is {kept.against(0.98)}; tracer {cpu:.1%} of a CPU"
    )
    return kept.against(0.98) != "missed"


def crowd(options: argparse.Namespace) -> bool:
    with staged(case_named("crowd"), options.build, 0) as running:
        subject = Subject(running.pid, rate_of(lambda: running.progress()[0]))
        trace = whole_trace(subject, "default", 3, options)
    first, wall, memory = trace["first"], trace["wall"], trace["resident"] / 1e6
    print(f"2,000 threads: first is '{first}'; a 3 s trace took {wall:.2f} s and {memory:.0f} MB")
    return bool("Cart monitor" in first and wall < 4 and memory < 200)


def main() -> int:
    parts = {part.__name__: part for part in (jcmd, throughput, crowd)}
    parser = argparse.ArgumentParser(prog="python3 -m bench.java", description=__doc__)
    parser.set_defaults(tracer=None, whole=False, window=1.0, settle=0.5)
    parser.add_argument("--part", action="append", choices=parts, help="default: all of them")
    parser.add_argument("--build", type=lambda text: Path(text).resolve(), default="build")
    parser.add_argument("--rounds", type=int, default=24, help="of throughput (default 24)")
    options = parser.parse_args()
    exit_on_signals()
    try:
        failed = [name for name in options.part or parts if not parts[name](options)]
    except (RunError, OSError, subprocess.CalledProcessError) as error:
        failed = [str(error)]
    if failed:
        print("FAIL", *failed, file=sys.stderr)
    return len(failed)


if __name__ == "__main__":
    sys.exit(main())
