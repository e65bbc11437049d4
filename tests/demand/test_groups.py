from itertools import combinations
from statistics import mean, stdev

import numpy as np
import pytest

from cbr import InputError, LimitError, NotFoundError
from cbr.demand.directions import Rule, arrows, up_or_down
from cbr.demand.matching import chance_of_matching, match
from tests.demand.tables import NAN, pattern, seasonal, wide


def converted(series, **rule):
    rule = Rule(**rule)
    directions = up_or_down(np.array([series], float), rule)
    return arrows(int(directions.up[0]), int(directions.known[0]), min(rule.periods, len(series)))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({}, "010001"),  # the mean of the last six is 5, and a tie is down
        ({"level": 3}, "011101"),
        ({"criterion": "moving"}, "010001"),
        ({"criterion": "average", "window": 2}, "011001"),  # against 5, 3, 4.5, 6, 5 and 3.5
        ({"criterion": "average", "window": 3}, "-11101"),
        ({"criterion": "deviation"}, "000001"),  # 5 + 2.76
    ],
)
def test_each_criterion_by_hand(rule, expected):
    assert converted([6, 4, 2, 7, 5, 5, 2, 9], periods=6, **rule) == expected


def test_reaching_the_mean_plus_deviation_is_up():
    assert converted([1, 2, 3], periods=3, criterion="deviation") == "001"


def test_a_tie_with_a_mean_of_fractions_is_down():
    assert converted([0.1, 0.2, 0.3] * 4) == "001" * 4


def test_nine_of_twelve_match_and_eight_do_not(book):
    series = {"basis": "111111000000", "nine": "111000000000", "eight": "111100110000"}
    book.import_demand(wide({part: pattern(bits) for part, bits in series.items()}))
    groups = book.demand_groups(["basis"]).set_index("part")
    assert groups["matches"].to_dict() == {"basis": 12, "eight": 8, "nine": 9}
    assert groups["basis"].dropna().to_dict() == {"basis": "basis", "nine": "basis"}
    assert groups.loc["nine", "chance"] == pytest.approx(20 / 220)  # all three of its ups among the basis's six
    assert book.demand_groups(["basis"], min_matches=8)["basis"].notna().all()


def plain_directions(series, rule):
    known = [value for value in series[-rule.periods :] if value == value]
    for t in range(len(series) - rule.periods, len(series)):
        if rule.criterion == "deviation":
            level = mean(known) + stdev(known)
        else:
            window = 1 if rule.criterion == "moving" else rule.window
            level = mean(known) if rule.criterion == "fixed" else sum(series[t - window : t]) / window
        gap = round(series[t] - level, 9)
        yield None if gap != gap else gap >= 0 if rule.criterion == "deviation" else gap > 0


