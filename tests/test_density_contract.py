"""What every density promises, on plain rows, beside a text column, and with gaps."""

import pickle
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from cases import blobs
from commands import run
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import minrisk as mr
from minrisk import plots
from minrisk.estimators import BayesClassifier

LEARNT = ("auto", "logistic", "boosted")
KINDS = {
    **{name: {"density": name} for name in ("qda", "lda", "naive", "t", "predictive")},
    **{name: {"density": name} for name in ("mixture", "parzen", "knn")},
    **{name: {"density": name} for name in LEARNT},
    "staged": {"density": "qda", "transform": "normal"},
    "regularised": {"density": "qda", "shrinkage": "auto"},
    "box": {"density": "parzen", "window": "box"},
}
FORMS = ["plain", "text", "gaps"]
LOSS = mr.Loss.binary(positive="b", negative="a", miss=3, false_alarm=1)
DATA = Path(__file__).parent / "data"

every_kind = pytest.mark.parametrize("kind", KINDS)
every_form = pytest.mark.parametrize("form", FORMS)


def table(form, seed=0, n=60, d=2):
    """Two overlapping classes, of which the second has two modes."""
    random = np.random.default_rng(seed)
    y = np.array(list("abb"))[np.arange(n) % 3]
    X = random.normal(size=(n, d))
    X[:, 0] += np.array([0, 1.5, 9])[np.arange(n) % 3]
    if form == "gaps":
        rows = np.arange(0, n, 7)
        X[rows, rows % d] = np.nan
    frame = pl.DataFrame(X, schema=["u", "v"][:d])
    if form == "text":
        red = random.random(n) < np.where(y == "a", 0.7, 0.3)
        frame = frame.insert_column(1, pl.Series("colour", np.where(red, "red", "green")))
    return frame, y


@cache
def fitted(kind, form, d=2):
    return mr.fit(*table(form, d=d), **KINDS[kind])


def has_densities(kind, form):
    return bool(fitted(kind, form).densities)


def queries(form):
    return table(form, seed=1, n=30)[0]


def assert_same(model, kind, form, change=lambda X: X, atol=1e-6):
    expected = fitted(kind, form).posterior(queries(form))
    assert_allclose(model.posterior(change(queries(form))), expected, atol=atol)


