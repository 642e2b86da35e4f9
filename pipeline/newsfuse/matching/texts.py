"""Whether two texts are reposts of each other: MinHash estimates the overlap of their letter sequences."""

from collections.abc import Sequence

import numpy as np

from newsfuse.matching.stock import plain_letters, says_too_little

MAX_CHARACTERS = 10_000  # Compared, from the start of a text.
SHINGLE_BYTES = 5  # Of UTF-8: a short word, or parts of two or three Chinese characters.
HASHES = 128  # One byte is kept of each: too little to tell which shingle it came from.
MIN_JACCARD = 0.7
# A repost that adds words or cuts some off holds nearly all of the shorter text, and that is most of it.
MIN_CONTAINED, MIN_CONTAINING_JACCARD = 0.92, 0.5
TEXTS_A_BATCH = 512

SIGNATURE = np.dtype([("hashes", "u1", HASHES), ("shingles", "<u4")])
_FACTORS = np.random.RandomState(0).randint(0, 2**32, size=HASHES, dtype=np.uint32) | np.uint32(1)


def is_stock(text: str) -> bool:
    return says_too_little(plain_letters(text[:MAX_CHARACTERS]))


def text_fingerprints(texts: Sequence[str]) -> list[bytes]:
    """For cleaned texts. A stock phrase gets an empty fingerprint, which matches nothing."""
    fingerprints = [b""] * len(texts)
    for start in range(0, len(texts), TEXTS_A_BATCH):
        batch = enumerate(texts[start : start + TEXTS_A_BATCH], start)
        letters = {row: plain_letters(text[:MAX_CHARACTERS]) for row, text in batch}
        telling = {row: "".join(text.split()).encode() for row, text in letters.items() if not says_too_little(text)}
        if telling:
            for row, signature in zip(telling, _signatures(list(telling.values())), strict=True):
                fingerprints[row] = signature.tobytes()
    return fingerprints


def same_text(one: bytes, other: bytes) -> bool:
    return bool(one and other and alike(np.frombuffer(one, SIGNATURE), np.frombuffer(other, SIGNATURE))[0])


def alike(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each pair of signatures, whether their texts are reposts."""
    jaccard = (ones["hashes"] == others["hashes"]).mean(-1)
    shared = jaccard / (1 + jaccard) * (ones["shingles"] + others["shingles"])
    contained = shared / np.minimum(ones["shingles"], others["shingles"])
    return (jaccard >= MIN_JACCARD) | ((contained >= MIN_CONTAINED) & (jaccard >= MIN_CONTAINING_JACCARD))


def bands_of(signatures: np.ndarray) -> np.ndarray:
    """[texts, bands]: four hashes make a band. Reposts nearly always agree on a whole one, and other texts do not."""
    return np.ascontiguousarray(signatures["hashes"]).view("<u4")


def _signatures(texts: list[bytes]) -> np.ndarray:
    owners, shingles = _distinct_shingles(texts)
    counts = np.bincount(owners)
    starts = counts.cumsum() - counts
    least = np.stack([np.minimum.reduceat(shingles * factor, starts) for factor in _FACTORS], 1)
    signatures = np.empty(len(texts), SIGNATURE)
    signatures["hashes"] = (least * np.uint32(0x9E3779B1)) >> 24
    signatures["shingles"] = counts
    return signatures


def _distinct_shingles(texts: list[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's number, and a 32-bit hash of one of its shingles. They come text by text."""
    lengths = np.array([len(text) for text in texts])
    # Eight bytes from each position, cut down to a shingle.
    windows = np.ndarray(lengths.sum(), "<u8", b"".join(texts) + bytes(8), strides=(1,))
    shingles = windows & np.uint64(2 ** (8 * SHINGLE_BYTES) - 1)
    hashes = (shingles * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    owned = np.repeat(np.arange(len(texts), dtype=np.uint64), lengths) << np.uint64(32) | hashes
    into_next_text = (lengths.cumsum()[:, None] - np.arange(1, SHINGLE_BYTES)).ravel()
    owned = np.sort(np.delete(owned, into_next_text))
    distinct = owned[np.r_[True, owned[1:] != owned[:-1]]]
    return (distinct >> np.uint64(32)).astype(np.int64), distinct.astype(np.uint32)
