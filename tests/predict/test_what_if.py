import pytest

from cbr import InputError
from tests.predict.shops import cast, risk_of

THIN = ["alloy: iron", "thin wall", "boss", "rib", "slot"]


def test_a_shift_is_the_difference_of_two_predictions(shop):
    answer = shop.what_if(THIN, {"weight": 4}, remove=["Thin Wall"], add=["lug"], resize={"weight": 40})
    before = shop.predict(THIN, {"weight": 4})
    after = shop.predict(["alloy: iron", "boss", "rib", "slot", "lug"], {"weight": 40})

    assert (answer.added, answer.removed) == (("lug",), ("thin wall",))
    for shift in answer.shifts:
        assert shift.before == risk_of(before, shift.defect).probability
        assert shift.after == risk_of(after, shift.defect).probability
    assert {shift.defect: shift.change > 0 for shift in answer.shifts[:2]} == {"misrun": False, "shrinkage": True}
    assert "associations" in answer.notes[0]


def test_one_alloy_takes_the_place_of_another(shop):
    assert shop.what_if(THIN, add=["alloy: steel"]).removed == ("alloy: iron",)

    shop.put_part("both", ["alloy: iron", "alloy: steel"], status="cast")
    assert shop.what_if(THIN, add=["alloy: steel"]).removed == ()


def test_suggestions_come_from_sound_parts(shop):
    suggestions = shop.what_if(THIN, {"weight": 4}).suggestions

    assert (suggestions[0].add, suggestions[0].remove) == (None, "thin wall")
    assert suggestions[0].text.startswith("Designs without thin wall tend to have less misrun")
    for part in suggestions[0].parts:
        assert part.defects == ()
        assert "thin wall" not in shop.part(part.part).features
    assert not any(each.remove == "alloy: iron" and not each.add for each in suggestions)


def test_a_feature_that_was_never_cast_is_not_called_harmless(shop):
    answer = shop.what_if(THIN, add=["long core"])

    assert answer.unknown[0].name == "long core"
    assert "does not show that it is safe" in answer.notes[-1]


@pytest.mark.parametrize("new", ["vane", "alloy: bronze"])
def test_a_feature_that_was_never_cast_lowers_no_risk(book, new):
    for number in range(6):
        cast(book, f"P{number}", ["rib", "alloy: steel" if number < 2 else "alloy: iron"], *["hot tear"] * (number < 2))

    assert book.what_if(["rib", "alloy: steel"], add=["alloy: iron"]).shifts[0].change < 0
    assert book.what_if(["rib", "alloy: steel"], add=[new]).shifts[0].change >= 0


def test_a_suggestion_says_what_it_costs(book):
    for number in range(5):
        cast(book, f"S{number}", ["rib", "alloy: steel"], "hot tear")
        cast(book, f"I{number}", ["rib", "alloy: iron"], *["slag"] * (number < 2))
    text = book.what_if(["rib", "alloy: steel"]).suggestions[0].text

    assert "less hot tear" in text and "but more slag" in text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"remove": ["thin wal"]}, "is it 'thin wall'"),
        ({"remove": ["rib"], "add": ["RIB"]}, "also to be added"),
        ({"remove": THIN}, "leaves nothing"),
    ],
)
def test_changes_that_make_no_sense_are_refused(shop, changes, message):
    with pytest.raises(InputError, match=message):
        shop.what_if(THIN, **changes)
