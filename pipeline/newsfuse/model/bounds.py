"""Upper bounds on how often a verdict will be wrong, from the held-out posts that got it."""

import functools

import numpy as np

from newsfuse.model.calibration import sigmoid

Z = 1.2816  # One-sided, 90%.
SHARE_OF_EVENTS = 0.95  # For each of the two verdicts, so that both hold in nine new events of ten.
LOG_ODDS, STEP = np.linspace(-10, 10, 161, retstep=True)  # The rates that an event can have.
SPREADS = np.geomspace(0.125, 8, 13)  # Standard deviations of log odds between events.


def error_bound(wrong: np.ndarray, weights: np.ndarray) -> float:
    """Wilson's bound, where a group weighs 1."""
    count = weights.sum()
    rate = weights[wrong].sum() / count
    margin = Z * np.sqrt(rate * (1 - rate) / count + Z**2 / (4 * count**2))
    return float((rate + Z**2 / (2 * count) + margin) / (1 + Z**2 / count))


def new_event_bound(marked: np.ndarray, weights: np.ndarray, groups: np.ndarray, events: np.ndarray) -> float:
    """The share of marked posts that a new event is unlikely to exceed. Each group must lie in one event.

    Events' log odds are taken to be normal, with a mean and a spread that are both unknown, and this is a quantile
    of the posterior for one more event. Few events leave the spread open, so the bound is wide however large they are.
    """
    tallies, repeats = np.unique(_event_tallies(marked, weights, groups, events), axis=0, return_counts=True)
    counts, rates = tallies.T[..., None]
    log_likelihoods = counts * (rates * LOG_ODDS - np.logaddexp(0, LOG_ODDS))  # [events, log odds]
    populations, log_priors = _populations()
    likelihoods = populations @ _normalised(log_likelihoods).T  # [populations, events]
    posterior = _normalised(log_priors + np.log(likelihoods.clip(1e-300)) @ repeats)
    return float(np.interp(SHARE_OF_EVENTS, np.cumsum(posterior @ populations), sigmoid(LOG_ODDS + STEP / 2)))


def _event_tallies(marked: np.ndarray, weights: np.ndarray, groups: np.ndarray, events: np.ndarray) -> np.ndarray:
    """[events, 2]: how many independent posts each is worth, by Kish's rule over its groups, and its marked share."""
    totals = np.bincount(events, weights)
    squares = np.bincount(events, weights * np.bincount(groups, weights)[groups])
    has_posts = totals > 0
    totals, squares, hits = totals[has_posts], squares[has_posts], np.bincount(events, weights * marked)[has_posts]
    return np.column_stack([totals**2 / squares, hits / totals])


@functools.cache
def _populations() -> tuple[np.ndarray, np.ndarray]:
    """The normal distributions over `LOG_ODDS` that events may come from, and the log prior of each.

    The median event's rate is uniform, and the spread is half-Cauchy with a scale of 1.
    """
    means, spreads = (axis.ravel() for axis in np.meshgrid(LOG_ODDS[::2], SPREADS))
    populations = _normalised(-(((LOG_ODDS - means[:, None]) / spreads[:, None]) ** 2) / 2)
    return populations, np.log(sigmoid(means) * sigmoid(-means) * spreads / (1 + spreads**2))


def _normalised(logarithms: np.ndarray) -> np.ndarray:
    values = np.exp(logarithms - logarithms.max(-1, keepdims=True))
    return values / values.sum(-1, keepdims=True)
