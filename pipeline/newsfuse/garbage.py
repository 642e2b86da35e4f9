"""Sparing a short-lived process the garbage collector's searches."""

import atexit
import gc
import sys


def collect_rarely() -> None:
    """Run the garbage collector seldom, and skip its last run at exit.

    Importing torch and transformers makes some 700,000 lasting objects, and searching them would cost about a second.
    """
    gc.set_threshold(1_000_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # Its bindings would print a page about the objects that are left.
        gc.freeze()
