"""Counts and users' text in messages."""

import re
from typing import SupportsInt

# The last two ranges override the direction of writing.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def counted(count: SupportsInt, one: str, many: str = "") -> str:
    """As in "1 image" and "1,200 images". `many` is for a plural that takes more than an s, such as "posts have"."""
    return f"{int(count):,} {one if int(count) == 1 else many or one + 's'}"


def printable(text: str) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    return " ".join(_CONTROLS.sub(" ", text).split())
