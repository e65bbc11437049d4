from cbr import Castbook


def test_the_demo_fits_a_screen_keeps_the_sample_and_leaves_the_users_castbook_alone(run, book, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = run("demo", "--keep", "my sample.db").stdout.splitlines()

    assert len(lines) <= 30 and max(map(len, lines)) <= 100
    for wanted in ("synthetic", "VB-", "shrinkage porosity", "riser", "castbook --db 'my sample.db' serve"):
        assert any(wanted in line for line in lines), wanted
    assert not book.path.exists()
    with Castbook("my sample.db") as sample:
        assert sample.holds_sample()


def test_the_sample_is_never_kept_over_a_file(run, tmp_path):
    (tmp_path / "mine.db").write_text("mine")
    assert "exists already" in run("demo", "--keep", tmp_path / "mine.db", code=2).stderr
    assert (tmp_path / "mine.db").read_text() == "mine"
