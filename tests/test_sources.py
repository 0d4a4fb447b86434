"""Logistic regression, trees, other models' scores, stages and the blend."""

import builtins
import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
from cases import blobs
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import minrisk as mr
from minrisk import lab
from minrisk.estimators import BayesClassifier
from minrisk.inputs.sample import Sample
from minrisk.methods.boosted import _mean_of
from minrisk.methods.folds import InnerFolds

LOSS = mr.Loss.binary(positive=1, negative=0, miss=5, false_alarm=1)
KINDS = [
    ("logistic", {}),
    ("boosted", {}),
    ("auto", {}),
    ("qda", {"transform": "normal", "calibrate": True}),
    ("lda", {"transform": "log"}),
]


def skewed(seed, n):
    """Lognormal columns, labels, and the true posterior of class 1."""
    random = np.random.default_rng(seed)
    Z = random.normal(size=(n, 4))
    truth = expit(1.5 * Z[:, 0] + Z[:, 1] * Z[:, 2] - 1.5)
    return np.exp(1.5 * Z), (random.random(n) < truth).astype(int), truth


def messy(n=240):
    """Three classes, a text column and gaps."""
    X, y = blobs(2, n=n, d=2)
    frame = pd.DataFrame(np.exp((X - X.mean(axis=0)) / X.std(axis=0)), columns=["a", "b"])
    frame["kind"] = np.array(list("pqr"))[(y + (np.arange(n) % 4 == 0)) % 3]
    frame.iloc[::9, 0] = frame.iloc[::11, 2] = np.nan
    return frame, y


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_equals_scikit_learn(classes):
    X, y = blobs(1, n=300, d=3)
    y, Z = y % classes, (X - X.mean(axis=0)) / X.std(axis=0)
    expected = LogisticRegression(C=1 / 3, tol=1e-10).fit(Z, y).predict_proba(Z)
    assert_allclose(mr.fit(X, y, "logistic", penalty=3).posterior(X), expected, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
def test_trees_as_numbers_equal_lightgbm(classes):
    random = np.random.default_rng(0)
    X, queries = random.normal(size=(2, 500, 5)).round(1)
    y = (X[:, 0] * X[:, 1] * 2 + random.normal(size=500)).astype(int) % classes
    aim = {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": 4}
    booster = lightgbm.train(aim | {"num_leaves": 16, "verbosity": -1}, lightgbm.Dataset(X, y), 20)
    logs = _mean_of([booster.model_to_string()], 5, np.zeros(classes)).exact(queries)
    found = softmax(logs, axis=0).T
    assert_allclose(found[:, 1] if classes == 2 else found, booster.predict(queries), atol=1e-12)


@pytest.mark.parametrize(("density", "options"), KINDS)
def test_gaps_text_and_many_classes_survive_a_file(density, options, tmp_path):
    X, y = messy()
    model = mr.fit(X, y, density, **options)
    assert (model.decide(X) == y).mean() > 0.7
    model.save(tmp_path / "model.json")
    assert_array_equal(mr.load(tmp_path / "model.json").posterior(X), model.posterior(X))
    assert_array_equal(mr.fit(X, y, density, **options).posterior(X), model.posterior(X))
    priors = np.array([0.7, 0.2, 0.1])
    expected = model.posterior(X) * priors / model.priors
    found = model.with_priors(dict(enumerate(priors))).posterior(X)
    assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=1e-12)


@pytest.mark.parametrize(("density", "options"), KINDS[:4])
def test_no_result_depends_on_a_unit(density, options):
    X, y, _ = skewed(0, 300)
    scaled = X * [2.0**20, 2.0**-20, 1, 8]
    found = mr.fit(scaled, y, density, **options).posterior(scaled)
    assert_allclose(found, mr.fit(X, y, density, **options).posterior(X), atol=1e-6)


def test_the_log_transform_is_the_model_of_the_logs():
    X, y, _ = skewed(0, 300)
    model = mr.fit(X, y, "qda", transform="log")
    assert_allclose(model.posterior(X), mr.fit(np.log(X), y).posterior(np.log(X)), atol=1e-9)
    with pytest.raises(mr.InputError):
        model.bayes_risk()


def test_costs_bring_the_blend_which_nears_the_true_posterior():
    (X, y, _), (queries, _, truth) = skewed(0, 2000), skewed(1, 5000)
    model = mr.fit(X, y, loss=LOSS)
    assert (model.training.density, mr.fit(X, y).training.density) == ("auto", "qda")
    risks = np.array([5 * truth, 1 - truth])
    assert np.choose(model.decide(queries), risks).mean() < 1.05 * risks.min(axis=0).mean()
    assert_array_equal(BayesClassifier(loss=LOSS).fit(X, y).predict(queries), model.decide(queries))
    assert mr.fit(X, y, loss=LOSS, shrinkage=0.1).training.density == "qda"


def test_course_data_keeps_its_exact_rule():
    X, y = lab.fisher_samples()
    model = mr.fit(X, y, "auto")
    assert_array_equal(model.posterior(X), mr.fit(X, y, "qda").posterior(X))
    assert "kept-gaussian" in [notice.code for notice in model.notices]


def test_calibration_mends_naive_bayes_on_repeated_columns():
    given = mr.BayesModel({k: mr.Gaussian(k, var=1) for k in range(3)})
    x, y = given.sample(3000, seed=0)
    X = x.reshape(-1, 1) + 0.01 * np.random.default_rng(0).normal(size=(3000, 6))
    raw, mended = (mr.fit(X, y, "naive", calibrate=c).posterior(X) for c in (False, True))
    assert np.abs(mended - given.posterior(x)).mean() < 0.02
    assert np.abs(raw - given.posterior(x)).mean() > 0.1


@pytest.mark.parametrize("bend", [lambda p: p**3, lambda p: -40 * np.log(p), lambda p: p])
def test_scores_on_any_scale_and_in_either_direction_are_calibrated(bend):
    _, y, truth = skewed(0, 4000)
    odds = logit(truth)[:, None]
    told_the_scale = LogisticRegression().fit(odds, y).predict_proba(odds)
    found = mr.fit(bend(truth), y, "scores").posterior(bend(truth))
    assert np.abs(found - told_the_scale).mean() < 0.015


def test_scores_need_one_column_or_one_for_each_class():
    with pytest.raises(mr.InputError, match="one per class"):
        mr.fit(*skewed(0, 50)[:2], "scores")


def test_a_classifier_stands_for_a_density_but_is_not_saved(tmp_path):
    X, y = blobs(1, n=150, d=3)
    model = mr.fit(X, y, LogisticRegression())
    assert_allclose(model.posterior(X), LogisticRegression().fit(X, y).predict_proba(X), atol=1e-9)
    with pytest.raises(mr.InputError, match="'scores'"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_margins_are_calibrated():
    X, y, _ = skewed(0, 2000)
    found = mr.fit(np.log(X), y, LinearSVC()).posterior(np.log(X))
    expected = LogisticRegression().fit(np.log(X), y).predict_proba(np.log(X))
    assert np.abs(found - expected).mean() < 0.03


def test_a_bounded_sample_keeps_rare_classes_whole():
    y = np.repeat([0, 1, 2], [50_000, 9_000, 40])
    counts = InnerFolds.of(Sample.of(np.arange(len(y)) / 7, y), 4_000).sample.y.counts
    assert counts[2] == 40
    assert counts[:2] == pytest.approx([1_980, 1_980], rel=0.1)


def test_a_missing_openmp_library_gets_its_cure(monkeypatch):
    def importing(name, *arguments, real=builtins.__import__, **keywords):
        if name == "lightgbm":
            raise OSError("Library not loaded: @rpath/libomp.dylib")
        return real(name, *arguments, **keywords)

    monkeypatch.setattr(builtins, "__import__", importing)
    with pytest.raises(mr.InputError, match="brew install libomp"):
        mr.fit(*skewed(0, 100)[:2], loss=LOSS)


def test_trees_are_grown_in_silence():
    program = "import minrisk as mr; mr.fit(*mr.lab.fisher_samples(), 'boosted')"
    assert subprocess.check_output([sys.executable, "-c", program]) == b""
