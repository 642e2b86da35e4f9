"""Vision transformers with a CLS token."""

from typing import Any

from torch import Tensor

from pipeline.encoders.base import Encoder


class Vit(Encoder):
    outputs = {"image": ("pooled",)}

    def load(self) -> Any:
        model = super().load()
        self.expect(hasattr(getattr(model, "embeddings", None), "cls_token"))
        model.pooler = None
        # Only CLS is read, so the last layer's MLP skips the patches.
        for norm in [module for name, module in model.named_modules() if name.endswith("layernorm_after")][-1:]:
            norm.register_forward_pre_hook(lambda _, inputs: inputs[0][:, :1])
        return model

    def encode_images(self, pixels: Tensor) -> dict[str, Tensor]:
        return {"pooled": self.model(pixel_values=pixels).last_hidden_state[:, 0]}


ENCODER = Vit
