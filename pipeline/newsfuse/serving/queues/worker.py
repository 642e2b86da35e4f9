"""The queues in a folder of known posts, and the thread that works on them."""

import logging
import threading
import time
import uuid

from newsfuse.errors import UserError
from newsfuse.known.store import KnownPosts
from newsfuse.serving import limits
from newsfuse.serving.batcher import MAX_BATCH, Batcher
from newsfuse.serving.queues import filling, rows
from newsfuse.serving.queues.queue import FILE, ReviewQueue

IDLE_SECONDS = 2  # Between looks for decisions that other processes made.
STEP_SECONDS = 1.5  # A request waits for no more than one step.


class Queues:
    """Unfinished queues go on where they stopped. One that another model scored is scored again."""

    def __init__(self, known: KnownPosts, batcher: Batcher) -> None:
        self._known, self._batcher = known, batcher
        self._folder = known.folder / "queues"
        self._queues = {path.parent.name: ReviewQueue(path.parent, known) for path in self._folder.glob(f"*/{FILE}")}
        for queue in self.all():
            _resume(queue, batcher.detector.model)
        self._posts_a_step = 8
        self._awake, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="queues", daemon=True)
        self._thread.start()

    def all(self) -> list[ReviewQueue]:
        return list(self._queues.values())

    def get(self, id: str) -> ReviewQueue | None:
        return self._queues.get(id)

    def create(self, name: str) -> ReviewQueue:
        if len(self._queues) >= limits.QUEUES:
            raise UserError(f"there are {limits.QUEUES} queues already. Delete one on the review page")
        self._known.create()
        queue = ReviewQueue(self._folder / uuid.uuid4().hex[:12], self._known)
        with queue.writing() as database:
            rows.set_about(database, name=name[:200], created=time.time(), model=self._batcher.detector.model)
        self._queues[queue.folder.name] = queue
        return queue

    def delete(self, queue: ReviewQueue) -> None:
        self._queues.pop(queue.folder.name, None)
        queue.delete()

    def wake(self) -> None:
        self._awake.set()

    def close(self) -> None:
        self._closed = True
        self.wake()
        self._thread.join()

    def _run(self) -> None:
        while not self._closed:
            worked = [self._step_or_stop(queue) for queue in self.all()]
            if not any(worked):
                self._awake.wait(IDLE_SECONDS)
                self._awake.clear()

    def _step_or_stop(self, queue: ReviewQueue) -> bool:
        try:
            return self._step(queue)
        except Exception as error:
            if queue.deleted:
                queue.delete()  # The step may have written to its folder since.
            else:
                _stop(queue, error)
            return False

    def _step(self, queue: ReviewQueue) -> bool:
        """Return whether there was anything to do."""
        with queue.database.reading() as database:
            about = rows.about(database)
        if about["error"] or about["phase"] == "uploading":
            return False
        if about["phase"] == "reading":
            source = queue.source()
            uploads = queue.uploads if source.uploaded else None
            filling.read_table(queue, filling.open_source(source, self._batcher.detector.card, uploads))
            return True
        followed = queue.follow_decisions()
        if about["phase"] == "ready":
            return bool(followed)
        started = time.monotonic()
        filling.score_some(queue, self._batcher, self._posts_a_step)
        fitting = self._posts_a_step * STEP_SECONDS / max(time.monotonic() - started, 0.001)
        self._posts_a_step = int(max(4, min(fitting, 2 * self._posts_a_step, MAX_BATCH)))
        return True


def _resume(queue: ReviewQueue, model: str) -> None:
    with queue.writing() as database:
        about = rows.about(database)
        if about["phase"] != "uploading":
            rows.set_about(database, error="")
        is_indexed = queue.index.folder.exists()  # Not by a new version of the matcher.
        if not model and about["phase"] == "ready" and is_indexed:
            return  # Another model's scores are better than none.
        if about["scored"] and (about["model"] != model or not is_indexed):
            rows.set_about(database, phase="scoring", scored=0)
        rows.set_about(database, model=model)


def _stop(queue: ReviewQueue, error: Exception) -> None:
    """Keep the reason for the page, from which the queue can be started again."""
    if not isinstance(error, UserError | OSError):
        logging.getLogger(__name__).error("a queue stopped", exc_info=error)
    try:
        with queue.writing() as database:
            phase = rows.about(database)["phase"]
            reason = queue.as_uploaded(str(error) or repr(error))
            rows.set_about(database, error=reason, phase="uploading" if phase == "reading" else phase)
    except (UserError, OSError) as second:  # As on a full disk. The step is tried again.
        logging.getLogger(__name__).error("%s", second)
