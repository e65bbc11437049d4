"""A small solid for each feature, and for each thing that might be mistaken for one. All take a draft in degrees."""

from tests.cad.solids import ball, bend, block, chamfered, cut, housing, join, prism, rod

DOWN = (0, 0, -1)
TOP_POCKET = {"pocket", "top face pocket"}


def body(draft, *tools):
    return cut(block(120, 90, 40, draft=draft), *tools)


def plate(draft, *standing):
    return join(block(120, 90, 10, draft=draft), *standing)


def sunk(outline, depth, draft):
    return prism(outline, (0, 0, 41), depth + 1, draft, DOWN)


def milled(length, width, depth, draft, x=0, y=0):
    return block(length, width, depth + 1, (x, y, 41), draft, DOWN)


def drilled(diameter, depth, draft, x=0, y=0):
    return rod(diameter, depth + 1, (x, y, 41), draft, DOWN)


def wheel(draft):
    """A rim and a bored hub on a web, with lightening holes."""
    disc = cut(rod(200, 40, draft=draft), rod(170, 16, (0, 0, 41), draft, DOWN), rod(170, 16, (0, 0, -1), draft))
    disc = join(disc, rod(60, 25, (0, 0, 25), draft), rod(60, 25, (0, 0, 15), draft, DOWN))
    holes = [rod(24, 30, (x, y, 35), draft, DOWN) for x, y in [(57, 0), (-57, 0), (0, 57), (0, -57)]]
    return cut(disc, rod(30, 70, (0, 0, 55), draft, DOWN), *holes)


def bracket(draft):
    """An angle with a gusset, and a bolt hole in its foot."""
    angle = join(block(100, 80, 12, (1, 0, 0), draft), block(14, 70, 70, (-37, 0, 12), draft))
    gusset = prism([(-34, 10), (25, 10), (-34, 70)], (0, 4, 0), 8, 0, (0, -1, 0))
    return cut(join(angle, gusset), rod(12, 20, (20, 22, 15), draft, DOWN))


def lever(draft):
    """Two bored eyes on a flat arm."""
    arm = join(block(140, 20, 12, (0, 0, 9), draft), rod(50, 30, (-70, 0, 0), draft), rod(36, 30, (70, 0, 0), draft))
    return cut(arm, drilled(24, 45, draft, x=-70), drilled(16, 45, draft, x=70))


def elbow(_):
    """A bent pipe with a flange at each end."""
    pipe = join(bend(60, 90), rod(110, 14, (0, 0, 90), way=(-1, 0, 0)), rod(110, 14, (90, 0, 0), way=DOWN))
    return cut(pipe, bend(44, 90), rod(44, 20, (0, 0, 90), way=(-1, 0, 0)), rod(44, 20, (90, 0, 0), way=DOWN))


def pipe_tee(_):
    tee = join(rod(60, 160, (-80, 0, 0), way=(1, 0, 0)), rod(44, 70))
    return cut(tee, rod(44, 170, (-85, 0, 0), way=(1, 0, 0)), rod(28, 80))


def spool(draft):
    """A straight pipe with a flange at each end."""
    return cut(join(rod(110, 14), rod(60, 140), rod(110, 14, (0, 0, 126))), rod(40, 150, (0, 0, -5), draft))


TRIANGLE = [(-30, -20), (30, -20), (10, 25)]
HEXAGON = [(24, 0), (12, 21), (-12, 21), (-24, 0), (-12, -21), (12, -21)]
ELL = [(-30, -25), (30, -25), (30, 0), (0, 0), (0, 25), (-30, 25)]
CROSS = [(10, -30), (10, -10), (30, -10), (30, 10), (10, 10), (10, 30), (-10, 30), (-10, 10), (-30, 10), (-30, -10)]
CROSS += [(-10, -10), (-10, -30)]

