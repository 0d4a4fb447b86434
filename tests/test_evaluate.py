"""Error rates, mean loss and their intervals."""

import numpy as np
import pytest
from scipy import stats

import minrisk as mr

MODEL = mr.BayesModel({"well": mr.Gaussian(0, var=1), "ill": mr.Gaussian(2, var=1)})
LOSS = mr.Loss.binary(positive="ill", negative="well", miss=5, false_alarm=1)
X = np.repeat([-3.0, 5, -3, 5], [70, 10, 4, 16])
Y = np.repeat(["well", "ill"], [80, 20])


def test_counts_and_wilson_intervals():
    result = mr.evaluate(MODEL, X, Y, LOSS)
    assert result.confusion.tolist() == [[70, 10], [4, 16]]
    assert result.mean_loss == pytest.approx(0.3)
    for name, hits, n in ("error", 14, 100), ("miss_rate", 4, 20), ("false_alarm_rate", 10, 80):
        assert getattr(result, name) == pytest.approx(hits / n)
        wilson = stats.binomtest(hits, n).proportion_ci(method="wilson")
        assert getattr(result, f"{name}_interval") == pytest.approx(tuple(wilson))


def test_given_priors_weight_the_classes():
    result = mr.evaluate(MODEL, X, Y, LOSS, priors={"ill": 0.6, "well": 0.4})
    assert (result.error, result.mean_loss) == pytest.approx((0.05 + 0.12, 0.05 + 0.6))


def test_weights_count_as_rows():
    labels = ["well", "well", "ill", "ill"]
    result = mr.evaluate(MODEL, [-3, 5, -3, 5], labels, LOSS, weights=[70, 10, 4, 16])
    assert result.mean_loss_interval == mr.evaluate(MODEL, X, Y, LOSS).mean_loss_interval


def test_a_rejection_costs_but_is_no_error():
    loss = mr.Loss.zero_one(MODEL.classes).with_reject(0.2)
    result = mr.evaluate(MODEL, [-3, 1, 1, 5], ["well", "well", "ill", "well"], loss)
    assert (result.error, result.mean_loss) == pytest.approx((0.25, 0.35))


@pytest.mark.parametrize("priors", [None, {"well": 0.8, "ill": 0.2}])
@pytest.mark.parametrize("n", [60, 600])
def test_intervals_cover(priors, n):
    cut, ill = 1 - np.log(5) / 2, priors["ill"] if priors else 0.5
    alarms, misses = (1 - ill) * stats.norm.sf(cut), ill * stats.norm.cdf(cut - 2)
    runs = [mr.evaluate(MODEL, *MODEL.sample(n, seed=s), LOSS, priors=priors) for s in range(500)]
    for name, truth in ("error", alarms + misses), ("mean_loss", alarms + 5 * misses):
        low, high = np.transpose([getattr(run, f"{name}_interval") for run in runs])
        assert 0.92 <= np.mean((low <= truth) & (truth <= high)) <= 0.995


def test_labels_that_do_not_fit():
    with pytest.raises(mr.InputError, match="sick"):
        mr.evaluate(MODEL, [0, 1], ["well", "sick"])
    with pytest.raises(mr.InputError, match="ill"):
        mr.evaluate(MODEL, [0, 1], ["well", "well"], priors="equal")
