"""ROC curves and operating points against scikit-learn, R's pROC and brute force."""

from pathlib import Path

import numpy as np
import pytest
from cases import blobs
from scipy.spatial import ConvexHull
from sklearn import metrics

import minrisk as mr
from minrisk.evaluation import cuts

R_OUTPUT = Path(__file__).parent / "data" / "r"


@pytest.fixture(params=range(24))
def scored(request):
    """Labels, scores with ties and infinities, weights, the curve, and every cut by brute force."""
    seed = request.param
    random = np.random.default_rng(seed)
    y = np.r_[0, 1, random.integers(2, size=3 * seed)]
    scores = np.round(random.normal(size=len(y)) + y, seed % 4)
    if seed % 2:
        scores[random.integers(len(y), size=4)] = np.inf, np.inf, -np.inf, -np.inf
    weights = [None, random.integers(1, 4, len(y)), random.uniform(0.1, 2, len(y))][seed % 3]
    w = np.ones(len(y)) if weights is None else weights
    above = np.vstack([0 * y, scores >= np.unique(scores)[::-1, None]])
    fpr, tpr = (above @ (w * (y == k)) / w[y == k].sum() for k in (0, 1))
    return y, scores, w, mr.roc(y, scores, positive=1, weights=weights), fpr, tpr


def test_curve_and_auc(scored):
    y, scores, w, curve, fpr, tpr = scored
    np.testing.assert_allclose([curve.fpr, curve.tpr], [fpr, tpr], atol=1e-14)
    assert curve.auc == pytest.approx(metrics.roc_auc_score(y, scores.clip(-9, 9), sample_weight=w))


def test_hull(scored):
    *_, curve, fpr, tpr = scored
    corners = ConvexHull(np.c_[np.r_[fpr, 2], np.r_[tpr, -1]]).vertices
    upper = {i for i in corners if i < len(fpr) and tpr[i] > fpr[i] + 1e-12}
    assert curve.hull.tolist() == sorted({0, len(fpr) - 1, *upper})


@pytest.mark.parametrize(("miss", "prior"), [(0.1, None), (1, None), (20, 0.05), (1e4, 0.5)])
def test_best_and_back(scored, miss, prior):
    y, scores, w, curve, fpr, tpr = scored
    share = prior or np.average(y, weights=w)

    def risks(ratio, fpr, tpr):
        return share * ratio * (1 - tpr) + (1 - share) * fpr

    point = curve.best(miss=miss, false_alarm=1, prior=prior)
    assert point.risk == pytest.approx(risks(miss, fpr, tpr).min())
    if np.isfinite(point.threshold):
        rates = [np.average(scores > point.threshold, weights=w * (y == k)) for k in (0, 1)]
        assert rates == pytest.approx([point.fpr, point.tpr])
    low, high = point.cost_ratio_range
    assert low * (1 - 1e-12) <= miss <= high * (1 + 1e-12)
    for ratio, inside in (low * 1.001, 1), (high / 1.001, 1), (low / 1.001, 0), (high * 1.001, 0):
        if 0 < ratio < np.inf:
            excess = risks(ratio, point.fpr, point.tpr) - risks(ratio, fpr, tpr).min()
            assert (excess < 1e-12) == inside
    costs = point.loss.to_dict()
    again = curve.best(miss=costs[0][1], false_alarm=costs[1][0], prior=prior)
    assert again.threshold == point.threshold


@pytest.mark.parametrize("cap", [0, 0.1, 0.5, 1])
def test_capped(scored, cap):
    *_, curve, fpr, tpr = scored
    point = curve.capped(false_alarm_rate=cap, level=0)
    assert point.tpr == pytest.approx(tpr[fpr <= cap + 1e-12].max())
    assert point.fpr == pytest.approx(fpr[tpr >= point.tpr - 1e-12].min())
    point = curve.capped(miss_rate=cap, level=0)
    assert point.fpr == pytest.approx(fpr[1 - tpr <= cap + 1e-12].min())
    assert point.tpr == pytest.approx(tpr[fpr <= point.fpr + 1e-12].max())


def test_cost_curve(scored):
    *_, curve, fpr, tpr = scored
    x = np.linspace(0, 1, 101)
    envelope = (np.outer(x, 1 - tpr) + np.outer(1 - x, fpr)).min(axis=1)
    np.testing.assert_allclose(np.interp(x, *curve.cost_curve()), envelope, atol=1e-12)


