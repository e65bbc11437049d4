"""A second import loses nothing and doubles nothing."""

import pandas as pd
import pytest

from cbr import ConflictError, InputError
from tests.history.logs import RUN, counts, long_log, table


@pytest.mark.parametrize("other", [{"heat": "H5002"}, {"heat": "H5002", "poured": 60, "scrapped": 2}, {"poured": 60}])
def test_another_heat_or_count_is_another_episode(two_parts, other):
    two_parts.import_episodes(table(RUN))
    assert counts(two_parts.import_episodes(table(RUN | other))) == (1, 0, 0)
    assert two_parts.episodes().total == 2


def test_a_row_never_takes_over_an_episode_recorded_by_hand(two_parts):
    own = two_parts.record("A", "misrun", date=RUN["date"], poured=40)
    assert counts(two_parts.import_episodes(table(RUN))) == (1, 0, 0)
    with pytest.raises(InputError, match=f"row 1 and episode {own.episode}"):
        two_parts.import_episodes(table(RUN | {"poured": 40, "heat": "H1"}))
    assert two_parts.episode(own.episode) == own


@pytest.mark.parametrize("row", [0, 7, 24])
@pytest.mark.parametrize(
    ("column", "value"),
    [("cause", "cold"), ("cure", "vent"), ("defect", "dent"), ("date", "2026-02-11"), ("scrapped", 9), ("part", "C")],
)
def test_a_corrected_row_of_a_newer_copy_corrects_its_episode(two_parts, row, column, value):
    two_parts.put_part("C")
    two_parts.import_episodes(log := long_log())
    log.loc[row, column] = value
    assert counts(two_parts.import_episodes(log.sample(frac=1, random_state=0))) == (0, 1, 24)
    stored = two_parts.export("episodes")
    assert (len(stored), stored.scrapped.sum(), stored[column][row]) == (25, log.scrapped.sum(), value)
    assert two_parts.import_episodes(log).change is None


def test_an_extract_of_the_latest_days_corrects_none_that_dropped_out(two_parts):
    days = table(*(RUN | {"date": f"2026-05-{day:02}"} for day in range(1, 21)))
    two_parts.import_episodes(days[:12])
    with pytest.raises(InputError, match="repeats"):  # one row in and one out may also be a corrected date
        two_parts.import_episodes(days[1:13])
    assert counts(two_parts.import_episodes(days[4:14])) == (2, 0, 8)


@pytest.mark.parametrize(("repeats", "expected"), [("add", [2, 7]), ("replace", [2])])
def test_where_it_cannot_be_told_it_asks(two_parts, repeats, expected):
    two_parts.import_episodes(table(RUN))
    unclear = table(RUN | {"scrapped": 2})
    (conflict,) = two_parts.import_episodes(unclear, dry_run=True).conflicts
    assert (conflict.field, conflict.stored, conflict.given, conflict.option) == ("scrapped", "7", "2", "repeats")
    two_parts.import_episodes(unclear, repeats=repeats)
    assert sorted(two_parts.export("episodes").scrapped) == expected


@pytest.mark.parametrize("ids", [{}, {"episode": "NCR-1"}])
@pytest.mark.parametrize("edit", [{"outcome": "failed"}, {"date": "2026-01-01", "defect": "scab"}, {"part": "B"}, None])
def test_an_unchanged_row_leaves_later_edits_alone(two_parts, ids, edit):
    two_parts.import_episodes(log := table(RUN | ids | {"cure": "vent", "outcome": "worked"}))
    name = two_parts.episodes().episodes[0].episode
    edited = (two_parts.update_episode(name, **edit),) if edit else two_parts.delete_episode(name) and ()
    assert counts(two_parts.import_episodes(log)) == (0, 0, 1)
    assert two_parts.episodes().episodes == edited
    two_parts.import_episodes(log, overwrite=True)
    assert [(e.part, e.date, e.outcome) for e in two_parts.episodes().episodes] == [("A", RUN["date"], "worked")]


def test_a_changed_row_changes_only_what_it_changed(two_parts):
    row = RUN | {"episode": "NCR-1", "cure": "vent", "outcome": "worked"}
    two_parts.import_episodes(table(row))
    two_parts.update_episode("NCR-1", cure="vent the core")
    two_parts.import_episodes(
        table(row | {"outcome": "pending", "defect": "OK", "scrapped": 0}).to_csv(index=False).encode()
    )
    found = two_parts.episode("NCR-1")
    assert (found.cure, found.outcome, found.defect) == ("vent the core", None, None)


@pytest.mark.parametrize(("prefer", "weight"), [("file", 7), ("castbook", 6)])
def test_where_both_changed_a_field_it_asks_once(two_parts, prefer, weight):
    two_parts.put_part("A", measures={"weight": 6})
    newer = table({"part": "A", "features": "rib;web", "weight": 7})
    with pytest.raises(InputError, match=r"part A: measures\.weight is 6 in the castbook and 7 in the file"):
        two_parts.import_parts(newer)
    assert two_parts.part("A").features == ("rib",)
    two_parts.import_parts(newer, prefer=prefer)
    assert two_parts.import_parts(newer).change is None
    assert (two_parts.part("A").measures, two_parts.part("A").features) == ({"weight": weight}, ("rib", "web"))


def test_an_unchanged_list_leaves_a_revision_a_price_and_a_deletion_alone(book):
    book.import_parts(parts := table({"part": "A", "weight": 5, "price": 10}, {"part": "B", "weight": 9, "price": 20}))
    revised = book.put_part("A", ["pocket"], {"weight": 4}, revision="B", price=11)
    book.delete_part("B")
    assert book.import_parts(parts).change is None
    assert (book.parts().parts, book.export("prices").price.tolist()) == ((revised,), [11])


