import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from cbr import Castbook, InputError, NotFoundError
from memory.index.similarity import distance
from memory.tree.clusters import SLACK
from memory.tree.growth import _distinct_sets, grow_tree
from tests.similar.plain import as_designs, random_set


def family_sets(rng, count, vocabulary=300):
    families = [random_set(rng, vocabulary, 16) for _ in range(count // 20 + 1)]
    chosen = (sorted(families[rng.integers(len(families))]) for _ in range(count))
    return [{f for f in family if rng.random() > 0.15} | random_set(rng, vocabulary, 2) for family in chosen]


def as_table(sets):
    return pd.DataFrame({"part": list(sets), "features": [";".join(sorted(each)) for each in sets.values()]})


def assert_sound(cluster, sets):
    assert cluster.size == len(cluster.parts)
    assert all(distance(set(cluster.centre), sets[part]) <= cluster.radius + SLACK for part in cluster.parts)
    if cluster.children:
        assert sorted(part for child in cluster.children for part in child.parts) == list(cluster.parts)
    for child in cluster.children:
        assert child.parts
        assert child.radius < cluster.radius
        assert_sound(child, sets)


def shape(cluster):
    return cluster.centre, cluster.parts, [shape(child) for child in cluster.children]


def test_the_papers_clusters(five_designs):
    five_designs.rebuild(radii=[0.5])
    clusters = [set(child.parts) for child in five_designs.tree().children]
    assert {"1", "2"} in clusters
    assert any(cluster >= {"4", "5"} for cluster in clusters)


def plain_follow_the_leader(sets, copies, radius, passes):
    """The clusters' centres, and each set's cluster."""

    def centre_of(members):
        counts = Counter(feature for m in members for feature in sets[m] for _ in range(copies[m]))
        size = int(counts.total() / sum(copies[m] for m in members) + 0.5)
        return set(sorted(counts, key=lambda feature: (-counts[feature], feature))[:size])

    centres, labels = [], {}
    ends = sorted({min(2**power, len(sets)) for power in range(1, 20)})
    blocks = [*zip([0, *ends], ends, strict=False), *[(0, len(sets))] * (passes - 1)]
    for number, block in enumerate(blocks, 1):
        before = dict(labels)
        for m in range(*block):
            gaps = [(distance(sets[m], centre), c != labels.get(m), c) for c, centre in enumerate(centres)]
            gap, _, labels[m] = min(gaps, default=(2, 0, 0))
            if gap > radius + SLACK:
                labels[m] = len(centres)
                centres.append(sets[m])
        settled, used = number == len(blocks) or labels == before, sorted(set(labels.values()))
        centres = [centres[c] if settled else centre_of([m for m in labels if labels[m] == c]) for c in used]
        labels = {m: used.index(c) for m, c in labels.items()}
        if settled:
            break
    return centres, labels


@pytest.mark.parametrize(
    ("count", "vocabulary", "radius", "passes"), [(1, 9, 0.5, 3), (90, 9, 0.4, 1), (400, 5000, 0.6, 4)]
)
def test_the_compiled_clustering_agrees_with_a_plain_one(count, vocabulary, radius, passes):
    sets = family_sets(np.random.default_rng(count), count, vocabulary)
    designs = as_designs(sets)
    by_set, starts, copies = _distinct_sets(designs)
    order = np.argsort(-copies, kind="stable")
    presented = [sets[design] for design in by_set[starts][order]]
    centres, labels = plain_follow_the_leader(presented, copies[order], radius, passes)

    tree = grow_tree(designs, [radius], passes)
    assert [{designs.feature_keys[f] for f in tree.centre(c)} for c in tree.children(0)] == centres
    assert [tree.homes[design] - 1 for design in by_set[starts][order]] == list(labels.values())


@pytest.mark.parametrize(("seed", "count"), [(0, 0), (1, 1), (2, 300)])
def test_the_tree_stays_sound_through_any_writes(book, seed, count):
    rng = np.random.default_rng(seed)
    pool = family_sets(rng, count + 60)
    sets = {f"P{n:03}": pool.pop() for n in range(count)}
    book.create()
    if sets:
        book.import_parts(as_table(sets))
    for _ in range(40):
        root = book.tree()
        assert root.parts == tuple(sorted(sets))
        assert_sound(root, sets)
        part = f"P{rng.integers(count * 1.3 + 20):03}"
        if part in sets and rng.random() < 0.5:
            book.delete_part(part)
            del sets[part]
        else:
            sets[part] = pool.pop()
            book.put_part(part, sorted(sets[part]))
            if sets[part]:
                match = next(m for m in book.similar(sorted(sets[part]), limit=1000).matches if m.part == part)
                assert part in book.tree(match.cluster).parts
    with Castbook(book.path) as reopened:
        assert shape(reopened.tree()) == shape(book.tree())


def test_a_new_part_takes_its_place_without_a_rebuild(five_designs):
    five_designs.import_parts(pd.DataFrame({"part": [f"P{n}" for n in range(20)], "features": "boss"}))
    five_designs.rebuild(radii=[0.5])
    five_designs.put_part("6", ["top face pocket", "front face pocket", "left face pocket", "back face pocket"])
    five_designs.put_part("7", ["volute"])
    clusters = [child.parts for child in five_designs.tree().children]
    assert ("1", "2", "6") in clusters
    assert ("7",) in clusters
    assert five_designs.health().derived[0].changes_behind == 2
    assert [member.part for member in five_designs.cluster(0, offset=4, limit=2).members] == ["5", "6"]


def test_the_order_of_a_file_changes_nothing(tmp_path):
    rng = np.random.default_rng(0)
    table = as_table({f"P{n}": each for n, each in enumerate(family_sets(rng, 300))})
    shuffled = table.sample(frac=1, random_state=0)
    shuffled["features"] = [";".join(reversed(cell.split(";"))) for cell in shuffled.features]
    with Castbook(tmp_path / "a.db") as one, Castbook(tmp_path / "b.db") as other:
        one.import_parts(table)
        other.import_parts(shuffled)
        assert shape(one.tree()) == shape(other.tree())


def test_the_tree_search_finds_most_best_matches_and_looks_at_less_the_deeper_it_goes(book):
    sets = [each for each in family_sets(np.random.default_rng(3), 5100, 1000) if each]
    book.import_parts(as_table({f"P{n}": each for n, each in enumerate(sets[100:])}))

    def best(query, **options):
        return [match.similarity for match in book.similar(sorted(query), limit=1, **options).matches]

    assert sum(best(query, search="tree") == best(query) for query in sets[:100]) >= 90
    very, partly = (book.similar(sorted(sets[0]), search="tree", degree=d).visited for d in ("very", "partly"))
    assert very < partly < 1


def test_a_cluster_is_named_by_what_sets_it_apart_and_knows_its_neighbours_and_defects(five_designs):
    book = five_designs
    book.rebuild(radii=[0.5])
    book.record("1", "misrun")
    book.record("2")
    book.record("4", "shrinkage")
    pockets = next(child for child in book.tree().children if "1" in child.parts)
    assert "left face pocket" in pockets.name
    assert "top face pocket" not in pockets.name
    detail = book.cluster(pockets.id)
    assert [(rate.defect, rate.rate, rate.base_rate) for rate in detail.defects] == [("misrun", 1 / 2, 1 / 3)]
    others = [child for child in book.tree().children if child.id != pockets.id]
    expected = sorted(distance(set(pockets.centre), set(other.centre)) for other in others)
    assert [neighbour.distance for neighbour in detail.neighbours] == expected
    with pytest.raises(NotFoundError):
        book.cluster(999)


def test_radii_are_checked_and_remembered(five_designs):
    for radii in ([], [1], [0.3, 0.5], [0.5, -0.1], [float("nan")]):
        with pytest.raises(InputError, match="radii"):
            five_designs.rebuild(radii)
    five_designs.rebuild([0.7, 0.1], 2)
    assert [level.radius for level in five_designs.rebuild().levels] == [0.7, 0.1]


def test_the_tree_through_the_command_and_the_api(five_designs, run, client, finish):
    assert finish(client.post("/api/v1/rebuild", json={"radii": [0.5]})).json["parts"] == 5
    assert "(1, 2; radius 0.5)" in run("tree").stdout
    assert json.loads(run("tree", "--json").stdout) == client.get("/api/v1/tree").json
    assert "Centre: front face pocket" in run("cluster", 1).stdout
