"""Small synthetic shops whose rules are known."""

import numpy as np
import pandas as pd

ORDINARY = ["boss", "rib", "flange", "slot", "pocket", "lug"]


def ruled_shop(count=400, seed=0):
    """Thin walls bring misruns and weight brings shrinkage; dents come by chance. Returns parts and episodes."""
    rng = np.random.default_rng(seed)
    parts, episodes = [], []
    for number in range(count):
        part, thin, weight = f"P{number:04}", rng.random() < 0.3, round(float(rng.lognormal(2, 0.8)), 2)
        alloy = str(rng.choice(["alloy: iron", "alloy: steel"]))
        features = [alloy, *["thin wall"] * thin, *rng.choice(ORDINARY, 3, replace=False)]
        parts.append({"part": part, "status": "cast", "features": ";".join(features), "weight": weight})
        run = {"part": part, "date": str(np.datetime64("2024-01-01") + number), "poured": 100, "scrapped": 0}
        troubles = [
            (0.8 if thin else 0.03, "misrun", "cold metal", "pour hotter" if alloy == "alloy: iron" else "pour faster"),
            (0.7 if weight > 15 else 0.03, "shrinkage", "poor feeding", "add a riser"),
            (0.1, "dent", None, None),
        ]
        episodes += [
            run | {"defect": defect, "cause": cause, "cure": cure, "outcome": cure and "worked", "scrapped": 20}
            for chance, defect, cause, cure in troubles
            if rng.random() < chance
        ] or [run]
    return pd.DataFrame(parts), pd.DataFrame(episodes)


def stock(book, parts, episodes):
    book.import_parts(parts)
    book.import_episodes(episodes)
    return book


def cast(book, part, features, *defects, measures=None, **facts):
    """Add a cast part, with an episode for each defect."""
    book.put_part(part, features, measures, status="cast")
    return [book.record(part, defect, **facts) for defect in defects]


def risk_of(prediction, defect):
    return next(risk for risk in prediction.risks if risk.defect == defect)
