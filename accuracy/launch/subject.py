"""What every launcher needs: children and folders that are removed at the end, and the load."""

import collections
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SERVER_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL and memcached refuse root
cleanup = ExitStack()


@dataclass
class Subject:
    pid: int
    # The operations so far. A client adds the worst latency since it was last asked.
    progress: Callable[[], object] = lambda: 0
    own_view: Callable[[], str] = lambda: ""  # what the program itself says about its waits


def start(*command: str, stop: int = signal.SIGKILL, **options: Any) -> "subprocess.Popen[bytes]":
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **options}
    process = subprocess.Popen(command, **options)
    cleanup.callback(process.wait)
    cleanup.callback(process.send_signal, stop)
    return process


def folder() -> str:
    path = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="conclevel-case-"))
    if SERVER_USER:
        shutil.chown(path, SERVER_USER)
    return path


def copy_for_server(prepared: Path) -> str:
    """A new folder, with a copy of the prepared one as `data`."""
    home = folder()
    subprocess.run(["cp", "-R", prepared, f"{home}/data"], check=True)
    if SERVER_USER:
        subprocess.run(["chown", "-R", SERVER_USER, home], check=True)
    return home


def shares(samples: list[str]) -> str:
    """The commonest of them: "Lock:tuple 88%, running 7%"."""
    common = collections.Counter(sample or "running" for sample in samples).most_common(4)
    return ", ".join(f"{kind} {count / len(samples):.0%}" for kind, count in common) or "no clients"


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.02)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for_listener(server: "subprocess.Popen[bytes]", address: str | int) -> None:
    """`address` is the path of a Unix socket, or a port on loopback."""

    def listens() -> bool:
        if server.poll() is not None:
            sys.exit(f"{server.args!r} ended with status {server.returncode}")
        local = isinstance(address, str)
        with socket.socket(socket.AF_UNIX if local else socket.AF_INET) as probe:
            return probe.connect_ex(str(address) if local else ("127.0.0.1", address)) == 0

    wait_until(listens, f"a server at {address}")


@dataclass
class Load:
    built: Path
    clients: int
    pause: float  # seconds between a client's operations
    pings: float | None = None  # a second, from one more client, whose progress is the one given

    def start(self, protocol: str, address: str | int, steps: list[str]) -> Callable[[], str]:
        """Starts programs/services/client.cpp, and returns what asks it for its progress."""
        progress = self._clients([protocol, str(address)], self.clients, self.pause, steps)
        if not self.pings:
            return progress
        return self._clients(["--paced", protocol, str(address)], 1, 1 / self.pings, ["/ping"])

    def _clients(
        self, server: list[str], count: int, pause: float, steps: list[str]
    ) -> Callable[[], str]:
        if not count:
            return lambda: "0"
        numbers = [str(count), str(round(pause * 1e6))]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        client = start(str(self.built / "client"), *server, *numbers, *steps, **pipes)

        def progress() -> str:
            assert client.stdin and client.stdout
            client.stdin.write(b"\n")
            return client.stdout.readline().decode().strip() or sys.exit("the client has ended")

        wait_until(lambda: int(progress().split()[0]) >= min(count, 4), "the first answers")
        return progress
