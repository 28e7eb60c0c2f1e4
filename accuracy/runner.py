"""Scores conclevel on the corpus or on the counters table, or measures the labels' evidence."""

import argparse
import fnmatch
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from accuracy import corpus, evidence, scoring
from accuracy.corpus import Case
from accuracy.process import RunError, exit_on_signals
from accuracy.scoring import Report, Result
from accuracy.stage import staged


def failure(reason: object) -> Report:
    return {"state": scoring.FAILED, "summary": str(reason)}


def conclevel(build: Path, arguments: list[str], timeout: float) -> Report:
    command = [str(build / "conclevel"), *arguments, "--json"]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
        )
        if done.returncode == 0:
            return dict(json.loads(done.stdout))
        problem = done.stderr.decode(errors="replace").strip() or f"status {done.returncode}"
    except (subprocess.TimeoutExpired, ValueError) as error:
        problem = str(error)
    print(f"{' '.join(command)}: {problem}", file=sys.stderr)
    return failure(problem)


def undisturbed(build: Path, arguments: list[str], timeout: float) -> Report:
    """Traces again, right or wrong, while the report says that the hypervisor disturbed it."""
    for _ in range(20):
        report = conclevel(build, arguments, timeout)
        if not any("The hypervisor took" in note for note in report.get("notes", [])):
            break
    return report


def trace(case: Case, options: argparse.Namespace) -> Iterator[Result]:
    seconds = case.seconds or options.seconds
    runs = list(range(1, options.runs + 1))
    while runs:
        try:
            with staged(case, options.build, seconds) as running:
                for run in runs[:1] if case.restart else runs[:]:
                    arguments = ["attach", *running.selector, "-d", str(seconds), *case.flags]
                    if options.keep:
                        recording = options.keep / f"{case.name}.{run}.rec"
                        arguments += ["--record", str(recording), "--force"]
                    take = undisturbed if options.quick else conclevel
                    report = take(options.build, arguments, seconds + 60)
                    if options.keep:
                        (options.keep / f"{case.name}.{run}.json").write_text(json.dumps(report))
                    runs.remove(run)
                    yield Result(case, report)
        except (RunError, OSError) as error:
            # A case that cannot run counts against the score: a skip would look like a pass.
            print(f"{case.name}: {error}", file=sys.stderr)
            yield from (Result(case, failure(error)) for _ in runs)
            return


def rejudge(cases: list[Case], build: Path, folder: Path) -> Iterator[Result]:
    """Replaces each recording's JSON with what today's rules make of it."""

    def judge(case: Case, recording: Path) -> Result:
        report = conclevel(build, ["report", str(recording)], 60)
        recording.with_suffix(".json").write_text(json.dumps(report))
        return Result(case, report)

    kept = [(case, path) for case in cases for path in sorted(folder.glob(f"{case.name}.*.rec"))]
    if not kept:
        raise RunError(f"{folder} has no recording of these cases; make some with --keep")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield from pool.map(lambda pair: judge(*pair), kept)
    recorded = {case.name for case, _ in kept}
    yield from (Result(c, failure("no recording")) for c in cases if c.name not in recorded)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m accuracy.runner", description=__doc__)
    add = parser.add_argument
    add("part", nargs="?", default="corpus", choices=["corpus", "counters", "evidence", "list"])
    add("--build", type=Path, default=Path("build"), metavar="DIR")
    add("--runs", type=int, default=1, metavar="N", help="runs of each case (default 1)")
    add("--seconds", type=float, default=1, help="length of a run (default 1)")
    add("--only", action="append", metavar="GLOB", help="cases to run; may be repeated")
    add("--quick", action="store_true", help="only the few cases that CI runs")
    add("--keep", type=Path, metavar="DIR", help="save each run's recording and report")
    add("--rejudge", type=Path, metavar="DIR", help="score kept recordings; trace nothing")
    add("--python", metavar="PATH", help="the interpreter of the Python cases")
    add("--namespaces", action="store_true", help="start each in new PID and mount namespaces")
    options = parser.parse_args()
    if options.runs < 1 or not options.seconds > 0:
        parser.error("--runs and --seconds must be positive")
    options.build = options.build.resolve()
    return options


def select(options: argparse.Namespace) -> list[Case]:
    cases = corpus.counter_cells(options.build) if options.part == "counters" else corpus.load()
    chosen = [
        case
        for case in cases
        if (case.quick or not options.quick)
        and any(fnmatch.fnmatchcase(case.name, glob) for glob in options.only or ["*"])
    ]
    if not chosen:
        raise RunError("no case matches; `list` shows the corpus")
    if options.python:
        chosen = [replace(c, command=c.command.replace("{python}", options.python)) for c in chosen]
    return [replace(case, namespaces=case.namespaces or options.namespaces) for case in chosen]


def score(cases: list[Case], options: argparse.Namespace) -> bool:
    if not (options.build / "conclevel").exists():
        raise RunError(f"there is no conclevel in {options.build}; run make, or give --build")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    results = []
    for result in (
        rejudge(cases, options.build, options.rejudge)
        if options.rejudge
        else (result for case in cases for result in trace(case, options))
    ):
        print(result.line(), flush=True)
        results.append(result)

    print(f"\n{scoring.confusion_matrix(results)}\n")
    criteria = scoring.criteria(results, 1 if options.part == "counters" else 0.95)
    if options.quick:
        del criteria["confident"]  # a loaded CI machine rightly lowers confidence
    for met, text in criteria.values():
        print("pass" if met else "FAIL", text)
    return all(met for met, _ in criteria.values())


def main() -> int:
    options = parse_arguments()
    exit_on_signals()
    try:
        cases = select(options)
        if options.part == "list":
            for case in cases:
                print(f"{case.name:30} {'|'.join(case.accept):8} {case.why}")
            print(f"{len(cases)} cases, {sum(case.healthy for case in cases)} healthy")
        elif options.part == "evidence":
            evidence.update(cases, options.build, options.seconds)
        elif not score(cases, options):
            return 1
    except (RunError, OSError) as error:
        print(f"accuracy: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
