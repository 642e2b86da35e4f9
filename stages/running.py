"""How every stage starts."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from pipeline.errors import plain_errors
from pipeline.params import load_params


def run(stage: Callable[..., str]) -> None:
    """Check params.yaml, call the stage with it and the command's arguments, and print its summary."""
    with plain_errors():
        print(stage(load_params(), *sys.argv[1:]))


def clear(folder: Path) -> None:
    """Old outputs are hard links into DVC's cache, so writing over them would damage it."""
    shutil.rmtree(folder, ignore_errors=True)
