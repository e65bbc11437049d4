"""The paper's protocol: each algorithm at each k, the best of many runs, six indices and a Borda ranking."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

from cbr.families.algorithms.default import best_real_k, chance_silhouette, useful_ks
from cbr.families.algorithms.indices import Indices, borda_points, indices
from cbr.families.algorithms.names import MAX_FAMILIES, THE_NINE, Name
from cbr.families.algorithms.registry import ALGORITHMS, check_fits, cluster
from cbr.families.algorithms.space import Space
from cbr.families.inputs import prepare_input
from cbr.families.options import StudyOptions
from cbr.families.results import Study
from cbr.formatting import counted
from memory.designs import Designs, Ints
from memory.errors import InputError, MissingExtraError
from memory.progress import stage
from memory.vocabulary import measure_name

_KS = 9
_CONNECT_SECONDS = 10

Results = dict[tuple[Name, int], tuple[Ints, Indices]]


def run_study(designs: Designs, options: StudyOptions, scheduler: str | None = None) -> Study:
    notes = []
    if len(designs) > options.sample:
        notes.append(f"A sample of {options.sample:,} of the {counted(len(designs), 'part')} was studied; k is for it.")
        rows = np.random.default_rng(options.seed).choice(len(designs), options.sample, replace=False)
        designs = designs.select(np.sort(rows))
    bounds = [_count_classes(designs, name) for name in options.between]
    # A classification that is written in digits was imported as a measure, but it measures nothing.
    codes = set(map(measure_name, options.between)) - set(options.measures)
    designs = replace(
        designs, measures={name: column for name, column in designs.measures.items() if name not in codes}
    )
    with _workers(scheduler):
        study = _study(designs, options, bounds, notes)
        if options.compare_pca:
            return replace(study, without_pca=_study(designs, replace(study.options, pca=False, compare_pca=False)))
        return study


def rank(scores: pd.DataFrame) -> pd.DataFrame:
    """Borda points for each index, from the algorithms' mean places over all k, and their total. Ties are shared."""
    names = scores["algorithm"].unique()
    tables = {index: scores.pivot(index="k", columns="algorithm", values=index)[names] for index in Indices._fields}
    places = {index: sum(borda_points(index, row) for row in table.to_numpy()) for index, table in tables.items()}
    points = pd.DataFrame(places).rank()
    ranking = points.assign(total=points.sum(axis=1))
    ranking.insert(0, "algorithm", names)
    ranking.insert(0, "rank", ranking["total"].rank(method="min", ascending=False).astype(int))
    return ranking.sort_values(["rank", "si"], ascending=[True, False], ignore_index=True)


def _study(designs: Designs, options: StudyOptions, bounds: Sequence[int] = (), notes: Sequence[str] = ()) -> Study:
    found = prepare_input(designs, options, may_use_gower=all(ALGORITHMS[name].paired for name in options.algorithms))
    space, notes = found.space, [*notes, *found.notes]
    if len(space) < 3:
        raise InputError(f"a study needs at least 3 parts that have measures, and there are {len(space)}")
    names = options.algorithms or [name for name in THE_NINE if ALGORITHMS[name].paired or not space.gower]
    check_fits(space, names)
    if space.distinct == 1:
        raise InputError("all the parts are alike in what is compared, so there is nothing to study")
    least, most = bounds or useful_ks(space)
    ks = options.ks or np.linspace(least, most, _KS).round().clip(2, MAX_FAMILIES).astype(int).tolist()
    options = replace(options, ks=ks, algorithms=names, between=(), distance="gower" if space.gower else "euclidean")
    if options.ks[-1] > space.distinct:
        notes.append(f"Only {space.distinct:,} parts differ, so no k gives more families than that.")

    results = _run_all(space, options)
    rows = [(name, k, labels.max() + 1, *judged) for (name, k), (labels, judged) in results.items()]
    scores = pd.DataFrame(rows, columns=["algorithm", "k", "families", *Indices._fields])
    ranking = rank(scores)
    winner = ranking["algorithm"].iloc[0]
    widths = {k: results[winner, k][1].si for k in options.ks}
    if not (k := best_real_k(widths, chance_silhouette(space, options.ks[-1]))):
        notes.append("At no k are the families clearly better than chance would make them, so the least is advised.")
    parts = pd.Index(found.compared.parts, name="part")
    return Study(
        winner,
        k or options.ks[0],
        scores,
        ranking,
        len(space),
        tuple(found.preparation.measures),
        len(found.preparation.measures) if space.gower else space.points.shape[1],
        options,
        tuple(notes),
        labels={key: pd.Series(labels + 1, parts, name="family") for key, (labels, _) in results.items()},
    )


def _run_all(space: Space, options: StudyOptions) -> Results:
    # An algorithm that draws nothing builds one tree for every k, so its values of k stay together.
    tasks = [
        (name, ks)
        for name in options.algorithms
        for ks in ([[k] for k in options.ks] if ALGORITHMS[name].random else [options.ks])
    ]
    results: Results = {}
    label = "Comparing algorithms" + ("" if options.pca else " without PCA")
    with stage(label, len(options.algorithms) * len(options.ks)) as advance:
        calls = (delayed(_run)(space, name, ks, options.runs, options.seed) for name, ks in tasks)
        for done in Parallel(n_jobs=-1, batch_size=1, return_as="generator")(calls):
            results |= done
            advance(len(done))
    return results


def _run(space: Space, name: Name, ks: Sequence[int], runs: int, seed: int) -> Results:
    found = {k: cluster(space, name, k, runs, seed).labels for k in ks}
    return {(name, k): (labels, indices(space, labels)) for k, labels in found.items()}


@contextmanager
def _workers(scheduler: str | None) -> Iterator[None]:
    """This machine's cores, as threads since the kernels are free of the GIL, or the workers of a Dask cluster."""
    if scheduler is None:
        with parallel_config(backend="threading"):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError("a scheduler needs Dask: pip install 'castbook[cluster]'") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError.at("scheduler", f"cannot reach {scheduler}: {error}") from error
    with client, parallel_config(backend="dask", client=client):
        yield


def _count_classes(designs: Designs, name: str) -> int:
    """How many values the parts have in a column that was imported as text or as numbers."""
    column = measure_name(name)
    keys = (designs.feature_keys[feature] for feature in np.unique(designs.features).tolist())
    count = sum(":" in key and measure_name(key.partition(":")[0]) == column for key in keys)
    count = count or pd.Series(designs.measures.get(column, [])).nunique()
    if not count:
        raise InputError.at("between", f"no part has a {name!r}")
    return count
