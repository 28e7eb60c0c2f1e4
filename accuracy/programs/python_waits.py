"""Cases of Python threads that wait, with the protocol of harness.h. For CPython 3.9 and later."""

import asyncio
import ctypes
import hashlib
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

PR_SET_PDEATHSIG = 1
REMOTE_CALL_SECONDS = 0.003
DOCUMENT = bytes(4 << 20)  # hashlib lets go of the GIL for this much

tallies = [0] * 16
stock_lock = threading.Lock()
ledger_lock = threading.Lock()
connections: queue.Queue[int] = queue.Queue()

Step = Callable[[], object]


def repeat(step: Step, worker: int) -> None:
    while True:
        step()
        tallies[worker] += 1


def threads(*steps: Step) -> None:
    for worker, step in enumerate(steps):
        threading.Thread(target=repeat, args=(step, worker), name="worker", daemon=True).start()


def render() -> int:
    return sum(range(2000))


def fetch_rate() -> None:
    time.sleep(REMOTE_CALL_SECONDS)


def adjust_stock() -> int:
    return sum(range(20))


def count_sale() -> None:
    with stock_lock:
        adjust_stock()


def digest() -> None:
    hashlib.sha256(DOCUMENT).digest()


def store_document() -> None:
    with stock_lock:
        digest()


def store_digest() -> None:
    digest()
    count_sale()


def quote_locked() -> None:
    with stock_lock:
        fetch_rate()
    render()


def quote() -> None:
    fetch_rate()
    count_sale()
    render()


def await_client() -> None:
    """Keeps a thread from taking back at once what it has just returned."""
    time.sleep(0.0005)


def share_permits(count: int) -> None:
    permits = threading.BoundedSemaphore(count)

    def query() -> None:
        with permits:
            fetch_rate()
        await_client()

    threads(*[query] * 8)


def borrow() -> None:
    connection = connections.get()
    try:
        fetch_rate()
    finally:
        connections.put(connection)
    await_client()


def share_connections(count: int) -> None:
    for connection in range(count):
        connections.put(connection)
    threads(*[borrow] * 8)


def sell() -> None:
    await_client()
    with stock_lock:
        fetch_rate()
        with ledger_lock:
            render()


def refund() -> None:
    await_client()
    with ledger_lock:
        fetch_rate()
        with stock_lock:
            render()


def sell_in_order() -> None:
    fetch_rate()
    with stock_lock, ledger_lock:
        render()


def serve_lightly(workers: int) -> None:
    pool = ThreadPoolExecutor(workers)
    all_started = threading.Barrier(workers)
    list(pool.map(lambda _: all_started.wait(), range(workers)))

    def accept() -> None:
        time.sleep(0.01)
        pool.submit(quote)

    threads(accept)


def call_library(binding: type[ctypes.CDLL]) -> None:
    library = binding("libc.so.6")

    def receive_frame() -> None:
        library.usleep(5000)
        render()

    threads(*[receive_frame] * 8)


def fork_while_locked(renew: bool) -> None:
    global stock_lock
    threading.Thread(target=lambda: stock_lock.acquire()).start()
    while not stock_lock.locked():
        time.sleep(0.001)
    if child := os.fork():
        sys.exit(os.waitpid(child, 0)[1] != 0)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if renew:
        stock_lock = threading.Lock()
    threads(quote)


def serve_on_loop(blocking: bool) -> None:
    async def handle() -> None:
        while True:
            if blocking:
                fetch_rate()
            await asyncio.sleep(0 if blocking else REMOTE_CALL_SECONDS)
            render()
            tallies[0] += 1

    async def serve() -> None:
        await asyncio.gather(*(handle() for _ in range(16)))

    threads(lambda: asyncio.run(serve()))


journal = os.open(os.devnull, os.O_WRONLY)


def note_sale() -> None:
    with stock_lock:
        os.write(journal, b"sold\n")


MODES: dict[str, Step] = {
    "hot-lock": lambda: threads(*[count_sale] * 4),
    "lock-alone": lambda: threads(count_sale),
    "hot-journal": lambda: threads(*[note_sale] * 4),
    "journal-alone": lambda: threads(note_sale),
    "long-section": lambda: threads(*[store_document] * 4),
    "short-section": lambda: threads(*[store_digest] * 4),
    "sleeping-holder": lambda: threads(*[quote_locked] * 8),
    "sleep-outside": lambda: threads(*[quote] * 8),
    "few-permits": lambda: share_permits(2),
    "enough-permits": lambda: share_permits(8),
    "few-connections": lambda: share_connections(2),
    "enough-connections": lambda: share_connections(8),
    "deadlock": lambda: threads(sell, refund),
    "lock-order": lambda: threads(sell_in_order, sell_in_order),
    "light-service": lambda: serve_lightly(300),
    "gil-held-call": lambda: call_library(ctypes.PyDLL),
    "gil-released-call": lambda: call_library(ctypes.CDLL),
    "fork-lock": lambda: fork_while_locked(renew=False),
    "fork-new-lock": lambda: fork_while_locked(renew=True),
    "blocked-loop": lambda: serve_on_loop(blocking=True),
    "awaiting-loop": lambda: serve_on_loop(blocking=False),
}


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1] not in MODES:
        sys.exit(f"usage: python_waits.py {'|'.join(MODES)}")
    MODES[sys.argv[1]]()
    time.sleep(0.1)
    print("ready", flush=True)
    for _ in sys.stdin:
        print(sum(tallies), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
