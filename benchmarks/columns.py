"""Columns as real tables have them: text, gaps, and many of them."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import minrisk as mr
from benchmarks.gaussian import PEERS
from benchmarks.timing import Race, best_times, classes, name


def text(race: Race) -> None:
    X, y = classes(shape := (500_000, 10, 3))
    words = np.array([f"grade {k}" for k in range(12)], dtype=object)
    cells = words[np.clip(2 * (X - X.mean(axis=0)) + 6, 0, 11).astype(int)]
    columns = {f"x{j}": column.tolist() for j, column in enumerate(cells.T)}
    tables = {"pandas": pd.DataFrame(columns), "polars": pl.DataFrame(columns), "NumPy": cells}
    peer = make_pipeline(OrdinalEncoder(), CategoricalNB())
    for kind, table in tables.items():
        model, about = mr.fit(table, y, "naive"), (name(shape), "`OrdinalEncoder`, `CategoricalNB`")
        jobs = partial(mr.fit, table, y, "naive"), partial(peer.fit, table, y)
        race.result(f"Fit, text in {kind}", *about, *best_times(jobs, 2))
        jobs = partial(model.posterior, table), partial(peer.predict_proba, table)
        race.result(f"Posterior, text in {kind}", *about, *best_times(jobs, 2))


def gaps(race: Race) -> None:
    for shape in ((400_000, 12, 3), (100_000, 60, 3)):
        X, y = classes(shape)
        model, peer = mr.fit(X, y), make_pipeline(SimpleImputer(), PEERS["qda"][0]).fit(X, y)
        X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
        jobs = partial(model.posterior, X), partial(peer.predict_proba, X)
        race.result("Posterior, 5% gaps", name(shape), "Mean imputation, QDA", *best_times(jobs))


def wide(race: Race) -> None:
    for shape in ((200_000, 75, 2), (150_000, 100, 3), (100_000, 150, 6), (80_000, 200, 12)):
        X, y = classes(shape)
        model, peer = mr.fit(X, y, "lda"), PEERS["lda"][0].fit(X, y)
        jobs = partial(model.posterior, X), partial(peer.predict_proba, X)
        race.result("`lda` posterior", name(shape), "scikit-learn's LDA", *best_times(jobs))


def run() -> None:
    race = Race()
    for suite in (text, gaps, wide):
        suite(race)
