"""Import and export by command and over HTTP."""

import io
import json

import pytest

from tests.importing.files import text

PARTS = text("Part No.;Weight (g);Kz", "A;500;7", "B;heavy;8", "C;2,5;9")


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "erp.csv").write_bytes(PARTS)
    return tmp_path / "erp.csv"


@pytest.fixture
def upload(client):
    return lambda **query: client.post(
        "/api/v1/import", query_string=query, data={"file": (io.BytesIO(PARTS), "erp.csv")}
    )


def test_a_bad_cell_refuses_the_command(run, file, book):
    for dry in ([], ["--dry-run"]):
        assert (
            "erp.csv, row 3, column 'Weight (g)': 'heavy' is not a number"
            in run("import", "parts", file, *dry, code=1).stderr
        )
    assert not book.path.exists()


def test_skipped_rows_go_to_a_file_that_replaces_none(run, file):
    shown = run("import", "parts", file, "--skip-bad-rows", "--column", "Kz=feature").stdout
    assert "3 rows read, 1 refused. Parts: 2 added, 0 changed, 0 unchanged" in shown
    assert file.with_name("erp.refused.csv").read_text().splitlines()[1].startswith("B;heavy;8;row 3")
    run("import", "parts", file, "--skip-bad-rows")
    assert file.with_name("erp.refused-2.csv").exists()
    assert run("export", "parts").stdout.splitlines()[1:] == ["A,-,,,,7,0.5", "C,-,,,,9,0.0025"]


def test_export_to_a_workbook_and_import_from_standard_input(run, file):
    run("import", "parts", "-", input=b"part,weight\nA,1\n")
    run("export", "parts", "--output", "parts.xlsx")
    assert json.loads(run("import", "parts", "parts.xlsx", "--json").stdout)["unchanged"] == 1


def test_exporting_no_castbook_creates_none(run, book):
    assert "there is no castbook" in run("export", "parts", code=1).stderr
    assert not book.path.exists()


def test_preview_correct_and_confirm_over_http(upload, finish, client, run, file):
    preview = finish(upload(table="parts", dry_run=True)).json
    assert preview == json.loads(run("import", "parts", file, "--dry-run", "--json", code=1).stdout)
    assert [(column["role"], column["unit"]) for column in preview["columns"]] == [
        ("part", None),
        ("measure", "g"),
        ("measure", None),
    ]

    refused = finish(upload(table="parts")).json["error"]
    assert refused["fields"] == {"erp.csv, row 3, column 'Weight (g)'": ["'heavy' is not a number"]}

    report = finish(started := upload(table="parts", column="Kz=feature", skip_bad_rows=True)).json
    assert (report["added"], report["refused"]) == (2, 1)
    assert client.get(f"/api/v1/import/refused/{started.json['job']}").json["rows"][0]["Part No."] == "B"
    download = client.get("/api/v1/export?table=parts&format=csv")
    assert "attachment" in download.headers["Content-Disposition"]
    assert download.text == run("export", "parts").stdout


@pytest.mark.parametrize(
    "query", [{}, {"table": "cars"}, {"table": "parts", "column": "Kz"}, {"table": "parts", "source": "x"}]
)
def test_bad_requests(upload, query):
    assert upload(**query).status_code == 422
