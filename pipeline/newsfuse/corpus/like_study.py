"""Reading a new labelled table with the meanings that a study gave the labels of its own."""

import contextlib
from collections.abc import Callable

from newsfuse.corpus.posts import Posts
from newsfuse.errors import UserError
from newsfuse.tables.params import TableParams


def read_like_study(read: Callable[[TableParams], Posts], options: TableParams, of_study: TableParams | None) -> Posts:
    """The study's meanings hold if `options` give none, and if they cover every label of the new table."""
    if of_study and of_study.fake and not (options.fake or options.real):
        with contextlib.suppress(UserError):  # Reading it again below gives the error, if it is not about the labels.
            posts = read(options.model_copy(update=of_study.model_dump(include={"fake", "real", "ignore"})))
            if set(posts.options.ignore) <= set(of_study.ignore):  # A new label must not be set aside unasked.
                return posts
    return read(options)