@pytest.mark.parametrize("criterion", ["fixed", "moving", "average", "deviation"])
@pytest.mark.parametrize("periods", [12, 64])
def test_packed_matching_equals_a_plain_loop(criterion, periods):
    rng, rule = np.random.default_rng(periods), Rule(criterion, periods, periods * 5 // 8)
    demand = np.where(rng.random((80, 70)) < 0.04, NAN, rng.integers(1, 5, (80, 70)))
    directions = up_or_down(demand, rule)
    found = match(directions, directions.take(np.arange(5)), rule.needed)

    plain = [list(plain_directions(series, rule)) for series in demand.tolist()]
    for row, own in enumerate(plain):
        counts = [sum(a is not None and a == b for a, b in zip(own, basis, strict=True)) for basis in plain[:5]]
        expected = counts.index(max(counts)), max(counts), max(counts) >= rule.needed
        assert (found.closest[row], found.matches[row], found.matched[row]) == expected


@pytest.mark.parametrize("ups", [2, 4, 6, 9])
def test_the_chance_of_matching_is_the_share_of_all_shuffles_that_match(ups):
    shuffles = [[2 if t in chosen else 1 for t in range(12)] for chosen in combinations(range(12), ups)]
    parts, basis = (up_or_down(np.array(rows, float), Rule()) for rows in (shuffles, [pattern("110100100010")]))
    assert chance_of_matching(parts.take([0]), basis, 9)[0] == pytest.approx(match(parts, basis, 9).matched.mean())


def test_flat_and_sparse_parts_do_not_match_by_being_zero_together(book):
    series = {"basis": "100100100000", "twin": "100100100000", "other": "000000000001", "one": "100000000000"}
    rows = {part: pattern(bits, low=0) for part, bits in series.items()}
    book.import_demand(wide(rows | {"zero": [0] * 12, "level": [4] * 12, "new": [NAN] * 9 + [1, 5, 2]}))
    groups = book.demand_groups(["basis"]).set_index("part")
    reasons = {"level": "flat", "new": "short", "one": "sparse", "other": "sparse", "zero": "flat"}
    assert groups["unmatched"].dropna().to_dict() == reasons
    assert groups.loc["twin", "basis"] == "basis"


def test_random_sparse_parts_form_no_large_group(book):
    book.import_demand(wide(np.random.default_rng(0).poisson(0.2, (1000, 12))))
    assert book.demand_groups(by="group")["members"].max() < 50


def test_picked_bases_find_the_true_groups_whatever_the_order(book):
    shapes = ["111111000000", "000111111000", "101010101010"]
    series = {
        f"{kind}-{size:02}": np.multiply(pattern(shapes[kind]), size) for size in range(1, 21) for kind in range(3)
    }
    book.import_demand(wide(series))
    groups = book.demand_groups()
    assert groups["basis"].tolist() == [f"{part[0]}-20" for part in groups["part"]]
    summary = book.demand_groups(by="group")
    assert summary[["members", "matches", "pattern"]].to_numpy().tolist() == [[20, 12, shape] for shape in shapes]
    assert summary["chance"].tolist() == pytest.approx([37 / 924] * 3)
    assert len(book.demand_groups(groups=2, by="group")) == 2


def test_volume_classes_keep_small_and_large_parts_apart(book):
    book.import_demand(wide({f"x{size}": np.multiply(pattern("110011001100"), size) for size in (1, 2, 300, 400)}))
    groups = book.demand_groups(classes=2)
    assert groups[["basis", "volume_class"]].to_numpy().tolist() == [["x2", 1], ["x2", 1], ["x400", 2], ["x400", 2]]
    assert book.demand_groups(["x1"], classes=2)["basis"].notna().tolist() == [True, True, False, False]


def test_parts_that_move_like_one_come_closest_first(book):
    basis = [1, 2, 3, 9, 8, 7] * 2
    series = {"A": basis, "rough": pattern("000111" * 2), "twice": np.multiply(basis, 2), "off": pattern("111000" * 2)}
    book.import_demand(wide(series | {"near": pattern("000111001111")}))
    alike = book.moves_like("A")
    assert alike[["part", "matches"]].to_numpy().tolist() == [["twice", 12], ["rough", 12], ["near", 11]]
    assert alike["correlation"][0] == pytest.approx(1)
    assert book.moves_like("A", 1).attrs["matching"] == 3


def test_a_short_history_is_compared_whole(book):
    book.import_demand(wide({"A": pattern("11110000"), "B": pattern("11101000")}))
    groups = book.demand_groups(["A"])
    assert (groups.attrs["periods"], groups.attrs["min_matches"], groups.attrs["matched"]) == (8, 6, 2)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"basis": ["nobody"]}, NotFoundError),
        ({"criterion": "sideways"}, InputError),
        ({"min_matches": 13}, InputError),
        ({"criterion": "moving", "level": 3}, InputError),
        ({"periods": 65}, LimitError),
        ({"classes": 0}, InputError),
    ],
)
def test_bad_options_are_refused(book, options, error):
    book.import_demand(wide(seasonal(3, 12)[0]))
    with pytest.raises(error):
        book.demand_groups(**options)
