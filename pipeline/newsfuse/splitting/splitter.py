"""The protocols. Each gives the subset of every post in every fold."""

from dataclasses import dataclass

import numpy as np

from newsfuse.splitting.blocks import commonest, deal_folds, equal_weights, hold_out, is_near
from newsfuse.splitting.params import SplitParams
from newsfuse.splitting.subsets import SUBSETS, TEST, TRAIN, UNUSED, VALIDATION

# The subsets of a corpus's own splits.
PUBLISHED = {
    "given": SUBSETS,
    "mediaeval2016": {"dev2015": TRAIN, "test2015": TRAIN, "test2016": TEST},
    "mediaeval2015": {"dev2015": TRAIN, "test2015": TEST},
}
FAR = 3  # Events that miss the test share by this factor make no split.
FEW_EVENTS = 5  # Of one class, when each event has one label.


class Impossible(Exception):
    """The protocol cannot be made. The message is the cause."""


@dataclass
class Splitter:
    params: SplitParams
    labels: np.ndarray
    groups: np.ndarray
    events: np.ndarray
    times: np.ndarray
    published: np.ndarray  # Subsets under a published protocol.

    def __post_init__(self) -> None:
        self.home = commonest(self.events, self.groups)  # The event of each post's group.

    def subsets(self) -> np.ndarray:
        """[folds, posts]"""
        if not self._has_both_classes(slice(None)):
            raise Impossible(f"every post is {'fake' if self.labels[0] else 'real'}")
        self.random = np.random.default_rng(self.params.seed)
        method = "published" if self.params.protocol in PUBLISHED else self.params.protocol
        subsets = np.atleast_2d(getattr(self, f"_{method}")()).astype(np.int8)
        for name, subset in SUBSETS.items():
            sound = [self._has_both_classes(fold == subset) for fold in subsets]
            # One fold's test posts may be of one class, as the folds are measured together.
            if not (any(sound) if subset == TEST else all(sound)):
                raise Impossible(f"the {name} split would not hold both classes")
        return subsets

    def _has_both_classes(self, posts: np.ndarray | slice) -> bool:
        return len(np.unique(self.labels[posts])) == 2

    def _published(self) -> np.ndarray:
        if not (self.published == TEST).any():
            raise Impossible("this corpus has no such test set")
        if (self.published == VALIDATION).any():
            return self.published
        return self._with_validation(self.published, self.home, self.groups)

    def _events(self) -> np.ndarray:
        self._need_events(3)
        # Without labels: the test set is the same whatever they are.
        test = hold_out(self.home, self.groups, None, self.params.test, self.random)
        assert test is not None
        if not is_near(test.mean(), self.params.test, FAR):
            raise Impossible(f"whole events make a test set of {test.mean():.0%}, not {self.params.test:.0%}")
        sides = np.where(test, TEST, TRAIN)
        if (subsets := self._near_validation(sides, self.home)) is not None:
            return self._without_strays(subsets)
        return self._with_validation(self._without_strays(sides), self.groups)

    def _event_cv(self) -> np.ndarray:
        self._need_events(max(3, self.params.folds))
        fold_of = self._without_strays(
            deal_folds(self.home, equal_weights(self.groups), self.params.folds, self.random)
        )
        folds = [np.select([fold_of == UNUSED, fold_of == k], [UNUSED, TEST], TRAIN) for k in range(self.params.folds)]
        return np.stack([self._with_validation(fold, self.home, self.groups) for fold in folds])

    def _groups(self) -> np.ndarray:
        test = hold_out(self.groups, self.groups, self.labels, self.params.test, self.random)
        if test is None:
            raise Impossible(f"there are too few groups for both classes: {len(np.unique(self.groups))}")
        return self._with_validation(np.where(test, TEST, TRAIN), self.groups)

    def _random(self) -> np.ndarray:
        self.groups = np.arange(len(self.labels))
        return self._groups()

    def _time(self) -> np.ndarray:
        dated = self._need_times()
        began = np.full(self.groups.max() + 1, np.inf)
        np.fmin.at(began, self.groups, self.times)
        cuts = _cuts(began[np.isfinite(began)], self.params)
        period = np.searchsorted(cuts, self.times)
        return np.where(dated & (period == np.searchsorted(cuts, began[self.groups])), period, UNUSED)

    def _replay(self) -> np.ndarray:
        self._need_times()
        periods = replay_periods(self.times, self.params)
        if self._has_both_classes(periods == VALIDATION):
            return periods
        return self._with_validation(np.where(periods == VALIDATION, TRAIN, periods), self.groups)

    def _need_times(self) -> np.ndarray:
        """Which posts have one."""
        dated = ~np.isnan(self.times)
        if dated.mean() < 0.5:
            raise Impossible(f"there is no time for {(~dated).sum():,} of {len(dated):,} posts")
        return dated

    def _need_events(self, needed: int) -> None:
        fake, real = (set(np.unique(self.events[self.labels == label])) for label in (1, 0))
        if not fake & real and min(len(fake), len(real)) < FEW_EVENTS:
            raise Impossible(
                f"each event has one label ({len(fake)} fake, {len(real)} real), "
                "so a test set of whole events would have few of a class, or none"
            )
        if (count := len(np.unique(self.home))) < needed:
            raise Impossible(f"it needs {needed} events that share no group, and there are {count}")

    def _with_validation(self, subsets: np.ndarray, *blocks: np.ndarray) -> np.ndarray:
        """Carve validation from the training side, by the first kind of block that comes near its share."""
        for preferred in blocks[:-1]:
            if (near := self._near_validation(subsets, preferred)) is not None:
                return near
        if (carved := self._carve_validation(subsets, blocks[-1])) is None:
            raise Impossible("too few groups to give both training and validation both classes")
        return carved

    def _near_validation(self, subsets: np.ndarray, blocks: np.ndarray) -> np.ndarray | None:
        carved = self._carve_validation(subsets, blocks)
        if carved is None:
            return None
        return carved if is_near(np.mean(carved[subsets == TRAIN] == VALIDATION), self._validation_share) else None

    def _carve_validation(self, subsets: np.ndarray, blocks: np.ndarray) -> np.ndarray | None:
        side = np.flatnonzero(subsets == TRAIN)
        held = hold_out(blocks[side], self.groups[side], self.labels[side], self._validation_share, self.random)
        if held is None:
            return None
        carved = subsets.copy()
        carved[side[held]] = VALIDATION
        return carved

    @property
    def _validation_share(self) -> float:
        """Of the training side."""
        return self.params.validation / (1 - self.params.test)

    def _without_strays(self, side_of_group: np.ndarray) -> np.ndarray:
        """Leave out posts whose event lies on another side than their group, so that both stay whole."""
        side_of_event = np.full(self.events.max() + 1, UNUSED)
        side_of_event[self.events] = side_of_group
        side_of_event[self.home] = side_of_group
        return np.where(side_of_event[self.events] == side_of_group, side_of_group, UNUSED)


def replay_periods(times: np.ndarray, params: SplitParams) -> np.ndarray:
    """Each post's subset by its time alone. Posts of one instant stay together."""
    dated = ~np.isnan(times)
    return np.where(dated, np.searchsorted(_cuts(times[dated], params), times), UNUSED)


def _cuts(times: np.ndarray, params: SplitParams) -> np.ndarray:
    """The last times of training and of validation. Searching them gives TRAIN, VALIDATION or TEST."""
    return np.quantile(times, [1 - params.test - params.validation, 1 - params.test]) if len(times) else np.zeros(2)