def test_an_unchanged_file_does_not_undo_another_files_correction(two_parts):
    first = two_parts.export("parts")[["part", "features", "weight"]]
    two_parts.import_parts(table({"part": "A", "weight": 6}))
    assert counts(two_parts.import_parts(first)) == (0, 0, 2)
    assert counts(two_parts.import_parts(first.assign(weight=[8, 9]))) == (0, 1, 1)


def test_a_layout_keeps_its_unit_and_another_layout_asks(book):
    book.import_parts(grams := table({"part": "A", "weight": 4200}), units={"weight": "g"})
    assert counts(book.import_parts(grams)) == (0, 0, 1)
    with pytest.raises(InputError, match="had the unit g"):
        book.import_parts(grams.assign(name="Hub"))
    assert counts(book.import_parts(book.export("parts"))) == (0, 0, 1)
    assert book.part("A").measures == {"weight": 4.2}


def test_a_layout_keeps_its_decimal_mark_and_date_order(two_parts):
    two_parts.import_prices(b"part;date;price\nA;25/03/2026;1,5\n")
    two_parts.import_prices(b"price;part;date\n1,500;B;03/04/2026\n")
    assert [(quote.price, quote.date) for quote in two_parts.prices("B").prices] == [(1.5, "2026-04-03")]


def test_a_corrected_role_takes_away_what_the_wrong_one_stored(book):
    parts = table({"part": "A", "grade": 400, "weight": 2, "price": 3})
    book.import_parts(parts)
    book.import_parts(parts, columns={"grade": "feature", "price": "ignored"})
    assert (book.part("A").features, book.part("A").measures) == (("grade: 400",), {"weight": 2})
    assert book.prices("A").prices == ()
    book.import_episodes(table(RUN))
    assert counts(book.import_episodes(table(RUN), columns={"heat": "notes"})) == (0, 1, 0)
    assert [(each.notes, each.conditions) for each in book.episodes().episodes] == [("H5001", {})]


def test_a_second_undated_quote_never_replaces_the_first_unasked(two_parts):
    two_parts.put_price("A", 10, supplier="S1")
    with pytest.raises(ConflictError, match="`date` to keep both"):
        two_parts.put_price("A", 12, supplier="S1")
    two_parts.import_prices(table({"part": "B", "supplier": "S1", "price": 20}))
    with pytest.raises(InputError, match="no date"):
        two_parts.import_prices(second := table({"part": "B", "supplier": "S1", "price": 22}))
    assert two_parts.export("prices").price.tolist() == [10, 20]
    assert two_parts.import_prices(second, repeats="replace").changed == 1


@pytest.mark.parametrize(("repeats", "total"), [("add", 107), ("replace", 7)])
def test_a_second_list_for_the_same_day_is_a_question(book, repeats, total):
    order = {"part": "A", "date": "2026-05-04"}
    book.import_demand(table(order | {"quantity": 100}))
    with pytest.raises(InputError, match="2026-05-04 is 100 in the castbook and 7 in the file"):
        book.import_demand(second := table(order | {"quantity": 7}))
    for options in ({"repeats": repeats}, {"repeats": repeats}, {}):
        book.import_demand(second, **options)
        assert book.export("demand").quantity.tolist() == [total]


def test_a_newer_extract_corrects_demand_but_not_a_planners_edit(book):
    orders = table(*({"part": "A", "date": f"2026-05-{day:02}", "quantity": day} for day in range(4, 9)))
    book.import_demand(orders)
    book.put_demand("A", "2026-05-04", 40)
    book.delete_demand("A", "2026-05-05")
    book.import_demand(orders.replace({"quantity": {8: 80}}))
    assert book.export("demand").quantity.tolist() == [40, 6, 7, 80]


def test_sparse_undated_episodes_are_found_again_when_they_gain_an_outcome(two_parts):
    log = table(*({"part": "A", "defect": "misrun", "cure": "vent", f"c{n % 40}": n} for n in range(400)))
    two_parts.import_episodes(log)
    assert counts(two_parts.import_episodes(log[::-1].assign(outcome="worked", oven="north"))) == (0, 400, 0)


def test_the_preview_lists_old_and_new_values(two_parts, run, tmp_path):
    newer = pd.DataFrame({"part": ["A", "C"], "features": "rib", "weight": [5.5, 1]})
    changes = two_parts.import_parts(newer, dry_run=True).changes
    assert [(c.action, c.part, c.field, c.old, c.new) for c in changes] == [
        ("changed", "A", "measures.weight", "5", "5.5"),
        ("added", "C", "measures.weight", None, "1"),
        ("added", "C", "features", None, "rib"),
    ]
    newer.to_csv(tmp_path / "parts.csv", index=False)
    assert "measures.weight 5 5.5" in " ".join(
        run("import", "parts", tmp_path / "parts.csv", "--dry-run").output.split()
    )
    assert two_parts.history().total == 1


def test_a_deleted_revision_does_not_hold_back_its_parts_new_price(two_parts):
    two_parts.import_parts(listed := table({"part": "A", "revision": "B", "price": 10}))
    two_parts.delete_part("A", revision="B")
    two_parts.import_parts(listed.assign(price=12))
    assert (two_parts.part("A").revisions, two_parts.prices("A").prices[0].price) == (("-",), 12)
