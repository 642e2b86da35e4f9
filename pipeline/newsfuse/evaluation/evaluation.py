"""All that a report shows, wherever its posts came from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from newsfuse.evaluation.operating import ScoredPosts
from newsfuse.evaluation.results import Measurement, Slice
from newsfuse.model.card import Card


class QuotedPost(NamedTuple):
    id: str
    text: str
    image: str | None  # The path of its first.
    event: str | None


@dataclass(frozen=True)
class Evaluation:
    subject: str  # Which posts these are, in a few words.
    heads: dict[str, ScoredPosts]  # With the mean over seeds, as `predict` gives it.
    featured: str  # The head that the findings are about.
    overall: Measurement  # The heads, then the majority-class row.
    apart: dict[str, Measurement]  # "new" and "repeats", where posts may repeat the training set.
    slices: dict[str, dict[str, Slice]]  # By column, then by value.
    data_caveats: list[str]
    head_caveats: list[str]
    quote: Callable[[int], QuotedPost]  # By row.
    leaky: bool = False
    synthetic: bool = False

    @property
    def caveats(self) -> list[str]:
        """To be said wherever the results appear."""
        return [*self.data_caveats, *self.head_caveats]

    @property
    def cards(self) -> dict[str, Card]:
        return {head: scored.card for head, scored in self.heads.items()}
