"""Measures what conclevel costs, and prints tables of everything in the results file."""

import argparse
import json
import os
import sys
from datetime import datetime
from pathlib import Path

from accuracy.process import RunError, exit_on_signals
from bench import chart, tables
from bench.parts import PARTS, USUAL_TRACE, Record
from bench.tracers import NONE, OURS, PEERS, PROFILERS

CPUS = 2
START_AND_EXIT = 0.4  # seconds that a trace takes beyond its own length, on a full machine


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.runner", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", help=f"{', '.join(PARTS)} or report (default: all but soak)")
    add("--build", type=Path, default=Path("build"), metavar="DIR")
    add("--only", action="append", metavar="GLOB", help="rows to measure; may be repeated")
    tracers = [NONE, *OURS, *PEERS, *PROFILERS]
    add("--tracer", action="append", choices=tracers, help="instead of the part's")
    add("--threads", action="append", type=int, metavar="N", help="for the workloads' rows")
    add("--rounds", type=int, metavar="N", help="windows or runs for each row and tracer")
    add("--window", type=float, default=0.5, metavar="S", help="default 0.5")
    add("--settle", type=float, default=1.2, metavar="S", help="after attaching; default 1.2")
    add("--whole", action="store_true", help="a window is a 3 s trace, from start to exit")
    add("--minutes", type=float, default=20, help="of the soak; default 20")
    add("--results", type=Path, metavar="FILE", help="default: DIR/bench/results.jsonl")
    add("--chart", type=Path, metavar="FILE", help="default: the results file, as .svg")
    options = parser.parse_args()
    if unknown := set(options.parts) - {*PARTS, "report"}:
        parser.error(f"no part called {unknown.pop()}; there are {', '.join(PARTS)} and report")
    amounts = [options.rounds, options.window, options.settle, options.minutes]
    if any(n is not None and not n > 0 for n in [*amounts, *(options.threads or [])]):
        parser.error("counts and durations must be positive")
    if options.whole:
        options.window = USUAL_TRACE + START_AND_EXIT
    options.build = options.build.resolve()
    options.parts = options.parts or [part for part in PARTS if part != "soak"]
    options.results = options.results or options.build / "bench/results.jsonl"
    options.chart = options.chart or options.results.with_suffix(".svg")
    return options


def measure(part: str, options: argparse.Namespace) -> None:
    if os.geteuid() != 0:
        raise RunError("measuring needs root; run this under sudo")
    # Tracers inherit this, so that they compete with the target as they would on a full machine.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CPUS])
    run = datetime.now().astimezone().isoformat(timespec="seconds")
    options.results.parent.mkdir(parents=True, exist_ok=True)
    # A record a line, written at once: an interrupted run keeps what it has measured.
    with options.results.open("a", buffering=1) as results:
        subject = None
        for record in PARTS[part](options):
            results.write(json.dumps({"part": part, "run": run, **record}) + "\n")
            if subject != (subject := record["subject"]):
                print(f"{part}: {subject}", file=sys.stderr, flush=True)
    if subject is None:
        print(f"{part}: no row matches --only", file=sys.stderr)


def load(path: Path) -> list[Record]:
    try:
        return [json.loads(line) for line in path.read_text().splitlines()]
    except ValueError as error:
        raise RunError(f"{path} is not one JSON record a line: {error}") from error


def main() -> int:
    options = parse_arguments()
    exit_on_signals()
    status = 0
    try:
        for part in options.parts:
            try:
                if part != "report":
                    measure(part, options)
            except RunError as error:
                print(f"bench: {part}: {error}", file=sys.stderr)
                status = 1
        records = load(options.results)
        print(tables.markdown(records))
        if any(record["part"] in ("overhead", "peers") for record in records):
            options.chart.write_text(chart.svg(records))
    except (RunError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return status


if __name__ == "__main__":
    sys.exit(main())
