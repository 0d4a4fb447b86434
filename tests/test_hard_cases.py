"""Small inputs on which a careless classifier is silently wrong."""

import warnings

import numpy as np
import pandas as pd
import pytest
from cases import A_LABELS, A_POSTERIOR, A_QUERIES, DENSITIES, A, slow_posterior, with_column
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer

import minrisk as mr

each_density = pytest.mark.parametrize("density", DENSITIES)


def assert_values_of_a(density, X, queries, y=A_LABELS):
    posterior = mr.fit(X, y, density, ddof=0).posterior(queries)
    assert_allclose(posterior[:, 1], A_POSTERIOR[density], atol=1e-6)
    assert_allclose(posterior.sum(axis=1), 1)


@pytest.mark.parametrize("asked", [0.1, 0.2])
def test_constant_column_with_an_inexact_mean(asked):
    model = mr.fit(
        with_column([0, 1, 2, 2, 3, 4, 5, 6, 7, 9], 0.1), [0] * 3 + [1] * 7, "lda", ddof=0
    )
    posterior = model.posterior(with_column([0, 3, 7], asked))
    assert_allclose(posterior[:, 1], [0.068812, 0.682874, 0.994848], atol=1e-6)


@each_density
@pytest.mark.parametrize("scale", [1, [1, 1e6], [1, 1e9], [1, 1e-9], 0.001])
def test_extreme_units(density, scale):
    assert_values_of_a(density, A * scale, A_QUERIES * scale)


@each_density
def test_timestamp_sized_offset(density):
    shift = np.array([1.7e9, 0])
    assert_values_of_a(density, A + shift, A_QUERIES + shift)


@each_density
def test_float32_is_summed_in_float64(density):
    y = np.repeat([0, 1], 400_000)
    X = np.random.default_rng(0).normal(1000 + 2 * y[:, None], size=(len(y), 2)).astype(np.float32)
    expected = slow_posterior(X, y, X[::8000].astype(float), density)
    assert_allclose(mr.fit(X, y, density).posterior(X[::8000]), expected, atol=1e-9)


@each_density
def test_huge_value_in_an_all_zero_column(density):
    assert_values_of_a(density, with_column(A, 0), with_column(A_QUERIES, 1e6))


@each_density
@pytest.mark.parametrize(("first", "name"), [(0, "x3"), (2, "x")])
def test_leaked_label_decides_and_is_named(density, first, name):
    with pytest.warns(mr.DataWarning, match=f"'{name}'.*leaked label"):
        model = mr.fit(with_column(A, A_LABELS)[:, first:], A_LABELS, density)
    assert model.decide(with_column(A_QUERIES, [1, 0])[:, first:]).tolist() == [1, 0]


def three_classes(priors):
    means = {"a": [0, 0], "b": [4, 0], "c": [2, 12]}
    return mr.BayesModel({k: mr.Gaussian(mean, var=1) for k, mean in means.items()}, priors)


def test_tiny_prior_is_not_floored():
    model = three_classes({"a": 0.5, "b": 0.5 - 1e-10, "c": 1e-10})
    assert model.posterior([2, 12])[0, 2] == 1.0
    assert_allclose(model.log_odds([2, 12], positive="c"), 74 + np.log(1e-10))


def test_zero_prior_gives_zero_quietly():
    with warnings.catch_warnings(action="error"):
        model = three_classes({"a": 0.5, "b": 0.5, "c": 0})
        assert model.posterior([2, 12])[0, 2] == 0
        assert model.log_posterior([2, 12])[0, 2] == -np.inf


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"a": 0.5, "b": 0.5, "c": np.nan}, "prior of 'c'"),
        ({"a": 0.6, "b": 0.5, "c": -0.1}, "prior of 'c'"),
        ({"a": 0.5, "b": 0.5}, "leaves out 'c'"),
        ({"a": 0.5, "b": 0.3, "c": 0.1}, "sum to 0.9"),
        ([0.2, 0.3, 0.5], "name each class"),
    ],
)
def test_bad_priors_are_refused(priors, message):
    with pytest.raises(mr.InputError, match=message):
        three_classes(priors)


def test_far_queries_stay_finite_or_are_refused():
    model = mr.fit(A, A_LABELS, "lda", ddof=0)
    assert_allclose(model.log_posterior([30, 2])[0, 0], -45.9213, atol=1e-4)
    assert model.posterior([1e200, 2]).tolist() == [[0, 1]]
    assert (np.diff(model.log_odds(with_column([30, 40, 4000], 2), positive=1)) > 0).all()
    for density in ("qda", "naive"):
        with pytest.raises(mr.InputError, match=r"Row 1 .*overflows"):
            mr.fit(A, A_LABELS, density).posterior([1e200, 2])


