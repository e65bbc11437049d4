"""The sample's quotes and demand."""

import datetime
from random import Random

import numpy as np
import pandas as pd

from cbr.sample.castings import Casting
from cbr.sample.history import DAYS, FIRST_DAY
from cbr.sample.products import ALLOYS, PROCESS_COSTS

MONTHS = 36
SUPPLIERS = {"SUP-104": 0.97, "SUP-117": 1.0, "SUP-230": 1.04, "SUP-342": 0.99, "SUP-415": 1.02, "SUP-508": 0.98}
"""Each supplier's level of prices."""


def prices_table(castings: list[Casting], chance: Random) -> pd.DataFrame:
    """One or two suppliers' quotes for each part that is past the design stage."""
    rows = []
    for casting in castings:
        if casting.status == "design":
            continue
        quantity = chance.choice((25, 50, 100, 100, 250, 500))
        level = _fair_price(casting, quantity) * (casting.markup if casting.markup != 1 else chance.gauss(1, 0.05))
        for supplier in chance.sample(list(SUPPLIERS), chance.choice((1, 1, 1, 2))):
            price = round(level * SUPPLIERS[supplier] * chance.gauss(1, 0.02), 2)
            date = FIRST_DAY + datetime.timedelta(chance.randrange(DAYS - 365, DAYS))
            rows.append((casting.part, price, supplier, date.isoformat(), quantity, "EUR"))
    return pd.DataFrame(rows, columns=["part", "price", "supplier", "date", "quantity", "currency"])


def demand_table(castings: list[Casting], seed: int) -> pd.DataFrame:
    """A column for each month. A product's parts share a season; a fifth of all parts are slow-moving spares."""
    rng = np.random.default_rng(seed)
    sold = [casting for casting in castings if casting.status != "design"]
    shape, month = (len(sold), 1), np.arange(MONTHS)
    peak = np.array([casting.product.peak_month - 1 for casting in sold]).reshape(shape)
    season = 1 + rng.uniform(0.2, 0.55, shape) * np.cos((month - peak) * np.pi / 6)
    level = np.where(rng.random(shape) < 0.2, rng.uniform(0.1, 0.9, shape), rng.lognormal(3.8, 0.8, shape))
    trend = np.exp(rng.normal(0, 0.008, shape) * month)
    quantities = rng.poisson(level * season * trend * rng.lognormal(0, 0.1, (len(sold), MONTHS)))
    table = pd.DataFrame(quantities, columns=(np.datetime64(FIRST_DAY, "M") + month).astype(str).tolist())
    table.insert(0, "part", [casting.part for casting in sold])
    return table


def _fair_price(casting: Casting, quantity: int) -> float:
    metal = ALLOYS[casting.material].cost * PROCESS_COSTS[casting.process] * casting.true_weight**0.88
    cores = len(casting.revisions[-1] & {"undercut", "blind hole", "window"})
    return (2 + metal * (1 + 0.05 * cores)) * (quantity / 100) ** -0.08
