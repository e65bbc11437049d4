"""CAD: how well and how fast features are recognised, on synthetic blocks with cuts that cross at random.

It builds its solids with the tests' helpers, so run it from the root of the repository.
"""

import math
import statistics
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import report, scratch_book, timed
from cbr import InputError, read_cad
from tests.cad import solids

PARTS = 150
TARGETS = {"pocket": 0.93, "through hole": 0.9, "blind hole": 0.85, "slot": 0.8, "window": None, "step": None}
HALF = 50.0
"""Half the side of the cube that is cut."""


def random_cut(rng: np.random.Generator, draft: float) -> tuple[str, object]:
    """A kind of feature, and the tool that cuts it from one of the cube's faces."""
    kind = str(rng.choice([*TARGETS, "pocket", "window"]))
    way = np.array(list(solids.SIDES.values())[rng.integers(6)], float)
    depth = 2 * HALF + 2 if kind in ("through hole", "window") else rng.uniform(10, 70)
    radius = rng.uniform(7, 18)
    x, y = rng.uniform(radius + 6 - HALF, HALF - radius - 6, 2)
    if kind.endswith("hole"):
        across = np.roll(way, 1) * x + np.roll(way, 2) * y
        return kind, solids.rod(2 * radius, depth, across - way * (HALF + 1), draft, way)
    if kind in ("slot", "step"):
        right, near = (x + radius if kind == "slot" else 2 * HALF), rng.choice([y, -2 * HALF])
        outline = [(x - radius, near), (right, near), (right, 2 * HALF), (x - radius, 2 * HALF)]
        depth /= 2
    else:
        corners = rng.choice([3, 4, 6])
        angles = rng.uniform(0, math.tau) + np.arange(corners) * math.tau / corners
        outline = [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]
    return kind, solids.prism(outline, -way * (HALF + 1), depth, draft, way)


def make_parts(folder: Path, seed: int) -> dict[Path, set[str]]:
    """Cubes with three to six cuts, every other one drafted, and the kinds that were cut."""
    rng, made = np.random.default_rng(seed), {}
    for number in range(PARTS):
        kinds, tools = zip(*(random_cut(rng, number % 2 * 1.5) for _ in range(rng.integers(3, 7))), strict=True)
        cube = solids.cut(solids.block(2 * HALF, 2 * HALF, 2 * HALF, (0, 0, -HALF)), *tools)
        made[solids.save(cube, folder / f"cube-{number}.step")] = set(kinds)
    return made


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        made = make_parts(folder, seed=1)
        report("First model, with the worker's start", f"{timed(lambda: read_cad(next(iter(made))))[0]:.2f} s")
        seconds, found = [], {}
        for path in made:
            try:
                took, found[path] = timed(lambda: read_cad(path).features)  # noqa: B023
                seconds.append(took)
            except InputError:
                continue  # the cuts have severed it
        report(f"Median of {len(found)} cut cubes", f"{statistics.median(seconds):.3f} s", "at most 0.25 s")
        for kind, target in TARGETS.items():
            counts = [(kind in made[path]) + (kind in features) for path, features in found.items()]
            report(f"F1 for {kind}", f"{2 * counts.count(2) / sum(counts):.2f}", f"at least {target}" if target else "")
        with scratch_book() as book:
            report(f"Import of {PARTS} models", f"{timed(lambda: book.import_cad(folder))[0]:.1f} s")

        housing = solids.filleted(solids.housing(draft=2), 2)
        for name in ("housing.step", "housing.stl"):
            path = solids.save(housing, folder / name)
            read_cad(path, unit="mm")
            took = timed(lambda: read_cad(path, unit="mm"))[0]  # noqa: B023
            report(f"A drafted, filleted {name} of {path.stat().st_size / 1e6:.1f} MB", f"{took:.2f} s", "under 5 s")


if __name__ == "__main__":
    main()
