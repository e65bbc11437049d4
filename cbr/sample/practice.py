"""Foundry practice, simplified: what brings each defect about, and what tends to cure it. The odds are invented."""

from typing import NamedTuple


class Fix(NamedTuple):
    """A cure that `removes` a feature changes the geometry, and so makes a new revision."""

    name: str
    success: float
    removes: str | None = None


class Fault(NamedTuple):
    """It occurs on a part made by one of `processes` with the chance `rate`, times the factor of each feature it has.

    `superheat` is how far the pouring temperature then lies from the alloy's usual one, in °C.
    """

    defect: str
    name: str
    processes: tuple[str, ...]
    rate: float
    factors: dict[str, float]
    cures: tuple[Fix, ...]
    superheat: int = 0


SAND = ("green sand", "no-bake sand", "shell mould")
GRAVITY = (*SAND, "gravity die", "investment")
DIES = ("gravity die", "pressure die")
ANY = (*GRAVITY, "pressure die")

# fmt: off
CAUSES = (
    Fault("shrinkage porosity", "heavy section is not fed", GRAVITY, 0.012,
          {"heavy section": 16, "GS-52": 2, "CF8M": 1.8, "GJS-400": 1.5, "GJS-600": 1.5, "GJL-250": 0.4},
          (Fix("add a riser over the heavy section", 0.85), Fix("fit an exothermic sleeve to the riser", 0.7),
           Fix("core out the heavy section", 0.9, "heavy section"), Fix("pour hotter", 0.12))),
    Fault("shrinkage porosity", "hot spot at a junction", GRAVITY, 0.008,
          {"thick-to-thin junction": 12, "boss": 1.6, "rib": 1.4, "GJL-250": 0.4},
          (Fix("place a chill at the hot spot", 0.82), Fix("taper the junction", 0.88, "thick-to-thin junction"),
           Fix("enlarge the riser", 0.3)), 15),
    Fault("gas porosity", "air trapped during the shot", ("pressure die",), 0.12,
          {"blind hole": 2, "boss": 1.6, "thick-to-thin junction": 1.8},
          (Fix("add overflows and vents", 0.78), Fix("slow the first stage of the shot", 0.6),
           Fix("raise the intensification pressure", 0.35))),
    Fault("gas porosity", "hydrogen in the melt", GRAVITY, 0.004, {"AlSi7Mg": 35, "CuSn12": 20, "heavy section": 1.5},
          (Fix("degas the melt for longer", 0.88), Fix("pour cooler", 0.5), Fix("vent the cores", 0.1)), 30),
    Fault("blowhole", "core gas cannot escape", SAND, 0.012,
          {"blind hole": 6, "undercut": 3, "bottom face pocket": 2.5, "no-bake sand": 1.4},
          (Fix("vent the cores", 0.86), Fix("dry the cores for longer", 0.55), Fix("pour hotter", 0.25))),
    Fault("blowhole", "moulding sand is too wet", ("green sand",), 0.03, {"top face pocket": 2},
          (Fix("lower the sand's moisture", 0.84), Fix("vent the mould", 0.55), Fix("vent the cores", 0.15))),
    Fault("misrun", "metal freezes in a thin wall", ANY, 0.005,
          {"thin wall": 40, "rib": 1.4, "CF8M": 1.5, "pressure die": 0.4, "investment": 0.6},
          (Fix("pour hotter", 0.68), Fix("enlarge the ingates", 0.74), Fix("thicken the wall", 0.93, "thin wall"),
           Fix("vent the mould", 0.25)), -35),
    Fault("cold shut", "two cold fronts meet", ANY, 0.005, {"window": 7, "thin wall": 5, "pressure die": 1.6},
          (Fix("move the ingates", 0.8), Fix("pour hotter", 0.58), Fix("pour faster", 0.5)), -25),
    Fault("hot tear", "stress gathers at a sharp corner", ANY, 0.004,
          {"sharp inside corner": 22, "GS-52": 3.5, "CF8M": 3, "CuSn12": 2, "GJL-250": 0.3, "fillet": 0.6},
          (Fix("radius the inside corners", 0.92, "sharp inside corner"), Fix("add cracking brackets", 0.62),
           Fix("pour cooler", 0.25)), 20),
    Fault("hot tear", "a rigid core hinders contraction", SAND, 0.004,
          {"GS-52": 7, "CF8M": 6, "undercut": 2.5, "thick-to-thin junction": 2},
          (Fix("use a more collapsible core", 0.8), Fix("shake out sooner", 0.45))),
    Fault("sand inclusion", "mould breaks as the pattern is drawn", SAND, 0.007,
          {"no draft": 22, "green sand": 2, "slot": 1.5, "pocket": 1.3},
          (Fix("add draft", 0.92, "no draft"), Fix("ram the mould harder", 0.4), Fix("fit a ceramic filter", 0.2))),
    Fault("slag inclusion", "dross is carried into the mould", GRAVITY, 0.012, {"GJS-400": 4, "GJS-600": 4, "GS-52": 2},
          (Fix("fit a ceramic filter", 0.87), Fix("skim the ladle again", 0.5)), -15),
    Fault("core shift", "core floats on short prints", SAND, 0.005, {"undercut": 14, "thin wall": 2.2},
          (Fix("lengthen the core prints", 0.83), Fix("add chaplets", 0.7), Fix("pour slower", 0.2))),
    Fault("metal penetration", "sand overheats in a pocket", ("green sand", "no-bake sand"), 0.005,
          {"pocket": 4, "heavy section": 4, "GS-52": 2.5, "AlSi7Mg": 0.05},
          (Fix("coat the cores with zircon wash", 0.84), Fix("pour cooler", 0.55)), 35),
    Fault("distortion", "walls cool unevenly", ANY, 0.004,
          {"thin wall": 7, "bottom face pocket": 4, "thick-to-thin junction": 1.8, "rib": 0.5},
          (Fix("add a tie bar", 0.75), Fix("cool for longer in the mould", 0.6), Fix("relieve the stress", 0.45))),
    Fault("die soldering", "metal sticks to a hot die face", DIES, 0.025, {"no draft": 12, "blind hole": 1.6},
          (Fix("add draft", 0.88, "no draft"), Fix("cool the die locally", 0.7), Fix("spray more lubricant", 0.4)),
          25),
)
# fmt: on

HANDBOOK = (
    ("shrinkage porosity", "heavy section is not fed", "add a riser over the heavy section"),
    ("shrinkage porosity", "mould wall gives way", "ram the mould harder"),
    ("blowhole", "rusty or damp chills", "clean and dry the chills"),
    ("misrun", "too little head of metal", "raise the sprue"),
    ("hot tear", "too much sulphur in the melt", "desulphurise the melt"),
    ("scab", "sand expands and the mould face spalls", "add wood flour to the sand"),
    ("mismatch", "worn pins and bushes", "replace the pins and bushes"),
    ("flash", "mould halves lift apart", "weight or clamp the mould"),
)
