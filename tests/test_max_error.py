"""`--max-error` on simulated events, which differ in their share of fakes and in how hard they are."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from newsfuse.heads.base import HeldOutLogits
from newsfuse.model.bounds import new_event_bound
from newsfuse.model.calibration import logit, sigmoid
from newsfuse.model.card import Run
from newsfuse.model.held_out import HeldOut
from newsfuse.model.operating import find_cut_offs
from newsfuse.splitting.subsets import TRAIN, VALIDATION
from newsfuse.training.data import TrainingData
from newsfuse.training.held_out import gather_held_out


def simulate(seed, events, size, rate=0.3, gap=2.0, rate_spread=0.0, score_spread=0.0, trained_rate=0.3):
    """The classes are unit Gaussians `gap` apart. Each event has its own share of fakes, shift and gap."""
    random, posts = np.random.default_rng(seed), np.arange(events * size)
    rate_noise, shift_noise, gap_noise = random.normal(size=(3, events))[:, posts // size]
    labels = (random.random(len(posts)) < sigmoid(logit(rate) + rate_spread * rate_noise)).astype(int)
    gaps = gap * np.exp(score_spread * gap_noise / 2)
    x = random.normal(size=len(posts)) + gaps * (labels - 0.5) + score_spread * shift_noise
    log_odds = gap * x + logit(trained_rate)
    return HeldOut(posts, 0 * posts, labels, posts, posts // size, log_odds, log_odds)


def point_for(held_out, max_error, base_rate=None):
    return find_cut_offs(held_out, held_out.labels.mean(), max_error, None, base_rate)


def answered_and_wrong(point, posts):
    verdicts = point.verdicts(point.probabilities(sigmoid(posts.log_odds)))
    return verdicts != "unsure", verdicts == np.where(posts.labels, "real", "fake")


def test_for_large_events_the_bound_is_students_prediction_limit():
    rates = sigmoid(-2.5 + 0.6 * stats.norm.ppf((np.arange(12) + 0.5) / 12))
    posts = np.arange(12 * 5000)
    marked = posts % 5000 < 5000 * rates[posts // 5000]
    margin = stats.t.ppf(0.95, 11) * logit(rates).std(ddof=1) * np.sqrt(1 + 1 / 12)
    bound = new_event_bound(marked, np.ones(len(posts)), posts, posts // 5000)
    assert logit(bound) == pytest.approx(logit(rates).mean() + margin, abs=0.08)


@pytest.mark.parametrize(("events", "max_error"), [(3, 0.2), (5, 0.2), (15, 0.1)])
def test_the_rate_holds_in_about_nine_new_events_of_ten(events, max_error):
    world, past_the_rate = {"rate_spread": 1.5, "score_spread": 0.6}, []
    for seed in range(40):
        point = point_for(simulate(seed, events, 300, **world), max_error)
        new = simulate(100 + seed, 20, 1000, **world)
        answered, wrong = (np.bincount(new.events, marks) for marks in answered_and_wrong(point, new))
        past_the_rate.append(wrong > max_error * answered)
    assert np.mean(past_the_rate) < 0.1 + 0.03  # Twice the standard error of 40 draws.


@pytest.mark.parametrize(("max_error", "least_answered"), [(0.05, 0.7), (0.1, 0.85), (0.2, 0.95)])
def test_many_like_events_answer_most_posts(max_error, least_answered):
    world = {"gap": 3.0, "rate_spread": 0.5, "score_spread": 0.2}
    point = point_for(simulate(0, 20, 200, **world), max_error)
    answered, wrong = answered_and_wrong(point, simulate(1, 100, 200, **world))
    assert answered.mean() > least_answered
    assert wrong[answered].mean() < max_error


def test_a_verdict_is_not_safe_because_a_few_events_had_little_to_be_wrong_about():
    held_out = simulate(0, 4, 400, rate=0.93, gap=0.5, rate_spread=0.7, trained_rate=0.93)
    new = simulate(1, 1, 5000, rate=0.5, gap=0.5, trained_rate=0.93)
    answered, wrong = answered_and_wrong(point_for(held_out, 0.2), new)
    assert wrong.sum() <= 0.2 * answered.sum()


def test_a_share_of_fakes_that_many_events_bear_out_is_trusted():
    posts = simulate(0, 30, 300, rate=0.03, gap=1.0, trained_rate=0.03)
    assert answered_and_wrong(point_for(posts, 0.1), posts)[0].mean() > 0.95


@pytest.mark.parametrize("base_rate", [0.03, 0.8])
def test_each_verdict_keeps_to_the_rate_at_a_stated_base_rate(base_rate):
    point = point_for(simulate(0, 20, 1000, gap=3.0), 0.1, base_rate)
    new = simulate(1, 1, 100_000, rate=base_rate, gap=3.0)
    verdicts = point.verdicts(point.probabilities(sigmoid(new.log_odds)))
    assert new.labels[verdicts == "fake"].mean() > 0.9
    assert new.labels[verdicts == "real"].mean() < 0.1


def test_the_rate_holds_by_post_where_mistakes_are_copied_most():
    def with_viral_mistakes(posts):
        return posts[np.repeat(posts.posts, np.where((posts.log_odds > 0) != posts.labels, 8, 1))]

    point = point_for(with_viral_mistakes(simulate(0, 20, 400, gap=3.0)), 0.1)
    answered, wrong = answered_and_wrong(point, with_viral_mistakes(simulate(1, 20, 400, gap=3.0)))
    assert answered.mean() > 0.2
    assert wrong[answered].mean() < 0.1


def test_it_says_which_verdicts_it_gives_up_and_why():
    two_events = point_for(simulate(0, 2, 2000, gap=6.0), 0.3).shortfall("fuse")
    assert "at least 3 held-out events, and fuse has 2, so it calls no post fake or real" in two_events
    assert "train on more events" in point_for(simulate(0, 4, 400, score_spread=0.5), 0.01).shortfall("fuse")
    weak = point_for(simulate(0, 30, 300, rate=0.03, gap=0.5, trained_rate=0.03), 0.1).shortfall("fuse")
    assert weak.endswith("on 30 held-out events, so it calls no post fake")
    assert point_for(simulate(0, 20, 200, gap=3.0), 0.1).shortfall("fuse") is None


@pytest.mark.parametrize(("deals_its_own_folds", "events"), [(False, 4), (True, 10)])
def test_only_events_that_the_head_was_not_fitted_to_count(deals_its_own_folds, events):
    posts = simulate(0, 10, 100)
    is_training = (posts.events < 6) & (posts.posts % 2 == 0)
    table = pa.table({"label": posts.labels, "group": posts.groups, "event": posts.events})
    data = TrainingData(table, {}, {}, np.where(is_training, TRAIN, VALIDATION)[None])
    scored = posts if deals_its_own_folds else posts[~is_training]
    run = Run.model_construct(fold=0, scale=1.0, offset=0.0)
    held_out = gather_held_out(data, [(run, HeldOutLogits(scored.posts, scored.log_odds, scored.log_odds))])
    assert point_for(held_out, 0.3).events == events

    none_new = point_for(replace(held_out, new_event_log_odds=held_out.log_odds * np.nan), 0.3)
    assert none_new.events == 0 and not answered_and_wrong(none_new, posts)[0].any()
