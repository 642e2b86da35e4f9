"""Tiny encoders with random weights, for tests and for runs at scale."""

import string
from pathlib import Path

import torch

WORDS = ["a", "the", "on", "red", "blue", "yellow", "flag", "tent", "kite", "sign", "near", "at"]
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
VOCABULARY += [
    prefix + letter
    for letter in string.ascii_lowercase + string.digits
    for prefix in ("", "##")
    if prefix + letter != "a"
]
SIDE = 32


def make_tiny_encoders(folder: Path, width: int = 16) -> dict[str, Path]:
    import transformers as hf

    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    torch.manual_seed(0)
    layers = {"hidden_size": width, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 2 * width}
    layers["initializer_range"] = 0.2  # type: ignore[assignment]
    text, vision = layers | {"vocab_size": len(VOCABULARY)}, layers | {"image_size": SIDE, "patch_size": 16}
    tokenizer = hf.BertTokenizer(vocab={word: number for number, word in enumerate(VOCABULARY)})
    processor = hf.ViTImageProcessor(size={"height": SIDE, "width": SIDE})
    resnet = hf.ResNetModel(hf.ResNetConfig(embedding_size=8, hidden_sizes=[16, 2 * width], depths=[1, 2]))
    resnet.train()(torch.randn(8, 3, SIDE, SIDE))  # Gives batch norm statistics to fold.
    siglip = hf.SiglipModel(hf.SiglipConfig(text_config=text | {"max_position_embeddings": 24}, vision_config=vision))
    parts = {
        "bert": (hf.BertModel(hf.BertConfig(**text)), tokenizer),
        "resnet": (resnet, processor),
        "vit": (hf.ViTModel(hf.ViTConfig(**vision)), processor),
        "siglip": (siglip, tokenizer, processor),
    }
    for name, saved in parts.items():
        for part in saved:
            part.save_pretrained(folder / name)
    return {name: folder / name for name in parts}
