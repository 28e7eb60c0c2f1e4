"""Gets reports from conclevel: by tracing a case, or from the recordings of earlier runs."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accuracy import evidence
from accuracy.corpus import Case
from accuracy.process import RunError, busy_and_stolen_ticks
from accuracy.scoring import FAILED, Report, Result
from accuracy.stage import Running, staged

THROUGHPUT_SECONDS = 0.5
# A trace is disturbed if a hypervisor took this share of the time that the CPUs wanted, and more
# than the few ticks that an idle machine shows.
DISTURBING_SHARE = 0.1
DISTURBING_TICKS = 5


def failure(reason: object) -> Report:
    return {"state": FAILED, "summary": str(reason)}


def conclevel(build: Path, arguments: list[str], timeout: float = 60) -> str:
    command = [str(build / "conclevel"), *arguments]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout
        )
    except subprocess.TimeoutExpired as error:
        raise RunError(str(error)) from error
    if done.returncode != 0:
        raise RunError(f"{' '.join(command)}: {done.stderr.strip() or done.returncode}")
    return done.stdout


def is_disturbed(before: tuple[int, int], after: tuple[int, int]) -> bool:
    busy, stolen = after[0] - before[0], after[1] - before[1]
    return stolen >= max(DISTURBING_TICKS, DISTURBING_SHARE * (busy + stolen))


def undisturbed(build: Path, arguments: list[str], timeout: float = 60) -> str:
    """Traces again, whatever the report says, while /proc/stat shows that the CPUs were taken."""
    for _ in range(20):
        before = busy_and_stolen_ticks()
        output = conclevel(build, arguments, timeout)
        if not is_disturbed(before, busy_and_stolen_ticks()):
            break
    return output


def save(result: Result, folder: Path) -> None:
    stem = f"{result.case.name}{result.run}"
    (folder / f"{stem}.json").write_text(json.dumps(result.report))
    (folder / f"{stem}.txt").write_text(result.text)
    (folder / f"{stem}.measured.json").write_text(json.dumps(result.measured))


@dataclass
class Tracer:
    build: Path
    runs: int
    seconds: float
    keep: Path | None
    avoid_steal: bool
    timed: set[str]  # the cases whose throughput is wanted

    def trace_once(self, case: Case, running: Running, run: str, folder: Path) -> Result:
        measured: dict[str, Any] = {}
        if case.name in self.timed:
            measured = evidence.measure(running, THROUGHPUT_SECONDS)
        seconds = case.seconds or self.seconds
        recording = str(folder / f"{case.name}{run}.rec")
        arguments = ["attach", *running.selector, "-d", str(seconds), *case.flags, "--json"]
        arguments += ["--record", recording, "--force"]
        take = undisturbed if self.avoid_steal else conclevel
        knows_latency = case.has_clients and running.progress()[1] is not None  # which resets it
        report = json.loads(take(self.build, arguments, seconds + 60))
        if knows_latency:
            measured["worst_latency"] = running.progress()[1]
        return Result(case, report, conclevel(self.build, ["report", recording]), measured, run)

    def stage_and_trace(self, case: Case, runs: list[str], folder: Path) -> Iterator[Result]:
        with staged(case, self.build, case.seconds or self.seconds) as running:
            for run in runs:
                result = self.trace_once(case, running, run, folder)
                if self.keep and run == runs[-1] and case.name in self.timed:
                    result.measured["own_view"] = running.own_view()
                yield result

    def trace(self, case: Case) -> Iterator[Result]:
        left = [f".{number}" for number in range(1, self.runs + 1)]
        with tempfile.TemporaryDirectory(prefix="conclevel-accuracy-") as scratch:
            folder = self.keep or Path(scratch)
            try:
                while left:
                    for result in self.stage_and_trace(
                        case, left[:1] if case.restart else left[:], folder
                    ):
                        left.remove(result.run)
                        save(result, folder)
                        yield result
            except (RunError, OSError, ValueError) as error:
                # A case that cannot run counts against the score: a skip would look like a pass.
                print(f"{case.name}: {error}", file=sys.stderr)
                for run in left:
                    (folder / f"{case.name}{run}.rec").unlink(missing_ok=True)
                    save(result := Result(case, failure(error), run=run), folder)
                    yield result


def kept_runs(folder: Path) -> dict[str, list[str]]:
    """For each case, what follows its name in the folder's files: "", ".3" or "@VERSION"."""
    stems = {path.name.removesuffix(".rec") for path in folder.glob("*.rec")}
    stems |= {path.name.removesuffix(".measured.json") for path in folder.glob("*.measured.json")}
    runs: dict[str, list[str]] = {}
    for stem in sorted(stems):
        name = re.split("[.@]", stem)[0]
        runs.setdefault(name, []).append(stem.removeprefix(name))
    return runs


def kept_measurements(folder: Path, name: str, run: str) -> dict[str, Any]:
    path = folder / f"{name}{run}.measured.json"
    return dict(json.loads(path.read_text())) if path.exists() else {}


def rejudge(cases: list[Case], build: Path, folder: Path) -> Iterator[Result]:
    """What today's rules make of each kept run. One that left no recording has failed."""

    def judge(case: Case, run: str) -> Result:
        arguments = ["report", str(folder / f"{case.name}{run}.rec")]
        measured = kept_measurements(folder, case.name, run)
        try:
            report = json.loads(conclevel(build, [*arguments, "--json"]))
            return Result(case, report, conclevel(build, arguments), measured, run)
        except (RunError, ValueError) as error:
            print(f"{case.name}: {error}", file=sys.stderr)
            return Result(case, failure(error), "", measured, run)

    runs = kept_runs(folder)
    kept = [
        (case.on_version(run.removeprefix("@")), run)
        for case in cases
        for run in runs.get(case.name, [])
    ]
    if not kept:
        raise RunError(f"{folder} has no recording of these cases; make some with --keep")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield from pool.map(lambda pair: judge(*pair), kept)
