"""The held-out scores of all of a head's runs, as one table."""

from collections.abc import Sequence

import numpy as np

from newsfuse.heads.base import HeldOutLogits
from newsfuse.model.calibration import logit, sigmoid
from newsfuse.model.card import Run
from newsfuse.model.held_out import HeldOut
from newsfuse.splitting.subsets import TRAIN
from newsfuse.training.data import TrainingData


def gather_held_out(data: TrainingData, runs: Sequence[tuple[Run, HeldOutLogits]]) -> HeldOut:
    """Probabilities are averaged over seeds, as `predict` does."""
    count = len(data.posts)
    keys = np.concatenate([run.fold * count + scores.posts for run, scores in runs])
    keys, row_of, seeds = np.unique(keys, return_inverse=True, return_counts=True)
    folds, posts = np.divmod(keys, count)

    def mean_log_odds(by_run: list[np.ndarray]) -> np.ndarray:
        return logit(np.bincount(row_of, sigmoid(np.concatenate(by_run))) / seeds)

    new_event_log_odds = mean_log_odds([run.calibrated(scores.new_event_logits) for run, scores in runs])
    new_event_log_odds[_of_fitted_events(data, folds, posts)] = np.nan
    return HeldOut(
        posts=posts,
        folds=folds,
        labels=data.posts["label"].to_numpy()[posts],
        groups=data.posts["group"].to_numpy()[posts],
        events=data.posts["event"].to_numpy()[posts],
        log_odds=mean_log_odds([run.calibrated(scores.logits) for run, scores in runs]),
        new_event_log_odds=new_event_log_odds,
    )


def _of_fitted_events(data: TrainingData, folds: np.ndarray, posts: np.ndarray) -> np.ndarray:
    """Whether the weights that scored each post had learnt from its event. Its score then says nothing of new ones."""
    events, fitted = data.posts["event"].to_numpy(), np.zeros(len(posts), bool)
    for fold, subsets in enumerate(data.subsets):
        rows, is_training = folds == fold, subsets == TRAIN
        deals_its_own_folds = is_training[posts[rows]].any()
        if not deals_its_own_folds:
            fitted[rows] = np.isin(events[posts[rows]], events[is_training])
    return fitted
