"""The CUDA path against float32 on the CPU. They are skipped without a GPU."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import CPU, head_params, run_stages
from test_encoders import TEXTS, assert_alike, encoder, features, pictures  # noqa: F401
from test_heads import HEADS, POSTS, separable

from newsfuse import Detector
from newsfuse.machine import Machine
from newsfuse.model.scoring import score
from newsfuse.training.loop import fit
from newsfuse.training.train import make_repeatable

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
GPU = Machine("cuda", "float16")
TOWERS = [("bert", "text"), ("siglip", "text"), ("siglip", "image"), ("vit", "image"), ("resnet", "image")]


@pytest.mark.parametrize(("precision", "floor"), [("float32", 0.99999), ("float16", 0.9999), ("bfloat16", 0.995)])
@pytest.mark.parametrize(("kind", "modality"), TOWERS)
def test_features_equal_those_of_the_cpu(encoders, pictures, kind, modality, precision, floor):  # noqa: F811
    keys, items = (TEXTS, TEXTS) if modality == "text" else pictures
    expected = features(encoder(kind, encoders[kind], CPU), modality, keys, items)
    found = features(encoder(kind, encoders[kind], Machine("cuda", precision)), modality, keys * 100, items * 100)
    for name in expected.keys() - {"cue"}:
        assert_alike(found[name], [torch.tensor(x).float() for x in expected[name]] * 100, floor)


def test_batches_shrink_when_the_memory_really_runs_out(encoders, pictures):  # noqa: F811
    made = encoder("vit", encoders["vit"], GPU)
    expected = features(made, "image", *pictures)["pooled"]
    encode_images, whole_card = made.encode_images, torch.cuda.mem_get_info()[1]

    def greedy(pixels):
        if len(pixels) > 3:
            torch.empty(2 * whole_card, dtype=torch.uint8, device="cuda")
        return encode_images(pixels)

    made.encode_images = greedy
    np.testing.assert_allclose(features(made, "image", *pictures)["pooled"], expected, atol=2e-2)


@pytest.mark.parametrize("name", HEADS)
def test_a_head_learns_repeatably_and_scores_the_same_on_the_cpu(name):
    make_repeatable(GPU)
    params = head_params(name, epochs=10, patience=10, batch_size=16, lr=0.005)
    examples = replace(separable(params), device="cuda")
    first, again = (fit(params, examples, 0, GPU).head for _ in range(2))
    logits = score(first, examples.inputs, POSTS, "cuda")
    assert ((logits > 0) == POSTS % 2).mean() >= 0.9
    np.testing.assert_array_equal(score(again, examples.inputs, POSTS, "cuda"), logits)
    np.testing.assert_allclose(score(first.cpu(), examples.inputs, POSTS), logits, atol=2e-3, rtol=2e-3)


def test_a_study_trained_on_the_gpu_scores_alike_without_one(trained, monkeypatch):
    monkeypatch.setenv("NEWSFUSE_DEVICE", "cuda")
    run_stages()
    for head in ("fuse", "mbpam", "fnr"):
        scores = {}
        for device in ("cuda", "cpu"):
            monkeypatch.setenv("NEWSFUSE_DEVICE", device)
            predictions = Detector(f"models/{head}").predict_table("corpus/posts.csv", "corpus/images")
            scores[device] = [prediction.p_fake for prediction in predictions]
        np.testing.assert_allclose(scores["cuda"], scores["cpu"], atol=0.02)
