"""Clocks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def environment() -> dict[str, str]:
    return os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}


def command(*arguments: str) -> float:
    """The wall time of a command that must succeed."""

    def run() -> None:
        result = subprocess.run(arguments, capture_output=True, text=True, env=environment())
        if result.returncode:
            sys.exit(result.stdout + result.stderr)

    return seconds(run)
