"""What a set of posts holds, counted batch by batch."""

import itertools
from collections import Counter
from dataclasses import dataclass, field

from newsfuse.corpus.links import Link
from newsfuse.corpus.post import FAKE, REAL, PostBatch
from newsfuse.tables.names import ADDED

EXAMPLES = 5


@dataclass
class Counts:
    rows: int = 0
    fake: int = 0
    real: int = 0
    unlabelled: int = 0
    # Where labels are read, the following count labelled posts only.
    with_text: int = 0
    with_images: int = 0
    naming_images: int = 0  # Whether or not there is a folder to find them in.
    pictures_found: int = 0
    pictures_missing: int = 0
    missing_examples: dict[Link, None] = field(default_factory=dict)
    loose: Counter[str] = field(default_factory=Counter)  # Pictures by the way in which their match is loose.
    loose_examples: dict[str, Link] = field(default_factory=dict)
    events: set[str] = field(default_factory=set)
    without_event: int = 0  # Posts that are added for training need none.
    splits: Counter[str | None] = field(default_factory=Counter)

    def add_links(self, links: list[Link], posts: int) -> None:
        for link in links:
            if not link.path:
                self.pictures_missing += posts
                if len(self.missing_examples) < EXAMPLES:
                    self.missing_examples[link] = None
                continue
            self.pictures_found += posts
            if link.note:
                self.loose[link.note] += posts
                self.loose_examples.setdefault(link.note, link)

    def add(self, batch: PostBatch, counted: list[bool]) -> None:
        self.rows += len(batch.ids)
        self.fake += batch.labels.count(FAKE)
        self.real += batch.labels.count(REAL)
        self.unlabelled += batch.labels.count(None)
        self.with_text += sum(map(bool, map(str.strip, itertools.compress(batch.texts, counted))))
        self.with_images += sum(map(bool, itertools.compress(batch.images, counted)))
        events = list(itertools.compress(batch.events, counted))
        self.events.update(filter(None, events))
        splits = list(itertools.compress(batch.splits, counted))
        self.without_event += sum(event is None and split != ADDED for event, split in zip(events, splits, strict=True))
        self.splits.update(splits)
