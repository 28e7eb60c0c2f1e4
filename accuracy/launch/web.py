"""An HTTP service on a free port of loopback."""

import http.client
import string
from pathlib import Path

from accuracy.launch import postgres
from accuracy.launch.subject import (
    Load,
    Subject,
    cleanup,
    folder,
    free_port,
    start,
    wait_for_listener,
)


def launch(load: Load, path: str, command: list[str]) -> Subject:
    """In `command`, $port is the service's port and $database that of a PostgreSQL server."""
    ports = {}
    if any("$database" in word for word in command):
        ports["database"] = postgres.back_end(load.built)
    ports["port"] = free_port()
    words = [string.Template(word).substitute(ports) for word in command]
    server = start(*words, cwd=folder())
    cleanup.callback(Path(f"/tmp/perf-{server.pid}.map").unlink, missing_ok=True)
    wait_for_listener(server, ports["port"])

    def own_view() -> str:
        connection = http.client.HTTPConnection("127.0.0.1", ports["port"], timeout=30)
        connection.request("GET", "/stats")
        return connection.getresponse().read().decode()

    return Subject(server.pid, load.start("http", ports["port"], [path]), own_view)
