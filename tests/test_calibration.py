"""Reliability, the best fixed action, and what the commands say of both."""

import json

import numpy as np
import polars as pl
import pytest
from commands import run
from scipy import stats
from sklearn.metrics import brier_score_loss, log_loss

import minrisk as mr
from minrisk.decision.policy import Policy
from minrisk.decision.tally import Tally
from minrisk.evaluation.calibration import BinnedPosteriors
from minrisk.evaluation.evaluate import Evaluation

COSTS = ["--positive", "bad", "--miss", "10", "--false-alarm", "1"]


def forecasts(classes, n=3000):
    random = np.random.default_rng(classes)
    P = random.dirichlet(np.full(classes, 0.4), n)
    return (random.random((n, 1)) > P.cumsum(axis=1)).sum(axis=1), P


def binary(miss):
    return mr.Loss.binary(positive="bad", negative="good", miss=miss, false_alarm=1)


@pytest.mark.parametrize("classes", [2, 5])
def test_scores_equal_scikit_learns(classes):
    y, P = forecasts(classes)
    weights = 1 + np.arange(len(y)) % 3
    found = mr.calibration(y, P, range(classes), weights=weights)
    assert found.log_loss == pytest.approx(log_loss(y, P, sample_weight=weights))
    brier = brier_score_loss(y, P, sample_weight=weights, scale_by_half=False)
    assert found.brier == pytest.approx(brier)
    assert found.counts.sum() == weights.sum() * (1 if classes == 2 else classes)
    assert found.worst_bin is None


@pytest.mark.parametrize("classes", [2, 3])
def test_each_bin_is_counted_as_by_hand(classes):
    y, P = forecasts(classes)
    found = mr.calibration(y, P, range(classes), positive=1)
    for b, (low, high) in enumerate(found.bins):
        inside = (low <= P[:, 1]) & (P[:, 1] < high)
        test = stats.binomtest(int((y[inside] == 1).sum()), int(inside.sum()))
        assert found.predicted[b] == pytest.approx(P[inside, 1].mean())
        assert (found.counts[b], found.observed[b]) == pytest.approx((test.n, test.statistic))
        assert found.intervals[b] == pytest.approx(test.proportion_ci(method="wilson"), abs=1e-9)


def test_batches_add_up_to_the_whole():
    y, P = forecasts(3)
    first, rest = (BinnedPosteriors.of((0, 1, 2), P[s], y[s]) for s in (np.s_[:2], np.s_[2:]))
    added, whole = (first + rest).calibration(), mr.calibration(y, P, range(3))
    assert added.intervals == pytest.approx(whole.intervals)
    assert added.log_loss == pytest.approx(whole.log_loss)


def test_priors_undo_a_balanced_sample():
    model = mr.lab.cell_model()
    X, y = model.with_priors("equal").sample(20_000, seed=1)
    assert mr.evaluate(model, X, y).calibration.worst_bin is not None
    found = mr.evaluate(model, X, y, priors={"normal": 0.9, "abnormal": 0.1}).calibration
    low, high = found.intervals.T
    assert found.worst_bin is None
    assert ((low <= found.predicted) & (found.predicted <= high)).mean() > 0.8


def test_the_baseline_is_counted_as_by_hand():
    policy = Policy(("bad", "good"), np.array([0.5, 0.5]), binary(10))
    order = [policy.actions.index(action) for action in ("bad", "good")]
    tally = Tally(policy, np.array([[15, 5], [8, 72]])[:, order])
    fixed = Evaluation.of(tally, "test").baseline
    assert (fixed.action, fixed.cost, fixed.saving) == ("bad", 0.8, pytest.approx(0.8 - 0.58))
    fixed = Evaluation.of(tally, "test", {"bad": 0.01, "good": 0.99}).baseline
    assert (fixed.action, fixed.saving) == ("good", pytest.approx(0.1 - 0.025 - 0.099))


@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize(
    ("n", "prior", "found", "alarms", "miss"),
    [
        (100, 0.05, 0.97, 0.05, 100),
        (1000, 0.01, 0.9, 0.1, 100),
        (2000, 0.002, 0.5, 0.01, 500),
        (300, 0.5, 0.7, 0.3, 1),
        (200, 0.09, 0.6, 0.2, 10),
    ],
)
def test_the_savings_interval_covers(n, prior, found, alarms, miss, stated):
    priors = np.array([prior, 1 - prior])
    policy, random = Policy(("bad", "good"), priors, binary(miss)), np.random.default_rng(0)
    order = [policy.actions.index(action) for action in ("bad", "good")]
    rates = np.array([[found, 1 - found], [alarms, 1 - alarms]])[:, order]
    cost = prior * (1 - found) * miss + (1 - prior) * alarms
    saving, covered = min(prior * miss, 1 - prior) - cost, []
    for _ in range(500):
        sizes = np.rint(n * priors).astype(int) if stated else random.multinomial(n, priors)
        tally = Tally(policy, random.multinomial(sizes, rates))
        given = {"bad": prior, "good": 1 - prior} if stated else None
        low, high = Evaluation.of(tally, "test", given).baseline.saving_interval
        covered.append(low <= saving <= high)
    assert np.mean(covered) >= 0.93


