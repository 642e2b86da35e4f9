"""Decisions from a table of labelled posts."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from newsfuse.corpus.like_study import read_like_study
from newsfuse.corpus.post import FAKE, Post
from newsfuse.corpus.posts import Posts
from newsfuse.corpus.reading import read_posts
from newsfuse.errors import UserError
from newsfuse.known.records import Decision, Label
from newsfuse.tables.params import CONTENT, TableParams

NOTE_COLUMNS = ("note", "notes", "link", "fact_check_url")
PICTURE_COLUMN = "picture_is_fake"
MARKS = dict.fromkeys(["true", "yes", "y", "x", "1", "1.0"], True)
MARKS |= dict.fromkeys(["false", "no", "n", "0", "0.0"], False)


class DecisionTable:
    """Read as `use table` reads. `label`, `note` and `picture_is_fake` speak for every row.

    Where `options` are silent, columns and labels mean what they do in the table `of_study`.
    """

    def __init__(
        self,
        sources: Sequence[str | Path],
        images: str | Path | None = None,
        options: TableParams | None = None,
        *,
        of_study: TableParams | None = None,
        label: Label | None = None,
        note: str | None = None,
        note_columns: Sequence[str] = (),
        picture_is_fake: bool = False,
    ) -> None:
        self._label, self._note, self._picture_is_fake = label, note, picture_is_fake
        self._note_columns = note_columns or NOTE_COLUMNS
        read = functools.partial(
            read_posts,
            sources,
            Path(images) if images else None,
            roles=CONTENT if label else (*CONTENT, "label"),
            keep=note_columns,
            keep_if_present=[PICTURE_COLUMN, *(() if note_columns else NOTE_COLUMNS)],
            as_trained=of_study.columns if of_study else None,
        )
        self.posts = read_like_study(read, options or TableParams(), None if label else of_study)
        check_nothing_overlooked(self.posts)
        self.unlabelled = 0 if label else self.posts.counts.unlabelled

    def __iter__(self) -> Iterator[Decision]:
        for post in self.posts:
            if self._label or post.label is not None:
                yield self._decision(post)

    def _decision(self, post: Post) -> Decision:
        label = self._label or ("fake" if post.label == FAKE else "real")
        notes = [self._note or "", *(post.extra.get(column, "") for column in self._note_columns)]
        note = " ".join(filter(None, map(str.strip, notes))) or None

        cell = post.extra.get(PICTURE_COLUMN, "").strip().lower()
        if cell and cell not in MARKS:
            raise UserError(f"post {post.id}: {PICTURE_COLUMN} must be true, false or empty, not {cell!r}")
        marked = MARKS.get(cell, True if self._picture_is_fake and label == "fake" else None)

        # A row's number would name another post in the next table.
        return Decision(replace(post, id="") if post.numbered else post, label, note, marked if post.images else None)


def check_nothing_overlooked(posts: Posts) -> None:
    """A post that lost its caption would make its picture fake under any, and one that lost its picture miss copies."""
    for table in posts.tables:
        table.check_text_is_not_overlooked()
    if posts.counts.naming_images and not (posts.images or posts.counts.with_images):
        raise UserError("the posts name pictures. Give --images DIR, or --column image= to use their text alone")
