"""Reading the labelled posts."""

import functools
from collections.abc import Sequence
from pathlib import Path

from newsfuse.corpus.like_study import read_like_study
from newsfuse.corpus.posts import Posts
from newsfuse.corpus.reading import read_posts
from newsfuse.files import PARAMS
from newsfuse.measuring.models import study_of
from newsfuse.model.card import read_card
from newsfuse.params import load_params
from newsfuse.prediction.tables import check_model_can_read
from newsfuse.tables.params import CONTENT, TableParams


def read_labelled_posts(
    sources: Sequence[str], images: Path | None, options: TableParams, by: Sequence[str], models: Sequence[Path]
) -> Posts:
    """Where `options` are silent, columns and labels mean what they did in the first model's training table."""
    cards = [read_card(model, verify_only=()) for model in models]
    read = functools.partial(
        read_posts,
        sources,
        images,
        roles=(*CONTENT, "label"),
        keep=by,
        as_trained=cards[0].intake.columns,
        look_beside=options.columns.get("image") != "",
    )
    study = study_of(models[0])
    posts = read_like_study(read, options, load_params(study / PARAMS).data.table if study else None)
    for card in cards:
        check_model_can_read(posts, card, options)
    return posts
