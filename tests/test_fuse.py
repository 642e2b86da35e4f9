from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import CPU, head_params, make_examples, words
from sklearn.metrics import roc_auc_score
from torch.nn import functional

from newsfuse.heads.factory import make_head
from newsfuse.layers.kernels import Bilinear
from newsfuse.layers.terms import Mismatch
from newsfuse.model.calibration import log_loss, sigmoid
from newsfuse.model.scoring import score
from newsfuse.training.calibrate import calibrate
from newsfuse.training.loop import fit

COUNT = 700
TEST = np.arange(500, COUNT)
ALIGNED = ("siglip", "siglip")


def solve(examples, **options):
    """The head, and its calibrated log odds for the test posts."""
    examples = replace(examples, train=np.arange(450), validation=np.arange(450, 500))
    result = fit(head_params("fuse", **options), examples, 0, CPU)
    scale, offset = calibrate(result.held_out, examples)
    return result.head, scale * score(result.head, examples.inputs, TEST) + offset


def accuracy(logits, labels):
    return ((logits > 0) == labels[TEST]).mean()


def slope(head, kind):
    return sum(value.item() for term, value in zip(head.terms, head.slopes, strict=True) if isinstance(term, kind))


def test_uses_agreement_in_an_aligned_space():
    random = np.random.default_rng(0)
    labels, image, other = random.integers(2, size=COUNT), *random.normal(size=(2, COUNT, 96))
    text = np.where(labels[:, None], other, image) + random.normal(size=(COUNT, 96))
    head, logits = solve(make_examples(text, image, labels, names=ALIGNED))
    assert accuracy(logits, labels) > 0.95
    assert slope(head, Mismatch) > 0


def test_learns_agreement_between_unrelated_spaces():
    random = np.random.default_rng(0)
    said, shown = random.integers(2, size=(2, COUNT))
    text, image = (random.normal(size=(2, 8))[side] + 0.2 * random.normal(size=(COUNT, 8)) for side in (said, shown))
    head, logits = solve(make_examples(text, image, said ^ shown))
    assert accuracy(logits, said ^ shown) > 0.95
    assert slope(head, Bilinear) > 0


def test_ignores_agreement_where_it_says_nothing():
    random = np.random.default_rng(0)
    labels, text, image = random.integers(2, size=COUNT), *random.normal(size=(2, COUNT, 16))
    text[:, 0], image[:, 0] = 3 * labels - 1.5, 0
    head, logits = solve(make_examples(text, image, labels, names=ALIGNED))
    assert accuracy(logits, labels) > 0.95
    assert slope(head, Mismatch) < 1


