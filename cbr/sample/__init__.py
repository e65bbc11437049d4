"""A synthetic foundry to try Castbook on. Every part, run, supplier and figure in it is invented."""

import random
from dataclasses import dataclass

import pandas as pd

from cbr.sample.castings import draw_castings, parts_table
from cbr.sample.history import episodes_table
from cbr.sample.mistakes import Mistake, plant_mistakes
from cbr.sample.trade import demand_table, prices_table

__all__ = ["Mistake", "Sample", "make_sample"]


@dataclass(frozen=True)
class Sample:
    """The four tables, ready to import, and the mistakes that were planted in them."""

    parts: pd.DataFrame
    episodes: pd.DataFrame
    prices: pd.DataFrame
    demand: pd.DataFrame
    mistakes: tuple[Mistake, ...]

    def planted(self, kind: str) -> list[str]:
        """The parts with a planted `price`, `record` or `duplicate` mistake."""
        return [mistake.part for mistake in self.mistakes if mistake.kind == kind]


def make_sample(seed: int = 0) -> Sample:
    """About 3,000 castings with three years of history. The same seed gives the same foundry."""
    chance = random.Random(seed)
    castings = draw_castings(chance)
    episodes = episodes_table(castings, chance)
    mistakes = plant_mistakes(castings, chance)
    return Sample(
        parts_table(castings), episodes, prices_table(castings, chance), demand_table(castings, seed), mistakes
    )
