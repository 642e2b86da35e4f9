"""Encoded work, kept as small stores (shards). Studies assemble their stores from it, and `predict` looks posts up."""

import sys
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import Timeout

from newsfuse.files import cache_folder, write_text
from newsfuse.keys import KEY, KeyIndex
from newsfuse.store.features import Features, Recipe
from newsfuse.store.reading import BadStore, map_store, open_store
from newsfuse.store.upkeep import ABOUT, lock_of, mark_used, remove_shard
from newsfuse.store.writing import write_store

# What a kill can cost, and what is held in memory.
SHARD_SECONDS = 15
SHARD_BYTES = 64 * 2**20
# A service adds a shard for each post, and a look-up visits every shard, so small ones are merged.
SMALL_SHARD_BYTES = 2**20
MOST_SMALL_SHARDS = 32


class ShardCache:
    """Each shard NAME.h5 has its sorted keys beside it in NAME.keys, so that a look-up opens only those it needs."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe.model_copy(update={"probes": {}})
        self.folder = cache_folder().absolute() / "features" / recipe.fingerprint
        self._checked: set[Path] = set()

    @contextmanager
    def held(self) -> Iterator[None]:
        """No shard is merged or evicted meanwhile. A second run waits here, and then finds the first's work done."""
        lock = lock_of(self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            print(f"waiting for another run that is encoding with {self.recipe.model}", file=sys.stderr)
            lock.acquire()
        try:
            for leftover in self.folder.glob(".*.partial"):
                leftover.unlink(missing_ok=True)
            self._describe()
            yield
        finally:
            self._checked.clear()
            lock.release()

    def shards(self, modality: str) -> Iterator[Features]:
        """Every whole shard. Call it while the cache is held: each digest is then checked only once."""
        for path in self._paths(modality):
            if path in self._checked:
                yield map_store(path).modalities[modality]
            elif shard := self._open(path, modality):
                self._checked.add(path)
                yield shard

    def holds(self, modality: str, keys: np.ndarray) -> np.ndarray:
        index, held = KeyIndex(keys), np.zeros(len(keys), bool)
        for shard in self.shards(modality):
            rows = index.rows(shard.keys)
            held[rows[rows >= 0]] = True
        return held

    def find(self, modality: str, keys: np.ndarray) -> list[Features]:
        """Copies of the rows that are cached, each once. It takes no lock and never waits."""
        found = []
        for path in self._paths(modality):
            if len(keys) and _lists_any(path, keys) and (shard := self._open(path, modality)):
                rows = KeyIndex(shard.keys).rows(keys)
                found.append(shard.take(rows[rows >= 0]))
                keys = keys[rows < 0]
        return found

    def add(self, modality: str, batches: Iterable[Features]) -> None:
        pending: list[Features] = []
        saved_at, size = time.monotonic(), 0
        try:
            for batch in batches:
                pending.append(batch)
                size += sum(array.nbytes for array in batch.outputs.values())
                if size >= SHARD_BYTES or time.monotonic() - saved_at >= SHARD_SECONDS:
                    full, pending, saved_at, size = pending, [], time.monotonic(), 0
                    self._save(modality, full)
                    del full
        finally:  # Also on Ctrl-C or a bad item: what is encoded is kept.
            if pending:
                self._save(modality, pending)

    def merge_small_shards(self, modality: str) -> None:
        with suppress(Timeout), lock_of(self.folder).acquire(timeout=0):
            small = [path for path in self._paths(modality) if path.stat().st_size < SMALL_SHARD_BYTES]
            if len(small) > MOST_SMALL_SHARDS:
                self.add(modality, filter(None, (self._open(path, modality) for path in small)))
                for path in small:
                    remove_shard(path)

    def _paths(self, modality: str) -> list[Path]:
        return sorted(self.folder.glob(f"{modality}-*.h5"))

    def _open(self, path: Path, modality: str) -> Features | None:
        """A damaged shard is removed, so that its items are encoded again."""
        try:
            shard = open_store(path).modalities[modality]
        except BadStore, FileNotFoundError:
            remove_shard(path)
            return None
        mark_used(path)
        return shard

    def _save(self, modality: str, batches: list[Features]) -> None:
        path = self.folder / f"{modality}-{time.time_ns()}-{uuid.uuid4().hex[:8]}.h5"
        keys = np.unique(np.concatenate([batch.keys for batch in batches]))
        self._describe()
        path.with_suffix(".keys").write_bytes(keys.tobytes())
        write_store(path, self.recipe, {modality: (keys, lambda: batches)})

    def _describe(self) -> None:
        if not (self.folder / ABOUT).exists():
            write_text(self.folder / ABOUT, f"features from {self.recipe.model} ({self.recipe.precision})")


def _lists_any(shard: Path, keys: np.ndarray) -> bool:
    try:
        listed = np.memmap(shard.with_suffix(".keys"), KEY, "r")
    except OSError, ValueError:  # Without its list, the shard itself must be asked.
        return True
    nearest = np.searchsorted(listed, keys).clip(max=len(listed) - 1)
    return bool((listed[nearest] == keys).any())
