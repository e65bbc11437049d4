"""An export imports back unchanged, and is safe to open."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from cbr import Castbook
from cbr.exporting.files import write_table
from cbr.importing.results import TABLES
from tests.importing.files import exported, text

AWKWARD = [
    *("007", "1,500", "1.500", "8708.29", "NA", "n/a", "-", "none", "yes", "0", "Total", "#REF!", "1.23457E+11", "a b"),
    *(
        "=1+1",
        "@x",
        "'=x",
        "-a",
        "'",
        '"',
        "a,b",
        "a|b",
        "a\xa0b",
        "e\u0301",
        "2024-03-05",
        "kg",
        "<r>x</r>",
        "_x000D_",
    ),
]
NAMES = [
    "material",
    "name",
    "part",
    "status",
    "cost",
    "ncm",
    "spec1",
    "spec2",
    "tags",
    "unit",
    "id",
    "date",
    "weight",
    "mass",
]
words = st.sampled_from(AWKWARD)
names = st.sampled_from([*NAMES, "Drawing No", "x [part]", "=x", "temp (c)"])
prose = st.none() | words | st.just("two\r\nlines; and\ta tab")
numbers = st.sampled_from([0, 1, 1.5, 1.234, 1500, 0.1 + 0.2, 4.6e-5, 1e20, 45376])


def assert_round_trip(book, folder, format):
    files = {table: exported(book, table, format) for table in TABLES}
    before = {table: exported(book, table) for table in TABLES}
    with Castbook(folder / f"{format}.db") as new:
        for table, file in files.items():
            report = book.import_table(table, file)
            assert (report.added, report.changed, report.refused) == (0, 0, 0), before[table]
            new.import_table(table, file)
        for table in TABLES:
            assert exported(new, table).decode() == before[table].decode()


@settings(max_examples=15, phases=[Phase.generate])  # shrinking would take minutes
@given(st.data(), st.sampled_from(["csv", "xlsx"]))
def test_any_records_survive(tmp_path_factory, data, format):
    folder = tmp_path_factory.mktemp("books")
    with Castbook(folder / "old.db") as book:
        for part in data.draw(st.lists(words, min_size=1, max_size=3, unique=True)):
            for revision in data.draw(st.lists(st.sampled_from(["-", "A", "01"]), min_size=1, max_size=2, unique=True)):
                book.put_part(
                    part,
                    data.draw(st.lists(words, max_size=2)),
                    data.draw(st.dictionaries(names, numbers, max_size=2)),
                    revision=revision,
                    name=data.draw(prose),
                    attributes=data.draw(st.dictionaries(names, words, max_size=2)),
                )
                column, role = data.draw(names), data.draw(st.sampled_from(["feature", "features"]))
                cells = {"part [part]": part, "revision [revision]": revision, f"{column} [{role}]": data.draw(words)}
                book.import_parts(pd.DataFrame([cells]))
            conditions = data.draw(st.dictionaries(names, words | numbers, max_size=2))
            book.record(part, data.draw(prose), cure=data.draw(prose), notes=data.draw(prose), conditions=conditions)
            book.put_price(part, data.draw(numbers), supplier=data.draw(prose), currency=data.draw(st.none() | words))
        assert_round_trip(book, folder, format)


@pytest.mark.parametrize(
    "demand",
    [
        ["part,2024-01,2024-02,2024-03", "A,1,,3", "B,,2,"],
        ["part,2024-W52,2025-W01", "A,1,2.5"],
        ["part,date,quantity", "A,2024-03-05,2", "B,2024-04-09,-1"],
        ["part,date [date],quantity", "A,2024-03-01,2", "A,2024-04-01,1"],
    ],
)
@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_imported_shapes_survive_without_remembered_roles(book, tmp_path, demand, format):
    lines = [
        "part,cad,Machined,spec1,spec2,ncm,lot,Surface Finish,name [feature]",
        "A,hole;slot,yes,S1,S2,8708.20,12,fine,x",
    ]
    book.import_parts(text(*lines), columns={"cad": "features", "lot": "attribute"})
    book.put_part("B", measures={"tags": 2}, name="cap", price=2)
    book.import_demand(text(*demand))
    assert_round_trip(book, tmp_path, format)


def test_plain_records_get_plain_headers(book):
    book.import_parts(text("part,features,material,weight,price", "A,boss;rib,GJS,1.5,9"))
    assert (
        exported(book, "parts")
        == b"part,revision,name,status,features,material,weight,price\nA,-,,,boss;rib,GJS,1.5,9\n"
    )


def test_formulas_stay_text():
    table = pd.DataFrame({"=a": ["=1+1", "@x", "-2+3", "+x"], "n": [-1.5, np.inf, np.nan, 2], "all": [("a", "b")] * 4})
    as_csv, as_workbook = io.BytesIO(), io.BytesIO()
    write_table(table, as_csv, "csv")
    write_table(table, as_workbook, "xlsx")
    assert as_csv.getvalue() == b"'=a,n,all\n'=1+1,-1.5,a; b\n'@x,,a; b\n'-2+3,,a; b\n'+x,2,a; b\n"
    cells = openpyxl.load_workbook(as_workbook).active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(value, "s") for value in ["=a", *table["=a"]]]
