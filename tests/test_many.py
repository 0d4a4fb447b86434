"""Commands on hundreds of classes or a thousand features, and what they say they leave out."""

import numpy as np
import polars as pl
from commands import run
from scipy.stats import norm

import minrisk as mr
from minrisk import plots


def test_sampled_rates_of_many_classes_keep_their_tolerance():
    # Classes on a square grid of pitch 3: an inner one is right where both offsets are under 1.5.
    side = 20
    model = mr.BayesModel(
        {k: mr.Gaussian(3 * np.array(divmod(k, side)), var=1) for k in range(400)}
    )
    along = np.r_[norm.cdf(1.5), np.full(side - 2, 2 * norm.cdf(1.5) - 1), norm.cdf(1.5)]
    right, found = np.outer(along, along).ravel(), model.bayes_risk()
    assert np.abs(found.confusion.diagonal() - right).max() < found.tolerance
    assert abs(found.error - (1 - right.mean())) < 0.005


def test_a_rule_for_many_classes_is_cut_short(tmp_path):
    mr.BayesModel({k: mr.Gaussian(k, var=1) for k in range(60)}).save(tmp_path / "m.json")
    shown = run("decide", tmp_path / "m.json").out
    assert "and 21 more lines" in shown
    assert "decide the class with the largest g(x)" in shown
    assert shown.count("The first 12 rows and columns are shown.") == 2


def test_a_wide_report_says_what_it_leaves_out(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(12, 1_001)), np.arange(12) % 2
    pl.DataFrame(X).with_columns(kind=y).write_csv(tmp_path / "wide.csv")
    done = run("report", tmp_path / "wide.csv", "--density", "lda", "-o", tmp_path / "r.html")
    assert done.status == 0, done.err
    page = " ".join((tmp_path / "r.html").read_text(encoding="utf-8").split())
    assert "With more than 1,000 features, the report leaves out" in page


def test_a_scatter_of_many_classes_names_a_few_and_draws_every_row():
    X, y = np.random.default_rng(0).normal(size=(500, 3)), np.arange(500) % 100
    ax = plots.projection(mr.fisher(X, y), X, y, ax=plots.blank())
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names == [*(f"class {k}" for k in range(9)), "and 91 more"]
    assert sum(len(line.get_xdata()) for line in ax.lines) == 500


def test_no_class_of_many_fails_the_gaussian_check_by_chance():
    X = np.random.default_rng(0).normal(size=(30_000, 2))
    checks = mr.check_gaussian(X, np.arange(len(X)) % 300).classes
    # At the level for a few classes, 1% of these would fail.
    assert sum(bool(check.suggestion) for check in checks) <= 1
