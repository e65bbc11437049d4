"""The history, and undoing it."""

import contextlib
import datetime
import json
import random

import pytest

from cbr import CastbookError, ConflictError, NotFoundError, acting_as
from tests.history.logs import RUN, everything, table
from tests.records.files import picture

TOMORROW = str(datetime.date.today() + datetime.timedelta(2))


def test_a_change_says_who_wrote_what_and_from_where(two_parts, run, client):
    with acting_as("planning"):
        report = two_parts.import_parts(b"part,weight\nA,6\n", filename="erp.csv")
    run("part", "put", "B", "--name", "Boss")
    client.delete("/api/v1/parts/B")
    changes = two_parts.changes(since=report.change - 1).query("table == 'parts'").fillna("")
    assert changes[["change", "source", "action", "part", "field", "old", "new"]].to_numpy().tolist()[:3] == [
        [2, "erp.csv", "changed", "A", "measures.weight", "5", "6"],
        [3, "command line", "changed", "B", "name", "", "Boss"],
        [4, "API", "deleted", "B", "name", "Boss", ""],
    ]
    assert (changes.user.iloc[0], changes.user.iloc[-1], changes.attrs["newest"]) == ("planning", "anonymous", 4)
    assert client.get("/api/v1/changes?since=3").json == json.loads(run("changes", "--since", 3, "--json").stdout)
    assert [each.change.change for each in two_parts.record_history(part="B").changes] == [4, 3, 1]
    assert two_parts.changes(since=4).empty


def test_undo_brings_back_a_part_with_all_that_it_had(two_parts, run):
    two_parts.record("A", "misrun", episode="NCR-1")
    two_parts.attach(picture(), episode="NCR-1", filename="tear.png")
    two_parts.put_price("A", 3), two_parts.put_demand("A", "2026-01", 4), two_parts.similar(["rib"])
    before = everything(two_parts)
    two_parts.delete_part("A", with_episodes=True)
    assert two_parts.similar(["rib"]).matches == ()
    run("undo", deletion := two_parts.history().total)
    assert everything(two_parts) == before
    assert two_parts.similar(["rib"]).matches[0].defects == ("misrun",)
    with pytest.raises(ConflictError, match="nothing of change"):
        two_parts.undo(deletion)


def test_undo_keeps_later_edits_of_other_fields_and_refuses_for_the_same(two_parts):
    change = two_parts.import_parts(table({"part": "A", "weight": 6}, {"part": "B", "weight": 10})).change
    two_parts.put_part("A", ["web"], {"weight": 6, "length": 80})
    two_parts.put_part("B", measures={"weight": 11})
    before = everything(two_parts)
    with pytest.raises(ConflictError, match=r"part B: measures\.weight is now 11"):
        two_parts.undo(change)
    assert everything(two_parts) == before
    two_parts.undo(change + 2), two_parts.undo(change)
    assert (two_parts.part("A").features, two_parts.part("A").measures) == (("web",), {"weight": 5, "length": 80})


@pytest.mark.parametrize(
    "later",
    [
        lambda book: book.record("A", "misrun"),
        lambda book: book.put_price("A", 3),
        lambda book: book.attach(picture(), part="A", filename="a.png"),
    ],
)
def test_undo_never_takes_a_later_record_with_it(two_parts, later):
    later(two_parts)
    with pytest.raises(ConflictError, match="without its part"):
        two_parts.undo(1)


def test_erasing_leaves_no_deleted_text_and_keeps_the_merge_right(two_parts):
    two_parts.import_episodes(log := table(RUN | {"notes": "confidential one"}))
    two_parts.update_episode(two_parts.episodes().episodes[0].episode, notes="plain", date="2026-01-01")
    two_parts.put_part("C", ["confidential two"], {"confidential_three": 1}), two_parts.rebuild()
    two_parts.delete_part("C")
    assert two_parts.erase_history("2000-01-01").changes == 0
    assert two_parts.erase_history(TOMORROW).changes == 5
    assert b"confidential" not in b"".join(
        path.read_bytes() for path in two_parts.path.parent.glob(f"{two_parts.path.name}*")
    )
    assert two_parts.import_episodes(log).change is None
    assert two_parts.check().ok
    with pytest.raises(NotFoundError, match="erased"):
        two_parts.undo(5)
    with pytest.raises(ConflictError, match="erased"):
        two_parts.changes(since=2)


