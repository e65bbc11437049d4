"""One table in many formats and layouts, and files that are no table."""

import datetime
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from cbr import Castbook, CastbookError, InputError, LimitError, NotFoundError
from cbr.importing import delimited, limits
from cbr.importing.results import TABLES, Upload
from tests.importing.files import exported, rows, text, workbook

HEADER, BODY = (
    ["part", "features", "material", "weight"],
    [["007", "boss;rib", "Grünguß", 1.5], ["B", "rib", "GJS", 12]],
)
CLEAN = ["part,features,material,weight", "007,boss;rib,Grünguß,1.5", "B,rib,GJS,12"]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in BODY]
SAVED = {
    "clean": text(*CLEAN),
    "byte-order mark": text(*CLEAN, encoding="utf-8-sig"),
    "windows": "\r\n".join(CLEAN).encode("cp1252"),
    "old mac": "\r".join(CLEAN).encode(),
    "unicode text": text(*(line.replace(",", "\t") for line in CLEAN), encoding="utf-16"),
    "semicolons": text("part;features;material;weight", '007;"boss;rib";Grünguß;1,5', "B;rib;GJS;12"),
    "separator hint": text("sep=|", *(line.replace(",", "|") for line in CLEAN)),
    "padded": text(*(line.replace(",", " , ") for line in CLEAN)),
    "title and total": text("Castings, by weight", "Plant:,1000", "", *CLEAN, "Total,,,13.5", "", "Printed on 3 May"),
    "worded total": text(*CLEAN, "Total:,2 parts,,13.5"),
    "empty rows and columns": text(",,,,,", *(f",{line}," for line in CLEAN[:2]), "", "  ", f",{CLEAN[2]},", ",,,,,"),
    "group header": text("Item,Design,Design,Design", *CLEAN),
    "merged header": text(
        "part,features,material,Size,", ",,,length,weight", "007,boss;rib,Grünguß,,1.5", "B,rib,GJS,,12"
    ),
    "header on each page": text(*CLEAN[:2], CLEAN[0], CLEAN[2]),
    "other names": text("Part No.,TAGS,Material:,Weight (kg)", *CLEAN[1:]),
    "json": json.dumps(RECORDS).encode(),
    "json lines": text(*map(json.dumps, RECORDS)),
    "json with lists": json.dumps({"rows": [r | {"features": r["features"].split(";")} for r in RECORDS]}).encode(),
    "workbook": workbook(Notes=[["Exported today"]], List=[["Castings"], [], HEADER, *BODY]),
    "stream": Upload("parts.csv", io.BytesIO(text(*CLEAN))),
    "frame": pd.DataFrame(RECORDS),
    "indexed frame": pd.DataFrame(RECORDS).set_index("part"),
}
EXPECTED = ["007,-,,,boss;rib,Grünguß,1.5", "B,-,,,rib,GJS,12"]


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_parts(book, way):
    book.import_parts(SAVED[way])
    assert rows(book, "parts") == EXPECTED


def test_parquet(book, tmp_path):
    pytest.importorskip("pyarrow")
    pd.DataFrame(RECORDS).to_parquet(tmp_path / "parts.parquet")
    book.import_parts(tmp_path / "parts.parquet")
    assert rows(book, "parts") == EXPECTED


def test_another_script_needs_its_encoding(book):
    file = text("part,name", "A,Корпус насоса", encoding="cp1251")
    with pytest.raises(InputError, match="`encoding`"):
        book.import_parts(file)
    book.import_parts(file, encoding="cp1251")
    assert book.part("A").name == "Корпус насоса"


def test_a_workbook_with_two_tables_asks_for_the_sheet(book):
    file = workbook(May=[HEADER, BODY[0]], June=[HEADER, BODY[1]])
    with pytest.raises(InputError, match="'May', 'June'; choose one with `sheet`"):
        book.import_parts(file)
    book.import_parts(file, sheet="june")
    assert rows(book, "parts") == EXPECTED[1:]


