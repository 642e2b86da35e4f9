"""Arithmetic on units (groups or events) that must stay whole."""

import numpy as np


def codes(values: np.ndarray) -> np.ndarray:
    """The values renumbered from 0."""
    return np.unique(values, return_inverse=True)[1]


def equal_weights(units: np.ndarray) -> np.ndarray:
    """Weights for posts under which each unit weighs 1."""
    units = codes(units)
    return 1 / np.bincount(units)[units]


def commonest(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    """For each post, the commonest of these whole numbers in its unit."""
    units, base = codes(units), int(values.max()) + 1
    pairs, counts = np.unique(units * base + values, return_counts=True)
    rising = pairs[np.argsort(counts, kind="stable")]
    winner = np.zeros(units.max() + 1, np.int64)
    winner[rising // base] = rising % base
    return winner[units]


def deal_folds(units: np.ndarray, weights: np.ndarray, folds: int, random: np.random.Generator) -> np.ndarray:
    """Each post's fold. Large units go first, each to the lightest fold."""
    units = codes(units)
    sizes = np.bincount(units, weights)
    fold_of, loads = np.zeros(len(sizes), np.int64), [0.0] * folds
    for unit in np.argsort(-sizes * random.uniform(0.5, 1.5, len(sizes))).tolist():
        fold_of[unit] = lightest = loads.index(min(loads))
        loads[lightest] += sizes[unit]
    return fold_of[units]


def hold_out(
    units: np.ndarray, groups: np.ndarray, labels: np.ndarray | None, share: float, random: np.random.Generator
) -> np.ndarray | None:
    """Whole units holding about `share` of the posts and of the groups, or None if there are no such units.

    With labels, the share holds for each class, and both sides get both classes.
    """
    units = codes(units)
    count = units.max(initial=0) + 1
    if count < 2:
        return None
    classes = [np.ones(len(units), bool)] if labels is None else [labels == 0, labels == 1]
    by_group = equal_weights(groups)
    sizes = np.stack([np.bincount(units, member * w, count) for member in classes for w in (1.0, by_group)], 1)
    if not sizes.any(0).all():
        return None
    best, chosen = np.inf, None
    for _ in range(int(np.clip(2_000_000 // count, 4, 500))):
        order = random.permutation(count)
        totals = sizes[order].cumsum(0)
        shares = totals[:-1] / totals[-1]
        miss = np.where(((shares > 0) & (shares < 1)).all(1), np.abs(shares - share).sum(1), np.inf)
        if miss.min() < best:
            best, chosen = miss.min(), order[: miss.argmin() + 1]
    return None if chosen is None else np.isin(units, chosen)
