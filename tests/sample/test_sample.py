import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from cbr import ConflictError
from cbr.sample import make_sample


@pytest.fixture(scope="module")
def sample():
    return make_sample()


def test_a_seed_gives_one_foundry(sample):
    again = make_sample()
    for table in ("parts", "episodes", "prices", "demand"):
        assert_frame_equal(getattr(sample, table), getattr(again, table))
    assert sample.mistakes == again.mistakes
    assert not make_sample(seed=1).parts.equals(sample.parts)


def test_every_part_says_that_it_is_synthetic(sample):
    assert 2_800 < sample.parts["part"].nunique() < 3_200
    assert sample.parts["name"].str.endswith("(synthetic)").all()


@pytest.mark.parametrize(
    ("feature", "defect"),
    [("heavy section", "shrinkage porosity"), ("thin wall", "misrun"), ("sharp inside corner", "hot tear")],
)
def test_defects_follow_from_features(sample, feature, defect):
    cast = sample.parts.query("status == 'cast' and revision == 'A'")
    struck = cast["part"].isin(sample.episodes.loc[sample.episodes["defect"] == defect, "part"])
    has = cast["features"].str.contains(feature)
    assert struck[has].mean() > 3 * struck[~has].mean()


def test_troubled_parts_begin_no_earlier_than_sound_ones(sample):
    parts = sample.episodes.assign(date=pd.to_datetime(sample.episodes["date"])).groupby("part")
    first, troubled = parts["date"].min(), parts["defect"].count() > 0
    assert abs(first[troubled].mean() - first[~troubled].mean()).days < 40


def test_a_new_revision_follows_a_cure_that_worked(sample):
    revised = set(sample.parts.query("revision == 'B'")["part"])
    assert revised and revised <= set(sample.episodes.query("revision == 'A' and outcome == 'worked'")["part"])


def test_designs_were_never_cast_or_sold(sample):
    designs = set(sample.parts.query("status == 'design'")["part"])
    assert designs
    for table in (sample.episodes, sample.prices, sample.demand):
        assert designs.isdisjoint(table["part"])


def test_a_planted_duplicate_repeats_its_twin(sample):
    parts = sample.parts.set_index("part")[["features", "material", "length", "weight"]]
    twins = [(mistake.part, mistake.twin) for mistake in sample.mistakes if mistake.twin]
    assert [part for part, _ in twins] == sample.planted("duplicate") != []
    assert all(parts.loc[part].equals(parts.loc[twin]) for part, twin in twins)


def test_the_sample_loads_as_it_was_made(book, sample):
    loaded = book.load_sample()
    first = book.part(sample.parts["part"][0], revision="A")

    assert loaded.parts == book.parts().total == sample.parts["part"].nunique()
    assert loaded.episodes == book.episodes().total == len(sample.episodes)
    assert {f"{column}: {sample.parts[column][0]}" for column in ("material", "process", "ncm")} < set(first.features)
    assert first.measures["weight"] == sample.parts["weight"][0]


def test_the_sample_is_never_mixed_with_records(book):
    book.put_part("mine", ["rib"])
    with pytest.raises(ConflictError, match="holds records"):
        book.load_sample()
    assert book.parts().total == 1
