"""Starts a packaged program and its load, and speaks the protocol of harness.h on its behalf.

The first line is "ready PID", naming the process to trace. Servers listen on a Unix socket in a
temporary folder and nowhere else.
"""

import collections
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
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
    operations: Callable[[], int] = lambda: 0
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


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.02)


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


def postgres(load: str) -> Subject:
    """`load` is "idle", or an expression for the row that each of eight clients updates."""
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not versions:
        sys.exit("PostgreSQL is not installed: see scripts/packages/accuracy.txt")
    tools, home = versions[-1].parent, folder()
    environment = {"PGHOST": home, "PGDATA": f"{home}/data", "PGDATABASE": "postgres"}
    options: dict[str, Any] = {"user": SERVER_USER, "cwd": home, "env": environment}

    def run(tool: str, *arguments: str, check: bool = True) -> str:
        command = [str(tools / tool), *arguments]
        done = subprocess.run(command, check=check, stdout=subprocess.PIPE, text=True, **options)
        return str(done.stdout)

    def sql(*statements: str) -> list[str]:
        return run("psql", "-XAtq", *(f"--command={s}" for s in statements)).split()

    run("initdb", "--no-sync", "--auth=trust", "--locale=C")
    # Commits do not wait for the disk, so that the only waits are those between the processes.
    settings = ["listen_addresses=", "fsync=off", "synchronous_commit=off", "autovacuum=off"]
    if load == ":client_id":
        # The healthy load. By default every commit also wakes the WAL writer, a real hand-off that
        # takes a tenth of the time: 1.36 sleeps a transaction, against 1.02 with this setting.
        settings.append("wal_writer_flush_after=0")
    arguments = ["-k", home, "--log_min_messages=panic", *(f"--{s}" for s in settings)]
    server = start(str(tools / "postgres"), *arguments, stop=signal.SIGQUIT, **options)
    wait_until(lambda: "accepting" in run("pg_isready", check=False), "PostgreSQL")
    if load == "idle":
        return Subject(server.pid)

    # The filler gives each row a page of its own.
    sql(
        "create table t (id int primary key, n bigint, filler char(900)) with (fillfactor = 10)",
        "insert into t select generate_series(0, 7), 0, ''",
    )
    Path(home, "script").write_text(f"update t set n = n + 1 where id = {load};\n")
    start(str(tools / "pgbench"), "-n", "-c8", "-Mprepared", "-T86400", "-fscript", **options)

    def updates() -> int:
        return int(sql("select sum(n) from t")[0])

    def waits() -> str:
        query = (
            "select coalesce(wait_event_type, 'running') from pg_stat_activity"
            " where application_name = 'pgbench'"
        )
        seen = collections.Counter(sql(*[query, "select pg_sleep(0.003)"] * 50))
        shares = (f"{kind} {count / seen.total():.0%}" for kind, count in seen.most_common())
        return "pg_stat_activity: " + ", ".join(shares)

    wait_until(lambda: updates() > 1000, "pgbench")
    return Subject(server.pid, updates, waits)


PROGRAMS: dict[str, Callable[..., Subject]] = {
    "sysbench": sysbench,
    "xz": xz,
    "dd": dd,
    "sleep": lambda: Subject(start("sleep", "86400").pid),
    "memcached": memcached,
    "redis": redis,
    "postgres": postgres,
}


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in PROGRAMS:
        sys.exit(f"usage: packaged.py {'|'.join(PROGRAMS)} [ARGUMENT...]")
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(1))
    with cleanup:
        subject = PROGRAMS[sys.argv[1]](*sys.argv[2:])
        time.sleep(0.1)
        print("ready", subject.pid, flush=True)
        for request in sys.stdin:
            view = subject.own_view() if request.strip() == "describe" else ""
            print(subject.operations(), view, flush=True)


if __name__ == "__main__":
    main()
