import numpy as np
import pandas as pd
import pytest

from cbr import InputError
from tests.predict.shops import cast, stock

HOUSING = ["rib", "boss", "flange", "bore"]


def tried(book, part, features, cure, worked=0, failed=0, unverified=0, defect="blowhole", **facts):
    book.put_part(part, features)
    for outcome in ["worked"] * worked + ["failed"] * failed + [None] * unverified:
        book.record(part, defect, cure=cure, outcome=outcome, **facts)


def names(cures):
    return [cure.cure for cure in cures]


@pytest.mark.parametrize("features", [HOUSING, HOUSING[:3], None])
@pytest.mark.parametrize("proven_on", [HOUSING, [*HOUSING[:3], "lug"]])
def test_one_lucky_success_does_not_outrank_nine_of_ten(book, features, proven_on):
    tried(book, "A", HOUSING, "lucky", worked=1)
    tried(book, "B", proven_on, "proven", worked=9, failed=1, unverified=2)
    cures = book.postmortem("blowhole", features).cures

    assert [(c.cure, c.worked, c.failed, c.unverified) for c in cures] == [("proven", 9, 1, 2), ("lucky", 1, 0, 0)]


def test_a_habit_that_works_half_the_time_does_not_outrank_a_sure_cure(book):
    tried(book, "A", HOUSING, "habit", worked=20, failed=20)
    tried(book, "B", HOUSING, "sure", worked=6)

    assert names(book.postmortem("blowhole", HOUSING).cures) == ["sure", "habit"]


def test_the_similar_parts_cure_and_cause_come_first(book):
    tried(book, "A", HOUSING, "vent the core", worked=2, cause="core gas")
    tried(book, "B", ["lug", "slot", "rib"], "dry the sand", worked=5, cause="wet sand")
    answer = book.postmortem("Blowhole", HOUSING)

    assert [(cause.cause, cause.count, names(cause.cures)) for cause in answer.causes] == [
        ("core gas", 2, ["vent the core"]),
        ("wet sand", 5, ["dry the sand"]),
    ]
    assert sum(cause.share for cause in answer.causes) == pytest.approx(1)
    assert (answer.cures[0].cure, answer.cures[0].cause) == ("vent the core", "core gas")
    assert [(case.part, case.similarity) for case in answer.cases[1:3]] == [("A", 1), ("B", pytest.approx(1 / 6))]
    assert names(book.postmortem("blowhole").cures)[0] == "dry the sand"


def test_a_cure_that_failed_on_similar_parts_is_listed_as_such(book):
    tried(book, "far", ["lug"], "pour hotter", worked=12)
    tried(book, "A", HOUSING, "pour hotter", failed=3)
    tried(book, "B", HOUSING[:3], "vent", worked=1)
    answer = book.postmortem("blowhole", HOUSING)

    assert [(cure.cure, cure.failed_on_similar) for cure in answer.cures] == [("vent", False), ("pour hotter", True)]
    assert [(case.part, case.outcome) for case in answer.failed[0].episodes] == [("A", "failed")] * 3
    assert book.postmortem("blowhole", ["lug"]).failed == ()


@pytest.mark.parametrize("features", [HOUSING, None])
def test_conditions_decide_between_equal_parts(book, features):
    tried(book, "A", HOUSING, "pour hotter", worked=2, conditions={"temperature": 1350, "shift": "night"})
    tried(book, "B", HOUSING, "pour cooler", worked=2, conditions={"temperature": 1450, "shift": "early"})

    def first(**conditions):
        return book.postmortem("blowhole", features, conditions=conditions).cures[0].cure

    assert (first(Temperature=1360), first(temperature=1440)) == ("pour hotter", "pour cooler")
    assert (first(shift="Night"), first(shift="early")) == ("pour hotter", "pour cooler")
    assert book.postmortem("blowhole", conditions={"temperatur": 1}).unknown[0].nearest == ("temperature",)


def test_a_cure_for_both_defects_comes_first(book):
    tried(book, "A", HOUSING, "vent", worked=2)
    tried(book, "B", HOUSING, "thicken", worked=2, defect="misrun")
    for defect in ("blowhole", "misrun"):
        tried(book, "C", HOUSING, "pour hotter", worked=2, defect=defect)
    answer = book.postmortem(["misrun", "blowhole"], HOUSING)

    assert (answer.defects, answer.total) == (("misrun", "blowhole"), 8)
    assert (answer.cures[0].cure, answer.cures[0].defects) == ("pour hotter", ("blowhole", "misrun"))


def test_an_unknown_defect_gets_the_nearest_names(shop):
    answer = shop.postmortem("misrum", ["rib"])

    assert (answer.cures, answer.total, answer.unknown[0].nearest) == ((), 0, ("misrun",))
    assert shop.postmortem(["misrum", "shrinkage"]).defects == ("shrinkage",)
    with pytest.raises(InputError, match="name the defect"):
        shop.postmortem(" ")


def test_handbook_advice_follows_the_shops_own(book):
    book.record(None, "blowhole", cause="rusty chills", cure="clean the chills")
    assert book.postmortem("blowhole", HOUSING).cures[0].episodes[0].part is None

    tried(book, "A", HOUSING, "vent", worked=1)
    assert names(book.postmortem("blowhole", HOUSING).cures) == ["vent", "clean the chills"]


def test_the_whole_cycle(book):
    tried(book, "A", HOUSING, "vent", unverified=1)
    (new,) = cast(book, "B", HOUSING, "blowhole", cure="dry the core")
    assert "No outcome is on record" in book.postmortem("blowhole", part="B").notes[0]

    book.update_episode(new.episode, outcome="worked")
    best = book.postmortem("blowhole", part="B").cures[0]
    assert (best.cure, best.worked, best.unverified, best.episodes[0].episode) == ("dry the core", 1, 0, new.episode)

    book.update_episode(new.episode, outcome="failed")
    answer = book.postmortem("blowhole", part="B")
    assert (names(answer.cures), names(answer.failed)) == (["vent", "dry the core"], ["dry the core"])


def test_the_vote_beats_the_most_similar_part(book):
    """One feature in thirteen names the cure, so the most similar part alone is a poor guide."""
    rng = np.random.default_rng(0)
    kinds = rng.integers(12, size=500)
    designs = [[f"kind {kind}", *(f"detail {n}" for n in rng.choice(30, 12, replace=False))] for kind in kinds]
    parts = pd.DataFrame({"part": [f"P{n}" for n in range(400)], "features": map(";".join, designs[:400])})
    cures = [f"remedy {'abcdefghijkl'[kind]}" for kind in kinds]
    stock(book, parts, parts[["part"]].assign(defect="leak", cure=cures[:400]))
    ours = [book.postmortem("leak", design).cures[0].cure for design in designs[400:]]
    nearest = [cures[int(book.similar(design).matches[0].part[1:])] for design in designs[400:]]

    assert np.equal(ours, cures[400:]).mean() > 0.7 > 0.6 > np.equal(nearest, cures[400:]).mean()


def test_between_equal_cures_the_one_that_the_shop_uses_more_comes_first(book):
    for cure in ("vent", "dry the sand"):
        cast(book, cure, HOUSING, "blowhole", cure=cure)
    cast(book, "other", ["lug"], "scab", "pinhole", cure="dry the sand")

    assert [cure.cure for cure in book.postmortem("blowhole", HOUSING).cures] == ["dry the sand", "vent"]
