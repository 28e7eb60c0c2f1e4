"""Compares reports with labels."""

import collections
import json
import math
import re
from dataclasses import dataclass, field
from typing import Any

from accuracy.corpus import OUTCOMES, Case

Report = dict[str, Any]
Criteria = dict[str, tuple[bool, str]]  # by name: whether it is met, and the figures
FAILED = "failed"  # the outcome of a run that gave no report
MATERIAL_SHARE = 0.1  # of thread time, for a use that a case expects to see


def outcome_of(report: Report) -> str:
    """Also serves for one of a report's phases."""
    return str(report["state"] if report.get("level") is None else report["level"])


def mentions(text: str, expression: str) -> bool:
    """Searches a text report, wherever its lines happen to be wrapped."""
    return bool(re.search(expression, " ".join(text.split())))


def missing_details(case: Case, report: Report, text: str = "") -> list[str]:
    missing = [f"the words /{words}/" for words in case.says if not mentions(text, words)]
    missing += [f"silence on /{words}/" for words in case.never if mentions(text, words)]
    if case.unsure and report.get("confidence") == "high":
        missing.append("doubt")
    first = [finding["pattern"] for finding in report.get("findings", [])[:1]]
    if case.pattern and not set(first) & set(case.pattern):
        missing.append("pattern " + "|".join(case.pattern))
    dumped = json.dumps(report, ensure_ascii=False)
    missing += [f"JSON /{wanted}/" for wanted in case.contains if not re.search(wanted, dumped)]
    # In order, though a slice that straddles the change may come between them.
    phases = (outcome_of(phase) for phase in report.get("phases") or [])
    if not all(wanted in phases for wanted in case.phases):
        missing.append("phases " + ",".join(case.phases))
    time = {use: seconds or 0 for use, seconds in (report.get("time") or {}).items()}
    floor = MATERIAL_SHARE * sum(time.values())
    return missing + [f"time {use}" for use in case.time if time.get(use, 0) <= floor]


@dataclass
class Result:
    case: Case
    report: Report
    text: str = ""
    # Beside the trace, from the program itself: evidence.measure's row, and "worst_latency".
    measured: dict[str, Any] = field(default_factory=dict)
    run: str = ""  # what tells the case's runs apart

    @property
    def outcome(self) -> str:
        return outcome_of(self.report)

    @property
    def verdict_right(self) -> bool:
        return self.outcome in self.case.accept

    @property
    def right(self) -> bool:
        return self.verdict_right and not missing_details(self.case, self.report, self.text)

    @property
    def confident(self) -> bool:
        return self.report.get("confidence") == "high"

    @property
    def accuses_healthy(self) -> bool:
        return self.case.healthy and self.outcome in ("3", "4", "5", "deadlock", "stuck")

    @property
    def names_line(self) -> bool:
        return mentions(self.text, self.case.line)

    @property
    def bottleneck(self) -> str:
        return str((self.report.get("bottleneck") or {}).get("kind", "none"))

    @property
    def invents_stall(self) -> bool:
        """No thread can have held up a request for longer than the slowest request took."""
        stall = (self.report.get("longest_stall") or {}).get("seconds", 0)
        return bool(stall > self.measured.get("worst_latency", math.inf))

    def shortfalls(self) -> list[str]:
        lacks = missing_details(self.case, self.report, self.text)
        if not self.names_line:
            lacks.append(f"the line /{self.case.line}/")
        if self.case.bottleneck and self.bottleneck not in self.case.bottleneck:
            lacks.append(f"bottleneck {'|'.join(self.case.bottleneck)}, not {self.bottleneck}")
        if self.invents_stall:
            lacks.append(f"a stall within the client's {self.measured['worst_latency']:.3f} s")
        return lacks

    def line(self) -> str:
        impact = self.report.get("impact")
        first = self.report.get("summary", "")
        if findings := self.report.get("findings"):
            top = findings[0]
            first = f"L{top['level']} {top['pattern']} {top['share']:.2f} {top['object']['name']}"
        mark = "ok" if self.right else "PART" if self.verdict_right else "WRONG"
        lacks = self.shortfalls()
        return (
            f"{mark:5} {self.case.name:30} want {'|'.join(self.case.accept):8} "
            f"got {self.outcome:8} {self.report.get('confidence') or '-':6} "
            f"{'   -' if impact is None else f'{impact:.2f}'}  {first[:70]}"
            + (f"  [lacks {'; '.join(lacks)}]" if lacks else "")
        )


