"""Scores conclevel on the corpus or on the counters table, or measures the labels' evidence."""

import argparse
import fnmatch
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from accuracy import corpus, evidence, plot, prediction, reports, scoring
from accuracy.corpus import Case
from accuracy.process import RunError, exit_on_signals
from accuracy.scoring import Criteria, Result

FIXTURES = corpus.HERE.parent / "tests/fixtures/corpus"
PARTS = ["corpus", "blind", "counters", "fixtures", "evidence", "list"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m accuracy.runner", description=__doc__)
    add = parser.add_argument
    add("part", nargs="?", default="corpus", choices=PARTS)
    add("--build", type=Path, default=Path("build"), metavar="DIR")
    add("--runs", type=int, default=1, metavar="N", help="runs of each case (default 1)")
    add("--seconds", type=float, default=1, help="length of a run (default 1)")
    add("--only", action="append", metavar="GLOB", help="cases to run; may be repeated")
    add("--services", action="store_true", help="only the cases on real servers and libraries")
    add("--quick", action="store_true", help="only the few cases that CI runs")
    add("--verdicts", action="store_true", help="leave out bottlenecks and speed-ups")
    add("--keep", type=Path, metavar="DIR", help="save each run's recording and measurements")
    add("--rejudge", type=Path, metavar="DIR", help="use the runs kept there; start nothing")
    add("--plot", type=Path, metavar="FILE", help="draw predicted against measured, as SVG")
    add("--python", metavar="PATH", help="the interpreter of the Python cases")
    add("--version", default="", help="of the cases' runtime, where their labels depend on it")
    add("--namespaces", action="store_true", help="start each in new PID and mount namespaces")
    options = parser.parse_args()
    if options.runs < 1 or not options.seconds > 0:
        parser.error("--runs and --seconds must be positive")
    options.build = options.build.resolve()
    return options


def select(options: argparse.Namespace) -> list[Case]:
    cases = corpus.counter_cells(options.build) if options.part == "counters" else corpus.load()
    if options.part in ("corpus", "blind"):
        cases = [case for case in cases if case.blind == (options.part == "blind")]
    chosen = [
        case.on_version(options.version)
        for case in cases
        if (case.quick or not options.quick)
        and (case.software or not options.services)
        and any(fnmatch.fnmatchcase(case.name, glob) for glob in options.only or ["*"])
    ]
    if not chosen:
        raise RunError("no case matches; `list` shows the corpus")
    if options.python:
        chosen = [replace(c, command=c.command.replace("{python}", options.python)) for c in chosen]
    return [replace(case, namespaces=case.namespaces or options.namespaces) for case in chosen]


def results_of(cases: list[Case], options: argparse.Namespace) -> Iterator[Result]:
    if options.part == "fixtures":
        if strays := set(reports.kept_runs(FIXTURES)) - {case.name for case in corpus.load()}:
            raise RunError(f"{FIXTURES} has recordings of no case: {', '.join(sorted(strays))}")
        yield from reports.rejudge(cases, options.build, FIXTURES)
    elif options.rejudge:
        for result in reports.rejudge(cases, options.build, options.rejudge):
            reports.save(result, options.rejudge)
            yield result
    else:
        timed = set() if options.quick or options.verdicts else prediction.paired(cases)
        if options.keep:
            options.keep.mkdir(parents=True, exist_ok=True)
        if options.keep and options.part != "counters":  # those do not answer
            timed = {case.name for case in cases if not case.restart}
        tracer = reports.Tracer(
            options.build, options.runs, options.seconds, options.keep, options.quick, timed
        )
        for case in cases:
            yield from tracer.trace(case)


def criteria_for(results: list[Result], options: argparse.Namespace) -> Criteria:
    criteria = scoring.criteria(results, 1 if options.part in ("counters", "fixtures") else 0.95)
    if options.quick:
        del criteria["confident"]  # a loaded CI machine rightly lowers confidence
    elif options.part in ("corpus", "blind") and not options.verdicts:
        criteria |= prediction.criteria(results)
        if options.part == "corpus" and not options.only and not options.services:
            criteria["breadth"] = prediction.breadth(results)
    return criteria


def score(cases: list[Case], options: argparse.Namespace) -> bool:
    if not (options.build / "conclevel").exists():
        raise RunError(f"there is no conclevel in {options.build}; run make, or give --build")
    results = []
    for result in results_of(cases, options):
        if options.part != "fixtures" or not result.right or result.shortfalls():
            print(result.line(), flush=True)
        results.append(result)

    if options.part != "fixtures":
        predictions = prediction.predictions(results)
        print("", *(p.line() for p in predictions), sep="\n")
        print(f"\n{scoring.confusion_matrix(results)}\n")
        if options.plot:
            options.plot.write_text(plot.svg(predictions))
    print(f"{len(scoring.by_case(results))} of {len(cases)} cases have runs")
    criteria = criteria_for(results, options)
    for met, text in criteria.values():
        print("pass" if met else "FAIL", text)
    return all(met for met, _ in criteria.values())


def kept_evidence(cases: list[Case], folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """What was measured, with no tracer attached, before each case's last kept run."""
    runs = reports.kept_runs(folder)
    for case in cases:
        for run in runs.get(case.name, [])[-1:]:
            row = reports.kept_measurements(folder, case.name, run)
            row.pop("worst_latency", None)
            if row:
                yield case.name, row


def main() -> int:
    options = parse_arguments()
    exit_on_signals()
    try:
        cases = select(options)
        if options.part == "list":
            for case in cases:
                print(f"{case.name:30} {'|'.join(case.accept):8} {case.why}")
            print(f"{len(cases)} cases, {sum(case.healthy for case in cases)} healthy")
        elif options.part == "evidence" and options.rejudge:
            evidence.update(kept_evidence(cases, options.rejudge))
        elif options.part == "evidence":
            evidence.update(evidence.measure_alone(cases, options.build, options.seconds))
        elif not score(cases, options):
            return 1
    except (RunError, OSError) as error:
        print(f"accuracy: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
