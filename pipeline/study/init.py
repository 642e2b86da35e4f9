"""A new, self-contained study: git, DVC, params, and its own copy of the stage code."""

import shutil
from pathlib import Path

from pipeline.errors import UserError
from pipeline.files import PARAMS
from pipeline.study.document import Document
from pipeline.study.presets import DEFAULT_HEADS, PRESETS, TEMPLATE, apply, keep
from pipeline.study.tools import git

INSTALLED = Path(__file__).parents[2]
# The repository's own files. A wheel carries them in newsfuse/study.
FILES = ("dvc.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore")


def write_demo_params(path: Path) -> None:
    document = Document(TEMPLATE)
    values = document.values
    apply(values, PRESETS["demo"])
    keep(values["heads"], DEFAULT_HEADS)
    keep(values["encoders"], {name for head in values["heads"].values() for name in head["inputs"]})
    document.save(path)


def init(folder: Path) -> str:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists and is not an empty folder. Choose a new one")
    if not shutil.which("git"):
        raise UserError("a study needs git, which is not installed")
    packaged = INSTALLED / "newsfuse" / "study"
    (folder / ".dvc").mkdir(parents=True)
    for name in FILES:
        shutil.copyfile((packaged if packaged.is_dir() else INSTALLED) / name, folder / name)
    for package in ("pipeline", "stages"):
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(INSTALLED / package, folder / package, ignore=skipped, copy_function=shutil.copyfile)
    write_demo_params(folder / PARAMS)
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    try:
        git(folder, "commit", "--quiet", "--message", "Start a newsfuse study")
        note = ""
    except UserError:
        note = "Git could not commit. Set user.name and user.email and commit, as `dvc exp` and `compare` need one.\n"
    return f"{note}Made the study {folder}. In it, run `dvc repro` for the demo, or `newsfuse use` for your data."
