"""Commands that act on a study."""

import json
from pathlib import Path
from typing import Annotated

import typer


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a self-contained study: git, DVC, params and stage code."""
    from pipeline.study.init import init as make_study

    print(make_study(folder))


def compare(
    old: Annotated[str, typer.Argument(metavar="REV", help="A commit or a DVC experiment.")],
    new: Annotated[str, typer.Argument(metavar="[REV]", help="Another; the workspace by default.")] = "workspace",
    md: Annotated[bool, typer.Option("--md", help="Print Markdown.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say whether the second revision is better, worse or within noise."""
    from pipeline.comparing import compare as comparing
    from pipeline.comparing.revision import load_revision

    comparison = comparing.compare(load_revision(old), load_revision(new))
    print(json.dumps(comparison, indent=2) if as_json else comparing.render(comparison, md))


def tune(
    head: str,
    trials: Annotated[
        int | None, typer.Option(min=1, help="Trials in all, earlier ones included. Default: tune.trials.")
    ] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Write the best values to params.yaml.")] = False,
) -> None:
    """Search a head's params with Optuna, on validation only."""
    from pipeline.params import load_params
    from pipeline.study.tools import run_module

    params = load_params()
    run_module("dvc", "repro", "--quiet", "split", *(f"extract@{name}" for name in params.head(head).inputs))
    run_module("stages.tune", head, str(trials or params.tune.trials), "apply" if apply else "show")


def cache(
    prune: Annotated[
        bool, typer.Option("--prune", help="Delete cached work. Stores and models are not touched.")
    ] = False,
    older_than: Annotated[
        float, typer.Option(metavar="DAYS", min=0, help="Prune only what has been idle this long.")
    ] = 0,
) -> None:
    """Show or prune the encoded work that studies and experiments share."""
    from pipeline.files import cache_folder
    from pipeline.store.cache import cache_entries

    total = 0
    for entry in list(cache_entries()):
        state = ("removed" if entry.remove() else "in use") if prune and entry.idle_days >= older_than else ""
        total += entry.size * (state != "removed")
        print(f"{entry.size / 1e6:10,.1f} MB  idle {entry.idle_days:3.0f} days  {entry.about}  {state}".rstrip())
    print(f"{total / 1e6:10,.1f} MB  in {cache_folder()}")