@each_density
@pytest.mark.parametrize("names", [["height", "weight"], [0, 1], [7, 3]])
def test_frame_columns_are_matched_by_name(density, names):
    X, queries = pd.DataFrame(A, columns=names), pd.DataFrame(A_QUERIES, columns=names)
    assert_values_of_a(density, X, queries[names[::-1]])
    with pytest.raises(mr.InputError, match=f"needs column '{names[1]}'"):
        mr.fit(X, A_LABELS, density).posterior(queries[names[:1]])


def test_priors_leave_the_pooled_covariance_alone():
    model = mr.fit(A, A_LABELS, "lda", priors={0: 0.1, 1: 0.9}, ddof=0)
    assert_allclose(model.posterior(A_QUERIES)[:, 1], [0.234191, 0.99231], atol=1e-6)


@each_density
def test_column_that_sums_the_others(density):
    assert_values_of_a(density, with_column(A, A.sum(1)), with_column(A_QUERIES, A_QUERIES.sum(1)))


def test_ill_conditioned_data_is_fitted_exactly():
    X, y = load_breast_cancer(return_X_y=True)
    model = mr.fit(X, y)
    assert not model.notices
    assert_allclose(model.densities[1].cov, np.cov(X[y == 1].T), rtol=1e-9)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    assert_allclose(model.posterior(X), slow_posterior(Z, y, Z, "qda"), atol=1e-8)


@pytest.mark.parametrize("density", ["qda", "lda"])
def test_fewer_rows_than_columns(density):
    X, queries = np.random.default_rng(1).normal(size=(2, 4, 5))
    y, units = [0, 0, 1, 1], np.array([1e-6, 1, 1e3, 1e9, 7])
    with pytest.warns(mr.DataWarning, match="shrunk"):
        model = mr.fit(X, y, density)
    assert model.decide(X).tolist() == y
    scaled = mr.fit(X * units, y, density).log_posterior(queries * units)
    assert_allclose(scaled, model.log_posterior(queries), rtol=1e-8)


def test_class_of_one_row():
    X, y = np.vstack([A, [10, 10]]), [*A_LABELS, 2]
    assert_allclose(mr.fit(X, y, "lda", ddof=0).posterior([10, 10])[0, 2], 0.99967, atol=1e-5)
    pooled = (np.cov(A[:4].T) + np.cov(A[4:].T)) / 2
    for density, expected in [("qda", pooled), ("naive", pooled * np.eye(2))]:
        with pytest.warns(mr.DataWarning, match="Class 2 has one row"):
            assert_allclose(mr.fit(X, y, density).densities[2].cov, expected)


def test_single_label_is_refused():
    with pytest.raises(mr.InputError, match="only one class"):
        mr.fit(A, ["a"] * 8)


def test_costs_follow_labels_whatever_their_order():
    model = mr.fit(A, ["well"] * 4 + ["ill"] * 4, "lda", ddof=0)
    loss = mr.Loss.binary(positive="ill", negative="well", miss=20, false_alarm=1)
    assert (model.classes, loss.actions) == (("ill", "well"), ("well", "ill"))
    assert_allclose(model.posterior([2.5, 2])[0, 0], 0.15937, atol=1e-5)
    assert_allclose(model.risk([2.5, 2], loss)[0], [3.1874, 0.84063], rtol=2e-5)
    assert model.decide([2.5, 2], loss).tolist() == ["ill"]


@pytest.mark.parametrize("density", ["qda", "naive"])
def test_tight_classes_far_from_a_wide_one(density):
    X = np.vstack([A * 1e-4 + 1e3, [[1, 1], [1, -1], [-1, 1], [-1, -1]]])
    assert_values_of_a(density, X, A_QUERIES * 1e-4 + 1e3, [*A_LABELS, 2, 2, 2, 2])


@pytest.mark.parametrize("repeats", [[2] + [1] * 11, [10] * 12])
@pytest.mark.parametrize("as_weights", [False, True])
def test_repeated_rows_make_no_column_of_wide_data_redundant(repeats, as_weights):
    X, y = np.random.default_rng(0).normal(size=(12, 30)), np.arange(12) % 2
    rows, labels = X.repeat(repeats, axis=0), y.repeat(repeats)
    model = mr.fit(X, y, "naive", weights=repeats) if as_weights else mr.fit(rows, labels, "naive")
    own = rows[labels == 0]
    terms = (X - own.mean(axis=0)) ** 2 / (var := own.var(axis=0, ddof=1)) + np.log(2 * np.pi * var)
    np.testing.assert_allclose(model.log_likelihood(X)[:, 0], -terms.sum(axis=1) / 2)
