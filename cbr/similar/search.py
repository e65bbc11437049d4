"""The most similar parts, and how each differs."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np

from cbr.frozen import frozen
from cbr.question import Design, given_measures
from cbr.similar.results import Degree, Match, Search, Similar
from cbr.unknown import SKETCHY, Unknown, respell, unknown_notes
from memory import limits
from memory.catalogue import Catalogue
from memory.errors import InputError
from memory.index.incremental import Masks
from memory.index.similarity import Query
from memory.records import check_features
from memory.store.aliases import read_vocabulary
from memory.store.database import Store
from memory.store.episodes import read_defects
from memory.tree.clusters import Cue
from memory.vocabulary import fold

MAX_WEIGHT = 1e6
DESCENT_WIDTH = 32
"""How many clusters of each level the tree search follows. The paper follows one, which often misses the best match."""
_DEGREE_RADII = {"very": 0.0, "fairly": 0.5, "partly": 1.0}
_LACKS = {"feature": "No part has the feature", "measure": "No part has the measure"}


class SearchOptions(NamedTuple):
    limit: int
    search: Search
    degree: Degree
    require: Sequence[str] | None
    exclude: Sequence[str] | None
    ranges: Mapping[str, Sequence[float | None]] | None
    weights: Mapping[str, float] | None

    def check(self) -> "SearchOptions":
        limits.check_whole("limit", self.limit, 1, limits.MATCHES)
        limits.check_choice("search", self.search, _SEARCHES)
        limits.check_choice("degree", self.degree, _DEGREE_RADII)
        return self


_SEARCHES = get_args(Search)


def find_similar(store: Store, catalogue: Catalogue, design: Design, options: SearchOptions) -> Similar:
    asked = _by_key(catalogue, design.features)
    query, unknown = _as_query(store, catalogue, design, asked, options)
    among, visited = _descend(catalogue, query, options) if options.search == "tree" else (None, None)
    index = catalogue.index
    hits, similarities = index.search(query, options.limit, among, index.designs_of(design.part) if design.part else ())
    precedent = bool(hits) and similarities[0] >= query.precedent
    notes = unknown_notes(unknown, _LACKS) if unknown else []
    if not precedent and hits and query.only_sketches(index.keys_of(hits[0])):
        notes.append(SKETCHY)
    elif not precedent:
        filtered = " that passes the filters" if options.require or options.exclude or options.ranges else ""
        notes.append(f"There is no precedent: no part{filtered} is close to this design.")
    return Similar(_matches(store, catalogue, asked, hits, similarities), precedent, unknown, tuple(notes), visited)


def _by_key(catalogue: Catalogue, features: Sequence[str]) -> dict[str, str]:
    """Each distinct feature's key, with the spelling on record or else as it was asked."""
    key_of, known = catalogue.vocabulary.key, catalogue.index.spellings
    return {(key := key_of("feature", feature)): known.get(key, feature) for feature in features}


def _as_query(
    store: Store, catalogue: Catalogue, design: Design, asked: dict[str, str], options: SearchOptions
) -> tuple[Query, tuple[Unknown, ...]]:
    query, named, measures = Query(list(asked)), asked, set(design.measures)
    if design.measures:
        query = query._replace(measures={name: design.measures[name] for name in measures & catalogue.index.measures})
    if options.require or options.exclude or options.ranges or options.weights:
        require, exclude = (_by_key(catalogue, check_features(getattr(options, f), f)) for f in ("require", "exclude"))
        weighted, weights = _weights(catalogue, options.weights or {})
        ranges = _ranges(store, options.ranges or {})
        if asked and not any(weights.get(key, 1) for key in asked):
            raise InputError.at("weights", "at least one of the design's features needs a weight above zero")
        query = query._replace(weights=weights, require=list(require), exclude=list(exclude), ranges=ranges)
        named, measures = asked | require | exclude | weighted, measures.union(ranges)
    known = catalogue.index.spellings
    unknown = respell("feature", [name for key, name in named.items() if key not in known], known.values())
    if measures:
        unknown += respell("measure", sorted(measures - catalogue.index.measures), catalogue.index.measures)
    return query, tuple(unknown)


