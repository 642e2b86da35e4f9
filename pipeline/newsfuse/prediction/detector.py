"""The one scoring path: clean a post, score it with a model, match it against known posts, and give a verdict."""

import functools
import heapq
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

import numpy as np

from newsfuse.corpus.cleaning import TOO_LONG, Cleaner, CleanPost
from newsfuse.corpus.post import Post
from newsfuse.errors import UserError, some
from newsfuse.files import KNOWN, MODELS, PARAMS
from newsfuse.known.store import KnownPosts, cleaner
from newsfuse.known.verdict import KnownMatch
from newsfuse.model.card import Intake
from newsfuse.model.choice import default_head
from newsfuse.model.operating import OperatingPoint, operating_point
from newsfuse.params import load_params
from newsfuse.plugins import use_study
from newsfuse.prediction.matches import match_to_show
from newsfuse.prediction.result import Prediction, Verdict
from newsfuse.prediction.staleness import changes_since_training
from newsfuse.prediction.tables import posts_to_score
from newsfuse.tables.params import Role, TableParams

if TYPE_CHECKING:
    from newsfuse.prediction.scorer import Score, Scorer

log = logging.getLogger("newsfuse")
POSTS_A_CHUNK = 2000  # Without a model.


class PredictOptions(TypedDict, total=False):
    """The options of `predict_posts`."""

    max_error: float | None
    precision: float | None
    base_rate: float | None
    top: int | None
    explain: bool


def _load_scorer(folder: Path, encoders: Mapping[str, str | Path]) -> Scorer:
    from newsfuse.prediction.scorer import Scorer  # It imports torch, which matching known posts does without.

    return Scorer(folder, encoders)


def _cleaner_for(intake: Intake) -> Cleaner:
    return Cleaner(intake.min_image_side, intake.translate, intake.drop_placeholders, intake.placeholders)


