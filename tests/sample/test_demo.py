from cbr import Castbook


def test_the_demo_fits_a_screen_and_leaves_the_users_castbook_alone(run, book):
    lines = run("demo").stdout.splitlines()

    assert len(lines) <= 30 and max(map(len, lines)) <= 100
    for wanted in ("synthetic", "VB-", "shrinkage porosity", "riser", "castbook demo --keep sample.db"):
        assert any(wanted in line for line in lines), wanted
    assert not book.path.exists()


def test_the_sample_can_be_kept_but_never_over_a_file(run, tmp_path):
    kept = tmp_path / "my sample.db"
    assert f"--db '{kept}' serve" in run("demo", "--keep", kept).stdout
    with Castbook(kept) as sample:
        assert sample.parts().total > 2_000

    before = kept.read_bytes()
    assert "exists already" in run("demo", "--keep", kept, code=2).stderr
    assert kept.read_bytes() == before
