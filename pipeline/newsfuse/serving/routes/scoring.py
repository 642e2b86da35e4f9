"""Scoring one post."""

import inspect
from dataclasses import asdict, replace
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, File, Form, HTTPException, Query, Request, Response, UploadFile
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool

from newsfuse import __version__
from newsfuse.corpus.cleaning import MAX_IMAGES
from newsfuse.corpus.text import MAX_CHARACTERS
from newsfuse.errors import unknown
from newsfuse.images import MAX_PIXELS
from newsfuse.prediction.result import Match, Prediction
from newsfuse.serving import limits
from newsfuse.serving.batcher import RequestOptions
from newsfuse.serving.service import Service, Serving
from newsfuse.serving.thumbnails import Side, thumbnail
from newsfuse.serving.uploads import sent_post

router = APIRouter(tags=["scoring"])

Text = Annotated[str, Form(description="The post's text.")]
Images = Annotated[list[UploadFile], File(default_factory=list, description="A picture of the post. Repeatable.")]
Share = Annotated[float | None, Form(gt=0, lt=1, description="As the option of `newsfuse predict`.")]
MAX_ID = 1000


async def _refuse_other_fields(request: Request) -> None:
    """A picture under a misspelt name would be left out in silence."""
    fields = [name for name in inspect.signature(request.scope["endpoint"]).parameters if name != "service"]
    for name in await request.form():
        if name not in fields:
            raise HTTPException(422, unknown("field", name[:100], fields))


OnlyItsFields = Depends(_refuse_other_fields)


@router.get("/health")
async def health(service: Serving) -> dict[str, Any]:
    """What is loaded, and the limits."""
    return {
        "status": "ok",
        "version": __version__,
        "model": service.detector.model or None,
        "keeps_decisions": service.detector.known is not None,
        "limits": {
            "request_bytes": limits.REQUEST_BYTES,
            "table_bytes": limits.TABLE_BYTES,
            "characters": MAX_CHARACTERS,
            "images": MAX_IMAGES,
            "pixels": MAX_PIXELS,
            "requests_at_once": limits.REQUESTS_AT_ONCE,
        },
    }


@router.post("/predict", dependencies=[OnlyItsFields])
async def predict(
    service: Serving,
    image: Images,
    text: Text = "",
    id: Annotated[str, Form(max_length=MAX_ID, description="Returned as given.")] = "1",
    max_error: Share = None,
    precision: Share = None,
    base_rate: Share = None,
    explain: Annotated[bool, Form()] = False,
) -> dict[str, Any]:
    """The columns of `newsfuse predict`. A picture that cannot be read is named under `problem`."""
    prediction = await _score(service, id, text, image, RequestOptions(max_error, precision, base_rate, explain))
    return prediction.columns(explain)


@router.post("/check")
async def check(service: Serving, image: Images, text: Text = "") -> dict[str, Any]:
    """What the review page shows: the prediction with its reasons, and the earlier post that this one repeats."""
    return await report(service, await _score(service, "1", text, image, RequestOptions(explain=True)))


@router.post("/preview", response_class=Response, dependencies=[OnlyItsFields])
def preview(image: UploadFile, side: Side = 800) -> Response:
    """A picture as a JPEG, for formats that a browser cannot show. Nothing is kept."""
    with sent_post("1", "", [image]) as sent:
        if not sent.post.images:
            raise HTTPException(422, "send a form with `image`")
        return thumbnail(sent.post.images[0], side)


@router.get("/training/picture", response_class=Response)
def training_picture(service: Serving, id: str, number: Annotated[int, Query(ge=0)], side: Side = 800) -> Response:
    """A picture of one of the study's posts."""
    _, paths = (service.study_posts and service.study_posts.get(id)) or ("", [])
    if number >= len(paths):
        raise HTTPException(404, "there is no such picture")
    return thumbnail(paths[number], side)


async def report(service: Service, prediction: Prediction) -> dict[str, Any]:
    earlier = await run_in_threadpool(_earlier_post, service, prediction.match) if prediction.match else None
    return asdict(prediction) | {"earlier": earlier}


async def _score(service: Service, id: str, text: str, images: list[UploadFile], options: RequestOptions) -> Prediction:
    async with contextmanager_in_threadpool(sent_post(id, text, images)) as sent:
        if not text and not sent.post.images:
            raise HTTPException(422, "send a form with `text`, `image` or both")
        prediction = await service.predict(sent.post, options)
    return replace(prediction, problem=sent.as_sent(prediction.problem))


def _earlier_post(service: Service, match: Match) -> dict[str, Any] | None:
    if match.source == "known":
        post = service.known.get(match.id)
        return asdict(post) | {"pictures": [f"pictures/{key}" for key in post.pictures]} if post else None
    if found := service.study_posts and service.study_posts.get(match.id):
        text, paths = found
        queries = [urlencode({"id": match.id, "number": number}) for number in range(len(paths))]
        return {"id": match.id, "text": text, "pictures": [f"training/picture?{query}" for query in queries]}
    return None
