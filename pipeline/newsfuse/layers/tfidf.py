"""A linear function of a text's character TF-IDF vector."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from newsfuse.layers.ngrams import Ngrams, count_ngrams

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NGRAM_LENGTHS, HASH_BITS = range(1, 6), 19
TEXTS_AT_ONCE = 1024


class TfidfLinear(nn.Module):
    """Counts are sublinear and vectors have unit length, as in scikit-learn's TfidfVectorizer with `sublinear_tf`."""

    idf: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("idf", torch.ones(2**HASH_BITS, dtype=torch.float16))
        self.weight = nn.Parameter(torch.zeros(2**HASH_BITS))

    def forward(self, texts: Sequence[str]) -> Tensor:
        ngrams = count_ngrams(texts, NGRAM_LENGTHS, HASH_BITS)
        owners, hashes, values = (
            torch.from_numpy(x).to(self.weight.device) for x in (ngrams.texts, ngrams.hashes, self._values(ngrams))
        )
        return values.new_zeros(len(texts)).index_add(0, owners, values * self.weight[hashes])

    def fit_idf(self, texts: Sequence[str]) -> None:
        frequencies = np.zeros(2**HASH_BITS)
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            ngrams = count_ngrams(texts[start : start + TEXTS_AT_ONCE], NGRAM_LENGTHS, HASH_BITS)
            frequencies += np.bincount(ngrams.hashes, minlength=len(frequencies))
        self.idf[:] = torch.from_numpy(1 + np.log((1 + len(texts)) / (1 + frequencies)))

    def matrix(self, texts: Sequence[str]) -> csr_array:
        """[texts, hashes], to fit `weight` on."""
        from scipy import sparse  # Scoring does without it.

        parts = []
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            some = texts[start : start + TEXTS_AT_ONCE]
            ngrams = count_ngrams(some, NGRAM_LENGTHS, HASH_BITS)
            places = ngrams.texts.astype(np.int32), ngrams.hashes.astype(np.int32)
            parts.append(sparse.csr_array((self._values(ngrams), places), shape=(len(some), len(self.weight))))
        return sparse.vstack(parts, "csr")

    def _values(self, ngrams: Ngrams) -> np.ndarray:
        values = (1 + np.log(ngrams.counts)) * self.idf.cpu().numpy()[ngrams.hashes]
        lengths = np.sqrt(np.bincount(ngrams.texts, values**2))
        return (values / lengths[ngrams.texts]).astype(np.float32)
