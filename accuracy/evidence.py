"""Measures cases with no tracer: their own operation counts against the kernel's counts."""

import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from accuracy.corpus import HERE, Case
from accuracy.process import cpu_seconds, family, proc_number, proc_text
from accuracy.stage import Running, staged

FILE = HERE / "evidence.json"
FEW_OPERATIONS = 100  # fewer than this give a coarse rate, so the window is doubled


def kernel_counts(pids: list[int]) -> dict[str, float]:
    paths = [path for pid in pids for path in Path(f"/proc/{pid}").glob("task/*")]
    status = "".join(proc_text(path / "status") for path in paths)
    times = [cpu_seconds(pid) for pid in pids]
    return {
        "sleeps": proc_number(status, "voluntary_ctxt_switches"),
        "preemptions": proc_number(status, "nonvoluntary_ctxt_switches"),
        "user": sum(user for user, _ in times),
        "kernel": sum(kernel for _, kernel in times),
    }


def measure(running: Running, seconds: float) -> dict[str, Any]:
    pids = family(running.pid)

    def read() -> dict[str, float]:
        operations, _ = running.progress()
        return {"operations": operations, "time": time.monotonic(), **kernel_counts(pids)}

    before = read()
    for _ in range(2):
        time.sleep(seconds)
        # A thread that exits takes its switches with it.
        change = {key: max(0, value - before[key]) for key, value in read().items()}
        if not 0 < change["operations"] < FEW_OPERATIONS:
            break

    def ratio(amount: float, whole: float) -> float | None:
        return float(f"{amount / whole:.3g}") if whole else None

    cpu = change["user"] + change["kernel"]
    return {
        "operations_per_second": ratio(change["operations"], change["time"]),
        "sleeps_per_operation": ratio(change["sleeps"], change["operations"]),
        "preemptions_per_operation": ratio(change["preemptions"], change["operations"]),
        "cpus_used": ratio(cpu, change["time"]),
        "kernel_share": ratio(change["kernel"], cpu),
    }


def measure_alone(
    cases: list[Case], build: Path, seconds: float
) -> Iterator[tuple[str, dict[str, Any]]]:
    for case in cases:
        with staged(case, build, case.seconds or seconds) as running:
            row = measure(running, case.seconds or seconds)
            yield case.name, {**row, "own_view": running.own_view()}


def update(measured: Iterable[tuple[str, dict[str, Any]]]) -> None:
    """Replaces these cases' rows in the file, and keeps the others."""
    rows = json.loads(FILE.read_text()) if FILE.exists() else {}
    print(f"{'case':32} operations/s  sleeps/op preempt/op       CPUs     kernel")
    for name, row in measured:
        rows[name] = {key: value for key, value in row.items() if value != ""}
        print(f"{name:34}", *(f"{value!s:>10}" for value in rows[name].values()), flush=True)
        lines = (f"  {json.dumps(name)}: {json.dumps(row)}" for name, row in sorted(rows.items()))
        FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