@every_kind
@every_form
class TestEveryForm:
    def test_bayes_rule_holds_under_any_priors(self, kind, form):
        model, Q = fitted(kind, form).with_priors({"b": 0.1, "a": 0.9}), queries(form)
        logs, P = model.log_likelihood(Q), model.posterior(Q)
        known = np.isfinite(logs).any(axis=1)
        expected = special.softmax(logs[known] + np.log([0.9, 0.1]), axis=1)
        assert known.mean() > 0.7
        assert_allclose(P[known], expected, atol=1e-9)
        assert_allclose(P.sum(axis=1), 1)

    def test_decisions_have_the_least_risk(self, kind, form):
        model, Q, loss = fitted(kind, form), queries(form), LOSS.with_reject(0.31)
        a, b = model.posterior(Q).T
        risks = {"a": 3 * b, "b": a, "reject": np.full(len(a), 0.31)}
        expected = np.column_stack([risks[action] for action in loss.actions])
        assert_allclose(model.risk(Q, loss), expected, atol=1e-12)
        assert_array_equal(model.decide(Q, loss), np.array(loss.actions)[expected.argmin(axis=1)])

    @pytest.mark.parametrize("factors", [(1e-4, 1e-4, 0), (1e6, -1e-9, 1e12)])
    def test_units_and_offsets_change_nothing(self, kind, form, factors):
        def change(X):
            # Random cuts fall elsewhere in a column that is turned round.
            unit = abs(factors[1]) if kind in ("auto", "boosted") else factors[1]
            return X.with_columns(pl.col("u") * factors[0] + factors[2], pl.col("v") * unit)

        X, y = table(form)
        assert_same(mr.fit(change(X), y, **KINDS[kind]), kind, form, change)

    def test_constant_and_redundant_columns_change_nothing(self, kind, form):
        def change(X):
            # A combination of columns is news to trees, ranks and a penalty.
            again = {"again": 2 * pl.col("u") - pl.col("v")} if has_densities(kind, form) else {}
            return X.with_columns(still=0.1, **again)

        X, y = table(form)
        assert_same(mr.fit(change(X), y, **KINDS[kind]), kind, form, change)

    def test_renaming_the_classes_only_reorders_them(self, kind, form):
        X, y = table(form)
        model = mr.fit(X, np.where(y == "a", 2, 1), **KINDS[kind])
        expected = fitted(kind, form).posterior(queries(form))
        assert_allclose(model.posterior(queries(form))[:, ::-1], expected, atol=1e-6)

    def test_weights_are_repeated_rows(self, kind, form):
        X, y = table(form)
        weights = np.arange(len(y)) % 4
        rows = np.arange(len(y)).repeat(weights)
        weighted = mr.fit(X, y, weights=weights, **KINDS[kind])
        options = KINDS[kind]
        if kind in ("auto", "boosted"):
            pytest.skip("These average over folds, which are drawn by row.")
        if kind == "logistic":
            options = options | {"penalty": 2}
            weighted = mr.fit(X, y, weights=weights, **options)
        if "auto" in options.values():  # A row's copies would fall into different folds.
            said = next(text for text in weighted.notices if "chose" in text)
            share = said.partition("=")[2].rstrip(".")
            options = {"density": weighted.training.density, "shrinkage": float(share or 0) or None}
        expected = mr.fit(X[rows], y[rows], **options).posterior(queries(form))
        assert_allclose(weighted.posterior(queries(form)), expected, atol=1e-5)

    def test_tiny_and_singular_classes_keep_their_rows(self, kind, form):
        X, y = table(form, n=24)
        extra = X[[1] * 5].with_columns(
            u=pl.Series([30.0, -30, -30, -30, -30]), v=pl.Series([30.0, -30, -29.5, -29, -28.5])
        )
        labels = ["lone", *["line"] * 4]
        model = mr.fit(pl.concat([X, extra]), [*y, *labels], priors="equal", **KINDS[kind])
        # Trees need more rows than these to cut a class out.
        assert kind == "boosted" or model.decide(extra).tolist() == labels
        assert_allclose(model.posterior(queries(form)).sum(axis=1), 1)

    def test_a_row_with_nothing_observed_gets_the_priors(self, kind, form):
        empty = queries(form).clear(1)
        assert_allclose(fitted(kind, form).posterior(empty), [[1 / 3, 2 / 3]])

    def test_files_and_pickles_restore_it(self, kind, form, tmp_path):
        fitted(kind, form).save(tmp_path / "model.json")
        assert_same(mr.load(tmp_path / "model.json"), kind, form, atol=1e-13)
        assert_same(pickle.loads(pickle.dumps(fitted(kind, form))), kind, form, atol=1e-13)

    def test_the_estimator_repeats_the_fit(self, kind, form):
        estimator = BayesClassifier(**KINDS[kind]).fit(*table(form))
        assert_same(estimator.model_, kind, form, atol=1e-13)
        assert_array_equal(
            estimator.predict(queries(form)), fitted(kind, form).decide(queries(form))
        )

    def test_the_command_line_repeats_the_fit(self, kind, form, tmp_path):
        X, y = table(form)
        train, new, model = (tmp_path / name for name in ("train.csv", "new.csv", "model.json"))
        X.with_columns(label=y).write_csv(train)
        queries(form).write_csv(new)
        flags = [f"--{name}={value}" for name, value in KINDS[kind].items()]
        result = run("fit", train, *flags, "-o", model)
        assert result.status == 0, result.err
        found = [float(row["posterior_b"]) for row in run("decide", model, new).rows]
        assert_allclose(found, fitted(kind, form).posterior(queries(form))[:, 1], atol=1e-5)

    def test_the_risk_is_that_of_its_own_samples(self, kind, form):
        model = fitted(kind, form)
        if not model.densities:
            with pytest.raises(mr.InputError, match="no class densities"):
                model.bayes_risk(LOSS)
            return
        X, y = model.sample(8000, seed=3)
        decided = model.decide(X, LOSS)
        costs = np.where(decided == y, 0, np.where(y == "b", 3, 1))
        result = model.bayes_risk(LOSS)
        assert abs(result.risk - costs.mean()) <= 4 * costs.std() / 8000**0.5 + result.tolerance

    def test_cross_validation_beats_guessing(self, kind, form):
        assert mr.cross_validate(*table(form), folds=2, **KINDS[kind]).error < 0.4


