"""Probabilities, cut-offs and the default head, on scores whose true probabilities are known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from newsfuse.errors import UserError
from newsfuse.model.bounds import error_bound
from newsfuse.model.calibration import logit, shift_base_rate, sigmoid
from newsfuse.model.card import read_card
from newsfuse.model.choice import auc_gain, choose
from newsfuse.model.held_out import HeldOut
from newsfuse.model.operating import find_cut_offs, operating_point
from newsfuse.training.calibrate import platt_scaling


def scored(seed, count=4000, rate=0.3, gap=2.0):
    """Two unit Gaussians `gap` apart, with the log odds that are right for 30% fakes."""
    random, posts = np.random.default_rng(seed), np.arange(count)
    labels = (random.random(count) < rate).astype(int)
    x = random.normal(size=count) + gap * (labels - 0.5)
    log_odds = gap * x + logit(0.3)
    return HeldOut(posts, 0 * posts, labels, posts, posts % 20, log_odds, log_odds)


def verdicts(point, posts):
    return point.verdicts(point.probabilities(sigmoid(posts.log_odds)))


def test_platt_scaling_is_logistic_regression():
    posts = scored(0)
    logits, weights = 3 * posts.log_odds + 5, np.ones(4000)
    reference = LogisticRegression(alpha=1e-9, tol=1e-8).fit(logits[:, None], posts.labels)
    found = platt_scaling(logits, posts.labels, weights, posts.labels.mean())
    assert found == pytest.approx((reference.coef_[0, 0], reference.intercept_[0]), rel=0.01)


@pytest.mark.parametrize("gap", [0.0, 2.0])
def test_probabilities_are_right_at_the_training_rate_whatever_the_held_out_rate(gap):
    held_out, new = scored(0, rate=0.6, gap=gap), scored(1, 20_000, rate=0.18, gap=gap)
    scale, offset = platt_scaling(held_out.log_odds, held_out.labels, np.ones(4000), 0.18)
    assert sigmoid(scale * new.log_odds + offset).mean() == pytest.approx(0.18, abs=0.01)


def test_a_few_posts_without_errors_do_not_claim_certainty():
    logits, labels = np.array([-5.0, -5, 5, 5]), np.array([0, 0, 1, 1])
    scale, offset = platt_scaling(logits, labels, np.ones(4), 0.5)
    assert sigmoid(scale * 5 + offset) == pytest.approx(5 / 6, abs=0.001)


def test_another_base_rate_gives_probabilities_right_at_that_rate():
    assert shift_base_rate(np.array(0.75), 0.5, 0.1) == pytest.approx(0.25)
    new = scored(0, 40_000, rate=0.03)
    assert shift_base_rate(sigmoid(new.log_odds), 0.3, 0.03).mean() == pytest.approx(0.03, abs=0.003)


def test_the_pooled_bound_is_wilsons():
    expected = binomtest(7, 50).proportion_ci(0.8, "wilson").high
    assert error_bound(np.arange(50) < 7, np.ones(50)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("base_rate", [None, 0.05])
def test_a_precision_is_reached_and_not_overshot(base_rate):
    point = find_cut_offs(scored(0, 20_000), 0.3, None, 0.7, base_rate)
    new = scored(1, 100_000, rate=base_rate or 0.3)
    called = verdicts(point, new)
    assert 0.69 < new.labels[called == "fake"].mean() < 0.77
    assert "unsure" not in called


def test_a_head_that_knows_nothing_abstains():
    posts = scored(0, rate=0.5)
    posts = replace(posts, labels=np.random.default_rng(1).permutation(posts.labels))
    assert set(verdicts(find_cut_offs(posts, 0.5, 0.2, None, None), posts)) == {"unsure"}
    unreachable_precision = find_cut_offs(posts, 0.5, None, 0.9, None)
    assert unreachable_precision.verdicts(np.array([0.1, 0.999])).tolist() == ["real", "unsure"]


def test_format_1_keeps_its_cut_offs_and_names_what_it_cannot_do():
    folder = Path(__file__).with_name("formats") / "1" / "fuse"
    point = operating_point(folder, read_card(folder), max_error=0.03)
    assert point.verdicts(np.array([0.09, 0.11, 0.89, 0.91])).tolist() == ["real", "unsure", "unsure", "fake"]
    with pytest.raises(UserError, match="Train it again"):
        operating_point(folder, read_card(folder), base_rate=0.1)
    with pytest.raises(UserError, match="precision must lie between 0 and 1"):
        operating_point(folder, read_card(folder), precision=90)


def noisier(posts, seed, noise):
    return replace(posts, log_odds=posts.log_odds + noise * np.random.default_rng(seed).normal(size=len(posts.posts)))


def test_the_gain_in_auc_and_its_error_agree_with_simulation():
    pairs = [
        (noisier(scored(seed, 300), 1000 + seed, 1), noisier(scored(seed, 300), 2000 + seed, 3)) for seed in range(200)
    ]
    gains, errors = np.transpose([auc_gain(*pair) for pair in pairs])
    aucs = [roc_auc_score(posts.labels, posts.log_odds) for posts in pairs[0]]
    assert gains[0] == pytest.approx(aucs[0] - aucs[1])
    assert errors.mean() == pytest.approx(gains.std(), rel=0.15)


def test_luck_on_a_small_validation_set_does_not_unseat_the_recommended_head():
    for seed in range(30):
        posts = scored(seed, 600)
        rivals = {f"rival {n}": noisier(posts, 100 * seed + n + 1000, 2)[:60] for n in range(4)}
        assert choose(rivals | {"ours": noisier(posts, seed + 500, 1.5)}, ["ours"]).name == "ours"


def test_a_clearly_better_head_does_and_only_shared_posts_count():
    posts = scored(0, 1000)
    assert choose({"ours": noisier(posts, 1, 4), "rival": posts[500:]}, ["ours"]).name == "rival"
    weak_on_shared = replace(posts, log_odds=np.where(posts.posts < 900, 20 * posts.labels - 10, 0))
    assert choose({"a": weak_on_shared, "b": posts[900:]}, []).name == "b"
