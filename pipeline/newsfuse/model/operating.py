"""From probabilities to verdicts: the cut-offs for an error rate, a precision or another base rate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from newsfuse.corpus.post import FAKE, REAL
from newsfuse.errors import UserError
from newsfuse.heads.sampling import MIN_EVENTS
from newsfuse.model.bounds import error_bound, new_event_bound
from newsfuse.model.calibration import shift_base_rate, sigmoid
from newsfuse.model.card import Card
from newsfuse.model.held_out import HeldOut, read_held_out
from newsfuse.splitting.blocks import codes, commonest, equal_weights

CUT_OFFS_TRIED = 100
FEW_EVENTS = 10
ABOVE_HALF = float(np.nextafter(0.5, 1))


@dataclass(frozen=True)
class OperatingPoint:
    """Between the two cut-offs a post is unsure. An infinite `fake_from` means that no post is called fake."""

    fake_from: float = ABOVE_HALF
    real_below: float = ABOVE_HALF
    base_rates: tuple[float, float] | None = None  # In training, and among the posts to score.
    events: int | None = None  # How many held-out events an error rate rests on.

    def probabilities(self, p_fake: np.ndarray) -> np.ndarray:
        return p_fake if self.base_rates is None else shift_base_rate(p_fake, *self.base_rates)

    def verdicts(self, probabilities: np.ndarray) -> np.ndarray:
        conditions = [probabilities >= self.fake_from, probabilities < self.real_below]
        return np.select(conditions, ["fake", "real"], "unsure")

    def shortfall(self, head: str) -> str | None:
        """Which verdicts no score can earn, and why."""
        cut_offs = {"fake": self.fake_from, "real": self.real_below}
        never = " or ".join(verdict for verdict, cut_off in cut_offs.items() if np.isinf(cut_off))
        if not never:
            return None
        reliable = "that reliable" if self.base_rates is None else "that reliable at that base rate"
        if self.events is None:
            return f"No score of {head} is {reliable} on held-out posts, so it calls no post {never}"
        if self.events < MIN_EVENTS:
            return (
                f"An error rate for new events takes at least {MIN_EVENTS} held-out events, and {head} has "
                f"{self.events}, so it calls no post {never}. `fuse` holds out every training event in turn, "
                f"if there are {MIN_EVENTS} or more"
            )
        advice = ". So few say little about the next one: train on more events" if self.events < FEW_EVENTS else ""
        return f"No score of {head} is {reliable} on {self.events} held-out events, so it calls no post {never}{advice}"


def operating_point(
    folder: Path,
    card: Card,
    *,
    max_error: float | None = None,
    precision: float | None = None,
    base_rate: float | None = None,
    fold: int | None = None,
) -> OperatingPoint:
    """The model's cut-offs. With `fold`, only that fold's held-out posts set them."""
    for name, rate in {"error rate": max_error, "precision": precision, "base rate": base_rate}.items():
        if rate is not None and not 0 < rate < 1:
            raise UserError(f"the {name} must lie between 0 and 1, such as 0.05 for 5%, not {rate}")
    held_out = read_held_out(folder)
    if held_out is None or card.base_rate is None:
        if precision is not None or base_rate is not None:
            raise UserError(f"{folder} is too old to have a precision or base rate set. Train it again: `dvc repro`")
        return _of_format_1(card, max_error)
    training_rate = card.base_rate
    if fold is not None:
        held_out = held_out[held_out.folds == fold]
        training_rate = next(run.base_rate for run in card.runs if run.fold == fold and run.base_rate)
    return find_cut_offs(held_out, training_rate, max_error, precision, base_rate)


def find_cut_offs(
    held_out: HeldOut, training_rate: float, max_error: float | None, precision: float | None, base_rate: float | None
) -> OperatingPoint:
    """Under `max_error` each verdict keeps to the rate by itself, so any mix of the two does."""
    point = OperatingPoint(base_rates=None if base_rate is None else (training_rate, base_rate))
    if precision is not None:
        point = _with_precision(point, held_out, precision, base_rate or training_rate)
    if max_error is not None:
        point = _with_error_rate(point, held_out[~np.isnan(held_out.new_event_log_odds)], max_error, base_rate)
    return point


def _with_precision(point: OperatingPoint, held_out: HeldOut, precision: float, rate: float) -> OperatingPoint:
    weights, wrong = equal_weights(held_out.groups), held_out.labels != FAKE
    wrong_share = float(np.average(wrong, weights=weights))

    def holds(called: np.ndarray) -> bool:
        bound = np.array(error_bound(wrong[called], weights[called]))
        return 0 < wrong_share < 1 and bool(shift_base_rate(bound, wrong_share, 1 - rate) <= 1 - precision)

    fake_from = _lowest_cut_off(point.probabilities(sigmoid(held_out.log_odds)), 0, holds)
    # If no cut-off will do, likely fakes are unsure: they do not become real.
    return replace(point, fake_from=fake_from, real_below=fake_from if np.isfinite(fake_from) else point.real_below)


def _with_error_rate(
    point: OperatingPoint, held_out: HeldOut, max_error: float, base_rate: float | None
) -> OperatingPoint:
    if len(held_out.posts):
        held_out = replace(held_out, groups=codes(held_out.groups), events=commonest(held_out.events, held_out.groups))
    events = len(np.unique(held_out.events))
    sure_fake = sure_real = np.inf
    if events >= MIN_EVENTS and len(np.unique(held_out.labels)) == 2:
        p_fake = point.probabilities(sigmoid(held_out.new_event_log_odds))
        real_rate = None if base_rate is None else 1 - base_rate
        sure_fake = _sure_from(held_out, FAKE, p_fake, max_error, real_rate)
        sure_real = _sure_from(held_out, REAL, 1 - p_fake, max_error, base_rate)
    fake_from, real_below = max(point.fake_from, sure_fake), min(point.real_below, 1 - sure_real)
    return replace(point, fake_from=fake_from, real_below=real_below, events=events)


def _sure_from(
    held_out: HeldOut, verdict: int, p_verdict: np.ndarray, max_error: float, stated_share: float | None
) -> float:
    """The cut-off from which this verdict keeps to the rate on a new event, both by group and by post.

    Shares are those of the other class, for which the verdict is wrong. `stated_share` is the user's.
    """
    groups, events, wrong = held_out.groups, held_out.events, held_out.labels != verdict
    by_group, by_post = equal_weights(groups), np.ones(len(groups))
    held_out_share = float(np.average(wrong, weights=by_group))
    expected_share = stated_share or held_out_share

    def at_share(rate: float, share: float) -> float:
        return float(shift_base_rate(np.array(rate), held_out_share, share))

    # A verdict can look safe only because these events had few posts to be wrong about. So it must also hold with
    # as many as a new event may have. That stops at half, where a verdict gains nothing from its class being common.
    likely_at_most = at_share(new_event_bound(wrong, by_group, groups, events), expected_share)
    hard_share = max(expected_share, min(likely_at_most, 0.5))

    def holds(called: np.ndarray) -> bool:
        return at_share(error_bound(wrong[called], by_group[called]), hard_share) <= max_error and all(
            at_share(new_event_bound(wrong, weights * called, groups, events), expected_share) <= max_error
            for weights in (by_group, by_post)
        )

    return _lowest_cut_off(p_verdict, 0.5, holds)  # Abstaining never turns a verdict round.


def _lowest_cut_off(p_verdict: np.ndarray, floor: float, holds: Callable[[np.ndarray], bool]) -> float:
    """The lowest probability from `floor` up at which the posts that are called pass the test, or infinity."""
    # Closer together at the top, where a rare class or a strict rate needs them.
    shares_called = np.linspace(1, 0, CUT_OFFS_TRIED, endpoint=False) ** 2
    for cut_off in np.unique(np.quantile(p_verdict, 1 - shares_called).clip(floor)):
        called = p_verdict >= cut_off
        if called.any() and holds(called):
            return float(cut_off)
    return np.inf


def _of_format_1(card: Card, max_error: float | None) -> OperatingPoint:
    if max_error is None:
        return OperatingPoint()
    sure = min((confidence for confidence, error in card.error_bounds if error <= max_error), default=np.inf)
    return OperatingPoint(max(sure, ABOVE_HALF), 1 - sure)