def random_file(rng):
    pick, rows = rng.choice, range(rng.randint(1, 4))

    def day():
        return f"2026-05-0{rng.randint(2, 4)}"

    match kind := pick(["parts", "episodes", "episodes", "prices", "demand"]):
        case "parts":
            extra = pick(["price", "length", "weight"])
            made = [
                {"part": part, "features": pick(["rib", "rib;web"]), extra: pick([1, 2])}
                for part in rng.sample("ABCD", 2)
            ]
        case "episodes":
            facts = {"part": "AB", "defect": ["misrun", "scab"], "cure": ["vent", "chill", None], "heat": ["H1", "H2"]}
            made = [{name: pick(some) for name, some in facts.items()} | {"date": day()} for _ in rows]
            made = [row | {"episode": f"N{n}"} for n, row in enumerate(made)] if rng.random() < 0.3 else made
        case "prices":
            made = [
                {"part": part, "supplier": "S1", "price": pick([1, 2])} for part in rng.sample("AB", rng.randint(1, 2))
            ]
        case _:
            made = [{"part": pick("AB"), "date": day(), "quantity": pick([1, 2])} for _ in rows]
    return kind, table(*made), {"prefer": pick([None, "file", "castbook"]), "repeats": pick([None, "add", "replace"])}


def random_edit(book, rng):
    part, episode = rng.choice("ABCD"), rng.choice([each.episode for each in book.episodes().episodes] or ["none"])
    return rng.choice(
        [
            lambda: book.put_part(part, [rng.choice(["rib", "boss"])], revision=rng.choice([None, "B"])),
            lambda: book.put_part(part, measures={"weight": rng.randint(1, 3)}),
            lambda: book.delete_part(part, revision=rng.choice([None, "B"]), with_episodes=True),
            lambda: book.record(part, "misrun", date="2026-05-03"),
            lambda: book.update_episode(
                episode, **rng.choice([{"cure": "vent"}, {"part": part}, {"date": "2026-05-02"}])
            ),
            lambda: book.delete_episode(episode),
            lambda: book.attach(picture(size=(4, 4)), episode=episode, filename="a.png"),
            lambda: book.put_price(part, rng.randint(1, 3), supplier="S1", replace=True),
            lambda: book.delete_price(part, supplier="S1"),
            lambda: book.put_demand(part, "2026-05-03", rng.randint(1, 3)),
            lambda: book.delete_demand(part, rng.choice([None, "2026-05-03"])),
            lambda: book.alias("cure", "vent", rng.choice(["open", "pierce"])),
            lambda: book.undo(rng.randint(2, max(book.history().total, 2))),
        ]
    )()


@pytest.mark.parametrize("seed", [*range(8), 12, 34, 87, 88])
def test_any_writes_can_be_undone_and_any_file_imported_twice(two_parts, seed):
    rng, states = random.Random(seed), {1: everything(two_parts)}
    for _ in range(60):
        imported = None
        with acting_as(rng.choice(["quality", "buying"])), contextlib.suppress(CastbookError):
            if rng.random() < 0.5:
                random_edit(two_parts, rng)
            else:
                kind, file, options = random_file(rng)
                imported = two_parts.import_table(kind, file, **options)
        state = everything(two_parts)
        assert states.setdefault(two_parts.history().total, state) == state  # without a change, nothing changed
        if imported:
            assert two_parts.import_table(kind, file, **options).change is None
    assert len(states) > 20
    for change in range(max(states), 1, -1):
        two_parts.undo(change)
        assert everything(two_parts) == states[change - 1]
    assert two_parts.check().ok
