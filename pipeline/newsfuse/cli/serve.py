"""`newsfuse serve`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from newsfuse.cli.known import Folder
from newsfuse.cli.options import MovedEncoders, encoder_folders
from newsfuse.cli.reading import Columns, Encoding, Images, table_options
from newsfuse.errors import UserError
from newsfuse.files import KNOWN, PARAMS, PREPARED


def serve(
    head: Annotated[str | None, typer.Option(metavar="NAME", help="Default: as in `predict`.")] = None,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder from models/. It needs no study.")] = None,
    known: Folder = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any address but loopback needs NEWSFUSE_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name that the service is reached by. Repeatable.")
    ] = None,
    posts: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A table to review, in place of uploading it. Repeatable.")
    ] = None,
    images: Images = None,
    column: Columns = None,
    encoding: Encoding = None,
    encoder: MovedEncoders = None,
) -> None:
    """Run the scoring service and the review page."""
    in_study = PARAMS.is_file()
    known = known or (KNOWN if in_study else None)
    if model and head:
        raise UserError("give --model or --head, not both")
    if not known and (posts or not model):
        raise UserError("this folder is not a study. Give --known DIR for the decisions, and --model DIR for scores")
    if not posts and (images or column or encoding):
        raise UserError("--images, --column and --encoding describe a table. Give it with --posts")

    from newsfuse.serving.memory import keep_memory_level

    keep_memory_level()

    from newsfuse.prediction.detector import Detector
    from newsfuse.serving.access import Access
    from newsfuse.serving.queues.from_disk import queue_table
    from newsfuse.serving.run import bind, run
    from newsfuse.serving.service import Service
    from newsfuse.serving.study_posts import StudyPosts

    access = Access(host, os.environ.get("NEWSFUSE_TOKEN", ""), tuple(allow_host or ()))
    with bind(host, port) as listener:
        moved = encoder_folders(encoder)
        if head or (in_study and not model):
            service = Service(Detector.from_study(".", head, moved, known=known), StudyPosts(PREPARED))
        else:
            service = Service(Detector(model, moved, known=known))
        if posts:
            queue_table(service, posts, images, table_options(column, encoding))
        print(f"Model: {service.detector.model or 'none, so only known posts are matched'}", file=sys.stderr)
        print(f"Decisions: {known or 'not kept. Give --known DIR to keep them'}", file=sys.stderr)
        run(service, access, listener)
