"""The names and limits of clustering, apart from its code so that reading them loads no compiler."""

from typing import Literal, get_args

Name = Literal[
    "kmeans",
    "kmedoids",
    "fcm",
    "hierarchical",
    "dbscan",
    "som",
    "pso",
    "ga",
    "de",
    "average",
    "complete",
    "single",
    "divisive",
    "ward-k",
    "pso-k",
    "ga-k",
    "de-k",
]
NAMES: tuple[Name, ...] = get_args(Name)
THE_NINE = NAMES[:9]
"""Those that the paper compares."""

HIGHER_IS_BETTER = {"sse": False, "ssw": False, "ssb": True, "ch": True, "wb": False, "si": True}
"""The paper's six indices."""

Distance = Literal["euclidean", "gower"]
Transform = Literal["log", "box-cox", "none"]

MAX_FAMILIES = 10_000
MAX_MEASURES = 32
