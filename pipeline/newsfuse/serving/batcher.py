"""One thread that owns the detector, and scores together the posts that are waiting."""

import threading
import time
from concurrent.futures import Future
from dataclasses import asdict, dataclass

from newsfuse.corpus.post import Post
from newsfuse.prediction.detector import Detector
from newsfuse.prediction.result import Prediction

MAX_BATCH = 256
MAX_WAIT_SHARE = 0.1  # Of the time that the last batch took.


@dataclass(frozen=True)
class RequestOptions:
    max_error: float | None = None
    precision: float | None = None
    base_rate: float | None = None
    explain: bool = False


@dataclass(frozen=True, eq=False)
class _Request:
    post: Post
    options: RequestOptions
    answer: Future[Prediction]


class Batcher:
    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self._waiting: list[_Request] = []
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="batcher", daemon=True)
        self._thread.start()

    def submit(self, posts: list[Post], options: RequestOptions) -> list[Future[Prediction]]:
        requests = [_Request(post, options, Future()) for post in posts]
        with self._changed:
            self._waiting += requests
            self._changed.notify()
        return [request.answer for request in requests]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        expected, patience = 1, 0.0
        while batch := self._next_batch(expected, patience):
            started = time.monotonic()
            self._answer([request for request in batch if request.answer.set_running_or_notify_cancel()])
            # Busy clients come back at once. Waiting a moment for them keeps their requests in one batch.
            expected = min(MAX_BATCH, len(batch) + len(self._waiting))
            patience = (time.monotonic() - started) * MAX_WAIT_SHARE

    def _next_batch(self, expected: int, patience: float) -> list[_Request]:
        """The oldest request, and others with its options. Empty once closed."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._waiting) >= expected, patience)
            self._changed.wait_for(lambda: self._waiting or self._closed)
            batch = [request for request in self._waiting if request.options == self._waiting[0].options][:MAX_BATCH]
            self._waiting = [request for request in self._waiting if request not in batch]
            return batch

    def _answer(self, batch: list[_Request]) -> None:
        if not batch:
            return
        try:
            posts = [request.post for request in batch]
            predictions = list(self.detector.predict_posts(posts, **asdict(batch[0].options)))
        except Exception as error:
            if len(batch) == 1:
                batch[0].answer.set_exception(error)
            else:  # One bad post must not fail the others.
                for request in batch:
                    self._answer([request])
        else:
            for request, prediction in zip(batch, predictions, strict=True):
                request.answer.set_result(prediction)
