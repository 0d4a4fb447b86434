"""Labelled rows with loss tables: from a folder, from scikit-learn, and simulated."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import datasets

from benchmarks.timing import classes, name


class CostSet(NamedTuple):
    """Rows, class codes, and loss tables with the actions in rows."""

    name: str
    X: pd.DataFrame
    y: np.ndarray
    tables: list[np.ndarray]


def priced(title: str, X: Any, y: Any, miss: float) -> CostSet:
    """Deciding too low a class costs half, once and twice `miss` a step; too high a one costs 1."""
    y = np.asarray(y, dtype=int)
    steps = np.arange(y.max() + 1) - np.arange(y.max() + 1)[:, None]
    tables = [np.where(steps > 0, steps * miss * factor, steps < 0) for factor in (0.5, 1, 2)]
    return CostSet(title, pd.DataFrame(X).rename(columns=str), y, tables)


def from_folder(folder: Path) -> Iterator[CostSet]:
    text = (folder / "README.md").read_text("utf-8")
    for title, miss in re.findall(r"(?m)^\| (\S+) \|[^|]*\| ([\d.]+) \|", text):
        frame = pd.read_parquet(folder / f"{title}.parquet")
        yield priced(title, frame.drop(columns="label"), frame["label"] == "bad", float(miss))


def other_sets() -> Iterator[CostSet]:
    random = np.random.default_rng(0)
    X, y = datasets.load_diabetes(return_X_y=True)
    yield priced("diabetes, worst quarter", X, y > np.quantile(y, 0.75), 5)
    yield priced("diabetes, 3 grades", X, np.digitize(y, np.quantile(y, [0.5, 0.85])), 2)
    X, y = datasets.load_wine(return_X_y=True)
    yield priced("wine, 4 columns, 3 classes", X[:, :4], y, 3)
    X, y = datasets.load_digits(return_X_y=True)
    yield priced("digits, 10 classes", X, y, 2)
    yield priced("digits, the eights", X, y == 8, 10)
    X, y = datasets.make_friedman1(3000, noise=2, random_state=0)
    yield priced("Friedman, 4 grades", X, np.digitize(y, np.quantile(y, [0.5, 0.8, 0.95])), 3)
    X, y = datasets.make_classification(
        4000, 25, n_informative=8, weights=[0.92], flip_y=0.03, random_state=0
    )
    yield priced("skewed clusters", np.exp(X / 2), y, 10)
    X, y = datasets.make_moons(800, noise=0.35, random_state=0)
    yield priced("moons and noise", np.c_[X, random.normal(size=(800, 4))], y, 5)
    Z, site = random.normal(size=(6000, 8)), random.integers(12, size=6000)
    odds = Z[:, 0] + (Z[:, 1] > 0.7) * (1 + Z[:, 2]) + np.sin(site) - np.abs(Z[:, 3]) - 2
    frame = pd.DataFrame(np.where(random.random(Z.shape) < 0.1, np.nan, Z**3))
    frame["site"] = [f"site {code}" for code in site]
    yield priced("rules, text and gaps", frame, random.random(6000) < expit(odds), 10)


def gaussian_sets() -> Iterator[CostSet]:
    for seed, shape in enumerate([(300, 2, 2), (1000, 5, 2), (2000, 8, 4), (10_000, 12, 2)]):
        yield priced(name(shape), *classes(shape, seed), 3)
