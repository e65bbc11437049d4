"""The defects on record."""

import numpy as np

from cbr.postmortem.counts import count_all_cures
from cbr.postmortem.results import Defect, DefectList
from memory import defect_names
from memory.episodes.history import CastingHistory
from memory.vocabulary import fold


def list_defects(history: CastingHistory) -> DefectList:
    """Those that most parts had come first."""
    episodes, cures = np.diff(history.episodes_by_defect.starts), count_all_cures(history)
    defects = []
    for number in np.flatnonzero(episodes).tolist():
        name, span = history.defect_names[number], cures.under(number)
        _, letter = defect_names.look_up(fold(name)) or (None, None)
        counts = history.defect_counts.item(number), episodes.item(number), span.stop - span.start
        defects.append(Defect(name, *counts, letter, letter and defect_names.CLASSES[letter]))
    defects.sort(key=lambda defect: (-defect.parts, -defect.episodes, defect.defect))
    return DefectList(len(history), tuple(defects))
