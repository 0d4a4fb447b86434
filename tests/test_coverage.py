"""Intervals and caps keep their confidence, in seeded simulations with a known truth."""

import numpy as np
import pytest
from commands import run
from scipy import stats

import minrisk as mr

SHARE = 0.15


def draw(random, n, share, d=2, shape="shifted"):
    y = (random.random(n) < share).astype(int)
    X = random.normal(size=(n, d))
    if shape == "spread":
        return X * (1 + 1.5 * y[:, None]), y
    X[:, 0] += 2 * y
    return (np.exp(X) if shape == "skewed" else X), y


@pytest.mark.parametrize(
    ("n", "d", "shape", "widest"),
    [
        (60, 2, "shifted", 0.35),
        (1000, 4, "shifted", 0.12),
        (1000, 2, "spread", 0.12),
        (1000, 3, "skewed", 0.15),
    ],
)
def test_priors_of_a_fitted_model(n, d, shape, widest):
    random = np.random.default_rng(0)
    low, high = np.transpose(
        [
            mr.estimate_priors(
                mr.fit(*draw(random, n, 0.5, d, shape)), draw(random, 3000, SHARE, d, shape)[0]
            ).interval[1]
            for _ in range(100)
        ]
    )
    assert np.mean((low <= SHARE) & (high >= SHARE)) >= 0.93
    assert np.mean(high - low) < widest


@pytest.mark.parametrize("density", ["qda", "knn", "logistic", "boosted", "auto"])
def test_priors_from_a_saved_model(density, tmp_path):
    random = np.random.default_rng(1)
    model = mr.fit(*draw(random, 400, 0.5, shape="skewed"), density)
    model.save(tmp_path / "model.json")
    X, _ = draw(random, 2000, SHARE, shape="skewed")
    interval = mr.estimate_priors(mr.load(tmp_path / "model.json"), X).interval
    assert interval[1, 0] < SHARE < interval[1, 1] < 0.5
    np.testing.assert_allclose(interval, mr.estimate_priors(model, X).interval)


def test_rows_that_belie_the_model_are_named():
    random = np.random.default_rng(0)
    model = mr.fit(*draw(random, 5000, 0.5, shape="skewed"), "lda")
    with pytest.warns(mr.DataWarning, match="do not bear out"):
        mr.estimate_priors(model, draw(random, 5000, SHARE, shape="skewed")[0])


@pytest.mark.parametrize("rows", [10, 30])
def test_priors_from_a_small_confusion_table(rows):
    random, rates = np.random.default_rng(0), np.array([[0.8, 0.2], [0.1, 0.9]])
    low, high = np.transpose(
        [
            mr.priors_from_confusion(
                random.multinomial(rows, rates),
                random.multinomial(1000, [1 - SHARE, SHARE] @ rates),
            ).interval[1]
            for _ in range(150)
        ]
    )
    assert np.mean((low <= SHARE) & (high >= SHARE)) >= 0.93


@pytest.mark.parametrize("sizes", [(10, 10), (190, 10)])
@pytest.mark.parametrize(("gap", "spread"), [(0, 1), (2, 1), (3.5, 1), (4, 4)])
def test_auc(sizes, gap, spread):
    random, y = np.random.default_rng(0), np.repeat([0, 1], sizes)
    scores = random.normal(gap * y, np.where(y, spread, 1), (300, len(y)))
    low, high = np.transpose([mr.roc(y, row, positive=1).auc_interval() for row in scores])
    truth = stats.norm.cdf(gap / np.hypot(1, spread))
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93


@pytest.mark.parametrize(("n", "cap"), [(299, 0.01), (1000, 0.01), (100, 0.2)])
def test_a_cap_is_the_order_statistic_of_the_binomial_tail(n, cap):
    curve = mr.roc(np.arange(2 * n) % 2, np.arange(2 * n), positive=1)
    allowed = (stats.binom.cdf(np.arange(n), n, cap) <= 0.05).sum() - 1
    assert curve.capped(false_alarm_rate=cap).fpr * n == pytest.approx(allowed)
    assert (1 - curve.capped(miss_rate=cap).tpr) * n == pytest.approx(allowed)


def test_a_tuned_cap_holds_on_new_rows():
    random, rates = np.random.default_rng(0), []
    negatives, _ = draw(random, 20_000, 0, shape="skewed")
    for _ in range(150):
        rows = draw(random, 600, 0.3, shape="skewed")
        model = mr.tune_threshold(*rows, "qda", positive=1, false_alarm_rate=0.05).model
        rates.append(model.decide(negatives).mean())
    assert np.mean(np.array(rates) <= 0.05) >= 0.93
    assert np.mean(rates) > 0.025


@pytest.mark.parametrize("dependent", ["weights", "groups"])
def test_too_few_independent_rows_for_a_cap(dependent):
    X, y = draw(np.random.default_rng(0), 1000, 0.5)
    values = {"weights": np.where(np.arange(1000) < 50, 100, 1), "groups": np.arange(1000) // 10}
    with pytest.warns(mr.DataWarning, match="needs 299 independent rows"):
        tuned = mr.tune_threshold(
            X, y, "lda", positive=1, false_alarm_rate=0.01, **{dependent: values[dependent]}
        )
    assert tuned.point.fpr == 0


def test_the_held_out_risk_includes_the_choice_of_threshold(tmp_path):
    random, y, points = np.random.default_rng(0), np.arange(60) % 2, []
    for _ in range(30):
        table = np.c_[random.normal(size=60), y]
        np.savetxt(path := tmp_path / "noise.csv", table, "%g", ",", header="s,y", comments="")
        costs = ["--positive", "1", "--miss", "1", "--false-alarm", "1"]
        points.append(
            run("roc", str(path), "--scores", "s", "--label", "y", *costs, "--json").json["point"]
        )
    # Any rule errs on half of pure noise.
    assert np.mean([point["held_out_risk"] for point in points]) == pytest.approx(0.5, abs=0.04)
    assert np.mean([point["risk"] for point in points]) < 0.44


def test_auto_keeps_the_threshold_of_gaussian_classes():
    rows = draw(np.random.default_rng(0), 200, 0.4)
    default, named = (mr.tune_threshold(*rows, d, positive=1, miss_rate=0.1) for d in (None, "qda"))
    assert default.model.training.asked == "auto"
    assert default.point == named.point


def test_neyman_pearson_of_a_fitted_model():
    X, y = draw(np.random.default_rng(0), 200, 0.4, shape="skewed")
    cap = {"positive": 1, "false_alarm_rate": 0.01}
    with pytest.warns(mr.DataWarning, match="tune_threshold"):
        cut = mr.neyman_pearson(mr.fit(X, y), **cap).log_ratio
    ratios = [
        np.diff(mr.fit(np.delete(X, i, 0), np.delete(y, i)).log_likelihood(X[[i]])).item()
        for i in np.flatnonzero(y == 0)
    ]
    rule = mr.neyman_pearson(mr.leave_one_out(X, y), **cap)
    assert rule.held_out_false_alarm_rate == pytest.approx(np.mean(np.array(ratios) > cut))
    assert rule.held_out_false_alarm_rate > 2 * rule.false_alarm_rate
    with pytest.raises(mr.InputError, match="tune_threshold"):
        mr.neyman_pearson(mr.fit(X, y, "logistic"), **cap)
