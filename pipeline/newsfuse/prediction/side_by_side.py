"""Running the steps of scoring at the same time, where a batch is too small for one step to fill the cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

from newsfuse.machine import workers

FEW_POSTS = 128  # With more, each step fills the cores, and Ctrl-C would wait long for a thread.


def side_by_side(steps: Sequence[Callable[[], Any]], posts: int) -> list[Any]:
    """The result of each step. The first runs in this thread."""
    if len(steps) < 2 or posts > FEW_POSTS or workers() == 1:
        return [step() for step in steps]
    cores = torch.get_num_threads()

    def with_our_cores(step: Callable[[], Any]) -> Any:
        # A thread's first call into torch takes the count that any thread set last, which may be an encoder's stream.
        if torch.get_num_threads() != cores:
            torch.set_num_threads(cores)
        return step()

    with ThreadPoolExecutor(len(steps) - 1) as pool:
        others = [pool.submit(with_our_cores, step) for step in steps[1:]]
        return [steps[0](), *(other.result() for other in others)]
