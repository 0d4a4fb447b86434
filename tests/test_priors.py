"""Estimated priors against optimisers, closed forms and simulation."""

import numpy as np
import pytest
from scipy import optimize, stats

import minrisk as mr

TABLE = np.array([[8, 1, 1], [3, 6, 1], [1, 1, 8]])
SHARES = np.array([0.6, 0.3, 0.1])


def line_model(*means):
    return mr.BayesModel({k: mr.Gaussian(m, var=1) for k, m in enumerate(means)})


def coverage(estimates):
    low, high = np.array([estimate.interval for estimate in estimates]).T
    return ((low.T <= SHARES) & (high.T >= SHARES)).mean(axis=0)


def test_the_maximum_on_the_edge_is_not_the_clipped_inverse():
    estimate = mr.priors_from_confusion(TABLE, [10, 50, 40])
    assert estimate.priors == pytest.approx([0, 0.59052, 0.40948], abs=1e-5)


def test_counts_are_matched_by_label():
    counts = dict(reversed(list(zip("abc", SHARES @ TABLE * 100, strict=True))))
    estimate = mr.priors_from_confusion(TABLE * 100, counts, classes=list("abc"))
    assert estimate.priors == pytest.approx(SHARES, abs=1e-9)


@pytest.mark.parametrize("gap", [0.3, 2, 100])
def test_em_reaches_the_maximum(gap):
    model = line_model(0, gap)
    X, _ = model.with_priors({0: 0.7, 1: 0.3}).sample(2000, seed=1)
    a, b = stats.norm.pdf(X[:, 0]), stats.norm.pdf(X[:, 0], gap)
    share = optimize.brentq(lambda p: np.sum((a - b) / (p * a + (1 - p) * b)), 1e-6, 1 - 1e-6)
    assert model.with_priors(mr.estimate_priors(model, X)).priors[0] == pytest.approx(share, 1e-8)


def test_an_absent_class_keeps_an_interval():
    X = np.random.default_rng(0).normal(size=100)
    estimate = mr.estimate_priors(line_model(0, 20), X)
    assert estimate.priors == pytest.approx([1, 0], abs=1e-9)
    # Seeing none in 100 rows allows a share of about 3%.
    assert 0.03 < estimate.interval[1, 1] < 0.25


@pytest.mark.parametrize(("gap", "n"), [(2, 400), (10, 30)])
def test_em_intervals_cover(gap, n):
    model = line_model(0, gap, 2 * gap)
    world = model.with_priors(dict(enumerate(SHARES)))
    estimates = [mr.estimate_priors(model, world.sample(n, seed=s)[0]) for s in range(400)]
    assert coverage(estimates) == pytest.approx(0.96, abs=0.035)


@pytest.mark.parametrize("rows", [None, 100])
def test_confusion_intervals_cover(rows):
    random, rates = np.random.default_rng(0), TABLE / 10
    estimates = [
        mr.priors_from_confusion(
            random.multinomial(rows, rates) if rows else rates,
            random.multinomial(1000, SHARES @ rates),
        )
        for _ in range(400)
    ]
    assert coverage(estimates) == pytest.approx(0.96, abs=0.03)


def test_classes_that_cannot_be_told_apart_are_named():
    model = line_model(0, 0, 9)
    with pytest.warns(mr.DataWarning, match="cannot be told apart"):
        estimate = mr.estimate_priors(model, model.sample(500, seed=1)[0])
    assert (np.ptp(estimate.interval, axis=1) > 0.5).tolist() == [True, True, False]
    with pytest.warns(mr.DataWarning, match="cannot be told apart"):
        mr.priors_from_confusion([[50, 50], [50, 50]], [30, 70])


def test_sensitivity():
    result = mr.prior_sensitivity(line_model(0, 2), positive=1)
    p = result.priors
    cut = 1 + np.log((1 - p) / p) / 2
    best = (1 - p) * stats.norm.sf(cut) + p * stats.norm.cdf(cut - 2)
    assert result.bayes_risk == pytest.approx(best, abs=1e-9)
    assert result.regret == pytest.approx(stats.norm.sf(1) - best, abs=1e-9)


@pytest.mark.parametrize("counts", [[1, 2], [0, 0, 0], [1, -1, 3], [1, np.nan, 3]])
def test_bad_counts(counts):
    with pytest.raises(mr.InputError, match="ounts"):
        mr.priors_from_confusion(TABLE, counts)
