"""What must hold in a guest. Each check is a function; the lists at the end say where it runs."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from guest import Guest

Report = dict[str, Any]
Check = Callable[[Guest], None]


def expect(condition: bool, wanted: str, seen: Any) -> None:
    if not condition:
        text = seen if isinstance(seen, str) else json.dumps(seen)
        raise AssertionError(f"expected {wanted}, but saw:\n{text[:6000]}")


@contextmanager
def workload(guest: Guest, name: str, threads: int, launcher: str = "") -> Iterator[int]:
    pid = guest.output(
        f": >/tmp/{name}; {launcher} conclevel-workload {name} --threads {threads}"
        f" --seconds 3600 --ready >/dev/null 2>/tmp/{name} &"
        f" until grep -qx ready /tmp/{name}; do"
        f" kill -0 $! || {{ cat /tmp/{name}; exit 1; }}; sleep 0.1; done; echo $!"
    )
    try:
        yield int(pid)
    finally:
        guest.run(f"kill -KILL {int(pid)}")


def trace(guest: Guest, target: object, seconds: int = 1) -> Report:
    return json.loads(guest.output(f"conclevel attach {target} -d {seconds} --json"))


def expect_level(report: Report, level: int, pattern: str) -> None:
    expect(report["level"] == level, f"level {level}", report)
    expect(pattern in [f["pattern"] for f in report["findings"]], pattern, report)


def check_level(guest: Guest, name: str, threads: int, level: int, pattern: str) -> None:
    with workload(guest, name, threads) as pid:
        expect_level(trace(guest, pid, 2), level, pattern)


def check_blind(guest: Guest, name: str) -> None:
    with workload(guest, name, 1) as pid:
        report = trace(guest, pid)
    expect(report["state"] == "inconclusive" and report["level"] is None, "no level", report)
    expect("emulat" in " ".join([report["summary"], *report["notes"]]), "emulation named", report)


def doctor_passes(guest: Guest) -> None:
    text = guest.output("conclevel doctor")
    expect("BTF" in text, "a line on BTF", text)


def check_counts(guest: Guest, launcher: str) -> None:
    guest.output(
        f"conclevel run --exact --json -o /tmp/counts -- {launcher} known-calls 300 500 700 3"
    )
    events = json.loads(guest.output("cat /tmp/counts"))["events"]
    # An exec renames the task too.
    execs = 2 if launcher else 1
    wanted = {"futex_waits": 300, "futex_wakes": 500, "yields": 700}
    wanted |= {"forks": 3, "exits": 4, "execs": execs, "renames": 3 + execs}
    expect({key: events[key] for key in wanted} == wanted, str(wanted), events)


def calls_and_tasks_are_counted_exactly(guest: Guest) -> None:
    check_counts(guest, "")


def always_wake_is_level_3(guest: Guest) -> None:
    check_level(guest, "always-wake", 1, 3, "syscall-per-op")


def ticket_blocking_is_level_4(guest: Guest) -> None:
    check_level(guest, "ticket-blocking", 4, 4, "lock-convoy")


def oversubscribed_ticket_yield_is_level_4(guest: Guest) -> None:
    check_level(guest, "ticket-yield", 4, 4, "yield-loop")


def blocked_holder_is_level_5(guest: Guest) -> None:
    check_level(guest, "blocked-holder", 4, 5, "blocked-holder")


def deadlock_is_found(guest: Guest) -> None:
    with workload(guest, "deadlock", 2) as pid:
        await_sleep(guest, pid)
        report = trace(guest, pid)
    expect(report["state"] == "deadlock", "a deadlock", report)


def idle_pool_is_idle(guest: Guest) -> None:
    with workload(guest, "idle-pool", 4) as pid:
        await_sleep(guest, pid)
        report = trace(guest, pid)
    expect(report["state"] == "idle", "an idle process", report)


def await_sleep(guest: Guest, pid: int) -> None:
    guest.output(f"while grep -q '^State:.R' /proc/{pid}/task/*/status; do sleep 0.1; done")


def compute_is_inconclusive(guest: Guest) -> None:
    check_blind(guest, "compute")


def atomic_add_is_inconclusive(guest: Guest) -> None:
    check_blind(guest, "atomic-add")


def cgroup_is_traced_and_its_quota_named(guest: Guest) -> None:
    group = "/sys/fs/cgroup/limited"
    guest.output(
        "echo +cpu >/sys/fs/cgroup/cgroup.subtree_control"
        f" && mkdir {group} && echo 20000 100000 >{group}/cpu.max"
    )
    with workload(guest, "always-wake", 1) as pid:
        guest.output(f"echo {pid} >{group}/cgroup.procs")
        report = trace(guest, f"--cgroup {group}", 2)
    expect(report["pids"] == [pid], f"process {pid} alone", report)
    expect("quota" in " ".join([*report["evidence"], *report["notes"]]), "the quota", report)
    expect(report["level"] not in (4, 5), "that throttling does not raise the level", report)


def top_sees_every_process(guest: Guest) -> None:
    with workload(guest, "always-wake", 1) as waker, workload(guest, "compute", 1) as computer:
        lines = guest.output("conclevel top -b -n 1 -d 2 --json").splitlines()
    reports = {report["pid"]: report for report in map(json.loads, lines)}
    expect({waker, computer} <= reports.keys(), f"processes {waker} and {computer}", list(reports))
    expect_level(reports[waker], 3, "syscall-per-op")


def hooks_need_no_memory(guest: Guest) -> None:
    """New threads sleep and wake under every hook, while the kernel is short of memory."""
    free = int(guest.output("awk '/^MemFree/ {print $2}' /proc/meminfo"))
    room = 150_000  # in kB, for the tracer and the workloads
    guest.output(
        f"mkdir /ballast && mount -t tmpfs -o size=100% none /ballast"
        f" && fallocate -l {free - room}k /ballast/first"
    )
    with workload(guest, "async-churn", 1) as churn, workload(guest, "ticket-blocking", 4) as lock:
        # The rest goes once the tracer is attached, down to the reserve that reclaim defends.
        guest.output(
            f"conclevel top -b -p {churn},{lock} -d 1 -n 3 --exact --json >/tmp/short & top=$!;"
            " until [ -s /tmp/short ]; do kill -0 $top || exit 1; sleep 0.1; done;"
            " left=$(awk '/^MemAvailable/ {print $2}' /proc/meminfo);"
            " fallocate -l $((left - 8000))k /ballast/second; wait $top"
        )
    guest.output("umount /ballast")
    reports = [json.loads(line) for line in guest.output("cat /tmp/short").splitlines()]
    last = {report["pid"]: report for report in reports}
    expect_level(last[lock], 4, "lock-convoy")
    expect(last[churn]["events"]["forks"] > 0, "new threads", last[churn])
    expect(all(r["lost"]["thread_state"] == 0 for r in reports), "every thread tracked", reports)
    log = guest.output("dmesg")
    expect(not re.search("BUG:|WARNING:|allocation failure", log), "a clean log", log[-6000:])


def frozen_process_is_stopped(guest: Guest) -> None:
    group = "/sys/fs/cgroup/frozen"
    with workload(guest, "ticket-blocking", 4) as pid:
        guest.output(
            f"mkdir {group} && echo {pid} >{group}/cgroup.procs && echo 1 >{group}/cgroup.freeze"
            f" && until grep -q 'frozen 1' {group}/cgroup.events; do sleep 0.1; done"
        )
        report = trace(guest, pid)
    expect(report["state"] == "inconclusive" and "stopped" in report["summary"], "stopped", report)


def goroutines_are_read(guest: Guest) -> None:
    pid = guest.output(
        ": >/tmp/go; sleep 3600 | go-cases sleep-under-lock >/tmp/go 2>&1 &"
        " until grep -qx ready /tmp/go; do kill -0 $! || exit 1; sleep 0.1; done; echo $!"
    )
    report = trace(guest, int(pid), 2)
    guest.run(f"kill -KILL {int(pid)}")
    expect_level(report, 5, "blocked-holder")
    finding = report["findings"][0]
    named = "main.cacheLock" in finding["object"]["name"]
    expect(named and finding["sites"][0]["function"] == "main.fetchLocked", "the lock", finding)


def archive_needs_nothing_else(guest: Guest) -> None:
    """It is the only thing in its root."""
    guest.output(
        "mkdir /bare && cd /bare && tar -xzf /conclevel-*.tar.gz && mv conclevel-* unpacked"
        " && for d in dev proc sys tmp; do mkdir $d && mount -o rbind /$d $d || exit; done"
    )
    tool = "chroot /bare /unpacked/bin/conclevel"
    with workload(guest, "always-wake", 1) as pid:
        report = json.loads(guest.output(f"{tool} attach {pid} -d 2 --json"))
        table = guest.output(f"{tool} top -b -n 1 -d 1 -p {pid}")
    expect_level(report, 3, "syscall-per-op")
    expect(str(pid) in table.split(), "its row", table)
    calibration = guest.output(f"{tool} calibrate --only always-wake")
    expect("always-wake" in calibration, "its row", calibration)


def tickless_cpu_runs_its_thread(guest: Guest) -> None:
    """The guest's last CPU has no ticks while it has one thread, and counts run time seldom."""
    tickless = guest.output("cat /sys/devices/system/cpu/nohz_full")
    expect(tickless.strip() == "1", "CPU 1 without ticks", tickless)
    with workload(guest, "compute", 1, "taskset -c 1") as pid:
        # The console crawls while it runs: without ticks, QEMU seldom turns to the other CPU.
        guest.output(f"taskset -c 0 conclevel attach {pid} -d 4 --json -o /tmp/tickless")
    report = json.loads(guest.output("cat /tmp/tickless"))
    expect(report["time"]["queued"] < report["seconds"] / 4, "little time in the queue", report)


