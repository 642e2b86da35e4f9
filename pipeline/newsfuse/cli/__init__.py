"""The `newsfuse` command. Each command imports what it needs when it runs, so that --help is instant."""

import io
import sys
from typing import Annotated

import typer

from newsfuse import __version__
from newsfuse.cli import cache, compare, doctor, evaluate, known, predict, serve, study, use
from newsfuse.errors import plain_errors
from newsfuse.garbage import collect_rarely

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(study.init)
app.add_typer(use.app, name="use")
app.command()(predict.predict)
app.add_typer(known.app, name="known")
app.command()(serve.serve)
app.command()(evaluate.evaluate)
app.command()(compare.compare)
app.command()(study.tune)
app.command()(study.upgrade)
app.command()(study.repair)
app.command()(cache.cache)
app.command()(doctor.doctor)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"newsfuse {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Detect fake news in posts with text and images."""


def main() -> None:
    if sys.argv[1:2] != ["serve"]:  # A service must free its garbage promptly.
        collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale's encoding, as in a pipe on Windows, may lack a script.
        sys.stdout.reconfigure(encoding="utf-8")
    with plain_errors():
        app(prog_name="newsfuse")
