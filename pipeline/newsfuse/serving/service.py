"""What the service keeps loaded."""

import asyncio
import secrets
import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from PIL import Image

from newsfuse.corpus.post import Post
from newsfuse.known.store import KnownPosts
from newsfuse.prediction.detector import Detector
from newsfuse.prediction.result import Prediction
from newsfuse.serving.batcher import Batcher, RequestOptions
from newsfuse.serving.queues.worker import Queues
from newsfuse.serving.study_posts import StudyPosts

NOWHERE_TO_KEEP = "this service has nowhere to keep decisions. Start it in a study, or with --known DIR"


class Service:
    def __init__(self, detector: Detector, study_posts: StudyPosts | None = None) -> None:
        self.detector, self.study_posts = detector, study_posts
        self.batcher = Batcher(detector)
        self._warm_up()
        self._queues = None if detector.known is None else Queues(detector.known, self.batcher)

    @property
    def known(self) -> KnownPosts:
        if self.detector.known is None:
            raise HTTPException(409, NOWHERE_TO_KEEP)
        return self.detector.known

    @property
    def queues(self) -> Queues:
        if self._queues is None:
            raise HTTPException(409, NOWHERE_TO_KEEP)
        return self._queues

    async def predict(self, post: Post, options: RequestOptions) -> Prediction:
        return await asyncio.wrap_future(self.batcher.submit([post], options)[0])

    def close(self) -> None:
        if self._queues is not None:
            self._queues.close()
        self.batcher.close()

    def _warm_up(self) -> None:
        """Load every encoder and index before the first request, by scoring a post that no cache holds."""
        with tempfile.TemporaryDirectory() as folder:
            picture = Path(folder, "noise.png")
            Image.frombytes("RGB", (256, 256), secrets.token_bytes(3 * 256 * 256)).save(picture)
            post = Post("", f"The service is starting up, and {secrets.token_hex(8)} is new to it", (str(picture),))
            self.batcher.submit([post], RequestOptions())[0].result()


async def _service(request: Request) -> Service:
    return request.app.state.service


Serving = Annotated[Service, Depends(_service)]