def old_kernel_is_refused(guest: Guest) -> None:
    attach = guest.run("conclevel attach 1 -d 1")
    plain = len(attach.err.splitlines()) == 1 and "older than 5.15" in attach.err
    expect(attach.status == 1 and plain, "one line that names the version", str(attach))
    doctor = guest.run("conclevel doctor")
    expect(doctor.status == 1 and "5.15" in doctor.out, "a diagnosis", str(doctor))


def offline_cpu_is_skipped(guest: Guest) -> None:
    cpus = "/sys/devices/system/cpu"
    online = guest.output(f"echo 0 >{cpus}/cpu1/online && cat {cpus}/online")
    expect(online.strip() == "0,2-3", "CPUs 0, 2 and 3", online)
    # On the last CPU, which a loop up to the number of online CPUs would miss.
    check_counts(guest, "taskset -c 3")
    with workload(guest, "compute", 1, "taskset -c 3") as pid:
        # Long enough for every CPU to get many turns on the one host thread.
        report = trace(guest, pid, 4)
    expect(report["overhead"]["samples"] > 0, "samples from CPU 3", report)


def forbidden_samples_are_explained(guest: Guest) -> None:
    """Debian's kernels keep perf events from all but CAP_SYS_ADMIN, unless told otherwise."""
    doctor = guest.output("without-admin conclevel doctor --json")
    expect("perf_event_paranoid" in doctor, "the setting named", doctor)
    guest.output("echo 2 >/proc/sys/kernel/perf_event_paranoid")
    doctor = guest.output("without-admin conclevel doctor --json")
    expect("perf_event_paranoid" not in doctor, "timer samples", doctor)


