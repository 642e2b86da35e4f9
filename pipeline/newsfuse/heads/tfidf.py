"""Logistic regression on character TF-IDF: what the words alone can do, with no encoder."""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import nn

from newsfuse.heads.base import Examples, HeldOutLogits, Output, SolvedHead, Weighting
from newsfuse.heads.batch import Batch
from newsfuse.heads.sampling import one_of_each_group_first
from newsfuse.layers.ngrams import MAX_CHARACTERS
from newsfuse.layers.tfidf import TfidfLinear
from newsfuse.schema import Count, Section

MAX_POSTS = 100_000  # With `max_characters`, it bounds memory.


class Tfidf(SolvedHead):
    class Options(Section):
        c: Annotated[float, Field(gt=0)] = 10.0  # The inverse of the L2 penalty.
        max_characters: Count = 6_000_000

    reads = {"text": ()}

    def build(self, events: int) -> None:
        self.words, self.bias = TfidfLinear(), nn.Parameter(torch.zeros(()))

    def forward(self, batch: Batch) -> Output:
        return Output(self.words(batch.text.texts()) + self.bias)

    @torch.no_grad()
    def solve(self, examples: Examples, weighting: Weighting, random: np.random.Generator) -> HeldOutLogits:
        from sklearn.linear_model import LogisticRegression  # Slow to import, and scoring does without it.

        posts, texts = self._sample(examples, random)
        self.words.fit_idf(texts)
        model = LogisticRegression(alpha=1 / self.options.c, solver="newton-cg")
        model.fit(self.words.matrix(texts), examples.labels[posts], sample_weight=weighting(posts))
        self.words.weight[:] = torch.from_numpy(model.coef_[0])
        self.bias.fill_(model.intercept_[0])

        batches = np.array_split(examples.validation, 1 + len(examples.validation) // 1024)
        logits = torch.cat([self(examples.batch(batch)).logit for batch in batches]).cpu().double().numpy()
        return HeldOutLogits(examples.validation, logits, logits)

    def _sample(self, examples: Examples, random: np.random.Generator) -> tuple[np.ndarray, list[str]]:
        posts = one_of_each_group_first(examples.train, examples.groups, random)[:MAX_POSTS]
        texts: list[str] = []
        characters = 0
        for batch in np.array_split(posts, 1 + len(posts) // 1024):
            more = [text[:MAX_CHARACTERS] for text in examples.batch(batch).text.texts()]
            texts += more
            characters += sum(map(len, more))
            if characters >= self.options.max_characters:
                break
        return posts[: len(texts)], texts


HEAD = Tfidf
