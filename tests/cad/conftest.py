import os

import pytest


def pytest_collect_file():
    """Without the extra these tests skip, except in CI, where importing them fails."""
    if not os.environ.get("CI"):
        for module in ("OCP", "trimesh"):
            pytest.importorskip(module, reason="needs the extra `cad`", exc_type=ImportError)


@pytest.fixture
def read(tmp_path):
    """Save a solid, and read it as a user would."""
    from cbr import read_cad
    from tests.cad.solids import save

    def read(shape, name="part.step", saved_in="MM", **options):
        return read_cad(save(shape, tmp_path / name, saved_in), **options)

    return read
