"""A QEMU guest, under software emulation and with no network, that runs shell commands."""

import base64
import os
import re
import select
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

# For one command, or for booting. Either takes seconds; this is only to end a hang.
TIMEOUT_SECONDS = 240

REPLY = re.compile(rb"@@ (\d+) :(\S*) :(\S*)\r*\n")


@dataclass(frozen=True)
class Architecture:
    triplet: str
    qemu: str
    kernel_options: str


ARCHITECTURES = {
    "amd64": Architecture(
        "x86_64-linux-gnu",
        "qemu-system-x86_64 -machine pc",
        # The timer check panics if the host takes the CPU away at the wrong moment.
        "console=ttyS0 no_timer_check tsc=reliable",
    ),
    "arm64": Architecture(
        "aarch64-linux-gnu",
        "qemu-system-aarch64 -machine virt,gic-version=3 -cpu max,pauth=off,sve=off",
        "console=ttyAMA0",
    ),
}


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str


class GuestLost(Exception):
    """The guest crashed or hung."""


class Guest:
    def __init__(self, architecture: Architecture, kernel: Path, initramfs: Path, cpus: int):
        options = "loglevel=1 panic=-1 nowatchdog mitigations=off cryptomgr.notests"
        if cpus == 2:
            options += " nohz_full=1"
        self._console = b""
        self._qemu = subprocess.Popen(
            [
                *"setpriv --pdeathsig KILL".split(),
                *architecture.qemu.split(),
                # One host thread for all CPUs: with several, QEMU before 8.1 can run stale code
                # after the kernel patches itself, which it does whenever a hook is attached.
                *f"-accel tcg,thread=single -smp {cpus} -m 768".split(),
                # Time that advances 4 ns for each instruction stands still when the host stalls.
                *(["-icount", "shift=2"] if cpus == 1 else []),
                *"-nodefaults -no-reboot -nic none -display none -serial stdio".split(),
                *["-kernel", str(kernel), "-initrd", str(initramfs)],
                *["-append", f"{architecture.kernel_options} {options}"],
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )

    def await_boot(self) -> None:
        self._reply("booting")

    def close(self) -> None:
        self._qemu.kill()
        self._qemu.communicate()

    def run(self, command: str) -> Outcome:
        assert self._qemu.stdin
        try:
            self._qemu.stdin.write(f"{command}\n".encode())
        except BrokenPipeError:
            pass  # Waiting for the reply reports the guest's last words.
        return self._reply(command)

    def output(self, command: str) -> str:
        """Runs a command that must succeed."""
        outcome = self.run(command)
        if outcome.status != 0:
            raise AssertionError(
                f"`{command}` ended with status {outcome.status}:\n{outcome.out}{outcome.err}"
            )
        return outcome.out

    def _reply(self, doing: str) -> Outcome:
        assert self._qemu.stdout
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (reply := REPLY.search(self._console)):
            left = max(0.0, deadline - time.monotonic())
            if not select.select([self._qemu.stdout], [], [], left)[0]:
                raise self._lost(f"no answer in {TIMEOUT_SECONDS} s", doing)
            if not (chunk := os.read(self._qemu.stdout.fileno(), 65536)):
                raise self._lost("QEMU ended", doing)
            self._console += chunk
        self._console = self._console[reply.end() :]
        out, err = (base64.b64decode(reply[n]).decode(errors="replace") for n in (2, 3))
        return Outcome(int(reply[1]), out, err)

    def _lost(self, cause: str, doing: str) -> GuestLost:
        return GuestLost(f"{cause} ({doing}):\n{self._console[-4000:].decode(errors='replace')}")
