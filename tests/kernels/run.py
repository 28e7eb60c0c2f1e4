"""Boots each kernel in QEMU, and runs the checks of checks.py in it."""

import argparse
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import initramfs
from checks import ARCHIVE_CHECKS, CHECKS, REFUSALS, SLOW_CHECKS, Check
from guest import ARCHITECTURES, Architecture, Guest, GuestLost


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--architecture", choices=ARCHITECTURES, default="amd64")
    parser.add_argument("--sysroot", type=Path, default=Path("/"), help="has the libraries")
    parser.add_argument("--kernels", type=Path, nargs="+", required=True)
    parser.add_argument("--too-old", type=Path, nargs="*", default=[], help="kernels to refuse")
    parser.add_argument("--programs", type=Path, nargs="+", required=True, help="with busybox")
    parser.add_argument("--archive", type=Path, nargs="*", default=[], help="of `make dist`")
    parser.add_argument("--only", nargs="*", help="run the checks whose names have these words")
    parser.add_argument("--slow", action="store_true", help="run the slow checks instead")
    parser.add_argument("--command", help="run this in each kernel instead, and show its output")
    return parser.parse_args()


def say(text: str) -> None:
    print(f"{text}\n", end="", flush=True)


def passes(check: Check, guest: Guest, label: str) -> bool:
    start = time.monotonic()
    problem = ""
    try:
        check(guest)
    except (AssertionError, LookupError, ValueError) as error:
        problem = f"\n{type(error).__name__}: {error}"
    name = check.__name__.replace("_", " ")
    seconds = time.monotonic() - start
    say(f"  {'FAIL' if problem else 'ok':6} {label}: {name} ({seconds:.0f} s){problem}")
    return not problem


def count_passes(
    architecture: Architecture, kernel: Path, image: Path, cpus: int, checks: list[Check]
) -> int:
    passed = 0
    with closing(Guest(architecture, kernel, image, cpus)) as guest:
        try:
            guest.await_boot()
            label = f"{guest.output('uname -r').strip()}, {cpus} CPU{'s' * (cpus > 1)}"
            for check in checks:
                passed += passes(check, guest, label)
        except GuestLost as error:
            say(f"  FAIL   {kernel}, with all its remaining checks: {error}")
    return passed


def named(checks: list[Check], words: list[str] | None) -> list[Check]:
    return [check for check in checks if any(word in check.__name__ for word in words or [""])]


def chosen_checks(arguments: argparse.Namespace) -> dict[int, list[Check]]:
    def command(guest: Guest) -> None:
        say(guest.output(f"exec 2>&1; {arguments.command}"))

    if arguments.command:
        return {1: [command]}
    table = SLOW_CHECKS if arguments.slow else CHECKS
    if arguments.archive:
        table = {**table, 1: [*ARCHIVE_CHECKS, *table[1]]}
    return {cpus: named(checks, arguments.only) for cpus, checks in table.items()}


def main() -> int:
    arguments = parse_arguments()
    architecture = ARCHITECTURES[arguments.architecture]
    boots = [
        (kernel, cpus, checks)
        for cpus, checks in chosen_checks(arguments).items()
        for kernel in arguments.kernels
        if checks
    ]
    if not (arguments.command or arguments.slow) and (refusals := named(REFUSALS, arguments.only)):
        boots += [(kernel, 1, refusals) for kernel in arguments.too_old]
    # A guest keeps one host CPU busy.
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool,
    ):
        image = Path(folder, "initramfs")
        initramfs.pack(
            image, arguments.programs, arguments.archive, arguments.sysroot, architecture.triplet
        )
        results = [
            pool.submit(count_passes, architecture, kernel, image, cpus, checks)
            for kernel, cpus, checks in boots
        ]
        try:
            passed = sum(result.result() for result in results)
        finally:
            pool.shutdown(cancel_futures=True)  # after Ctrl-C, boot no more
    failed = sum(len(checks) for _, _, checks in boots) - passed
    say(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
