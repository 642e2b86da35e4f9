"""SigLIP, whose texts and images share one space."""

from typing import Any

from torch import Tensor

from pipeline.encoders.base import Encoder


class Siglip(Encoder):
    outputs = {"text": ("pooled",), "image": ("pooled",)}

    def load(self) -> Any:
        model = super().load()
        self.expect(model.config.model_type == "siglip")
        # Given batch-major memory, torch's attention copies its frozen weights once for each patch.
        model.vision_model.head.attention.register_forward_pre_hook(
            lambda _, inputs: tuple(x.transpose(0, 1).contiguous().transpose(0, 1) for x in inputs)
        )
        return model

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        # It was trained on lower case, and reads a text off the last padded position: here padding is input.
        length = self.model.config.text_config.max_position_embeddings
        lower = [text.lower() for text in texts]
        ids = self.tokenizer(lower, truncation=True, max_length=min(length, self.recipe.max_tokens))["input_ids"]
        return [row + [self.tokenizer.pad_token_id] * (length - len(row)) for row in ids]

    def encode_text(self, ids: Tensor) -> dict[str, Tensor]:
        return {"pooled": self.model.text_model(input_ids=ids).pooler_output}

    def encode_images(self, pixels: Tensor) -> dict[str, Tensor]:
        return {"pooled": self.model.vision_model(pixel_values=pixels).pooler_output}


ENCODER = Siglip
