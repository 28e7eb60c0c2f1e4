"""Packaged tools, and caches under a light load. Servers listen on a Unix socket only."""

import os
import random
import re
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path

from accuracy.launch.subject import SERVER_USER, Subject, cleanup, folder, start, wait_until


def io_counter(pid: int, name: str) -> Callable[[], int]:
    def read() -> int:
        words = Path(f"/proc/{pid}/io").read_text().split()
        return int(words[words.index(f"{name}:") + 1])

    return read


def sysbench(*arguments: str) -> Subject:
    """sysbench prints only rates, once a second: the count advances at the first of them."""
    process = start(
        "sysbench", *arguments, "--time=0", "--report-interval=1", "run", stdout=subprocess.PIPE
    )
    rates: list[float] = []

    def follow() -> None:
        for line in process.stdout or ():
            rates.extend(float(rate) for rate in re.findall(rb"eps: ([\d.]+)", line))

    threading.Thread(target=follow, daemon=True).start()
    wait_until(lambda: rates, "sysbench's first report")
    began = time.monotonic()
    return Subject(process.pid, lambda: int(rates[0] * (time.monotonic() - began)))


def xz() -> Subject:
    """Compresses endless text. Operations are bytes read."""
    words = [f"{random.Random(i).getrandbits(24):x}" for i in range(5000)]
    text = " ".join(random.Random(0).choices(words, k=300_000)).encode()
    process = start("xz", "-T2", "-3", "--block-size=1MiB", stdin=subprocess.PIPE)

    def feed() -> None:
        try:
            while process.stdin:
                os.write(process.stdin.fileno(), text)
        except BrokenPipeError:
            pass  # xz has been stopped

    threading.Thread(target=feed, daemon=True).start()
    read = io_counter(process.pid, "rchar")
    wait_until(lambda: read() > 2 << 20, "xz to fill both workers")
    return Subject(process.pid, read)


def dd(block: str) -> Subject:
    process = start("dd", "if=/dev/zero", "of=/dev/null", f"bs={block}")
    return Subject(process.pid, io_counter(process.pid, "wchar"))


def workload(*command: str) -> Subject:
    """conclevel-workload, which keeps its count in a file: a word in every 128 bytes."""
    counts = Path(folder(), "progress")
    counts.touch()
    process = start(*command, "--seconds=3600", f"--progress={counts}")

    def operations() -> int:
        return sum(memoryview(counts.read_bytes()).cast("Q")[::16])

    wait_until(operations, "the workload's first operation")
    return Subject(process.pid, operations)


def light_load(pid: int, path: str, request: bytes, clients: int) -> Subject:
    """Each client sends a request every 4 ms, in turn."""

    def connect() -> socket.socket:
        client = cleanup.enter_context(socket.socket(socket.AF_UNIX))
        wait_until(lambda: client.connect_ex(path) == 0, f"a server at {path}")
        return client

    connect()  # an idle server has a client too
    connections = [connect() for _ in range(clients)]
    replies = 0

    def load() -> None:
        nonlocal replies
        try:
            while connections:
                client = connections[replies % clients]
                client.sendall(request)
                client.recv(4096)
                replies += 1
                time.sleep(0.004 / clients)
        except OSError:
            pass  # the case is over

    threading.Thread(target=load, daemon=True).start()
    return Subject(pid, lambda: replies)


def memcached(clients: str) -> Subject:
    path = f"{folder()}/socket"
    server = start("memcached", "-s", path, "-t", "4", user=SERVER_USER, cwd="/")
    return light_load(server.pid, path, b"set key 0 0 5\r\nvalue\r\n", int(clients))


def redis(clients: str) -> Subject:
    home = folder()
    options = ["--port", "0", "--unixsocket", f"{home}/socket", "--save", ""]
    server = start("redis-server", *options, user=SERVER_USER, cwd=home)
    return light_load(server.pid, f"{home}/socket", b"INCR key\r\n", int(clients))


PROGRAMS: dict[str, Callable[..., Subject]] = {
    "sysbench": sysbench,
    "xz": xz,
    "dd": dd,
    "workload": workload,
    "sleep": lambda: Subject(start("sleep", "86400").pid),
    "memcached": memcached,
    "redis": redis,
}
