"""The cases and their labels. docs/accuracy.md describes each field."""

import json
import re
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomllib

from accuracy.process import RunError

HERE = Path(__file__).resolve().parent
OUTCOMES = ["0", "1", "2", "3", "4", "5", "idle", "deadlock", "stuck", "inconclusive"]
BOTTLENECKS = "lock pool thread imbalance polling overhead cpu quota io demand unknown".split()


@dataclass(frozen=True)
class Case:
    name: str
    command: str
    accept: list[str]
    why: str
    healthy: bool = False
    fixes: list[str] = field(default_factory=list)
    predicts: list[str] = field(default_factory=list)
    software: str = ""
    quick: bool = False

    # What the report must show besides the outcome.
    pattern: list[str] = field(default_factory=list)
    contains: list[str] = field(default_factory=list)
    phases: list[str] = field(default_factory=list)
    time: list[str] = field(default_factory=list)
    says: list[str] = field(default_factory=list)
    never: list[str] = field(default_factory=list)
    unsure: bool = False
    steady: bool = False

    # Scored apart from the verdict.
    line: str = ""
    bottleneck: list[str] = field(default_factory=list)

    # Fields that differ on one version of its runtime, by that version.
    on: dict[str, dict[str, Any]] = field(default_factory=dict)

    # How it is run.
    flags: list[str] = field(default_factory=list)
    cpus: int = 2
    seconds: float | None = None
    restart: bool = False
    rival: str = ""
    quota: float | None = None
    cgroup: bool = False
    namespaces: bool = False
    grace: float = 10

    def on_version(self, version: str) -> "Case":
        return replace(self, **self.on.get(version, {}))

    @property
    def has_clients(self) -> bool:
        return "--clients" in self.command

    @property
    def blind(self) -> bool:
        """Written without sight of the rules, and scored apart."""
        return self.name.startswith("blind-")


def check(case: Case, known: dict[str, Case]) -> None:
    if not case.accept or not set(case.accept) <= set(OUTCOMES):
        raise RunError(f"{case.name}: `accept` must list some of {', '.join(OUTCOMES)}")
    if not set(case.bottleneck) <= set(BOTTLENECKS):
        raise RunError(f"{case.name}: `bottleneck` must list some of {', '.join(BOTTLENECKS)}")
    if not set(case.fixes) <= set(known):
        raise RunError(f"{case.name}: `fixes` must name cases, with their file's prefix")
    if not set(case.predicts) <= set(case.fixes):
        raise RunError(f"{case.name}: `predicts` must name some of its `fixes`")
    for expression in [case.line, *case.contains, *case.says, *case.never]:
        try:
            re.compile(expression)
        except re.error as error:
            raise RunError(f"{case.name}: /{expression}/: {error}") from error


def load(folder: Path = HERE / "cases") -> list[Case]:
    cases = []
    for path in sorted(folder.glob("*.toml")):
        try:
            for name, fields in tomllib.loads(path.read_text()).items():
                cases.append(Case(name=f"{path.stem}-{name}", **fields))
        except (TypeError, tomllib.TOMLDecodeError) as error:
            raise RunError(f"{path}: {error}") from error
    known = {case.name: case for case in cases}
    for case in cases:
        for version in ["", *case.on]:
            check(case.on_version(version), known)
    return cases


# Cells beyond the table's three columns: workload, threads, CPUs, and the column that applies.
EXTRA_CELLS = [
    ("compute", 12, 2, "over"),
    ("mutex-add", 8, 2, "over"),
    ("cas-multi", 8, 2, "over"),
    ("atomic-add", 2, 1, "alone"),  # on one CPU the line never moves
]
CONTROLS = ("compute", "idle-pool", "busy-pool")


def counter_cells(build: Path) -> list[Case]:
    """Every labelled cell of the counters table, as the workload program lists it."""
    program = build / "conclevel-workload"
    listing = subprocess.run([program, "list", "--json"], check=True, stdout=subprocess.PIPE)
    rows = {
        row["name"]: row
        for row in json.loads(listing.stdout)
        if row["family"].startswith("counter") or row["name"] in CONTROLS
    }
    columns = ((1, "alone"), (2, "fits"), (4, "over"))
    cells = [(name, threads, 2, column) for name in rows for threads, column in columns]
    return [
        Case(
            name=f"{name}-{threads}" + ("-one-cpu" if cpus == 1 else ""),
            command=f"{{workload}} {name} --threads {threads} --seconds 3600 --ready",
            accept=rows[name][column],
            why="The workload's own listing.",
            healthy=set(rows[name][column]) <= {"0", "1", "idle"},
            cpus=cpus,
            grace=0,
        )
        for name, threads, cpus, column in cells + EXTRA_CELLS
        if rows[name][column]
    ]
