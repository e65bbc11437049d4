"""A castbook through its command and through HTTP, in processes of their own whose memory can be read."""

import json
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

CASTBOOK = [sys.executable, "-m", "cli"]


def peak_gigabytes(process: subprocess.Popen) -> float:
    """The most memory that a running process has held. Linux only, as are these benchmarks' memory figures."""
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) * 1024 / 1e9 if found else 0.0


def command(db: Path, line: str) -> tuple[float, float]:
    """The seconds and gigabytes that a command takes from a cold process."""
    with tempfile.TemporaryFile("w+") as errors:
        began, peak = time.perf_counter(), 0.0
        arguments = [*CASTBOOK, "--db", str(db), *shlex.split(line)]
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=errors) as process:
            # Sampled, because the figure that the kernel reports at exit starts from this process's own.
            while process.poll() is None:
                peak = max(peak, peak_gigabytes(process))
                time.sleep(0.005)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"castbook {line}: {errors.read()}")
        return time.perf_counter() - began, peak


@contextmanager
def listening(arguments: list[str]) -> Iterator[tuple[subprocess.Popen, int]]:
    """A server on loopback that announces its port on standard error."""
    with tempfile.NamedTemporaryFile("w") as log, subprocess.Popen(arguments, stderr=log) as process:
        try:
            while not (found := re.search(r"127\.0\.0\.1:(\d+)", Path(log.name).read_text())):
                if process.poll() is not None:
                    raise RuntimeError(Path(log.name).read_text())
                time.sleep(0.05)
            yield process, int(found[1])
        finally:
            process.terminate()


class Client:
    """One connection, kept open."""

    def __init__(self, port: int) -> None:
        self._port, self._routes = port, {}
        self._connection = HTTPConnection("127.0.0.1", port)

    def send(self, verb: str, path: str, body: object = None) -> bytes:
        content = None if body is None else json.dumps(body).encode()
        self._connection.request(verb, path, content, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        answer = response.read()
        if response.status >= 400:
            raise RuntimeError(f"{verb} {path}: {answer!r}")
        if response.status != 202:
            return answer
        while (job := json.loads(self.send("GET", response.headers["Location"])))["state"] == "running":
            time.sleep(0.01)
        if not job["result"]:
            raise RuntimeError(f"{verb} {path}: {job['error']}")
        return self.send("GET", job["result"])

    def call(self, operation: str, arguments: dict[str, Any]) -> bytes:
        """Call the route of the `Castbook` method of this name."""
        verb, path = self.routes()[operation]
        rest = {name: value for name, value in arguments.items() if f"{{{name}}}" not in path}
        path = path.format(**{name: quote(str(value)) for name, value in arguments.items()})
        return (
            self.send(verb, f"{path}?{urlencode(rest, True)}")
            if verb in ("GET", "DELETE")
            else self.send(verb, path, rest)
        )

    def routes(self) -> dict[str, tuple[str, str]]:
        if not self._routes:
            for path, verbs in json.loads(self.send("GET", "/api/v1/openapi.json"))["paths"].items():
                self._routes |= {
                    v["operationId"]: (verb.upper(), path) for verb, v in verbs.items() if "operationId" in v
                }
        return self._routes

    def reconnect(self) -> None:
        """The server closes a connection that has been idle for two minutes."""
        self._connection.close()
