"""The two learners behind expected values: a robust straight line, and boosted trees kept as arrays."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from memory.designs import Floats

if TYPE_CHECKING:
    from sklearn.ensemble import HistGradientBoostingRegressor

_MOST_ROWS = 30_000


def robust_spread(errors: Floats, least: float = 0.01) -> float:
    """The standard deviation that the bulk of `errors` would have if it were normal."""
    return max(1.4826 * float(np.median(np.abs(errors))), least)


def trust(errors: Floats, least: float = 0.02) -> Floats:
    """Weights near one for ordinary errors and near zero for gross ones."""
    # Where most parts share one price their spread is nil, and a whole other kind of part would count as errors.
    spread = max(robust_spread(errors, least), float(np.quantile(np.abs(errors), 0.9, method="lower")) / 3)
    return 1 / (1 + (errors / (2.5 * spread)) ** 2)


def robust_ridge(inputs: Floats | csr_array, target: Floats, penalties: Floats, rounds: int = 4) -> Floats:
    """Coefficients by least squares, reweighted so that gross errors lose their pull."""
    width, transposed, squares = inputs.shape[1], inputs.T, (inputs * inputs).T
    # Only what is off by orders of magnitude starts without pull: a dearer kind of part must get its chance to fit.
    coefficients, weights = np.zeros(width), trust(target - np.median(target), least=1.0)

    def normal(vector: Floats) -> Floats:
        return transposed @ (weights * (inputs @ vector)) + penalties * vector

    def precondition(vector: Floats) -> Floats:
        return vector / diagonal

    for _ in range(rounds if width else 0):
        diagonal = squares @ weights + penalties
        system, inverse = (LinearOperator((width, width), step, dtype=float) for step in (normal, precondition))
        coefficients = cg(system, transposed @ (weights * target), coefficients, rtol=1e-4, maxiter=40, M=inverse)[0]
        weights = trust(target - inputs @ coefficients)
    return coefficients


def fit_spreads(errors: Floats, clues: Floats, powers: Sequence[float], usual: float) -> Floats:
    """The scale of each error, as a product of powers of its positive `clues`. No power is negative.

    `powers` and the `usual` scale are what is assumed until the errors show otherwise.
    """
    terms = np.column_stack([np.ones(len(errors)), np.log(clues / np.median(clues, axis=0))])
    fitted = prior = np.array([np.log(usual), *powers])
    for _ in range(15):  # Fisher scoring for Student's t with three degrees of freedom
        ratios = errors**2 / np.exp(2 * np.clip(terms @ fitted, -20, 20))
        gradient = terms.T @ (4 * ratios / (3 + ratios) - 1) - 10 * (fitted - prior)
        fitted = fitted + np.linalg.solve(1.5 * terms.T @ terms + 10 * np.eye(len(prior)), gradient)
        fitted[1:] = np.maximum(fitted[1:], 0)
    return np.exp(np.clip(terms @ fitted, -5, 3))


def boost(
    inputs: Floats,
    target: Floats,
    weights: Floats | None = None,
    *,
    rounds: int,
    leaf: int,
    loss: str = "squared_error",
) -> "HistGradientBoostingRegressor":
    """Trees fitted to the rows, or to an even sample where they are many, until more of them stop helping."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    rows = np.linspace(0, len(target) - 1, min(len(target), _MOST_ROWS)).astype(int)
    model = HistGradientBoostingRegressor(
        loss,
        learning_rate=0.12,
        max_iter=rounds,
        min_samples_leaf=leaf,
        max_bins=127,
        early_stopping=True,
        n_iter_no_change=20,
        random_state=0,
    )
    return model.fit(inputs[rows], target[rows], None if weights is None else weights[rows])


class Trees(NamedTuple):
    """Regression trees whose answers add up. A leaf is its own child, and each tree starts at one of `roots`."""

    roots: NDArray[np.int32]
    columns: NDArray[np.int32]
    thresholds: Floats
    children: NDArray[np.int32]
    values: Floats

    def predict(self, inputs: Floats) -> Floats:
        """For a few rows, which lack no value."""
        rows = np.arange(len(inputs))[:, None]
        nodes = np.tile(self.roots, (len(inputs), 1))
        while True:
            right = inputs[rows, self.columns[nodes]] > self.thresholds[nodes]
            below = self.children[nodes, right.astype(np.intp)]
            if (below == nodes).all():
                return self.values[nodes].sum(axis=1)
            nodes = below

    @classmethod
    def of(cls, model: "HistGradientBoostingRegressor") -> "Trees":
        # scikit-learn offers no public view of these trees; a test holds `predict` to the model's own.
        trees = [stage[0].nodes for stage in model._predictors]
        sizes = [len(tree) for tree in trees]
        roots, nodes = np.cumsum([0, *sizes[:-1]]), np.concatenate(trees)
        children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
        children = np.where(nodes["is_leaf"][:, None], np.arange(len(nodes))[:, None], children)
        values = nodes["value"] + model._baseline_prediction.item() / len(trees)
        columns, thresholds = nodes["feature_idx"].astype(np.int32), nodes["num_threshold"].copy()
        return cls(roots.astype(np.int32), columns, thresholds, children.astype(np.int32), values)
