"""Distances between Gaussian classes, and the error bounds that they give."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.decision.model import BayesModel
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.labels import Label, position
from minrisk.messages import InputError, listed
from minrisk.numerics import Array
from minrisk.numerics.covariance import Covariance


@dataclass(frozen=True)
class Bound:
    """An upper bound on the minimum error rate of two classes with the priors P1 and P2.

    Attributes
    ----------
    bound : float
        P1^s · P2^(1-s) · exp(-distance).
    distance : float
        The Bhattacharyya or Chernoff distance between the two densities.
    s : float
        0.5 for the Bhattacharyya bound; for Chernoff's, the value that makes the bound least.
    """

    bound: float
    distance: float
    s: float


@documented("Bound")
def bhattacharyya(model: BayesModel, classes: Sequence[Label] | None = None) -> Bound:
    """The Bhattacharyya bound of two Gaussian `classes`, with their priors scaled to sum to 1."""
    return _bound_function(model, classes)(0.5)


@documented("Bound")
def chernoff(model: BayesModel, classes: Sequence[Label] | None = None) -> Bound:
    """The tightest Chernoff bound of two Gaussian `classes`; see `bhattacharyya`."""
    from scipy.optimize import minimize_scalar

    at = _bound_function(model, classes)

    def height(s: float) -> float:
        # The distance keeps the search going where the bound itself underflows.
        result = at(s)
        return math.log(result.bound) if result.bound else math.log(1e-320) - result.distance

    s = minimize_scalar(height, bounds=(0, 1), options={"xatol": 1e-10}).x
    return min(map(at, (float(s), 0.0, 1.0)), key=lambda result: result.bound)


@documented("(n, K) array")
def mahalanobis(model: BayesModel, X: Any) -> Array:
    """The distance (not squared) of each row from each Gaussian class, as (n, K)."""
    parts = _gaussians(model)
    return np.sqrt(
        model.each_block(X, lambda block: [g.measure(block).distance for g in parts], len(parts))
    )


def _gaussians(model: BayesModel) -> tuple[Gaussian, ...]:
    if not (gaussians := model.source.gaussians):
        raise InputError("This needs Gaussian classes.", "Fit the density 'qda', 'lda' or 'naive'.")
    return gaussians


def _bound_function(model: BayesModel, classes: Sequence[Label] | None) -> Callable[[float], Bound]:
    named = model.classes if classes is None else classes
    pair = [position(label, model.classes, "classes") for label in named]
    if len(set(pair)) != 2 or len(pair) != 2:
        raise InputError(
            "A bound is for two classes.",
            "Name two of {classes} with `classes`.",
            classes=listed(model.classes),
        )
    a, b = (_gaussians(model)[k] for k in pair)
    p, q = model.priors[pair] / model.priors[pair].sum()

    def at(s: float) -> Bound:
        mixed = Covariance((1 - s) * a.cov + s * b.cov, a.covariance.used)
        gap = np.square(mixed.whiten(a.mean - b.mean)).sum()
        volume = mixed.log_det - (1 - s) * a.covariance.log_det - s * b.covariance.log_det
        distance = float(s * (1 - s) * gap + volume) / 2
        return Bound(float(p**s * q ** (1 - s) * math.exp(-distance)), distance, s)

    return at
