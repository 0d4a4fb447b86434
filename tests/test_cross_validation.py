"""Splits, and comparisons of densities and features."""

from itertools import combinations

import numpy as np
import pytest
from cases import DENSITIES, blobs, slow_posterior

import minrisk as mr
from minrisk.evaluation.cross_validation import auc_within_folds
from minrisk.inputs.sample import Sample
from minrisk.methods.base import Learner
from minrisk.methods.folds import splits
from minrisk.methods.registry import method_named

X, Y = blobs(3, n=90)


def split_masks(*arguments):
    return [split.test for split in splits(*arguments)]


def test_folds_are_stratified_and_hold_each_row_once():
    masks = np.array(list(split_masks(Sample.of(X, Y, None), 7, 1, 0)))
    assert (masks.sum(axis=0) == 1).all()
    assert np.ptp([np.bincount(Y[mask]) for mask in masks], axis=0).max() <= 1


@pytest.mark.parametrize("density", DENSITIES)
@pytest.mark.parametrize("share", [None, 0.3])
def test_errors_equal_the_textbook_on_each_split(density, share):
    result = mr.cross_validate(X, Y, density, folds=5, repeats=2, test_share=share, seed=4)
    errors = [
        np.mean(slow_posterior(X[~m], Y[~m], X[m], density).argmax(axis=1) != Y[m])
        for m in split_masks(Sample.of(X, Y, None), 5, 2, 4, share)
    ]
    assert result.errors == pytest.approx(errors)
    assert (result.error, result.error_sd) == pytest.approx(
        (np.mean(errors), np.std(errors, ddof=1))
    )


@pytest.mark.parametrize("priors", [None, "equal"])
def test_n_folds_are_leave_one_out_even_with_a_lone_row(priors):
    y = np.r_[3, Y[1:]]
    folds = mr.cross_validate(X, y, folds=90, priors=priors).held_out
    np.testing.assert_allclose(
        folds.posterior, mr.leave_one_out(X, y, priors=priors).posterior, atol=1e-9
    )


def test_mean_loss_nears_the_bayes_risk():
    model = mr.BayesModel({0: mr.Gaussian(0, var=1), 1: mr.Gaussian(2, var=2)}, {0: 0.7, 1: 0.3})
    loss = mr.Loss.binary(positive=1, negative=0, miss=4, false_alarm=1)
    result = mr.cross_validate(*model.sample(40_000, seed=1), "qda", loss=loss)
    assert result.mean_loss == pytest.approx(model.bayes_risk(loss).risk, abs=0.015)


def test_errors_under_given_priors():
    priors = {0: 0.8, 1: 0.1, 2: 0.1}
    result = mr.cross_validate(X, Y, priors=priors, folds=5)
    wrong = result.held_out.decide() != Y
    expected = sum(p * wrong[k == Y].mean() for k, p in priors.items())
    assert result.error == pytest.approx(wrong.mean())
    assert result.held_out.evaluate(priors=priors).error == pytest.approx(expected)
    ranking = mr.compare(X, Y, "qda", priors=priors, folds=5)
    assert ranking.best.evaluation.error == pytest.approx(expected)


def test_auc_within_folds_counts_weighted_and_tied_pairs():
    rows, y = blobs(5, n=1100, d=1)
    rows, w = np.rint(rows), np.random.default_rng(0).uniform(1, 3, len(y))
    sample, totals = Sample.of(rows, y, w), np.zeros((3, 2))
    for mask in split_masks(sample, 10, 1, 0):
        logs = mr.fit(rows[~mask], y[~mask], weights=w[~mask]).log_likelihood(rows)
        for total, (a, b) in zip(totals, combinations(range(3), 2), strict=True):
            i, j, odds = mask & (y == a), mask & (y == b), logs[:, a] - logs[:, b]
            won = (1 + np.sign(odds[i, None] - odds[j])) / 2
            total += w[i] @ won @ w[j], w[i].sum() * w[j].sum()
    expected = np.mean(totals[:, 0] / totals[:, 1])
    assert auc_within_folds(sample, Learner(method_named("qda"))) == pytest.approx(expected)


def test_compare_finds_the_feature_and_the_density():
    y = np.arange(400) % 2
    rows = np.random.default_rng(0).normal(size=(400, 2))
    rows[:, 1] *= 1 + 5 * y
    best = mr.compare(rows, y, ["lda", "qda"], features=[[0], ["x2"]]).best
    assert (best.density, best.features, best.method) == ("qda", ("x2",), "leave-one-out")


@pytest.mark.parametrize("options", [{"folds": 1}, {"test_share": 1}, {"repeats": 0}])
def test_bad_splits(options):
    with pytest.raises(mr.InputError, match=next(iter(options))):
        mr.cross_validate(X, Y, **options)
