"""Prediction and postmortem on 100,000 synthetic cast parts, beside a scikit-learn forest."""

import subprocess
import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import MultiLabelBinarizer

from api.app import create_app
from benchmarks.common import median_time, report, scratch_book, synthetic_parts, timed
from cbr import Castbook

Design = tuple[list[str], dict[str, float]]

PARTS, QUERIES = 100_000, 300
MEASURES = ["length", "width", "height", "weight"]
PEER_PARTS = 10_000
"""The forest learns from a tenth of the parts: on all it takes many minutes, and then answers no faster."""


def synthetic_episodes(parts: pd.DataFrame, defects: int) -> pd.DataFrame:
    """Half of the features each bring one defect now and then, as does weight; each defect has a dozen cures."""
    rng = np.random.default_rng(defects)
    features = parts["features"].str.split(";").explode().str.removeprefix("feature ").astype(int)
    struck = features[(features % 2 == 1) & (features > 8) & (rng.random(len(features)) < 0.15)]
    heavy = parts.index[(parts["weight"] > parts["weight"].quantile(0.9)) & (rng.random(len(parts)) < 0.3)]
    rows, kind = np.r_[struck.index, heavy], np.r_[struck // 2, np.zeros(len(heavy), int)]
    defect = (kind + 256 * rng.integers(defects // 256 + 1, size=len(rows))) % defects
    cure = (kind + rng.geometric(0.4, len(rows))) % 12
    return pd.DataFrame(
        {
            "part": parts["part"].to_numpy()[rows],
            "date": (np.datetime64("2020-01-01") + rng.integers(2000, size=len(rows))).astype(str),
            "defect": [f"defect {number}" for number in defect],
            "cause": [f"cause {d}-{c % 4}" for d, c in zip(defect, cure, strict=True)],
            "cure": [f"cure {d}-{c}" for d, c in zip(defect, cure, strict=True)],
            "outcome": np.where(rng.random(len(rows)) < 0.4 + cure / 24, "worked", "failed"),
            "poured": 100,
            "scrapped": rng.integers(1, 30, len(rows)),
        }
    )


def race_a_forest(book: Castbook, designs: list[Design], parts: pd.DataFrame, episodes: pd.DataFrame) -> None:
    """A forest of 100 trees, given one design that is already encoded. The two take turns."""
    some = parts[:PEER_PARTS]
    inputs = MultiLabelBinarizer().fit_transform(some["features"].str.split(";")).astype(np.float32)
    had = pd.crosstab(episodes["part"], episodes["defect"]).reindex(some["part"], fill_value=0) > 0
    forest = RandomForestRegressor(100, max_features="sqrt", random_state=0).fit(inputs, had.to_numpy(np.float32))
    peer, ours = np.median(
        [
            (
                median_time(lambda row: forest.predict(row[None]), inputs[:QUERIES]),
                median_time(lambda design: book.predict(design[0]), designs),
            )
            for _ in range(5)
        ],
        axis=0,
    )
    report(f"predict against a forest's {milliseconds(peer)}", f"{peer / ours:.1f}x", "at least 5x")


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.2f} ms"


def time_answers(book: Castbook, designs: list[Design], target: str) -> None:
    book.predict(*designs[0])
    by_features = median_time(lambda design: book.predict(design[0]), designs)
    report("predict, by features", milliseconds(by_features), target)
    report("predict, with measures", milliseconds(median_time(lambda design: book.predict(*design), designs)), target)
    asked = [(f"defect {number % 20}", *design) for number, design in enumerate(designs)]
    report("postmortem, by features", milliseconds(median_time(lambda a: book.postmortem(*a[:2]), asked)), target)
    report("postmortem, with measures", milliseconds(median_time(lambda a: book.postmortem(*a), asked)), target)
    report("what-if, with suggestions", milliseconds(median_time(lambda design: book.what_if(*design), designs[:30])))

    client = create_app(book).test_client()
    over_http = median_time(lambda design: client.post("/api/v1/predict", json={"features": design[0]}), designs[:50])
    report("predict through the API, without the network", milliseconds(over_http))
    command = [sys.executable, "-m", "cli", "--db", str(book.path), "predict", "-f", ";".join(designs[0][0])]
    one_shot = median_time(lambda _: subprocess.run(command, check=True, capture_output=True), range(3))
    report("predict, as a command", f"{one_shot:.2f} s")

    report("record an episode", milliseconds(timed(lambda: book.record("P0000001", "a new defect"))[0]))
    seconds, answer = timed(lambda: book.predict(*designs[0]))
    report(f"the next predict, its model {answer.behind} behind", milliseconds(seconds), "no wait for a refit")


def main() -> None:
    every = synthetic_parts(PARTS + QUERIES, measures=True).drop(columns="price")
    parts, new = every[:PARTS].assign(status="cast"), every[PARTS:]
    designs = list(zip(new["features"].str.split(";"), new[MEASURES].to_dict("records"), strict=True))
    for defects in (20, 2_000):
        episodes = synthetic_episodes(parts, defects)
        print(f"{PARTS:,} parts, {len(episodes):,} episodes, {episodes['defect'].nunique():,} defects")
        with scratch_book() as book:
            book.import_parts(parts)
            book.import_episodes(episodes)
            report("read the history and fit", f"{timed(book.refit)[0]:.1f} s", "under 60 s")
            if defects == 20:
                race_a_forest(book, designs, parts, episodes)
            time_answers(book, designs, "under 2 ms" if defects == 20 else "")


if __name__ == "__main__":
    main()