@pytest.mark.parametrize("seed", range(4))
def test_does_not_trust_what_only_memorises_events(seed):
    """It takes a hundred training events: among twenty labels, noise reaches an AUC of .7 in about one draw of ten."""
    random, events = np.random.default_rng(seed), np.arange(COUNT) // 5
    labels = events % 2
    text, image = random.normal(size=(2, COUNT // 5, 64))[:, events] + 0.1 * random.normal(size=(2, COUNT, 64))
    _, logits = solve(make_examples(text, image, labels, events))
    assert log_loss(logits, labels[TEST], np.ones(len(TEST))) < np.log(2) + 0.08  # About a coin's.


def test_without_signal_the_probability_is_the_base_rate():
    random = np.random.default_rng(0)
    labels = (random.random(COUNT) < 0.15).astype(int)
    p_fake = sigmoid(solve(make_examples(*random.normal(size=(2, COUNT, 8)), labels))[1])
    assert abs(p_fake.mean() - 0.15) < 0.05


def test_reads_every_image_of_a_post():
    random = np.random.default_rng(0)
    labels, text, image = np.arange(COUNT) % 2, *random.normal(size=(2, COUNT, 8))
    image[:, 0] = 6 * labels - 3
    examples = make_examples(text, image, labels)
    encoded = examples.inputs["image"]["resnet"]
    examples.inputs["image"]["resnet"] = replace(encoded, rows=np.c_[np.zeros(COUNT, int), encoded.rows])
    assert accuracy(solve(examples)[1], labels) > 0.95


def test_reads_the_letters_where_the_encoder_says_nothing():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=COUNT)
    examples = make_examples(*random.normal(size=(2, COUNT, 8)), labels)
    texts = [f"{words(post, 3)} {'СЕНСАЦИЯ' if label else 'сообщение'}" for post, label in enumerate(labels)]
    examples.inputs["text"]["bert"] = replace(examples.inputs["text"]["bert"], text_of=texts.__getitem__)
    assert accuracy(solve(examples)[1], labels) > 0.95


def test_shards_and_few_centres_rank_nearly_as_the_exact_fit_in_a_bounded_model():
    random = np.random.default_rng(0)
    text, image = random.normal(size=(2, COUNT, 3))
    examples = make_examples(text, image, (text[:, 0] + image[:, 1] + random.normal(size=COUNT) > 0).astype(int))
    _, exact = solve(examples)
    head, sharded = solve(examples, posts_a_solve=170, centres=60)
    assert np.corrcoef(sharded, exact)[0, 1] > 0.95
    assert {len(x) for name, x in head.state_dict().items() if name.endswith("centres")} <= {0, 60}


@pytest.mark.parametrize("tests_new_events", [True, False])
def test_held_out_scores_are_as_hard_as_the_test_and_those_for_new_events_always_are(tests_new_events):
    random, events = np.random.default_rng(0), np.arange(COUNT) % 40
    labels = events % 2
    text, image = (random.normal(size=(40, 64))[events] + 0.1 * random.normal(size=(COUNT, 64)) for _ in range(2))
    examples = replace(make_examples(text, image, labels, events), tests_new_events=tests_new_events)
    held_out = fit(head_params("fuse"), examples, 0, CPU).held_out
    assert (roc_auc_score(labels[held_out.posts], held_out.logits) > 0.95) != tests_new_events
    assert roc_auc_score(labels[held_out.posts], held_out.new_event_logits) < 0.8


@pytest.mark.parametrize("with_image", [0, 1, 3])
def test_a_modality_that_few_training_posts_have_does_no_harm(with_image):
    random = np.random.default_rng(0)
    labels, text, image = np.arange(COUNT) % 2, *random.normal(size=(2, COUNT, 8))
    text[:, 0] = 6 * labels - 3
    examples = make_examples(text, image, labels, names=ALIGNED)
    examples.inputs["image"]["siglip"].rows[with_image:500] = -1
    assert accuracy(solve(examples)[1], labels) > 0.95


def test_a_format_1_bilinear_expert_keeps_its_scores():
    torch.manual_seed(0)
    text, image = torch.randn(5, 6).half(), torch.randn(5, 4).half()
    examples = make_examples(text.numpy(), image.numpy(), np.arange(5) % 2)
    head = make_head(
        head_params("fuse"), {"text": {"bert": {"pooled": (6,)}}, "image": {"resnet": {"pooled": (4,)}}}, 1
    )
    shapes = {"text_mean": [6], "image_mean": [4], "text_axes": [6, 3], "image_axes": [4, 2], "weight": [6], "bias": []}
    old = {name: torch.randn(shape) for name, shape in shapes.items()}
    stack = {"trust": torch.tensor([0, 0, 2.0]), "bias": torch.tensor(0.5)}
    head.load_state_dict(stack | {f"experts.2.{name}": x for name, x in old.items()})

    text, image = (
        (functional.normalize(x.float()) - old[f"{side}_mean"]) @ old[f"{side}_axes"]
        for side, x in (("text", text), ("image", image))
    )
    products = torch.stack([torch.outer(*pair).flatten() for pair in zip(text, image, strict=True)])
    expected = 2 * (products @ old["weight"] + old["bias"]) + 0.5
    np.testing.assert_allclose(score(head, examples.inputs, np.arange(5)), expected, atol=1e-4)
