import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.naive_bayes import GaussianNB

import minrisk as mr
from minrisk.monitoring.reasons import explain, strongest

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.DataWarning")


def rows(d=4, classes=2, n=240):
    random = np.random.default_rng(d)
    y = np.arange(n) % classes
    X = random.normal(size=(n, d)) @ (np.eye(d) + random.normal(0, 0.3, (d, d)))
    return X * (1 + y[:, None] / 3) + random.normal(size=(classes, d))[y] + 20, y


def table(classes=2):
    X, y = rows(3, classes)
    X[::7, 1] = np.nan
    town = np.array(["北京", "Oslo", "Rome", None])[(y + (np.arange(len(y)) % 5) // 2) % 4]
    return {"age": X[:, 0], "town": town, "income": X[:, 1], "debt": X[:, 2]}, y


def shapley(model, X, reference, positive):
    """The definition: a weighted sum over all sets of the other columns."""
    d, found = X.shape[1], np.zeros(X.shape)
    for mask in map(np.array, itertools.product([False, True], repeat=d)):
        value, size = model.log_odds(np.where(mask, X, reference), positive=positive), mask.sum()
        value = np.nan_to_num(value, posinf=1000, neginf=-1000)
        for j in range(d):
            found[:, j] += value / d / math.comb(d - 1, size - mask[j]) * (1 if mask[j] else -1)
    return found


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "options",
    [
        *(
            {"density": name}
            for name in ("qda", "lda", "naive", "t", "mixture", "parzen", "knn", "logistic")
        ),
        {"density": "boosted"},
        {"density": "auto"},
        {"density": "qda", "transform": "log"},
        {"density": "lda", "transform": "normal", "calibrate": True},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_contributions_are_shapley_values_with_text_and_gaps(options, classes):
    X, y = table(classes)
    model = mr.fit(X, y, **options)
    X = np.array([*X.values()], dtype=object).T[:30]
    found = explain(model, X, 1)
    reference = np.array([*found.reference.values()], dtype=object)
    finite = np.isfinite(found.contributions)
    assert finite.mean() > 0.8
    expected = shapley(model, X, reference, 1)
    assert_allclose(found.contributions[finite], expected[finite], atol=1e-9)
    total = found.base + found.contributions.sum(axis=1)
    assert_allclose(total, model.log_odds(X, positive=1), atol=1e-9)


@pytest.mark.parametrize(
    ("d", "make"),
    [
        (1, lambda X, y: mr.fit(X, y, "scores")),
        (9, lambda X, y: mr.fisher(X, y).model),
        (9, lambda X, y: mr.fit(X, y, GaussianNB())),
        (9, lambda X, y: mr.fit(X, y, "auto")),
        (200, lambda X, y: mr.fit(X, y, "naive")),
    ],
)
def test_the_parts_add_up_whatever_the_batch(d, make):
    X, y = rows(d)
    model = make(X, y)
    found = explain(model, X, 0)
    total = found.base + found.contributions.sum(axis=1)
    assert_allclose(total, model.log_odds(X, positive=0), atol=1e-9)
    assert_allclose(explain(model, X[5:6], 0).contributions, found.contributions[5:6], atol=1e-9)


def test_lda_gives_each_weight_times_the_distance_from_the_mean():
    X, y = rows(12)
    pooled = (np.cov(X[y == 0].T) + np.cov(X[y == 1].T)) / 2
    w = np.linalg.solve(pooled, X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0))
    found = explain(mr.fit(X, y, "lda", priors={0: 0.8, 1: 0.2}), X, 1)
    assert_allclose(found.contributions, w * (X - X.mean(axis=0)), atol=1e-9)
    assert_allclose(found.base, math.log(0.25))


def test_two_gaussians_are_exact_beyond_six_columns():
    X, y = rows(9)
    model = mr.fit(X, y, "qda")
    expected = shapley(model, X[:5], X.mean(axis=0), 1)
    assert_allclose(explain(model, X[:5], 1).contributions, expected, atol=1e-9)


def test_column_order_and_ignored_columns_change_nothing():
    X, y = rows(9, classes=3)
    named = dict(zip("abcdefghi", X.T, strict=True)) | {"same": np.ones(len(y))}
    new = named | {"same": np.arange(len(y))}
    forward = explain(mr.fit(named, y), new, 2).contributions
    backward = explain(mr.fit(dict(reversed(named.items())), y), new, 2).contributions
    assert_allclose(forward, backward[:, ::-1], atol=1e-9)
    assert_array_equal(forward[:, -1], 0)


def test_the_reference_of_a_skewed_column_is_its_median():
    X = {"income": np.exp(np.linspace(-8, 8, 101)), "town": ["a", "b", "b"] * 33 + ["c", "c"]}
    found = explain(mr.fit(X, np.arange(101) % 2, "logistic"), X, 1)
    assert found.reference == {"income": pytest.approx(1, rel=0.1), "town": "b"}


def test_infinite_log_odds_go_to_their_cause():
    X = {"x": [1.0, 2, 3, 4, 2, 3, 4, 6], "kind": list("ppppppqq")}
    model = mr.fit(X, list("aaaabbbb"), smoothing=0)
    found = explain(model, {"x": [3.5], "kind": ["q"]}, "a")
    assert found.contributions[0, 1] == -np.inf
    assert np.isfinite([found.base[0], found.contributions[0, 0]]).all()
    ruled_out = explain(mr.fit(X, list("aaaabbbb"), priors={"a": 0, "b": 1}), X, "a")
    assert_array_equal(ruled_out.base, -np.inf)
    assert_array_equal(ruled_out.contributions, 0)


def test_given_densities_are_explained_too():
    model = mr.BayesModel({"a": stats.uniform(0, 2), "b": stats.uniform(1, 4)})
    found = explain(model, [0.5, 1.5, 4], "a")
    assert_allclose(found.base + found.contributions[:, 0], [np.inf, math.log(2), -np.inf])


def test_the_strongest_reasons_are_in_the_users_terms():
    # Equal variances of 1 and means 2 apart: each unit from the middle is worth 2.
    X = {"income": [1199.0, 1200, 1201, 1201, 1202, 1203], "town": list("xxyxyy")}
    model = mr.fit(X, list("aaabbb"), "lda")
    new = {"income": [1200, 1201.25, 1200], "town": ["y", "y", "x"]}
    assert strongest(model, new, np.array([0, 1, 1])) == [
        ["income = 1200 (+2.0)", "town = y (+0.8)", ""],
        ["", "income = 1201.25 (+0.5)", ""],
        ["", "", ""],
    ]


def test_bad_rows_and_classes_are_refused():
    X, y = rows()
    model = mr.fit(X, y)
    assert explain(model, X[:0], 1).contributions.shape == (0, 4)
    with pytest.raises(mr.InputError, match="positive"):
        explain(model, X, "yes")
    X[3, 2] = np.inf
    with pytest.raises(mr.InputError, match="Row 4, column 'x3'"):
        explain(model, X, 1)