def confusion_matrix(results: list[Result]) -> str:
    """A row for each label, and a column for each outcome that occurred."""
    counts = collections.Counter((tuple(r.case.accept), r.outcome) for r in results)
    columns = [o for o in [*OUTCOMES, FAILED] if any(o == seen for _, seen in counts)]
    rows = [["label", *columns], ["---", *["--:"] * len(columns)]]
    for label in sorted({label for label, _ in counts}):
        cells = [(counts[label, o], o in label) for o in columns]
        shown = ["" if not n else str(n) if right else f"**{n}**" for n, right in cells]
        rows.append([" or ".join(label), *shown])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def by_case(results: list[Result]) -> dict[str, list[Result]]:
    runs = collections.defaultdict(list)
    for result in results:
        runs[result.case.name].append(result)
    return dict(runs)


def at_least(needed: float, passes: list[bool], what: str) -> tuple[bool, str]:
    """Met by an empty list: a choice of cases need not bear on every criterion."""
    share = sum(passes) / len(passes) if passes else 1
    figures = f" ({share:.1%}, of {needed:.0%} needed)" if passes else ""
    return share >= needed, f"{sum(passes)} of {len(passes)} {what}{figures}"


def none_of(names: list[str], what: str) -> tuple[bool, str]:
    listed = ": " + ", ".join(dict.fromkeys(names)) if names else ""
    return not names, f"{len(names)} {what}{listed}"


# A hang is worse than any level, and an idle process has none of their costs.
SEVERITY = {**{str(level): level for level in range(6)}, "idle": 0, "deadlock": 6, "stuck": 6}


def risen_fixes(results: list[Result]) -> list[str]:
    """Runs in which a fix reads worse than its problem, and the labels do not say that it is."""
    runs = by_case(results)
    return [
        f"{fix.case.name} over {name}"
        for fix in results
        for name in fix.case.fixes
        for problem in runs.get(name, [])
        if problem.run == fix.run
        and SEVERITY.get(fix.outcome, 0) > SEVERITY.get(problem.outcome, math.inf)
        and not (fix.verdict_right and problem.verdict_right)
    ]


def criteria(results: list[Result], needed: float = 0.95) -> Criteria:
    right = [r for r in results if r.right]
    enough, figures = at_least(needed, [r.right for r in results], "runs right")
    accused = [r.case.name for r in results if r.accuses_healthy]
    overconfident = [r.case.name for r in results if r.confident and not r.verdict_right]
    confident = sum(r.confident for r in right)
    wavering = [
        name
        for name, runs in by_case(results).items()
        if runs[0].case.steady and len({r.outcome for r in runs}) > 1
    ]
    timed = [r for r in results if "worst_latency" in r.measured]
    return {
        "right": (enough, f"{figures}; {sum(r.verdict_right for r in results)} by verdict alone"),
        "ran": none_of([r.case.name for r in results if r.outcome == FAILED], "could not be run"),
        "healthy": none_of(accused, "healthy runs put at level 3 or above"),
        "overconfident": none_of(overconfident, "wrong with high confidence"),
        "confident": (
            2 * confident > len(right),
            f"{confident} of the {len(right)} right with high confidence",
        ),
        "steady": none_of(wavering, "steady cases change their verdict between runs"),
        "fixes": none_of(risen_fixes(results), "fixes read worse than their problem"),
        "line": at_least(
            0.9, [r.names_line for r in results if r.case.line], "reports name the user's line"
        ),
        "stall": none_of(
            [r.case.name for r in timed if r.invents_stall],
            f"of {len(timed)} runs have a stall beyond the client's worst latency",
        ),
    }
