import numpy as np
import pytest
from scipy.special import expit as sigmoid
from scipy.stats import binomtest
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

from newsfuse.evaluation import uncertainty
from newsfuse.evaluation.metrics import auc, rank_metrics
from newsfuse.evaluation.resampled import estimate
from newsfuse.evaluation.results import measure, measure_slices, why_undefined
from newsfuse.evaluation.truth import Truth
from newsfuse.evaluation.uncertainty import Bootstrap, effective_size
from newsfuse.reporting.curves import RATES, mean_roc


def values_of(truth, p_fake):
    result = measure(truth, {"model": p_fake[None]}, 100).results["model"]
    return {metric: estimated.value for metric, estimated in result.items()}


def independent(labels):
    return Truth(np.array(labels), np.arange(len(labels)))


@pytest.mark.parametrize("seed", range(3))
def test_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    labels, groups = random.integers(2, size=200), random.integers(60, size=200)
    weights = 1 / np.bincount(groups)[groups]
    p = sigmoid(labels + random.normal(size=200) - 0.4).round(2).clip(0, 0.99) + 0.003  # Ties, off the bin edges.
    verdicts = p > 0.5
    precision, recall, f1, _ = reference.precision_recall_fscore_support(labels, verdicts, average=None)
    observed, predicted = calibration_curve(labels, p, n_bins=10, strategy="uniform")
    counts = np.histogram(p, np.linspace(0, 1, 11))[0]
    expected = {
        "accuracy": reference.accuracy_score(labels, verdicts),
        "macro_f1": reference.f1_score(labels, verdicts, average="macro"),
        "auc": reference.roc_auc_score(labels, p),
        "group_accuracy": reference.accuracy_score(labels, verdicts, sample_weight=weights),
        "group_macro_f1": reference.f1_score(labels, verdicts, average="macro", sample_weight=weights),
        "group_auc": reference.roc_auc_score(labels, p, sample_weight=weights),
        "brier": np.mean((p - labels) ** 2),
        "calibration_error": np.average(abs(observed - predicted), weights=counts[counts > 0]),
        "mean_probability": p.mean(),
        "fake_rate": labels.mean(),
    }
    for label, name in enumerate(("real", "fake")):
        expected |= {f"precision_{name}": precision[label], f"recall_{name}": recall[label], f"f1_{name}": f1[label]}
    values = values_of(Truth(labels, groups), p)
    assert {metric: values[metric] for metric in expected} == pytest.approx(expected)


def test_the_share_of_fakes_caught():
    # From the likeliest down: 8 fakes, a real post, 2 fakes, 79 real posts, and 10 fakes that are missed.
    labels = [1] * 8 + [0] + [1] * 2 + [0] * 79 + [1] * 10
    caught = rank_metrics(independent(labels), np.linspace(1, 0, 100))
    assert caught["recall_in_top_1_percent"] == pytest.approx(1 / 20)
    assert caught["recall_in_top_10_percent"] == pytest.approx(9 / 20)
    assert caught["recall_at_90_percent_precision"] == pytest.approx(10 / 20)
    tied = rank_metrics(independent(labels), np.full(100, 0.3))
    assert (tied["recall_in_top_10_percent"], tied["recall_at_90_percent_precision"]) == pytest.approx((0.1, 0))


