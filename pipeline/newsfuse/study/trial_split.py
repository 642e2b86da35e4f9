"""A trial of the split, before anything is prepared. Only exact copies are grouped, so it errs towards passing."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from newsfuse.corpus.post import FAKE, REAL, Post
from newsfuse.errors import UserError
from newsfuse.splitting.blocks import codes
from newsfuse.splitting.params import SplitParams
from newsfuse.splitting.protocols import deal

TELLING_CHARACTERS = 40  # A shorter text may be a stock phrase, which links nothing.
_FACTS = [("label", "i1"), ("content", "i8"), ("event", "i8"), ("time", "f8"), ("split", "U10")]


@dataclass(frozen=True)
class TrialSplit:
    facts: np.ndarray  # Those in _FACTS, for each post.

    @staticmethod
    def of(posts: Iterable[Post]) -> TrialSplit:
        contents: dict[int, int] = {}
        events: dict[str, int] = {}

        def facts_of(row: int, post: Post) -> tuple[object, ...]:
            """Contents and events go by the first row that has them. Without one, a post stands alone."""
            text = post.text if len(post.text) >= TELLING_CHARACTERS else ""
            content = post.images[0] if post.images else text
            same_content = contents.setdefault(hash(content), row) if content else row
            same_event = events.setdefault(post.event, row) if post.event else row
            return post.label, same_content, same_event, np.nan if post.time is None else post.time, post.split or ""

        return TrialSplit(np.fromiter((facts_of(row, post) for row, post in enumerate(posts)), _FACTS))

    @property
    def each_event_has_one_label(self) -> bool:
        return not len(self._with_both_labels("event"))

    def refusal(self, params: SplitParams) -> str | None:
        """Why the split cannot be made, if it cannot."""
        facts = self.facts
        # What comes with both labels may be a placeholder, which links nothing.
        doubtful = np.isin(facts["content"], self._with_both_labels("content"))
        groups = codes(np.where(doubtful, np.arange(len(facts)), facts["content"]))
        try:
            deal(params, facts["label"], groups, codes(facts["event"]), facts["time"], facts["split"])
        except UserError as error:
            return str(error).replace("Use `groups`", "Give --protocol groups")
        return None

    def _with_both_labels(self, fact: str) -> np.ndarray:
        values, labels = self.facts[fact], self.facts["label"]
        return np.intersect1d(values[labels == FAKE], values[labels == REAL])
