"""The measurements. Each part yields records, which tables.py turns into figures."""

import argparse
import fnmatch
import json
import os
import random
import select
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from accuracy.process import RunError
from accuracy.scoring import outcome_of
from bench import short_processes, targets, tracers
from bench.targets import Subject
from bench.tracers import NONE, OURS, PEERS, Tracer

Record = dict[str, Any]
Options = argparse.Namespace

AFTER_DETACH = 0.05  # for the kernel to finish freeing a tracer's programs and maps
PEER_ROWS = [("ticket-yield", 2), ("ticket-yield", 4), ("always-wake", 2)]
CROWDED_ROWS = [("ticket-yield", 4), ("ticket-blocking", 4)]
# The other workloads whose operations come fast enough to count in a window.
OTHER_ROWS = [("compute", 2), ("async-churn", 1), ("matrix-per-worker", 2), ("matrix-local", 2)]
IO_ROWS = [("io-futures", 2), ("io-blocking", 2)]
# The rows whose CPUs go idle thousands of times a second.
SLEEPY_ROWS = [
    *((name, 2) for name in ("mutex-add", "futex-mutex", "queued-fifo", "ticket-blocking")),
    *(("ticket-blocking", 4), ("async-churn", 1)),
]
# Cases of the accuracy corpus, each under as much load as its client can give.
SERVICES = {
    "mariadb-spread-rows": [],
    "gohttp-cpufree": tracers.GO_PROFILERS,
    "hikari-busy-large-pool": tracers.JAVA_PROFILERS,
    "gunicorn-no-lock": tracers.PYTHON_PROFILERS,
    # The tasks of these wait for each other, so the tracer looks at them more often.
    "gohttp-cpulock": [],
    "hikari-busy-holder": [],
    "gunicorn-cpu": [],
}
# For the tail latency: requests a second, and whether the case's own clients make its tasks wait.
PACED_SERVICES = {
    "gohttp-cpufree": (2000, False),
    "hikari-busy-large-pool": (2000, False),
    "gunicorn-no-lock": (1000, False),
    "gohttp-iolock": (2000, True),
    "hikari-synchronized": (2000, True),
    "gunicorn-lock": (1000, True),
}
BYSTANDERS = ("bystander", "levelled-bystander")
USUAL_TRACE = 3  # seconds
# What `top` watches, and its -d.
TOP_ROWS = {
    "top-1000": (["crowd", "1000"], 1),
    "top-1000-d20": (["crowd", "1000"], 20),
    "top-fork-storm": (["fork-storm"], 1),
}
EARLY_SLICES = 1.7  # seconds in which a trace reads symbols, and takes more stacks
NOISE_ROW = "mutex-add-2"  # among the most erratic
INITIAL_PID_NAMESPACE = "pid:[4026531836]"


def wanted(name: str, options: Options) -> bool:
    return any(fnmatch.fnmatchcase(name, glob) for glob in options.only or ["*"])


def traced_window(subject: Subject, name: str, options: Options) -> Record:
    if name == NONE:
        time.sleep(options.settle)
        return {"during": subject.meter(options.window)}
    if options.whole:
        with Tracer(name, options.build, subject, USUAL_TRACE) as tracer:
            during = subject.meter(options.window)
            tracer.process.wait(60)
            return {"during": during, "outcome": outcome_of(tracer.report())}
    with Tracer(name, options.build, subject) as tracer:
        tracer.wait_attached()
        time.sleep(options.settle)
        cpu, began = tracer.cpu_seconds(), time.monotonic()
        record: Record = {"during": subject.meter(options.window)}
        record["tracer_cpu"] = (tracer.cpu_seconds() - cpu) / (time.monotonic() - began)
        tracer.stop()
        if report := tracer.report():
            record |= {"outcome": outcome_of(report), "stated": report["overhead"]["share"]}
    return record