def written(path, n=1500, shift=1.5, skewed=False, text=False, seed=0):
    random = np.random.default_rng(seed)
    bad = random.random(n) < 0.2
    X = random.normal(size=(n, 3)) + shift * bad[:, None]
    frame = pl.DataFrame(np.exp(2 * X) if skewed else X, ["u", "v", "w"])
    if text:
        frame = frame.with_columns(site=random.choice(["north", "south"], n))
    frame.with_columns(label=np.where(bad, "bad", "good")).write_csv(path)
    return str(path)


@pytest.mark.parametrize("text", [False, True])
def test_far_off_posteriors_are_told_by_fit_and_decide(tmp_path, text):
    rows, model = written(tmp_path / "a.csv", skewed=True, text=text), str(tmp_path / "m.json")
    for result in (run("fit", rows, "-o", model), run("decide", model, rows)):
        assert "far off" in result.err
        assert "--density auto" in result.err
    assert "far off" not in run("fit", rows, "--density", "auto").err


def test_gaps_do_not_hide_far_off_posteriors(tmp_path):
    frame = pl.read_csv(rows := written(tmp_path / "a.csv", skewed=True))
    frame.with_columns(u=pl.when(pl.int_range(pl.len()) % 9 > 0).then("u")).write_csv(rows)
    assert "far off" in run("fit", rows).err


def test_gaussian_classes_raise_no_alarm(tmp_path):
    for seed, n in enumerate([40, 100, 300, 1000, 8000] * 3):
        assert not mr.commands.fit(written(tmp_path / "a.csv", n, seed=seed)).notices


def test_fit_keeps_its_held_out_cost_for_decide(tmp_path):
    rows, model = written(tmp_path / "a.csv"), str(tmp_path / "m.json")
    options = [*COSTS, "--density", "qda"]
    line = run("fit", rows, *options, "-o", model).out.splitlines()[0]
    assert line.startswith("The rule costs")
    assert run("evaluate", rows, *options).out.splitlines()[0] == line
    kept = run("decide", model).out
    assert kept.startswith(line)
    assert "Bayes risk" not in kept
    for other in (["--priors", "equal"], [*COSTS[:3], "3", *COSTS[4:]]):
        changed = run("decide", model, *other).out
        assert "The rule costs" not in changed
        assert "not measured on rows" in changed


def test_noise_shows_no_saving(tmp_path):
    rows = written(tmp_path / "a.csv", 400, shift=0)
    assert run("fit", rows, *COSTS).out.startswith("No saving")
    assert run("evaluate", rows, *COSTS, "--density", "qda").out.startswith("No saving")
    for options in (["--density", "lda,qda"], ["--density", "lda", "--test-share", "0.3"]):
        assert "the best fixed action" in run("evaluate", rows, *COSTS, *options).out


def test_a_large_file_is_validated_on_a_weighted_sample(tmp_path):
    result = run("fit", written(tmp_path / "a.csv", 60_000), *COSTS, "--density", "lda", "--json")
    record = json.loads(result.out)["record"]
    gap, cut = 1.5 * np.sqrt(3), np.log(0.8 / 2)
    truth = 2 * stats.norm.cdf(cut / gap - gap / 2) + 0.8 * stats.norm.sf(cut / gap + gap / 2)
    assert "a sample of" in result.err
    assert record["rows"] < 21_000
    assert record["mean_loss"] == pytest.approx(truth, rel=0.08)


def test_means_beside_a_text_column_are_named(tmp_path):
    assert "Mean of v" in run("fit", written(tmp_path / "a.csv", text=True)).out


def test_the_figure_draws_the_table():
    y, P = forecasts(2)
    found = mr.calibration(y, P, range(2))
    ax = mr.plots.reliability(found, ax=mr.plots.blank())
    (dots,) = (line for line in ax.lines if line.get_gid() == "observed")
    assert dots.get_xydata() == pytest.approx(np.column_stack([found.predicted, found.observed]))