class Detector:
    """Averages the calibrated probabilities of every seed. A score is a lead for a fact-checker, not a finding."""

    def __init__(
        self,
        model: str | Path | None,
        encoders: Mapping[str, str | Path] | None = None,
        known: str | Path | None = None,
    ) -> None:
        """`model` is a folder from models/, and `known` one of known posts. Either can be None.

        `encoders` names local encoders that have moved since training.
        """
        if model is None and known is None:
            raise UserError("give a model, known posts, or both")
        self.known = None if known is None else KnownPosts(known)
        self.folder = None if model is None else Path(model)
        self._scorer = _load_scorer(self.folder, encoders or {}) if self.folder else None
        self.card = self._scorer.card if self._scorer else None
        self.model = self._scorer.name if self._scorer else ""
        self._clean = _cleaner_for(self.card.intake) if self.card else cleaner()
        if self.folder and (changes := changes_since_training(self.folder)):
            log.warning(f"Changed since {self.folder} was trained: {some(changes)}. `dvc repro` retrains it")
        self._operating_point = functools.lru_cache(16)(self._find_operating_point)

    @classmethod
    def from_study(
        cls,
        study: str | Path = ".",
        head: str | None = None,
        encoders: Mapping[str, str | Path] | None = None,
        known: str | Path | None = None,
    ) -> Detector:
        """The named or default head, if one is trained, with the study's known posts."""
        study = Path(study)
        params = load_params(study / PARAMS)
        use_study(study)
        trained = {name: study / MODELS / name for name in params.heads if (study / MODELS / name).is_dir()}
        if head is not None:
            params.head(head)
        elif trained:
            head = default_head(trained).name
        return cls(study / MODELS / head if head else None, encoders, known or study / KNOWN)

    def predict(
        self, text: str = "", images: Sequence[str | Path] | str | Path = (), **options: Unpack[PredictOptions]
    ) -> Prediction:
        paths = tuple(map(str, [images] if isinstance(images, str | Path) else images))
        return next(self.predict_posts([Post("1", text, paths)], **options))

    def predict_table(
        self,
        path: str | Path | Sequence[str | Path],
        images: str | Path | None = None,
        *,
        columns: Mapping[Role, str] | None = None,
        encoding: str | None = None,
        keep: Sequence[str] = (),
        **options: Unpack[PredictOptions],
    ) -> Iterator[Prediction]:
        """`path` is a file, a folder or a glob, or a list of them."""
        sources = [path] if isinstance(path, str | Path) else path
        reading = TableParams(columns=dict(columns or {}), encoding=encoding)
        posts = posts_to_score(sources, Path(images) if images else None, self.card, reading, keep)
        for note in posts.notes:
            log.warning(note)
        return self.predict_posts(posts, **options)

    def predict_posts(
        self,
        posts: Iterable[Post],
        *,
        max_error: float | None = None,
        precision: float | None = None,
        base_rate: float | None = None,
        top: int | None = None,
        explain: bool = False,
    ) -> Iterator[Prediction]:
        """One prediction for each post, in order, or for the `top` likeliest fakes, the likeliest first."""
        point = self._operating_point(max_error, precision, base_rate)
        predict = functools.partial(self._predictions, point=point, abstains=max_error is not None)
        if top is None:
            return (prediction for _, prediction in predict(posts, explain=explain))
        if top < 1:
            raise UserError(f"the number of top posts must be at least 1, not {top}")
        likeliest = heapq.nlargest(top, predict(posts, explain=False), key=lambda pair: pair[1].suspicion)
        if explain:  # Reasons are slow, so only these posts get them.
            likeliest = list(predict((post for post, _ in likeliest), explain=True))
        return (prediction for _, prediction in likeliest)

    def _find_operating_point(
        self, max_error: float | None, precision: float | None, base_rate: float | None
    ) -> OperatingPoint:
        if not (self.folder and self.card):
            if (max_error, precision, base_rate) != (None, None, None):
                raise UserError("an error rate, precision or base rate needs a model. Run `dvc repro` to train one")
            return OperatingPoint()
        point = operating_point(self.folder, self.card, max_error=max_error, precision=precision, base_rate=base_rate)
        if shortfall := point.shortfall(self.card.name):
            log.warning(shortfall)
        return point

    def _predictions(
        self, posts: Iterable[Post], point: OperatingPoint, abstains: bool, explain: bool
    ) -> Iterator[tuple[Post, Prediction]]:
        chunk_size = self._scorer.encode.posts_a_chunk if self._scorer else POSTS_A_CHUNK
        for chunk in batched(posts, chunk_size, strict=False):
            clean = self._clean(self._without_unread_pictures(chunk))
            scores = self._scorer(clean, explain) if self._scorer else [None] * len(clean)
            matches = self.known.matches(clean) if self.known is not None else [[] for _ in clean]
            for source, post, score, known in zip(chunk, clean, scores, matches, strict=True):
                yield source, self._prediction(post, score, known, point, abstains)

    def _without_unread_pictures(self, posts: Sequence[Post]) -> Sequence[Post]:
        if not self._scorer or "image" in self._scorer.card.shapes or self._scorer.training_posts or self.known:
            return posts
        return [replace(post, images=(), problems=()) for post in posts]

    def _prediction(
        self, post: CleanPost, score: Score | None, known: list[KnownMatch], point: OperatingPoint, abstains: bool
    ) -> Prediction:
        unscorable = self._why_unscorable(post)
        problem = "; ".join([*(f"image {reference}: {why}" for reference, why in post.problems), *unscorable])
        training = self._scorer.training_posts if self._scorer else None
        match = match_to_show(known, score.repeated if score else None, training)
        prediction = Prediction(post.source.id, None, "unsure", problem, match=match, model=self.model)
        if score and not post.too_long:
            p_fake = point.probabilities(np.array(score.p_fake))
            verdict: Verdict = point.verdicts(p_fake).item()
            prediction = replace(
                prediction,
                p_fake=float(p_fake),
                verdict="unsure" if unscorable or (abstains and score.unfamiliar) else verdict,
                explanation=score.explanation,
                unfamiliar=score.unfamiliar,
            )
        verdict = match.label if match and match.decides else prediction.verdict
        return replace(prediction, verdict=verdict, kept=dict(post.source.extra))

    def _why_unscorable(self, post: CleanPost) -> list[str]:
        if post.too_long:
            return [TOO_LONG]
        has = {"text": bool(post.text), "image": bool(post.pictures)}
        read = self.card.shapes if self.card else has
        return [] if any(has[modality] for modality in read) else [f"no {' or '.join(read)}"]
