"""Child processes that always get cleaned up, and what /proc says about them."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self


class RunError(Exception):
    """Something that the user can put right; shown without a traceback."""


def exit_on_signals() -> None:
    """Makes termination unwind the stack, so that children, cgroups and folders are removed."""

    def leave(number: int, _frame: object) -> None:
        raise SystemExit(128 + number)

    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, leave)


def confined(command: Sequence[str], cpus: int) -> list[str]:
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < cpus:
        raise RunError(f"this needs {cpus} CPUs, and only {len(allowed)} may be used")
    return ["taskset", "-c", ",".join(map(str, allowed[:cpus])), *command]


class Program:
    """A child in a process group of its own, with both output streams read as lines.

    `grace` is how long it may take to exit by itself at the end of its input.
    """

    def __init__(self, command: Sequence[str], grace: float = 0) -> None:
        self.command = " ".join(command)
        self._grace = grace
        self._unread = b""
        self._input, self._output = os.pipe(), os.pipe()
        try:
            # Not a new session: that would be a scheduler autogroup, with a CPU share of its own.
            self.process = subprocess.Popen(
                command,
                stdin=self._input[0],
                stdout=self._output[1],
                stderr=subprocess.STDOUT,
                process_group=0,
            )
        except OSError as error:
            raise RunError(f"cannot start {command[0]}: {error.strerror}") from error
        finally:
            os.close(self._input[0])
            os.close(self._output[1])
        self.pid = self.process.pid

    def line(self, timeout: float = 60) -> str:
        """The next line. Raises EOFError when the program has ended."""
        deadline = time.monotonic() + timeout
        while b"\n" not in self._unread:
            if not select.select([self._output[0]], [], [], max(0, deadline - time.monotonic()))[0]:
                raise RunError(f"`{self.command}` said nothing for {timeout:.0f} s")
            chunk = os.read(self._output[0], 65536)
            if not chunk:
                raise EOFError
            self._unread += chunk
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace")

    def wait_ready(self) -> int:
        """Returns the process to trace, which a wrapper names after the word."""
        said = []
        try:
            while (words := self.line().split())[:1] != ["ready"]:
                said.append(" ".join(words))
        except EOFError:
            last = " / ".join(said[-3:])
            raise RunError(f"`{self.command}` ended before it was ready: {last}") from None
        return int(words[1]) if len(words) > 1 else self.pid

    def ask(self, request: str) -> str:
        try:
            os.write(self._input[1], f"{request}\n".encode())
            return self.line()
        except (EOFError, BrokenPipeError):
            raise RunError(f"`{self.command}` ended early") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._input[1])
        if self.process.returncode is None:
            # The leader is reaped last, which keeps the group's id from being reused meanwhile.
            ended = os.pidfd_open(self.pid)
            select.select([ended], [], [], self._grace)
            os.close(ended)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self.process.wait()
        os.close(self._output[0])


def proc_text(path: str | Path) -> str:
    """Empty if the task has gone."""
    try:
        return Path(path).read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def proc_number(text: str, key: str) -> int:
    """The sum of the values of the "key: value" lines in a file such as status or fdinfo."""
    rows = (line.split() for line in text.splitlines())
    return sum(int(row[1]) for row in rows if row[:1] == [f"{key}:"])


def stat_fields(pid: int) -> list[str]:
    """The fields of /proc/PID/stat after the name: state, parent, and so on."""
    return proc_text(f"/proc/{pid}/stat").rpartition(")")[2].split()


def cpu_seconds(pid: int) -> tuple[float, float]:
    """User and kernel time."""
    fields = stat_fields(pid)
    tick = os.sysconf("SC_CLK_TCK")
    return (int(fields[11]) / tick, int(fields[12]) / tick) if fields else (0, 0)


def busy_and_stolen_ticks() -> tuple[int, int]:
    """The time that all CPUs have run, and that a hypervisor has kept them waiting."""
    user, nice, system, _, _, irq, softirq, steal = map(int, proc_text("/proc/stat").split()[1:9])
    return user + nice + system + irq + softirq, steal


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        if fields := stat_fields(int(name)):
            children.setdefault(int(fields[1]), []).append(int(name))
    found = [pid]
    for member in found:
        found.extend(children.get(member, []))
    return found
