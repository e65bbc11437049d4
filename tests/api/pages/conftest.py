from dataclasses import is_dataclass

import pytest
from jinja2 import Undefined

from tests.api.pages.shop import fill


@pytest.fixture
def shop(book):
    fill(book)
    return book


@pytest.fixture(autouse=True)
def strict_fields(monkeypatch):
    """Jinja renders a field that an answer lacks as nothing, so a renamed one would go unnoticed."""
    lenient = Undefined.__init__

    def strict(self, hint=None, obj=None, name=None, **options):
        assert not is_dataclass(obj), f"{type(obj).__name__} has no field {name!r}"
        lenient(self, hint, obj, name, **options)

    monkeypatch.setattr(Undefined, "__init__", strict)
