"""A Flask service for gunicorn. Each path is a problem or a fix.

POOL_SIZE sizes both pools, and DATABASE_PORT names a PostgreSQL server on loopback.
"""

import collections
import importlib
import os
import queue
import sys
import threading
import time

# The type checker's environment lacks these.
app = importlib.import_module("flask").Flask(__name__)
POOL_SIZE = int(os.environ.get("POOL_SIZE", "1"))
if port := os.environ.get("DATABASE_PORT"):
    engine = importlib.import_module("sqlalchemy").create_engine(
        f"postgresql://guest@127.0.0.1:{port}/postgres", pool_size=POOL_SIZE, max_overflow=0
    )

cache_lock = threading.Lock()
pool: queue.Queue[int] = queue.Queue()
for number in range(POOL_SIZE):
    pool.put(number)


def price_basket() -> str:
    total = 0
    for i in range(200_000):
        total += i * i % 7
    return str(total)


def fetch_rate() -> str:
    time.sleep(0.003)  # stands for a remote call
    return "ok"


def rate_locked() -> str:
    with cache_lock:
        return fetch_rate()


def rate_pooled() -> str:
    connection = pool.get()
    try:
        return fetch_rate()
    finally:
        pool.put(connection)


def load_order() -> str:
    with engine.connect() as connection:
        connection.exec_driver_sql("select pg_sleep(0.01)")
    return "ok"


def stats() -> str:
    """The function that each of the other threads is in, by the interpreter's own account."""
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    places = collections.Counter(frame.f_code.co_qualname for frame in frames.values())
    return "sys._current_frames: " + ", ".join(f"{n} in {name}" for name, n in places.most_common())


for path, view in {
    "/cpu": price_basket,
    "/nolock": fetch_rate,
    "/lock": rate_locked,
    "/pool": rate_pooled,
    "/order": load_order,
    "/stats": stats,
    "/ping": lambda: "pong",
}.items():
    app.add_url_rule(path, view_func=view)
