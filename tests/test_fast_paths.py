"""Each fast path against a slow, obvious one."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import DENSITIES, blobs, random_cov, slow_log_posterior, slow_moments, slow_posterior
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info

import minrisk as mr
from minrisk.inputs.labels import encode
from minrisk.inputs.sample import Sample
from minrisk.methods.folds import splits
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


@pytest.mark.parametrize("scorer", ["Linear", "Whitened"])
@pytest.mark.parametrize("share", [0.05, 0.45])
def test_few_and_many_gaps_match_the_marginal_density(scorer, share):
    model, means, covs = gaussian_model(scorer, 30, offset=1e4)
    random = np.random.default_rng(1)
    X = np.where(random.random((80, 30)) < share, np.nan, random.normal(1e4, size=(80, 30)))
    for x, found in zip(X, model.log_posterior(X), strict=True):
        seen = ~np.isnan(x)
        parts = means[:, seen], covs[:, seen][:, :, seen]
        assert_allclose(
            found, slow_log_posterior(*parts, model.priors, x[None, seen])[0], atol=1e-8
        )


@scorers
def test_long_blocks_of_wide_rows(scorer):
    model, means, covs = gaussian_model(scorer, 70)
    X = np.random.default_rng(0).normal(size=(4_000, 70))
    expected = slow_log_posterior(means, covs, model.priors, X)
    assert_allclose(model.log_posterior(X), expected, atol=1e-9)


@scorers
@pytest.mark.parametrize("d", [5, 70])
def test_one_row_is_scored_as_it_is_among_others(scorer, d):
    model, means, covs = gaussian_model(scorer, d)
    X = np.random.default_rng(0).normal(size=(20, d)) * np.geomspace(0.1, 100, 20)[:, None]
    expected = np.exp(slow_log_posterior(means, covs, model.priors, X))
    assert_allclose([model.posterior(x)[0] for x in X], expected, rtol=1e-8, atol=1e-300)


@pytest.mark.parametrize("d", [2, 9])
@pytest.mark.parametrize("apart", [0, 300, 1e4])
def test_neighbours_match_a_full_sort_where_single_precision_cannot_rank_them(d, apart):
    random = np.random.default_rng(d)
    X = random.normal(size=(900, d)) + apart * random.integers(2, size=(900, 1))
    y = random.integers(3, size=700)
    model = mr.fit(X[:700], y, "knn", neighbours=7, scale=1)
    nearest = np.square(X[700:, None] - X[:700]).sum(axis=2).argsort(axis=1)[:, :7]
    assert_allclose(model.posterior(X[700:]), np.eye(3)[y[nearest]].mean(axis=1), atol=1e-12)


@pytest.mark.parametrize("density", ["lda", "qda", "naive", "fisher", "predictive"])
@pytest.mark.parametrize("weighted", [False, True])
def test_folds_from_merged_moments_equal_refits(density, weighted):
    random = np.random.default_rng(0)
    y = np.r_[random.integers(3, size=399), 3]  # One fold loses a class.
    X = np.column_stack([random.normal(y[:, None], size=(400, 3)) + 1e5, np.full(400, 0.1)])
    weights = random.integers(1, 4, size=400) if weighted else np.ones(400)
    found = mr.cross_validate(X, y, density, folds=4, weights=weights).held_out.posterior
    fit = mr.fisher if density == "fisher" else partial(mr.fit, density=density)
    for train, test in splits(Sample.of(X, y), 4):
        refit = fit(X[train], y[train], weights=weights[train])
        expected = getattr(refit, "model", refit).posterior(X[test])
        assert_allclose(found[test, : expected.shape[1]], expected, atol=1e-8)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("typed", [False, True])
def test_text_columns_of_every_frame_match_counting_by_hand(table, typed):
    cells, y = ["b", None, "a", "b", "c", "a", None, "b"], list("ppppqqqq")
    X = table({"kind": cells})
    if typed and table is not dict:
        X = nw.from_native(X).with_columns(nw.col("kind").cast(nw.Categorical)).to_native()
    # Laplace's counts of a, b and c are 2, 3, 1 in class p, and 2, 2, 2 in class q.
    expected = {"a": 2 / 4, "b": 3 / 5, "c": 1 / 3, None: 1 / 2}
    assert_allclose(mr.fit(X, y, "naive").posterior(X)[:, 0], [expected[cell] for cell in cells])
