"""Costs that differ by row, and limited capacity."""

from itertools import product

import numpy as np
import pandas as pd
import problems
import pytest
from commands import run
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from sklearn.metrics import roc_auc_score

import minrisk as mr
from minrisk.decision.capacity import Allocation
from minrisk.estimators import BayesClassifier

GIVEN = mr.BayesModel(
    {"good": mr.Gaussian(0, var=1), "bad": mr.Gaussian(1.5, var=1)},
    {"good": 0.9, "bad": 0.1},
    features=["score"],
)
OPTIONS = ("--positive", "bad", "--miss", "amount", "--false-alarm", "2")


def loss(miss="amount"):
    return mr.Loss.binary(positive="bad", negative="good", miss=miss, false_alarm=2)


def loans(seed=0, n=400):
    x, y = GIVEN.sample(n, seed=seed)
    amount = np.random.default_rng(seed + 10**6).lognormal(2.5, 1, n).round(2)
    return pd.DataFrame({"amount": amount, "score": x[:, 0].round(4)}), y


def by_hand(p, X):
    return np.where(p * X["amount"] > 2 * (1 - p), "bad", "good")


def spent(decided, X, y):
    return np.where(decided == y, 0, np.where(y == "bad", X["amount"], 2))


def test_a_column_and_an_array_decide_as_by_hand():
    X, _ = loans()
    P = GIVEN.posterior(X)
    expected, array = by_hand(P[:, 1], X), loss(X["amount"])
    assert_array_equal(GIVEN.decide(X, loss()), expected)
    assert_array_equal(GIVEN.decide(X["score"].to_numpy(), array), expected)
    assert_array_equal(array.decide(P, GIVEN.classes), expected)
    assert_allclose(GIVEN.risk(X, loss()), np.c_[P[:, 1] * X["amount"], 2 * P[:, 0]])


@pytest.mark.parametrize("priors", [None, {"good": 0.7, "bad": 0.3}])
def test_tallies_and_baselines_follow(priors):
    X, y = loans()
    found = mr.evaluate(GIVEN, X, y, loss(), priors=priors)
    w = [priors[c] / np.mean(y == c) for c in y] if priors else None
    cost, *fixed = (
        np.average(spent(decided, X, y), weights=w)
        for decided in (GIVEN.decide(X, loss()), "good", "bad")
    )
    assert (found.mean_loss, found.baseline.cost) == pytest.approx((cost, min(fixed)))
    assert found.baseline.saving == pytest.approx(min(fixed) - cost)


@pytest.mark.parametrize("n", [60, 600])
def test_the_intervals_cover(n):
    truth, hits = mr.evaluate(GIVEN, *loans(999, 400_000), loss()), []
    for seed in range(200):
        found = mr.evaluate(GIVEN, *loans(seed, n), loss())
        (a, b), (c, d) = found.mean_loss_interval, found.baseline.saving_interval
        hits.append([a <= truth.mean_loss <= b, c <= truth.baseline.saving <= d])
    assert np.mean(hits, axis=0).min() >= 0.93


def test_a_cost_column_is_no_feature_and_stays_in_the_model(tmp_path):
    X, y = loans()
    model = mr.fit(X, y, loss=loss())
    model.save(tmp_path / "model.json")
    assert model.features == ("score",)
    expected = by_hand(model.posterior(X)[:, 0], X)
    assert_array_equal(mr.load(tmp_path / "model.json").decide(X), expected)
    assert_array_equal(BayesClassifier(loss=loss()).fit(X, y).predict(X), expected)


def test_arrays_follow_their_rows_into_folds_but_not_into_the_model():
    X, y = loans()
    found = mr.cross_validate(X[["score"]], y, "qda", loss=loss(X["amount"]))
    decided = by_hand(found.held_out.posterior[:, 0], X)
    assert found.mean_loss == pytest.approx(spent(decided, X, y).mean())
    with pytest.raises(mr.InputError, match="says nothing of these rows"):
        mr.fit(X[["score"]], y, "qda", loss=loss(X["amount"])).decide(X)


