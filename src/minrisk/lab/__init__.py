"""The data of the Bayes and Fisher lab of pattern-recognition courses."""

from pathlib import Path

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.densities.gaussian import Gaussian
from minrisk.numerics import Array

FOLDER = Path(__file__).parent


def _read(name: str) -> Array:
    return np.loadtxt(FOLDER / name, dtype=str, delimiter=",", skiprows=1, encoding="utf-8")


def cell_model() -> BayesModel:
    """Normal cells N(-2, 0.25) and abnormal cells N(2, 4), with priors 0.9 and 0.1."""
    densities = {"normal": Gaussian(-2, var=0.25), "abnormal": Gaussian(2, var=4)}
    return BayesModel(densities, {"normal": 0.9, "abnormal": 0.1})


def cell_loss() -> Loss:
    """A missed abnormal cell costs 2, and a false alarm 4."""
    return Loss.binary(positive="abnormal", negative="normal", miss=2, false_alarm=4)


def cells() -> Array:
    """The 24 unlabelled observations, as (24,)."""
    return _read("cells.csv").astype(float)


def labelled_cells() -> tuple[Array, Array]:
    """26 normal and 9 abnormal values and their labels, both as (35,)."""
    table = _read("cells-labelled.csv")
    return table[:, 0].astype(float), table[:, 1]


def fisher_samples() -> tuple[Array, Array]:
    """Two classes of 36 points, as (72, 3), and their labels 1 and 2, as (72,)."""
    table = _read("fisher-train.csv")
    return table[:, :3].astype(float), table[:, 3].astype(int)


def fisher_queries() -> Array:
    """The five points to classify, as (5, 3)."""
    return _read("fisher-query.csv").astype(float)
