"""The programs that benchmarks trace, and the meters that read them."""

import contextlib
import mmap
import os
import signal
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from accuracy import corpus
from accuracy.process import Program, family
from accuracy.stage import staged

# Given a window's length, waits it out and returns the throughput or latency during it.
Meter = Callable[[float], float]
LONGEST_RUN = 3600  # a workload ends by itself, should the benchmark be killed outright
SLOT_WORDS = 16  # in a progress file, a count every 128 bytes


@dataclass
class Subject:
    pid: int  # what tracers attach to
    meter: Meter
    flags: Sequence[str] = ()  # for `conclevel attach` or `top`


def rate_of(count: Callable[[], int]) -> Meter:
    def meter(seconds: float) -> float:
        first, began = count(), time.monotonic()
        time.sleep(seconds)
        return (count() - first) / (time.monotonic() - began)

    return meter


@contextlib.contextmanager
def isolated(*command: str) -> Iterator[tuple[Program, int]]:
    """Runs a program as the first of a PID namespace, so that `top` there sees nothing else."""
    unshare = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    with Program([*unshare, *command], grace=10) as outer:
        outer.wait_ready()
        pid = family(outer.pid)[1]
        first = os.pidfd_open(pid)
        try:
            yield outer, pid
        finally:
            # unshare then exits once the whole namespace is gone, and the next row starts quiet.
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(first, signal.SIGKILL)
            os.close(first)


@contextlib.contextmanager
def workload(build: Path, name: str, threads: int) -> Iterator[Subject]:
    with tempfile.TemporaryDirectory(prefix="conclevel-bench-") as folder:
        path = Path(folder, "progress")
        command = [str(build / "conclevel-workload"), name, "--threads", str(threads), "--ready"]
        with isolated(*command, "--seconds", str(LONGEST_RUN), "--progress", str(path)) as (_, pid):
            with path.open("rb") as file:
                words = memoryview(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)).cast("Q")
            yield Subject(pid, rate_of(lambda: sum(words[::SLOT_WORDS])))


@contextlib.contextmanager
def stress(build: Path, *arguments: str) -> Iterator[Subject]:
    with isolated(str(build / "bench/stress"), *arguments) as (program, pid):
        yield Subject(pid, rate_of(lambda: int(program.ask("count"))))


def case_called(name: str) -> corpus.Case:
    return next(case for case in corpus.load() if case.name == name)


@contextlib.contextmanager
def paced_service(build: Path, name: str, per_second: float, loaded: bool) -> Iterator[Subject]:
    """The server of an HTTP case, asked for a trivial page at a fixed rate. Meters the p99."""
    case = case_called(name)
    options = f"{'' if loaded else ' --clients 0'} --pings {per_second} --warm 3 http "
    command = case.command.replace(" http ", options, 1)
    with staged(replace(case, command=command), build, LONGEST_RUN) as running:

        def p99(seconds: float) -> float:
            running.program.ask("count")
            time.sleep(seconds)
            return float(running.program.ask("count").split()[2])

        yield Subject(running.pid, p99, case.flags)


@contextlib.contextmanager
def service(build: Path, name: str) -> Iterator[Subject]:
    """A case of the accuracy corpus, with its client."""
    case = case_called(name)
    with staged(case, build, LONGEST_RUN) as running:
        yield Subject(running.pid, rate_of(lambda: running.progress()[0]), case.flags)


@contextlib.contextmanager
def bystander(build: Path, mode: str) -> Iterator[Subject]:
    """Meters a process that only makes system calls, while tracers attach to another."""
    with workload(build, "always-wake", 1) as target, stress(build, mode) as other:
        yield Subject(target.pid, other.meter)


@contextlib.contextmanager
def request_reply(build: Path) -> Iterator[Subject]:
    with Program([str(build / "bench/request_reply")]) as client:

        def p99(seconds: float) -> float:
            client.ask("reset")
            time.sleep(seconds)
            return float(client.ask("p99"))

        yield Subject(client.wait_ready(), p99)
