"""Features for new posts, from the encoders that a model was trained on."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

from newsfuse.corpus.cleaning import CleanPost
from newsfuse.encoders.as_trained import EncoderAsTrained
from newsfuse.errors import UserError, unknown
from newsfuse.heads.batch import HeadInputs, TextOfRow, features_of_posts, fixed_features
from newsfuse.keys import KeyLists
from newsfuse.machine import Machine
from newsfuse.model.card import Card
from newsfuse.prediction.side_by_side import side_by_side
from newsfuse.store.features import SEQUENCES, Features


def _text_of_row(features: Features, texts: Mapping[str, str]) -> TextOfRow:
    return lambda row: texts[features.keys[row].decode()]


class PostEncoder:
    """Each encoder is loaded when the first post needs it."""

    def __init__(self, card: Card, machine: Machine, moved: Mapping[str, str | Path]) -> None:
        for name in moved:
            if name not in card.encoders:
                raise UserError(unknown("encoder", name, card.encoders))
        self.card, self.machine, self.moved = card, machine, moved
        self._loaded: dict[str, EncoderAsTrained] = {}

    @property
    def posts_a_chunk(self) -> int:
        """As many as keep a chunk's features to a few hundred megabytes."""
        lengths = [max(32, recipe.max_tokens) for name, recipe in self.card.encoders.items() if self._sequences(name)]
        return 65_536 // max(lengths, default=8)

    def __call__(self, posts: Sequence[CleanPost], every_image: bool) -> HeadInputs:
        pictures = [list(post.pictures.items())[: None if every_image else 1] for post in posts]
        items = {
            "text": {post.text_key: post.text for post in posts if post.text},
            "image": {picture.key: path for own in pictures for path, picture in own},
        }
        keys = {
            "text": KeyLists.of([[post.text_key] if post.text else [] for post in posts]),
            "image": KeyLists.of([[picture.key for _, picture in own] for own in pictures]),
        }
        vectors = self._vectors(items, len(posts))
        sources: HeadInputs = {}
        for modality, by_encoder in self.card.shapes.items():
            for name, shapes in by_encoder.items():
                wanted = items[modality]
                if (modality, name) in vectors:
                    features = vectors[modality, name]
                elif wanted:  # The head reads the text itself, and no vector.
                    features = Features.of_batch(list(wanted), {})
                else:  # Masked posts still borrow a row.
                    features = fixed_features({"pooled": (1,)} | shapes, 1)
                text_of = _text_of_row(features, wanted) if modality == "text" else None
                encoded = features_of_posts(features, keys[modality], (*shapes, "pooled"), text_of)
                sources.setdefault(modality, {})[name] = encoded
        return sources

    def _vectors(self, items: Mapping[str, Mapping[str, str]], posts: int) -> dict[tuple[str, str], Features]:
        """By modality and encoder."""
        modalities_of: dict[str, list[str]] = {}
        for modality, by_encoder in self.card.shapes.items():
            for name in by_encoder:
                if items[modality] and self._reads_vectors(modality, name):
                    self._encoder(name).anticipate(modality, items[modality])
                    modalities_of.setdefault(name, []).append(modality)

        def encode(name: str) -> dict[tuple[str, str], Features]:
            return {(each, name): self._encoder(name).features(each, items[each]) for each in modalities_of[name]}

        steps = [functools.partial(encode, name) for name in modalities_of]
        # A converted model gives a batch one core. PyTorch gives it all of them, and cannot load two models at once.
        converted = all(self._encoder(name).is_converted(each) for name, own in modalities_of.items() for each in own)
        results = side_by_side(steps, posts) if converted else [step() for step in steps]
        return {key: features for result in results for key, features in result.items()}

    def _reads_vectors(self, modality: str, name: str) -> bool:
        return bool(self.card.shapes[modality][name]) or self.card.head.examples != "none"

    def _sequences(self, name: str) -> bool:
        return any(output in SEQUENCES for by in self.card.shapes.values() for output in by.get(name, ()))

    def _encoder(self, name: str) -> EncoderAsTrained:
        if name not in self._loaded:
            moved_to = str(self.moved[name]) if name in self.moved else None
            recipe = self.card.encoders[name]
            self._loaded[name] = EncoderAsTrained(name, recipe, self.machine, self._sequences(name), moved_to)
        return self._loaded[name]
