"""Alternates a small matrix product with a 1 ms wait, with the protocol of harness.h."""

import importlib
import sys
import threading
import time

numpy = importlib.import_module("numpy")  # the type checker's environment lacks it
products = 0


def score_batches() -> None:
    global products
    matrix = numpy.ones((128, 128))
    while True:
        numpy.matmul(matrix, matrix)
        time.sleep(0.001)
        products += 1


threading.Thread(target=score_batches, daemon=True).start()
time.sleep(0.1)
print("ready", flush=True)
for _ in sys.stdin:
    print(products, flush=True)
