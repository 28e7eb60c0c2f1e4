"""MariaDB, on a Unix socket in a temporary copy of a prepared data folder."""

import subprocess
from pathlib import Path

from accuracy.launch.subject import (
    SERVER_USER,
    Load,
    Subject,
    copy_for_server,
    folder,
    shares,
    start,
    wait_for_listener,
)

SETTINGS = ["--innodb-log-file-size=48M", "--table-open-cache=200"]
# sbtest1 is sysbench's table. MyISAM locks a whole table for each update.
TABLES = """
create database shop; use shop;
create table sbtest1 (id int primary key, k int not null, c char(120), pad char(60), key (k));
insert into sbtest1 select seq, seq, '', '' from seq_1_to_10000;
""" + "".join(
    f"create table prices{n} engine = myisam select seq id, 0 price from seq_1_to_10000;"
    for n in range(1, 5)
)


def sql(home: str, statements: str) -> str:
    command = ["mariadb", "--no-defaults", f"--socket={home}/socket", "-BNe", statements]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def run_server(home: str, settings: list[str]) -> "subprocess.Popen[bytes]":
    places = [f"--datadir={home}/data", f"--socket={home}/socket", f"--log-error={home}/log"]
    private = ["--skip-networking", "--skip-grant-tables", f"--tmpdir={home}"]
    command = ["/usr/sbin/mariadbd", "--no-defaults", *places, *private, *SETTINGS, *settings]
    server = start(*command, user=SERVER_USER, cwd=home)
    wait_for_listener(server, f"{home}/socket")
    return server


def prepare() -> Path:
    home = folder()
    command = ["mariadb-install-db", "--no-defaults", "--skip-name-resolve", "--skip-test-db"]
    command += [f"--datadir={home}/data", *SETTINGS]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, user=SERVER_USER, cwd=home)
    server = run_server(home, [])
    sql(home, TABLES)
    server.terminate()
    server.wait()
    return Path(home, "data")


def launch(load: Load, settings: list[str], statements: list[str]) -> Subject:
    home = copy_for_server(load.built / "mariadb-data")
    server = run_server(home, [f"--{setting}" for setting in settings])

    def waits() -> str:
        sample = "select if(command = 'Sleep', 'waiting for the client', state)"
        sample += " from information_schema.processlist where id != connection_id();"
        counter = "select variable_value from information_schema.global_status"
        counter += " where variable_name = 'innodb_row_lock_current_waits';"
        states = sql(home, f"{sample} do sleep(0.003);" * 20).splitlines()
        return f"processlist: {shares(states)}; row lock waits: {sql(home, counter).strip()}"

    return Subject(server.pid, load.start("mariadb", home, statements), waits)
