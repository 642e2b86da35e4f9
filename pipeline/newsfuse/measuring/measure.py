"""Score a labelled table as `predict` does, and measure the scores as the evaluate stage does."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from newsfuse.corpus.cleaning import TOO_LONG, Cleaner, CleanPost
from newsfuse.corpus.post import Post
from newsfuse.corpus.posts import Posts
from newsfuse.corpus.prepare import ORIGINAL_CHARACTERS
from newsfuse.errors import UserError
from newsfuse.evaluation import caveats
from newsfuse.evaluation.evaluation import Evaluation, QuotedPost
from newsfuse.evaluation.operating import ScoredPosts
from newsfuse.evaluation.params import EvaluateParams
from newsfuse.evaluation.results import (
    MAJORITY,
    Scores,
    Slice,
    constant_scores,
    measure,
    measure_repeats_apart,
    measure_slices,
)
from newsfuse.evaluation.truth import Truth
from newsfuse.measuring.repeats import RepeatFinder
from newsfuse.model.card import read_card
from newsfuse.prediction.detector import Detector
from newsfuse.splitting.loose_posts import group_posts

RESAMPLES = EvaluateParams().resamples
BLANK = "(blank)"


@dataclass(frozen=True)
class TableEvaluation:
    evaluation: Evaluation
    posts: list[Post]  # Those measured.
    repeats: np.ndarray
    notes: list[str]  # On what was left out or could not be checked.


def evaluate_table(
    table: Posts, subject: str, models: Mapping[str, Path], encoders: Mapping[str, str | Path]
) -> TableEvaluation:
    """The findings are about the first of `models`."""
    featured = next(iter(models))
    clean, notes = _usable_posts(table, models[featured])
    posts = [post.source for post in clean]
    truth = Truth(np.array([post.label for post in posts]), group_posts(clean))

    heads, finder = {}, RepeatFinder(clean)
    for name, folder in models.items():
        detector = Detector(folder, encoders)  # With no known posts, which would decide verdicts.
        assert detector.card
        predictions = list(tqdm(detector.predict_posts(posts), name, len(posts), unit=" posts", disable=None))
        p_fake = np.array([prediction.p_fake for prediction in predictions])
        unanswerable = np.array([p.unfamiliar or p.verdict == "unsure" for p in predictions])
        heads[name] = ScoredPosts(folder, detector.card, truth, p_fake, unanswerable)
        finder.add_matches(folder, detector.card, predictions)
        if name == featured and (unfamiliar := sum(prediction.unfamiliar for prediction in predictions)):
            notes.append(f"Posts unlike any that {name} was trained on: {unfamiliar:,} of {len(posts):,}.")
    unchecked = [name for name, head in heads.items() if not finder.check_against_study(head.folder, head.card)]

    of_heads = {name: head.p_fake[None] for name, head in heads.items()}
    scores = of_heads | {MAJORITY: constant_scores(truth)}
    repeats = finder.repeats
    evaluation = Evaluation(
        subject=subject,
        heads=heads,
        featured=featured,
        overall=measure(truth, scores, RESAMPLES),
        apart=measure_repeats_apart(truth, scores, repeats, RESAMPLES) if repeats.any() else {},
        slices={column: _slices(truth, scores, posts, column) for column in table.kept_columns},
        data_caveats=list(_caveats(truth, clean, repeats, unchecked)),
        head_caveats=caveats.constant_caveats(truth, of_heads),
        quote=functools.partial(_quote, clean),
    )
    return TableEvaluation(evaluation, posts, repeats, notes)


def _usable_posts(table: Posts, model: Path) -> tuple[list[CleanPost], list[str]]:
    """The posts that have a label and can be scored, and notes on the others."""
    intake = read_card(model, verify_only=()).intake
    cleaner = Cleaner(intake.min_image_side, intake.translate, intake.drop_placeholders, intake.placeholders)
    labelled = cleaner([post for post in table if post.label is not None])
    usable = [post for post in labelled if not post.too_long]
    if not usable:
        raise UserError("no row is a labelled post. To score posts, use `newsfuse predict`")
    counts = {
        "Rows left out for having no label": len(table) - len(labelled),
        f"Posts left out for a {TOO_LONG}": len(labelled) - len(usable),
        "Posts scored without an image that is missing or unusable": sum(bool(post.problems) for post in usable),
    }
    return usable, [f"{what}: {count:,}." for what, count in counts.items() if count]


def _slices(truth: Truth, scores: Scores, posts: Sequence[Post], column: str) -> dict[str, Slice]:
    names: dict[str, int] = {}
    values = [names.setdefault(post.extra[column].strip() or BLANK, len(names)) for post in posts]
    return measure_slices(truth, scores, np.array(values), list(names), RESAMPLES)


def _caveats(truth: Truth, posts: Sequence[CleanPost], repeats: np.ndarray, unchecked: list[str]) -> Iterator[str]:
    yield from caveats.class_caveats(truth)
    yield from caveats.repeat_caveats(repeats)
    if unchecked:
        yield (
            f"The training posts of {', '.join(unchecked)} are not at hand, so repeats of them could not be checked. "
            "Any would flatter these scores."
        )
    has_text = np.array([bool(post.text) for post in posts])
    has_image = np.array([bool(post.pictures) for post in posts])
    yield from caveats.modality_caveats(has_text, has_image)


def _quote(posts: Sequence[CleanPost], row: int) -> QuotedPost:
    post = posts[row]
    return QuotedPost(post.source.id, post.source.text[:ORIGINAL_CHARACTERS], next(iter(post.pictures), None), None)
