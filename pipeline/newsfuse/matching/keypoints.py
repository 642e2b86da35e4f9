"""A picture's keypoints: corners at several scales, each with a 64-bit code for the patch around it.

The code is a perceptual hash of the patch, turned to face its brighter side: the signs of its lowest DCT frequencies.
Mirroring the picture flips a fixed set of those bits, so mirror images need no keypoints of their own.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from newsfuse.matching.inset import inset_box

DECODED_SIDE = 320  # Enough for a photo that fills part of a screenshot.
SIDE = 256  # Every picture is scaled to the area of a square with this side.
MAX_ASPECT = 16  # A longer strip is squeezed to this.
LEVEL_STEP = 2 ** (1 / 3)  # Each level of the pyramid is this much smaller than the one before.
LEVELS = 7
SPACING = 13  # Pixels of a level between its corners. Even spacing keeps lettering from taking all the keypoints.
MARGIN = 6
# A blurry picture has no steady corners, so one level also gets keypoints on a lattice.
LATTICE_LEVEL, LATTICE_SIDE = 4, 8
PATCH_SAMPLES, SAMPLE_STEP = 12, 2.2
MIN_CONTRAST = 2.0  # A patch's standard deviation in grey levels. Below it, corners are compression noise.

POINT = np.dtype([("code", "<u8"), ("x", "<f2"), ("y", "<f2"), ("level", "u1")])

_LATTICE = (np.array(list(np.ndindex(LATTICE_SIDE, LATTICE_SIDE))) + 1) / (LATTICE_SIDE + 1)
# Places in the plane are complex numbers, so that a product turns them.
_ALONG = SAMPLE_STEP * (np.arange(PATCH_SAMPLES) - (PATCH_SAMPLES - 1) / 2)
_GRID = (_ALONG[None, :] + 1j * _ALONG[:, None]).ravel().astype(np.complex64)
_DISC = np.where(np.abs(_GRID) <= _ALONG[-1], _GRID, 0)
# Without the two lowest, which only say that the patch was turned.
_FREQUENCIES = sorted(np.ndindex(PATCH_SAMPLES, PATCH_SAMPLES), key=lambda pair: np.hypot(*pair))[3:67]
_COSINES = np.cos(np.pi * np.outer(np.arange(PATCH_SAMPLES), np.arange(PATCH_SAMPLES) + 0.5) / PATCH_SAMPLES)
_BASIS = np.array([np.outer(_COSINES[down], _COSINES[across]).ravel() for down, across in _FREQUENCIES], np.float32)
MIRROR_BITS = np.uint64(sum(1 << bit for bit, (down, _) in enumerate(_FREQUENCIES) if down % 2))


@dataclass(frozen=True)
class Keypoints:
    size: np.ndarray  # The scaled picture's width and height.
    places: np.ndarray  # [keypoints, 2]
    levels: np.ndarray
    codes: np.ndarray

    @staticmethod
    def of(fingerprint: bytes) -> Keypoints:
        size = np.frombuffer(fingerprint, "<u2", 2).astype(np.float32)
        points = np.frombuffer(fingerprint, POINT, offset=4)
        places = np.stack([points["x"], points["y"]], 1, dtype=np.float32)
        return Keypoints(size, places, points["level"].astype(np.int64), points["code"].copy())

    def mirrored(self) -> Keypoints:
        places = np.stack([self.size[0] - 1 - self.places[:, 0], self.places[:, 1]], 1)
        return Keypoints(self.size, places, self.levels, self.codes ^ MIRROR_BITS)


def codes_of(fingerprint: bytes) -> np.ndarray:
    return np.frombuffer(fingerprint, POINT, offset=4)["code"].copy()


def fingerprint(picture: Image.Image) -> bytes:
    """The scaled picture's size, then its keypoints, the most distinctive first."""
    picture = picture.convert("L")
    left, top, right, bottom = box = inset_box(picture) or (0, 0, *picture.size)
    aspect = np.clip((right - left) / (bottom - top), 1 / MAX_ASPECT, MAX_ASPECT)
    size = np.round([SIDE * aspect**0.5, SIDE / aspect**0.5]).astype(int)
    scaled = picture.resize(tuple(size), Image.Resampling.BICUBIC, box, reducing_gap=2)
    grey: np.ndarray = np.asarray(scaled, np.float32)
    found = []
    for level in range(LEVELS):
        blurred = cv2.GaussianBlur(grey, (7, 7), 1.1)
        level_size = np.array(grey.shape[::-1])
        centres = _corners(blurred)
        if level == LATTICE_LEVEL:
            centres = np.concatenate([centres, _LATTICE * level_size - 0.5], dtype=np.float32)
        found.append(((centres + 0.5) * size / level_size - 0.5, _patches(blurred, centres)))
        smaller = np.round(size / LEVEL_STEP ** (level + 1)).astype(int)
        grey = cv2.resize(grey, smaller.tolist(), interpolation=cv2.INTER_LINEAR)
    places, patches = (np.concatenate(parts) for parts in zip(*found, strict=True))

    points = np.empty(len(places), POINT)
    points["code"] = np.packbits(patches @ _BASIS.T > 0, axis=1, bitorder="little").view("<u8")[:, 0]
    points["x"], points["y"] = places.T
    points["level"] = np.repeat(np.arange(LEVELS), [len(of_level) for of_level, _ in found])
    visible = patches.std(1) >= MIN_CONTRAST
    order = np.argsort(_likeness_to_an_edge(patches[visible]), kind="stable")
    return size.astype("<u2").tobytes() + points[visible][order].tobytes()


def _corners(grey: np.ndarray) -> np.ndarray:
    inside = np.zeros(grey.shape, np.uint8)
    inside[MARGIN:-MARGIN, MARGIN:-MARGIN] = 1
    corners = cv2.goodFeaturesToTrack(grey, 0, qualityLevel=1e-4, minDistance=SPACING, mask=inside, blockSize=5)
    return np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def _patches(grey: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """[centres, samples], each turned to face its brighter side."""
    if not len(centres):
        return np.empty((0, len(_GRID)), np.float32)
    places = centres.view(np.complex64)
    brighter_side = np.angle(_sample(grey, places + _GRID) @ _DISC)
    return _sample(grey, places + np.exp(1j * brighter_side)[:, None] * _GRID)


def _likeness_to_an_edge(patches: np.ndarray) -> np.ndarray:
    """The coherence of each patch's gradients: 1 for a straight edge, which unrelated pictures have too."""
    squares = patches.reshape(-1, PATCH_SAMPLES, PATCH_SAMPLES)
    across, down = squares[:, 1:, 1:] - squares[:, 1:, :-1], squares[:, 1:, 1:] - squares[:, :-1, 1:]
    xx, yy, xy = (np.einsum("pij,pij->p", *pair) for pair in ((across, across), (down, down), (across, down)))
    return np.hypot(xx - yy, 2 * xy) / (xx + yy + 1e-6)


def _sample(grey: np.ndarray, places: np.ndarray) -> np.ndarray:
    x_and_y = places.astype(np.complex64).view(np.float32).reshape(*places.shape, 2)
    return cv2.remap(grey, x_and_y, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
