import numpy as np
import pandas as pd
import pytest

from cbr import InputError, LimitError, NotFoundError
from tests.predict.shops import cast, risk_of, ruled_shop, stock

THIN = ["alloy: iron", "thin wall", "boss", "rib", "slot"]
THICK = ["alloy: iron", "boss", "rib", "slot"]


def test_risks_follow_the_rules_of_the_shop(shop):
    light, heavy = shop.predict(THIN, {"weight": 4}), shop.predict(THICK, {"weight": 40})

    assert [risk.defect for risk in light.risks] == ["misrun", "dent", "shrinkage"]
    assert risk_of(light, "misrun").probability == pytest.approx(0.8, abs=0.12)
    assert risk_of(heavy, "misrun").probability < 0.1
    assert risk_of(heavy, "shrinkage").probability == pytest.approx(0.7, abs=0.2)
    assert risk_of(light, "misrun").raised_by[0].feature == "thin wall"
    assert [driver.feature for driver in risk_of(heavy, "shrinkage").raised_by] == ["high weight"]
    assert (light.precedent, light.cases, light.behind, light.notes) == (True, 400, 0, ())


def test_a_measure_that_is_left_out_counts_as_typical(shop):
    risk = risk_of(shop.predict(THICK), "shrinkage")

    assert risk.probability == pytest.approx(risk.base_rate, abs=0.1)


def test_risks_are_calibrated_on_new_parts(shop):
    parts, episodes = ruled_shop(600, seed=1)
    had = parts["part"].isin(episodes["part"][episodes["defect"] == "misrun"]).to_numpy()
    answers = [shop.predict(row.features.split(";"), {"weight": row.weight}) for row in parts.itertuples()]
    risks = np.array([risk_of(answer, "misrun").probability for answer in answers])

    for band in (risks < 0.3, risks >= 0.3):
        assert risks[band].mean() == pytest.approx(had[band].mean(), abs=0.07)


def test_evidence_is_what_the_similar_parts_had(shop):
    answer = shop.predict(THIN, {"weight": 4})
    risk = risk_of(answer, "misrun")
    struck = [part.part for part in answer.similar if shop.episodes(part=part.part, defect="misrun").total]

    assert [part.part for part in answer.similar] == [m.part for m in shop.similar(THIN, {"weight": 4}, 20).matches]
    assert risk.evidence.text == f"{len(struck)} of the 20 most similar cast parts"
    assert risk.evidence.low < len(struck) / 20 < risk.evidence.high
    assert [case.part for case in risk.evidence.episodes] == struck[:10]
    assert all(shop.episode(case.episode).defect == "misrun" for case in risk.evidence.episodes)
    assert risk.base_rate == shop.episodes(defect="misrun").total / 400
    assert (risk.scrap.poured, risk.scrap.rate, risk.scrap.among) == (100 * len(struck), 0.2, "similar")
    assert "pour hotter" in [cure.cure for cure in risk.cures]


def test_the_interval_is_wilsons(book):
    for number in range(10):
        cast(book, f"P{number}", ["rib"], *["scab"] * (number < 4))
    evidence = book.predict(["rib"]).risks[0].evidence

    assert (evidence.had, evidence.of) == (4, 10)
    assert (evidence.low, evidence.high) == pytest.approx((0.194, 0.648), abs=0.001)


@pytest.mark.parametrize(
    ("features", "measures"),
    [(["impeller", "vane"], None), (["impeller", "vane", "hub", "boss"], {"weight": 4}), (THICK, {"weight": 1e6})],
)
def test_a_design_unlike_any_is_told_so_and_is_never_safe(shop, features, measures):
    answer = shop.predict(features, measures)

    assert not answer.precedent
    assert "No precedent" in answer.notes[0]
    assert all(risk.probability >= risk.base_rate for risk in answer.risks)


def test_unknown_names_get_the_nearest_known(shop):
    answer = shop.predict([*THICK, "thin wal"], {"wieght": 3})

    assert [(word.kind, word.nearest) for word in answer.unknown] == [
        ("feature", ("thin wall",)),
        ("measure", ("weight",)),
    ]


def test_five_cases_give_a_cautious_vote(book):
    cast(book, "1", ["thin wall", "rib"], "misrun")
    cast(book, "2", ["thin wall", "boss"], "misrun")
    for part, features in {"3": ["flange"], "4": ["flange", "lug"], "5": ["lug"]}.items():
        cast(book, part, features)
    thin, plain = book.predict(["thin wall"]), book.predict(["flange"])

    assert 0 < plain.risks[0].probability < plain.risks[0].base_rate == 0.4 < thin.risks[0].probability < 0.9
    assert thin.risks[0].evidence.text == "2 of the 2 most similar cast parts"
    assert "too short" in thin.notes[0]


def test_without_defects_or_without_cast_parts_it_says_so(book):
    book.put_part("D", ["rib"], status="design")
    assert "No cast part is on record" in book.predict(["rib"], {"weight": 1}).notes[0]

    cast(book, "C", ["rib"])
    answer = book.predict(["rib"])
    assert answer.risks == ()
    assert "No defect is on record" in answer.notes[0]


