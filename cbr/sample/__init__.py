"""A synthetic foundry to try Castbook on. Every part, run, supplier and figure in it is invented."""

import random

from cbr.sample.results import Mistake, Sample

__all__ = ["Mistake", "Sample", "make_sample"]


def make_sample(seed: int = 0) -> Sample:
    """About 3,000 castings with three years of history. The same seed gives the same foundry."""
    from cbr.sample.castings import draw_castings, parts_table
    from cbr.sample.history import episodes_table
    from cbr.sample.mistakes import plant_mistakes
    from cbr.sample.trade import demand_table, prices_table

    chance = random.Random(seed)
    castings = draw_castings(chance)
    episodes = episodes_table(castings, chance)
    mistakes = plant_mistakes(castings, chance)
    return Sample(
        parts_table(castings), episodes, prices_table(castings, chance), demand_table(castings, seed), mistakes
    )
