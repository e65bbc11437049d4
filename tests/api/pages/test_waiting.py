import threading
import time

import pytest

from api import jobs
from api.pages.waiting import Eventual
from cbr import InputError
from memory.progress import stage


@pytest.fixture
def slow(monkeypatch):
    """Work that goes on until `slow.release` is set, and lists its calls."""
    monkeypatch.setattr(jobs, "PAGE_WAIT", 0.02)

    def slow(size):
        slow.calls.append(size)
        with stage("Thinking", 4) as advance:
            advance(1)
            slow.release.wait(60)
        return size * 2

    slow.calls, slow.release = [], threading.Event()
    yield slow
    slow.release.set()


class Asker(jobs.Jobs):
    def ask(self, *question):
        return Eventual.of(super().ask(*question))


def until(wanted, ask):
    deadline = time.monotonic() + 60
    while not wanted(eventual := ask()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return eventual


def test_slow_work_runs_once_and_shows_its_progress(slow):
    analyses = Asker()

    def ask(size=1):
        return analyses.ask(slow, {"size": size}, lambda: 1)

    assert until(lambda eventual: eventual.progress.done, ask).progress.stage == "Thinking"
    assert ask(5).progress
    slow.release.set()
    assert until(lambda eventual: eventual.answer, ask).answer == 2
    assert slow.calls == [1]


@pytest.mark.parametrize(("size", "version"), [(1, 2), (3, 1)])
def test_an_answer_is_never_given_to_another_question_or_for_older_records(slow, size, version):
    analyses = Asker()
    assert analyses.ask(slow, {"size": 1}, lambda: 1).progress
    slow.release.set()
    found = until(lambda eventual: eventual.answer, lambda: analyses.ask(slow, {"size": size}, lambda: version))
    assert (found.answer, slow.calls) == (2 * size, [1, size])


def test_a_refusal_becomes_the_pages_problem():
    def refuse():
        raise InputError("no prices")

    analyses = Asker()
    assert until(lambda found: found.problem, lambda: analyses.ask(refuse, {}, int)).problem.message == "no prices"