def test_a_merged_cell_speaks_for_all_its_rows(book):
    log = [
        ["part", "date", "defect"],
        ["A", datetime.date(2024, 3, 4), "crack"],
        [None, datetime.date(2024, 3, 5), "lap"],
    ]
    book.import_episodes(workbook(["A2:A3"], log=log), create_parts=True)
    assert [(e.part, e.date) for e in book.episodes().episodes] == [("A", "2024-03-05"), ("A", "2024-03-04")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "bad.csv is empty"),
        (text("part,name", "A,x", 'B,"open', "C,z"), "quote in row 3"),
        (text("part,weight", "A,1", "B,1,5"), "row 3: has more cells than the header"),
        (text("part,weight,Weight", "A,1,2"), "column 'Weight': 'weight' is the measure weight too"),
        (text("colour,weight", "red,1"), "`columns`, as NAME=part"),
        (text("part,weight", "1.23457E+11,1"), "a spreadsheet has rounded"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        (b"<html><table>", "HTML"),
        (b'[{"part": "A",]', "not valid JSON at line 1"),
        (b'[{"part": "\\ud800"}]', "half of a character"),
        (b'{"a":' * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_message_and_leaves_nothing(book, content, message):
    with pytest.raises(InputError, match=message):
        book.import_parts(content, filename="bad.csv")
    assert not book.path.exists()


def test_a_missing_file(book, tmp_path):
    with pytest.raises(NotFoundError, match="there is no file"):
        book.import_parts(tmp_path / "none.csv")


@pytest.mark.parametrize(("limit", "most"), [("FILE_BYTES", 20), ("ROWS", 1), ("COLUMNS", 3)])
def test_limits_on_a_file(book, monkeypatch, limit, most):
    monkeypatch.setattr(limits, limit, most)
    with pytest.raises(LimitError, match=f"limit of {most}"):
        book.import_parts(SAVED["clean"])


def test_limits_on_a_cell(book):
    with pytest.raises(InputError, match=r"row 2, column 'name'.*32,000"):
        book.import_parts(text("part,name", "A," + "x" * 32_001))
    with pytest.raises(LimitError, match="a cell of more than"):
        book.import_parts(text("part,name", "A," + "x" * 200_000))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("late", ["7", "", "n/a", "1.500", "2,5", "TRUE", "inf", "nan", "#REF!", "1,2;3\t4", "\x07"])
def test_the_quick_parser_agrees_with_reading_text(tmp_path, monkeypatch, separator, late):
    """A long file's plain numbers are left to pandas, whatever turns up after the rows that were sampled."""
    rng = np.random.default_rng(0)
    lines = [[f"P{row}", str(rng.integers(2, 999)), repr(rng.random()), f"kind {row % 3}"] for row in range(12)]
    lines += [
        ["Q", late, "0.25", "kind 1"],
        ["R", "3", late, "kind 2"],
        ["007", "3", "0.5", late],
        ["8", "3", "1", "1"],
    ]
    file = text(*(separator.join(line) for line in [["part", "holes", "weight", "material"], *lines]))
    monkeypatch.setattr(delimited, "_CHUNK_CELLS", 1)

    def outcome(sample):
        monkeypatch.setattr(delimited, "SAMPLE", sample)
        with Castbook(tmp_path / f"{sample}.db") as book:
            try:
                return book.import_parts(file, skip_bad_rows=True).problems, exported(book, "parts")
            except InputError as error:
                return error.message

    assert outcome(sample=7) == outcome(sample=1_000)


HEADERS = [
    "part",
    "revision",
    "features",
    "weight_g",
    "unit",
    "price",
    "date",
    "quantity",
    "defect",
    "cure",
    "poured",
    "status",
    "spec1",
    "spec2",
    "2024-03",
    "x",
]
CELLS = [
    "",
    "A",
    "B",
    "1",
    "0",
    "-2",
    "1,5",
    "1.500",
    "n/a",
    "kg",
    "yes",
    "3/4/24",
    "2024-03",
    '"',
    "Total",
    "\t",
    "é;\x1b",
]


@settings(phases=[Phase.generate])
@given(
    st.sampled_from(TABLES),
    st.lists(st.sampled_from([*HEADERS, "", "-"]), max_size=6),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=7), max_size=5),
    st.sampled_from(",;"),
)
def test_a_preview_tells_what_the_import_does(tmp_path_factory, table, headers, body, separator):
    file = text(*(separator.join(row) for row in [["part", *headers], *body]))
    options = {"skip_bad_rows": True, "create_parts": table in ("episodes", "prices")}
    with Castbook(tmp_path_factory.mktemp("book") / "test.db") as book:
        try:
            preview = book.import_table(table, file, dry_run=True, **options)
        except CastbookError as error:
            with pytest.raises(type(error)):
                book.import_table(table, file, **options)
            return
        assert not book.path.exists()
        try:
            report = book.import_table(table, file, **options)
        except InputError as error:
            report = error.report
        apart = dict.fromkeys(("dry_run", "refused_rows", "change", "changes"))
        assert vars(report) | apart == vars(preview) | apart
        assert set(preview.changes) <= set(book.change(report.change).fields if report.change else ())
