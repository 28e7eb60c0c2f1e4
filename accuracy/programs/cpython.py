"""Cases for CPython, with the protocol of harness.h."""

import asyncio
import ctypes
import logging
import mmap
import os
import queue
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

STRIDE = 16  # a worker's tally has cache lines of its own
PR_SET_PDEATHSIG = 1
tallies = memoryview(mmap.mmap(-1, 4096)).cast("Q")
pools: list[ThreadPoolExecutor] = []  # a pool that nobody refers to ends its workers

Step = Callable[[], object]


def repeat(step: Step, worker: int, operations: int) -> None:
    while True:
        step()
        tallies[worker * STRIDE] += operations


def thread(step: Step, worker: int = 0, operations: int = 1) -> None:
    threading.Thread(target=repeat, args=(step, worker, operations), daemon=True).start()


def compute(terms: int = 1000) -> int:
    total = 0
    for i in range(terms):
        total += i * i
    return total


def socket_loop() -> None:
    near, far = socket.socketpair()
    thread(lambda: (near.send(b"x"), far.recv(1)))


def socket_beside_compute() -> None:
    socket_loop()
    thread(compute, 1, operations=0)


def idle_pool() -> None:
    pools.append(ThreadPoolExecutor(8))
    all_started = threading.Barrier(8)
    list(pools[-1].map(lambda _: all_started.wait(), range(8)))


def compute_beside_pool() -> None:
    idle_pool()
    thread(compute)


def compute_in_threads() -> None:
    for worker in range(2):
        thread(compute, worker)


def compute_in_processes() -> None:
    for worker in range(2):
        if os.fork() == 0:
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            repeat(compute, worker, 1)


def ask_and_wait(items: int) -> None:
    requests: queue.SimpleQueue[int] = queue.SimpleQueue()
    replies: queue.SimpleQueue[int] = queue.SimpleQueue()

    def ask() -> int:
        requests.put(items)
        return replies.get()

    thread(ask, 0, items)
    thread(lambda: replies.put(compute(requests.get())), 1, operations=0)


class RemoteHandler(logging.Handler):
    """Waits for the collector's answer to each record, as HTTPHandler does."""

    def __init__(self, collector: socket.socket) -> None:
        super().__init__()
        self.collector = collector

    def emit(self, record: logging.LogRecord) -> None:
        self.collector.sendall(self.format(record).encode())
        self.collector.recv(1)


def log_remotely() -> None:
    near, far = socket.socketpair()
    log = logging.getLogger("requests")
    log.addHandler(RemoteHandler(near))

    def collect() -> None:
        far.recv(4096)
        time.sleep(0.003)
        far.send(b"k")

    thread(collect, 6, operations=0)
    for worker in range(6):
        thread(lambda: log.warning("served %d", compute()), worker)


def asyncio_streams() -> None:
    async def echo(end: socket.socket) -> None:
        reader, writer = await asyncio.open_connection(sock=end)
        writer.write(b"hello\n")
        while line := await reader.readline():
            compute()
            writer.write(line)
            await writer.drain()
            tallies[0] += 1

    async def serve() -> None:
        await asyncio.gather(*(echo(end) for _ in range(8) for end in socket.socketpair()))

    thread(lambda: asyncio.run(serve()))


MODES: dict[str, Step] = {
    "socket": socket_loop,
    "socket-beside-compute": socket_beside_compute,
    "idle-pool": idle_pool,
    "compute-beside-pool": compute_beside_pool,
    "threads": compute_in_threads,
    "processes": compute_in_processes,
    "queue-item": lambda: ask_and_wait(1),
    "queue-batch": lambda: ask_and_wait(200_000),
    "remote-log": log_remotely,
    "asyncio": asyncio_streams,
}


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1] not in MODES:
        sys.exit(f"usage: cpython.py {'|'.join(MODES)}")
    MODES[sys.argv[1]]()
    time.sleep(0.1)
    print("ready", flush=True)
    for _ in sys.stdin:
        print(sum(tallies[::STRIDE]), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