def interleave(
    row: str, subject: Subject, usual: Iterable[str], rounds: int, options: Options
) -> Iterator[Record]:
    """Every round tries each tracer once, in random order, between untraced windows."""
    names = list(options.tracer or usual)
    if options.whole:
        row, names = f"{row}, whole trace", [name for name in names if name in ("default", NONE)]
    time.sleep(options.settle)
    before = subject.meter(options.window)
    for _ in range(options.rounds or rounds):
        for name in random.sample(names, len(names)):
            record = traced_window(subject, name, options)
            time.sleep(AFTER_DETACH)
            after = subject.meter(options.window)
            yield {"subject": row, "tracer": name, "before": before, "after": after, **record}
            before = after


def workload_rows(options: Options) -> list[tuple[str, int]]:
    command = [options.build / "conclevel-workload", "list", "--json"]
    listing = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    names = [row["name"] for row in listing if row["family"] == "counters"]
    rows = [(name, threads) for threads in options.threads or [2] for name in names]
    return rows if options.threads else [*rows, *CROWDED_ROWS, *OTHER_ROWS, *IO_ROWS]


def workloads(options: Options, rows: Iterable[tuple[str, int]]) -> Iterator[Record]:
    for name, threads in rows:
        if wanted(row := f"{name}-{threads}", options):
            chosen = ["default", NONE] if row == NOISE_ROW else ["default"]
            with targets.workload(options.build, name, threads) as subject:
                yield from interleave(row, subject, chosen, 20, options)


def overhead(options: Options) -> Iterator[Record]:
    yield from workloads(options, workload_rows(options))
    if wanted("uninterrupted", options):
        with targets.stress(options.build, "uninterrupted") as subject:
            yield from interleave("uninterrupted", subject, ["default"], 20, options)
    for row in BYSTANDERS:
        if wanted(row, options):
            with targets.bystander(options.build, row) as subject:
                yield from interleave(row, subject, ["default"], 20, options)


def steady_wakes(options: Options) -> Iterator[Record]:
    """On a VM, any timer that is due soon makes a CPU wake faster. Here one always is."""
    with targets.stress(options.build, "near-timers"):
        yield from workloads(options, SLEEPY_ROWS)


def services(options: Options) -> Iterator[Record]:
    for name, profilers in SERVICES.items():
        if wanted(name, options):
            with targets.service(options.build, name) as subject:
                yield from interleave(name, subject, ["default", *profilers], 20, options)


def accounted(row: str, subject: Subject, options: Options) -> Iterator[Record]:
    """The CPU time that one trace takes in its steady state, which noise hardly changes."""
    with Tracer("default", options.build, subject) as tracer:
        tracer.wait_attached()
        time.sleep(EARLY_SLICES)
        own = []
        for _ in range(options.rounds or 10):
            cpu, began = tracer.cpu_seconds(), time.monotonic()
            time.sleep(options.window)
            own.append((tracer.cpu_seconds() - cpu) / (time.monotonic() - began))
        tracer.stop()
        report = tracer.report()
    hooks = report["overhead"]["probe_cpu_seconds"] / report["seconds"]
    common = {"subject": row, "tracer": "default", "outcome": outcome_of(report)}
    for tracer_cpu in own:
        share = (tracer_cpu + hooks) / len(os.sched_getaffinity(0))
        yield {**common, "tracer_cpu": tracer_cpu, "hooks_cpu": hooks, "share": share}


def cost(options: Options) -> Iterator[Record]:
    for name, threads in workload_rows(options):
        if wanted(row := f"{name}-{threads}", options):
            with targets.workload(options.build, name, threads) as subject:
                yield from accounted(row, subject, options)
    for name in SERVICES:
        if wanted(name, options):
            with targets.service(options.build, name) as subject:
                yield from accounted(name, subject, options)


def short(options: Options) -> Iterator[Record]:
    for job in short_processes.JOBS:
        if wanted(job, options):
            for record in short_processes.measure(job, options.build, options.rounds or 20):
                yield {"subject": job, "tracer": "default", **record}


def peers(options: Options) -> Iterator[Record]:
    if os.readlink("/proc/self/ns/pid") != INITIAL_PID_NAMESPACE:
        raise RunError("the peers' PID filters match nothing in a container; run this on the host")
    for name, threads in PEER_ROWS:
        if wanted(row := f"{name}-{threads}", options):
            with targets.workload(options.build, name, threads) as subject:
                yield from interleave(row, subject, [NONE, *OURS, *PEERS], 4, options)


