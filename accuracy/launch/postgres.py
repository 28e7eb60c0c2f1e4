"""PostgreSQL, in a temporary copy of a prepared data folder."""

import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from accuracy.launch.subject import (
    SERVER_USER,
    Load,
    Subject,
    copy_for_server,
    folder,
    free_port,
    shares,
    start,
    wait_until,
)

# Commits do not wait for the disk, so that the only waits are those between the processes.
SETTINGS = ["fsync=off", "synchronous_commit=off", "autovacuum=off", "log_min_messages=panic"]
# The filler gives each row a page of its own. The role `guest` may do no more than query.
TABLES = """
create table t (id int primary key, n bigint, filler char(900)) with (fillfactor = 10);
insert into t select generate_series(0, 16), 0, '';
create role guest login;
"""


def tool(name: str) -> str:
    versions = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if not versions:
        sys.exit("PostgreSQL is not installed: see scripts/packages/accuracy.txt")
    return str(versions[-1])


def sql(home: str, *statements: str) -> list[str]:
    command = [tool("psql"), "-XAtq", "-h", home, "-U", "shop", "postgres"]
    command += [f"--command={statement}" for statement in statements]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()


def run_server(home: str, settings: list[str]) -> "subprocess.Popen[bytes]":
    command = [tool("postgres"), "-D", "data", "-k", home, "--listen_addresses="]
    command += [f"--{setting}" for setting in SETTINGS + settings]
    server = start(*command, stop=signal.SIGQUIT, user=SERVER_USER, cwd=home)
    status = Path(home, "data/postmaster.pid")
    wait_until(lambda: status.exists() and "\nready" in status.read_text(), "PostgreSQL")
    return server


def prepare() -> Path:
    home = folder()
    command = [tool("initdb"), "--no-sync", "--auth=trust", "--locale=C", "-U", "shop", "data"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, user=SERVER_USER, cwd=home)
    Path(home, "data/pg_hba.conf").write_text(
        "local all all trust\nhost postgres guest 127.0.0.1/32 trust\n"
    )
    server = run_server(home, [])
    sql(home, TABLES)
    server.terminate()
    server.wait()
    return Path(home, "data")


def back_end(built: Path) -> int:
    """A server for another service to query. Returns its port on loopback."""
    port = free_port()
    settings = ["listen_addresses=127.0.0.1", f"port={port}"]
    run_server(copy_for_server(built / "postgres-data"), settings)
    return port


def pgbench(home: str, clients: int, update: str) -> Callable[[], int]:
    """PostgreSQL's own load, for a prepared statement that adds one to a row. It is not timed."""
    Path(home, "script").write_text(f"{update};\n")
    options = ["-n", f"-c{clients}", "-Mprepared", "-T86400", f"-f{home}/script"]
    start(tool("pgbench"), *options, "-h", home, "-U", "shop", "postgres")

    def updates() -> int:
        return int(sql(home, "select sum(n) from t")[0])

    wait_until(lambda: updates() > 1000, "pgbench")
    return updates


def launch(load: Load, settings: list[str], statements: list[str]) -> Subject:
    home = copy_for_server(load.built / "postgres-data")
    server = run_server(home, settings)

    def waits() -> str:
        sample = (
            "select coalesce(wait_event_type || ':' || wait_event, 'running') from pg_stat_activity"
            " where backend_type = 'client backend' and pid != pg_backend_pid()"
        )
        return "pg_stat_activity: " + shares(sql(home, *[sample, "select pg_sleep(0.003)"] * 20))

    if statements[:1] == ["pgbench"]:
        return Subject(server.pid, pgbench(home, load.clients, statements[1]), waits)
    return Subject(server.pid, load.start("postgres", home, statements), waits)
