"""model.json: all that a model folder says about itself."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from newsfuse.corpus.params import TranslateParams
from newsfuse.errors import UserError
from newsfuse.files import SPLIT, files_digest
from newsfuse.heads.params import ALL_STORES, HeadParams
from newsfuse.model.integrity import DIGESTS, DamagedModel, check_digests
from newsfuse.plugins import FOLDERS, OWN, sets
from newsfuse.schema import Name, validate
from newsfuse.store.features import Recipe
from newsfuse.tables.params import Role

FORMAT_VERSION = 2
CARD = "model.json"
TEST_SCORES = "test_scores.npy"  # [seeds, test posts]
EXAMPLES = "examples.parquet"
TRAINING_POSTS = "training_posts"


class Epoch(BaseModel):
    number: int
    train_loss: float
    train_accuracy: float
    validation_loss: float
    validation_accuracy: float

    def rank(self, monitor: str) -> tuple[float, float]:
        """Lower is better."""
        return -self.validation_accuracy if monitor == "accuracy" else 0, self.validation_loss


class Run(BaseModel):
    seed: int
    fold: int
    events: int
    scale: float
    offset: float = 0.0
    base_rate: float | None = None  # Of this fold.
    votes: list[list[float]] = []  # The weights of votes.py, if the model remembers its training posts.
    check: list[float]  # Logits for fixed features, which the code that loads the weights must reproduce.
    best_epoch: int
    epochs: list[Epoch]

    @property
    def weights(self) -> str:
        return f"seed{self.seed}-fold{self.fold}.safetensors"

    def calibrated(self, logits: np.ndarray) -> np.ndarray:
        """The log odds of fake at the training base rate, from the head's logits."""
        return self.scale * logits + self.offset


class Intake(BaseModel):
    """How the training posts were read and cleaned, for new posts to follow."""

    min_image_side: int
    translate: TranslateParams
    columns: dict[Role, str]
    drop_placeholders: bool = False
    placeholders: list[str] = []  # The keys of those that only their use in the corpus gave away.


class Card(BaseModel):
    format_version: int
    name: Name
    protocol: str
    head: HeadParams
    shapes: dict[str, dict[str, dict[str, tuple[int, ...]]]]
    encoders: dict[str, Recipe]
    intake: Intake
    seeds: list[int]
    training_digest: str | None = None  # See `training_digest`. Format 1 has neither it nor the base rate.
    base_rate: float | None = None  # The share of fakes among the training posts.
    recommended: bool = False  # As the head's class says.
    validation_loss: float  # Of the calibrated mean over seeds, with groups weighted equally.
    validation_accuracy: float
    error_bounds: list[tuple[float, float]] = []  # Format 1 only: confidences, each with a bound on the error.
    runs: list[Run]


def training_digest(study: Path = Path()) -> str:
    """Changes with the study's texts, images, training labels, groups or split."""
    return files_digest([("training", study / SPLIT / "training.parquet")])


def read_card(folder: Path, verify_only: Collection[str] | None = None) -> Card:
    """The card of a sound folder. Every file is checked against its digest, or with `verify_only` just those."""
    path = folder / CARD
    is_sealed = (folder / DIGESTS).is_file()
    if is_sealed:
        check_digests(folder, None if verify_only is None else {CARD, *verify_only})
    if not path.is_file():
        raise UserError(f"there is no model in {folder}. Run `dvc repro` or `dvc pull`, or give --model DIR")
    try:
        values = json.loads(path.read_bytes())
        version = values["format_version"]
        is_format_1 = version == 1 and "seeds" not in values
        if is_format_1:
            values = _from_format_1(values)
    except ValueError, LookupError, TypeError, AttributeError:
        raise DamagedModel(path, "is damaged", folder) from None
    if version not in (1, FORMAT_VERSION):
        raise UserError(f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}")
    if not (is_sealed or is_format_1):
        raise DamagedModel(folder / DIGESTS, f"is missing, or {path} is damaged", folder)
    return validate(Card, values, source=path)


def _from_format_1(values: Any) -> Any:
    """Models of release 0.1.0 name their code by its place in the study's copy of the library."""
    values["seeds"] = list(dict.fromkeys(run["seed"] for run in values["runs"]))
    file = values["head"]["deps"][0]
    if file.startswith("pipeline/"):
        values["head"]["deps"] = [_moved("HEAD", Path(file).stem), ALL_STORES]
        for recipe in values["encoders"].values():
            file = _moved("ENCODER", recipe["kind"])
            recipe["kind"] = file if file.startswith(OWN) else recipe["kind"]
    return values


def _moved(export: str, name: str) -> str:
    file = f"newsfuse/{FOLDERS[export]}/{name}.py"
    return file if sets(file, export) else f"{OWN}/{name}.py"
