"""Fitting `fuse`: first its terms, and then their slopes, on scores that the terms gave to held-out folds."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from newsfuse.heads.sampling import group_folds
from newsfuse.layers.kernel_ridge import kernel_ridge
from newsfuse.layers.kernels import Kernel
from newsfuse.layers.stacking import stack
from newsfuse.layers.terms import Term
from newsfuse.layers.views import Views


class Prior(NamedTuple):
    """Of a term's slope. With a few hundred posts it does better than the data alone, and with more it fades."""

    mean: float
    deviation: float


# In log odds: for a change of 1 in a kernel's predicted label, or for one standard deviation of a fixed score.
PRIORS = {
    "text": Prior(8.0, 4.0),
    "image": Prior(0.0, 1.5),  # What pictures teach can fail on a new event, even when the other folds bear it out.
    "bilinear": Prior(0.0, 4.0),
    "cue": Prior(0.3, 0.15),
    "mismatch": Prior(0.3, 0.5),
}
# A fixed score that hardly varies in training has no scale. Dividing by its deviation would blow it up on new posts.
MIN_VALUES, MIN_DEVIATION = 10, 0.005


@dataclass(frozen=True)
class Sample:
    posts: Views
    labels: np.ndarray
    weights: np.ndarray  # A group weighs 1 on average.
    groups: np.ndarray
    folds: np.ndarray  # [dealings, posts]: one or more ways to deal them into folds. Slopes are fitted on the first.

    def take(self, rows: np.ndarray) -> Sample:
        if len(rows) == len(self.labels):
            return self
        return Sample(
            self.posts.take(rows), self.labels[rows], self.weights[rows], self.groups[rows], self.folds[:, rows]
        )

    def each_fold(self) -> list[tuple[int, np.ndarray]]:
        """Its dealing, and whether each post is in it."""
        return [(dealing, folds == fold) for dealing, folds in enumerate(self.folds) for fold in np.unique(folds)]


@dataclass(frozen=True)
class Fitted:
    slopes: np.ndarray  # [terms]
    offsets: np.ndarray
    bias: float
    held_out_logits: np.ndarray  # [dealings, posts]


@threadpool_limits.wrap(limits=1)  # As for torch: results must not depend on the number of cores.
def fit_terms(
    terms: list[Term], sample: Sample, penalty: float, posts_a_solve: int, random: np.random.Generator
) -> Fitted:
    scores = np.full((len(terms), *sample.folds.shape), np.nan)  # Held out. It stays NaN where a term does not apply.
    for part in dict.fromkeys(term.part for term in terms):
        members = [term for term in terms if term.part == part]
        rows = np.flatnonzero(members[0].applies_to(sample.posts))
        if not len(rows):
            continue
        if kernels := [term for term in members if isinstance(term, Kernel)]:
            held_out = _regress(kernels, sample.take(rows), penalty, posts_a_solve, random)
        else:
            held_out = np.stack([_fixed_scores(term, sample.take(rows)) for term in members])
        for term, own_scores in zip(members, held_out, strict=True):
            scores[terms.index(term)][:, rows] = own_scores
    return _fit_slopes(terms, scores, sample)


def _regress(
    kernels: list[Kernel], sample: Sample, penalty: float, posts_a_solve: int, random: np.random.Generator
) -> np.ndarray:
    """One regression on the kernels' sum. A large sample is cut into shards of whole groups, whose fits are averaged.

    It returns each kernel's share of the held-out predictions: [kernels, dealings, posts].
    """
    for kernel in kernels:
        kernel.adapt(sample.posts, torch.from_numpy(sample.weights).float())
    count = len(sample.labels)
    shards = group_folds(sample.groups, math.ceil(count / posts_a_solve), random)
    coefficients = np.zeros(count, np.float32)
    held_out = np.zeros((len(kernels), *sample.folds.shape))
    for shard in np.unique(shards):
        rows = np.flatnonzero(shards == shard)
        share = len(rows) / count
        coefficients[rows], held_out[..., rows] = _solve(kernels, sample.take(rows), penalty * share)
        coefficients[rows] *= share
    for kernel in kernels:
        kernel.expand(sample.posts, torch.from_numpy(coefficients))
    return held_out


def _solve(kernels: list[Kernel], sample: Sample, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    grams = [kernel.gram(sample.posts).numpy() for kernel in kernels]
    total = grams[0].copy()
    for gram in grams[1:]:
        total += gram
    folds = sample.each_fold()
    nobody = np.zeros(len(sample.labels), bool)
    left_out = np.column_stack([*(inside for _, inside in folds), nobody])
    coefficients = kernel_ridge(total, sample.labels, sample.weights, penalty, left_out)

    predictions = np.stack([gram @ coefficients for gram in grams])  # [kernels, posts, fits]
    held_out = np.zeros((len(kernels), *sample.folds.shape))
    for fit, (dealing, inside) in enumerate(folds):
        held_out[:, dealing, inside] = predictions[:, inside, fit]
    return coefficients[:, -1], held_out


def _fixed_scores(term: Term, sample: Sample) -> np.ndarray:
    """Held-out scores of a term that reads no labels. It must still not compare a post with its own fold."""
    weights = torch.from_numpy(sample.weights).float()
    scores = np.zeros(sample.folds.shape)
    for dealing, inside in sample.each_fold():
        term.adapt(sample.posts, weights if inside.all() else weights * torch.from_numpy(~inside))
        scores[dealing, inside] = term(sample.posts.take(np.flatnonzero(inside))).numpy()
    term.adapt(sample.posts, weights)
    return scores


def _fit_slopes(terms: list[Term], scores: np.ndarray, sample: Sample) -> Fitted:
    """Scores are centred, so that a post which lacks a modality is taken to be average in it."""
    centres, scales = np.zeros(len(terms)), np.ones(len(terms))
    priors = np.array([PRIORS[term.part] for term in terms])
    is_fitted = ~np.isnan(scores).all((1, 2))
    for at in np.flatnonzero(is_fitted):
        applies = ~np.isnan(scores[at, 0])
        values, weights = scores[at, 0, applies], sample.weights[applies]
        centres[at] = np.average(values, weights=weights)
        if not isinstance(terms[at], Kernel):
            scales[at] = max(math.sqrt(np.average((values - centres[at]) ** 2, weights=weights)), MIN_DEVIATION)
            is_fitted[at] = len(np.unique(values.round(4))) >= MIN_VALUES
    features = np.nan_to_num((np.moveaxis(scores, 0, -1) - centres) / scales) * is_fitted  # [dealings, posts, terms]

    def slopes_from(weights: np.ndarray) -> np.ndarray:
        return stack(features[0], sample.labels, weights, sample.folds[0], priors)

    fakes = sample.weights @ sample.labels
    bias = math.log((fakes + 0.5) / (sample.weights.sum() - fakes + 0.5))
    # The slopes are held out too, so that calibration sees what a new post would get.
    logits = np.full(sample.folds.shape, bias)
    for dealing, inside in sample.each_fold():
        logits[dealing, inside] += features[dealing, inside] @ slopes_from(sample.weights * ~inside)
    slopes = slopes_from(sample.weights) * is_fitted / scales
    return Fitted(slopes, -slopes * centres, bias, logits)
