"""Measures cases with no tracer: their own operation counts against the kernel's counts."""

import json
import time
from pathlib import Path
from typing import Any

from accuracy.corpus import HERE, Case
from accuracy.process import cpu_seconds, family, proc_number, proc_text
from accuracy.stage import staged

FILE = HERE / "evidence.json"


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


def measure(case: Case, build: Path, seconds: float) -> dict[str, Any]:
    with staged(case, build, seconds) as running:
        pids = family(running.pid)

        def read() -> dict[str, float]:
            operations = int(running.program.ask("count").split()[0])
            return {"operations": operations, "time": time.monotonic(), **kernel_counts(pids)}

        before = read()
        time.sleep(seconds)
        # A thread that exits takes its switches with it.
        change = {key: max(0, value - before[key]) for key, value in read().items()}
        own_view = running.program.ask("describe").partition(" ")[2]

    def ratio(amount: float, whole: float) -> float | None:
        return float(f"{amount / whole:.3g}") if whole else None

    cpu = change["user"] + change["kernel"]
    row = {
        "operations_per_second": ratio(change["operations"], change["time"]),
        "sleeps_per_operation": ratio(change["sleeps"], change["operations"]),
        "preemptions_per_operation": ratio(change["preemptions"], change["operations"]),
        "cpus_used": ratio(cpu, change["time"]),
        "kernel_share": ratio(change["kernel"], cpu),
    }
    return {**row, "own_view": own_view} if own_view else row


def update(cases: list[Case], build: Path, seconds: float) -> None:
    """Replaces these cases' rows in the file, and keeps the others."""
    rows = json.loads(FILE.read_text()) if FILE.exists() else {}
    print(f"{'case':32} operations/s  sleeps/op preempt/op       CPUs     kernel")
    for case in cases:
        rows[case.name] = measure(case, build, case.seconds or seconds)
        print(f"{case.name:34}", *(f"{v!s:>10}" for v in rows[case.name].values()), flush=True)
        lines = (f"  {json.dumps(name)}: {json.dumps(row)}" for name, row in sorted(rows.items()))
        FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
