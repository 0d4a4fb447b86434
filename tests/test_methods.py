"""Every registered method works through every interface, with nothing else edited for it."""

import inspect

import numpy as np
import pytest
from cases import blobs
from commands import run
from numpy.testing import assert_allclose, assert_array_equal
from problems import draw, write_rows
from sklearn.neighbors import NearestCentroid

import minrisk as mr
from minrisk.estimators import BayesClassifier
from minrisk.methods.registry import DENSITIES, METHODS, options_of


@pytest.mark.parametrize("name", DENSITIES)
def test_a_method_serves_every_interface(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = draw(1, good=24, bad=16)
    X = X.iloc[:, :2]
    write_rows("rows.csv", X, y)
    expected = mr.fit(X, y, name).posterior(X)
    assert_allclose(BayesClassifier(name).fit(X, y).predict_proba(X), expected, atol=1e-9)
    assert run("fit", "rows.csv", "--density", name, "-o", "m.json").status == 0
    assert_allclose(mr.load("m.json").posterior(X), expected, atol=1e-7)
    if not METHODS[name]().chooses:
        assert run("report", "rows.csv", "--density", name, "-o", "r.html").status == 0
        assert METHODS[name].title in (tmp_path / "r.html").read_text("utf-8").replace("\n", " ")


def test_an_option_is_declared_once_and_offered_everywhere():
    options = options_of(DENSITIES).keys()
    assert options <= inspect.signature(mr.fit).parameters.keys()
    assert options <= BayesClassifier().get_params().keys()
    text = run("fit", "--help").out
    assert [name for name in options if f"--{name.replace('_', '-')} " not in text] == []


def test_nearest_mean_is_the_nearest_centroid():
    X, y = blobs(n=90, d=4)
    X, y = np.column_stack([X, X[:, 0]])[20:] * [1, 10, 0.1, 3, 1], np.sort(y)[20:]
    queries = np.random.default_rng(1).normal(size=(300, 5)) * X.std(axis=0) + X.mean(axis=0)
    expected = NearestCentroid().fit(X, y).predict(queries)
    assert_array_equal(mr.fit(X, y, "nearest-mean").decide(queries), expected)
    refits = [
        NearestCentroid().fit(np.delete(X, i, 0), np.delete(y, i)).predict(X[[i]])[0]
        for i in range(len(y))
    ]
    assert_array_equal(mr.leave_one_out(X, y, "nearest-mean").decide(), refits)