def lockdown_is_explained(guest: Guest) -> None:
    guest.output("echo confidentiality >/sys/kernel/security/lockdown")
    attach = guest.run("conclevel attach 1 -d 1")
    expect(attach.status == 1 and "lockdown" in attach.err, "a refusal", str(attach))
    plain = len(attach.err.splitlines()) <= 4 and "libbpf" not in attach.err
    expect(plain, "no verifier log", attach.err)
    doctor = guest.run("conclevel doctor")
    expect(doctor.status == 1 and "confidentiality" in doctor.out, "a diagnosis", str(doctor))


# By the guest's number of CPUs. Verdicts are checked on one CPU, whose clock counts instructions:
# elsewhere a stall of the host is a real stall to the guest. Lockdown cannot be undone.
CHECKS: dict[int, list[Check]] = {
    1: [
        doctor_passes,
        calls_and_tasks_are_counted_exactly,
        always_wake_is_level_3,
        ticket_blocking_is_level_4,
        oversubscribed_ticket_yield_is_level_4,
        blocked_holder_is_level_5,
        deadlock_is_found,
        idle_pool_is_idle,
        compute_is_inconclusive,
        atomic_add_is_inconclusive,
        cgroup_is_traced_and_its_quota_named,
        top_sees_every_process,
        goroutines_are_read,
        frozen_process_is_stopped,
        forbidden_samples_are_explained,
        lockdown_is_explained,
    ],
    4: [offline_cpu_is_skipped],
}
# These take minutes, and run only when asked for. A guest with two CPUs has one without ticks.
SLOW_CHECKS: dict[int, list[Check]] = {1: [hooks_need_no_memory], 2: [tickless_cpu_runs_its_thread]}
# For the archive of `make dist`, on one CPU.
ARCHIVE_CHECKS: list[Check] = [archive_needs_nothing_else]
# For kernels that are too old, on one CPU.
REFUSALS: list[Check] = [old_kernel_is_refused]