@pytest.mark.parametrize("features", [["rib"], []])
def test_a_scrap_log_alone_gives_shares_among_troubled_parts(book, features):
    parts = pd.DataFrame({"part": [f"P{n}" for n in range(30)], "features": ";".join(features)})
    answer = stock(book, parts, parts[["part"]].assign(defect="scab")).predict(["rib"])

    assert answer.risks[0].base_rate == 1
    assert answer.risks[0].probability > 0.9
    assert any("among parts that had a defect" in note for note in answer.notes)


def test_parts_that_were_never_cast_are_evidence_of_nothing(shop):
    before = shop.predict(THIN)
    shop.import_parts(pd.DataFrame({"part": [f"ERP{n}" for n in range(2500)], "features": ";".join(THIN)}))

    assert shop.predict(THIN) == before


def test_defects_too_many_to_learn_are_not_blamed_on_chance_neighbours(book):
    parts, _ = ruled_shop(600)
    names = [f"defect {number}" for number in np.random.default_rng(0).permutation(3000) % 600]
    stock(book, parts, pd.DataFrame({"part": np.repeat(parts["part"], 5), "defect": names}))
    risks = book.predict(THIN, {"weight": 4}).risks

    assert len(risks) == 600
    assert risks[0].probability < 4 * risks[0].base_rate


def test_old_defects_stay_with_the_old_revision(book):
    cast(book, "P", ["sharp corner", "rib"], "hot tear")
    book.put_part("P", ["fillet", "boss"], revision="B", status="cast")

    assert book.predict(["sharp corner", "rib"]).risks[0].evidence.had == 1
    assert book.predict(["fillet", "boss"]).risks[0].evidence.had == 0


def test_a_stored_part_is_not_its_own_evidence(shop):
    answer = shop.predict(part="P0003")

    assert "P0003" not in [part.part for part in answer.similar]
    assert answer.notes[0].startswith("P0003 has itself been cast")


def test_a_cure_that_failed_on_the_similar_parts_is_not_offered(book):
    cast(book, "far", ["lug"], "scab", "scab", "scab", cure="coat", outcome="worked")
    cast(book, "near", ["rib"], "scab", cure="coat", outcome="failed")
    book.record("near", "scab", cure="ram softer", outcome="worked")

    assert [cure.cure for cure in book.predict(["rib"]).risks[0].cures] == ["ram softer"]


def test_cures_come_in_the_postmortems_order_without_those_that_mostly_failed(book):
    housing = ["rib", "boss", "bore"]
    cast(book, "twin", housing, "blowhole", cure="pour hotter", outcome="worked")
    for number in range(8):
        cast(book, f"A{number}", ["rib", "boss", "lug"], "blowhole", cure="vent", outcome="worked")
        cast(book, f"B{number}", ["lug", "slot"], "blowhole", "blowhole", cure="dry the sand", outcome="worked")
        book.record(f"B{number}", "blowhole", cure="pour hotter", outcome="failed")
    offered = [cure.cure for cure in book.predict(housing).risks[0].cures]

    assert offered == ["vent", "dry the sand"]
    assert offered == [cure.cure for cure in book.postmortem("blowhole", housing).cures if cure.advisable]


def test_an_unverified_cure_stands_in_until_one_has_worked(book):
    (tried,) = cast(book, "A", ["rib"], "scab", cure="coat")
    book.record(defect="scab", cure="add wood flour")

    def offered():
        return [cure.cure for cure in book.predict(["rib"]).risks[0].cures]

    assert offered() == ["coat", "add wood flour"]
    book.update_episode(tried.episode, outcome="failed")
    assert offered() == ["add wood flour"]
    book.update_episode(tried.episode, outcome="worked")
    assert offered() == ["coat"]


def test_the_order_of_the_files_changes_no_risk(shop, tmp_path):
    with type(shop)(tmp_path / "other.db") as other:
        stock(other, *(table[::-1] for table in ruled_shop()))
        ours, theirs = ([(r.defect, r.probability) for r in b.predict(THIN).risks] for b in (shop, other))

    assert dict(ours) == pytest.approx(dict(theirs))


def test_a_batch_answers_as_single_questions_do(shop):
    batch = shop.predict_batch([{"features": THIN, "label": "new"}, {"part": "P0001"}], limit=2)

    assert [each.label for each in batch.answers] == ["new", "P0001"]
    assert batch.answers[0].answer == shop.predict(THIN, limit=2)
    assert batch.table()[["query", "defect"]].to_numpy().tolist()[0] == ["new", "misrun"]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({}, InputError),
        ({"measures": {"weight": float("nan")}}, InputError),
        ({"part": "nobody"}, NotFoundError),
        ({"features": THIN, "limit": 0}, InputError),
        ({"features": THIN, "limit": 10**6}, LimitError),
    ],
)
def test_bad_questions_are_refused(shop, arguments, error):
    with pytest.raises(error):
        shop.predict(**arguments)


def test_a_question_creates_no_file(book):
    with pytest.raises(NotFoundError, match="no castbook"):
        book.predict(["rib"])
    assert not book.path.exists()


def test_a_design_given_by_one_of_its_many_features_is_not_called_unheard_of(book):
    book.put_part("A", ["rib", "boss", "slot", "step", "pocket"])
    book.record("A", "misrun", cure="pour hotter")
    for features, brief in ((["rib"], True), (["rib", "impeller"], False)):
        answers = book.similar(features), book.predict(features), book.postmortem("misrun", features)
        assert [any("too briefly described" in note for note in each.notes) for each in answers] == [brief] * 3
        assert not book.predict(features).precedent
