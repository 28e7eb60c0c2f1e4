#!/usr/bin/env python3
"""Opens local pages in one headless Chromium, and prints a line of JSON for each.

A line has the page's `errors` (console messages and exceptions), its `requests` for anything but
itself, its visible `text`, and the value of each --evaluate. Chromium is driven over a pipe, by its
DevTools protocol, and can look up no host.
"""

import argparse
import base64
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

Message = dict[str, Any]

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--hide-scrollbars",
    "--no-first-run",
]
COMPLAINTS = {"Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"}


class Tab:
    def __init__(self, commands: IO[bytes], replies: IO[bytes]) -> None:
        self.commands = commands
        self.replies = replies
        self.unread = b""
        self.events: list[Message] = []
        self.session: Message = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def receive(self) -> Message:
        while b"\0" not in self.unread:
            more = os.read(self.replies.fileno(), 1 << 20)
            if not more:
                raise SystemExit("Chromium ended early; is the package chromium installed?")
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message: Message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: object) -> Message:
        command = {"id": 1, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while "id" not in (reply := self.receive()):
            pass
        if "error" in reply:
            raise SystemExit(f"{method}: {reply['error']}")
        result: Message = reply["result"]
        return result

    def evaluate(self, expression: str) -> object:
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        return result["result"].get("value", result["result"].get("description"))

    def resize(self, width: int, height: object) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def visit(self, url: str, expressions: list[str]) -> Message:
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self.receive()
        text = self.evaluate("document.body.innerText")
        values = [self.evaluate(expression) for expression in expressions]
        requests = [
            event["params"]["request"]["url"]
            for event in self.events
            if event["method"] == "Network.requestWillBeSent"
        ]
        return {
            "errors": [event["params"] for event in self.events if event["method"] in COMPLAINTS],
            "requests": [other for other in requests if other != url],
            "text": text,
            "values": values,
        }


@contextmanager
def chromium() -> Iterator[Tab]:
    # It reads descriptor 3 and writes 4. As root it starts only without its sandbox.
    command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *FLAGS]
    if os.geteuid() == 0:
        command.append("--no-sandbox")
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        subprocess.Popen(
            [*command, f"--user-data-dir={home}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home},
        ) as browser,
    ):
        assert browser.stdin and browser.stdout
        yield Tab(browser.stdin, browser.stdout)  # it quits when its pipe closes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--width", type=int, default=1200)
    parser.add_argument("--height", type=int, help="of a screenshot (default: the whole page)")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--evaluate", action="append", default=[], metavar="JAVASCRIPT")
    parser.add_argument("--screenshot", metavar="SUFFIX", help="save PAGE.html as PAGESUFFIX")
    options = parser.parse_args()
    with chromium() as tab:
        scheme = {"name": "prefers-color-scheme", "value": "dark" if options.dark else "light"}
        tab.call("Emulation.setEmulatedMedia", features=[scheme])
        for page in options.pages:
            tab.resize(options.width, 600)
            print(json.dumps(tab.visit(page.resolve().as_uri(), options.evaluate)))
            if options.screenshot:
                whole = tab.evaluate("document.documentElement.scrollHeight")
                tab.resize(options.width, options.height or whole)
                image = base64.b64decode(tab.call("Page.captureScreenshot")["data"])
                page.with_name(page.stem + options.screenshot).write_bytes(image)


if __name__ == "__main__":
    main()