@pytest.mark.parametrize("digits", [0, 2, 12])
def test_many_pieces(digits, small_blocks, monkeypatch):
    monkeypatch.setattr(cuts, "BLOCK_NUMBERS", 512)
    random = np.random.default_rng(0)
    y = random.random(20_000) < 0.2
    scores = np.round(random.normal(size=len(y)) + 3 * y, digits)
    curve = mr.roc(y, scores, positive=True)
    expected = metrics.roc_curve(y, scores, drop_intermediate=False)
    np.testing.assert_allclose([curve.fpr, curve.tpr, curve.thresholds], expected, atol=1e-14)


@pytest.mark.parametrize(("low", "high"), [(-4, 8), (-np.inf, np.inf)])
def test_every_cut_is_tried(low, high):
    curve = mr.roc([0] * 4 + [1] * 4, [low, -3, -2, -1, -0.5, 0, 0.25, high], positive=1)
    point = curve.best(miss=1, false_alarm=1)
    assert (point.risk, point.threshold, curve.auc) == (0, -0.75, 1)


def test_auc_equals_proc_and_its_interval_nears_delongs():
    iris = np.loadtxt(R_OUTPUT / "mass-iris-150.csv", delimiter=",", skiprows=51)
    for j, row in enumerate(np.loadtxt(R_OUTPUT / "proc-iris.csv", delimiter=",", skiprows=1)):
        curve = mr.roc(iris[:, 4].astype(int), iris[:, j], positive=3)
        assert curve.auc == pytest.approx(row[1], abs=1e-12)
        # A thousand times the rows narrow DeLong's interval by the root of that.
        many = mr.roc(iris[:, 4].astype(int), iris[:, j], positive=3, weights=np.full(100, 1000))
        half = (row[1] - row[0]) * np.sqrt(49 / 50_000)
        assert np.ptp(many.auc_interval()) / 2 == pytest.approx(half, rel=0.005)


def test_the_best_cut_of_true_log_odds_nears_the_bayes_threshold():
    model = mr.BayesModel({k: mr.Gaussian(2 * k, var=1) for k in (0, 1)}, {0: 0.8, 1: 0.2})
    X, y = model.sample(200_000, seed=1)
    curve = mr.roc(y, model.log_odds(X, positive=1), positive=1, score_prior=0.2)
    point = curve.best(miss=3, false_alarm=1, prior=0.5)
    assert point.bayes_threshold == pytest.approx(np.log(1 / 3 / 4))
    assert point.threshold == pytest.approx(point.bayes_threshold, abs=0.15)


@pytest.mark.parametrize("wrong_share", [0, 0.3, 1])
def test_error_reject(wrong_share):
    random = np.random.default_rng(1)
    P = random.dirichlet(np.ones(3), 20)[random.integers(20, size=60)]
    wrong = random.random(60) < wrong_share
    curve = mr.error_reject((P.argmax(axis=1) + wrong) % 3, P, [0, 1, 2])
    doubt = 1 - P.max(axis=1)
    rejected = doubt >= np.r_[np.inf, np.unique(doubt)[::-1]][:, None]
    np.testing.assert_allclose(curve.reject_rate, rejected.mean(axis=1), atol=1e-14)
    np.testing.assert_allclose(curve.error_rate, (~rejected & wrong).mean(axis=1), atol=1e-14)
    assert curve.best(0.29) == np.where(rejected, 0.29, wrong).mean(axis=1).argmin()


@pytest.mark.parametrize("density", ["lda", "qda", "naive", "fisher"])
@pytest.mark.parametrize("goal", [{"miss": 9, "false_alarm": 1}, {"miss_rate": 0.3}])
def test_a_tuned_threshold_is_saved_and_used(density, goal, tmp_path):
    X, y = blobs(2, n=200, d=2, classes=2)
    tuned = mr.tune_threshold(X, y, density, positive=1, **goal)
    tuned.model.save(tmp_path / "model.json")
    loaded = mr.load(tmp_path / "model.json")
    odds = loaded.log_odds(X, positive=1)
    np.testing.assert_array_equal(loaded.decide(X), odds > tuned.point.threshold)
    assert (loaded.decide(X) != (odds > 0)).any()


def test_tuning_uses_held_out_scores():
    X, y = np.random.default_rng(0).normal(size=(60, 20)), np.arange(60) % 2
    tuned = mr.tune_threshold(X, y, "qda", positive=1, miss=1, false_alarm=1)
    assert mr.roc(y, tuned.model.log_odds(X, positive=1), positive=1).auc > 0.99
    assert tuned.curve.auc < 0.7


@pytest.mark.parametrize(
    ("y", "scores", "message"),
    [([0, 1], [0, np.nan], "row 2"), ([1, 1], [0, 1], "another class"), ([0, 1], np.eye(2), "col")],
)
def test_bad_scores(y, scores, message):
    with pytest.raises(mr.InputError, match=message):
        mr.roc(y, scores, positive=1)
