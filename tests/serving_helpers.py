"""A service in this process, and requests to it."""

import time
from contextlib import contextmanager

from fastapi.testclient import TestClient
from helpers import photo, saved

from benchmarks.scenes import jpeg, reposted, scene
from newsfuse.serving.access import Access
from newsfuse.serving.app import create_app
from newsfuse.serving.service import Service

CLAIM = "A shark swims along the flooded motorway outside the harbour town"
REPOST = "RT @someone: a shark swims along the flooded motorway outside the harbour town!! http://t.co/x"
OTHER = "Volunteers filled sandbags beside the river until early on Tuesday"
PICTURES = {"photo.jpg": jpeg(scene(1)), "copy.jpg": jpeg(reposted(scene(1))), "other.jpg": jpeg(scene(2))}


@contextmanager
def client_of(detector, access=None, **options):
    service = Service(detector, **options)
    try:
        with TestClient(create_app(service, access or Access()), base_url="http://127.0.0.1:8000") as client:
            yield client
    finally:
        service.close()


def heic(size):
    return saved(photo(1, size), "HEIF")


def images(*names):
    return [("image", (name, PICTURES[name])) for name in names]


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
