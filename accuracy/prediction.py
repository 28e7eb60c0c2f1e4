"""Compares the speed-up that a problem's report predicts with the one that its fix achieves."""

import math
import statistics
from dataclasses import dataclass

from accuracy.corpus import Case
from accuracy.scoring import Criteria, Report, Result, at_least, by_case, none_of

NO_GAIN = 1.1  # a fix that achieves less gains nothing
FALSE_PROMISE = 1.3  # and must not be predicted above this


@dataclass(frozen=True)
class Speedup:
    expected: float
    low: float
    high: float


def predicted_by(report: Report) -> Speedup | None:
    """What a reader would expect of fixing the code. None if the report gives no number."""
    bottleneck = report.get("bottleneck") or {}
    speedup = bottleneck.get("speedup")
    if bottleneck.get("kind") in ("cpu", "demand"):
        # No change of synchronisation lifts these limits, unless a finding says otherwise.
        stated = [finding.get("speedup") for finding in report.get("findings", [])[:1]]
        speedup = next(filter(None, stated), {"expected": 1, "low": 1, "high": NO_GAIN})
    return Speedup(speedup["expected"], speedup["low"], speedup["high"]) if speedup else None


@dataclass(frozen=True)
class Prediction:
    """From one run of a problem."""

    problem: Case
    fix: str
    measured: float
    predicted: Speedup | None

    @property
    def error(self) -> float:
        return abs(self.predicted.expected / self.measured - 1) if self.predicted else math.inf

    @property
    def covered(self) -> bool:
        """A fix that came out slower counts as one that gained nothing."""
        speedup = self.predicted
        return speedup is not None and speedup.low <= max(self.measured, 1) <= speedup.high

    @property
    def narrow(self) -> bool:
        return self.predicted is not None and self.predicted.high <= 2 * self.predicted.low

    @property
    def false_promise(self) -> bool:
        expected = self.predicted.expected if self.predicted else 1
        return self.measured < NO_GAIN and expected > FALSE_PROMISE

    def line(self) -> str:
        said = "nothing"
        if speedup := self.predicted:
            said = f"{speedup.expected:7.2f} ({speedup.low:.2f} to {speedup.high:.2f})"
            said += f" {speedup.expected / self.measured - 1:+.0%}"
        mark = "FALSE" if self.false_promise else "in" if self.covered else "OUT"
        return f"{mark:5} {self.problem.name:30} measured {self.measured:7.2f}  predicted {said}"


def paired(cases: list[Case]) -> set[str]:
    """The names of the cases whose throughput the scoring needs."""
    return {name for case in cases if case.predicts for name in [case.name, *case.predicts]}


def throughput(runs: list[Result]) -> float:
    rates = [run.measured.get("operations_per_second") for run in runs]
    return float(statistics.median([rate for rate in rates if rate] or [0]))


def predictions(results: list[Result]) -> list[Prediction]:
    runs = by_case(results)
    return [
        Prediction(run.case, fix, after / before, predicted_by(run.report))
        for fix, fixed in runs.items()
        for problem in fixed[0].case.predicts
        if (after := throughput(fixed)) and (before := throughput(runs.get(problem, [])))
        for run in runs[problem]
    ]


def criteria(results: list[Result]) -> Criteria:
    made = predictions(results)
    error = statistics.median([p.error for p in made] or [0])
    kinds = [r.bottleneck in r.case.bottleneck for r in results if r.case.bottleneck]
    narrow = sum(p.narrow for p in made)
    return {
        "bottleneck": at_least(0.9, kinds, "bottlenecks right"),
        "error": (
            error < 0.1,
            f"median error of {len(made)} predicted speed-ups {error:.1%} (under 10% needed); "
            f"{sum(not p.predicted for p in made)} without a number count as misses",
        ),
        "range": at_least(0.8, [p.covered for p in made], "ranges hold the measured speed-up"),
        "promise": none_of(
            [p.problem.name for p in made if p.false_promise],
            f"gains under {NO_GAIN} predicted above {FALSE_PROMISE}",
        ),
        "width": (
            2 * narrow > len(made) or not made,
            f"{narrow} of {len(made)} ranges at most a factor of two wide",
        ),
    }


def breadth(results: list[Result]) -> tuple[bool, str]:
    """Whether the pairs are enough for the figures to mean something."""
    pairs = {(p.problem.name, p.fix): p for p in predictions(results)}.values()
    real = sum(bool(p.problem.software) for p in pairs)
    gainless = sum(p.measured < NO_GAIN for p in pairs)
    return (
        len(pairs) >= 40 and real >= 10 and gainless >= 8,
        f"{len(pairs)} pairs predicted (40 needed): {real} on real software (10), "
        f"and {gainless} that gain nothing (8)",
    )
