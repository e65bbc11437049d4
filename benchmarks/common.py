"""What the benchmarks share: a clock, a scratch castbook, a synthetic catalogue and a way to report."""

import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from cbr import Castbook

Result = TypeVar("Result")


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def median_time(work: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """The median of the seconds that `work` takes on each input."""
    return statistics.median(timed(lambda: work(each))[0] for each in inputs)  # noqa: B023


def peak_gigabytes() -> float:
    """The most memory this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def report(what: str, figure: str, target: str = "") -> None:
    print(f"{what:<62}{figure:>14}   {target}".rstrip(), flush=True)


@contextmanager
def scratch_book() -> Iterator[Castbook]:
    with tempfile.TemporaryDirectory() as folder, Castbook(Path(folder) / "benchmark.db") as book:
        yield book


def synthetic_parts(count: int, *, seed: int = 0, vocabulary: int = 512, measures: bool = False) -> pd.DataFrame:
    """Parts in families of about 200. Each varies its family's 6 to 24 features; a few features are very common."""
    rng = np.random.default_rng(seed)
    families, width = max(count // 200, 10), 24
    family = rng.integers(families, size=count)
    popularity = np.cumsum(1 / np.arange(2, vocabulary + 2))

    def draw(*shape: int) -> np.ndarray:
        return np.searchsorted(popularity, rng.random(shape) * popularity[-1]).astype(np.int32)

    features = np.where(rng.random((count, width)) < 0.22, draw(count, width), draw(families, width)[family])
    sizes = np.clip(rng.integers(6, width + 1, families)[family] - rng.poisson(1, count), 1, None)
    names = np.array([f"feature {number}" for number in range(vocabulary)], dtype=object)
    parts = pd.DataFrame(
        {
            "part": [f"P{number:07}" for number in range(count)],
            "features": [";".join(names[row[:size]]) for row, size in zip(features, sizes, strict=True)],
        }
    )
    if measures:
        shapes = rng.normal(4.8, 0.7, (families, 1)) + rng.normal([0.6, 0, -0.6], 0.35, (families, 3))
        sides = np.exp(shapes[family] + rng.normal(0, 0.12, (count, 3)))
        weight = sides.prod(axis=1) * np.exp(rng.normal(-13.3, 0.4, families)[family] + rng.normal(0, 0.08, count))
        parts[["length", "width", "height"]] = sides.round(1)
        parts["weight"] = weight.round(4)
        parts["price"] = ((4 + 6 * weight**0.8) * rng.lognormal(0, 0.1, count)).round(2)
    return parts
