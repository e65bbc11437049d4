"""The rules of docs/architecture.md that import-linter cannot see."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

from cbr.formatting import spell_options

ROOT = Path(__file__).parents[1]


def nodes(kind, *packages):
    trees = (ast.parse(path.read_text("utf-8")) for package in packages for path in (ROOT / package).rglob("*.py"))
    return [node for tree in trees for node in ast.walk(tree) if isinstance(node, kind)]


def test_no_two_classes_share_a_name():
    names = Counter(node.name.lstrip("_") for node in nodes(ast.ClassDef, "api", "cbr", "cli", "memory"))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("question", sorted(path.parent.name for path in ROOT.glob("cbr/*/operations.py")))
def test_each_question_has_its_name_in_the_commands_and_the_tests(question):
    assert (ROOT / "cli" / f"{question}.py").exists()
    assert (ROOT / "tests" / question).is_dir()
    assert (ROOT / "api" / f"{question}.py").exists() or (ROOT / "api" / question).is_dir()


def test_the_core_writes_no_flags_of_the_command_line():
    texts = [node.value for node in nodes(ast.Constant, "cbr", "memory") if isinstance(node.value, str)]
    assert [text for text in texts if re.search(r"(^|\s)--[a-z]", text)] == []


def test_an_interface_spells_options_but_not_users_text():
    message = """the part's 'a `sheet`' or "it's `sheet`" needs `sheet`, not `other`"""
    assert spell_options(message, {"sheet": "--sheet"}.get) == message.replace("needs `sheet`", "needs --sheet")
