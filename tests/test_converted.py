"""Encoders on OpenVINO. Models this small are converted only because the tests ask for it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
import torch
import transformers as hf
from helpers import CPU, photo, words
from test_encoders import TEXTS, features, params_of, pictures  # noqa: F401

from newsfuse.encoders import factory
from newsfuse.encoders.factory import make_encoder, plain_encoder
from newsfuse.encoders.fidelity import mean_cosines
from newsfuse.machine import Machine, cpu_instructions, detect

pytestmark = pytest.mark.skipif("x86" not in cpu_instructions(), reason="needs OpenVINO")
INT8 = Machine("cpu", "float32", int8=True)


@pytest.fixture(autouse=True)
def convert_small_models(monkeypatch, tmp_path):
    monkeypatch.setattr(factory, "WORTH_CONVERTING_BYTES", 0)
    if "int8" not in cpu_instructions():  # Weights of seven bits cannot overflow its kernels, so int8 is still tested.
        monkeypatch.setattr(factory, "cpu_instructions", lambda: ["x86", "int8"])
        monkeypatch.setattr("newsfuse.encoders.cpu.quantize.WEIGHT_STEPS", 63)
    monkeypatch.setenv("NEWSFUSE_CACHE", str(tmp_path / "cache"))


def flat(outputs):
    return {
        name: torch.tensor(np.concatenate([np.atleast_2d(x) for x in each])).float() for name, each in outputs.items()
    }


def int8_layers(tower):
    nodes = [node.get_rt_info() for node in tower.compiled.get_runtime_model().get_ordered_ops()]
    products = [node for node in nodes if node["layerType"].astype(str) in ("FullyConnected", "Convolution")]
    return sum(node["runtimePrecision"].astype(str) in ("i8", "u8") for node in products)


@pytest.mark.parametrize("kind", ["bert", "resnet", "siglip"])
def test_int8_keeps_fidelity_whatever_the_batch(encoders, pictures, kind):  # noqa: F811
    params = params_of(kind, encoders[kind], precision="int8")
    converted, reopened = make_encoder(params, INT8), make_encoder(params, INT8)
    assert converted.recipe.precision == "int8"
    for modality in params.reads:
        keys, items = (TEXTS, TEXTS) if modality == "text" else pictures
        ours = features(converted, modality, keys, items)
        plain = features(plain_encoder(params), modality, keys, items)
        assert 0.995 < min(mean_cosines([(flat(ours), flat(plain))]).values()) < 0.999999
        assert int8_layers(converted.towers[modality]) >= 5
        for name, alone in features(reopened, modality, keys[3:4], items[3:4]).items():
            np.testing.assert_array_equal(alone[0], ours[name][3])


@pytest.mark.parametrize("family", ["Roberta", "DistilBert"])
def test_a_converted_model_takes_any_number_and_length_of_texts(encoders, tmp_path, family):
    """RoBERTa reads its positions off the tokens, where the others need only their embeddings."""
    tokenizer = hf.AutoTokenizer.from_pretrained(encoders["bert"])
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = getattr(hf, f"{family}Config")(vocab_size=len(tokenizer), pad_token_id=0, **sizes)
    for part in (getattr(hf, f"{family}Model")(config), tokenizer):
        part.save_pretrained(tmp_path / "model")
    params, texts = params_of("bert", tmp_path / "model", max_tokens=200), ["a", words(0, 60), *TEXTS]
    converted = make_encoder(params, CPU)
    assert converted.towers
    keys = [str(number) for number in range(len(texts))]
    ours, plain = (features(each, "text", keys, texts) for each in (converted, plain_encoder(params)))
    assert min(mean_cosines([(flat(ours), flat(plain))]).values()) > 0.9999


def test_a_warm_start_imports_no_transformers_and_damage_is_converted_again(encoders, tmp_path):
    params = params_of("bert", encoders["bert"], precision="int8")
    before = features(make_encoder(params, INT8), "text", TEXTS, TEXTS)
    (graph,) = tmp_path.glob("cache/converted/*/graph.blob")
    content = graph.read_bytes()
    graph.write_bytes(content[:5000] + bytes(4000) + content[9000:])
    after = features(make_encoder(params, INT8), "text", TEXTS, TEXTS)
    np.testing.assert_array_equal(after["pooled"], before["pooled"])
    script = f"""