@every_kind
def test_regions_match_decisions_on_a_grid(kind):
    model, loss = fitted(kind, "plain", d=1), LOSS.with_reject(0.31)
    x, regions = np.linspace(-12, 20, 4001), model.regions(loss)
    at = np.searchsorted([high for _, high, _ in regions], x)
    assert_array_equal(np.array([action for *_, action in regions])[at], model.decide(x, loss))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("knn", "staged", *LEARNT)])
def test_one_feature_risk_matches_quadrature(kind):
    model, x = fitted(kind, "plain", d=1), np.sinh(np.linspace(-14, 14, 200_001))
    a, b = (np.exp(model.log_likelihood(x)) * model.priors).T
    assert_allclose(np.trapezoid(a + b, x), 1, atol=1e-3)
    assert_allclose(model.bayes_risk(LOSS).risk, np.trapezoid(np.minimum(a, 3 * b), x), atol=3e-4)


# The kinds that search would take minutes with gaps, on the same path as the others.
@pytest.mark.parametrize(
    ("kind", "form"),
    [(k, f) for k in KINDS for f in FORMS if f != "gaps" or "auto" not in KINDS[k].values()],
)
def test_leave_one_out_equals_refits(kind, form):
    X, y = table(form, n=9 if kind == "auto" else 15)
    fixed = {"knn": {"neighbours": 3, "scale": 1}, "parzen": {"bandwidth": 2}}
    options = {**KINDS[kind], **fixed.get(KINDS[kind]["density"], {})}
    found = mr.leave_one_out(X, y, **options).posterior
    for i in (0, 4):
        rest = np.flatnonzero(np.arange(len(y)) != i)
        assert_allclose(found[i], mr.fit(X[rest], y[rest], **options).posterior(X[i])[0], atol=1e-8)


@every_kind
def test_figures_draw(kind):
    ax = plots.regions(fitted(kind, "gaps"), *table("gaps"), ax=plots.blank())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("u", "v")
    if not fitted(kind, "plain", d=1).densities:
        with pytest.raises(mr.InputError, match="no class densities"):
            plots.densities(fitted(kind, "plain", d=1), ax=plots.blank())
    for figure in (
        plots.posteriors,
        plots.risks,
        *[plots.densities] * bool(fitted(kind, "plain", d=1).densities),
    ):
        ax = figure(fitted(kind, "plain", d=1), ax=plots.blank())
        assert sum(len(line.get_xdata()) > 100 for line in ax.lines) >= 2


@every_kind
def test_blocks_and_threads_change_nothing(kind, small_blocks):
    assert_same(mr.fit(*table("gaps"), **KINDS[kind]), kind, "gaps")


@every_kind
def test_more_columns_than_rows(kind):
    X, y = blobs(n=12, d=20, classes=2)
    X[y == 1] += 10
    assert_array_equal(mr.fit(X, y, **KINDS[kind]).decide(X), y)


# Class "a" over class "b" at the query. The fitted files hold a: 0, 1, 3 and b: 2, 5, 6.
SAVED = {
    "t": stats.t(3, 0, 2).pdf(1.8) / stats.t(5, 2, 1).pdf(1.8),
    "mixture": stats.norm([0, 3]).pdf(1.8) @ [0.25, 0.75] / stats.norm(2, 2).pdf(1.8),
    "parzen": stats.norm([0, 1, 3], 2).pdf(1.8).sum() / stats.norm([2, 5, 6], 2).pdf(1.8).sum(),
    "box": 3,
    "knn": 2,
    "categorical": 1.5
    * stats.norm(4 / 3, (7 / 3) ** 0.5).pdf(1.8)
    / stats.norm(13 / 3, (13 / 3) ** 0.5).pdf(1.8),
}


@pytest.mark.parametrize("kind", SAVED)
def test_version_1_files_still_open(kind):
    query = pl.DataFrame({"x": [1.8], "colour": ["red"]}) if kind == "categorical" else [1.8]
    a, b = mr.load(DATA / f"model-v1-{kind}.json").posterior(query)[0]
    assert_allclose(a / b, SAVED[kind])
