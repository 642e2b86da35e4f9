"""`newsfuse evaluate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from newsfuse.cli.options import MovedEncoders, encoder_folders
from newsfuse.cli.reading import Columns, Encoding, Fake, Images, Real, table_options


def evaluate(
    posts: Annotated[list[str], typer.Argument(metavar="POSTS", help="Labelled posts: files, folders or patterns.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A folder for index.html, metrics.json and tables.")],
    images: Images = None,
    head: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A head of the study; all by default. Repeatable.")
    ] = None,
    model: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A folder from models/. It needs no study. Repeatable.")
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Measure each value of this column apart. Repeatable.")
    ] = None,
    mistakes: Annotated[int, typer.Option(min=0, metavar="N", help="How many confident mistakes to quote.")] = 12,
    column: Columns = None,
    fake: Fake = None,
    real: Real = None,
    encoding: Encoding = None,
    encoder: MovedEncoders = None,
) -> None:
    """Measure saved models on labelled posts."""
    from newsfuse.machine import keep_freed_memory
    from newsfuse.measuring.measure import evaluate_table
    from newsfuse.measuring.models import find_models
    from newsfuse.measuring.output import check_output, write_output
    from newsfuse.measuring.table import read_labelled_posts
    from newsfuse.reporting.summaries import leaderboard, slice_tables

    keep_freed_memory()
    models = find_models(head or [], model or [])
    options = table_options(column, encoding, fake, real)
    table = read_labelled_posts(posts, images, options, by or [], list(models.values()))
    check_output(out, table.files, models.values())
    print(table.summary(), file=sys.stderr)

    subject = ", ".join(Path(source).name or source for source in posts)
    measured = evaluate_table(table, subject, models, encoder_folders(encoder))
    write_output(measured, out, mistakes)
    warnings = [*measured.evaluation.caveats, *measured.notes]
    tables = [leaderboard(measured.evaluation), *slice_tables(measured.evaluation)]
    print("\n\n".join(tables), *(f"Warning: {warning}" for warning in warnings), sep="\n")
    print(f"Report: {out / 'index.html'}")
