"""Intervals from a bootstrap over groups. Posts of one group are right or wrong together, so they resample together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit, stdtrit

from newsfuse.splitting.blocks import codes

MAX_BLOCKS = 2048
Interval = tuple[float, float]
UNDEFINED = (np.nan, np.nan)


def effective_size(groups: np.ndarray) -> float:
    """Kish's: the number of equal groups that would tell as much."""
    sizes = np.bincount(codes(groups))
    return float(sizes.sum() ** 2 / (sizes**2).sum()) if len(groups) else 0.0


class Bootstrap:
    """Resamples of the groups. The same groups always give the same resamples, so differences are paired."""

    def __init__(self, groups: np.ndarray, resamples: int) -> None:
        random = np.random.default_rng(0)
        self._block_of = codes(groups)
        self.blocks = int(self._block_of.max()) + 1
        if self.blocks > MAX_BLOCKS:  # Random bundles of groups give the same standard error, at a bounded cost.
            self._block_of = random.permutation(self.blocks)[self._block_of] % MAX_BLOCKS
            self.blocks = MAX_BLOCKS
        draws = random.integers(self.blocks, size=(resamples, self.blocks))
        times_drawn = [np.bincount(draw, minlength=self.blocks) for draw in draws]
        self._times_drawn = np.stack([np.ones(self.blocks), *times_drawn], axis=1)

    def totals(self, values: Sequence[np.ndarray], rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """[values, 1 + resamples]: each summed over these posts as they are, and then in each resample."""
        by_block = np.stack([np.bincount(self._block_of[rows], value, self.blocks) for value in values])
        return by_block @ self._times_drawn


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        if np.isnan(self.value):
            return "undefined"
        return "better" if self.low > 0 else "worse" if self.high < 0 else "within noise"


@dataclass(frozen=True)
class Estimate:
    """One metric of one model. Without draws it has no interval."""

    by_seed: np.ndarray
    draws: np.ndarray = field(default_factory=lambda: np.empty(0))  # The mean over seeds, in each resample.
    size: float = 0.0  # The number of independent posts that it rests on.

    @property
    def value(self) -> float:
        return float(self.by_seed.mean())

    @property
    def seed_sd(self) -> float:
        return float(self.by_seed.std(ddof=1)) if len(self.by_seed) > 1 else np.nan

    @property
    def interval(self) -> Interval:
        """95%, for the mean over seeds."""
        value, margin = self.value, _margin(self.draws, self.size)
        if np.isnan(value + margin):
            return UNDEFINED
        # Near 0 or 1 the resamples hardly differ, yet no score proves more than a perfect one would.
        low_if_perfect = 0.025 ** (1 / max(self.size, 1))
        if min(value, 1 - value) < 1e-9:
            return (low_if_perfect, 1.0) if value > 0.5 else (0.0, 1 - low_if_perfect)
        # On the logit scale, which keeps it within 0 and 1 and leans it the way the sampling error does.
        logit_margin = margin / (value * (1 - value))
        low = float(expit(logit(value) - logit_margin))
        high = float(expit(logit(value) + logit_margin))
        return min(low, low_if_perfect), max(high, 1 - low_if_perfect)

    def minus(self, baseline: Estimate) -> Difference:
        """Both must come from one bootstrap. The interval allows for the luck of the seeds too."""
        draws = self.draws - baseline.draws
        margin = _margin(draws, self.size)
        if draws.any():
            margin = float(np.hypot(margin, _seed_margin(self.by_seed, baseline.by_seed)))
        value = self.value - baseline.value
        return Difference(value, value - margin, value + margin)


def _margin(draws: np.ndarray, size: float) -> float:
    """Percentiles cover too seldom when a few groups dominate, so this is Student's t on their effective number."""
    draws, size = draws[~np.isnan(draws)], max(size, 2.0)
    if len(draws) < 2:
        return np.nan
    standard_error = draws.std() * np.sqrt(size / (size - 1))
    return float(stdtrit(size - 1, 0.975) * standard_error)


def _seed_margin(*models: np.ndarray) -> float:
    """Welch's, for a difference of means over seeds."""
    repeated = [by_seed for by_seed in models if len(by_seed) > 1]
    variances = np.array([by_seed.var(ddof=1) / len(by_seed) for by_seed in repeated])
    if not variances.sum() > 1e-12:
        return 0.0
    degrees = np.array([len(by_seed) - 1 for by_seed in repeated])
    freedom = variances.sum() ** 2 / (variances**2 / degrees).sum()
    return float(stdtrit(freedom, 0.975) * np.sqrt(variances.sum()))
