"""Which cure the shop reaches for, given the part: a correction to the similar parts' vote, learned from its log."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cbr.troubleshooting.history import History
from cbr.troubleshooting.ledger import Ledger, best, defect_ledger
from cbr.troubleshooting.log import FAILED, NONE
from cbr.troubleshooting.nearness import Near, nearest_episodes
from cbr.troubleshooting.ragged import Ragged
from memory.store.derived import Bundle

_CANDIDATES = 30
_SIGNALS = 7
_FEWEST_LESSONS, _MOST_LESSONS = 100, 1_500
_MOST_PAIRS = 1_000_000
_DOUBT, _CAUTION = 3.0, 2.0


class Habits(NamedTuple):
    """`pairs` (cure << 32 | feature, sorted) have `together` episodes each, in a snapshot.

    `of_cure` and `of_feature` are their margins. With `weights` of zero, the vote stands.
    """

    weights: NDArray[np.float64]
    pairs: NDArray[np.int64]
    together: NDArray[np.int32]
    of_cure: NDArray[np.int64]
    of_feature: NDArray[np.int64]

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        return cls(*(bundle[f"habits {name}"] for name in cls._fields))

    def bundle(self) -> Bundle:
        return {f"habits {name}": array for name, array in self._asdict().items()}

    @classmethod
    def learn(cls, history: History) -> "Habits":
        """Ask about the newest episodes of a snapshot in turn, each without its own part, and fit to what was done."""
        log, designs = history.log, history.cases.blocks[0][0]
        rows = history.troubles[(log.cure[history.troubles] != NONE) & (log.case[history.troubles] != NONE)]
        rows = rows[np.diff(designs.starts)[log.case[rows]].cumsum() <= _MOST_PAIRS]
        features = Ragged(designs.starts, designs.features).take(log.case[rows])
        cures = log.cure[rows].astype(np.int64)
        pairs, together = np.unique(cures[features.owners()] << 32 | features.items, return_counts=True)
        habits = cls(
            np.zeros(_SIGNALS),
            np.append(pairs, np.iinfo(np.int64).max),  # so that every search ends on an entry
            np.append(together, 0).astype(np.int32),
            np.bincount(cures, minlength=len(log.words["cure"].keys) + 1),
            np.bincount(features.items, minlength=len(designs.feature_keys)),
        )
        rows = rows[log.outcome[rows] != FAILED]
        if len(rows) < _FEWEST_LESSONS:
            return habits
        lessons = [
            lesson for row in rows[:: -(-len(rows) // _MOST_LESSONS)] if (lesson := habits._lesson(history, row))
        ]
        return habits._replace(weights=_fit(lessons)) if len(lessons) >= _FEWEST_LESSONS else habits

    def use(self, cures: Ledger, near: Near, features: Sequence[str]) -> NDArray[np.float64]:
        """How much each cure was used on parts like this one, in episodes of the most similar part."""
        use = vote(cures, near)
        if self.weights.any() and len(near.rows) and len(use):
            candidates = np.array(best(use, _CANDIDATES))
            signals = self._signals(cures, near, features, candidates, use, cures.totals)
            favour = signals[:, 0] + signals @ self.weights
            shares = np.exp(favour - favour.max())
            use[candidates] = shares * (use[candidates].sum() / shares.sum())
        return use

    def _lesson(self, history: History, row: int) -> tuple[NDArray[np.float64], int] | None:
        """The candidates' signals for one episode, and the place of the cure that was chosen if it is among them."""
        log, case, defect = history.log, history.log.case.item(row), history.log.defect.item(row)
        query, own = history.cases.query_of(case), history.cases.of_part(history.cases.parts[case])
        cures, near = defect_ledger(history, [defect], "cure"), nearest_episodes(history, [defect], query, None, own)
        hidden = history.troubles_by_case.take(np.array(own)).items
        entries = cures.entries(hidden[log.defect[hidden] == defect])
        totals = cures.totals - np.bincount(entries + 1, minlength=len(cures.keys) + 1)[1:]
        use = vote(cures, near, totals)
        candidates = [entry for entry in best(use, _CANDIDATES) if totals[entry]]
        chosen = cures.entries(np.array([row])).item()
        if chosen not in candidates or len(candidates) < 2 or not len(near.rows):
            return None
        signals = self._signals(cures, near, query.features, np.array(candidates), use, totals, log.cure[hidden])
        return signals, candidates.index(chosen)

    def _signals(
        self,
        cures: Ledger,
        near: Near,
        features: Sequence[str],
        candidates: NDArray[np.int64],
        use: NDArray[np.float64],
        totals: NDArray[np.int64],
        hidden: NDArray[np.int32] | None = None,
    ) -> NDArray[np.float64]:
        """Shape (candidates, signals). `hidden` are the cures of episodes with these features, not to be counted."""
        history, words = cures.history, cures.keys[candidates]
        closest = np.zeros(len(cures.keys) + 1)
        closest[cures.entries(near.rows)[::-1]] = near.similarities[::-1]

        own = 0 if hidden is None else (words[:, None] == hidden).sum(axis=1, keepdims=True)
        times = np.maximum(self.of_cure[np.minimum(words, len(self.of_cure) - 1), None] - own, 0)
        ids = history.cases.blocks[0][1].feature_ids
        known = np.array([ids[key] for key in features if key in ids], np.int64)
        wanted = words[:, None] << 32 | known
        places = self.pairs.searchsorted(wanted)
        together = np.maximum(self.together[places] * (self.pairs[places] == wanted) - own, 0)
        usual = (self.of_feature[known] + 0.5) / (self.of_cure.sum() + 1)
        affinity = np.log((together / usual + _DOUBT) / (times + _DOUBT)).sum(axis=1) / max(len(known), 1) ** 0.5

        asked, names = frozenset().union(*map(_stems, features)), history.log.words["cure"].keys
        stems = [_stems(names[word]) for word in words.tolist()]
        echoed = np.array([len(asked & each) for each in stems])
        others = np.log1p(np.array([len(each) for each in stems]) - echoed)
        counts = np.log(use[candidates]), np.log(totals[candidates]), np.log1p(times[:, 0])
        return np.array([*counts, closest[candidates], affinity, np.minimum(echoed, 5), others]).T