def latency(options: Options) -> Iterator[Record]:
    """On one CPU, every burst of the tracer's work meets a request."""
    allowed = os.sched_getaffinity(0)
    for row, cpus in (("two-cpus", allowed), ("one-cpu", {max(allowed)})):
        if wanted(row, options):
            os.sched_setaffinity(0, cpus)
            try:
                with targets.request_reply(options.build) as subject:
                    yield from interleave(row, subject, ["default", NONE], 20, options)
            finally:
                os.sched_setaffinity(0, allowed)
    for name, (per_second, loaded) in PACED_SERVICES.items():
        if wanted(name, options):
            with targets.paced_service(options.build, name, per_second, loaded) as subject:
                yield from interleave(name, subject, ["default", NONE], 20, options)


def whole_trace(subject: Subject, name: str, seconds: float, options: Options) -> Record:
    """One `attach` from start to exit."""
    began, maps = time.monotonic(), 0
    with Tracer(name, options.build, subject, seconds) as tracer:
        ended = os.pidfd_open(tracer.pid)
        try:
            while not select.select([ended], [], [], 0.1)[0]:
                maps = max(maps, tracer.map_bytes())
                if time.monotonic() - began > seconds + 120:
                    raise tracer.failure("ran two minutes over")
        finally:
            os.close(ended)
        wall = time.monotonic() - began
        _, status, usage = os.wait4(tracer.pid, 0)
        tracer.process.returncode = os.waitstatus_to_exitcode(status)
        report = tracer.report()
    return {
        "tracer": name,
        "wall": wall,
        "cpu": usage.ru_utime + usage.ru_stime,
        "resident": usage.ru_maxrss * 1024,
        "maps": maps,
        "outcome": outcome_of(report),
        "first": report["findings"][0]["object"]["name"] if report["findings"] else "",
    }


def start_up(options: Options) -> Iterator[Record]:
    with targets.workload(options.build, "always-wake", 1) as subject:
        for _ in range(options.rounds or 10):
            yield {"subject": "always-wake-1", **whole_trace(subject, "default", 1, options)}


def scale(options: Options) -> Iterator[Record]:
    for mode in ("threads 1000", "threads 10000", "addresses 1000000", "thread-churn"):
        if wanted(row := mode.replace(" ", "-"), options):
            with targets.stress(options.build, *mode.split()) as subject:
                # Only --exact meets every address and every thread.
                for name in (options.tracer or ["default", "exact"]) * (options.rounds or 1):
                    yield {"subject": row, **whole_trace(subject, name, 3, options)}
    for row, (crowd, refresh) in TOP_ROWS.items():
        if wanted(row, options):
            for record in watch_top(options, crowd, refresh, max(5, refresh), options.rounds or 2):
                yield {"subject": row, **record}


def watch_top(
    options: Options, mode: list[str], refresh: float, every: float, count: int
) -> Iterator[Record]:
    with targets.stress(options.build, *mode) as crowd:
        crowd.flags = ["-d", str(refresh)]
        with Tracer("top", options.build, crowd) as top:
            top.wait_attached()
            time.sleep(3)  # the first refreshes meet every process for the first time
            began = time.monotonic()
            for _ in range(count):
                cpu, since = top.cpu_seconds(), time.monotonic()
                time.sleep(every)
                yield {
                    "tracer": "top",
                    "tracer_cpu": (top.cpu_seconds() - cpu) / (time.monotonic() - since),
                    "elapsed": time.monotonic() - began,
                    "resident": top.resident_bytes(),
                    "maps": top.map_bytes(),
                    "descriptors": len(top.descriptors()),
                }
            top.stop()


def soak(options: Options) -> Iterator[Record]:
    samples = 40
    every = options.minutes * 60 / samples
    for record in watch_top(options, ["churning-crowd", "20"], 1, every, samples):
        yield {"subject": "process-churn", **record}


PARTS: dict[str, Callable[[Options], Iterator[Record]]] = {
    "overhead": overhead,
    "steady-wakes": steady_wakes,
    "services": services,
    "cost": cost,
    "short": short,
    "peers": peers,
    "latency": latency,
    "start-up": start_up,
    "scale": scale,
    "soak": soak,
}
