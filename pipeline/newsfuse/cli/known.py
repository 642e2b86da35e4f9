"""`newsfuse known`."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from newsfuse.cli.reading import Columns, Encoding, Fake, Images, Real, table_options
from newsfuse.errors import UserError
from newsfuse.files import KNOWN, PARAMS
from newsfuse.wording import counted

if TYPE_CHECKING:
    from newsfuse.known.store import KnownPosts

app = typer.Typer(
    help="Keep labelled posts. `predict` matches against them at once, with no training.", no_args_is_help=True
)

Folder = Annotated[Path | None, typer.Option(metavar="DIR", help="Where known posts are kept. Default: the study's.")]


class Label(StrEnum):
    fake = "fake"
    real = "real"


@app.command()
def add(
    posts: Annotated[list[str] | None, typer.Argument(metavar="POSTS", help="Read as `use table` does.")] = None,
    images: Images = None,
    text: Annotated[str | None, typer.Option(metavar="TEXT", help="The text of a single post.")] = None,
    image: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Its image. Repeatable.")] = None,
    id: Annotated[str, typer.Option(metavar="ID", help="Its id. Alone with --label, this corrects a known post.")] = "",
    label: Annotated[Label | None, typer.Option(help="Its label, or that of every post in POSTS.")] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="A note or link, shown with each match.")] = None,
    note_column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column of notes. Default: note and link. Repeatable.")
    ] = None,
    picture_is_fake: Annotated[
        bool, typer.Option("--picture-is-fake", help="The picture is fake under any caption.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite other posts that have these ids.")] = False,
    column: Columns = None,
    fake: Fake = None,
    real: Real = None,
    encoding: Encoding = None,
    known: Folder = None,
) -> None:
    """Add labelled posts, or correct their labels."""
    has_content = text is not None or bool(image)
    if bool(posts) == (has_content or bool(id)):
        raise UserError("give either a table of posts, or --text and --image for one post")

    from tqdm import tqdm

    from newsfuse.known.records import Added
    from newsfuse.known.summary import summary
    from newsfuse.known.table import DecisionTable
    from newsfuse.params import load_params

    store = _open(known, must_exist=False)
    if posts:
        table = DecisionTable(
            posts,
            images,
            table_options(column, encoding, fake, real),
            of_study=load_params().data.table if PARAMS.is_file() else None,
            label=label.value if label else None,
            note=note,
            note_columns=note_column or (),
            picture_is_fake=picture_is_fake,
        )
        for warning in table.posts.notes:
            print(warning, file=sys.stderr)
        decisions = tqdm(table, total=len(table.posts) - table.unlabelled, unit=" posts", disable=None, leave=False)
        added = store.add_all(decisions, "replace" if replace else "refuse")
        if table.unlabelled:
            added.left_out.insert(0, f"posts with no label: {table.unlabelled:,}")
        if not added.changes:
            raise UserError(f"no post could be added.\n{summary(added)}")
    elif not label:
        raise UserError("give --label fake or --label real")
    else:
        marked = picture_is_fake or None
        if has_content:
            changes = store.add(
                text or "",
                image or (),
                label=label.value,
                note=note,
                id=id,
                picture_is_fake=marked,
                id_taken="replace" if replace else "refuse",
            )
        else:
            changes = [store.correct(id, label.value, note, marked)]
        print(*(f"{change.after.id} is known as {label.value}" for change in changes), sep="\n")
        added = Added(changes)
    print(summary(added))


@app.command("list")
def list_posts(
    words: Annotated[list[str] | None, typer.Argument(metavar="WORDS", help="In the id, text or note.")] = None,
    label: Annotated[Label | None, typer.Option(help="Only posts with this label.")] = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Print JSON Lines, not CSV.")] = False,
    known: Folder = None,
) -> None:
    """Print the known posts, newest first."""
    from newsfuse.known.export import LISTED, listed
    from newsfuse.tables.writing import stream_csv

    rows = map(listed, _open(known).search(" ".join(words or ()), label.value if label else None).posts)
    if jsonl:
        sys.stdout.writelines(json.dumps(dict(zip(LISTED, row, strict=True))) + "\n" for row in rows)
    else:
        stream_csv(sys.stdout, LISTED, rows)


@app.command()
def remove(ids: Annotated[list[str], typer.Argument(metavar="ID")], known: Folder = None) -> None:
    """Remove known posts, and their pictures."""
    _open(known).remove(*ids)
    print(f"{len(set(ids)):,} removed")


@app.command()
def export(out: Annotated[Path, typer.Argument(metavar="FILE.parquet")], known: Folder = None) -> None:
    """Write the known posts and their pictures as one table, for `use table` or another `known add`."""
    from newsfuse.known.export import export

    print(f"{counted(export(_open(known), out), 'post')} written to {out}")


def _open(folder: Path | None, must_exist: bool = True) -> KnownPosts:
    from newsfuse.known.store import KnownPosts

    if not folder and not PARAMS.is_file():
        raise UserError("this folder is not a study. Go to one, or give --known DIR")
    if folder and must_exist and not folder.is_dir():
        raise UserError(f"--known {folder} is not a folder")
    return KnownPosts(folder or KNOWN)
