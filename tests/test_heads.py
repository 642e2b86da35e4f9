"""Every registered model and every variant in the template goes through these."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import CPU, head_params, make_examples
from safetensors.torch import load_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from newsfuse.errors import UserError
from newsfuse.heads.base import SolvedHead, Targets
from newsfuse.heads.batch import shapes_of
from newsfuse.heads.factory import make_head
from newsfuse.model.scoring import score
from newsfuse.model.weights import save_weights
from newsfuse.plugins import library_files
from newsfuse.study.presets import preset
from newsfuse.training.loop import fit, post_weights
from newsfuse.training.train import machine_for

HEADS = sorted({*preset("twitter")["heads"], *(Path(file).stem for file in library_files("HEAD"))})
POSTS = np.arange(80)


def separable(params=None, missing=False):
    """If the head reads siglip, that gives vectors of one width for both modalities."""
    random, labels = np.random.default_rng(1), POSTS % 2
    text, image = (random.normal(size=(80, width)) + 2 * labels[:, None] for width in (6, 10))
    examples = make_examples(text, image, labels, missing=missing)
    if params and "siglip" in params.inputs:
        aligned = make_examples(text, image[:, :6], labels, names=("siglip", "siglip"), missing=missing).inputs
        for modality, by_encoder in examples.inputs.items():
            either = by_encoder | aligned[modality]
            examples.inputs[modality] = {name: either[name] for name in params.inputs if name in either}
    return examples


@pytest.fixture(scope="module", params=HEADS)
def fitted(request):
    params = head_params(request.param, epochs=10, patience=10, batch_size=16, lr=0.005)
    return params, fit(params, separable(params), 0, CPU)


def test_fits_a_tiny_set(fitted):
    logits = score(fitted[1].head, separable(fitted[0]).inputs, POSTS)
    assert logits.shape == (80,)
    assert ((logits > 0) == POSTS % 2).mean() >= 0.9


def test_every_parameter_gets_a_gradient(fitted):
    params, result = fitted
    examples = separable(params, missing=True)
    head = result.head if isinstance(result.head, SolvedHead) else make_head(params, shapes_of(examples.inputs), 4)
    targets = Targets(torch.tensor(POSTS % 2).float(), torch.tensor(examples.events), torch.rand(80))
    head.loss(head(examples.batch(POSTS)), targets).backward()
    for name, parameter in head.named_parameters():
        if not parameter.requires_grad:
            continue
        assert parameter.grad is not None and parameter.grad.isfinite().all() and parameter.grad.any(), name


def test_a_score_does_not_depend_on_its_batch_or_padding(fitted):
    head, inputs = fitted[1].head, separable(fitted[0], missing=True).inputs
    alone = [score(head, inputs, POSTS[at : at + 1])[0] for at in range(20)]
    np.testing.assert_allclose(score(head, inputs, POSTS)[:20], alone, atol=1e-4, rtol=1e-4)


def test_a_missing_modality_is_masked(fitted):
    head, inputs = fitted[1].head, separable(fitted[0], missing=True).inputs
    before = score(head, inputs, POSTS[1:])
    for by_encoder in inputs.values():  # Posts without a text or an image borrow the first one.
        for encoded in by_encoder.values():
            for name, x in encoded.outputs.items():
                x[: encoded.offsets[1] if name == "tokens" else 1] += 7
    np.testing.assert_allclose(score(head, inputs, POSTS[1:]), before, atol=1e-5)


def test_survives_save_and_load(fitted, tmp_path):
    (params, result), inputs = fitted, separable(fitted[0]).inputs
    save_weights(result.head, tmp_path / "weights")
    loaded = make_head(params, shapes_of(inputs), result.events)
    loaded.load_state_dict(load_file(tmp_path / "weights"))
    np.testing.assert_array_equal(score(loaded, inputs, POSTS), score(result.head, inputs, POSTS))


@pytest.mark.parametrize("name", ["mbpam", "fnr", "mvae", "fuse"])
def test_a_seed_decides_the_result(name):
    first, again, other = (
        fit(head_params(name, epochs=2), separable(), seed, CPU).held_out.logits for seed in (3, 3, 4)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_stops_early_and_keeps_the_epoch_best_on_validation():
    examples = separable()
    examples.labels[examples.validation] ^= 1  # Each epoch then makes validation worse.
    result = fit(head_params("text_only", patience=2, batch_size=8), examples, 0, CPU)
    assert (result.best_epoch, len(result.epochs)) == (1, 3)
    np.testing.assert_array_equal(score(result.head, examples.inputs, examples.validation), result.held_out.logits)


def test_solved_heads_stay_on_the_cpu_beside_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.delenv("NEWSFUSE_DEVICE")
    devices = {name: machine_for(head_params(name)).device for name in ("fuse", "tfidf", "mbpam")}
    assert devices == {"fuse": "cpu", "tfidf": "cpu", "mbpam": "cuda"}


def test_divergence_is_a_plain_error():
    with pytest.raises(UserError, match="diverged"):
        fit(head_params("mbpam", lr=1e30, batch_size=8), separable(), 0, CPU)


def test_weights_by_group_event_and_class():
    posts = np.arange(4)
    examples = replace(
        separable(), groups=np.array([0, 0, 1, 2]), events=np.array([0, 0, 0, 1]), labels=np.array([1, 0, 0, 0])
    )
    assert post_weights(examples, posts, "groups", False) == pytest.approx([2 / 3, 2 / 3, 4 / 3, 4 / 3])
    assert post_weights(examples, posts, "events", False) == pytest.approx([0.5, 0.5, 1, 2])
    assert post_weights(examples, posts, "posts", True) == pytest.approx([2, 2 / 3, 2 / 3, 2 / 3])


@pytest.mark.parametrize("name", ["mbpam", "eann", "bdann"])
def test_the_adversary_hides_a_planted_event_shortcut(name):
    random, posts = np.random.default_rng(0), np.arange(1200)
    events = posts % 4
    labels = (random.random(1200) < np.where(events < 2, 0.7, 0.3)).astype(int)
    planted = np.c_[np.tile(labels[:, None], 4), np.tile(np.eye(4)[events], 4), np.zeros((1200, 44))]
    text, image = planted + 0.5 * random.normal(size=(2, 1200, 64))
    examples = make_examples(text, image, labels, events)

    def event_recovery(strength):
        params = head_params(name, adversary=strength, epochs=15, patience=15, batch_size=32)
        with pytest.MonkeyPatch.context() as patch:  # Keep the last epoch, once the adversary has had its effect.
            patch.setattr("newsfuse.model.card.Epoch.rank", lambda self, _: (0, -self.number))
            head = fit(params, examples, 0, CPU).head
        with torch.no_grad():
            output = head(examples.batch(posts))
        assert ((output.logit > 0).numpy() == labels).mean() > 0.9
        F = output.features / output.features.square().mean().sqrt()
        return cross_val_score(LogisticRegression(max_iter=1000), F.numpy(), events, cv=3).mean()

    without, with_adversary = event_recovery(0.0), event_recovery(0.1)
    print(f"{name}: a probe recovers the event at {without:.2f} without the adversary and {with_adversary:.2f} with it")
    assert with_adversary < without - 0.15
