"""Leave-one-out against refits, R's MASS and the lab."""

from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from cases import DENSITIES, blobs, slow_posterior, with_column
from scipy.stats import norm

import minrisk as mr
from minrisk import lab
from minrisk.methods.base import Learner


def mass_table(n=150):
    path = Path(__file__).parent / "data" / "r" / f"mass-iris-{n}.csv"
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return table[:, :4], table[:, 4].astype(int), {"lda": table[:, 5:8], "qda": table[:, 8:]}


def fitted(X, y, density, **options):
    if density == "fisher":
        return mr.fisher(X, y, **options).model
    return mr.fit(X, y, density, **options)


def assert_equals_refits(X, y, density, weights=None, **options):
    result = mr.leave_one_out(X, y, density, weights=weights, **options)
    expected = np.zeros((len(y), len(result.classes)))
    for i in range(len(y)):
        rest = np.arange(len(y)) != i
        kept = None if weights is None else weights[rest]
        fold = fitted(X[rest], y[rest], density, weights=kept, **options)
        expected[i, np.searchsorted(result.classes, fold.classes)] = fold.posterior(X[[i]])[0]
    np.testing.assert_allclose(result.posterior, expected, rtol=0, atol=1e-9)
    return result


def awkward_sets():
    X, y = blobs(1, n=36)
    first, noise = np.arange(36) == 0, np.random.default_rng(2).normal(size=(36, 20))
    yield "ordinary", X, y
    yield "one column", X[:, :1], y
    for size in (30, 1e3, 1e8):
        yield f"outlier {size:g}", X + size * np.outer(first, [1, 0, 0]), y
    yield "constant", with_column(X, 0.1), y
    yield "redundant", with_column(X, X.sum(axis=1)), y
    yield "redundant but for a row", with_column(X, X.sum(axis=1) + first), y
    yield "constant but for a row", with_column(X, first), y
    yield "constant in a class", with_column(X, noise[:, 0] * (y != 1)), y
    yield "leaked", with_column(X, y == 1), y
    yield "leaked but for a row", with_column(X, y + first), y
    yield "units", X * [1e-9, 1, 1e9], y
    yield "offset", X + np.array([1e4, 0, -1e3]), y
    yield "whole numbers", np.rint(X), y
    yield "far class", X + 1e4 * (y == 0)[:, None], y
    yield "wide", noise[:12], np.arange(12) % 2
    wide, kinds, odd = noise[:12], np.arange(12) % 3, first[:12]
    yield "wide, three classes", wide * np.logspace(-6, 6, 20) + kinds[:, None], kinds
    yield "wide with idle columns", np.c_[wide[:, 0], np.ones(12), wide, kinds == 1], kinds
    yield "wide, a copy but for a row", with_column(wide, 3 * odd - 2 * wide[:, 15]), kinds
    yield "wide, a sum but for a row", np.c_[wide[:, :3].sum(axis=1) + odd, wide], kinds
    yield "wide, constant but for a row", with_column(wide, odd), kinds
    yield (
        "wide, constant in a class but for a row",
        with_column(wide, odd + kinds * noise[12:24, 0]),
        kinds,
    )
    yield "wide, whole numbers", np.rint(wide), kinds
    yield "nearly wide", noise[:12, :10], np.arange(12) % 2
    for size in range(1, 6):
        yield f"class of {size}", X, np.where(np.arange(36) < size, 3, y)


AWKWARD = {name: data for name, *data in awkward_sets()}
OPTIONS = [
    *((density, {"ddof": ddof}) for density in [*DENSITIES, "fisher"] for ddof in (0, 1)),
    *((density, {"shrinkage": 0.2}) for density in DENSITIES),
    ("qda", {"pooling": 0.3}),
    ("naive", {"pooling": 0.3}),
    ("qda", {"pooling": 1.0, "shrinkage": 0.1}),
]


@pytest.mark.parametrize(("density", "options"), OPTIONS, ids=str)
@pytest.mark.parametrize("name", AWKWARD)
def test_equals_refits(name, density, options):
    assert_equals_refits(*AWKWARD[name], density, **options)


