"""Each fast path against a slow, obvious one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cases import DENSITIES, blobs, random_cov, slow_log_posterior, slow_moments, slow_posterior
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info

import minrisk as mr
from minrisk.inputs.labels import encode
from minrisk.inputs.sample import Sample
from minrisk.methods.statistics import ClassStatistics
from minrisk.numerics.logs import first_best
from minrisk.numerics.moments import class_moments

KINDS = ["full", "pooled", "diagonal"]
LAYOUTS = [np.asarray, np.asfortranarray, np.float32, lambda X: X.repeat(2, axis=1)[:, ::2]]
layouts = pytest.mark.parametrize("layout", LAYOUTS, ids=["rows", "columns", "float32", "strided"])
scorers = pytest.mark.parametrize("scorer", ["Linear", "Diagonal", "Whitened"])


def gaussian_model(scorer, d, offset=0):
    random = np.random.default_rng(d)
    means = random.normal(size=(3, d)) + offset
    covs = [random_cov(random, d) for _ in means]
    if scorer == "Linear":
        covs = covs[:1] * 3
    spreads = [{"var": c.diagonal()} if scorer == "Diagonal" else {"cov": c} for c in covs]
    densities = {k: mr.Gaussian(means[k], **spreads[k]) for k in range(3)}
    model = mr.BayesModel(densities, {0: 0.2, 1: 0.3, 2: 0.5})
    assert type(model.source._scorer).__name__ == scorer
    return model, means, np.array(covs) * (np.eye(d) if scorer == "Diagonal" else 1)


@scorers
@layouts
@pytest.mark.parametrize(("d", "offset"), [(2, 0), (9, 1e6), (70, 0), (131, 0)])
@pytest.mark.usefixtures("small_blocks")
def test_scorers(scorer, layout, d, offset):
    model, means, covs = gaussian_model(scorer, d, offset)
    X = layout(np.random.default_rng(0).normal(offset, size=(600, d)))
    expected = slow_log_posterior(means, covs, model.priors, X.astype(float))
    assert_allclose(model.log_posterior(X), expected, atol=1e-9)
    assert_allclose(model.posterior(X), np.exp(expected), atol=1e-9)
    assert_array_equal(model.decide(X), expected.argmax(axis=1))


@scorers
@pytest.mark.parametrize("d", [3, 11])
def test_missing_values_are_marginalised(scorer, d):
    model, means, covs = gaussian_model(scorer, d)
    random = np.random.default_rng(0)
    X = np.where(random.random((60, d)) < 0.4, np.nan, random.normal(size=(60, d)))
    X[0] = np.nan
    for x, found in zip(X, model.log_posterior(X), strict=True):
        seen, expected = ~np.isnan(x), np.log(model.priors)
        if seen.any():
            parts = means[:, seen], covs[:, seen][:, :, seen]
            [expected] = slow_log_posterior(*parts, model.priors, x[None, seen])
        assert_allclose(found, expected, atol=1e-10)


def assert_moments(moments, X, y, weights=None):
    counts, means, scatters = slow_moments(X, y, weights)
    shaped = [scatters, scatters.sum(axis=0)[None], scatters.diagonal(0, 1, 2)]
    assert_allclose(moments.count, counts)
    assert_allclose(moments.mean, means, rtol=1e-11)
    assert_allclose(moments.scatter, shaped[KINDS.index(moments.kind)], rtol=1e-9, atol=1e-8)


@layouts
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.usefixtures("small_blocks")
def test_class_moments(layout, kind, classes, weighted):
    X, y = blobs(n=9001, classes=classes)
    X = layout(X + 1000)
    weights = np.random.default_rng(0).integers(0, 5, len(y)) / 2 if weighted else None
    before = X.copy()
    assert_moments(class_moments(X, y, classes, kind, weights), X, y, weights)
    assert_array_equal(X, before)


@pytest.mark.parametrize("kind", KINDS)
def test_moments_of_long_blocks_sorted_by_class(kind):
    X, y = blobs(n=150_000)
    X, y = X[y.argsort()] + 50, np.sort(y)
    assert_moments(class_moments(X, y, 3, kind), X, y)


def test_moments_whose_first_rows_mislead():
    X, y = blobs(n=8000, classes=2)
    weights = np.ones(len(y))
    X[:4000] += 1e7
    weights[:4000] = 1e-18
    assert_moments(class_moments(X, y, 2, "full", weights), X, y, weights)


@pytest.mark.parametrize("kind", KINDS)
def test_batches_with_different_classes_merge(kind):
    X, y = blobs()
    X, y = X[y.argsort()[::-1]], np.sort(y)[::-1]
    a, b, c = (
        ClassStatistics.of(Sample.of(X[s], y[s]), kind) for s in np.split(np.arange(120), [1, 70])
    )
    assert_moments((a + b + c).moments, X, y)


@pytest.mark.parametrize("density", DENSITIES)
@pytest.mark.usefixtures("small_blocks")
def test_concurrent_callers_agree_and_leave_blas_as_it_was(density):
    X, y = blobs(n=6000)
    expected, before = slow_posterior(X, y, X, density), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: mr.fit(X, y, density).posterior(X), range(4)):
            assert_allclose(found, expected, atol=1e-10)
    assert threadpool_info() == before


@pytest.mark.parametrize("shape", [(1, 600), (2, 600), (5, 20), (5, 600), (255, 600), (300, 600)])
@pytest.mark.parametrize("relative", [False, True])
def test_first_best_gives_ties_to_the_first(shape, relative):
    scores = -np.random.default_rng(0).integers(0, shape[0] + 1, shape).astype(float)
    assert_array_equal(first_best(scores, relative=relative), scores.argmax(axis=0))


@pytest.mark.parametrize(
    "values",
    [
        np.array([0, 1, 2]),
        np.array([-128, 5, 127], dtype=np.int8),
        np.array([250, 260, 300]),
        np.array([2**64 - 1, 2**64 - 9], dtype=np.uint64),
        np.array([-7, 10**12, 3]),
        np.arange(300)[::-1],
        np.array([False, True]),
        np.array([0.5, 2.0, -1.0]),
        np.array(["男", "女", "ab", "a"]),
        np.array(["x", "b", "c"], dtype=object),
    ],
)
def test_label_encodings(values):
    y = np.random.default_rng(0).choice(values[1:], 70_000)
    y[1] = values[0]  # A class of one row, which a sample of the labels would miss.
    classes, codes = np.unique(y, return_inverse=True)
    labels = encode(y)
    assert list(labels.classes) == classes.tolist()
    assert_array_equal(labels.codes, codes)
