"""Starts, watches and stops conclevel and its peers."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Self

from accuracy.process import RunError, family, proc_number, proc_text, stat_fields
from bench.targets import Subject

OURS = ["default", "exact", "top"]
PEERS = ["offcputime", "perf stat", "syscount -L", "bpftrace", "strace -fc"]
GO_PROFILERS = ["block and mutex profiles"]
JAVA_PROFILERS = ["jcmd Thread.print", "Flight Recorder"]
PYTHON_PROFILERS = ["py-spy", "py-spy --nonblocking"]
PROFILERS = [*GO_PROFILERS, *JAVA_PROFILERS, *PYTHON_PROFILERS]
NONE = "no tracer"

# tracefs at both of the paths where tools look for it, visible to nobody else.
WITH_TRACEFS = [
    *("unshare", "--mount", "--propagation=private", "sh", "-ec"),
    "mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing;"
    "mount -t tmpfs tmpfs /sys/kernel/debug; mkdir /sys/kernel/debug/tracing;"
    'mount --bind /sys/kernel/tracing /sys/kernel/debug/tracing; PATH=$PATH:/usr/sbin; exec "$@"',
    "sh",
]
PERF_EVENTS = "syscalls:sys_enter_futex,syscalls:sys_enter_sched_yield,sched:sched_switch"
HISTOGRAM = """
tracepoint:syscalls:sys_enter_futex, tracepoint:syscalls:sys_enter_sched_yield /pid == PID/ {
  @began[tid] = nsecs;
}
tracepoint:syscalls:sys_exit_futex, tracepoint:syscalls:sys_exit_sched_yield /@began[tid]/ {
  @ns[probe] = hist(nsecs - @began[tid]); delete(@began[tid]);
}"""


def until_interrupted(start: str = ":", each_second: str = ":", stop: str = ":") -> list[str]:
    loop = f"while :; do {each_second}; sleep 1 & wait; done"
    return ["bash", "-ec", f"trap '{stop}; kill $! || :; exit' INT; {start}; {loop}"]


def command_for(name: str, build: Path, subject: Subject, seconds: float) -> list[str]:
    conclevel, target = str(build / "conclevel"), str(subject.pid)
    attach = [conclevel, "attach", target, "-d", str(seconds), "--json", *subject.flags]
    py_spy = [str(build / "bench/py-spy"), "record", "--idle", "--subprocesses", "-p", target]
    py_spy += ["--format", "raw", "--output", os.devnull]
    if name == "top" and os.readlink(f"/proc/{target}/ns/pid") == os.readlink("/proc/self/ns/pid"):
        raise RunError("top is measured only on a subject with a PID namespace of its own")
    return {
        "default": attach,
        "exact": [*attach, "--exact"],
        "top": [
            "nsenter",
            "-t",
            target,
            "--pid",
            "--mount",
            conclevel,
            "top",
            "-b",
            *subject.flags,
        ],
        "offcputime": [*WITH_TRACEFS, "offcputime", "-p", target],
        "perf stat": [*WITH_TRACEFS, "perf", "stat", "-e", PERF_EVENTS, "-p", target],
        "syscount -L": [*WITH_TRACEFS, "syscount", "-L", "-p", target],
        "bpftrace": [*WITH_TRACEFS, "bpftrace", "-e", HISTOGRAM.replace("PID", target)],
        "strace -fc": ["strace", "-fc", "-p", target],
        "block and mutex profiles": until_interrupted(
            start=f"kill -USR1 {target}", stop=f"kill -USR2 {target}"
        ),
        "jcmd Thread.print": until_interrupted(each_second=f"jcmd {target} Thread.print"),
        "Flight Recorder": until_interrupted(
            start=f"jcmd {target} JFR.start name=bench settings=profile disk=false",
            stop=f"jcmd {target} JFR.stop name=bench",
        ),
        "py-spy": py_spy,
        "py-spy --nonblocking": [*py_spy, "--nonblocking"],
    }[name]


class Tracer:
    def __init__(self, name: str, build: Path, target: Subject, seconds: float = 3600) -> None:
        self.name, self._target = name, target.pid
        self._output, self._errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            command_for(name, build, target, seconds),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL if name == "top" else self._output,
            stderr=self._errors,
            start_new_session=True,  # a scheduling group apart from the target's, as is usual
        )
        self.pid = self.process.pid

    def failure(self, what: str) -> RunError:
        self._errors.seek(0)
        said = self._errors.read().decode(errors="replace").strip()[-500:]
        return RunError(f"{self.name} {what}: {said}")

    def check_running(self) -> None:
        if self.process.poll() is not None:
            raise self.failure("ended early")

    def descriptors(self) -> dict[str, str]:
        found = {}
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            for number in os.listdir(f"/proc/{self.pid}/fd"):
                with contextlib.suppress(FileNotFoundError):
                    found[number] = os.readlink(f"/proc/{self.pid}/fd/{number}")
        return found

    def _attached(self) -> bool:
        if self.name in PROFILERS:
            return True  # nothing shows it from outside, so the wait before a window has to do
        if self.name == "strace -fc":
            return proc_number(proc_text(f"/proc/{self._target}/status"), "TracerPid") != 0
        if self.name == "top" and self.pid == self.process.pid:
            self.pid = family(self.pid)[-1]  # nsenter forks
        kinds = " ".join(self.descriptors().values())
        hooked = any(kind in kinds for kind in ("perf_event", "bpf_link", "bpf-link"))
        return hooked and stat_fields(self.pid)[:1] == ["S"]

    def wait_attached(self) -> None:
        """Until it holds hooks or events, and has gone to sleep to wait for them."""
        deadline = time.monotonic() + 60
        while not self._attached():
            self.check_running()
            if time.monotonic() > deadline:
                raise self.failure("did not attach within a minute")
            time.sleep(0.02)

    def cpu_seconds(self) -> float:
        """Of its own process: time in hooks is charged to whoever runs into them."""
        self.check_running()
        return time.clock_gettime((~self.pid << 3) | 2)  # clock_getcpuclockid(3)

    def resident_bytes(self) -> int:
        return proc_number(proc_text(f"/proc/{self.pid}/status"), "VmRSS") * 1024

    def map_bytes(self) -> int:
        maps = [number for number, kind in self.descriptors().items() if "bpf-map" in kind]
        details = [proc_text(f"/proc/{self.pid}/fdinfo/{number}") for number in maps]
        # One map may be open several times.
        return sum({proc_number(d, "map_id"): proc_number(d, "memlock") for d in details}.values())

    def stop(self) -> None:
        self.check_running()
        os.kill(self.pid, signal.SIGINT)
        try:
            self.process.wait(60)
        except subprocess.TimeoutExpired:
            raise self.failure("ignored Ctrl-C for a minute") from None

    def report(self) -> dict[str, Any]:
        """What `conclevel attach` printed; empty for the other tracers."""
        if self.name not in ("default", "exact"):
            return {}
        self._output.seek(0)
        try:
            return dict(json.load(self._output))
        except ValueError:
            raise self.failure("gave no report") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self._output.close()
        self._errors.close()
