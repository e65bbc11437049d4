import pytest

from tests.pages.shop import fill


@pytest.fixture
def shop(book):
    fill(book)
    return book
