"""Files in the words and habits of German, Brazilian, British and American plants."""

import pytest

from cbr import InputError
from cbr.units import in_standard_units
from tests.importing.files import roles, rows, text, workbook


def test_an_unconverted_sap_list(book):
    file = text(
        "02.01.2026        Dynamische Listenausgabe        1",
        "-" * 60,
        "|Material|Materialkurztext|Nettogewicht|Eh.|Länge  |Warengruppe|Standardpreis|Währg|pro|",
        "|" + "-" * 58 + "|",
        "|00100234|Gehäuse         |    850,000 |G  |  320,0|101        |    1.234,50 |EUR  |100|",
        "|00100235|Bett            |      1,250 |TO |1.120,5|102        |      234,50 |EUR  |1  |",
        "|*       |                |            |   |       |           |    1.469,00 |EUR  |   |",
        "-" * 60,
        encoding="cp1252",
    )
    book.import_parts(file)
    assert rows(book, "parts") == ["00100234,-,Gehäuse,,,101,320,0.85", "00100235,-,Bett,,,102,1120.5,1250"]
    assert rows(book, "prices") == ["00100234,1234.5,,,,EUR,100", "00100235,234.5,,,,EUR,1"]


def test_a_brazilian_extract(book):
    header = "Código;Descrição;Material;Peso líquido (g);Altura (cm);Preço unitário"
    book.import_parts(text(header, "0123;Tampa;FC-250;12,5;3;R$ 1.045,20", "Total geral;;;12,5;;R$ 1.045,20"))
    assert rows(book, "parts") == ["0123,-,Tampa,,,FC-250,30,0.0125"]
    assert rows(book, "prices") == ["0123,1045.2,,,,BRL,1"]


def test_units_are_known_by_their_place_and_a_zero_needs_none(book):
    book.import_parts(text("part,weight,GEWEI,length,size", "A,500,G,5,M", "B,2,KG,6,M", "C,0,,7,M"))
    assert [(p.measures["weight"], p.measures["length"]) for p in book.parts().parts] == [(0.5, 5), (2, 6), (0, 7)]


def test_the_unit_of_an_upper_header_holds_for_the_columns_below(book):
    table = [["Part", "Dimensions (in)", "", "", "Weight (lb)"], ["", "L", "W", "H", "Net", "Gross"]]
    book.import_parts(workbook(["B1:D1", "E1:F1"], parts=[*table, ["A", 1, 2, 10, 100, 1000]]))
    expected = {"length": 25.4, "width": 50.8, "height": 254, "weight": 45.359237, "weight_gross": 453.59237}
    assert expected.items() <= book.part("A").measures.items()


def test_fractions_of_an_inch(book):
    book.import_parts(text("part\tLength (in)\twall", 'A\t3 1/2\t1/4"', "B\t2\t1-1/4 in"))
    assert [(p.measures["length"], p.measures["wall"]) for p in book.parts().parts] == [(88.9, 6.35), (50.8, 31.75)]


def test_a_word_that_looks_like_a_unit():
    assert in_standard_units({"weight_to": 5, "w": 3}) == {"weight_to": 5, "w": 3}


@pytest.mark.parametrize(
    "lines",
    [
        ["Datum;Teilenummer;Fehlerart;Maßnahme;Wirksam;Gegossen;Ausschuss;T", "3. Mär 2024;A;x;y;nicht behoben"],
        ["Data;Peça;Defeito;Ação corretiva;Resultado;Qtd produzida;Refugo;T", "3 de março de 2024;A;x;y;Não resolveu"],
        ["Date;Part;Fault;Action taken;Did it work?;Qty cast;Qty scrap;T", "3rd of March 2024;A;x;y;No - no change"],
    ],
)
def test_a_scrap_log_whose_counts_settle_the_decimal_mark(book, lines):
    book.import_episodes(text(lines[0], lines[1] + ";1.200;35;1.420"), create_parts=True)
    assert rows(book, "episodes")[0].split(",", 1)[1] == "A,-,2024-03-03,x,,y,failed,1200,35,,1420"


def test_an_outcome_that_says_two_things_is_refused(book):
    with pytest.raises(InputError, match="neither worked nor failed"):
        book.import_episodes(text("part;defect;cure;outcome", "A;x;y;Yes - recurred"), create_parts=True)


def test_a_price_by_the_hundred_or_by_weight_is_not_that_of_a_piece(book):
    file = text("Item,Vendor,Vendor Name,UOM,Unit Price", "A,7,Acme,EA,4.5", "B,7,Acme,C,450", "C,7,Acme,LB,2")
    report = book.import_prices(file, create_parts=True, skip_bad_rows=True)
    assert rows(book, "prices") == ["A,4.5,Acme,,,,1", "B,450,Acme,,,,100"]
    assert [(cell.row, cell.column) for cell in report.problems] == [(4, "UOM")]


