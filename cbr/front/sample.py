"""The synthetic foundry."""

from dataclasses import dataclass

from cbr.front.transfer import Transfer
from cbr.front.upkeep import Upkeep
from memory.errors import ConflictError


@dataclass(frozen=True)
class LoadedSample:
    """How many records of each kind the sample brought."""

    parts: int
    episodes: int
    prices: int
    demand: int


class Sample(Transfer, Upkeep):
    def load_sample(self) -> LoadedSample:
        """Fill an empty castbook with a synthetic foundry of about 3,000 castings. One that holds records refuses."""
        from cbr.sample import make_sample

        if not self.is_empty():
            raise ConflictError("this castbook holds records, and the synthetic sample is never mixed with them")
        sample = make_sample()
        self.import_parts(sample.parts)
        self.import_episodes(sample.episodes)
        self.import_prices(sample.prices)
        self.import_demand(sample.demand)
        return LoadedSample(sample.parts["part"].nunique(), *map(len, (sample.episodes, sample.prices, sample.demand)))
