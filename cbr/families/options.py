"""The options of families and of a study, checked once for every interface."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, get_args

from cbr.families.algorithms.names import MAX_FAMILIES, MAX_MEASURES, NAMES, Distance, Name, Transform
from memory import limits
from memory.errors import InputError
from memory.records import check_features
from memory.vocabulary import measure_name

MAX_RUNS = 200
MAX_KS = 50
MAX_STUDIED = 100_000


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions:
    """Which parts are compared, and by what."""

    distance: Distance | None = None
    measures: Sequence[str] = ()
    transform: Transform = "log"
    pca: bool = True
    features: Sequence[str] = ()
    recent_demand: bool = False
    runs: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        if self.distance is not None:
            limits.check_choice("distance", self.distance, get_args(Distance))
        limits.check_choice("transform", self.transform, get_args(Transform))
        names = _listed("measures", self.measures, MAX_MEASURES)
        self._hold(
            measures=tuple(dict.fromkeys(measure_name(limits.check_name("measures", name)) for name in names)),
            features=tuple(check_features(self.features)),
            runs=limits.check_whole("runs", self.runs, 1, MAX_RUNS),
            seed=limits.check_whole("seed", self.seed, 0),
            pca=bool(self.pca),
            recent_demand=bool(self.recent_demand),
        )

    @classmethod
    def given(cls, arguments: Mapping[str, Any]) -> Self:
        """From an operation's arguments, which have the names of the fields."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls)})

    def _hold(self, **checked: Any) -> None:
        vars(self).update(checked)


@dataclass(frozen=True, kw_only=True)
class FamilyOptions(ComparisonOptions):
    """The arguments of `families`."""

    k: int | None = None
    algorithm: Name | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k is not None:
            self._hold(k=limits.check_whole("k", self.k, 1, MAX_FAMILIES))
        if self.algorithm is not None:
            limits.check_choice("algorithm", self.algorithm, NAMES)


@dataclass(frozen=True, kw_only=True)
class StudyOptions(ComparisonOptions):
    """The arguments of `study`."""

    ks: Sequence[int]
    algorithms: Sequence[Name]
    between: Sequence[str]
    compare_pca: bool
    sample: int

    def __post_init__(self) -> None:
        super().__post_init__()
        algorithms = _listed("algorithms", self.algorithms, len(NAMES))
        for name in algorithms:
            limits.check_choice("algorithms", name, NAMES)
        self._hold(
            ks=tuple(sorted({limits.check_whole("ks", k, 2, MAX_FAMILIES) for k in _listed("ks", self.ks, MAX_KS)})),
            algorithms=tuple(dict.fromkeys(algorithms)),
            between=tuple(limits.check_name("between", name) for name in _listed("between", self.between, 2)),
            sample=limits.check_whole("sample", self.sample, 3, MAX_STUDIED),
        )
        if len(self.between) == 1:
            raise InputError.at("between", "name two classifications, such as ncm and class")
        if self.between and self.ks:
            raise InputError.at("between", "give either the values of k or two classifications, not both")
        if self.compare_pca and (not self.pca or self.distance == "gower"):
            raise InputError.at("compare_pca", "this study uses no PCA, so there is nothing to compare")


def _listed(field: str, values: Any, most: int) -> list[Any]:
    if values is None:
        return []
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    limits.check_count(field, listed, most)
    return listed
