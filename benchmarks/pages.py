"""How long each page takes on a large castbook, once its analysis is stored: `python -m benchmarks.pages [PARTS]`."""

import sys
import time

import numpy as np
import pandas as pd
from flask.testing import FlaskClient

from api.app import create_app
from benchmarks.common import median_time, peak_gigabytes, report, scratch_book, synthetic_parts
from cbr import Castbook

REPEATS = 7


def fill(book: Castbook, count: int) -> None:
    """Every part has sizes, a price, an episode and 36 months of demand; a third of the episodes have a defect."""
    rng = np.random.default_rng(0)
    parts = synthetic_parts(count, measures=True)
    defect = rng.integers(20, size=count)
    trouble = pd.DataFrame(
        {
            "defect": [f"defect {number}" for number in defect],
            "cause": [f"cause {number}" for number in defect * 3 + rng.integers(3, size=count)],
            "cure": [f"cure {number}" for number in defect * 5 + rng.integers(10, size=count)],
            "outcome": rng.choice(["worked", "failed", ""], count),
        }
    )[rng.random(count) < 1 / 3]
    dates = (np.datetime64("2023-01-01") + rng.integers(1000, size=count)).astype(str)
    months = np.arange(36)
    season = 1 + 0.4 * np.cos((months - rng.integers(12, size=(count, 1))) * np.pi / 6)
    demand = rng.poisson(rng.lognormal(3, 1, (count, 1)) * season)
    book.import_parts(parts)
    book.import_episodes(parts[["part"]].assign(date=dates).join(trouble))
    book.import_demand(
        parts[["part"]].join(pd.DataFrame(demand, columns=(np.datetime64("2023-01") + months).astype(str)))
    )


def settle(client: FlaskClient, address: str) -> None:
    while b"data-waiting" in (response := client.get(address)).data or response.status_code == 202:
        time.sleep(0.5)
    if response.status_code != 200:
        raise SystemExit(f"{address} answered {response.status_code}")


def main(count: int = 100_000) -> None:
    with scratch_book() as book:
        fill(book, count)
        book.study(ks=[10, 20], runs=1, algorithms=["kmeans", "hierarchical"])
        part, episode = book.parts(offset=count // 2, limit=1).parts[0], book.episodes(limit=1).episodes[0].episode
        design = "&".join(f"f={feature}" for feature in part.features) + "&m.weight=3"
        basis = book.demand_groups(by="group")["basis"].iloc[0]
        pages = {
            "home": "/",
            "design review, typed": f"/?{design}",
            "design review, of a part, with what-if": f"/?part={part.part}&add=feature 9",
            "defects": "/postmortem",
            "postmortem": f"/postmortem?defect=defect 3&part={part.part}",
            "clusters, the root": "/clusters",
            "clusters, a leaf": f"/clusters?id={book.similar(part=part.part).matches[0].cluster}",
            "clusters, opening a branch": "/clusters/1/children",
            "parts": "/parts",
            "parts, the last page": f"/parts?offset={count - 50}",
            "parts, a search": "/parts?q=77",
            "part": f"/part?id={part.part}",
            "episodes": "/episodes",
            "episode": f"/episode?id={episode}",
            "defect": "/defect?name=defect 3",
            "families": "/families",
            "family": "/families/1",
            "study": "/study",
            "price anomalies": "/anomalies",
            "record anomalies": "/anomalies/records",
            "duplicates": "/anomalies/duplicates",
            "demand groups": "/demand",
            "demand group": f"/demand/group?id={basis}",
            "forecast": "/demand/forecast",
            "import": "/import",
            "API reference": "/reference",
            "type-ahead, features": "/suggestions/feature?q=fea",
            "type-ahead, parts": "/suggestions/part?q=P00",
            "type-ahead, cures": "/suggestions/cure?q=cu",
        }
        plots = {
            "plot: map of the parts": "/families/map.svg",
            "plot: study's curves": "/study/curves.svg",
            "plot: conversion": f"/demand/conversion.svg?id={basis}&with={part.part}",
            "plot: forecast": f"/demand/forecast.svg?part={part.part}",
        }
        client = create_app(book).test_client()
        print(f"{count:,} parts; the median of {REPEATS} requests. A plot is an image that loads after its page.")
        for name, address in (pages | plots).items():
            settle(client, address)
            seconds = median_time(lambda address: settle(client, address), [address] * REPEATS)
            report(name, f"{seconds * 1000:.0f} ms", "200 ms" if name in pages else "")
        report("peak memory, analyses included", f"{peak_gigabytes():.1f} GB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
