"""The causes of a defect, and the cures that worked."""

from collections.abc import Mapping, Sequence

from cbr.base import Operations
from cbr.postmortem.results import DefectList, Postmortem
from cbr.question import asked_design
from memory import limits
from memory.errors import InputError
from memory.records import check_conditions

DEFECTS_AT_ONCE = 20


class PostmortemOperations(Operations):
    def postmortem(
        self,
        defect: str | Sequence[str],
        features: Sequence[str] | None = None,
        measures: Mapping[str, float] | None = None,
        *,
        part: str | None = None,
        conditions: Mapping[str, float | str] | None = None,
        limit: int = 10,
    ) -> Postmortem:
        """The likely causes of a defect, or of several, and its cures, ranked by similarity and by outcome.

        The design and the `conditions` of the run may be left out. A stored `part`'s own episodes count.
        """
        from cbr.postmortem.diagnosis import postmortem
        from memory.episodes.history import HISTORY

        given: list = list(defect) if isinstance(defect, list | tuple | set) else [defect]
        limits.check_count("defect", given, DEFECTS_AT_ONCE)
        if not (names := [name for each in given if (name := limits.check_text("defect", each))]):
            raise InputError.at("defect", "name the defect that the casting has")
        limits.check_whole("limit", limit, 1, limits.MATCHES)
        limits.check_count("conditions", conditions or {}, limits.MEASURES)
        run, design = check_conditions(conditions or {}), asked_design(self._store, features, measures, part)
        return postmortem(self._cache.get(HISTORY), names, design, run, limit)

    def defects(self) -> DefectList:
        """The defects on record, commonest first, with their counts and their class in the International Atlas."""
        from cbr.postmortem.defects import list_defects
        from memory.episodes.history import HISTORY

        return list_defects(self._cache.get(HISTORY))
