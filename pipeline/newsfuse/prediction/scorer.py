"""A model folder in memory: from clean posts to probabilities and their reasons."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from newsfuse.corpus.cleaning import CleanPost
from newsfuse.files import content_key
from newsfuse.heads.batch import HeadInputs
from newsfuse.machine import detect
from newsfuse.model.calibration import logit, sigmoid
from newsfuse.model.card import CARD, EXAMPLES, TRAINING_POSTS, read_card
from newsfuse.model.familiarity import read_familiarity
from newsfuse.model.scoring import score
from newsfuse.model.training_posts import Repeated, TrainingPosts
from newsfuse.model.votes import after_votes, tally
from newsfuse.model.weights import load_head
from newsfuse.prediction.encoding import PostEncoder
from newsfuse.prediction.explain import part_strengths, telling_words
from newsfuse.prediction.neighbours import Neighbours
from newsfuse.prediction.result import Explanation
from newsfuse.prediction.side_by_side import side_by_side


@dataclass(frozen=True)
class Score:
    p_fake: float  # At the training base rate.
    unfamiliar: bool
    repeated: Repeated | None  # None if the model remembers no posts.
    explanation: Explanation | None


class Scorer:
    def __init__(self, folder: Path, encoders: Mapping[str, str | Path]) -> None:
        self.folder = folder
        self.card = read_card(folder)
        self.name = f"{self.card.name}@{content_key((folder / CARD).read_bytes())[:8]}"
        machine = detect()
        self.encode = PostEncoder(self.card, machine, encoders)
        self.training_posts = TrainingPosts.open(folder / TRAINING_POSTS) if self.card.runs[0].votes else None
        self._device = machine.device
        self._heads = [load_head(folder, self.card, run).to(machine.device) for run in self.card.runs]
        self._familiarity = read_familiarity(folder)

    def __call__(self, posts: list[CleanPost], explain: bool) -> list[Score]:
        inputs, found = side_by_side([lambda: self._inputs(posts), lambda: self._repeated_by(posts)], len(posts))
        by_run = sigmoid(self._log_odds(inputs))
        p_head = p_fake = by_run.mean(0)
        repeated: list[Repeated | None] = [None] * len(posts)
        if self.training_posts:
            tallies = np.stack([tally(each.kinds, self.training_posts.labels[each.rows]) for each in found])
            runs = zip(self.card.runs, by_run, strict=True)
            p_fake = np.mean([after_votes(p, tallies, np.array(run.votes)) for run, p in runs], 0)
            repeated = [*found]
        unfamiliar = self._familiarity.unfamiliar(inputs) if self._familiarity else np.zeros(len(posts), bool)
        reasons = self._explain(posts, inputs, logit(p_fake) - logit(p_head)) if explain else [None] * len(posts)
        return list(map(Score, p_fake.tolist(), unfamiliar.tolist(), repeated, reasons, strict=True))

    def _inputs(self, posts: list[CleanPost]) -> HeadInputs:
        return self.encode(posts, every_image=self._heads[0].reads_any_inputs)

    def _repeated_by(self, posts: list[CleanPost]) -> list[Repeated]:
        return self.training_posts.repeated_by(posts) if self.training_posts else []

    def _log_odds(self, inputs: HeadInputs) -> np.ndarray:
        """[runs, posts], calibrated."""
        any_features = next(features for by_encoder in inputs.values() for features in by_encoder.values())
        posts = np.arange(len(any_features.rows))
        runs = zip(self.card.runs, self._heads, strict=True)
        return np.stack([run.calibrated(score(head, inputs, posts, self._device)) for run, head in runs])

    def _explain(self, posts: list[CleanPost], inputs: HeadInputs, match_strengths: np.ndarray) -> list[Explanation]:
        def of_variants(variants: list[CleanPost]) -> np.ndarray:
            return self._log_odds(self._inputs(variants)).mean(0)

        strengths = part_strengths(lambda masked: self._log_odds(masked).mean(0), inputs)
        shares = strengths / np.abs(strengths).sum(1, keepdims=True).clip(1e-6)
        figures = np.column_stack([shares, strengths, match_strengths]).round(3) + 0.0  # No negative zeros.
        explanations = []
        for at, post in enumerate(posts):
            nearest = []
            for modality, neighbours in self._neighbours.items():
                nearest += neighbours.of(next(iter(inputs[modality].values())), at)
            words = telling_words(of_variants, post) if "text" in inputs else []
            text, image, agreement, of_text, of_image, of_agreement, of_match = figures[at].tolist()
            explanations.append(
                Explanation(text, image, agreement, nearest, of_text, of_image, of_agreement, of_match, words)
            )
        return explanations

    @functools.cached_property
    def _neighbours(self) -> dict[str, Neighbours]:
        modalities = reversed(self.card.shapes) if self.card.head.examples != "none" else ()
        return {modality: Neighbours(self.folder / EXAMPLES, modality) for modality in modalities}