import sys
from newsfuse.encoders import factory, running
from newsfuse.machine import Machine
factory.WORTH_CONVERTING_BYTES = 0
factory.cpu_instructions = lambda: {factory.cpu_instructions()}
encoder = factory.make_encoder(factory.EncoderParams(**{params.model_dump()}), {INT8})
print(next(running.encode(encoder, "text", ["a"], [{TEXTS[0]!r}])).outputs["pooled"][0].tolist())
assert "transformers" not in sys.modules and sys.modules["openvino_telemetry"] is None
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == str(before["pooled"][0].tolist())


def test_a_precision_that_loses_fidelity_gives_way(encoders, monkeypatch, capsys):
    monkeypatch.setattr(factory, "LEAST_COSINE", 0.999999)
    encoder = make_encoder(params_of("vit", encoders["vit"], precision="int8"), INT8)
    assert encoder.recipe.precision == "float32" and not int8_layers(encoder.towers["image"])
    assert "is not used in int8: its cosine with float32 is 0.99" in capsys.readouterr().err


def test_what_cannot_be_converted_runs_on_pytorch(encoders, monkeypatch, capsys):
    def refuse(*_, **__):
        raise RuntimeError("an unknown operation")

    monkeypatch.setattr(torch.export, "export", refuse)
    params = params_of("vit", encoders["vit"], precision="int8")
    assert make_encoder(params, INT8).recipe == plain_encoder(params).recipe
    assert "cannot convert it: an unknown operation" in capsys.readouterr().err


def test_int8_needs_params_that_allow_it_and_instructions_for_it(encoders, monkeypatch):
    monkeypatch.setattr(factory, "WORTH_CONVERTING_BYTES", 1e9)
    assert make_encoder(params_of("vit", encoders["vit"], precision="int8"), INT8).recipe.precision == "float32"
    half = Machine("cpu", "bfloat16", int8=True)
    assert make_encoder(params_of("vit", encoders["vit"], precision="float32"), half).recipe.precision == "float32"
    assert make_encoder(params_of("vit", encoders["vit"]), half).recipe.precision == "bfloat16"
    everything = {"architecture": "x86_64", "avx512_vnni": True, "avx512_bf16": True}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: everything)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2_VNNI")
    assert detect() == INT8
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    assert detect() == CPU


@pytest.mark.parametrize(
    "processor",
    [
        hf.ViTImageProcessor(size={"height": 24, "width": 32}),
        hf.ConvNextImageProcessor(size={"shortest_edge": 28}, crop_pct=0.875, resample=3),
        hf.CLIPImageProcessor(size={"shortest_edge": 30}, crop_size={"height": 27, "width": 27}),
    ],
    ids=lambda processor: type(processor).__name__,
)
def test_the_resizer_equals_transformers(processor):
    from newsfuse.encoders.cpu.preprocessors import Resizer

    for size in ((96, 72), (33, 201), (1, 1), (32, 32)):
        expected = processor(photo(0, size), return_tensors="pt")["pixel_values"][0]
        assert torch.equal(Resizer.like(processor)(photo(0, size)), expected)


def test_sentencepiece_leaves_added_tokens_to_the_full_tokenizer(tmp_path):
    from newsfuse.encoders.cpu.preprocessors import Pieces, PieceTokenizer

    lines = (words(seed) for seed in range(50))
    prefix = Path(tmp_path, "tokenizer")
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=lines, model_prefix=prefix, vocab_size=40, minloglevel=2)

    def full(texts, **_):
        return {"input_ids": [[7, 2]]}

    full.pad_token_id = 0
    tokenizer = PieceTokenizer(tmp_path, Pieces(ending=[2], added_tokens=["<eos>"]), full)
    expected = sentencepiece.SentencePieceProcessor(f"{prefix}.model").encode(words(0))[:4]
    assert tokenizer([words(0), "a <eos>"], truncation=True, max_length=5)["input_ids"] == [[*expected, 2], [7, 2]]
