"""What the splits share: copies of pictures and texts, groups and events. Posts are named by id, and never quoted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from newsfuse.errors import some
from newsfuse.evaluation.assignment import Assignment, shared_uses
from newsfuse.matching.copies import load_copies
from newsfuse.splitting.subsets import SUBSETS
from newsfuse.wording import counted

EXAMPLES = 5
BOUNDARIES = (("train", "test"), ("validation", "test"), ("train", "validation"))
SHARING = {  # For one post, and for more.
    "image": ("has an image with a copy in training", "have an image with a copy in training"),
    "text": ("has a text with a copy in training", "have a text with a copy in training"),
    "group": ("shares its group with training", "share their group with training"),
    "event": ("shares its event with training", "share their event with training"),
}


@dataclass(frozen=True)
class Shown:
    """One picture in one post, as rows of the corpus."""

    split: str
    post: int
    image: int


def leaks(data: Assignment) -> Iterator[dict[str, Any]]:
    """What test posts share with training or validation. Under replay, that is the point and no leak."""
    if data.protocol == "replay":
        return
    everyone = np.arange(len(data.groups))
    uses = data.links.uses(data.corpus) | {"group": (everyone, data.groups)}
    if not data.derived_events:
        uses["event"] = (everyone, data.events)
    for kind, (posts, keys) in uses.items():
        leaked = np.any([shared_uses(posts, keys, training, test) for training, test in data.sides], 0)
        if not leaked.any():
            continue
        _, first_uses, counts = np.unique(keys[leaked], return_index=True, return_counts=True)
        commonest = np.flatnonzero(leaked)[first_uses[np.argsort(-counts, kind="stable")[:EXAMPLES]]]
        examples = [_name(data, kind, posts[use], keys[use]) for use in commonest]
        affected, tested = len(np.unique(posts[leaked])), len(data.splits["test"])
        such_as = "such as" if kind in ("image", "event") else "as in the posts"
        message = (
            f"{affected:,} of {counted(tested, 'test post')} {SHARING[kind][affected > 1]} "
            f"({counted(len(counts), kind)}, {such_as} {some(examples[:3])})."
        )
        yield {"kind": kind, "message": message, "count": len(counts), "test_posts": affected, "examples": examples}


def _name(data: Assignment, kind: str, post: int, key: int) -> str:
    corpus = data.corpus
    if kind == "event":
        return data.event_names[key]
    if kind == "image":
        own = corpus.image_rows[corpus.image_owners == post]
        return corpus.image_name(own[data.links.picture_families[own] == key][0])
    return corpus.posts["id"][int(post)].as_py()


def copies_between_splits(data: Assignment) -> Iterator[dict[str, Any]]:
    """For each two splits: the posts of the later one that copy the earlier one, in any fold."""
    uses = data.links.uses(data.corpus)
    for earlier, later in BOUNDARIES:
        sides = [(fold == SUBSETS[earlier], fold == SUBSETS[later]) for fold in data.subsets]
        counts = {"posts": int(np.any([side for _, side in sides], 0).sum())}
        for kind, (posts, families) in uses.items():
            copied = np.any([shared_uses(posts, families, *pair) for pair in sides], 0)
            counts[f"with_{kind}_copy"] = len(np.unique(posts[copied]))
        yield {"of": earlier, "in": later} | counts


def picture_pairs_between_splits(data: Assignment, limit: int) -> list[tuple[Shown, Shown]]:
    """Examples, one for each family: a picture in one split, and its copy in a later one."""
    families = data.links.picture_families
    found = load_copies().picture_pairs
    same_files = np.repeat(np.arange(len(families)), 2).reshape(-1, 2)
    pairs = np.concatenate([found, found[:, ::-1], same_files])  # Edited copies first: they need the closer look.
    pairs = pairs[(families[pairs] >= 0).all(1)]
    examples: dict[int, tuple[Shown, Shown]] = {}
    for earlier, later in BOUNDARIES:
        for fold in data.subsets:
            before, after = (_a_post_of_each_image(data, fold == SUBSETS[name]) for name in (earlier, later))
            for original, copy in pairs[(before[pairs[:, 0]] >= 0) & (after[pairs[:, 1]] >= 0)].tolist():
                if len(examples) == limit:
                    return list(examples.values())
                example = Shown(earlier, int(before[original]), original), Shown(later, int(after[copy]), copy)
                examples.setdefault(families[original], example)
    return list(examples.values())


def _a_post_of_each_image(data: Assignment, among: np.ndarray) -> np.ndarray:
    """-1 for an image that none of these posts shows."""
    corpus = data.corpus
    posts, uses = np.full(len(corpus.images), -1), among[corpus.image_owners]
    posts[corpus.image_rows[uses]] = corpus.image_owners[uses]
    return posts
