import pytest

from cbr import InputError, NotFoundError
from tests.predict.shops import cast, risk_of


def counts(book):
    return {defect.defect: defect.parts for defect in book.defects().defects}


def test_true_synonyms_are_one_defect_in_the_users_spelling(book):
    for part, defect in enumerate(["Blow holes", "blowhole", "BLOW-HOLE", "pinhole", "misrun", "short pour", "wobble"]):
        cast(book, str(part), ["rib"], defect)

    assert counts(book) == {"Blow holes": 3, "pinhole": 1, "misrun": 1, "short pour": 1, "wobble": 1}
    assert [each.atlas_class for each in book.defects().defects] == ["B", "E", "B", "E", None]
    assert book.postmortem("blowhole").defects == ("Blow holes",)


def test_shipped_synonyms_can_be_kept_apart_and_merged_again(book):
    cast(book, "1", ["rib"], "cold shut")
    cast(book, "2", ["rib"], "cold lap")
    book.unalias("defect", "cold shut")
    assert counts(book) == {"cold shut": 1, "cold lap": 1}

    book.alias("defect", "cold shut", "cold lap")
    assert counts(book) == {"cold lap": 2}

    book.unalias("defect", "cold shut")
    assert counts(book) == {"cold shut": 1, "cold lap": 1}


def test_an_alias_is_reversible_and_rewrites_no_record(shop):
    design = ["alloy: iron", "thin wall", "boss", "rib"]
    before, episodes = shop.predict(design), shop.episodes(limit=1000)
    shop.alias("defect", "dent", "misrun")
    merged = shop.predict(design)

    assert ([risk.defect for risk in merged.risks], merged.behind) == (["misrun", "shrinkage"], 0)
    assert merged.risks[0].base_rate > risk_of(before, "misrun").base_rate
    assert shop.episodes(limit=1000) == episodes

    shop.unalias("defect", "Dent")
    assert shop.predict(design) == before
    assert shop.aliases().aliases == ()


def test_features_causes_and_cures_merge_too(book):
    cast(book, "1", ["web"], "scab", cause="damp", cure="dry it", outcome="worked")
    cast(book, "2", ["rib"], "scab", cause="wet sand", cure="dry the sand", outcome="worked")
    assert len(book.similar(["rib"]).matches) == len(book.predict(["rib"]).similar) == 1

    for alias in [("feature", "web", "rib"), ("cause", "damp", "wet sand"), ("cure", "dry it", "dry the sand")]:
        book.alias(*alias)
    assert len(book.similar(["rib"]).matches) == len(book.predict(["web"]).similar) == 2
    assert [(c.cure, c.cause, c.worked) for c in book.postmortem("scab").cures] == [("dry the sand", "wet sand", 2)]


def test_aliases_chain_but_never_in_a_circle(book):
    for defect in "abc":
        cast(book, defect, ["rib"], defect)
    book.alias("defect", "a", "b")
    book.alias("defect", "b", "c")
    assert counts(book) == {"c": 3}
    with pytest.raises(InputError, match="remove that alias first"):
        book.alias("defect", "C", "a")

    book.unalias("defect", "b")
    assert counts(book) == {"b": 2, "c": 1}


@pytest.mark.parametrize(
    "alias", [("colour", "a", "b"), ("defect", " ", "b"), ("feature", "a;b", "c"), ("cure", "Vent", "vent ")]
)
def test_bad_aliases_are_refused(shop, alias):
    with pytest.raises(InputError):
        shop.alias(*alias)
    with pytest.raises(NotFoundError):
        shop.unalias("cure", "vent")