SHAPES = {
    "block": (body, set()),
    "triangular pocket": (lambda d: body(d, sunk(TRIANGLE, 20, d)), TOP_POCKET),
    "hexagonal pocket": (lambda d: body(d, sunk(HEXAGON, 20, d)), TOP_POCKET),
    "L-shaped pocket": (lambda d: body(d, sunk(ELL, 20, d)), TOP_POCKET),
    "flared pocket": (lambda d: body(d, milled(50, 30, 30, d), milled(55, 35, 20, 10)), TOP_POCKET),
    "chamfered pocket": (lambda d: body(d, milled(50, 30, 30, d), milled(57, 37, 20, 15)), {*TOP_POCKET, "chamfer"}),
    "keyway": (lambda d: body(d, milled(90, 8, 8, d)), TOP_POCKET),
    "pocket with a hole": (lambda d: body(d, milled(60, 40, 20, d), drilled(12, 45, d)), {*TOP_POCKET, "through hole"}),
    "window": (lambda d: body(d, milled(50, 30, 45, d)), {"window"}),
    "hexagonal window": (lambda d: body(d, sunk(HEXAGON, 45, d)), {"window"}),
    "cross-shaped window": (lambda d: body(d, sunk(CROSS, 45, d)), {"window"}),
    "through hole": (lambda d: body(d, drilled(20, 45, d)), {"through hole"}),
    "blind hole": (lambda d: body(d, drilled(20, 25, d)), {"blind hole"}),
    "counterbored hole": (lambda d: body(d, drilled(16, 45, d), drilled(32, 12, d)), {"through hole"}),
    "hole cored from both sides": (
        lambda d: body(d, rod(20, 21, (0, 0, 41), d, DOWN), rod(20, 21, (0, 0, -1), d)),
        {"through hole"},
    ),
    "through slot": (lambda d: body(d, milled(20, 200, 15, d)), {"slot"}),
    "blind slot": (lambda d: body(d, milled(20, 60, 15, d, y=30)), {"slot"}),
    "crossing slots": (lambda d: body(d, milled(20, 200, 15, d), milled(200, 16, 22, d)), {"slot"}),
    "V slot": (lambda d: body(d, prism([(0, 20), (22, 45), (-22, 45)], (0, 60, 0), 120, 0, (0, -1, 0))), {"slot"}),
    "round slot": (lambda d: body(d, rod(24, 120, (0, 60, 40), 0, (0, -1, 0))), {"slot"}),
    "through step": (lambda d: body(d, milled(60, 200, 15, d, x=60)), {"step"}),
    "corner step": (lambda d: body(d, milled(60, 60, 15, d, x=60, y=45)), {"step"}),
    "ring groove": (lambda d: body(d, cut(drilled(60, 10, d), rod(40, 20, (0, 0, 25), d))), {"groove"}),
    "round boss": (lambda d: plate(d, rod(30, 20, (0, 0, 10), d)), {"boss"}),
    "square boss": (lambda d: plate(d, block(30, 24, 20, (0, 0, 10), d)), {"boss"}),
    "bored boss": (lambda d: cut(plate(d, rod(36, 30, (0, 0, 10), d)), drilled(16, 45, d)), {"boss", "through hole"}),
    "three bosses": (
        lambda d: plate(d, *(rod(24, 20, (x, y, 10), d) for x, y in [(-16, -9), (16, -9), (0, 19)])),
        {"boss"},
    ),
    "rib": (lambda d: plate(d, block(80, 8, 20, (0, 0, 10), d)), {"rib"}),
    "fins": (lambda d: plate(d, *(block(90, 7, 20, (0, y, 10), d) for y in (-18, 0, 18))), {"rib"}),
    "crossed ribs": (lambda d: plate(d, block(90, 8, 20, (0, 0, 10), d), block(8, 70, 20, (0, 0, 10), d)), {"rib"}),
    "boss with ribs": (
        lambda d: plate(d, rod(30, 30, (0, 0, 10), d), block(100, 7, 16, (0, 0, 10), d)),
        {"boss", "rib"},
    ),
    "pockets back to back": (
        lambda d: body(d, milled(80, 60, 16, d), block(80, 60, 17, (0, 0, -1), d)),
        {*TOP_POCKET, "bottom face pocket"},
    ),
    "chamfer": (lambda d: chamfered(body(d), 8, lambda x, y, z: z > 39 and y > 30), {"chamfer"}),
    "countersunk blind hole": (
        lambda d: body(d, drilled(16, 25, d), rod(28, 13, (0, 0, 41), 45, DOWN)),
        {"blind hole", "chamfer"},
    ),
    "housing": (housing, {*TOP_POCKET, "through hole", "window", "boss", "rib", "step"}),
    "wheel": (wheel, {*TOP_POCKET, "bottom face pocket", "boss", "through hole"}),
    "bracket": (bracket, {"rib", "step", "through hole"}),
    "lever": (lever, {"boss", "through hole"}),
    "elbow": (elbow, {"through hole"}),
    "pipe tee": (pipe_tee, {"boss", "through hole"}),
    "spool": (spool, {"through hole"}),
    "tube": (lambda d: cut(rod(60, 40, draft=d), drilled(40, 45, d)), {"through hole"}),
    "closed cavity": (lambda d: body(d, block(60, 40, 20, (0, 0, 10), d)), {"cavity"}),
    "hollow ball": (lambda _: cut(ball(40), ball(30)), {"cavity"}),
    "lettering": (lambda d: join(body(d, sunk(ELL, 0.8, d)), block(12, 2, 0.8, (0, 38, 40), d)), set()),
}