def _weights(catalogue: Catalogue, weights: Mapping[str, float]) -> tuple[dict[str, str], dict[str, float]]:
    limits.check_count("weights", weights, limits.FEATURES_PER_PART)
    named: dict[str, str] = {}
    checked: dict[str, float] = {}
    for feature, weight in weights.items():
        if not (weight == 0 or 1 / 1000 <= limits.check_number(f"weights.{feature}", weight) <= MAX_WEIGHT):
            raise InputError.at(f"weights.{feature}", f"must be 0, or from 0.001 to {MAX_WEIGHT:,.0f}")
        keyed = _by_key(catalogue, check_features([feature], "weights"))
        named |= keyed
        checked |= dict.fromkeys(keyed, float(weight))
    return named, checked


def _ranges(store: Store, ranges: Mapping[str, Sequence[float | None]]) -> dict[str, tuple[float, float]]:
    limits.check_count("ranges", ranges, limits.MEASURES)
    checked = {}
    for name, ends in ranges.items():
        field = f"ranges.{limits.check_name('ranges', name)}"
        if not isinstance(ends, list | tuple) or len(ends) != 2:
            raise InputError.at(field, "must be a pair, (least, greatest); None leaves an end open")
        low, high = ({} if end is None else given_measures(store, {name: end}, "ranges") for end in ends)
        for measure in low | high:
            checked[measure] = low.get(measure, -math.inf), high.get(measure, math.inf)
            if checked[measure][0] > checked[measure][1]:
                raise InputError.at(field, f"starts at {ends[0]:g}, above its end {ends[1]:g}")
    return checked


def _descend(catalogue: Catalogue, query: Query, options: SearchOptions) -> tuple[Masks, float]:
    """The paper's search: the members of the nearest cluster of the wanted degree, and of those next nearest."""
    if not query.features:
        raise InputError.at("features", "the tree search needs features, since the tree is built from them")
    index, tree = catalogue.index, catalogue.tree
    level = 1 + int(np.abs(tree.radii[1:] - _DEGREE_RADII[options.degree]).argmin())
    width = max(DESCENT_WIDTH, options.limit + 1)
    clusters, _, compared = tree.descend(Cue.of(query.features, index.base.index.feature_ids), level, width)
    designs = np.r_[tree.designs(clusters), len(index.base) : len(index.live)]  # with all recent ones
    return index.mask(designs), (compared + len(designs)) / max(len(index), 1)


def _matches(
    store: Store, catalogue: Catalogue, asked: dict[str, str], hits: list[int], similarities: list[float]
) -> tuple[Match, ...]:
    has_log = store.seen_version("episodes")  # the catalogue has just looked
    places = list(map(catalogue.index.locate, hits))
    defects = _defects(store, [segment.ids.item(row) for segment, row in places]) if has_log else {}
    matches, wanted = [], dict.fromkeys(asked.values())
    compared: tuple = ()
    for design, similarity, (segment, row) in zip(hits, similarities, places, strict=True):
        if compared != (compared := (segment, features := segment.features(row))):  # repeats come in runs
            shared, missing, extra = _differences(wanted, segment.feature_names, features)
        match = frozen(
            Match,
            part=segment.parts[row],
            name=segment.names[row] or None,
            similarity=similarity,
            shared=shared,
            missing=missing,
            extra=extra,
            defects=defects.get(segment.ids.item(row), ()) if defects else (),
            cluster=catalogue.home(design),
        )
        matches.append(match)
    return tuple(matches)


def _differences(wanted: dict[str, None], names: list[str], features: list[int]) -> tuple[tuple[str, ...], ...]:
    """The shared, missing and extra features of a match."""
    shared, missing, extra = [], wanted.copy(), []
    for feature in features:
        if (name := names[feature]) in wanted:
            shared.append(name)
            del missing[name]
        else:
            extra.append(name)
    return tuple(shared), tuple(missing), tuple(extra)


def _defects(store: Store, designs: list[int]) -> dict[int, tuple[str, ...]]:
    with store.reading() as db:
        rows = read_defects(db, designs)
        vocabulary = read_vocabulary(db)
    spellings: dict[str, str] = {}
    found: dict[int, set[str]] = {}
    for design, defect in rows:
        name = spellings.setdefault(vocabulary.key("defect", defect), vocabulary.spelling("defect", defect))
        found.setdefault(design, set()).add(name)
    return {design: tuple(sorted(names, key=fold)) for design, names in found.items()}
