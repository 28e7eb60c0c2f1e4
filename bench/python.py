"""What tracing costs a Python program, and whether py-spy agrees. See docs/python.md."""

import argparse
import collections
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from accuracy.process import Program, RunError, exit_on_signals
from accuracy.stage import expand
from bench.parts import interleave
from bench.stats import estimate
from bench.targets import Subject, rate_of
from bench.tracers import Tracer

# The first fills the CPUs, so whatever the tracer uses is lost to it. The second runs only Python.
COMPUTING_MODES = ["short-section", "lock-alone"]
BLOCKED_MODES = ["long-section", "sleeping-holder", "few-permits", "few-connections"]


def launch(mode: str, options: argparse.Namespace) -> Program:
    return Program(expand(f"{{python}} {{source}}/python_waits.py {mode}", options.build, 0))


def subject_of(program: Program) -> Subject:
    return Subject(program.wait_ready(), rate_of(lambda: int(program.ask("count"))))


def keeps_throughput(mode: str, options: argparse.Namespace) -> bool:
    with launch(mode, options) as program:
        windows = list(interleave(mode, subject_of(program), ["default"], options.rounds, options))
    kept = estimate([(one["before"], one["during"], one["after"]) for one in windows])
    tracer_cpu = sum(one["tracer_cpu"] for one in windows) / len(windows)
    print(f"{mode}: keeps {kept}, so 0.98 is {kept.against(0.98)}; tracer {tracer_cpu:.1%} CPU")
    return kept.against(0.98) != "missed"


def commonest_line(pid: int, py_spy: Path) -> str:
    """The innermost line of the program's own, in most of py-spy's samples."""
    with tempfile.NamedTemporaryFile("r") as folded:
        flags = ["--idle", "--format", "raw", "--duration", "1", "--output", folded.name]
        subprocess.run([py_spy, "record", "-p", str(pid), *flags], check=True, capture_output=True)
        stacks = Path(folded.name).read_text().splitlines()
    samples: collections.Counter[str] = collections.Counter()
    for stack in stacks:
        if lines := re.findall(r"python_waits\.py:\d+", stack):
            samples[lines[-1]] += int(stack.split()[-1])
    return samples.most_common(1)[0][0] if samples else "nothing"


def agrees_with_py_spy(mode: str, options: argparse.Namespace) -> bool:
    with launch(mode, options) as program:
        subject = subject_of(program)
        with Tracer("default", options.build, subject, seconds=1) as tracer:
            tracer.process.wait()
            findings = tracer.report()["findings"]
        theirs = commonest_line(subject.pid, options.build / "bench/py-spy")
    site = findings[0]["sites"][0] if findings and findings[0]["sites"] else None
    ours = f"{Path(site['file']).name}:{site['line']}" if site else "no finding"
    print(f"{mode}: conclevel {ours}, py-spy {theirs}")
    return ours == theirs


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.python", description=__doc__)
    add = parser.add_argument
    add("--only", choices=["throughput", "py-spy"], help="default: both")
    add("--build", type=Path, default=Path("build"), metavar="DIR")
    add("--rounds", type=int, default=24, metavar="N", help="traced windows; default 24")
    add("--window", type=float, default=1, metavar="S", help="default 1")
    add("--settle", type=float, default=0.3, metavar="S", help="after attaching; default 0.3")
    parser.set_defaults(tracer=None, whole=False)
    options = parser.parse_args()
    exit_on_signals()
    passed = []
    try:
        if options.only != "py-spy":
            passed += [keeps_throughput(mode, options) for mode in COMPUTING_MODES]
        if options.only != "throughput":
            passed += [agrees_with_py_spy(mode, options) for mode in BLOCKED_MODES]
    except (RunError, OSError, subprocess.CalledProcessError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
