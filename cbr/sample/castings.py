"""The sample's parts: series of related castings, each in a range of sizes."""

import math
from dataclasses import dataclass
from random import Random

import pandas as pd

from cbr.sample.products import ALLOYS, PRODUCTS, Product

_STRAYS = ("blind hole", "slot", "step", "chamfer", "rib", "sharp inside corner", "no draft", "front face pocket")


@dataclass
class Casting:
    """`revisions` holds the geometric features of revision A, B and so on. `true_weight` outlasts a planted slip."""

    part: str
    name: str
    product: Product
    material: str
    process: str
    ncm: str
    status: str | None
    measures: dict[str, float]
    revisions: list[frozenset[str]]
    true_weight: float
    markup: float = 1.0

    @property
    def revision(self) -> str:
        return chr(ord("A") + len(self.revisions) - 1)


def draw_castings(chance: Random) -> list[Casting]:
    return [
        casting
        for product in PRODUCTS
        for series in range(10, 10 + product.series)
        for casting in _draw_series(product, series, chance)
    ]


def parts_table(castings: list[Casting]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "part": casting.part,
            "revision": chr(ord("A") + age),
            "name": casting.name,
            "status": casting.status,
            "material": casting.material,
            "process": casting.process,
            "ncm": casting.ncm,
            "features": "; ".join(sorted(features)),
            **casting.measures,
        }
        for casting in castings
        for age, features in enumerate(casting.revisions)
    )


def _draw_series(product: Product, series: int, chance: Random) -> list[Casting]:
    material = chance.choice(product.alloys)
    process = chance.choice(ALLOYS[material].processes)
    usual = {feature for feature, share in product.features.items() if chance.random() < share}
    scale = chance.lognormvariate(-0.35 if process in ("investment", "pressure die") else 0, 0.22)
    box = [side * scale * chance.lognormvariate(0, 0.08) for side in product.box]
    fill = product.fill * chance.lognormvariate(0, 0.08)
    castings = []
    for number in range(1, chance.randint(10, 30) + 1):
        features = _vary(usual, product, chance)
        size = chance.lognormvariate(0, 0.2)
        sides = sorted((round(side * size * chance.lognormvariate(0, 0.07)) for side in box), reverse=True)
        metal = fill * (1.15 if "heavy section" in features else 1) * (0.88 if "thin wall" in features else 1)
        weight = math.prod(sides) * 1e-6 * metal * ALLOYS[material].density * chance.lognormvariate(0, 0.05)
        measures = dict(zip(("length", "width", "height", "weight"), (*sides, float(f"{weight:.3g}")), strict=True))
        # Parts without a status stand for ERP records about which the scrap log says nothing.
        status = chance.choices(("cast", "design", None), (88, 4, 8))[0]
        part, name = f"{product.code}-{series}{number:02}", f"{product.name} {sides[0]} (synthetic)"
        castings.append(
            Casting(part, name, product, material, process, product.ncm, status, measures, [features], weight)
        )
    return castings


def _vary(usual: set[str], product: Product, chance: Random) -> frozenset[str]:
    features = usual ^ {name for name, share in product.features.items() if share < 1 and chance.random() < 0.13}
    if chance.random() < 0.25:
        features.add(chance.choice(_STRAYS))
    if any(feature.endswith("face pocket") for feature in features):
        features.add("pocket")
    return frozenset(features)
