"""`newsfuse predict`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from newsfuse.cli.options import MovedEncoders, encoder_folders
from newsfuse.cli.reading import Columns, Encoding, Images, table_options
from newsfuse.errors import UserError
from newsfuse.wording import counted

if TYPE_CHECKING:
    from newsfuse.prediction.detector import Detector, PredictOptions
    from newsfuse.prediction.result import Prediction


def predict(
    posts: Annotated[
        list[str] | None, typer.Argument(metavar="POSTS", help="Tables of posts: files, folders or globs.")
    ] = None,
    images: Images = None,
    text: Annotated[str | None, typer.Option(metavar="TEXT", help="The text of a single post.")] = None,
    image: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="An image of a single post. Repeatable.")
    ] = None,
    head: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the one that the report names.")] = None,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder from models/. It needs no study.")] = None,
    known: Annotated[Path | None, typer.Option(metavar="DIR", help="Known posts. Default: this study's.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A .csv or .jsonl file. Default: print.")] = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Print JSON Lines, not CSV.")] = False,
    max_error: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="Answer `unsure` as needed to keep to this error rate, such as 0.1."),
    ] = None,
    precision: Annotated[
        float | None,
        typer.Option(metavar="P", help="The share of `fake` verdicts that must be right."),
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the N likeliest fakes, in order.")] = None,
    base_rate: Annotated[
        float | None, typer.Option(metavar="R", help="The share of fakes among these posts. Default: as in training.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Carry this column to the output. Repeatable.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add what each part and word adds, and the nearest training posts.")
    ] = False,
    column: Columns = None,
    encoding: Encoding = None,
    encoder: MovedEncoders = None,
) -> None:
    """Score new posts, and match them against known ones. A score is a lead for a fact-checker, not a finding."""
    if bool(posts) == (text is not None or bool(image)):
        raise UserError("give either a table of posts, or --text and --image for one post")
    if keep and not posts:
        raise UserError("--keep names a column, so it needs a table of posts")
    for path in image or ():
        if not path.is_file():
            raise UserError(f"there is no file {path}")
    if out:
        _check_out(out, [*(image or ()), *map(Path, posts or ())])
    reading = table_options(column, encoding)

    from tqdm import tqdm

    from newsfuse.files import written_aside
    from newsfuse.prediction.writing import write_csv, write_for_reading, write_json_lines

    detector = _detector(model, head, known, encoder_folders(encoder))
    _introduce(detector, explain)
    options: PredictOptions = {"max_error": max_error, "precision": precision, "base_rate": base_rate, "top": top}
    options["explain"] = explain
    predictions: Iterable[Prediction]
    if posts:
        scored = detector.predict_table(
            posts, images, columns=reading.columns, encoding=reading.encoding, keep=keep or (), **options
        )
        predictions = tqdm(scored, unit=" posts", disable=None if out else True)
    else:
        predictions = [detector.predict(text or "", image or (), **options)]

    def write(file: TextIO, as_json: bool) -> None:
        if as_json:
            write_json_lines(predictions, file, explain)
        else:
            write_csv(predictions, file, explain, keep or ())

    if out:
        with written_aside(out) as aside, aside.open("w", encoding="utf-8", newline="") as file:
            write(file, as_json=out.suffix.lower() != ".csv")
        print(f"Scores: {out}", file=sys.stderr)
    elif not posts and not jsonl and sys.stdout.isatty():
        (prediction,) = predictions
        write_for_reading(prediction, sys.stdout)
    else:
        write(sys.stdout, as_json=jsonl)


def _check_out(out: Path, inputs: list[Path]) -> None:
    from newsfuse.prediction.destination import check_destination
    from newsfuse.prediction.writing import check_holds_only_predictions

    if out.suffix.lower() not in (".csv", ".jsonl", ".ndjson") or out.is_dir():
        raise UserError(f"--out must be a file that ends in .csv or .jsonl, not {out.name!r}")
    check_destination(out, inputs)
    check_holds_only_predictions(out)


def _detector(model: Path | None, head: str | None, known: Path | None, moved: dict[str, str]) -> Detector:
    from newsfuse.files import KNOWN, PARAMS
    from newsfuse.machine import keep_freed_memory
    from newsfuse.prediction.detector import Detector

    if model and head:
        raise UserError("give --model or --head, not both")
    if known and not known.is_dir():
        raise UserError(f"--known {known} is not a folder")
    keep_freed_memory()
    if model or (known and not head and not PARAMS.exists()):
        return Detector(model, moved, known or (KNOWN if PARAMS.exists() else None))
    if not PARAMS.exists():
        raise UserError(f"there is no {PARAMS} here. Run this in a study, or give --model DIR or --known DIR")
    detector = Detector.from_study(".", head, moved, known)
    if not detector.card and not detector.known:
        raise UserError("there is no model or known post yet. Run `dvc repro`, `dvc pull` or `newsfuse known add`")
    return detector


def _introduce(detector: Detector, explain: bool) -> None:
    card = detector.card
    if not card:
        print("There is no model, so only known posts decide. `dvc repro` in a study trains one", file=sys.stderr)
        return
    leaky = " (trained on a leaky split)" if card.protocol == "random" else ""
    known = f" and {counted(len(detector.known), 'known post')}" if detector.known else ""
    print(f"Scoring with {card.name}{leaky}{known}", file=sys.stderr)
    if explain and card.head.examples == "none":
        print(f"To list nearest posts, set heads.{card.name}.examples to ids and run `dvc repro`", file=sys.stderr)
