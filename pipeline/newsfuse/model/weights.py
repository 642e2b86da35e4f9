"""A run's weights on disk."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from newsfuse.errors import UserError
from newsfuse.heads.base import Head
from newsfuse.heads.batch import PostFeatures, fixed_features
from newsfuse.heads.factory import make_head
from newsfuse.model.card import Card, Run
from newsfuse.model.integrity import DamagedModel
from newsfuse.model.scoring import score

CHECK_POSTS = np.arange(3)
CHECK_TEXTS = ("A shark swims on the motorway!", "Police confirm 2 arrests", "据说，这是真的")


def check_logits(head: Head) -> list[float]:
    inputs = {
        modality: {
            name: PostFeatures.of(fixed_features(shapes, 3), CHECK_POSTS[:, None], CHECK_TEXTS.__getitem__)
            for name, shapes in encoders.items()
        }
        for modality, encoders in head.shapes.items()
    }
    return score(head, inputs, CHECK_POSTS).tolist()


def save_weights(head: Head, path: Path) -> None:
    path.write_bytes(save({name: x.contiguous() for name, x in head.state_dict().items()}))


def load_head(folder: Path, card: Card, run: Run) -> Head:
    try:
        weights = load_file(folder / run.weights)
    except (OSError, SafetensorError) as error:
        raise DamagedModel(folder / run.weights, f"is missing or damaged ({error})", folder) from None
    try:
        head = make_head(card.head, card.shapes, run.events)
        head.load_state_dict(weights)
        if np.allclose(check_logits(head), run.check, rtol=0.01, atol=0.01):
            return head
    except RuntimeError, ValueError, UserError:
        pass
    raise UserError(
        f"{folder} was trained with another version of {card.head.file}. Restore that code, or run `dvc repro`"
    )
