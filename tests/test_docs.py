"""The docs' examples run, and the docs leave out no command."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from cli.commands import castbook

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, sample_file, tmp_path, monkeypatch):
    """In order, in a folder whose castbook.db holds the sample foundry."""
    shutil.copy(sample_file, tmp_path / "castbook.db")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CASTBOOK_DB", raising=False)
    names = {}
    for language, block in re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
            continue
        for line in re.findall(r"^\$ (.*)", block.replace("\\\n", " "), re.M):
            command, _, redirected = line.partition(" > ")
            program, *arguments = shlex.split(command, comments=True)
            assert program == "castbook", line
            result = CliRunner().invoke(castbook, arguments, catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"
            if redirected:
                Path(redirected.split()[0]).write_bytes(result.stdout_bytes)


def commands(group, path=()):
    for name, command in group.commands.items():
        yield from commands(command, (*path, name)) if isinstance(command, click.Group) else [(*path, name)]


def test_every_command_is_in_the_docs():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    patterns = {path: r"(castbook |`)(--db \S+ )?" + r" (\S+\|)?".join(path) + r"\b" for path in commands(castbook)}
    assert [" ".join(path) for path, pattern in patterns.items() if not re.search(pattern, text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_ci_runs_the_readmes_test_command():
    command = next(line for line in PAGES[0].read_text("utf-8").splitlines() if line.endswith("pytest"))
    assert command in (ROOT / ".ci" / "run").read_text()