@pytest.mark.parametrize(
    ("miss", "cause"),
    [("amont", "lack"), ([1, 2], "2 costs for 3"), ([1, np.inf, 2], "row 2"), ([1, -1, 2], "-1")],
)
def test_slips_are_named(miss, cause):
    with pytest.raises(mr.InputError, match=cause):
        GIVEN.decide(loans(n=3)[0], loss(miss))


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["train.csv", "test.csv"]):
        X, y = loans(seed)
        X.assign(label=y).to_csv(name, index=False)
    assert run("fit", "train.csv", *OPTIONS, "--density", "qda", "-o", "m.json").status == 0


@pytest.mark.usefixtures("files")
def test_the_commands_agree_with_the_library():
    model, (X, y) = mr.fit(*loans(), "qda", loss=loss()), loans(1)
    held = mr.leave_one_out(*loans(), loss=loss()).evaluate().mean_loss
    assert mr.load("m.json").training.record.mean_loss == pytest.approx(held)
    with problems.streaming():
        decided = [row["decision"] for row in run("decide", "m.json", "test.csv").rows]
        limited = run("decide", "m.json", "test.csv", "--capacity", "bad=5%").rows
        tested = run("evaluate", "m.json", "test.csv", "--json").json
    assert_array_equal(decided, model.decide(X))
    assert_array_equal([row["decision"] for row in limited], model.decide(X, capacity={"bad": 20}))
    assert tested["mean_loss"] == pytest.approx(spent(model.decide(X), X, y).mean())


@pytest.mark.usefixtures("files")
def test_a_missing_cost_is_named_with_its_line():
    pd.DataFrame({"score": [0.5, 1.5], "amount": [3, None]}).to_csv("new.csv", index=False)
    result = run("decide", "m.json", "new.csv")
    assert (result.status, "line 3: the cost 'amount' is missing" in result.err) == (2, True)


def least_total(risks, limits):
    """The whole linear program, with nothing cut away."""
    n, A = risks.shape
    used, each = np.tile(np.eye(A), n)[[*limits]], np.kron(np.eye(n), np.ones(A))
    return linprog(risks.ravel(), used, [*limits.values()], each, np.ones(n)).fun


@pytest.mark.parametrize(("seed", "limited"), list(product(range(8), [1, 2, 3, 4])))
def test_capacity_equals_the_linear_program(seed, limited):
    random = np.random.default_rng(seed)
    risks = (random.exponential(size=(40, 4)) * [1, 1, 2, 3]).round(seed % 3)
    limits = dict(enumerate(random.integers(10 * (limited == 4), 14, limited).tolist()))
    found = Allocation.of(range(4), risks, limits)
    assert all((found.decisions == a).sum() <= size for a, size in limits.items())
    assert found.risk == pytest.approx(least_total(risks, limits))
    more = least_total(risks, limits | {0: limits[0] + 1})
    assert found.next_place[0] == pytest.approx(found.risk - more, abs=1e-9)


def test_room_to_spare_changes_nothing_and_the_curve_falls_to_it():
    X, _ = loans()
    assert_array_equal(GIVEN.decide(X, loss(), capacity={"bad": 400}), GIVEN.decide(X, loss()))
    ax = mr.plots.capacity(GIVEN.allocate(X, loss(), capacity={"bad": 0.05}), ax=mr.plots.blank())
    curve, risks = ax.lines[0].get_ydata(), GIVEN.risk(X, loss())
    assert (curve[0], curve[-1]) == pytest.approx((risks[:, 0].sum(), risks.min(axis=1).sum()))


@pytest.mark.parametrize(
    "capacity", [{"scrap": 1}, {"bad": -1}, {"bad": 1.5}, {"bad": 1, "good": 1}, 5]
)
def test_an_impossible_capacity_is_refused(capacity):
    with pytest.raises(mr.InputError, match="capacity"):
        GIVEN.decide([0, 1, 2], capacity=capacity)


@pytest.mark.usefixtures("files")
def test_a_roc_curve_needs_no_costs():
    X, y = loans(1)
    found = run("roc", "m.json", "test.csv", "--positive", "bad", "--json").json
    assert found["auc"] == pytest.approx(
        roc_auc_score(y == "bad", mr.load("m.json").posterior(X)[:, 0])
    )
