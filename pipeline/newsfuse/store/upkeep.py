"""What the user's cache folder holds, and keeping it within its limit."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from newsfuse.errors import UserError
from newsfuse.files import cache_folder

ABOUT = "about.txt"  # Says what a folder of features, or a converted model, is.
DEFAULT_LIMIT_GB = 20


def lock_of(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"))


def mark_used(path: Path) -> None:
    with suppress(OSError):  # A cache that is read-only still serves.
        os.utime(path)


def remove_shard(path: Path) -> None:
    with suppress(OSError):
        path.unlink(missing_ok=True)
        path.with_suffix(".keys").unlink(missing_ok=True)


def limit_bytes() -> float:
    value = os.environ.get("NEWSFUSE_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    if not value.replace(".", "", 1).isdecimal():
        raise UserError(f"NEWSFUSE_CACHE_GB must be a number of gigabytes, not {value!r}")
    return float(value) * 1e9


@dataclass(frozen=True)
class CacheEntry:
    """A file or folder that can be deleted at the cost of time alone."""

    path: Path
    size: int
    last_used: float

    @staticmethod
    def of(path: Path) -> CacheEntry:
        files = [file.stat() for file in (path.rglob("*") if path.is_dir() else [path])]
        return CacheEntry(path, sum(file.st_size for file in files), max((file.st_mtime for file in files), default=0))

    @property
    def about(self) -> str:
        note = self.path / ABOUT
        return note.read_text("utf-8", "replace") if note.is_file() else f"{self.path.parent.name}/{self.path.name}"

    @property
    def idle_days(self) -> float:
        return max(0.0, time.time() - self.last_used) / 86_400

    def remove(self) -> bool:
        """False if a run is using it."""
        with suppress(Timeout):
            if self.path.is_dir():
                with lock_of(self.path).acquire(timeout=0):
                    shutil.rmtree(self.path, ignore_errors=True)
            elif self.path.suffix == ".h5":
                with lock_of(self.path.parent).acquire(timeout=0):
                    remove_shard(self.path)
            else:
                self.path.unlink(missing_ok=True)
        return not self.path.exists()


def cache_entries(*patterns: str) -> Iterator[CacheEntry]:
    for path in sorted(path for pattern in patterns for path in cache_folder().glob(pattern)):
        if path.suffix != ".lock":
            with suppress(FileNotFoundError):  # Another process has just removed it.
                yield CacheEntry.of(path)


def trim_cache() -> int:
    """Remove the shards and converted models that were used longest ago, down to the limit. Returns the bytes freed."""
    entries = sorted(cache_entries("features/*/*.h5", "converted/*"), key=lambda entry: entry.last_used)
    excess, freed = sum(entry.size for entry in entries) - limit_bytes(), 0
    for entry in entries:
        if freed < excess and entry.remove():
            freed += entry.size
    return freed
