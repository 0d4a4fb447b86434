"""Weights, unmeasured columns, ties, SciPy's newer objects, recoded labels, and EM's speed."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import ensemble
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import minrisk as mr
from minrisk.estimators import BayesClassifier
from minrisk.methods import incomplete

DENSITIES = ["qda", "lda", "naive", "t", "predictive", "mixture", "parzen", "knn", "nearest-mean"]


def rows(n=60, classes=("ill", "well"), d=2, seed=0):
    codes = np.arange(n) % len(classes)
    X = np.random.default_rng(seed).normal(size=(n, d)) + codes[:, None]
    return X, np.array(classes)[codes]


X, Y = rows()
IMPORTANCE = np.random.default_rng(1).uniform(0.1, 3, len(Y))


class TestWeights:
    @pytest.mark.parametrize("density", [*DENSITIES, "auto"])
    def test_equal_weights_are_none_and_scale_does_not_matter(self, density):
        def posterior(weights):
            return mr.fit(X, Y, density, weights=weights).posterior(X + 0.1)

        assert_allclose(posterior(np.full(60, 1 / 60)), posterior(None))
        assert_allclose(posterior(IMPORTANCE * 1e-9), posterior(IMPORTANCE * 777.7), atol=1e-6)

    @pytest.mark.parametrize("weights", [IMPORTANCE / 50, np.where(Y == "ill", 1e-4, 0.7)])
    def test_covariances_are_numpys(self, weights):
        for label, g in mr.fit(X, Y, weights=weights).densities.items():
            assert_allclose(g.cov, np.cov(X[label == Y].T, aweights=weights[label == Y]))

    def test_a_scaled_weight_that_is_whole_is_still_one_row(self):
        weights = np.tile([2, 2, 0.5, 0.5, 0.5, 0.5], 10)
        found = mr.fit(X, Y, weights=weights).densities["ill"].cov
        assert_allclose(found, np.cov(X[::2].T, aweights=weights[::2]))

    def test_smoothing_keeps_its_strength(self):
        words = np.array([["u"], ["u"], ["v"], ["v"]])
        model = mr.fit(words, list("aabb"), weights=[0.25] * 4)
        assert_allclose(model.posterior(words[:1]), [[0.75, 0.25]])

    @pytest.mark.parametrize("validate", [mr.leave_one_out, mr.cross_validate])
    @pytest.mark.parametrize("density", ["qda", "knn"])
    def test_validation_follows_the_same_rule(self, validate, density):
        assert validate(X, Y, density, weights=np.full(60, 1 / 60)).error == pytest.approx(
            validate(X, Y, density).error
        )

    def test_evaluation_counts_rows(self):
        model, (X2, y2) = mr.fit(X, Y), rows(seed=5)
        found = mr.evaluate(model, X2, y2, weights=np.full(60, 1 / 60))
        assert found.errors == (model.decide(X2) != y2).sum()

    @pytest.mark.parametrize("density", ["qda", "naive", "knn"])
    def test_adaboost(self, density):
        boosted = ensemble.AdaBoostClassifier(BayesClassifier(density), n_estimators=8).fit(X, Y)
        assert len(boosted.estimators_) > 1
        first = boosted.estimators_[0].predict_proba(X)
        assert_allclose(first, mr.fit(X, Y, density).posterior(X))
        assert boosted.score(*rows(400, seed=2)) > 0.65  # The best possible is 0.76.

    def test_batches_refuse_importance(self):
        import dask.array as da

        lazy = da.from_array(X, chunks=(20, 2))
        for attempt in (
            lambda: BayesClassifier().partial_fit(X, Y, sample_weight=IMPORTANCE),
            lambda: BayesClassifier().fit(X, Y, IMPORTANCE).partial_fit(X, Y),
            lambda: mr.fit(lazy, Y, weights=IMPORTANCE),
            lambda: mr.evaluate(mr.fit(X, Y), lazy, Y, weights=IMPORTANCE),
        ):
            with pytest.raises(mr.InputError, match="not whole numbers"):
                attempt()


@pytest.mark.parametrize("classes", ["ab", "abc"])
class TestUnmeasured:
    def table(self, classes):
        X, y = rows(90, tuple(classes), 3)
        X[:, 2] += 5 * X[:, 0]
        queries = X[:20] * [1, 1, 9]
        X[y == "a", 2] = np.nan
        return X, y, queries

    @pytest.mark.parametrize(
        "options",
        [{"density": name} for name in DENSITIES]
        + [{"density": "parzen", "bandwidth": 0.5}, {"density": "knn", "scale": 1}],
        ids=str,
    )
    def test_numbers(self, classes, options):
        X, y, queries = self.table(classes)
        with pytest.warns(mr.DataWarning, match="no values in class 'a'"):
            model = mr.fit(X, y, **options)
        expected = mr.fit(X[:, :2], y, **options).posterior(queries[:, :2])
        assert_allclose(model.posterior(queries), expected, atol=1e-5)

    def test_fisher(self, classes):
        X, y, queries = self.table(classes)
        with pytest.warns(mr.DataWarning, match="no values in class 'a'"):
            found = mr.fisher(X, y).model.posterior(queries)
        assert_allclose(found, mr.fisher(X[:, :2], y).model.posterior(queries[:, :2]), atol=1e-6)

    @pytest.mark.parametrize("smoothing", [0, 1])
    def test_categories(self, classes, smoothing):
        import polars as pl

        X, y = rows(90, tuple(classes), 1)
        words = [None if c == "a" else "uv"[i > 80] for i, c in enumerate(y)]
        with pytest.warns(mr.DataWarning, match="no values in class 'a'"):
            model = mr.fit(pl.DataFrame({"x": X[:, 0], "w": words}), y, smoothing=smoothing)
        found = model.posterior(pl.DataFrame({"x": [0.5, 0.5], "w": ["u", "v"]}))
        assert_allclose(found, mr.fit(X, y).posterior([0.5, 0.5]))


@pytest.mark.parametrize("seed", range(3))
def test_ratings_of_noise_do_not_shrink_the_window(seed):
    random = np.random.default_rng(seed)

    def draw(n):
        y = np.arange(n) % 2
        return np.column_stack([random.normal(2 * y), random.integers(1, 6, (n, 2))]), y

    (X, y), (tests, truth) = draw(400), draw(4000)
    scott = np.argmax([stats.gaussian_kde(X[y == k].T)(tests.T) for k in (0, 1)], axis=0)
    assert (mr.fit(X, y, "parzen").decide(tests) != truth).mean() < (scott != truth).mean() + 0.01


def test_zero_counts_in_every_class_name_the_smoothing():
    model = mr.fit([["u", "s"], ["v", "t"]], ["a", "b"], smoothing=0)
    with pytest.raises(mr.InputError, match=r"Row 2 .* count of 0 .* smoothing=1"):
        model.posterior([["u", "s"], ["u", "t"]])


class TestNewerScipy:
    def error(self, a, b):
        return mr.BayesModel({"a": a, "b": b}).bayes_risk().risk

    @pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="arrived in SciPy 1.16")
    def test_binomial_is_discrete(self):
        least = np.minimum(*(stats.binom.pmf(np.arange(11), 10, p) for p in (0.3, 0.6)))
        found = self.error(stats.Binomial(n=10, p=0.3), stats.Binomial(n=10, p=0.6))
        assert found == pytest.approx(least.sum() / 2)

    @pytest.mark.parametrize("make", [lambda m: stats.Normal(mu=m), lambda m: stats.Normal() + m])
    def test_distant_classes_keep_both_tails(self, make):
        assert_allclose(self.error(make(0.0), make(20.0)), stats.norm.sf(10), rtol=1e-6)


class TestRecodedLabels:
    def estimator(self, ill="ill", well="well"):
        loss = mr.Loss.binary(positive=ill, negative=well, miss=9, false_alarm=1)
        return BayesClassifier("qda", priors={well: 0.8, ill: 0.2}, loss=loss)

    @pytest.mark.parametrize("names", [("ill", "well"), ("z", "a"), (1, 2), (1, -1)])
    def test_cross_val_predict(self, names):
        (X, y), estimator = rows(classes=names), self.estimator(*names)
        found = cross_val_predict(estimator, X, y, method="predict_proba")
        for train, test in StratifiedKFold().split(X, y):
            model = mr.fit(X[train], y[train], priors=estimator.priors)
            assert_allclose(found[test], model.posterior(X[test]))

    def test_ensembles(self):
        alone = self.estimator().fit(X, Y)
        voting = ensemble.VotingClassifier([("bayes", self.estimator())]).fit(X, Y)
        assert_array_equal(voting.predict(X), alone.predict(X))
        bagging = ensemble.BaggingClassifier(self.estimator(), 2, bootstrap=False).fit(X, Y)
        assert_allclose(bagging.predict_proba(X), alone.predict_proba(X))
        stack = ensemble.StackingClassifier([("bayes", self.estimator())]).fit(X, Y)
        assert_allclose(stack.transform(X)[:, 0], alone.predict_proba(X)[:, 1])

    def test_doubt_is_refused(self):
        X, y = rows(classes=(2, 10))
        with pytest.raises(mr.InputError, match="scikit-learn has recoded"):
            cross_val_predict(self.estimator("2", "10"), X, y, method="predict_proba")

    def test_a_users_own_codes_are_never_matched_by_order(self):
        with pytest.raises(mr.InputError, match="not a class"):
            self.estimator().fit(*rows(classes=(0, 1)))


def test_the_estimator_takes_codes_as_categories():
    codes, y = np.array([[1], [1], [3], [2], [2], [2]]), list("aaabbb")
    found = BayesClassifier(categorical="all").fit(codes, y).predict_proba([[2]])
    assert_allclose(found, [[1 / 5, 4 / 5]])


def test_em_reaches_the_fixed_point_in_few_rounds(monkeypatch):
    path = Path(__file__).parent / "data" / "cases" / "gaps.csv"
    X = np.genfromtxt(path, delimiter=",", skip_header=1, usecols=range(20))
    y = np.loadtxt(path, str, delimiter=",", skiprows=1, usecols=20)
    monkeypatch.setattr(incomplete, "MAX_ROUNDS", 60)  # Plain EM takes 192.
    g = mr.fit(X, y, ddof=0).densities["a"]
    filled, hidden = X[y == "a"], np.zeros((20, 20))
    for row in filled:
        gap = np.isnan(row)
        slopes = np.linalg.solve(g.cov[~gap][:, ~gap], g.cov[~gap][:, gap])
        row[gap] = g.mean[gap] + (row - g.mean)[~gap] @ slopes
        hidden[np.ix_(gap, gap)] += g.cov[gap][:, gap] - g.cov[gap][:, ~gap] @ slopes
    assert_allclose(filled.mean(axis=0), g.mean, atol=1e-6)
    assert_allclose(np.cov(filled.T, ddof=0) + hidden / len(filled), g.cov, atol=1e-6)
