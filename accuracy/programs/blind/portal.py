"""Blind cases in Python. Usage: MODE [fixed]."""

import asyncio
import functools
import os
import queue
import sys
import threading
import time
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import tomllib

FIXED = sys.argv[2:] == ["fixed"]
done = 0


def finish() -> None:
    global done
    done += 1


def repeat(threads: int, step: Callable[[], None]) -> None:
    def loop() -> None:
        while True:
            step()

    for _ in range(threads):
        threading.Thread(target=loop, daemon=True).start()


def geocode() -> None:
    time.sleep(0.02)  # a client library with no asynchronous interface


async def locate_customers() -> None:
    while True:
        await asyncio.to_thread(geocode)
        finish()


async def serve_locations() -> None:
    # Six threads are asyncio's default on a machine with two CPUs.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(30 if FIXED else 6))
    await asyncio.gather(*(locate_customers() for _ in range(30)))


def load_permissions() -> set[str]:
    time.sleep(0.005)  # a call to the directory
    return {"read"}


class Visitor:
    @functools.cached_property  # before Python 3.12, one lock serves every instance
    def permissions(self) -> set[str]:
        return load_permissions()


def authorise() -> None:
    granted = load_permissions() if FIXED else Visitor().permissions
    if "read" in granted:
        finish()


MANIFEST = "".join(f'[part{n}]\nname = "p{n}"\nsizes = [1, 2, {n}]\n' for n in range(40))
parser_lock: "nullcontext[None] | threading.Lock" = nullcontext() if FIXED else threading.Lock()


def parse_manifest() -> None:
    with parser_lock:
        tomllib.loads(MANIFEST)
    finish()


outbox: queue.Queue[bytes] = queue.Queue(maxsize=16)


def export_report() -> None:
    time.sleep(0.008)  # reads the rows
    outbox.put(zlib.compress(MANIFEST.encode()))


def upload_report() -> None:
    outbox.get()
    time.sleep(0.008)  # sends it to the object store
    finish()


def main() -> None:
    match sys.argv[1:2]:
        case ["locations"]:
            repeat(1, lambda: asyncio.run(serve_locations()))
        case ["permissions"]:
            repeat(8, authorise)
        case ["manifests"]:
            repeat(4, parse_manifest)
        case ["reports"]:
            repeat(4, export_report)
            repeat(6 if FIXED else 1, upload_report)
        case _:
            sys.exit("usage: portal.py locations|permissions|manifests|reports [fixed]")
    time.sleep(0.2)
    print("ready", flush=True)
    for _ in sys.stdin:
        print(done, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
