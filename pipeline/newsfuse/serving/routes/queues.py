"""Working through a table of posts."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Path, Response, UploadFile

from newsfuse.errors import UserError
from newsfuse.serving import limits
from newsfuse.serving.batcher import RequestOptions
from newsfuse.serving.queues.queue import ReviewQueue
from newsfuse.serving.queues.records import Item, Progress, QueuedPost, Source, State
from newsfuse.serving.routes.known import Decided, Labelling, Limit, Offset
from newsfuse.serving.routes.scoring import report
from newsfuse.serving.service import Serving
from newsfuse.serving.thumbnails import Side, thumbnail
from newsfuse.serving.uploads import save_under
from newsfuse.tables.params import Role, TableParams

router = APIRouter(prefix="/queues", tags=["queues"])

Number = Annotated[int, Path(ge=0, lt=2**31)]


@dataclass
class Reading:
    """As `--column` and `--encoding`. A role given as "" has no column."""

    columns: dict[Role, str] = field(default_factory=dict)
    encoding: str | None = None


@dataclass
class Page:
    queue: Progress
    items: list[Item]


@dataclass
class Applied:
    decided: Decided
    posts: int  # Those of this queue that it decided.


def _queue(service: Serving, queue: str) -> ReviewQueue:
    if not (found := service.queues.get(queue)):
        raise HTTPException(404, "there is no such queue")
    return found


Queue = Annotated[ReviewQueue, Depends(_queue)]


def _post(review: Queue, row: Number) -> QueuedPost:
    if not (post := review.post(row)):
        raise HTTPException(404, "there is no such post")
    return post


Queued = Annotated[QueuedPost, Depends(_post)]


@router.get("")
def list_queues(service: Serving) -> list[Progress]:
    return sorted((queue.progress() for queue in service.queues.all()), key=lambda progress: -progress.created)


@router.post("", status_code=201)
def upload_table(service: Serving, table: UploadFile) -> Progress:
    """Send its pictures next, and then start it."""
    queue = service.queues.create(table.filename or "")
    try:
        queue.set_source(Source(posts=[str(save_under(queue.uploads, table))], uploaded=True))
    except UserError:
        service.queues.delete(queue)
        raise
    return queue.progress()


@router.post("/{queue}/pictures", status_code=204)
def upload_pictures(review: Queue, image: list[UploadFile]) -> None:
    """Each under the name or relative path by which the table knows it."""
    if review.count_upload(sum(upload.size or 0 for upload in image)) > limits.QUEUE_PICTURE_BYTES:
        raise HTTPException(413, f"a queue may hold at most {limits.QUEUE_PICTURE_BYTES >> 30} GB of pictures")
    for upload in image:
        save_under(review.uploads, upload)


@router.post("/{queue}/start")
def start_queue(service: Serving, review: Queue, reading: Reading | None = None) -> Progress:
    """Read and score it in the background. A queue that failed is tried again."""
    reading = reading or Reading()
    review.start(TableParams(columns=reading.columns, encoding=reading.encoding))
    service.queues.wake()
    return review.progress()


@router.get("/{queue}")
def page_of_queue(review: Queue, state: State = "open", offset: Offset = 0, limit: Limit = 50) -> Page:
    """The likeliest fakes first, with copies folded into one item."""
    review.follow_decisions()
    return Page(review.progress(), review.items(state, offset, limit))


@router.delete("/{queue}", status_code=204)
def delete_queue(service: Serving, review: Queue) -> None:
    """Its decisions stay among the known posts."""
    service.queues.delete(review)


@router.get("/{queue}/posts/{row}")
def post_and_copies(review: Queue, post: Queued) -> list[Item]:
    """The post in full, and then the likeliest fakes among the others of its item."""
    return review.with_copies(post)


@router.get("/{queue}/posts/{row}/reasons")
async def reasons(service: Serving, post: Queued, explain: bool = True) -> dict[str, Any]:
    """As /check. It is quicker without `explain`."""
    return await report(service, await service.predict(post.post, RequestOptions(explain=explain)))


@router.get("/{queue}/posts/{row}/pictures/{number}", response_class=Response)
def queued_picture(post: Queued, number: Number, side: Side = 800) -> Response:
    if number >= len(post.pictures):
        raise HTTPException(404, "there is no such picture")
    return thumbnail(post.post.images[number], side)


@router.post("/{queue}/posts/{row}/decision")
def decide(review: Queue, post: Queued, labelling: Labelling) -> Applied:
    """The post becomes a known post, which decides its copies too."""
    changes, posts = review.decide(post, labelling.label, labelling.note, labelling.picture_is_fake)
    return Applied(Decided.of(changes), posts)


@router.put("/{queue}/posts/{row}/skipped", status_code=204)
def skip(review: Queue, post: Queued, skipped: Annotated[bool, Body(embed=True)]) -> None:
    """Set the post's item aside, or bring it back."""
    review.skip(post.item, skipped)
