"""Similar parts and the cluster tree."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cbr.base import Operations
from cbr.question import BatchQuery, answer_each, asked_design
from cbr.similar.results import (
    Branch,
    ClusterDetail,
    Degree,
    KnownNames,
    LabelledSimilar,
    Search,
    Similar,
    SimilarBatch,
)
from memory import limits

if TYPE_CHECKING:
    from cbr.similar.clusters import Cluster

MATCHES_PER_BATCH = 200_000


class SimilarOperations(Operations):
    def similar(
        self,
        features: Sequence[str] | None = None,
        measures: Mapping[str, float] | None = None,
        limit: int = 10,
        *,
        part: str | None = None,
        search: Search = "exact",
        degree: Degree = "very",
        require: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        ranges: Mapping[str, tuple[float | None, float | None]] | None = None,
        weights: Mapping[str, float] | None = None,
    ) -> Similar:
        """The parts most like a design: its features, its measures, or a stored `part`, which is left out.

        Matches must have the features in `require`, none in `exclude`, and measures within `ranges`. A feature counts
        as much as its entry in `weights`, or 1. The search is exact, unless `search` is `tree`: that descends the
        cluster tree to clusters that are `very`, `fairly` or `partly` similar, and ranks their members.
        """
        from cbr.similar.search import SearchOptions, find_similar
        from memory.catalogue import CATALOGUE

        options = SearchOptions(limit, search, degree, require, exclude, ranges, weights).check()
        design = asked_design(self._store, features, measures, part).required()
        return find_similar(self._store, self._cache.get(CATALOGUE), design, options)

    def similar_batch(
        self,
        queries: Sequence[BatchQuery],
        limit: int = 10,
        *,
        search: Search = "exact",
        degree: Degree = "very",
        require: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        ranges: Mapping[str, tuple[float | None, float | None]] | None = None,
        weights: Mapping[str, float] | None = None,
    ) -> SimilarBatch:
        """`similar` for many designs, in order. Each is a dict with `features`, `measures` or `part`, and a `label`."""
        limits.check_whole("limit", limit, 1, min(limits.MATCHES, MATCHES_PER_BATCH // max(len(queries), 1) or 1))
        shared: dict[str, Any] = {"require": require, "exclude": exclude, "ranges": ranges, "weights": weights}
        answers = answer_each(
            queries, lambda **design: self.similar(**design, limit=limit, search=search, degree=degree, **shared)
        )
        return SimilarBatch(tuple(LabelledSimilar(*labelled) for labelled in answers))

    def features(self, search: str = "", limit: int = 20) -> KnownNames:
        """The known features that hold every word of `search`, for type-ahead, and the names of all measures."""
        from cbr.similar.clusters import known_names
        from memory.catalogue import CATALOGUE

        limits.check_whole("limit", limit, 1, limits.PAGE_SIZE)
        return known_names(self._cache.get(CATALOGUE).index, search[: limits.NAME_LENGTH], limit)

    def tree(self, cluster: int = 0) -> "Cluster":
        """The root cluster, or the one with this number, from which to walk the tree."""
        from cbr.similar.clusters import Cluster
        from memory.catalogue import CATALOGUE

        return Cluster(self._cache.get(CATALOGUE).live_tree, limits.check_whole("cluster", cluster, 0))

    def outline(self, cluster: int = 0, *, depth: int = 2, width: int = 8, offset: int = 0) -> Branch:
        """The tree below a cluster as plain data: `depth` levels, and each cluster's `width` largest children.

        `offset` skips that many of the first cluster's children, to page through them.
        """
        limits.check_whole("depth", depth, 0, 100)
        limits.check_whole("width", width, 1, limits.PAGE_SIZE)
        return self.tree(cluster).branch(depth, width, limits.check_whole("offset", offset, 0))

    def cluster(self, cluster: int, *, offset: int = 0, limit: int = 50) -> ClusterDetail:
        """One cluster: its centre, largest children, nearest clusters, defect rates and a page of its members."""
        offset, limit = limits.check_page(offset, limit)
        return self.tree(cluster).detail(self._cache, offset, limit)