def test_ids_that_have_lost_their_zeros_are_pointed_out(book):
    book.import_parts(text("part", "00123"))
    with pytest.raises(InputError, match="there is no part '123', but '00123'"):
        book.import_prices(text("part,price", "123,5"))
    assert any("'00123'" in note for note in book.import_demand(text("part,2024-01", "123,5")).notes)


@pytest.mark.parametrize(
    "lines",
    [
        ["Part,Year,Month,Qty", "X,2023,12,1", "X,2024,01,2", "X,2024,2,3"],
        ["Material;Jahr;Monat;Menge", "X;2023;Dezember;1", "X;2024;Januar;2", "X;2024;Februar;3"],
        ["Código;Mês;Ano;Qtde", "X;dez;2023;1", "X;jan;2024;2", "X;fev;2024;3"],
        ["Part,Year,Month,Qty", "X,2023,2023-12,1", "X,2024,2024-01,2", "X,2024,2024-02,3"],
        ["Part,Year,Month,Order date,Qty", "X,2023,12,2023-12-01,1", "X,2024,1,2024-01-01,2", "X,2024,2,2024-02-01,3"],
        ["Material;M 12.2023;M 01.2024;M 02.2024", "X;1;2;3"],
        ["Row Labels,Dec-23,Jan-24,Feb-24,Grand Total", "X,1,2,3,6", "Grand Total,1,2,3,6"],
    ],
)
def test_ways_to_name_months(book, lines):
    book.import_demand(text(*lines))
    assert rows(book, "demand") == ["X,2023-12,1", "X,2024-01,2", "X,2024-02,3"]


def test_a_row_for_each_part_and_year(book):
    months = "Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec"
    lines = [f"X,{year}," + ",".join(str(year % 100 * 100 + month) for month in range(1, 13)) for year in (2024, 2023)]
    report = book.import_demand(text(f"part,Year,{months}", *lines))
    assert roles(report)["Year"] == "year"
    assert rows(book, "demand") == [f"X,20{y}-{m:02},{y}{m:02}" for y in (23, 24) for m in range(1, 13)]


def test_a_year_beside_its_weeks(book):
    lines = ["X,2020,53,1", "X,2021,1,2", "X,2021,53,3", "X,soon,2,4"]
    report = book.import_demand(text("part,year,week,qty", *lines), skip_bad_rows=True)
    assert rows(book, "demand") == ["X,2020-W53,1", "X,2021-W01,2"]
    assert [(cell.row, cell.column) for cell in report.problems] == [(4, "week"), (5, "week")]


@pytest.mark.parametrize("weeks", [("202401", "202402"), ("01.2024", "02.2024"), ("2024/1", "2024/2")])
def test_a_column_of_weeks_does_not_hold_months(book, weeks):
    book.import_demand(text("part;KW;qty", *(f"X;{week};1" for week in weeks)))
    assert rows(book, "demand") == ["X,2024-W01,1", "X,2024-W02,1"]


def test_a_date_in_three_columns(book):
    book.import_episodes(text("part,Day,Month,Year,defect", "A,4,Mar,2024,lap", "A,,,,lap"), create_parts=True)
    assert {episode.date and str(episode.date) for episode in book.episodes().episodes} == {"2024-03-04", None}


@pytest.mark.parametrize("header", ["Price per 1,000", "Preis je 1000 Stück", "Preis (€/1.000 St.)"])
def test_a_price_per_thousand(book, header):
    book.import_prices(text(f"part;{header}", "A;450"), create_parts=True)
    assert book.export("prices")[["price", "per"]].values.tolist() == [[450, 1000]]


def test_scrap_by_weight_is_no_count_of_pieces(book):
    report = book.import_episodes(text("part,defect,Poured (kg),Scrap (kg)", "A,lap,100,4"), create_parts=True)
    assert roles(report)["Scrap (kg)"] == roles(report)["Poured (kg)"] == "measure"


@pytest.mark.parametrize(
    ("table", "lines", "message"),
    [
        ("demand", ["part,01-Jan,08-Jan,15-Jan", "X,1,2,3"], "days without a year"),
        ("demand", ["part,date,qty", "X,Jan-01,1", "X,Jan-08,1", "X,Jan-15,1"], "days without a year"),
        ("demand", ["part,month,qty", "X,2024.09,1", "X,2024.1,1"], "'2024.1' is not a date"),
        ("demand", ["part,Key figure,Jan-24", "X,Actual,1", "X,Forecast,2"], "marks rows as 'Forecast'"),
        ("prices", ["part,Preis (€ je kg)", "X,4"], "NAME=price"),
        ("prices", ["part,Price (pence)", "X,450"], "NAME=price"),
        ("prices", ["part,Cost ($000)", "X,4"], "NAME=price"),
    ],
)
def test_what_would_be_misread_is_refused(book, table, lines, message):
    with pytest.raises(InputError, match=message):
        book.import_table(table, text(*lines))


def test_a_table_drawn_inside_a_cell_is_only_text(book):
    book.import_parts(text("part,name", 'A,"see', "|---|", '|x|"'))
    assert book.part("A").name == "see\n|---|\n|x|"
