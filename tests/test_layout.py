"""Imports follow the flow one way, and each stage's digest covers the code that it uses and no more."""

import ast
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, shell

from newsfuse import digests, plugins
from newsfuse.code_stage import write_code_digests
from newsfuse.files import CODE

# Each may import only those before it. Loose modules that are not listed come first of all.
FLOW = [
    *("tables", "corpus", "store", "encoders", "matching", "splitting", "layers", "heads", "model", "training"),
    *("known", "evaluation", "reporting", "params", "checks", "code_stage", "stage", "prediction", "api", "__init__"),
    *("measuring", "comparing", "tuning", "study", "serving", "cli", "__main__"),
]
NEVER = {("prediction", "training"), ("evaluation", "training"), ("reporting", "training")}


def imports_between_steps():
    for path in digests.LIBRARY.rglob("*.py"):
        step = path.relative_to(digests.LIBRARY).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom | ast.Import):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for parts in ((prefix + alias.name).split(".") for alias in node.names):
                    if parts[0] == "newsfuse" and parts[1:]:
                        yield step, parts[1], path.name


def test_imports_follow_the_flow():
    def place(step):
        return FLOW.index(step) if step in FLOW else -1

    assert {path.parent.name for path in digests.LIBRARY.glob("*/__init__.py")} <= set(FLOW)
    found = list(imports_between_steps())
    assert len(found) > 500
    assert [(a, b, file) for a, b, file in found if place(b) > place(a) or (a, b) in NEVER] == []


@pytest.fixture
def changed_by(here, monkeypatch):
    """Append to a file of a copy of the code, and return the digests that change."""
    library = shutil.copytree(digests.LIBRARY, here / "site" / "newsfuse", ignore=shutil.ignore_patterns("*.pyc"))
    for module in (digests, plugins):
        monkeypatch.setattr(module, "LIBRARY", library)
    shutil.copytree(ROOT / "stages", "stages")
    Path("mine").mkdir()
    Path("mine/blocks.py").write_text("WIDTH = 1\n")
    Path("mine/wide.py").write_text("from . import blocks\nimport newsfuse.heads.mvae\nHEAD = 1\n")
    Path("mine/forum.py").write_text("def read():\n    from mine.blocks import WIDTH\nREADER = read\n")

    def listings():
        write_code_digests()
        return {path.relative_to(CODE).as_posix(): path.read_text() for path in CODE.rglob("*") if path.is_file()}

    def change(name, addition):
        before = listings()
        with digests.path_of(name).open("a") as file:
            file.write(addition)
        return {name for name, listing in listings().items() if listing != before[name]}

    return change


def test_a_change_reaches_the_code_that_uses_it_and_no_other(changed_by):
    assert changed_by("newsfuse/heads/mvae.py", "X = 1\n") == {"newsfuse/heads/mvae.py", "mine/wide.py"}
    assert changed_by("mine/blocks.py", "X = 1\n") == {
        *("mine/blocks.py", "mine/wide.py", "mine/forum.py", "readers/forum")
    }
    for name in ("reporting/figures.py", "reporting/page.html", "evaluation/params.py"):
        assert changed_by(f"newsfuse/{name}", "X = 1\n") == {"stages/evaluate.py"}
    assert changed_by("newsfuse/training/loop.py", "X = 1\n") == {"stages/train.py"}
    assert changed_by("newsfuse/cli/predict.py", "X = 1\n") == set()
    assert changed_by("newsfuse/files.py", '\n# A comment.\n"""A docstring."""\n') == set()


def test_every_file_that_a_page_is_made_of_is_watched(changed_by):
    for path in (digests.LIBRARY / "reporting").rglob("*.html"):
        name = path.relative_to(digests.LIBRARY.parent).as_posix()
        assert changed_by(name, "<p>") == {"stages/evaluate.py"}, name


def test_a_stage_that_has_loaded_the_optimizers_ends_quietly():
    assert shell("python", "-c", "import stages, torch._dynamo", PYTHONPATH=str(ROOT)).stderr == ""
