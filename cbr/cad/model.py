"""One CAD file: what may be asked of it, and the answer."""

import math
import os
import re
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal, get_args

from cbr.cad.results import CadModel
from cbr.cad.workers import WORKERS
from memory import limits
from memory.errors import InputError, LimitError

Unit = Literal["mm", "cm", "m", "in"]
Direction = str | Sequence[float]
Vector = tuple[float, ...]

FORMATS = {".step": "step", ".stp": "step", ".stl": "stl"}
_MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}


@dataclass(frozen=True)
class Setup:
    """How to read models: checked, with the directions as unit vectors at right angles."""

    unit: Unit | None
    pull: Vector
    front: Vector
    density: float | None


def read_cad(
    path: str | os.PathLike[str],
    *,
    unit: Unit | None = None,
    pull: Direction = "+z",
    front: Direction | None = None,
    density: float | None = None,
) -> CadModel:
    """The features and measures of the one solid in a STEP file, or the measures of an STL mesh.

    `unit` is needed for STL, which does not state one. `pull` is the direction in which the pattern leaves the mould,
    and so the top: an axis such as "-y", or three numbers. `front` is -y unless that is along the pull. A `density`, in
    g/cm³, gives the weight.
    """
    return read_model(Path(path), check_setup(unit, pull, front, density))


def read_model(source: Path | tuple[str, bytes], setup: Setup) -> CadModel:
    """Read a file, or an upload's name and content."""
    name = PurePath(source if isinstance(source, Path) else source[0].replace("\\", "/"))
    try:
        format = _format(name, setup)
        content = _content(source) if isinstance(source, Path) else source[1]
        if len(content) > limits.MODEL_BYTES:
            raise LimitError(f"is over the limit of {limits.MODEL_BYTES // 2**20} MB")
        if not content:
            raise InputError("is empty")
        scale = _MILLIMETRES[setup.unit or "mm"]
        found = WORKERS.ask({"format": format, "scale": scale, "pull": setup.pull, "front": setup.front}, content)
    except InputError as error:
        raise type(error)(f"{name.name} {error.message}", error.fields or {"file": [error.message]}) from None
    measures = found["measures"]
    if setup.density:
        measures["weight"] = measures["solid_volume"] * setup.density / 1e6
    return CadModel(part_id(name), format, tuple(found["features"]), {k: rounded(v) for k, v in measures.items()})


def part_id(name: PurePath) -> str:
    return name.stem.strip()


def rounded(value: float) -> float:
    """To six figures, so that 100 mm is not 99.99999999 when the model is turned."""
    return float(f"{value:.6g}")


def check_setup(unit: Unit | None, pull: Direction, front: Direction | None, density: float | None) -> Setup:
    if unit is not None:
        limits.check_choice("unit", unit, get_args(Unit))
    if density is not None and not 0.01 <= limits.check_number("density", density) <= 25:
        raise InputError.at("density", f"must be in g/cm³, such as 7.2 for iron or 2.7 for aluminium, not {density:g}")
    top = _direction("pull", pull)
    # Systems that have y up look at the front from +z.
    usual = (0.0, -1.0, 0.0) if abs(top[1]) < 0.9 else (0.0, 0.0, math.copysign(1, top[1]))
    ahead = usual if front is None else _direction("front", front)
    along = sum(a * b for a, b in zip(ahead, top, strict=True))
    if abs(along) > 0.99:
        raise InputError.at("front", "must not be along the pull")
    return Setup(unit, top, _direction("front", [a - along * b for a, b in zip(ahead, top, strict=True)]), density)


def _direction(field: str, given: Direction) -> Vector:
    if isinstance(given, str) and (axis := re.fullmatch(r"([+-]?)([xyz])", given.strip().lower().replace("−", "-"))):
        return tuple(float(f"{axis[1]}1") if name == axis[2] else 0.0 for name in "xyz")
    try:
        x, y, z = map(float, re.split(r"[\s,;]+", given.strip(" ()[]")) if isinstance(given, str) else given)
    except (TypeError, ValueError):
        x = y = z = 0.0
    if not 1e-100 < (length := math.hypot(x, y, z)) < 1e100:
        raise InputError.at(field, f"must be an axis such as +z or -y, or three numbers such as 0,1,1, not {given!r}")
    return x / length, y / length, z / length


def _format(name: PurePath, setup: Setup) -> Literal["step", "stl"]:
    if (format := FORMATS.get(name.suffix.lower())) is None:
        raise InputError("is not a STEP (.step, .stp) or STL (.stl) file; export it as STEP")
    if format == "stl" and not setup.unit:
        problem = "is an STL file, which does not state its unit: give `unit` as mm, cm, m or in"
        raise InputError(problem, {"unit": ["is needed for STL"]})
    return "stl" if format == "stl" else "step"


def _content(path: Path) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError("is not a file")
        with path.open("rb") as stream:
            return stream.read(min(path.stat().st_size, limits.MODEL_BYTES + 1))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
