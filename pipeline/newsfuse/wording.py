"""Counts in messages."""

from typing import SupportsInt


def counted(count: SupportsInt, one: str, many: str = "") -> str:
    """As in "1 image" and "1,200 images". `many` is for a plural that takes more than an s, such as "posts have"."""
    return f"{int(count):,} {one if int(count) == 1 else many or one + 's'}"
