"""Parks a named thread in each kind of wait, and prints "thread NAME TID PTHREAD" for each.

With an argument it shows one other scene instead. It runs on CPython 3.9 and later.
"""

import asyncio
import concurrent.futures
import contextlib
import ctypes
import logging
import os
import queue
import select
import socket
import sys
import threading
import time

LONG = 3600
cache_lock = threading.Lock()
bare_lock = threading.Lock()
own_lock = threading.Lock()
shared_lock = threading.Lock()
permits = threading.BoundedSemaphore(1)
orders = queue.Queue()
full = queue.Queue(1)
simple = queue.SimpleQueue()
never = threading.Event()
near, far = socket.socketpair()


def announce(name):
    os.write(1, f"thread {name} {threading.get_native_id()} {threading.get_ident()}\n".encode())


def start(function, name=None):
    def run():
        announce(name or function.__name__)
        function()

    thread = threading.Thread(target=run, name=name or function.__name__, daemon=True)
    thread.start()
    return thread


def hold(function, name=None):
    """Starts a function that takes something, and returns once it has."""
    taken = threading.Event()
    thread = start(lambda: function(taken), name or function.__name__)
    taken.wait()
    return thread


class Cart:
    def __init__(self):
        self.items = []
        self.guard = threading.RLock()

    def keeper(self, taken):
        self.guard.acquire()
        taken.set()
        never.wait()

    def rlock(self):
        with self.guard:
            pass

    def rlock_of_dict(self):
        with self.guard:
            pass


class StuckHandler(logging.Handler):
    def emit(self, record):
        record.args[0].set()
        never.wait()


log = logging.getLogger("waits")
log.addHandler(StuckHandler())


def holder(taken):
    for _ in [1]:
        with contextlib.nullcontext(), cache_lock:
            try:
                taken.set()
                nap()
            finally:
                pass


def nap():
    time.sleep(LONG)


def lock():
    with cache_lock:
        pass


def timed_lock():
    cache_lock.acquire(timeout=LONG)


def unowned_lock():
    bare_lock.acquire()


def itself():
    with own_lock:
        own_lock.acquire()


def lender(taken):
    condition = threading.Condition(shared_lock)
    with shared_lock:
        taken.set()
        condition.wait()


def behind_lender():
    shared_lock.acquire()


def log_holder(taken):
    log.warning("%s", taken)


def log_waiter():
    log.warning("%s", never)


def semaphore():
    with permits:
        pass


def receiver():
    orders.get()


def simple_receiver():
    simple.get()


def sender():
    full.put(2)


def größe_数():
    never.wait()


def future():
    concurrent.futures.Future().result()


def barrier():
    threading.Barrier(2).wait()


def reader():
    near.recv(1)


def selecting():
    select.select([far], [], [])


def loop():
    asyncio.run(asyncio.sleep(LONG))


def blocked_loop():
    async def task():
        nap()

    asyncio.run(task())


def deep(depth=500):
    return deep(depth - 1) if depth else never.wait()


def native_mutex():
    mutex = ctypes.create_string_buffer(64)
    for _ in range(2):
        ctypes.CDLL(None).pthread_mutex_lock(mutex)


def park_all():
    cart = Cart()
    for taken in bare_lock, permits:
        taken.acquire()
    full.put(1)
    sleeper = hold(holder)
    for function in cart.keeper, lender, log_holder:
        hold(function)
    shared_lock.acquire()
    # An instance whose __dict__ has been asked for keeps its attributes in another way.
    other = Cart()
    vars(other)
    hold(other.keeper, "dict_keeper")
    start(cart.rlock)
    start(other.rlock_of_dict)
    for function in (lock, timed_lock, unowned_lock, itself, behind_lender, log_waiter, semaphore):
        start(function)
    for function in (receiver, simple_receiver, sender, größe_数, future, barrier, reader):
        start(function)
    for function in (selecting, loop, blocked_loop, deep, native_mutex):
        start(function)
    start(lambda: sleeper.join(), "joiner")
    pool = concurrent.futures.ThreadPoolExecutor(1)
    pool.submit(announce, "worker").result()
    return pool


def keep_gil():
    def wanting():
        while True:
            time.sleep(0.001)

    start(wanting)
    time.sleep(0.05)
    os.write(1, b"ready\n")
    ctypes.PyDLL(None).sleep(LONG)


def left(depth):
    return left_leaf(depth) + sum(left_item(i) for i in range(depth))


def left_leaf(value):
    return value


def left_item(value):
    return value


def right(depth):
    return right(depth - 1) if depth else 0


def churn():
    os.write(1, b"ready\n")
    while True:
        left(5)
        right(5)


announce("main")
if sys.argv[1:] == ["gil"]:
    keep_gil()
if sys.argv[1:] == ["churn"]:
    churn()
kept = park_all()
os.write(1, b"ready\n")
never.wait()
