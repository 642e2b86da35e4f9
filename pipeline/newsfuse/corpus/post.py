"""The record that every reader yields."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

REAL, FAKE = 0, 1


@dataclass(frozen=True, slots=True)
class Post:
    id: str
    text: str = ""
    images: tuple[str, ...] = ()  # Paths.
    label: int | None = None
    event: str | None = None
    time: float | None = None  # Seconds since 1970, UTC.
    split: str | None = None  # The corpus's own split, if it has one.
    problems: tuple[tuple[str, str], ...] = ()  # Images that the post goes on without, each with the reason.
    extra: dict[str, str] = field(default_factory=dict, hash=False)  # Further columns, where they were asked for.
    numbered: bool = False  # It had no id, and goes by its row's number.


@dataclass(frozen=True, slots=True)
class Dropped:
    id: str
    reason: str


class PostBatch(NamedTuple):
    """Some posts by column, in the order of Post's fields."""

    ids: list[str]
    texts: list[str]
    images: list[tuple[str, ...]]
    labels: list[int | None]
    events: list[str | None]
    times: list[float | None]
    splits: list[str | None]
    problems: list[tuple[tuple[str, str], ...]]
    extras: list[dict[str, str]]
    numbered: list[bool]

    def post(self, at: int) -> Post:
        return Post(*(column[at] for column in self))  # type: ignore[arg-type]

    def posts(self) -> Iterator[Post]:
        return map(Post, *self, strict=True)  # type: ignore[call-overload]
