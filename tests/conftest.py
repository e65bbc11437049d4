import shutil
import time

import pytest
from click.testing import CliRunner
from hypothesis import settings

from cbr import Castbook
from tests.predict.shops import ruled_shop, stock

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def book(tmp_path):
    """An empty castbook, whose file does not exist yet."""
    with Castbook(tmp_path / "test.db") as book:
        yield book


@pytest.fixture
def client(book):
    """An HTTP client for `book`."""
    from api.app import create_app

    return create_app(book).test_client()


@pytest.fixture
def finish(client):
    """Follow the response that started a job to the response with its answer, or its failure."""

    def finish(started, **query):
        assert started.status_code == 202, started.text
        while (status := client.get(started.location).json)["state"] == "running":
            time.sleep(0.01)
        return client.get(status["result"], query_string=query) if status["result"] else client.get(started.location)

    return finish


@pytest.fixture
def run(book):
    """Run a command on `book`. It must exit with `code`, and never with a traceback."""
    from cli.commands import castbook

    def run(*arguments, code=0, **options):
        result = CliRunner().invoke(
            castbook, ["--db", str(book.path), *map(str, arguments)], catch_exceptions=False, **options
        )
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def five_designs(book):
    """`book` with the five designs of the casting paper."""
    pockets = [f"{face} face pocket" for face in ("top", "front", "left", "back", "right", "bottom")]
    designs = [
        pockets[:3],
        pockets[:5],
        pockets[:1],
        [pockets[0], "blind hole"],
        [pockets[0], "blind hole", pockets[5]],
    ]
    for number, features in enumerate(designs, 1):
        book.put_part(str(number), features)
    return book


@pytest.fixture(scope="session")
def sample_file(tmp_path_factory):
    """A rebuilt castbook with the sample foundry. Copy it before writing to it."""
    with Castbook(tmp_path_factory.mktemp("sample") / "sample.db") as book:
        book.load_sample()
        book.rebuild()
    return book.path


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
