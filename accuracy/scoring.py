"""Compares reports with labels."""

import collections
import json
import re
from dataclasses import dataclass
from typing import Any

from accuracy.corpus import OUTCOMES, Case

Report = dict[str, Any]
FAILED = "failed"  # the outcome of a run that gave no report
MATERIAL_SHARE = 0.1  # of thread time, for a use that a case expects to see


def outcome_of(report: Report) -> str:
    """Also serves for one of a report's phases."""
    return str(report["state"] if report.get("level") is None else report["level"])


def missing_details(case: Case, report: Report) -> list[str]:
    missing = []
    first = [finding["pattern"] for finding in report.get("findings", [])[:1]]
    if case.pattern and not set(first) & set(case.pattern):
        missing.append("pattern " + "|".join(case.pattern))
    text = json.dumps(report, ensure_ascii=False)
    missing += [f"text /{wanted}/" for wanted in case.contains if not re.search(wanted, text)]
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

    @property
    def outcome(self) -> str:
        return outcome_of(self.report)

    @property
    def verdict_right(self) -> bool:
        return self.outcome in self.case.accept

    @property
    def right(self) -> bool:
        return self.verdict_right and not missing_details(self.case, self.report)

    @property
    def confident(self) -> bool:
        return self.report.get("confidence") == "high"

    @property
    def accuses_healthy(self) -> bool:
        return self.case.healthy and self.outcome in ("3", "4", "5", "deadlock", "stuck")

    def line(self) -> str:
        impact = self.report.get("impact")
        first = self.report.get("summary", "")
        if findings := self.report.get("findings"):
            top = findings[0]
            first = f"L{top['level']} {top['pattern']} {top['share']:.2f} {top['object']['name']}"
        mark = "ok" if self.right else "PART" if self.verdict_right else "WRONG"
        lacks = missing_details(self.case, self.report)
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


def criteria(results: list[Result], needed: float = 0.95) -> dict[str, tuple[bool, str]]:
    right = [r for r in results if r.right]
    share = len(right) / len(results)
    verdicts = sum(r.verdict_right for r in results)
    accused = sum(r.accuses_healthy for r in results)
    overconfident = sum(r.confident and not r.verdict_right for r in results)
    confident = sum(r.confident for r in right)
    return {
        "right": (
            share >= needed,
            f"{len(right)} of {len(results)} runs right ({share:.1%}, of {needed:.0%} needed); "
            f"{verdicts} by level or state alone",
        ),
        "healthy": (accused == 0, f"{accused} healthy runs put at level 3 or above"),
        "overconfident": (overconfident == 0, f"{overconfident} wrong with high confidence"),
        "confident": (
            2 * confident > len(right),
            f"{confident} of the {len(right)} right with high confidence",
        ),
    }
