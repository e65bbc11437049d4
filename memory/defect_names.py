"""Common casting defects, under the seven classes of the International Atlas of Casting Defects.

Names joined by "=" are one defect. Related defects, and words that shops use for more than one, stand apart.
"""

import re

CLASSES = {
    "A": "Metal that should not be there",
    "B": "Cavities",
    "C": "Breaks in the metal",
    "D": "Faults of the surface",
    "E": "Metal that is missing",
    "F": "Wrong size or shape",
    "G": "Foreign matter or wrong structure",
}

_NAMES = {
    "A": """flash = flashing; fin = finning; veining = vein; swell = swelling; erosion = sand erosion; wash = sand wash;
        crush = mould crush; drop = mould drop; raised core; raised sand; heat check mark""",
    "B": """blowhole; pinhole = pinholing = pinhole porosity; gas porosity; gas hole; porosity; core blow;
        air entrapment = entrapped air = trapped air; blister = blistering; shrinkage; shrinkage cavity; pipe;
        shrinkage porosity = shrink porosity; microshrinkage; microporosity; centreline shrinkage = axial shrinkage;
        corner shrinkage; sponge shrinkage; open shrinkage; fissure""",
    "C": """hot tear = hot tearing; hot crack = hot cracking; cold crack = cold cracking; crack = cracking;
        quench crack = quench cracking; cold shut = cold lap; interrupted pour; unfused chaplet; breakage""",
    "D": """rough surface = surface roughness; metal penetration; burn on = burnt on sand = burned on sand; burn in;
        scab = scabbing; expansion scab; rat tail; buckle; sink mark = surface sink; flow mark = flow line; orange peel;
        elephant skin; surface fold; soldering = die soldering; drag mark; scale; pitting; stain; dent""",
    "E": """misrun; short pour = poured short; short shot; non fill; run out; bleeder; broken casting""",
    "F": """mismatch; mould shift; core shift = shifted core; distortion; warpage = warping; deformation;
        out of tolerance; wrong shrinkage allowance; excessive rapping; mould creep""",
    "G": """inclusion; sand inclusion; slag inclusion; dross = dross inclusion; oxide inclusion; cold shot;
        oxide film = oxide skin; hard spot; chill; inverse chill; lustrous carbon; graphite flotation;
        chunky graphite; low nodularity = poor nodularity; segregation; coarse grain""",
}


def _plain(name: str) -> str:
    """Without what varies between spellings of one name: spaces, hyphens, British or American, and the plural."""
    joined = re.sub(r"[\s_-]", "", name).replace("mould", "mold").replace("centre", "center")
    return re.sub(r"ies$", "y", joined).removesuffix("s")


_ENTRIES = {
    _plain(name): (entry.split("=")[0].strip(), letter)
    for letter, entries in _NAMES.items()
    for entry in entries.split(";")
    for name in entry.split("=")
}


def look_up(folded: str) -> tuple[str, str] | None:
    """A defect's usual name and the letter of its class, if it is listed."""
    return _ENTRIES.get(_plain(folded))
