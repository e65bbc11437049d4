"""Small synthetic catalogues whose true sizes and prices are known."""

import numpy as np
import pandas as pd

SIDES = ["length", "width", "height"]
# The sides in mm, the share of their box that is metal, and the customs class.
KINDS = {
    "bracket": ((120, 60, 30), 0.30, "7326.90"),
    "housing": ((300, 220, 160), 0.15, "8483.30"),
    "shaft": ((400, 35, 35), 0.70, "8483.10"),
}
PER_KILOGRAM = {"iron": 3.0, "bronze": 12.0}


def fair_price(weight, material, quantity=100):
    return PER_KILOGRAM[material] * weight**0.9 * (quantity / 100) ** -0.15


def castings(count=120, seed=0):
    """Indexed by part. `P000`, `P003`, … are brackets; `P001`, … housings; `P002`, … shafts."""
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        kind = list(KINDS)[number % 3]
        box, fill, ncm = KINDS[kind]
        sides = (np.array(box) * rng.lognormal(0, 0.12) * rng.lognormal(0, 0.04, 3)).round(1)
        weight = round(sides.prod() * 7.5e-6 * fill * rng.lognormal(0, 0.03), 3)
        material, quantity = str(rng.choice(list(PER_KILOGRAM))), float(rng.choice([10, 100, 1000]))
        rows.append(
            {
                "part": f"P{number:03}",
                "features": f"{kind}; ncm: {ncm}",
                "material": material,
                **dict(zip(SIDES, sides, strict=True)),
                "weight": weight,
                "quantity": quantity,
                "annual_usage": 1000.0,
                "price": round(fair_price(weight, material, quantity) * rng.lognormal(0, 0.04), 2),
            }
        )
    return pd.DataFrame(rows).set_index("part")


def load(book, parts):
    book.import_parts(parts.reset_index())
    return book


def flagged(table):
    return table[table["flagged"]].set_index("part")
