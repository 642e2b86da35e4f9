"""Managing known posts. A change is on disk before it is answered."""

import io
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import fastapi
from fastapi import APIRouter, Depends, Form, HTTPException, Query, Response
from fastapi.responses import FileResponse

from newsfuse.known.export import LISTED, export, listed
from newsfuse.known.records import Change, Found, KnownPost, Label
from newsfuse.known.summary import matches_nothing
from newsfuse.serving import limits
from newsfuse.serving.routes.scoring import MAX_ID, Images, OnlyItsFields, Text
from newsfuse.serving.service import Serving
from newsfuse.serving.thumbnails import Side, thumbnail
from newsfuse.serving.uploads import sent_post
from newsfuse.tables.writing import stream_csv

router = APIRouter(tags=["known posts"])

Offset = Annotated[int, Query(ge=0, lt=2**31)]
Limit = Annotated[int, Query(ge=1, le=limits.PAGE)]
_ADDING = threading.Lock()  # Writers take turns anyway, and this way only one holds decoded pictures.


@dataclass
class Labelling:
    label: Label
    note: str | None = None
    picture_is_fake: bool | None = None


@dataclass
class Decided:
    """Send it to /undo to take it back."""

    changes: list[Change]
    warning: str = ""

    @staticmethod
    def of(changes: list[Change]) -> Decided:
        common = matches_nothing(changes[0].after)
        return Decided(changes, "This text is too common to catch later posts." if common else "")


@router.get("/known")
def search_known_posts(
    service: Serving,
    words: Annotated[str, Query(max_length=500, description="Each must be in the id, text or note.")] = "",
    label: Label | None = None,
    offset: Offset = 0,
    limit: Limit = 50,
) -> Found:
    return service.known.search(words, label, offset, limit)


@router.post("/known", dependencies=[OnlyItsFields])
def add_known_post(
    service: Serving,
    label: Annotated[Label, Form()],
    image: Images,
    text: Text = "",
    note: Annotated[str | None, Form()] = None,
    picture_is_fake: Annotated[bool | None, Form(description="The picture is fake under any caption.")] = None,
    id: Annotated[str, Form(max_length=MAX_ID, description="Made from the content if absent or taken.")] = "",
) -> Decided:
    """A post that is known already has its label corrected."""
    with sent_post(id, text, image) as sent, _ADDING:
        changes = service.known.add(
            text, sent.post.images, label=label, note=note, id=id, picture_is_fake=picture_is_fake, id_taken="rename"
        )
    return Decided.of(changes)


@router.get("/known/{id:path}")
def known_post(service: Serving, id: str) -> KnownPost:
    if not (post := service.known.get(id)):
        raise HTTPException(404, f"there is no known post {id!r}")
    return post


Known = Annotated[KnownPost, Depends(known_post)]


@router.patch("/known/{id:path}")
def correct_known_post(service: Serving, post: Known, labelling: Labelling) -> Decided:
    return Decided.of([service.known.correct(post.id, labelling.label, labelling.note, labelling.picture_is_fake)])


@router.delete("/known/{id:path}", status_code=204)
def remove_known_post(service: Serving, post: Known) -> None:
    service.known.remove(post.id)


@router.post("/undo", status_code=204)
def undo(service: Serving, decided: Decided) -> None:
    """Refused if the post has changed again since."""
    service.known.undo(decided.changes)


@router.get("/pictures/{key}", response_class=Response)
def known_picture(
    service: Serving, key: Annotated[str, fastapi.Path(pattern="^[0-9a-f]{32}$")], side: Side = 800
) -> Response:
    return thumbnail(service.known.pictures.path(key), side)


def _scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="newsfuse-") as folder:
        yield Path(folder)


@router.get("/decisions.parquet", response_class=FileResponse)
def export_for_training(service: Serving, folder: Annotated[Path, Depends(_scratch_folder)]) -> FileResponse:
    """Every known post with its pictures, as a table that `newsfuse use table` takes as a second --posts."""
    path = folder / "decisions.parquet"
    export(service.known, path)
    return FileResponse(path, filename=path.name, media_type="application/vnd.apache.parquet")


@router.get("/decisions.csv", response_class=Response)
def export_for_reading(service: Serving) -> Response:
    """Every known post without its pictures, for a spreadsheet."""
    table = io.StringIO()
    stream_csv(table, LISTED, map(listed, service.known.search().posts))
    headers = {"Content-Disposition": 'attachment; filename="decisions.csv"'}
    return Response(table.getvalue().encode("utf-8-sig"), headers=headers, media_type="text/csv")
