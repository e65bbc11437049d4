"""What the sample foundry makes, and from what."""

from typing import NamedTuple


class Alloy(NamedTuple):
    density: float  # g/cm³
    cost: float  # of a casting of 1 kg
    pouring_temperature: int  # °C
    processes: tuple[str, ...]


class Product(NamedTuple):
    """`features` gives the chance that a series of this product has each. `fill` is the share of its box in metal."""

    name: str
    code: str
    ncm: str
    series: int
    box: tuple[int, int, int]
    fill: float
    peak_month: int
    alloys: tuple[str, ...]
    features: dict[str, float]


ALLOYS = {
    "GJL-250": Alloy(7.2, 3.1, 1400, ("green sand", "green sand", "no-bake sand", "shell mould")),
    "GJS-400": Alloy(7.1, 3.9, 1420, ("green sand", "green sand", "no-bake sand")),
    "GJS-600": Alloy(7.2, 4.3, 1420, ("green sand", "shell mould")),
    "GS-52": Alloy(7.85, 6.4, 1590, ("no-bake sand", "no-bake sand", "investment")),
    "CF8M": Alloy(7.9, 15.0, 1580, ("investment", "investment", "no-bake sand")),
    "AlSi7Mg": Alloy(2.68, 10.5, 730, ("gravity die", "gravity die", "green sand")),
    "AlSi9Cu3": Alloy(2.75, 7.8, 670, ("pressure die",)),
    "CuSn12": Alloy(8.7, 19.0, 1140, ("shell mould", "no-bake sand")),
}

PROCESS_COSTS = {
    "green sand": 1.0,
    "no-bake sand": 1.2,
    "shell mould": 1.25,
    "gravity die": 1.0,
    "pressure die": 0.85,
    "investment": 1.7,
}

# fmt: off
PRODUCTS = (
    Product("Pump housing", "PH", "8413.91.90", 16, (340, 280, 200), 0.2, 5, ("GJL-250", "GJS-400", "CF8M", "CuSn12"), {
        "pocket": 1, "top face pocket": 1, "through hole": 0.9, "boss": 0.9, "blind hole": 0.6, "fillet": 0.7,
        "front face pocket": 0.4, "heavy section": 0.45, "thick-to-thin junction": 0.5, "undercut": 0.4}),
    Product("Gearbox housing", "GH", "8483.90.00", 16, (460, 320, 260), 0.14, 3, ("GJL-250", "GJS-400", "AlSi7Mg"), {
        "pocket": 1, "top face pocket": 1, "rib": 0.9, "boss": 0.9, "window": 0.6, "through hole": 0.8,
        "blind hole": 0.7, "fillet": 0.6, "thick-to-thin junction": 0.5, "thin wall": 0.3, "left face pocket": 0.3,
        "right face pocket": 0.3, "sharp inside corner": 0.25}),
    Product("Bearing housing", "BH", "8483.30.90", 12, (210, 110, 70), 0.42, 9, ("GJL-250", "GJS-400", "GS-52"), {
        "through hole": 1, "step": 0.8, "slot": 0.6, "boss": 0.5, "fillet": 0.7, "chamfer": 0.5, "heavy section": 0.5,
        "bottom face pocket": 0.35}),
    Product("Valve body", "VB", "8481.90.90", 15, (230, 170, 150), 0.27, 10, ("GS-52", "CF8M", "GJS-400", "CuSn12"), {
        "through hole": 1, "boss": 0.8, "undercut": 0.8, "step": 0.5, "fillet": 0.6, "heavy section": 0.5,
        "thick-to-thin junction": 0.65, "sharp inside corner": 0.35, "blind hole": 0.4}),
    Product("Exhaust manifold", "EM", "8409.99.99", 9, (520, 150, 110), 0.13, 1, ("GJS-400", "GJS-600", "CF8M"), {
        "through hole": 1, "thin wall": 0.85, "undercut": 0.9, "boss": 0.7, "window": 0.5, "fillet": 0.8,
        "thick-to-thin junction": 0.4}),
    Product("Hydraulic manifold", "HM", "8412.90.80", 9, (190, 130, 100), 0.68, 4, ("GJS-400", "GJL-250"), {
        "blind hole": 1, "through hole": 0.9, "heavy section": 0.9, "chamfer": 0.6, "step": 0.4, "no draft": 0.35,
        "back face pocket": 0.3}),
    Product("Mounting bracket", "MB", "8708.99.90", 20, (220, 130, 90), 0.17, 3,
            ("GJS-400", "GJS-600", "GS-52", "AlSi7Mg", "AlSi9Cu3"), {
        "rib": 0.9, "through hole": 0.9, "slot": 0.5, "boss": 0.5, "window": 0.4, "fillet": 0.55, "step": 0.3,
        "sharp inside corner": 0.4, "thick-to-thin junction": 0.3}),
    Product("Cover", "CV", "8483.90.00", 14, (280, 220, 40), 0.25, 6, ("AlSi9Cu3", "AlSi7Mg", "GJL-250"), {
        "pocket": 1, "bottom face pocket": 1, "thin wall": 0.7, "through hole": 0.9, "rib": 0.5, "boss": 0.4,
        "fillet": 0.7, "no draft": 0.2}),
    Product("Impeller", "IM", "8413.91.90", 9, (240, 240, 80), 0.19, 5, ("CF8M", "CuSn12", "GJL-250"), {
        "through hole": 1, "rib": 1, "thin wall": 0.8, "boss": 0.9, "undercut": 0.7, "fillet": 0.6,
        "thick-to-thin junction": 0.6}),
    Product("Pulley", "PU", "8483.50.10", 10, (300, 300, 70), 0.36, 8, ("GJL-250", "GJS-600"), {
        "through hole": 1, "boss": 0.9, "window": 0.6, "slot": 0.6, "step": 0.5, "fillet": 0.8, "chamfer": 0.5,
        "heavy section": 0.4, "rib": 0.3}),
    Product("Motor frame", "MF", "8503.00.90", 10, (330, 260, 260), 0.12, 11, ("AlSi9Cu3", "GJL-250"), {
        "through hole": 1, "rib": 1, "thin wall": 0.75, "boss": 0.6, "blind hole": 0.6, "no draft": 0.35,
        "right face pocket": 0.4, "sharp inside corner": 0.3, "fillet": 0.5}),
    Product("Lever", "LV", "8431.49.29", 10, (310, 80, 45), 0.33, 4, ("GS-52", "GJS-600"), {
        "through hole": 1, "boss": 0.9, "rib": 0.5, "slot": 0.4, "fillet": 0.6, "chamfer": 0.3,
        "sharp inside corner": 0.35, "thick-to-thin junction": 0.35}),
)
# fmt: on
