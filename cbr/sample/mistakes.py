"""Mistakes planted in the sample, for the anomaly lists to find."""

from dataclasses import replace
from random import Random

from cbr.sample.castings import Casting
from cbr.sample.results import Mistake

# The measure that is made wrong, the factor, and what happened.
_SLIPS = (
    ("weight", 1000, "grams entered as kilograms"),
    ("weight", 1000, "grams entered as kilograms"),
    ("weight", 12, "the weight of a box of twelve"),
    ("weight", 0.1, "a slipped decimal point"),
    ("weight", 0, "a zero as a placeholder"),
    ("length", 10, "a digit too many"),
    ("width", 0.1, "centimetres entered as millimetres"),
    ("height", 0, "a zero as a placeholder"),
)
_MARKUPS = (1.8, 1.9, 2.0, 2.2, 2.4, 2.6, 3.0, 3.5)
_WRONG_CLASSES = ("7326.90.90", "8708.99.90")
_DUPLICATES = 5


def plant_mistakes(castings: list[Casting], chance: Random) -> tuple[Mistake, ...]:
    """Spoil a few castings in place, each in one way, and add the duplicates to the list."""
    plain = [each for each in castings if each.status == "cast" and len(each.revisions) == 1]
    chance.shuffle(plain)
    mistakes = []
    for markup in _MARKUPS:
        casting = plain.pop()
        casting.markup = markup
        mistakes.append(Mistake("price", casting.part, "price", f"{markup:g} times a fair price"))
    for measure, factor, story in _SLIPS:
        casting = plain.pop()
        casting.measures[measure] = round(casting.measures[measure] * factor, 4)
        mistakes.append(Mistake("record", casting.part, measure, story))
    for ncm in _WRONG_CLASSES:
        plain.remove(casting := next(each for each in plain if each.ncm[:2] != ncm[:2]))
        casting.ncm = ncm
        mistakes.append(Mistake("record", casting.part, "ncm", "classed unlike the rest of its kind"))
    for number in range(1, _DUPLICATES + 1):
        twin = plain.pop()
        part = f"{twin.product.code}-90{number:02}"
        castings.append(replace(twin, part=part, status=None, markup=1.25))
        mistakes.append(Mistake("duplicate", part, "part", "the same casting under a second id", twin.part))
    return tuple(mistakes)
