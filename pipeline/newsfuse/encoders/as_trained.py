"""An encoder as a saved model knew it: the same weights, preprocessing and precision, over the shared cache."""

import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from newsfuse.encoders.base import Encoder
from newsfuse.encoders.factory import at_precision, encoder_class, encoder_file, plain_encoder
from newsfuse.encoders.params import EncoderParams
from newsfuse.encoders.probes import probe_difference
from newsfuse.encoders.running import encode
from newsfuse.errors import UserError
from newsfuse.keys import KEY
from newsfuse.machine import Machine, cpu_instructions
from newsfuse.store.cache import ShardCache
from newsfuse.store.features import SEQUENCES, Features, Recipe
from newsfuse.store.upkeep import trim_cache

COMMIT_DIGITS = 40  # A hub model is pinned by a commit, and local files by a longer digest.


def scoring_place(trained_in: str, machine: Machine) -> tuple[str, str]:
    """The precision and device that come closest to a model's training features."""
    if trained_in in cpu_instructions() and (trained_in == "int8" or machine.device == "cpu"):
        return trained_in, "cpu"
    if trained_in == machine.precision:
        return trained_in, machine.device
    return "float32", machine.device  # One set of rounding errors is closer to none than to another set.


class EncoderAsTrained:
    """The model loads when an item is first missing from the cache. Several threads may share this object."""

    def __init__(self, name: str, trained: Recipe, machine: Machine, sequences: bool, moved_to: str | None) -> None:
        self.name, self.trained = name, trained
        self._plain = self._locate(sequences, moved_to)
        self._precision, self._device = scoring_place(trained.precision, machine)
        recipe = self._plain.recipe.at(self._precision)
        with_sequences = recipe.model_copy(update={"sequences": True})
        self._caches = [ShardCache(recipe)] if sequences else [ShardCache(recipe), ShardCache(with_sequences)]
        as_trained = recipe.model_copy(update={"sequences": trained.sequences})
        self._is_unchanged = as_trained.fingerprint == trained.fingerprint
        self._loaded: dict[str, Encoder] = {}
        self._probed: set[str] = set()
        self._lock = threading.Lock()

    def anticipate(self, modality: str, keys: Iterable[str]) -> None:
        """Start to load the model if these keys will need it. Converted models then load side by side."""
        with self._lock:
            if modality not in self._loaded and (not self._is_unchanged or len(self._cached(modality, keys)[1])):
                self._load(modality)

    def is_converted(self, modality: str) -> bool:
        """Whether it is loaded and checked, and runs on OpenVINO."""
        return modality in self._probed and not self._loaded[modality].loads_on_first_use

    def features(self, modality: str, items: Mapping[str, str]) -> Features:
        """For each key of `items`, whose values are texts or paths, in any order."""
        with self._lock:
            if not self._is_unchanged:
                self._encoder(modality)  # The cache holds what today's code made, so that code is checked first.
            parts, missing = self._cached(modality, items)
            if len(missing):
                keys = [key.decode() for key in missing]
                parts += self._encode(modality, keys, [items[key] for key in keys])
            return Features.join(parts)

    def _cached(self, modality: str, keys: Iterable[str]) -> tuple[list[Features], np.ndarray]:
        """What the cache has, and the keys that it lacks."""
        parts: list[Features] = []
        missing = np.array(list(keys), KEY)
        for cache in self._caches:
            for found in cache.find(modality, missing):
                parts.append(self._wanted_outputs(found))
                missing = missing[~np.isin(missing, found.keys)]
        return parts, missing

    def _encode(self, modality: str, keys: list[str], items: list[str]) -> list[Features]:
        encoder = self._encoder(modality)
        batches = list(encode(encoder, modality, keys, items))
        with suppress(OSError):  # A full disk costs the next run time, and this one nothing.
            cache = ShardCache(encoder.recipe)
            cache.add(modality, batches)
            cache.merge_small_shards(modality)
            trim_cache()
        return batches

    def _wanted_outputs(self, found: Features) -> Features:
        if self._plain.recipe.sequences:
            return found
        return Features.of_batch(found.keys, {name: x for name, x in found.outputs.items() if name not in SEQUENCES})

    def _load(self, modality: str) -> Encoder:
        if modality not in self._loaded:
            self._loaded[modality] = at_precision(self._plain, self._precision, self._device, [modality])
        return self._loaded[modality]

    def _encoder(self, modality: str) -> Encoder:
        encoder = self._load(modality)
        if modality not in self._probed:
            probe = self.trained.probes.get(modality)
            if probe and (difference := probe_difference(encoder, modality, probe, self.trained.precision)):
                raise UserError(
                    f"the encoder {self.name} has changed since training: {difference}. Run `dvc repro` to train "
                    f"again, or put back the {encoder_file(self.trained.kind)} and the model files of that time"
                )
            self._probed.add(modality)
        return encoder

    def _locate(self, sequences: bool, moved_to: str | None) -> Encoder:
        trained = self.trained
        model = moved_to or trained.model
        remedy = f"Give --encoder {self.name}=DIR with the files that the model was trained on"
        from_hub = len(trained.revision) == COMMIT_DIGITS
        if not (from_hub or Path(model).expanduser().exists() or model in encoder_class(trained.kind).downloads):
            raise UserError(f"the encoder {model} is not on this machine. {remedy}")
        params = EncoderParams(
            deps=[encoder_file(trained.kind)],
            reads=["text"],
            model=model,
            revision=trained.revision,
            max_tokens=trained.max_tokens,
            sequences=sequences,
        )
        plain = plain_encoder(params)
        # A folder offered in place of a hub model has no commit to compare, so only the probes check it.
        if plain.recipe.revision != trained.revision and not (from_hub and moved_to):
            raise UserError(f"the encoder {model} has changed since training. {remedy}")
        return plain
