"""Sets a case up: its program, its rival and its cgroup."""

import contextlib
import os
import shlex
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from accuracy.corpus import HERE, Case
from accuracy.process import Program, RunError, confined, family

# Short enough for a one-second trace to hold many periods.
QUOTA_PERIOD_US = 50_000


@dataclass
class Running:
    program: Program
    pid: int
    selector: list[str]  # the arguments that point conclevel at it

    def progress(self) -> tuple[int, float | None]:
        """The operations so far, and a client's worst latency since the last call."""
        operations, *latency = self.program.ask("count").split()
        if not operations.isdigit():
            raise RunError(f"`{self.program.command}` said: {operations} {' '.join(latency)}")
        return int(operations), float(latency[0]) if latency else None

    def own_view(self) -> str:
        """What the program says about its own waits, if it has such counters."""
        return self.program.ask("describe").partition(" ")[2]


def expand(command: str, build: Path, seconds: float) -> list[str]:
    system_python = Path("/usr/bin/python3")  # stripped, as most users meet it
    values = {
        "built": build / "accuracy",
        "source": HERE / "programs",
        "workload": build / "conclevel-workload",
        "python": system_python if system_python.exists() else sys.executable,
        "limit": int(seconds) + 5,
    }
    command = command.replace("{launch}", "{python} -B -m accuracy.launch --built {built}")
    return [word.format(**values) for word in shlex.split(command)]


def in_namespaces(command: str) -> str:
    """As in a container, the programs have a path that means nothing outside."""
    enter = "unshare --pid --mount --mount-proc --kill-child"
    move = """sh -c 'mount --bind "$0" /mnt && exec "$@"' {built}"""
    return f"{enter} {move} {command.replace('{built}', '/mnt')}"


def cgroup_mount(for_quota: bool) -> Path:
    """The hierarchy with the cpu controller, or else the unified one."""
    for line in Path("/proc/self/mounts").read_text().splitlines():
        _, path, kind, options, *_ = line.split()
        if kind == "cgroup" and for_quota and "cpu" in options.split(","):
            return Path(path)
        if kind == "cgroup2":
            if not for_quota or "cpu" in Path(path, "cgroup.subtree_control").read_text().split():
                return Path(path)
    missing = "a cgroup with the cpu controller enabled" if for_quota else "cgroup2"
    raise RunError(f"this case needs {missing}, and none is mounted")


@contextlib.contextmanager
def own_cgroup(quota: float | None) -> Iterator[Path]:
    group = cgroup_mount(quota is not None) / f"conclevel-accuracy-{os.getpid()}"
    group.mkdir()
    try:
        if quota is not None:
            allowance = int(quota * QUOTA_PERIOD_US)
            if (group / "cpu.max").exists():
                (group / "cpu.max").write_text(f"{allowance} {QUOTA_PERIOD_US}")
            else:
                (group / "cpu.cfs_period_us").write_text(str(QUOTA_PERIOD_US))
                (group / "cpu.cfs_quota_us").write_text(str(allowance))
        yield group
    finally:
        deadline = time.monotonic() + 30
        while (group / "cgroup.procs").read_text() and time.monotonic() < deadline:
            time.sleep(0.01)  # killed children take a moment to go
        group.rmdir()


@contextlib.contextmanager
def staged(case: Case, build: Path, seconds: float) -> Iterator[Running]:
    with contextlib.ExitStack() as stack:

        def start(command: str) -> Program:
            words = confined(expand(command, build, seconds), case.cpus)
            return stack.enter_context(Program(words, case.grace))

        in_group = case.cgroup or case.quota is not None
        group = stack.enter_context(own_cgroup(case.quota)) if in_group else None
        if case.rival:
            start(case.rival).wait_ready()
        program = start(in_namespaces(case.command) if case.namespaces else case.command)
        pid = program.wait_ready()
        if case.namespaces:
            pid = family(program.pid)[1]
        if group:
            for member in family(pid):
                with contextlib.suppress(ProcessLookupError):
                    (group / "cgroup.procs").write_text(str(member))
        yield Running(program, pid, ["--cgroup", str(group)] if case.cgroup else [str(pid)])