@pytest.mark.parametrize(("density", "options"), OPTIONS, ids=str)
@pytest.mark.parametrize("whole", [True, False])
def test_weights_and_priors(density, options, whole):
    X, y = AWKWARD["constant"]
    weights = np.random.default_rng(3).uniform(0.3, 4, len(y))
    given = {"priors": {2: 0.1, 0: 0.6, 1: 0.3}} if whole else {}
    assert_equals_refits(X, y, density, np.ceil(weights) if whole else weights, **options, **given)


@pytest.mark.parametrize("threshold", ["bayes", "midpoint", "weighted", "gaussian"])
@pytest.mark.parametrize("options", [{}, {"pca": 2}, {"pca": 0.8}, {"priors": {0: 0.8, 1: 0.2}}])
def test_fisher_thresholds(threshold, options):
    assert_equals_refits(*blobs(4, n=30, classes=2), "fisher", threshold=threshold, **options)


@pytest.mark.parametrize("density", DENSITIES)
def test_many_blocks_equal_the_textbook(density, small_blocks):
    X, y = blobs(5, n=300)
    rows = range(0, 300, 7)
    slow = [slow_posterior(np.delete(X, i, 0), np.delete(y, i), X[[i]], density)[0] for i in rows]
    np.testing.assert_allclose(mr.leave_one_out(X, y, density).posterior[rows], slow, atol=1e-9)


@pytest.mark.parametrize("density", DENSITIES)
def test_a_huge_offset_changes_nothing(density):
    X, y = blobs(6, n=60)
    X = np.rint(X * 64) / 64
    moved, plain = (mr.leave_one_out(X + shift, y, density).posterior for shift in (1.7e9, 0))
    # A mean near 1.7e9 is itself rounded to 2e-7.
    np.testing.assert_allclose(moved, plain, atol=1e-5)


@pytest.mark.parametrize("density", [*DENSITIES, "fisher"])
def test_ordinary_data_is_fitted_once(density, monkeypatch):
    fits, fit_statistics = [], Learner.fit_statistics
    monkeypatch.setattr(Learner, "fit_statistics", lambda *a: fits.append(1) or fit_statistics(*a))
    mr.leave_one_out(*blobs(7, n=2000), density)
    assert len(fits) == 1


@pytest.mark.parametrize("density", ["lda", "qda"])
@pytest.mark.parametrize("n", [150, 120])
def test_mass(density, n):
    X, y, expected = mass_table(n)
    result = mr.leave_one_out(X, y, density, priors={k: np.mean(y == k) for k in (1, 2, 3)})
    np.testing.assert_allclose(result.posterior, expected[density], atol=1e-9)


@pytest.mark.parametrize(
    ("density", "iris", "points"),
    [("lda", [71, 84, 134], [40]), ("qda", [69, 71, 84, 134], [40, 69])],
)
def test_known_wrong_rows(density, iris, points):
    for (X, y), rows in ((mass_table()[:2], iris), (lab.fisher_samples(), points)):
        result = mr.leave_one_out(X, y, density, priors="equal")
        assert (result.wrong + 1).tolist() == rows
        assert result.error == pytest.approx(len(rows) / len(y))
        assert result.training_error == np.mean(result.model.decide(X) != y)


@pytest.mark.parametrize("density", DENSITIES)
def test_a_slipped_decimal_point_is_influential(density):
    X, y, _ = mass_table()
    X[60, 2] *= 10
    assert assert_equals_refits(X, y, density).influential[0] == 60


@pytest.mark.parametrize("density", DENSITIES)
def test_auc_without_signal_is_a_half(density):
    sets, y = np.random.default_rng(8).normal(size=(200, 30, 3)), np.arange(30) % 2
    assert np.mean([mr.leave_one_out(X, y, density).auc for X in sets]) == pytest.approx(
        0.5, abs=0.03
    )


@pytest.mark.parametrize(("density", "options"), OPTIONS, ids=str)
def test_auc_equals_holding_out_every_pair(density, options):
    y = np.repeat([0, 1, 2], [6, 7, 6])
    X = with_column(np.random.default_rng(9).normal(size=(19, 2)) + y[:, None] / 2, 0.1)
    shares = []
    for a, b in combinations(range(3), 2):
        won = []
        for pair in map(list, product(np.flatnonzero(y == a), np.flatnonzero(y == b))):
            fold = fitted(np.delete(X, pair, 0), np.delete(y, pair), density, **options)
            logs = fold.log_posterior(X[pair])
            won.append(logs[0, a] - logs[0, b] > logs[1, a] - logs[1, b])
        shares.append(np.mean(won))
    assert mr.leave_one_out(X, y, density, **options).auc == pytest.approx(np.mean(shares))


