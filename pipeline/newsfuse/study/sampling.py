"""A look at some of the labelled posts of a corpus."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from newsfuse.corpus.post import FAKE, REAL, Post
from newsfuse.corpus.posts import Posts
from newsfuse.corpus.references import is_embedded

SHOWN_CHARACTERS = 160


def labelled_sample(posts: Posts, size: int) -> Iterator[Post]:
    """About this many labelled posts, at random and in the corpus's order."""
    share = size / (posts.counts.fake + posts.counts.real)
    random = np.random.default_rng(0)
    for batch in posts.batches():
        drawn = np.flatnonzero(random.random(len(batch.ids)) < share).tolist()
        yield from (batch.post(row) for row in drawn if batch.labels[row] is not None)


def shortened(post: Post, characters: int) -> Post:
    return post if len(post.text) <= characters else replace(post, text=_ends_of(post.text, characters))


def three_posts(posts: list[Post]) -> list[Post]:
    """A fake one, a real one, and one whose letters would show a wrong encoding if there is such a one."""
    shown = [next(post for post in posts if post.label == label) for label in (FAKE, REAL) if _has(posts, label)]
    others = [post for post in reversed(posts) if post not in shown]
    others.sort(key=lambda post: post.text[:SHOWN_CHARACTERS].isascii())
    return (shown + others)[:3]


def describe_post(post: Post) -> str:
    facts = [_printable(post.id), "fake" if post.label == FAKE else "real"]
    if post.split:
        facts.append(post.split)
    if post.event:
        facts.append(f"event {_printable(post.event)}")
    if post.time is not None:
        facts.append(f"{np.datetime64(int(post.time), 's')}".replace("T", " ") + " UTC")
    lines = ["  " + ", ".join(facts)]
    if post.text.strip():
        lines.append(f"    text: {_printable(post.text)}")
    for path in post.images[:3]:
        lines.append("    image: " + ("inside the table" if is_embedded(path) else _printable(path)))
    return "\n".join(lines)


def _has(posts: list[Post], label: int) -> bool:
    return any(post.label == label for post in posts)


def _printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    line = "".join(letter if letter.isprintable() else " " for letter in " ".join(text.split()))
    return line if len(line) <= SHOWN_CHARACTERS else _ends_of(line, SHOWN_CHARACTERS)


def _ends_of(text: str, characters: int) -> str:
    """The end shows whether a text was read whole."""
    return f"{text[: characters - 45]} ... {text[-40:]}"
