"""Working on several batches at once, each in a thread (a stream) with its own share of the cores.

That is faster than all cores sharing one batch: none waits for another, or for a picture to be decoded.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import torch

from newsfuse.machine import workers

MOST_STREAMS = 16  # More would queue for the interpreter's lock.
EXTRA_BATCHES = 2  # Queued behind those that are running, so that no stream goes idle.


def stream_count(cores: int) -> int:
    """As many as can have equal shares of the cores."""
    most = min(cores, workers(), MOST_STREAMS)
    cores_each = math.ceil(cores / most)
    return cores // cores_each


def in_streams[Batch, Result](
    work: Callable[[Batch], Result], batches: Sequence[Batch], first_alone: bool
) -> Iterator[Result]:
    """The results, in order. `first_alone` keeps streams from racing to load a model."""
    cores = torch.get_num_threads()
    later = batches[1:] if first_alone else batches
    streams = min(stream_count(cores), len(later))
    if streams < 2:
        yield from map(work, batches)
        return

    if first_alone:
        yield work(batches[0])
    pool = ThreadPoolExecutor(streams, initializer=_use_cores, initargs=(cores // streams,))
    queued: deque[Future[Result]] = deque()
    try:
        for batch in later:
            queued.append(pool.submit(work, batch))
            if len(queued) > streams + EXTRA_BATCHES:
                yield queued.popleft().result()
        while queued:
            yield queued.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)  # New threads take the count that any thread set last.


def _use_cores(count: int) -> None:
    torch.get_num_threads()  # A thread's first call into torch sets its count, and would undo ours.
    torch.set_num_threads(count)