def test_auc_of_large_data():
    model = mr.BayesModel({k: mr.Gaussian([k, 0], var=1) for k in (0, 1)})
    result = mr.leave_one_out(*model.sample(200_000, seed=1), "lda")
    assert result.auc == pytest.approx(0.760250, abs=0.004)  # Φ(1 / √2)


def test_auc_of_many_classes():
    y = np.repeat(np.arange(100), 40)
    X = np.random.default_rng(10).normal(size=(4000, 2)) + np.outer(y, [0.05, 0])
    expected = np.mean([norm.cdf(0.05 * (b - a) / 2**0.5) for a, b in combinations(range(100), 2)])
    assert mr.leave_one_out(X, y, "lda").auc == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"shrinkge": 0.1}, "shrinkage"), ({"weights": np.arange(120)}, "weight 0")],
)
def test_bad_options(options, message):
    with pytest.raises(mr.InputError, match=message):
        mr.leave_one_out(*blobs(), **options)


@pytest.mark.parametrize("density", ["qda", "lda", "naive", "parzen"])
@pytest.mark.parametrize("weighted", [False, True])
def test_smoothed_priors_are_estimated_again(density, weighted):
    X, y = blobs(1, n=30)
    weights = 1 + np.arange(30) % 3 if weighted else None
    options = {"bandwidth": 1} if density == "parzen" else {}
    assert_equals_refits(X, y, density, weights, prior_smoothing=2.5, **options)


def test_smoothed_priors_are_estimated_in_each_fold():
    X, y = blobs(1, n=30)
    folds = mr.cross_validate(X, y, "lda", folds=30, prior_smoothing=2.5).held_out
    refits = assert_equals_refits(X, y, "lda", prior_smoothing=2.5)
    np.testing.assert_allclose(folds.posterior, refits.posterior, atol=1e-9)


@pytest.mark.parametrize("copies", [[], [2, 4]], ids=str)
@pytest.mark.parametrize("options", [{}, {"shrinkage": 0.1}], ids=str)
@pytest.mark.parametrize("density", ["lda", "qda"])
def test_wide_data_is_fitted_once_and_equals_refits(density, options, copies, monkeypatch):
    X, y = np.random.default_rng(3).normal(size=(30, 90)), np.arange(30) % 2
    X[copies] = X[0]
    fits, fit_statistics = [], Learner.fit_statistics
    monkeypatch.setattr(Learner, "fit_statistics", lambda *a: fits.append(1) or fit_statistics(*a))
    result = mr.leave_one_out(X, y, density, **options)
    assert len(fits) == 1
    for i in (0, 17):
        fold = mr.fit(np.delete(X, i, axis=0), np.delete(y, i), density, **options)
        np.testing.assert_allclose(
            result.log_posterior[i], fold.log_posterior(X[[i]])[0], atol=1e-8
        )
        own = [model.log_likelihood(X[[i]])[0, y[i]] for model in (result.model, fold)]
        assert result.sway[i] == pytest.approx(own[0] - own[1])


def crowd(classes, n, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(n) % classes
    return random.normal(size=(classes, 3))[y] * 2 + random.normal(size=(n, 3)), y


def test_classes_with_one_row_to_spare_cost_no_refit(monkeypatch):
    X, y = crowd(20, 80)
    assert_equals_refits(X, y, "qda")
    fits, fit_statistics = [], Learner.fit_statistics
    monkeypatch.setattr(Learner, "fit_statistics", lambda *a: fits.append(1) or fit_statistics(*a))
    mr.leave_one_out(X, y, "qda")
    assert len(fits) == 1


def test_findings_in_pieces_equal_those_of_the_whole(monkeypatch):
    held = mr.leave_one_out(*crowd(20, 200), "qda")
    whole = held.findings().evaluation()
    monkeypatch.setattr("minrisk.evaluation.held_out._MOST_SCORES", 700)
    pieces = held.findings().evaluation()
    for name in ("confusion", "wrong_rows", "influential_rows", "training_errors"):
        np.testing.assert_array_equal(getattr(pieces, name), getattr(whole, name))
    np.testing.assert_allclose(pieces.calibration.predicted, whole.calibration.predicted)
