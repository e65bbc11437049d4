"""Numbers, dates and units, cell by cell and column by column."""

import pytest

from cbr import InputError
from cbr.importing.dates import parse_date
from cbr.units import in_standard_units
from tests.importing.files import rows, text, workbook


def weights(book, *cells, separator=";", **options):
    lines = [f'P{number}{separator}"{cell}"' for number, cell in enumerate(cells)]
    book.import_parts(text(f"part{separator}weight", *lines), **options)
    return [part.measures.get("weight") for part in book.parts().parts]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["13,75"], [13.75]),
        (["1,500", "2,25"], [1.5, 2.25]),
        (["1,500", "2.25"], [1500, 2.25]),
        (["1.500", "1.234,5"], [1500, 1234.5]),
        (["1\xa0234,5", "1'234"], [1234.5, 1234]),
        (["12,34,567"], [1234567]),
        (["0,500"], [0.5]),
        (["5-", "(5)", "−5", "+5", " 5 "], [-5, -5, -5, 5, 5]),
        (["1.5E-3", "１２"], [0.0015, 12]),
        (["7 g", "2kg", "1 lb"], [0.007, 2, 0.45359237]),
        (["1", "n/a", "-", "", "#REF!"], [1, None, None, None, None]),
    ],
)
def test_numbers_as_people_write_them(book, cells, values):
    assert weights(book, *cells) == values


@pytest.mark.parametrize(("cell", "separator"), [("1,500", ","), ("1,500", ";"), ("1.500", ";"), ("1.500", "\t")])
def test_a_column_that_reads_two_ways_asks_for_the_option(book, cell, separator):
    with pytest.raises(InputError, match=r"column 'weight'.*`decimal`"):
        weights(book, cell, "20", separator=separator)
    as_decimal, as_thousands = ("comma", "point") if "," in cell else ("point", "comma")
    assert weights(book, cell, separator=separator, decimal=as_decimal) == [1.5]
    assert weights(book, cell, separator=separator, decimal=as_thousands) == [1500]


def test_another_column_settles_the_decimal_mark(book):
    book.import_parts(text("part;weight;length", "A;1.500;20,5"))
    assert book.part("A").measures == {"weight": 1500, "length": 20.5}


@pytest.mark.parametrize("cell", ["NaN", "inf", "1e999", "about 3", "1,5", "1.2.3", "3 mm", "--3"])
def test_a_bad_number_names_its_cell(book, cell):
    with pytest.raises(InputError, match="row 4, column 'weight'"):
        weights(book, "1.25", "2.25", cell, "4")
    assert not book.path.exists()


def test_a_bare_number_among_grams_is_refused(book):
    with pytest.raises(InputError, match=r"row 3.*has no unit"):
        weights(book, "7 g", "8")


def test_a_workbook_s_own_numbers_are_not_read_again(book):
    book.import_parts(workbook(parts=[["part", "weight"], [7, 1.234], [8, "2,5"]]))
    assert [(part.part, part.measures["weight"]) for part in book.parts().parts] == [("7", 1.234), ("8", 2.5)]


@pytest.mark.parametrize(
    "spelling", ["MAR24", "Mar-24", "2024-03", "03/2024", "March 2024", "202403", "2024M03", "Mrz 24", "45352"]
)
def test_spellings_of_one_month(book, spelling):
    book.import_demand(text(f"part,{spelling}", "A,5"))
    assert rows(book, "demand") == ["A,2024-03,5"]


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-03-25", "25/03/2024", "3/25/24", "25.03.2024", "25 Mar 2024", "March 25th, 2024", "25-Mar-24"),
        *("20240325", "45376", "2024/03/25 08:15", "2024-03-25T23:30:00+05:30", "3/25/2024 1:05 PM"),
    ],
)
def test_spellings_of_one_day(spelling):
    assert {period.start.isoformat() for period in parse_date(spelling).values()} == {"2024-03-25"}


@pytest.mark.parametrize("spelling", ["2024-02-30", "2024", "Q1 2024", "13/13/2024", "2024-W54", "soon"])
def test_what_is_no_date(spelling):
    assert parse_date(spelling) == {}


def test_one_date_settles_its_column_and_none_asks_for_the_option(book):
    def dates(*cells, **options):
        book.import_episodes(
            text("part,date,defect", *(f"A,{cell},crack" for cell in cells)), create_parts=True, **options
        )
        return {episode.date for episode in book.episodes().episodes}

    with pytest.raises(InputError, match=r"column 'date': '03/04/2026'.*`date_order`: dmy or mdy"):
        dates("03/04/2026", "05/05/2026")
    with pytest.raises(InputError, match=r"row 4.*'04/15/2026' is not a date \(day first\)"):
        dates("13/04/2026", "14/04/2026", "04/15/2026")
    assert dates("03/04/2026", "25/04/2026") == {"2026-04-03", "2026-04-25"}
    assert "2026-03-04" in dates("03/04/2026", date_order="mdy")


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({"weight_g": 7, "length_(in)": 2, "wall_mm": 3}, {"weight": 0.007, "length": 50.8, "wall": 3}),
        ({"weight_(stone)": 1}, {"weight": 6.35029318}),
        ({"force_g": 7, "plug_in": 1, "length_t": 2, "weight_(net)": 3, "diameter_in": 4}, None),
        ({"weight": 1, "weight_g": 7, "mass": 2}, None),
        ({"net_weight_(g)": 500, "gross_weight": 1}, {"weight": 0.5, "gross_weight": 1}),
    ],
)
def test_units_in_names(given, stored):
    assert in_standard_units(given) == (stored or given)


def test_a_question_may_use_the_name_of_the_column(book):
    book.import_parts(text("part,weight_g", "light,500", "heavy,500000"))
    assert book.similar(measures={"weight_g": 500}).matches[0].part == "light"


def test_units_in_a_column_a_row_or_an_option(book):
    book.import_parts(text("part,Net weight,Weight unit,Length,Base unit", "A,2,KG,5,PC", "B,500,G,6,PC"))
    assert [part.measures["weight"] for part in book.parts().parts] == [2, 0.5]
    book.import_parts(text("part,weight,length,depth", ",g,cm,", "C,500,2,3"), units={"depth": "inch"})
    assert book.part("C").measures == {"weight": 0.5, "length": 20, "depth": 76.2}
