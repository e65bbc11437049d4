"""Episodes, prices and demand."""

import datetime

import pytest

from cbr import InputError
from tests.importing.files import counts, roles, rows, text, workbook


@pytest.fixture
def book(book):
    book.import_parts(text("part,status", "A,", "B,design"))
    return book


def test_a_scrap_log_under_its_usual_names(book):
    header = "Casting,Cast date,Reject reason,Root cause,Corrective action,Result,Qty poured,Rejects,Heat,Temp,Remarks"
    file = text(
        header, "A,25.03.2024,Blowhole,wet core,dry cores,OK,50,4,0471,1390,again", "A,26.03.2024,none,,,,40,0,,,"
    )
    assert counts(book.import_episodes(file)) == (2, 0, 0, 0)
    assert [line.split(",", 1)[1] for line in rows(book, "episodes")] == [
        "A,-,2024-03-25,Blowhole,wet core,dry cores,worked,50,4,again,1390,0471",
        "A,-,2024-03-26,,,,,40,0,,,",
    ]
    assert counts(book.import_episodes(file)) == (0, 0, 2, 0)


@pytest.mark.parametrize(
    ("typed", "outcome"),
    [("Yes", "worked"), ("Fixed.", "worked"), ("didn’t work", "failed"), ("NOK", "failed"), ("TBD", None)],
)
def test_outcomes_as_people_type_them(book, typed, outcome):
    book.import_episodes(text("part,defect,remedy,outcome", f"A,lap,pour hotter,{typed}"))
    assert book.episodes().episodes[0].outcome == outcome


def test_every_bad_cell_is_listed_and_nothing_is_stored(book):
    lines = [
        "A,,lap,partly,5,1",
        "A,,lap,,5,6",
        "X,,lap,,5,1",
        "A,C,lap,,5,1",
        ",,lap,,5,1",
        "A,,lap,,2.5,1",
        "A,,lap,,5,1",
    ]
    file = text("part,revision,defect,outcome,poured,scrapped", *lines)
    with pytest.raises(InputError, match="6 of 7 rows") as refused:
        book.import_episodes(file, filename="log.csv")
    columns = ["outcome", "scrapped", "part", "revision", "part", "poured"]
    assert list(refused.value.fields) == [f"log.csv, row {row}, column {name!r}" for row, name in enumerate(columns, 2)]
    assert book.episodes().total == 0
    assert counts(book.import_episodes(file, skip_bad_rows=True, create_parts=True)) == (3, 0, 0, 4)
    assert book.part("A").revisions == ("-", "C")


def test_a_count_column_for_each_defect(book):
    file = text("Run,Run,Defects,Defects", "Teil-Kz,poured,Cold_Shut,Crack", "A,50,2,1", "A,40,0,")
    assert roles(book.import_episodes(file))["Teil-Kz"] == "part"
    assert {(e.defect, e.poured, e.scrapped) for e in book.episodes().episodes} == {
        ("cold shut", 50, 2),
        ("crack", 50, 1),
        (None, 40, None),
    }
    ranged = book.import_episodes(file.split(b"\n", 1)[1], columns={"cold shut..crack": "defect_count"})
    assert counts(ranged) == (0, 0, 3, 0)


def test_a_handbook_has_no_parts(book):
    book.import_episodes(text("TROUBLE,PROBABLE CAUSE,REMEDY", "Misrun,cold metal,pour hotter"))
    assert [(e.part, e.cure) for e in book.episodes().episodes] == [(None, "pour hotter")]


@pytest.mark.parametrize(
    ("lines", "missing"),
    [
        (["part,poured,porosity", "A,10,1"], "NAME=defect_count"),
        (["Job,date,defect,cure", "7,2024-01-05,lap,x"], "NAME=part"),
    ],
)
def test_a_log_whose_defects_or_parts_are_not_found_is_refused(book, lines, missing):
    with pytest.raises(InputError, match=missing):
        book.import_episodes(text(*lines))


def test_a_complete_log_marks_parts_as_cast(book):
    book.import_episodes(text("part,defect"), complete=True)
    assert [part.status for part in book.parts().parts] == ["cast", "design"]


def test_prices_with_their_currencies(book):
    book.import_prices(text("Item,Vendor,Price per 100,Buyer", 'A,Acme,"$1,250.50",Kim', "A,Bolt,9.5 €,Kim"))
    assert rows(book, "prices") == ["A,1250.5,Acme,,,USD,100", "A,9.5,Bolt,,,EUR,100"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["A,-1"], "must not be negative"),
        (["X,1"], "`create_parts`"),
        (["A,1", "A,2"], "has 1.0 here but 2.0"),
        (["A,"], "no price"),
    ],
)
def test_bad_prices(book, lines, message):
    with pytest.raises(InputError, match=message):
        book.import_prices(text("part,price", *lines))


def test_wide_demand_with_blanks_and_totals(book):
    file = text("SKU,Name,Jan-24,Feb-24,Total", "X,pump,3,,3", "Y,cap,1,2,3", "Total,,4,2,6")
    assert roles(book.import_demand(file))["Total"] == "ignored"
    assert rows(book, "demand") == ["X,2024-01,3", "X,2024-02,", "Y,2024-01,1", "Y,2024-02,2"]
    book.import_demand(file, blanks_are_zero=True)
    assert "X,2024-02,0" in rows(book, "demand")


def test_months_under_their_year_or_turned_into_dates(book):
    book.import_demand(text("part,2023,2024,", ",Dec,Jan,Feb", "X,1,2,3"))
    days = [datetime.date(2023, 12, 1), datetime.date(2024, 1, 1), datetime.date(2024, 2, 1)]
    assert counts(book.import_demand(workbook(demand=[["part", *days], ["X", 1, 2, 3]]))) == (0, 0, 1, 0)
    assert rows(book, "demand") == ["X,2023-12,1", "X,2024-01,2", "X,2024-02,3"]


def test_orders_of_one_day_add_up(book):
    book.import_demand(text("Item,Order date,Qty", "X,2024-03-05,2", "X,2024-03-05,3", "X,2024-03-14,1"))
    assert rows(book, "demand") == ["X,2024-03-05,5", "X,2024-03-14,1"]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("2024-01,Fbe-24,2024-03", "'Fbe-24': stands among the periods"),
        ("2024-01,Jan-24,2024-03", "is that month too"),
        ("2024-01,2024-W07,2024-03", "mix months and weeks"),
        ("Jan,Feb,Mar", "needs a column for each period"),
    ],
)
def test_bad_periods(book, header, message):
    with pytest.raises(InputError, match=message):
        book.import_demand(text(f"part,{header}", "X,1,2,3"))
