"""Keeping the memory of a process level when it runs for days."""

import ctypes
import os
import platform

from newsfuse.machine import keep_freed_memory, workers

KERNELS_KEPT = 128  # Enough for the layers of a batch.
M_ARENA_MAX = -8


def keep_memory_level() -> None:
    """Call it before any thread starts or any model runs."""
    keep_freed_memory()
    # oneDNN compiles a kernel for each shape, and batches of requests come in ever new shapes. It would keep 1,024.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, str(KERNELS_KEPT))
    # glibc deals new threads out to eight heaps a core, and each heap in turn grows to the size of the largest batch.
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, max(1, workers() // 2))
