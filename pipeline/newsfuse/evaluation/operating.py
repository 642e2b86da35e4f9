"""What the operating points of `predict` reach on labelled posts. Cut-offs come from the model, not these posts."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from newsfuse.evaluation.truth import Truth
from newsfuse.model.card import Card
from newsfuse.model.operating import operating_point

ERROR_RATES = (0.01, 0.05, 0.1, 0.2, 0.3)
PRECISIONS = (0.7, 0.8, 0.9, 0.95)


class Abstention(NamedTuple):
    max_error: float
    coverage: float  # The share of posts that get a verdict.
    error: float  # Among those.
    group_error: float  # The same with each group of copies as one post.


class Flagging(NamedTuple):
    asked_precision: float
    recall: float
    precision: float


@dataclass(frozen=True)
class ScoredPosts:
    """One saved model's probabilities for labelled posts."""

    folder: Path
    card: Card
    truth: Truth
    p_fake: np.ndarray
    unanswerable: np.ndarray | None = None  # Posts that `--max-error` leaves unsure whatever their score.

    @functools.cached_property
    def abstentions(self) -> list[Abstention]:
        rows = []
        for rate in ERROR_RATES:
            verdicts = self._verdicts(max_error=rate)
            answered = verdicts != "unsure"
            if self.unanswerable is not None:
                answered &= ~self.unanswerable
            wrong = (verdicts == "fake") != self.truth.fake
            group_error = _share(wrong[answered], self.truth.group_weights[answered])
            rows.append(Abstention(rate, _share(answered), _share(wrong[answered]), group_error))
        return rows

    @functools.cached_property
    def flaggings(self) -> list[Flagging]:
        if self.card.base_rate is None:  # Format 1 keeps nothing to set a precision by.
            return []
        rows = []
        for precision in PRECISIONS:
            flagged = self._verdicts(precision=precision) == "fake"
            rows.append(Flagging(precision, _share(flagged[self.truth.fake]), _share(self.truth.fake[flagged])))
        return rows

    def _verdicts(self, max_error: float | None = None, precision: float | None = None) -> np.ndarray:
        """Each fold has its own cut-offs, since its test posts are held-out posts of the others."""

        def verdicts_of(p_fake: np.ndarray, fold: int | None) -> np.ndarray:
            point = operating_point(self.folder, self.card, max_error=max_error, precision=precision, fold=fold)
            return point.verdicts(p_fake)

        if self.truth.folds is None:
            return verdicts_of(self.p_fake, None)
        verdicts = np.full(len(self.p_fake), "unsure")
        for fold in np.unique(self.truth.folds).tolist():
            rows = self.truth.folds == fold
            verdicts[rows] = verdicts_of(self.p_fake[rows], fold)
        return verdicts


def _share(marked: np.ndarray, weights: np.ndarray | None = None) -> float:
    return float(np.average(marked, weights=weights)) if len(marked) else np.nan