def vote(ledger: Ledger, near: Near, totals: NDArray[np.int64] | None = None) -> NDArray[np.float64]:
    """The weight of each entry's episodes, of which there are `totals` if some are hidden."""
    nearby = np.bincount(ledger.entries(near.rows) + 1, near.weights, len(ledger.keys) + 1)[1:]
    return nearby + near.background * (ledger.totals if totals is None else totals)


@lru_cache(maxsize=1 << 16)
def _stems(text: str) -> frozenset[str]:
    """The starts of its words, which "gasket" shares with "gaskets" in any language that inflects at the end."""
    return frozenset(word[:5] for word in re.findall(r"\w+", text))


def _fit(lessons: Sequence[tuple[NDArray[np.float64], int]]) -> NDArray[np.float64]:
    """A conditional logit over each lesson's candidates, held toward the plain vote, which is the first signal."""
    from scipy.optimize import minimize

    signals = np.concatenate([table for table, _ in lessons])
    sizes = np.array([len(table) for table, _ in lessons])
    starts = sizes.cumsum() - sizes
    chosen = starts + [place for _, place in lessons]

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        favour = signals[:, 0] + signals @ weights
        favour -= np.maximum.reduceat(favour, starts).repeat(sizes)
        favour -= np.log(np.add.reduceat(np.exp(favour), starts)).repeat(sizes)
        slope = np.exp(favour) @ signals - signals[chosen].sum(axis=0)
        return _CAUTION * weights @ weights - favour[chosen].sum(), slope + 2 * _CAUTION * weights

    return minimize(loss, np.zeros(_SIGNALS), jac=True, method="L-BFGS-B").x
