"""Finding a picture's copies among many: an index of keypoint codes proposes candidates, and geometry confirms them."""

from collections.abc import Callable, Mapping
from pathlib import Path

import faiss
import numpy as np

from newsfuse.files import written_aside
from newsfuse.matching.geometry import same_picture
from newsfuse.matching.keypoints import MIRROR_BITS, codes_of

CODES_INDEXED, CODES_SOUGHT = 192, 384  # Of each picture, the most distinctive.
BUCKET_BITS = 16  # A code is compared only with those that have the same lowest frequencies.
VOTE_BITS = 11  # A code votes for each picture that has one this close.
MIN_VOTES = 2
MAX_CANDIDATES = 64
MAX_MISSES = 4  # Candidates are tried from the best down, until this many have proved to be no copies.


class PictureIndex:
    """Holds keys and codes only. `fetch` gives the fingerprint of a key that was added.

    With `every_code` it takes three times the memory, and finds more of the copies that share little, as in a collage.
    """

    def __init__(self, fetch: Callable[[str], bytes], every_code: bool = False) -> None:
        self._fetch = fetch
        self._indexed = None if every_code else CODES_INDEXED
        self._sought = None if every_code else CODES_SOUGHT
        self._codes = faiss.IndexBinaryHash(64, BUCKET_BITS)
        self._keys: list[str] = []
        self._added: set[str] = set()

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, key: str) -> bool:
        return key in self._added

    def add(self, fingerprints: Mapping[str, bytes]) -> None:
        for key, fingerprint in fingerprints.items():
            if key not in self._added:
                codes = codes_of(fingerprint)[: self._indexed]
                self._codes.add_with_ids(_as_bytes(codes), np.full(len(codes), len(self._keys)))
                self._keys.append(key)
                self._added.add(key)

    def copies_of(self, key: str, fingerprint: bytes, limit: int = MAX_CANDIDATES) -> list[str]:
        """The keys of this picture's copies, likeliest first. They start with its own, if that was added."""
        copies, misses = [key] if key in self else [], 0
        for candidate in self._candidates(fingerprint, limit):
            if candidate == key:
                continue
            if same_picture(fingerprint, self._fetch(candidate)):
                copies.append(candidate)
            elif (misses := misses + 1) == MAX_MISSES:
                break
        return copies

    def _candidates(self, fingerprint: bytes, limit: int) -> list[str]:
        codes = codes_of(fingerprint)[: self._sought]
        voters, pictures = self._near(np.concatenate([codes, codes ^ MIRROR_BITS]))
        # A code that many pictures have, such as one of a banner's, says less about each.
        weights = 1 / np.bincount(voters)[voters]
        found, picture_of = np.unique(pictures, return_inverse=True)
        votes = np.bincount(picture_of, weights)
        best = np.argsort(-votes, kind="stable")[:limit]
        return [self._keys[picture] for picture in found[best[votes[best] >= MIN_VOTES]]]

    def _near(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each distinct pair of a code's row and a picture that has a code near it."""
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)  # Waking a second thread takes longer than the search.
        try:
            starts, _, pictures = self._codes.range_search(_as_bytes(codes), VOTE_BITS + 1)
        finally:
            faiss.omp_set_num_threads(threads)
        voters = np.repeat(np.arange(len(codes)), np.diff(starts.astype(np.int64)))
        pairs = np.unique(pictures << 32 | voters)
        return pairs & 0xFFFFFFFF, pairs >> 32

    def save(self, path: Path) -> None:
        with written_aside(path) as aside, aside.open("wb") as file:
            np.save(file, np.array(self._keys, str))
            faiss.write_index_binary(self._codes, faiss.PyCallbackIOWriter(file.write))

    @staticmethod
    def open(path: Path, fetch: Callable[[str], bytes]) -> PictureIndex:
        """Raises ValueError for a damaged file."""
        index = PictureIndex(fetch)
        with path.open("rb") as file:
            try:
                index._keys = np.load(file).tolist()
                index._codes = faiss.read_index_binary(faiss.BufferedIOReader(faiss.PyCallbackIOReader(file.read)))
            except (EOFError, RuntimeError) as error:
                raise ValueError(f"{path} is damaged") from error
        index._added = set(index._keys)
        return index


def _as_bytes(codes: np.ndarray) -> np.ndarray:
    return codes.view(np.uint8).reshape(-1, 8)
