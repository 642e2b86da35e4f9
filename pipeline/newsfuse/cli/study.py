"""Commands that act on a study."""

from pathlib import Path
from typing import Annotated

import typer


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a study. It holds git, DVC, params.yaml, thin stages and a pin of this library."""
    from newsfuse.study.init import init as make_study

    print(make_study(folder))


def upgrade(
    set_aside: Annotated[
        bool, typer.Option("--set-aside", help="Go on past edited files, after copying them to set-aside/.")
    ] = False,
) -> None:
    """Move this study to the installed version. Params, comments and your own files are kept."""
    from newsfuse.study.upgrade import upgrade as upgrade_study

    print(upgrade_study(set_aside))


def repair() -> None:
    """Rebuild damaged stores, models and reports. Also make DVC watch the corpus."""
    from newsfuse.study.repair import repair as repair_study

    repair_study()


def tune(
    head: str,
    trials: Annotated[
        int | None, typer.Option(min=1, help="Trials in all, earlier ones included. Default: tune.trials.")
    ] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Write the best values to params.yaml.")] = False,
) -> None:
    """Search a head's params with Optuna, on validation only."""
    from newsfuse.files import PARAMS
    from newsfuse.params import load_params
    from newsfuse.pin import check_pin
    from newsfuse.study.document import Document
    from newsfuse.study.tools import run_module
    from newsfuse.tuning.search import tune as search

    params = load_params()
    check_pin()
    run_module("dvc", "repro", "--quiet", "split", *(f"extract@{name}" for name in params.head(head).inputs))
    best, loss = search(params, head, trials or params.tune.trials)
    print(f"best validation loss {loss:.4f}")
    for key, value in best.items():
        print(f"  heads.{head}.{key}: {value}")
    if not apply:
        print("Add --apply to write these to params.yaml")
        return
    document = Document(PARAMS)
    document.values["heads"][head].update(best)
    document.save(PARAMS)
    print("Written to params.yaml. Next: dvc repro")