def uneven_folds():
    """Folds with 10%, 50% and 90% fakes, and one with no real post."""
    folds = np.repeat([0, 1, 2, 3], 100)
    labels = (np.arange(400) % 100 < np.array([10, 50, 90, 100])[folds]).astype(int)
    return Truth(labels, np.arange(400) // 2, folds)


def test_a_constant_in_each_fold_ranks_at_chance():
    truth = uneven_folds()
    training_share = np.array([truth.labels[truth.folds != fold].mean() for fold in truth.folds])
    assert reference.roc_auc_score(truth.labels, training_share) < 0.2
    values = values_of(truth, training_share)
    assert values["auc"] == values["group_auc"] == auc(truth.labels, training_share, truth.folds) == 0.5
    assert values["average_precision"] == pytest.approx(0.5) and values["recall_in_top_10_percent"] == pytest.approx(
        0.1
    )
    np.testing.assert_allclose(mean_roc(truth, training_share[None]), RATES)
    across_folds = measure_slices(truth, {"model": training_share[None]}, np.zeros(400, int), ["all"], 100)["all"]
    assert across_folds.results["model"]["auc"].value == 0.5


def test_auc_is_the_mean_over_folds():
    truth = uneven_folds()
    p = sigmoid(truth.labels + np.random.default_rng(0).normal(size=400) - truth.folds)
    by_fold = [reference.roc_auc_score(truth.labels[truth.folds == k], p[truth.folds == k]) for k in range(3)]
    assert values_of(truth, p)["auc"] == pytest.approx(np.mean(by_fold))


def test_what_is_undefined_is_nan_and_says_why():
    result = measure(independent([0, 0, 0]), {"model": np.array([[0.1, 0.2, 0.7]])}, 100).results["model"]
    assert result["accuracy"].value == pytest.approx(2 / 3)
    reasons = why_undefined(result)
    assert {reasons[name] for name in ("auc", "macro_f1", "average_precision")} == {"the posts hold only one class"}


def test_effective_size():
    assert effective_size(np.array([0, 1, 2, 3])) == 4
    assert effective_size(np.array([0, 0, 0, 1])) == 1.6


def clustered(random, groups, models=1, seeds=1, seed_luck=0.0):
    """Groups of very unequal size, each of one label, whose posts tend to be right or wrong together."""
    group_of = np.repeat(np.arange(groups), np.ceil(random.lognormal(1, 1.2, groups)).astype(int))
    labels, hardness = random.integers(2, size=groups)[group_of], random.normal(size=groups)[group_of]
    scores = []
    for _ in range(models):
        own = 0.7 * hardness + 0.7 * random.normal(size=groups)[group_of]
        skill = 0.7 + seed_luck * random.normal(size=(seeds, 1))
        scores.append(sigmoid(skill * (2 * labels - 1) + own + 0.4 * random.normal(size=(seeds, len(labels)))))
    return Truth(labels, group_of), scores


def estimates(truth, models, resamples=100):
    bootstrap = Bootstrap(truth.groups, resamples)
    return [estimate(truth, by_seed, bootstrap) for by_seed in models]


@pytest.mark.parametrize("groups", [25, 100])
def test_intervals_cover_the_truth(groups):
    random = np.random.default_rng(0)
    (population,) = estimates(*clustered(random, 50_000))
    runs = [estimates(*clustered(random, groups), resamples=200)[0] for _ in range(300)]
    for metric in ("accuracy", "macro_f1", "auc", "group_auc"):
        low, high = np.array([run[metric].interval for run in runs]).T
        coverage = np.mean((low <= population[metric].value) & (population[metric].value <= high))
        print(f"{groups} groups, {metric}: coverage {coverage:.3f}")
        assert 0.9 <= coverage < 1


def test_the_standard_error_of_auc_is_that_of_resampling_it_with_scikit_learn():
    random = np.random.default_rng(0)
    truth, (by_seed,) = clustered(random, 150)
    times_drawn = random.multinomial(150, np.full(150, 1 / 150), size=300)
    draws = [reference.roc_auc_score(truth.labels, by_seed[0], sample_weight=t[truth.groups]) for t in times_drawn]
    assert estimates(truth, [by_seed], 1000)[0]["auc"].draws.std() == pytest.approx(np.std(draws), rel=0.12)


def test_bundling_many_groups_keeps_the_standard_error(monkeypatch):
    truth, models = clustered(np.random.default_rng(0), 6000)
    bundled = estimates(truth, models, 500)[0]["accuracy"].draws.std()
    monkeypatch.setattr(uncertainty, "MAX_BLOCKS", 6000)
    assert bundled == pytest.approx(estimates(truth, models, 500)[0]["accuracy"].draws.std(), rel=0.12)


def test_a_perfect_ranking_of_three_fakes_proves_little():
    labels = np.array([1] * 3 + [0] * 997)
    assert estimates(independent(labels), [labels[None] * 0.9])[0]["auc"].interval[0] < 0.6


def test_one_mistake_in_one_seed_proves_no_more_than_none():
    labels = np.arange(40) % 2
    by_seed = np.tile(labels * 0.9, (20, 1))
    by_seed[0, 0] = 0.9
    almost_right, almost_wrong = estimates(independent(labels), [by_seed, 1 - by_seed])
    assert almost_right["accuracy"].interval[0] == pytest.approx(binomtest(40, 40).proportion_ci().low)
    assert almost_wrong["accuracy"].interval[1] == pytest.approx(binomtest(0, 40).proportion_ci().high)


@pytest.mark.parametrize("seed_luck", [0.0, 0.2])
def test_equally_good_models_are_seldom_called_different(seed_luck):
    random = np.random.default_rng(0)
    pairs = [estimates(*clustered(random, 60, 2, 3, seed_luck)) for _ in range(200)]
    for metric in ("accuracy", "auc"):
        rate = np.mean([one[metric].minus(other[metric]).verdict != "within noise" for one, other in pairs])
        print(f"seed luck {seed_luck}, {metric}: called different {rate:.3f}")
        assert rate <= 0.1


def test_a_real_difference_is_found():
    truth, (scores,) = clustered(np.random.default_rng(0), 300, seeds=3)
    weak, strong = (result["accuracy"] for result in estimates(truth, [scores, (scores + 0.4 * truth.labels) / 1.4]))
    assert strong.minus(weak).verdict == "better"
    assert weak.minus(strong).verdict == "worse"
    assert weak.minus(weak).verdict == "within noise"
