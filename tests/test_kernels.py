"""The maths of `fuse`, against scikit-learn."""

import numpy as np
import pytest
import torch
from helpers import words
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

from newsfuse.layers import stacking
from newsfuse.layers.kernel_ridge import kernel_ridge
from newsfuse.layers.kernels import Bilinear, CharacterNgrams, Gaussian
from newsfuse.layers.views import View, Views

COUNT = 90
TEXT, IMAGE = View("text", "bert", "pooled"), View("image", "vit", "pooled")


@pytest.fixture
def posts():
    torch.manual_seed(0)
    vectors = {TEXT: 3 + torch.randn(COUNT, 5), IMAGE: torch.randn(COUNT // 2, 3).repeat(2, 1)}
    return Views(vectors, [f"The {words(post % 7, 1)} {words(post, 2)}" for post in range(COUNT)], {})


def scaled(x):
    centred = (x - x.mean(0)).numpy()
    return centred / np.sqrt(centred.var(0).sum())


def tfidf_cosines(posts):
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 5), sublinear_tf=True)
    return linear_kernel(vectorizer.fit_transform([f" {text} " for text in posts.texts]))


KERNELS = {
    "gaussian": (lambda: Gaussian(IMAGE, COUNT), lambda posts: rbf_kernel(scaled(posts.vectors[IMAGE]), gamma=0.5)),
    "bilinear": (
        lambda: Bilinear(TEXT, IMAGE),
        lambda posts: linear_kernel(scaled(posts.vectors[TEXT])) * linear_kernel(scaled(posts.vectors[IMAGE])),
    ),
    "ngrams": (CharacterNgrams, tfidf_cosines),
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_and_its_expansion(posts, name, monkeypatch):
    monkeypatch.setattr("newsfuse.layers.kernels.ROWS_AT_ONCE", 32)
    make, reference = KERNELS[name]
    kernel, coefficients = make(), torch.randn(COUNT)
    kernel.adapt(posts, torch.ones(COUNT))
    gram = kernel.gram(posts)
    np.testing.assert_allclose(gram, reference(posts), atol=0.03 if name == "ngrams" else 1e-4)  # Hashes collide.
    kernel.expand(posts, coefficients)
    np.testing.assert_allclose(kernel(posts), gram @ coefficients, atol=0.01)


def test_fewer_centres_keep_the_expansion_at_those_centres(posts):
    kernel, coefficients = Gaussian(TEXT, 40), torch.randn(COUNT)
    kernel.adapt(posts, torch.ones(COUNT))
    kernel.expand(posts, coefficients)
    errors = (kernel(posts) - kernel.gram(posts) @ coefficients).abs()
    assert len(kernel.centres) == 40 and errors[coefficients.abs().topk(40).indices].max() < 0.02


def test_each_fit_equals_kernel_ridge_on_the_posts_that_it_keeps():
    random = np.random.default_rng(0)
    gram = rbf_kernel(random.normal(size=(COUNT, 4))).astype(np.float32)
    labels, weights = random.integers(2, size=COUNT), random.uniform(0.1, 1, COUNT)
    left_out = np.arange(COUNT)[:, None] % 3 == np.arange(4)  # The last fit keeps all.
    found = kernel_ridge(gram.copy(), labels, weights, 0.3, left_out)
    for coefficients, kept in zip(found.T, ~left_out.T, strict=True):
        targets = labels[kept] - np.average(labels[kept], weights=weights[kept])
        reference = KernelRidge(alpha=0.3, kernel="precomputed").fit(gram[kept][:, kept], targets, weights[kept])
        np.testing.assert_allclose(coefficients[kept], reference.dual_coef_, atol=1e-4)
        assert not coefficients[~kept].any()


def test_stacking_is_logistic_regression_with_an_intercept_a_fold_and_no_negative_slope():
    random = np.random.default_rng(0)
    scores, folds, weights = random.normal(size=(400, 3)), np.arange(400) % 2, random.uniform(0.1, 1, 400)
    labels = scores @ [1, 0.5, -1] + 2 * folds + random.normal(size=400) > 1
    deviation = stacking.INTERCEPT_DEVIATION
    slopes = stacking.stack(scores, labels, weights, folds, np.tile([0, deviation], (3, 1)))
    reference = LogisticRegression(alpha=deviation**-2, fit_intercept=False, tol=1e-8)
    reference.fit(np.c_[scores[:, :2], np.eye(2)[folds]], labels, weights)
    np.testing.assert_allclose(slopes, [*reference.coef_[0, :2], 0], atol=1e-3)


def test_without_evidence_a_slope_is_its_prior_mean():
    posts = np.arange(10)
    assert stacking.stack(np.zeros((10, 1)), posts % 2, np.ones(10), posts % 3, np.array([[0.3, 1]])) == 0.3
