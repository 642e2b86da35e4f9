"""Small results that are slow to compute, kept by content in the user's cache."""

import functools
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import diskcache

from newsfuse.errors import UserError
from newsfuse.files import cache_folder

MAX_BYTES = 4 * 2**30  # For each memo. Past it, the oldest results go.


class Memo:
    """Bytes by key. Processes and threads may share it."""

    def __init__(self, name: str) -> None:
        self.folder = cache_folder() / "memos" / name

    def get_bytes(self, keys: Iterable[str]) -> dict[str, bytes]:
        """What is known. A damaged result is not."""
        with self._open() as cache:
            stored = {key: cache.get(key, b"") for key in keys}
        return {key: value[4:] for key, value in stored.items() if value[:4] == _checksum(key, value[4:])}

    def put_bytes(self, values: Mapping[str, bytes]) -> None:
        if values:
            with self._open() as cache, cache.transact():
                for key, value in values.items():
                    cache[key] = _checksum(key, value) + value

    def get(self, keys: Iterable[str]) -> dict[str, str]:
        return {key: value.decode() for key, value in self.get_bytes(keys).items()}

    def put(self, values: Mapping[str, str]) -> None:
        self.put_bytes({key: value.encode() for key, value in values.items()})

    @contextmanager
    def _open(self) -> Iterator[diskcache.Cache]:
        try:
            if not self.folder.exists():  # The cache may be pruned while a service runs.
                _cache_in.cache_clear()
            yield _cache_in(self.folder)
        except (sqlite3.Error, diskcache.Timeout) as error:
            raise UserError(f"{self.folder}: {error}. This folder is only a cache and may be deleted") from None


class _BytesOnly(diskcache.Disk):
    """Diskcache would unpickle a row that asks for it."""

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> bytes:
        return value if isinstance(value, bytes) else b""


@functools.lru_cache(8)
def _cache_in(folder: Path) -> diskcache.Cache:
    return diskcache.Cache(
        str(folder),
        disk=_BytesOnly,
        disk_min_file_size=2**30,
        size_limit=MAX_BYTES,
        # The system caches the file already. By default each thread would hold up to 96 MB of it again.
        sqlite_cache_size=256,
        sqlite_mmap_size=0,
    )


def _checksum(key: str, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(4)
