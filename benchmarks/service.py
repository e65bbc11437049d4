"""The targets for a served castbook of 1M parts with measures: kinds of query, writes, HTTP and the cold command."""

import argparse
import json
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.common import median_time, report, scratch_book, synthetic_parts, timed
from benchmarks.doors import CASTBOOK, Client, command, listening, peak_gigabytes
from cbr import Castbook

SIMILAR = "/api/v1/similar"
BARE_ROUTE = """
import sys, flask, waitress
app, body = flask.Flask("bare"), flask.json.loads(sys.argv[1])
app.post("/api/v1/similar")(lambda: flask.request.get_json() and body)
server = waitress.create_server(app, host="127.0.0.1", port=0, threads=8)
print(f"127.0.0.1:{server.effective_port}", file=sys.stderr, flush=True)
import logging; logging.getLogger("waitress.queue").setLevel(logging.ERROR)
server.run()
"""


def kinds_of_query(designs: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    def each(**makers: Any) -> list[dict[str, Any]]:
        return [{name: make(design) for name, make in makers.items()} for design in designs]

    def features(design: dict[str, Any]) -> list[str]:
        return list(dict.fromkeys(design["features"].split(";")))

    def sizes(design: dict[str, Any]) -> dict[str, float]:
        return {name: design[name] for name in ("weight", "length", "width", "height")}

    return {
        "plain": each(features=features),
        "by four measures": each(measures=sizes),
        "by one measure": each(measures=lambda d: {"weight": d["weight"]}),
        "by features and measures": each(features=features, measures=sizes),
        "with a required and an excluded feature": each(
            features=features, require=lambda d: features(d)[:1], exclude=lambda d: ["feature 40"]
        ),
        "with a range": each(features=features, ranges=lambda d: {"weight": [d["weight"] * 0.8, d["weight"] * 1.25]}),
        "with weights": each(features=features, weights=lambda d: dict(zip(features(d), (5, 2, 0.5), strict=False))),
    }


def time_queries(book: Castbook, queries: dict[str, list[dict[str, Any]]]) -> None:
    seconds = {kind: median_time(lambda query: book.similar(**query), each) for kind, each in queries.items()}
    for kind, taken in seconds.items():
        target = "" if kind == "plain" else f"{taken / seconds['plain']:.1f}x plain; at most 5x"
        report(f"similar in Python, {kind}", f"{taken * 1e3:.2f} ms", target)


def time_writes(book: Castbook, queries: list[dict[str, Any]]) -> None:
    writes, reads = [], []
    for number, query in enumerate(queries):
        writes.append(timed(lambda: book.put_part(f"P{number * 7:07}", **query))[0])  # noqa: B023
        reads.append(timed(lambda: book.similar(**query))[0])  # noqa: B023
    report("a single write", f"{statistics.median(writes) * 1e3:.1f} ms", "10 ms")
    report("the query after it", f"{statistics.median(reads) * 1e3:.1f} ms", "10 ms")


def request_rate(port: int, queries: list[dict[str, Any]], seconds: float = 4) -> float:
    """Of 8 clients at once. Any error ends the benchmark."""

    def ask(first: int) -> int:
        client, sent, end = Client(port), 0, time.perf_counter() + seconds
        while time.perf_counter() < end:
            client.send("POST", SIMILAR, queries[(first + sent) % len(queries)])
            sent += 1
        return sent

    with ThreadPoolExecutor(8) as clients:
        return sum(clients.map(ask, range(0, 200, 25))) / seconds


def time_http(db: Path, queries: list[dict[str, Any]]) -> None:
    with listening([*CASTBOOK, "--db", str(db), "serve", "--port", "0"]) as (process, port):
        client = Client(port)
        bodies = sorted((client.send("POST", SIMILAR, query) for query in queries), key=len)
        health = median_time(lambda _: client.send("GET", "/api/v1/health"), queries)
        similar = median_time(lambda query: client.send("POST", SIMILAR, query), queries)
        report("HTTP similar", f"{similar * 1e3:.2f} ms", f"{similar / health:.1f}x health; at most 4x, aim 2x")
        typical = json.dumps(json.loads(bodies[len(bodies) // 2]))
        with listening([sys.executable, "-c", BARE_ROUTE, typical]) as (_, bare_port):
            turns = [(request_rate(port, queries), request_rate(bare_port, queries)) for _ in range(3)]
        ours, bare = map(statistics.median, zip(*turns, strict=True))
        report("requests a second from 8 clients", f"{ours:,.0f}", f"{ours / bare:.0%} of a bare route's; 60%")
        report("the server's peak memory", f"{peak_gigabytes(process):.2f} GB", "1.5 GB")


def time_commands(db: Path, query: dict[str, Any]) -> None:
    similar = "similar " + " ".join(f"-f '{feature}'" for feature in query["features"])
    for name, line, target in (("similar", similar, "1 s"), ("--help", "--help", "0.15 s")):
        report(f"castbook {name}, cold", f"{statistics.median(command(db, line)[0] for _ in range(5)):.2f} s", target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=1_000_000)
    parts = synthetic_parts(parser.parse_args().parts + 200, measures=True)
    asked = kinds_of_query(parts[:200].to_dict("records"))
    with scratch_book() as book:
        report(
            f"import of {len(parts) - 200:,} priced parts",
            f"{timed(lambda: book.import_parts(parts[200:]))[0]:.1f} s",
            "30 s",
        )
        del parts
        book.rebuild()
        time_queries(book, asked)
        time_http(book.path, asked["plain"])
        time_commands(book.path, asked["plain"][0])
        time_writes(book, asked["plain"])
