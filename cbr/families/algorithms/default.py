"""Families with no options: how many there should be, and the default algorithm's answer."""

from collections.abc import Callable, Mapping

import numpy as np

from cbr.families.algorithms.hierarchical import agglomerative
from cbr.families.algorithms.indices import silhouette
from cbr.families.algorithms.space import Space
from cbr.families.algorithms.ward_kmeans import ward_cut, ward_then_kmeans
from memory.designs import Floats, Ints
from memory.progress import stage

_MAX_CHOSEN = 4_000  # families, when k is not given
_MAX_RANDOM_POINTS = 50_000  # points of the random cloud that gives the chance silhouette
_REAL, _PLAIN = 0.1, 0.25
"""How far a silhouette must exceed chance for its families to count as real, and as plainly there."""
_STRONG = 0.7
"""Kaufman and Rousseeuw's silhouette for a strong structure, which is used where chance is not known."""


def default_labels(points: Floats, k: int | None = None) -> Ints:
    """A family from 0 for each prepared point. k is chosen if not given, and never exceeds the distinct points."""
    if not len(points):
        return np.empty(0, np.int64)
    space = Space(points)
    return ward_then_kmeans(space, min(k, space.distinct) if k else choose_k(space)).labels


def useful_ks(space: Space) -> tuple[int, int]:
    """The range of k that suits a catalogue: from half the root of its size to families of about three."""
    count = len(space)
    most = min(max(min(count // 3, round(16 * count**0.5), _MAX_CHOSEN), min(count // 2, 10), 2), space.distinct)
    return min(max(round(count**0.5 / 2), 2), most), most


def choose_k(space: Space) -> int:
    """The cut of Ward's hierarchy with the best real silhouette or, if none is real, the least useful k."""
    if len(space) < 3 or space.distinct == 1:
        return 1
    least, most = useful_ks(space)
    widths: dict[int, float] = {}

    def best_with(ks: Floats) -> int | None:
        for k in set(ks.round().astype(int).tolist()) - set(widths):
            width = silhouette(space, agglomerative(space, k).labels if space.gower else ward_cut(space, k))
            # Almost any catalogue halves tolerably, which helps no buyer: so few families must be plainly there.
            # So must tiny ones under Gower's distance, where nothing else allows for their too high silhouette.
            usual = least <= k <= (len(space) // 6 if space.gower else most)
            plain = width > (_STRONG if space.gower else chance(k) + _PLAIN)
            widths[k] = width if usual or plain else np.nan
        return best_real_k(widths, chance)

    with stage("Choosing the number of families"):
        chance = chance_silhouette(space, most)
        k = best_with(np.append(np.geomspace(2, most, 24), least))
        for step in (1.25, 1.06):
            k = k and best_with(np.geomspace(k / step, k * step, 9).clip(2, most))
    return k or least


def best_real_k(widths: Mapping[int, float], chance: Callable[[int], float]) -> int | None:
    """The least k with the best silhouette, among those whose silhouette is clearly above chance."""
    return max((k for k in sorted(widths) if widths[k] > chance(k) + _REAL), key=widths.__getitem__, default=None)


def chance_silhouette(space: Space, most: int) -> Callable[[int], float]:
    """By k, the silhouette of Ward's cut of a normal cloud that has the points' spread and no families.

    It climbs as families shrink, so the bare silhouette would favour the largest k. It is 0 for Gower's distance.
    """
    if space.gower or len(space) < 3:
        return lambda k: 0.0
    spreads = np.linalg.eigvalsh(np.atleast_2d(np.cov(space.points.T))).clip(0) ** 0.5
    cloud = Space(np.random.default_rng(0).normal(0, spreads, (min(len(space), _MAX_RANDOM_POINTS), len(spreads))))
    ks = np.geomspace(2, max(min(most, len(cloud) // 2), 2), 10).round().astype(int)
    widths = np.nan_to_num([silhouette(cloud, ward_cut(cloud, k)) for k in ks.tolist()])
    return lambda k: float(np.interp(np.log(k), np.log(ks), widths))
