"""model.json: all that a model folder says about itself."""

import json
from pathlib import Path

from pydantic import BaseModel

from pipeline.errors import UserError
from pipeline.params import HeadParams, Name, Role, TranslateParams, validate
from pipeline.store.features import Recipe

FORMAT_VERSION = 1
CARD = "model.json"
TEST_SCORES = "test_scores.npy"  # [seeds, test posts]
EXAMPLES = "examples.parquet"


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
    scale: float  # Calibrates the logit.
    check: list[float]  # Logits for fixed features, which the code that loads the weights must reproduce.
    best_epoch: int
    epochs: list[Epoch]

    @property
    def weights(self) -> str:
        return f"seed{self.seed}-fold{self.fold}.safetensors"


class Intake(BaseModel):
    """How the training posts were read and cleaned, for new posts to follow."""

    min_image_side: int
    translate: TranslateParams
    columns: dict[Role, str]


class Card(BaseModel):
    format_version: int
    name: Name
    protocol: str
    head: HeadParams
    shapes: dict[str, dict[str, dict[str, tuple[int, ...]]]]
    encoders: dict[str, Recipe]
    intake: Intake
    validation_loss: float  # Of the calibrated mean over seeds, with groups weighted equally.
    validation_accuracy: float
    error_bounds: list[tuple[float, float]]
    runs: list[Run]

    @property
    def rank(self) -> tuple[float, float]:
        """Lower is better on validation."""
        return self.validation_loss, -self.validation_accuracy


def read_card(folder: Path) -> Card:
    path = folder / CARD
    if not path.is_file():
        raise UserError(f"there is no model in {folder}. Run `dvc repro` or `dvc pull`, or give --model DIR")
    try:
        values = json.loads(path.read_bytes())
        version = values["format_version"]
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged") from None
    if version != FORMAT_VERSION:
        raise UserError(f"{path} has format version {version}, and this release reads {FORMAT_VERSION}")
    return validate(Card, values, source=path)
