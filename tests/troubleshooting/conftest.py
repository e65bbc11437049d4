import shutil

import pytest

from cbr import Castbook
from tests.troubleshooting.shops import ruled_shop, stock


@pytest.fixture(scope="session")
def fitted_file(tmp_path_factory):
    with Castbook(tmp_path_factory.mktemp("shop") / "shop.db") as book:
        stock(book, *ruled_shop()).refit()
    return book.path


@pytest.fixture
def shop(book, fitted_file):
    """`book`, holding the ruled shop with its model fitted."""
    shutil.copy(fitted_file, book.path)
    return book
