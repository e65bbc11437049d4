import pytest

from tests.history.logs import table


@pytest.fixture
def two_parts(book):
    book.import_parts(
        table({"part": "A", "features": "rib", "weight": 5}, {"part": "B", "features": "boss", "weight": 9})
    )
    return book
