"""Speaks the protocol of programs/harness.h for a program that does not.

The first line is "ready PID", naming the process to trace. The request "describe" is answered
with "view" and the program's own account of its waits.
"""

import argparse
import shutil
import signal
import sys
import time
from pathlib import Path

from accuracy.launch import mariadb, postgres, tools, web
from accuracy.launch.subject import Load, Subject, cleanup

DATABASES = {"mariadb": mariadb, "postgres": postgres}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m accuracy.launch", description=__doc__)
    add = parser.add_argument
    add("--built", type=Path, required=True, help="the folder of the corpus's programs")
    add("--clients", type=int, default=0, help="connections that repeat the operation")
    add("--pause", type=float, default=0, help="seconds between a client's operations")
    add("--pings", type=float, metavar="N", help="time N requests a second for /ping instead")
    add("--warm", type=float, default=0.1, help="seconds of load before it is ready")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a database's setting")
    add("program", choices=["prepare", "http", *DATABASES, *tools.PROGRAMS])
    add("words", nargs=argparse.REMAINDER, help="statements; a path and a command; or arguments")
    return parser.parse_args()


def launch(options: argparse.Namespace) -> Subject:
    load = Load(options.built, options.clients, options.pause, options.pings)
    if options.program == "http":
        return web.launch(load, options.words[0], options.words[1:])
    if database := DATABASES.get(options.program):
        subject: Subject = database.launch(load, options.set, options.words)
        return subject
    return tools.PROGRAMS[options.program](*options.words)


def main() -> None:
    options = parse_arguments()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(1))
    with cleanup:
        if options.program == "prepare":
            name = options.words[0]
            shutil.copytree(DATABASES[name].prepare(), options.built / f"{name}-data")
            return
        subject = launch(options)
        time.sleep(options.warm)
        print("ready", subject.pid, flush=True)
        for request in sys.stdin:
            if request.strip() == "describe":
                print("view", subject.own_view(), flush=True)
            else:
                print(subject.progress(), flush=True)


if __name__ == "__main__":
    main()
