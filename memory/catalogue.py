"""The searchable state of the parts: a stored snapshot with its tree, and the few parts changed since."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from memory.designs import Designs
from memory.search.index import Mask
from memory.search.similarity import Query
from memory.segment import Segment
from memory.tree.clusters import ClusterTree, Cue
from memory.vocabulary import Vocabulary

Hit = tuple[float, Segment, int]
"""A similarity, and the design that has it."""


class Snapshot(NamedTuple):
    """The latest revision of every part, as of `version` of the records."""

    version: int
    segment: Segment
    tree: ClusterTree
    vocabulary: Vocabulary

    @classmethod
    def from_bundle(cls, version: int, bundle: Mapping[str, Any], vocabulary: Vocabulary) -> "Snapshot":
        return cls(version, Segment(bundle), ClusterTree.from_bundle(bundle), vocabulary)

    def bundle(self) -> dict[str, Any]:
        return {**self.segment.bundle, **self.tree.bundle()}

    def cue(self, keys: Iterable[str]) -> Cue:
        ids, wanted = self.segment.index.feature_ids, set(keys)
        has = np.zeros(len(ids), bool)
        has[[ids[key] for key in wanted if key in ids]] = True
        return Cue(has, len(wanted))


class Catalogue:
    """One state of the parts. It never changes: a write leads to a new one, which shares the snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.version = snapshot.version
        self.changed: frozenset[str] = frozenset()
        self.outdated: list[int] = []
        """The snapshot's designs whose parts have changed or gone."""
        self.recent: Segment | None = None
        self._valid: Mask = snapshot.segment.index.everything
        self._left: Counter[int] = Counter()  # the features of the outdated designs
        self._homes: dict[frozenset[str], int] = {}

    def after(self, version: int, changed: frozenset[str], recent: Designs) -> "Catalogue":
        """The catalogue in which `changed` are all the parts changed since the snapshot, and `recent` what is left."""
        base, new = self.snapshot.segment, Catalogue(self.snapshot)
        outdated = [design for part in changed - self.changed if (design := base.find(part)) is not None]
        new.version, new.changed, new.outdated = version, changed, self.outdated + outdated
        new.recent = Segment.build(recent, base.index.scales) if len(recent) else None
        new._valid = self._valid & ~base.index.mask(outdated) if outdated else self._valid
        new._left = self._left.copy()
        new._left.update(feature for design in outdated for feature in base.features(design))
        new._homes = self._homes
        return new

    def __len__(self) -> int:
        return len(self.snapshot.segment) - len(self.outdated) + len(self.recent or ())

    @property
    def segments(self) -> tuple[Segment, ...]:
        return (self.snapshot.segment, self.recent) if self.recent else (self.snapshot.segment,)

    @cached_property
    def spellings(self) -> Mapping[str, str]:
        """The user's spelling of each feature that some part has, by its key."""
        base, recent = self.snapshot.segment, self.recent.spellings if self.recent else {}
        gone = {base.index.feature_keys[f] for f, count in self._left.items() if count == base.frequencies[f]}
        if gone <= recent.keys() <= base.spellings.keys():
            return base.spellings
        spellings = base.spellings | recent
        for key in gone - recent.keys():
            del spellings[key]
        return spellings

    @cached_property
    def measures(self) -> frozenset[str]:
        """Those that some part has."""
        base = self.snapshot.segment
        left = np.isfinite(base.index.arrays.values[:, self.outdated]).sum(axis=1)
        kept = [name for name, lost in zip(base.index.scales, left, strict=True) if base.measured[name] > lost]
        return frozenset(kept).union(self.recent.measured if self.recent else ())

    def search(self, query: Query, limit: int, among: Mask | None = None) -> list[Hit]:
        """The best matches, ties by part id. `among` limits the snapshot's designs; recent parts always take part."""
        base = self.snapshot.segment
        designs, scores = base.index.search(query, limit, self._valid if among is None else among & self._valid)
        hits = [(score, base, design) for design, score in zip(designs, scores, strict=True)]
        if self.recent:
            designs, scores = self.recent.index.search(query, limit)
            hits += [(score, self.recent, design) for design, score in zip(designs, scores, strict=True)]
            hits.sort(key=lambda hit: (-hit[0], hit[1].parts[hit[2]]))
        return hits[:limit]

    def home(self, segment: Segment, design: int) -> int:
        """The snapshot's cluster that a design is in, or for a recent one the smallest that it fits."""
        if segment is self.snapshot.segment:
            return self.snapshot.tree.homes.item(design)
        keys = segment.keys(design)
        if keys not in self._homes:
            self._homes[keys] = self.snapshot.tree.home(self.snapshot.cue(keys))
        return self._homes[keys]

    def frequencies(self) -> dict[str, int]:
        """How many parts have each feature, by its key."""
        base = self.snapshot.segment
        counts = dict(zip(base.index.feature_keys, base.frequencies.tolist(), strict=True))
        for feature, count in self._left.items():
            counts[base.index.feature_keys[feature]] -= count
        if self.recent:
            for key, count in zip(self.recent.index.feature_keys, self.recent.frequencies.tolist(), strict=True):
                counts[key] = counts.get(key, 0) + count
        return counts
