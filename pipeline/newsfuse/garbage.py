"""Sparing a short-lived process the garbage collector's searches."""

import atexit
import gc
import sys


def collect_rarely() -> None:
    """Importing torch and transformers makes some 700,000 lasting objects.

    Searching them for garbage, on the way in and again on the way out, would cost each command about a second.
    """
    gc.set_threshold(1_000_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # Its bindings would print a page about the objects that are left.
        gc.freeze()
