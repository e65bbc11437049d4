"""Fitting the price model, and learning from its errors how far each part's price may fairly stray."""

import zlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor

from cbr.forest import Forest
from cbr.prices.model import MEASURES_OVER_TRAITS, PriceCases, PriceModel
from cbr.prices.suppliers import premiums
from cbr.record_checks.comparison import (
    SHOWN,
    fill_gaps,
    most_informative,
    own_features,
    physical_measures,
    relevance,
    standardise,
    traits,
)
from cbr.record_checks.listing import corrected_measures, wrong_measures
from cbr.record_checks.neighbours import Neighbours, NeighbourSearch
from cbr.record_checks.regression import fit_spreads, robust_ridge, robust_spread, robust_weights
from memory.designs import Designs, Floats, Ints
from memory.progress import stage

_TREES, _MIN_LEAF, _MAX_TREE_ROWS = 30, 4, 15_000
"""Of each fold's forest. Twenty smaller trees found fewer planted overprices among the tubes of docs/benchmarks.md."""
_FOLDS = 5
_SMALL, _SMALL_FOLDS = 250, 20
"""A catalogue with fewer priced parts gets more folds, and no trees."""
_FOR_SPREAD_TREES = 600  # priced parts from which trees also predict the size of errors
_MIN_SPREAD = 0.03  # no price is expected more closely than about 3%


def fit_prices(designs: Designs, quotes: pd.DataFrame, records: pd.DataFrame) -> PriceModel:
    """`quotes` all have a price, and are for at least a few of the designs."""
    rows, quote_part = np.unique(quotes["row"], return_inverse=True)
    given = {name: values[rows] for name, values in physical_measures(designs.measures).items()}
    measures = {name: values[rows] for name, values in corrected_measures(designs, records).items()}
    designs = designs.select(rows)
    model = _gather(designs, measures, quotes.assign(row=quote_part), records)

    cases = model.cases(np.arange(len(quotes)))
    recorded = fill_gaps(model.preparation, model.preparation.scores(given, len(designs)))
    inputs = _cross_fit(model, cases, recorded)
    with stage("Finding comparable parts"):
        near = NeighbourSearch(traits(designs)).neighbours(model.part_standard * model.relevance * MEASURES_OVER_TRAITS)
        model.part_comparables = near.rows[:, :SHOWN].astype(np.int64)
        _fit_spread(model, near, inputs)
        if len(model.suppliers) > 1:
            model.premiums = premiums(_errors_without_suppliers(model, cases), quote_part, model.quote_supplier, near)
    return model


def _gather(designs: Designs, measures: dict[str, Floats], quotes: pd.DataFrame, records: pd.DataFrame) -> PriceModel:
    preparation, standard = standardise(measures, len(designs))
    quote_part, price, quantity = (quotes[name].to_numpy() for name in ("row", "price", "quantity"))
    matrix, own = designs.feature_matrix(), own_features(designs)
    counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
    shared = own[counts[own] > 1]
    suppliers = quotes["supplier"][quotes["supplier"] != ""].value_counts().index
    family = records.set_index("part")["family"].reindex(designs.parts, fill_value=-1).to_numpy(np.int64)
    usage = designs.measures.get("annual_usage", np.full(len(designs), np.nan))
    volumes = pd.DataFrame({"quantity": np.log(quantity), "usage": np.log1p(np.maximum(usage, 0))[quote_part]})
    usual = volumes.apply(lambda column: column.dropna().median() if column.notna().any() else np.nan)
    wrong = wrong_measures(records)
    return PriceModel(
        preparation=preparation,
        relevance=relevance(standard[quote_part], np.log(price)),
        feature_keys=[designs.feature_keys[feature] for feature in shared],
        feature_names=[designs.feature_names[feature] for feature in shared],
        common=most_informative(matrix[:, shared]),
        suppliers=suppliers.tolist(),
        premiums=np.full(len(suppliers), np.nan),
        families=int(family.max()) + 1,
        usual_quantity=None if np.isnan(usual["quantity"]) else float(np.exp(usual["quantity"])),
        usual_usage=None if np.isnan(usual["usage"]) else float(np.expm1(usual["usage"])),
        faults=dict(zip(wrong["part"], wrong["reason"], strict=True)),
        parts=designs.parts,
        names=designs.names,
        part_standard=standard,
        part_features=matrix[:, shared].astype(np.float64),
        part_family=family,
        part_fold=_folds(designs.parts),
        quote_part=quote_part,
        quote_price=price,
        quote_quantity=quantity,
        quote_supplier=suppliers.get_indexer(quotes["supplier"]),
        quote_volumes=(volumes - usual).fillna(0).to_numpy(),
    )


def _folds(parts: Sequence[str]) -> Ints:
    """By a hash of the id, since neighbouring ids are often alike. Small catalogues are divided evenly."""
    hashes = np.array([zlib.crc32(part.encode()) for part in parts])
    return hashes % _FOLDS if len(parts) >= _SMALL else hashes.argsort(kind="stable").argsort() % _SMALL_FOLDS


