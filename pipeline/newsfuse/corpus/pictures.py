"""Checking and describing image files. Each distinct file content is decoded once."""

import json
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from PIL import Image

from newsfuse.corpus.memo import Memo
from newsfuse.corpus.placeholders import SIDE, Looks, looks_of, plain_share
from newsfuse.digests import code_digest
from newsfuse.files import content_key
from newsfuse.images import BadImage, decode, read_image_file
from newsfuse.machine import workers

FILES_A_TASK = 16
_COSINES = np.cos(np.pi * np.outer(np.arange(8), np.arange(32) + 0.5) / 32)


class Picture(NamedTuple):
    key: str
    width: int
    height: int
    phash: str  # 64 bits, in hexadecimal.
    sketch: str  # The picture at 6 x 6 in RGB, in hexadecimal.
    looks: str = Looks.PICTURE


class Inspector:
    def __init__(self) -> None:
        self._memo = Memo("pictures-" + code_digest("newsfuse/corpus/pictures.py"))

    def inspect(self, paths: Iterable[str]) -> dict[str, Picture | BadImage]:
        paths = list(dict.fromkeys(paths))
        if not paths:
            return {}
        keys = dict(zip(paths, for_each_file(_key, paths), strict=True))
        readable = {key: path for path, key in keys.items() if isinstance(key, str)}
        known = self._memo.get(readable)
        new = [key for key in readable if key not in known]
        described = dict(zip(new, for_each_file(_describe, [readable[key] for key in new]), strict=True))
        # Only successes are kept: a failure may pass.
        self._memo.put({key: value for key, value in described.items() if isinstance(value, str)})
        results = {
            key: Picture(key, *json.loads(value)) if isinstance(value, str) else value
            for key, value in (known | described).items()
        }
        return {path: results[key] if isinstance(key, str) else key for path, key in keys.items()}


def for_each_file[T](work: Callable[[str], T], paths: Sequence[str]) -> list[T | BadImage]:
    """The result for each path, or why there is none. It runs on every core."""

    def attempt(path: str) -> T | BadImage:
        try:
            return work(path)
        except BadImage as problem:
            return problem

    if len(paths) <= 1:
        return [attempt(path) for path in paths]
    size = min(FILES_A_TASK, -(-len(paths) // workers()))
    tasks = (paths[start : start + size] for start in range(0, len(paths), size))
    with ThreadPoolExecutor(workers()) as pool:
        return [result for results in pool.map(lambda some: list(map(attempt, some)), tasks) for result in results]


def _key(path: str) -> str:
    return content_key(read_image_file(path))


def _describe(path: str) -> str:
    """The fields of a Picture after its key, as JSON."""
    content = read_image_file(path)
    image = decode(content, at_least=128)
    small = image.resize((32, 32), Image.Resampling.BILINEAR, reducing_gap=4)
    sketch = small.resize((6, 6), Image.Resampling.BOX).tobytes().hex()
    looks = looks_of(decode(content, at_least=SIDE)) if plain_share(image) > 0.4 else Looks.PICTURE
    return json.dumps([*image.info["size"], _phash(small), sketch, looks])


def _phash(small: Image.Image) -> str:
    # The imagehash package gives the same, but its imports would add a fifth of a second to `predict`.
    frequencies = _COSINES @ np.asarray(small.convert("L")) @ _COSINES.T
    return np.packbits(frequencies > np.median(frequencies)).tobytes().hex()
