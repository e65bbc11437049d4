import pytest

from tests.cad.shapes import SHAPES, body, drilled, milled, plate
from tests.cad.solids import PAPER, as_splines, block, filleted, join, moved, paper_design, prism, rod

CASTING = {"thin wall", "heavy section", "thick-to-thin junction", "sharp inside corner", "no draft", "undercut"}


def shape_of(model):
    return set(model.features) - CASTING


def paper_features(number):
    return {"pocket", *(name if name == "blind hole" else f"{name} face pocket" for name in PAPER[number])}


@pytest.mark.parametrize("draft", [0, 0.5, 3])
@pytest.mark.parametrize("number", PAPER)
def test_the_papers_designs_give_its_features_at_any_draft(read, number, draft):
    model = read(paper_design(number, draft))
    assert shape_of(model) == paper_features(number)
    assert ("no draft" in model.features) == (draft == 0)
    assert ("undercut" in model.features) == ("front" in PAPER[number])
    assert "sharp inside corner" in model.features


@pytest.mark.parametrize("number", PAPER)
def test_the_papers_designs_filleted_turned_and_saved_in_inches(read, tmp_path, number):
    design, turn = moved(filleted(paper_design(number, 2), 3), (1, 2, 3), 50 * number, (900, -400, 70))
    model = read(design, saved_in="INCH", pull=turn((0, 0, 1)), front=turn((0, -1, 0)))
    assert "INCH" in (tmp_path / "part.step").read_text()
    assert shape_of(model) == paper_features(number) | {"fillet"}
    assert not {"no draft", "sharp inside corner"} & set(model.features)
    assert [model.measures[side] for side in ("length", "width", "height")] == pytest.approx([120, 90, 60], rel=0.005)


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_is_named_plain_and_with_draft_and_fillets(read, name):
    build, features = SHAPES[name]
    assert shape_of(read(build(0))) == features
    if name not in ("lettering", "hollow ball"):  # too fine for these fillets; without an edge
        assert shape_of(read(filleted(build(1.5), 2))) == features | {"fillet"}


@pytest.mark.parametrize("name", ["blind hole", "bored boss", "blind slot"])
def test_a_solid_made_of_splines_has_the_same_features(read, name):
    build, features = SHAPES[name]
    assert shape_of(read(as_splines(filleted(build(3), 3)))) == features | {"fillet"}


@pytest.mark.parametrize(
    ("options", "side"),
    [({}, "top"), ({"pull": "-Z"}, "bottom"), ({"pull": "y"}, "front"), ({"pull": "1, 0, 0"}, "left")],
)
def test_the_top_is_the_pull_direction(read, options, side):
    features = read(paper_design(3, 2), **options).features
    assert [name for name in features if "face" in name] == [f"{side} face pocket"]
    assert ("undercut" in features) == (side in ("front", "left"))


def test_a_root_fillet_larger_than_the_wall_leaves_a_rib_a_rib(read):
    tee = join(block(120, 90, 10), block(6, 90, 40, (0, 0, 10)))
    assert shape_of(read(filleted(tee, 12, lambda x, y, z: abs(x) == 3 and z == 10))) == {"rib", "fillet"}


def test_cuts_that_cross_keep_their_kinds(read):
    tunnel = block(30, 12, 200, (-100, 0, 24), way=(1, 0, 0))
    assert shape_of(read(body(0, drilled(14, 34, 0), tunnel))) == {"blind hole", "window"}
    laid_open = body(0, drilled(20, 45, 0, x=30), milled(60, 200, 25, 0, x=60))
    assert shape_of(read(laid_open)) == {"through hole", "step"}


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (lambda: block(100, 60, 3), set()),
        (lambda: block(100, 60, 2.5), {"thin wall"}),
        (lambda: block(900, 600, 6), {"thin wall"}),
        (lambda: block(100, 90, 60), {"heavy section"}),
        (lambda: plate(0, block(80, 10, 30, (0, 0, 10))), set()),
        (lambda: plate(0, rod(30, 30, (0, 0, 10))), {"heavy section", "thick-to-thin junction"}),
        (lambda: join(block(60, 60, 24), block(140, 60, 8)), {"heavy section", "thick-to-thin junction"}),
        (lambda: prism([(0, 0), (200, 0), (200, 30), (0, 6)], (0, 0, 0), 100), set()),
    ],
    ids=["3 mm", "2.5 mm", "large for its wall", "block", "even rib", "solid boss", "abrupt", "tapered"],
)
def test_sections_that_freeze_badly(read, shape, expected):
    assert set(read(shape()).features) & {"thin wall", "heavy section", "thick-to-thin junction"} == expected