def _penalties(model: PriceModel) -> Floats:
    """These are priors: about ±0.5 for the slope of a logarithm or the effect of a feature, and less for a family."""
    return np.concatenate(
        [
            [1e-9, *(0.2 / scale.deviation**2 for scale in model.preparation.scales), 0.5, 0.5],
            np.repeat([0.5, 10.0, 2.0], [len(model.feature_keys), model.families, len(model.suppliers)]),
        ]
    )


def _errors_without_suppliers(model: PriceModel, cases: PriceCases) -> Floats:
    terms = model.terms(cases._replace(supplier=np.full_like(cases.supplier, -1)))
    target = np.log(model.quote_price / np.median(model.quote_price))
    return target - terms @ robust_ridge(terms, target, _penalties(model))


def _cross_fit(model: PriceModel, cases: PriceCases, recorded: Floats) -> Floats:
    """Fit a line and trees without each fold, and have them price it. Returns the trees' inputs."""
    target, folds, terms = np.log(model.quote_price), model.part_fold[model.quote_part], model.terms(cases)
    faulty = np.isin(model.quote_part, [place for part in model.faults if (place := model.place_of(part)) is not None])
    model.lines = np.zeros((model.part_fold.max() + 1, terms.shape[1]))
    model.quote_expected, model.quote_as_recorded = np.zeros((2, len(target)))
    own_inputs = model.tree_inputs(cases, terms, model.lines[0])
    with stage("Learning prices", len(model.lines)) as advance:
        for fold, line in enumerate(model.lines):
            out, known = folds == fold, np.flatnonzero(folds != fold)
            level = np.median(target[known])
            line[:] = robust_ridge(terms[known], target[known] - level, _penalties(model))
            line[0] += level
            inputs, expected = model.tree_inputs(cases, terms, line), terms @ line
            if len(model.parts) >= _SMALL:
                forest = _fit_forest(inputs[known], (target - expected)[known], fold)
                model.forests.append(Forest.export([forest], np.ones(1)))
                expected[out] += forest.predict(inputs[out])
            own_inputs[out] = inputs[out]
            model.quote_expected[out] = model.quote_as_recorded[out] = expected[out]
            if len(quotes := np.flatnonzero(out & faulty)):
                uncorrected = model.cases(quotes)._replace(standard=recorded[model.quote_part[quotes]])
                model.quote_as_recorded[quotes] = model.predict(uncorrected, [fold])
            advance(1)
    return own_inputs


def _fit_spread(model: PriceModel, near: Neighbours, inputs: Floats) -> None:
    """Some kinds of part are priced by a formula and others by negotiation, so one range cannot serve all."""
    errors = np.log(model.quote_price) - model.quote_expected
    usual = robust_spread(errors, _MIN_SPREAD)
    counts = np.bincount(model.quote_part)
    sizes = np.bincount(model.quote_part, np.minimum(np.abs(errors), 3 * usual + 0.1)) / counts
    hints = [(near.weights() * sizes[near.rows]).sum(axis=1), sizes[near.rows].mean(axis=1)]
    if len(sizes) >= _FOR_SPREAD_TREES:
        # The neighbours' errors stay out of these inputs: among identical parts they would give away a part's own.
        inputs = np.column_stack([inputs[counts.cumsum() - 1], near.distances[:, :SHOWN].mean(axis=1)])
        hints.append(np.empty(len(sizes)))
        for half in (model.part_fold % 2 == 0, model.part_fold % 2 == 1):
            trees = _fit_error_sizes(inputs[~half], sizes[~half] + 0.01)
            hints[-1][half] = trees.predict(inputs[half])
    typical = np.bincount(model.quote_part, np.abs(errors)) / counts
    shape = fit_spreads(np.hypot(typical, 0.02), np.column_stack(hints) + 0.1 * usual, [0.2] * len(hints), usual)
    model.part_spread = np.hypot(shape * robust_spread(errors / shape[model.quote_part], 0), _MIN_SPREAD)
    low, high = np.quantile(errors / model.part_spread[model.quote_part], [0.05, 0.95])
    # Never narrower than a normal distribution's, nor stretched by the very prices that it is to expose.
    model.band = np.array([np.clip(low, -3, -1.645), np.clip(high, 1.645, 3)])


def _fit_forest(inputs: Floats, errors: Floats, seed: int) -> ExtraTreesRegressor:
    """What the line misses. Gross errors, which are what the model must expose, get little weight."""
    rows = slice(None, None, -(-len(errors) // _MAX_TREE_ROWS))
    forest = ExtraTreesRegressor(_TREES, min_samples_leaf=_MIN_LEAF, n_jobs=-1, random_state=seed)
    # One thread predicts, since several would add the trees up in varying order.
    return forest.fit(inputs[rows], errors[rows], np.sqrt(robust_weights(errors))[rows]).set_params(n_jobs=1)


def _fit_error_sizes(inputs: Floats, sizes: Floats) -> HistGradientBoostingRegressor:
    rows = slice(None, None, -(-len(sizes) // (2 * _MAX_TREE_ROWS)))
    options = {"learning_rate": 0.12, "max_iter": 30, "min_samples_leaf": 40, "max_bins": 127, "n_iter_no_change": 20}
    model = HistGradientBoostingRegressor("gamma", early_stopping=True, random_state=0, **options)
    return model.fit(inputs[rows], sizes[rows])
