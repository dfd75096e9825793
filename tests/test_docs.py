"""The examples in the manual and in docstrings do what they show."""

import doctest
import importlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import sumout

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PACKAGE = Path(sumout.__file__).parent
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@each_page
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    assert not doctest.DocTestRunner(optionflags=FLAGS).run(examples).failed


@each_page
def test_command_examples(page, tmp_path):
    for block in blocks(page, "console"):
        for line, shown in re.findall(r"^\$ sumout (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            command = [sys.executable, "-m", "sumout", *shlex.split(line)]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
            printed = done.stdout + re.sub("sumout: compiling.*\n", "", done.stderr)
            assert doctest.OutputChecker().check_output(shown, printed, FLAGS), printed


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists()


def test_docstrings():
    paths = [path for path in PACKAGE.rglob("*.py") if ">>> " in path.read_text("utf-8")]
    assert paths
    for path in paths:
        name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        module = importlib.import_module(name.removesuffix(".__init__"))
        assert not doctest.testmod(module, optionflags=FLAGS).failed


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "api.md").read_text("utf-8")
    names = [*sumout.__all__, *(name for name in dir(sumout.Network) if not name.startswith("_"))]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", reference)] == []
