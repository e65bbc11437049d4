"""The roles and shapes of a parts table."""

import numpy as np
import pandas as pd
import pytest

from cbr import InputError
from cbr.importing.results import Upload
from tests.importing.files import counts, roles, rows, text


def test_ids_are_text(book):
    book.import_parts(text("part,weight", "NA,", "000388907,1", "388907,2"))
    assert [part.part for part in book.parts().parts] == ["000388907", "388907", "NA"]


@pytest.mark.parametrize("header", ["Part No.", "Item", "SKU", "Item Ref no", "itemCode", "Material", "mould_no", "ID"])
def test_names_of_the_id(book, header):
    assert roles(book.import_parts(text(f"weight,{header}", "1,A")))[header] == "part"


def test_material_is_the_id_only_where_nothing_else_is(book):
    assert roles(book.import_parts(text("Material,SKU", "GJS,A"))) == {"Material": "feature", "SKU": "part"}
    assert roles(book.import_parts(text("Material,Drawing No", "GJS,B", "GJS,C")))["Drawing No"] == "part"


@pytest.mark.parametrize(
    ("lines", "features"),
    [
        (["part,features", 'A,"-;1;na;hole, blind"'], {"-", "1", "na", "hole, blind"}),
        (["part,features", 'A,"boss, thread 1,5"'], {"boss", "thread 1,5"}),
        (["part,feature", "A,boss", "B,slot", "A,rib"], {"boss", "rib"}),
        (["part,spec1,spec2,spec3", "A,S1,S2,NA", "B,S2,NA,NA"], {"spec: S1", "spec: S2"}),
        (["part,end 1,end 2", "A,flare,flare", "B,bead,flare"], {"end 1: flare", "end 2: flare"}),
        (["part,Boss,Rib,Slot", "A,Yes,x,no", "B,No,,yes"], {"boss", "rib"}),
        (["part,boss,rib", "A,1,0", "B,0,1"], {"boss"}),
        (["part,category", "A,pumps", "A,valves"], {"category: pumps", "category: valves"}),
        (["part,NCM,material", "A,8708.29,1045"], {"ncm: 8708.29", "material: 1045"}),
    ],
)
def test_shapes_of_features(book, lines, features):
    book.import_parts(text(*lines))
    assert set(book.part("A").features) == features


def test_what_is_kept_but_is_no_feature(book):
    lines = [f"P{n},0{n % 9 + 1}/03/2024,https://x.test/{n % 2},see the old drawing,D-{n},n/a" for n in range(30)]
    report = book.import_parts(text("part,created,sheet,remarks,legacy,spare", *lines))
    assert list(roles(report).values()) == ["part", *["attribute"] * 4, "ignored"]
    assert book.part("P1").features == ()
    assert book.part("P1").attributes["legacy"] == "D-1"


def test_a_stray_word_does_not_turn_a_measure_into_features(book):
    assert roles(book.import_parts(text("part,bends", "A,3", "B,n/a", "C,4")))["bends"] == "measure"
    with pytest.raises(InputError, match="row 3, column 'turns': 'many' is not a number"):
        book.import_parts(text("part,turns", "A,3", "B,many", "C,4"))


def test_a_frame_s_types_are_believed(book):
    frame = pd.DataFrame(
        {"part": [1, 2], "a": [0, 1], "b": [1, 0], "grade": [3, 4], "doors": ["2", "5more"], "hs_code": 7}
    )
    assert list(roles(book.import_parts(frame)).values()) == ["part", *["measure"] * 3, "feature", "feature"]
    with pytest.raises(InputError, match="row 2, column 'a': 'inf'"):
        book.import_parts(frame.assign(a=[np.nan, np.inf]))


def test_a_new_value_replaces_its_own_column_s_and_a_blank_keeps(book):
    book.import_parts(text("part,features,material,weight", "A,boss,GJL,1", "B,rib,GJL,2"))
    report = book.import_parts(text("PART,Material,Weight", "A,GJS,", "B,,2"))
    assert counts(report) == (0, 1, 1, 0)
    assert rows(book, "parts") == ["A,-,,,boss,GJS,1", "B,-,,,rib,GJL,2"]


def test_one_id_with_two_weights_is_refused(book):
    file = text("part,weight", "A,1", "B,5", "A,2", "B,5")
    with pytest.raises(InputError, match=r"row 2, column 'weight': part 'A' has 1.0 here but 2.0 in row 4"):
        book.import_parts(file)
    assert counts(book.import_parts(file, skip_bad_rows=True)) == (1, 0, 0, 2)


def test_files_are_joined_on_the_id(book):
    sizes, prices = text("part,rev,weight", "A,B,2", "A,,1"), text("Item;Price (EUR);features", "A;9,5;boss", "C;1;rib")
    report = book.import_parts([Upload("sizes.csv", sizes), Upload("prices.csv", prices)])
    assert {column.file for column in report.columns} == {"sizes.csv", "prices.csv"}
    assert rows(book, "parts") == ["A,-,,,,1", "A,B,,,boss,2", "C,-,,,rib,"]
    assert rows(book, "prices") == ["A,9.5,,,,EUR,1", "C,1,,,,EUR,1"]


def test_a_chosen_role_is_remembered_unless_the_run_is_dry(book):
    file = text("Teil-Kz,Masse (g),Kz", "A,500,7")
    chosen = {"teil kz": "part", "Masse (g)": "weight", "kz": "feature"}
    book.import_parts(text("part", "Z"))
    book.import_parts(file, columns=chosen, dry_run=True)
    assert "`columns`, as NAME=part" in book.import_parts(file, dry_run=True).refusal
    book.import_parts(file, columns=chosen)
    report = book.import_parts(file.replace(b"A,", b"B,"))
    assert {column.chosen_by for column in report.columns} == {"memory"}
    assert (book.part("B").features, book.part("B").measures) == (("kz: 7",), {"weight": 0.5})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"wieght": "weight"}}, "no column 'wieght', but there is 'weight'"),
        ({"columns": {"weight": "cure"}}, "must be one of part"),
        ({"units": {"weight": "mm"}}, "mm is not a unit of mass"),
        ({"sheet": "one"}, "not a workbook"),
        ({"encoding": "none"}, "`encoding`"),
    ],
)
def test_bad_options(book, options, message):
    with pytest.raises(InputError, match=message):
        book.import_parts(text("part,weight", "A,1"), **options)


def test_refused_rows_can_be_mended_and_imported(book):
    report = book.import_parts(text("part;weight", "A;1,5", "B;2,5x", "C;3,5"), skip_bad_rows=True)
    assert [(cell.row, cell.column) for cell in report.problems] == [(3, "weight")]
    assert counts(book.import_parts(report.refused_rows.assign(weight="2,5"))) == (1, 0, 0, 0)


def test_queries_need_no_ids(book):
    assert book.read_queries(text("features,material,weight_g", "boss;rib,GJS,500")) == [
        {"label": "row 2", "features": ["boss", "rib", "material: GJS"], "measures": {"weight": 0.5}}
    ]
    new, stored = book.read_queries(text("part,features", "new,boss", "A,"))
    assert "part" not in new
    assert (stored["label"], stored["part"]) == ("A", "A")
