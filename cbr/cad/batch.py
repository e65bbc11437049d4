"""Many models at once: reading them side by side, and adding them to what is known of their parts."""

import math
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path, PurePosixPath

import numpy as np

from cbr.cad.model import FORMATS, Setup, part_id, read_model, rounded
from cbr.cad.results import CadModel, KeptMeasure, SkippedFile
from cbr.cad.workers import MAX_WORKERS, WORKERS
from memory import limits
from memory.designs import SIDES
from memory.errors import InputError
from memory.progress import stage
from memory.records import PartBatch, Tally
from memory.store import designs
from memory.store.database import Connection
from memory.store.merge import Merge
from memory.store.model_measures import read_model_measures, write_model_measures
from memory.store.part_import import import_parts
from memory.store.revisions import find_revision, read_revisions, require_revision

MAX_FILES = 100_000
BYTES_FOR_A_WORKER = 2**20
"""Less than this is read before another worker could start."""
Files = Mapping[str, Path | bytes]
"""Each file's name, with any folders above it, and its place or its content."""


def find_models(place: Path) -> Files:
    """The one file, or the STEP and STL files in a folder and those below it. Hidden ones are passed over."""
    if place.is_file():
        return {place.name: place}
    if not place.is_dir():
        raise InputError(f"there is no folder {place}")
    found = {}
    for folder, below, names in os.walk(place):
        below[:] = [name for name in below if not name.startswith(".")]
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            if path.suffix.lower() in FORMATS:
                found[path.relative_to(place).as_posix()] = path
    if not found:
        raise InputError(f"{place} holds no STEP (.step, .stp) or STL (.stl) file")
    return found


def read_models(files: Files, setup: Setup) -> tuple[list[CadModel], list[SkippedFile]]:
    """One model for each part, in order of id, and the files that gave none."""
    limits.check_count("files", files, MAX_FILES)
    chosen, skipped = _one_file_a_part(files)
    models = []

    def read(name: str) -> CadModel:
        limits.check_name("the part id", part_id(PurePosixPath(name)))
        source = files[name]
        return read_model(source if isinstance(source, Path) else (name, source), setup)

    work = sum(_size(files[name]) for name in chosen)
    threads = ThreadPoolExecutor(min(1 + work // BYTES_FOR_A_WORKER, MAX_WORKERS))
    try:
        with WORKERS.engaged(), stage("Reading models", len(chosen)) as advance:
            reading = {threads.submit(read, name): name for name in chosen}
            for done in as_completed(reading):
                try:
                    models.append(done.result())
                except InputError as error:
                    name = reading[done]
                    skipped.append(SkippedFile(name, error.message.removeprefix(f"{PurePosixPath(name).name} ")))
                advance(1)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    return sorted(models, key=lambda model: model.part), sorted(skipped, key=lambda each: each.file)


def store_models(
    db: Connection, models: Sequence[CadModel], revision: str | None, overwrite: bool
) -> tuple[Tally, list[KeptMeasure]]:
    """Replace what earlier models gave, and keep everything else.

    A stored size or weight may have been measured on the real casting, so it gives way only if a model gave it, if it
    belongs to an earlier revision, or with consent.
    """
    known = read_revisions(db, (model.part for model in models))
    rows, kept = [], []
    for model in models:
        revisions = known.get(model.part, [])
        current = find_revision(revisions, revision)
        stored = designs.read_part(db, model.part, current and current.revision).measures if revisions else {}
        earlier = read_model_measures(db, revisions[: revisions.index(current) + 1] if current else revisions)
        measures = dict(model.measures)
        if "weight" not in measures and "weight" in earlier and stored.get("weight") == earlier["weight"]:
            measures["weight"] = rounded(earlier["weight"] * measures["solid_volume"] / earlier["solid_volume"])
        # The three sides stand or fall together, since your length may be the model's width.
        for group in (SIDES, ("weight",)) if current and not overwrite else ():
            if any(name in stored and stored[name] != earlier.get(name) for name in group):
                given = {name: measures.pop(name) for name in group if name in measures}
                kept += _differences(model.part, stored, given)
        rows.append(measures)
    batch = PartBatch(
        [model.part for model in models],
        [revision] * len(models),
        features={"cad": [";".join(model.features) if model.format == "step" else None for model in models]},
        measures={name: np.array([row.get(name, np.nan) for row in rows]) for name in sorted(set().union(*rows))},
    )
    tally = import_parts(db, batch, Merge(db, "cad", overwrite=True))
    known = read_revisions(db, batch.parts)
    for part, measures in zip(batch.parts, rows, strict=True):
        write_model_measures(db, require_revision(known[part], part, revision), measures)
    return tally, kept


def _size(source: Path | bytes) -> int:
    return len(source) if isinstance(source, bytes) else source.stat().st_size if source.is_file() else 0


def _differences(part: str, stored: Mapping[str, float], given: Mapping[str, float]) -> list[KeptMeasure]:
    return [
        KeptMeasure(part, name, stored[name], value)
        for name, value in given.items()
        if name in stored and not any(math.isclose(stored[name], each, rel_tol=0.02) for each in given.values())
    ]


def _one_file_a_part(files: Files) -> tuple[list[str], list[SkippedFile]]:
    """A STEP file is preferred to the STL file of the same name. Between two of one kind, nothing can choose."""
    by_part: dict[str, list[str]] = {}
    for name in sorted(files):
        by_part.setdefault(part_id(PurePosixPath(name)), []).append(name)
    chosen, skipped = [], []
    for part, names in by_part.items():
        rivals = [name for name in names if FORMATS.get(PurePosixPath(name).suffix.lower()) == "step"] or names
        if len(rivals) == 1:
            chosen += rivals
        else:
            problem = f"is one of {len(rivals)} models of part {part}; keep one"
            skipped += [SkippedFile(name, problem) for name in rivals]
    return chosen, skipped
