"""The defects on record."""

import numpy as np

from cbr.troubleshooting.answers import Defect, DefectList
from cbr.troubleshooting.history import History
from cbr.troubleshooting.ledger import shop_cures
from memory import atlas
from memory.vocabulary import fold


def list_defects(history: History) -> DefectList:
    """Those that most parts had come first."""
    episodes, cures = np.diff(history.troubles_by_defect.starts), shop_cures(history)
    defects = []
    for number in np.flatnonzero(episodes).tolist():
        name, span = history.defect_names[number], cures.under(number)
        _, letter = atlas.look_up(fold(name)) or (None, None)
        counts = history.affected.item(number), episodes.item(number), span.stop - span.start
        defects.append(Defect(name, *counts, letter, letter and atlas.CLASSES[letter]))
    defects.sort(key=lambda defect: (-defect.parts, -defect.episodes, defect.defect))
    return DefectList(history.cases.count, tuple(defects))
