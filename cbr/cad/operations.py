"""Parts and questions from CAD files."""

import os
from collections.abc import Mapping
from pathlib import Path

from cbr.base import Operations
from cbr.cad.batch import find_models, read_models, store_models
from cbr.cad.model import Unit, check_setup, read_model
from cbr.cad.results import CadImport, CadModel
from memory import limits
from memory.store.history import changing


class CadOperations(Operations):
    def read_model(
        self,
        content: bytes,
        filename: str,
        *,
        unit: Unit | None = None,
        pull: str = "+z",
        front: str | None = None,
        density: float | None = None,
    ) -> CadModel:
        """The features and measures of an uploaded STEP file, or the measures of an STL file. Nothing is stored.

        `unit` is needed for STL. `pull` is the direction in which the pattern leaves the mould, and so the top: an axis
        such as `-y`, or three numbers such as `0,1,1`. `front` is `-y` unless that is along the pull. A `density`, in
        g/cm³, gives the weight.
        """
        return read_model((filename, content), check_setup(unit, pull, front, density))

    def import_cad(
        self,
        source: str | os.PathLike[str] | Mapping[str, bytes],
        *,
        unit: Unit | None = None,
        pull: str = "+z",
        front: str | None = None,
        density: float | None = None,
        revision: str | None = None,
        overwrite: bool = False,
    ) -> CadImport:
        """Add the models in a folder, or uploads by file name, to the parts that the files are named for.

        They replace the features and measures of earlier models. A length, width, height or weight from your own
        records stays, unless you `overwrite` it. A file that cannot be read is listed, and the others still load.
        """
        setup = check_setup(unit, pull, front, density)
        revision = limits.check_name("revision", revision) if revision else None
        models, skipped = read_models(source if isinstance(source, Mapping) else find_models(Path(source)), setup)
        if not models:
            return CadImport(0, 0, 0, tuple(skipped), ())
        files = ", ".join(list(source)[:5]) if isinstance(source, Mapping) else Path(source).name
        with changing(self._store, "import CAD models", source=files, layout="cad", create=True) as db:
            tally, kept = store_models(db, models, revision, overwrite)
        return CadImport(tally.added, tally.changed, tally.unchanged, tuple(skipped), tuple(kept))
