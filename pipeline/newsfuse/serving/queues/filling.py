"""Reading a queue's table and scoring it, in steps that each survive a kill."""

import json
from collections.abc import Iterator
from concurrent.futures import Future, wait
from itertools import batched
from pathlib import Path

from newsfuse.corpus.post import Post
from newsfuse.corpus.posts import Posts
from newsfuse.corpus.references import EmbeddedPictures
from newsfuse.errors import UserError
from newsfuse.known.content import Content, pictures_of, texts_of
from newsfuse.known.store import cleaner
from newsfuse.known.table import check_nothing_overlooked
from newsfuse.model.card import Card
from newsfuse.prediction.result import Prediction
from newsfuse.prediction.tables import posts_to_score
from newsfuse.serving import limits
from newsfuse.serving.batcher import Batcher, RequestOptions
from newsfuse.serving.queues import rows
from newsfuse.serving.queues.folding import copies_of_parts, fold
from newsfuse.serving.queues.queue import ReviewQueue
from newsfuse.serving.queues.records import Source


def open_source(source: Source, card: Card | None, uploads: Path | None = None) -> Posts:
    images = Path(source.images) if source.images else None
    posts = posts_to_score(source.posts, images, card, source.options, uploaded_to=uploads)
    check_nothing_overlooked(posts)
    if len(posts) > limits.QUEUE_POSTS:
        raise UserError(f"a queue may have at most {limits.QUEUE_POSTS:,} posts, and this table has {len(posts):,}")
    return posts


def read_table(queue: ReviewQueue, posts: Posts) -> None:
    for step in batched(_input_rows(posts, queue.uploads), 5000, strict=False):
        with queue.writing() as database:
            database.executemany("INSERT OR REPLACE INTO input VALUES (?, ?, ?, ?, ?)", step)
    with queue.writing() as database:
        notes = queue.as_uploaded("\n".join(posts.notes))
        rows.set_about(database, phase="scoring", posts=len(posts), notes=notes, stamp=queue.known.last_stamp())


def _input_rows(posts: Posts, uploads: Path) -> Iterator[tuple[int, str, str, str, str]]:
    def lasting(path: str) -> str:
        """A picture from inside a table is in a file that would vanish with this process."""
        in_folder = posts.images and Path(path).is_relative_to(posts.images)
        return path if in_folder else EmbeddedPictures(uploads).save(Path(path).read_bytes())

    for row, post in enumerate(posts, 1):
        images = json.dumps([lasting(path) for path in post.images])
        yield row, "" if post.numbered else post.id, post.text, images, json.dumps(post.problems)


def score_some(queue: ReviewQueue, batcher: Batcher, count: int) -> None:
    with queue.database.reading() as database:
        about = rows.about(database)
        query = "SELECT * FROM input WHERE row > ? AND row <= ? ORDER BY row LIMIT ?"
        found = database.execute(query, [about["scored"], about["posts"], count]).fetchall()
    if not found:
        queue.index.save_snapshot()
        with queue.writing() as database:
            rows.set_about(database, phase="ready")
        return

    posts = [
        Post(id, text, tuple(json.loads(images)), problems=tuple(map(tuple, json.loads(problems))))
        for _, id, text, images, problems in found
    ]
    scores = [_score(answer, queue) for answer in _answered(batcher.submit(posts, RequestOptions()))]
    contents = [Content.of(post) for post in cleaner()(posts)]
    queue.index.add(texts_of(contents), pictures_of(contents))
    copies = copies_of_parts(queue.index, contents)

    with queue.lock:
        matches = queue.matches(contents)
        with queue.writing() as database:
            items = set()
            for (row, *_), content, parts, score, match in zip(found, contents, copies, scores, matches, strict=True):
                # A post that another model scored keeps its item, and stays skipped.
                scored_before = database.execute("SELECT item, skipped FROM posts WHERE row = ?", [row]).fetchone()
                item, skipped = scored_before or (fold(database, row, parts), False)
                cells = row, item, json.dumps(content.pictures), *score, skipped, *match
                database.execute("INSERT OR REPLACE INTO posts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", cells)
                items.add(item)
            rows.summarise(database, items)
            rows.set_about(database, scored=found[-1]["row"])


def _answered(answers: list[Future[Prediction]]) -> list[Future[Prediction]]:
    """If every post fails, the fault is not the posts', and the queue stops."""
    wait(answers)
    if len(answers) > 1 and all(answer.exception() for answer in answers):
        answers[0].result()
    return answers


def _score(answer: Future[Prediction], queue: ReviewQueue) -> tuple[float | None, str]:
    """The probability and the problem."""
    if error := answer.exception():
        return None, f"could not be scored: {error}"
    return answer.result().p_fake, queue.as_uploaded(answer.result().problem)
