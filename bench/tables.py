"""Records to Markdown."""

import collections
import math
import statistics
from collections.abc import Callable, Iterable

from bench.parts import BYSTANDERS, Record
from bench.stats import Estimate, estimate, mean_of
from bench.tracers import NONE, OURS, PEERS

MB = 1e6
APART = (*BYSTANDERS, "uninterrupted")  # not a traced program's throughput


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def grouped(records: Iterable[Record]) -> dict[tuple[str, str], list[Record]]:
    groups = collections.defaultdict(list)
    for record in records:
        groups[record["subject"], record["tracer"]].append(record)
    return groups


def ratio(records: list[Record]) -> Estimate:
    return estimate([(r["before"], r["during"], r["after"]) for r in records])


def median(records: list[Record], key: str, form: str, unit: float = 1) -> str:
    values = [r[key] for r in records if r.get(key) is not None]
    return format(statistics.median(values) / unit, form) if values else ""


def tally(records: list[Record], key: str) -> str:
    seen = collections.Counter(r[key] for r in records if key in r).most_common()
    return ", ".join(f"{value} ({n})" if len(seen) > 1 else value for value, n in seen)


def peak_memory(records: list[Record]) -> str:
    worst = max(records, key=lambda r: r["resident"] + r["maps"])
    resident, maps = worst["resident"] / MB, worst["maps"] / MB
    return f"{resident + maps:.0f} ({maps:.0f})"


def overhead_rows(records: list[Record]) -> dict[tuple[str, str], list[Record]]:
    rows = dict(sorted(grouped(records).items(), key=lambda row: row[0][1] == NONE))
    pooled = [r for r in records if r["tracer"] == "default" and r["subject"] not in APART]
    return {**rows, ("all workloads", "default"): pooled} if pooled else rows


def overhead(records: list[Record]) -> str:
    rows = []
    for (subject, tracer), group in overhead_rows(records).items():
        kept = ratio(group)
        goal = 0.995 if subject in BYSTANDERS else 0.99
        rows.append(
            [subject, tracer, str(kept.windows), str(kept)]
            + [f"{goal}: {kept.against(goal)}" if tracer == "default" else ""]
            + [median(group, "tracer_cpu", ".1%"), median(group, "stated", ".1%")]
            + ["" if subject == "all workloads" else tally(group, "outcome")]
        )
    header = ["workload-threads", "tracer", "windows", "throughput kept", "goal"]
    return table([*header, "own CPU, of a core", "stated cost", "level"], rows)


def services(records: list[Record]) -> str:
    rows = []
    for (subject, tracer), group in sorted(grouped(records).items()):
        kept, ours = ratio(group), tracer in OURS
        name = f"conclevel, {tracer}" if ours else tracer
        rows.append(
            [subject, name, str(kept.windows), str(kept), kept.against(0.99) if ours else ""]
        )
    return table(["service", "tracer", "windows", "throughput kept", "0.99"], rows)


def cost(records: list[Record]) -> str:
    rows = []
    for (subject, _), group in grouped(records).items():
        percent = mean_of([100 * r["share"] for r in group])
        parts = [statistics.fmean(r[key] for r in group) for key in ("tracer_cpu", "hooks_cpu")]
        rows.append(
            [subject, str(percent.windows), *(f"{part:.2%}" for part in parts), str(percent)]
            + [percent.against(-math.inf, 1), group[-1]["outcome"]]
        )
    header = ["subject", "windows", "own CPU, of a core", "hooks and samples, of a core"]
    return table([*header, "both, % of all CPUs", "under 1%", "level"], rows)


def short(records: list[Record]) -> str:
    rows = []
    for (subject, _), group in grouped(records).items():
        longer = ratio(group)
        rows.append(
            [subject, str(longer.windows), median(group, "before", ".2f"), str(longer)]
            + [longer.against(0, 1.05), tally(group, "outcome")]
        )
    return table(["job", "runs", "untraced, s", "times as long", "at most 1.05", "level"], rows)


def peers(records: list[Record]) -> str:
    groups = grouped(records)
    subjects = list(dict.fromkeys(subject for subject, _ in groups))
    rows = [
        [f"conclevel, {name}" if name in OURS else name]
        + [str(ratio(groups[s, name])) if (s, name) in groups else "" for s in subjects]
        for name in [NONE, *OURS, *PEERS]
        if any(name == tracer for _, tracer in groups)
    ]
    return table(["throughput kept", *subjects], rows)


def latency(records: list[Record]) -> str:
    rows = []
    for (subject, tracer), group in sorted(grouped(records).items()):
        moved = ratio(group)
        p99s = [median(group, key, ".0f", 1e-6) for key in ("before", "during")]
        goal = "" if tracer == NONE else moved.against(0.95, 1.05)
        rows.append([subject, tracer, str(moved.windows), *p99s, str(moved), goal])
    header = ["server", "tracer", "windows", "p99 before, µs", "during, µs", "ratio", "within 5%"]
    return table(header, rows)


def start_up(records: list[Record]) -> str:
    slowest = max(r["wall"] for r in records)
    row = [str(len(records)), median(records, "wall", ".2f"), f"{slowest:.2f}"]
    header = ["runs", "`attach -d 1`, s", "slowest, s", "CPU, s", "peak MB (in BPF maps)"]
    return table(header, [[*row, median(records, "cpu", ".2f"), peak_memory(records)]])


def scale(records: list[Record]) -> str:
    traces, tops = [], []
    for (subject, tracer), group in grouped(records).items():
        if tracer == "top":
            tops.append([subject, median(group, "tracer_cpu", ".1%"), peak_memory(group)])
        else:
            verdict = [tally(group, "outcome"), tally(group, "first")]
            times = [median(group, key, ".2f") for key in ("wall", "cpu")]
            traces.append([subject, tracer, *verdict, *times, peak_memory(group)])
    memory = "peak MB (in BPF maps)"
    header = ["subject", "tracer", "level", "first finding", "3 s trace, s", "CPU, s", memory]
    both = [(header, traces), (["subject", "own CPU, of a core", memory], tops)]
    return "\n\n".join(table(header, rows) for header, rows in both if rows)


def soak(records: list[Record]) -> str:
    """The latest run, in quarters: runs of different lengths cannot be pooled."""
    latest = [r for r in records if r["run"] == records[-1]["run"]]
    step = max(1, len(latest) // 4)
    rows = [
        [f"{part[-1]['elapsed'] / 60:.1f}"]
        + [median(part, key, ".1f", MB) for key in ("resident", "maps")]
        + [median(part, "descriptors", ".0f"), median(part, "tracer_cpu", ".1%")]
        for part in (latest[i : i + step] for i in range(0, len(latest), step))
    ]
    return table(["to minute", "resident MB", "BPF maps MB", "descriptors", "own CPU"], rows)


TABLES: dict[str, Callable[[list[Record]], str]] = {
    "overhead": overhead,
    "steady-wakes": overhead,
    "services": services,
    "cost": cost,
    "short": short,
    "peers": peers,
    "latency": latency,
    "start-up": start_up,
    "scale": scale,
    "soak": soak,
}


def markdown(records: list[Record]) -> str:
    parts = {part: [r for r in records if r["part"] == part] for part in TABLES}
    return "\n\n".join(f"### {part}\n\n{TABLES[part](own)}" for part, own in parts.items() if own)
