"""The textbooks' four estimates of one class's density."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from minrisk.densities.gaussian import Gaussian
from minrisk.densities.kept_rows import Points
from minrisk.densities.parzen import Parzen
from minrisk.inputs.values import finite_array, number, whole
from minrisk.messages import InputError
from minrisk.methods.bandwidths import bandwidths
from minrisk.methods.conjugate import estimate_mean
from minrisk.numerics import Array
from minrisk.results import hidden


@dataclass(frozen=True)
class DensityEstimate:
    """One `method` with its settings or parameters, and its `densities` at any points asked for.

    For "bayes", `mean` and `mean_covariance` are the posterior of the mean, and `covariance` is
    that of a new row. It was `given` the prior on the mean, and the class's spread about it.
    """

    method: str
    pdf: Callable[[Array], Array] = hidden()
    mean: Array | None = None
    covariance: Array | None = None
    mean_covariance: Array | None = None
    bandwidth: Array | None = None
    window: str | None = None
    neighbours: int | None = None
    densities: Array | None = None
    given: tuple[Gaussian, Gaussian] | None = hidden()

    @property
    def name(self) -> str:
        """The method with its setting, as in "knn k=3"."""
        if self.bandwidth is not None:
            widths = self.bandwidth if np.ptp(self.bandwidth) else self.bandwidth[:1]
            return f"{self.method} h={','.join(f'{h:.4g}' for h in widths)}"
        return f"{self.method} k={self.neighbours}" if self.neighbours else self.method


def maximum_likelihood(X: Array) -> DensityEstimate:
    """The Gaussian whose covariance divides by n."""
    try:
        gaussian = Gaussian(X.mean(axis=0), cov=np.atleast_2d(np.cov(X.T, ddof=0)))
    except InputError:
        raise InputError(
            "The rows have a singular covariance, so no Gaussian is the most likely.",
            "Add rows, or `ignore` columns that are constant or follow from others.",
        ) from None
    return DensityEstimate("ml", gaussian.pdf, gaussian.mean, gaussian.cov)


def bayesian(X: Array, prior_mean: Any, prior_var: Any, var: Any) -> DensityEstimate:
    """A Gaussian of known spread `var`, with a Gaussian prior on its mean."""
    if any(value is None for value in (prior_mean, prior_var, var)):
        raise InputError(
            "The Bayesian estimate needs a prior on the mean, and the known variance.",
            "Give `prior_mean`, `prior_var` and `var`.",
        )
    mean = finite_array(prior_mean, "prior_mean").ravel()
    if len(mean) not in (1, d := X.shape[1]):
        raise InputError(
            "`prior_mean` does not match the features.",
            "Give one number, or one for each of {d} features.",
            d=d,
        )
    prior = Gaussian(np.broadcast_to(mean, d), **_spread(prior_var))
    found = estimate_mean(X, prior=prior, **_spread(var))
    new = found.predictive
    given = prior, Gaussian(new.mean, **_spread(var))
    return DensityEstimate("bayes", new.pdf, new.mean, new.cov, found.posterior.cov, given=given)


def _spread(value: Any) -> dict[str, Any]:
    return {"cov" if np.ndim(value := np.squeeze(value)) == 2 else "var": value}


def parzen(X: Array, bandwidth: Any = None, window: str = "gaussian") -> DensityEstimate:
    """By default, the bandwidth with the greatest leave-one-out likelihood."""
    if bandwidth is None:
        if not np.ptp(X, axis=0).all():
            raise InputError(
                "A column is constant, so no bandwidth can be chosen.", "Give `bandwidth`."
            )
        bandwidth = bandwidths([Points(X, X.std(axis=0))])[0]
        bandwidth *= math.sqrt(12) if window == "box" else 1  # A box of the same variance.
    for width in np.ravel(bandwidth).tolist():
        number(width, "bandwidth", 0, ends=False)
    density = Parzen(X, bandwidth=bandwidth, window=window)
    return DensityEstimate("parzen", density.pdf, bandwidth=density.bandwidth, window=window)


def nearest_neighbours(X: Array, neighbours: int | None = None) -> DensityEstimate:
    """k / nV, where V is the ball that reaches the k-th nearest row. By default k is √n."""
    n = len(X)
    k = round(math.sqrt(n)) if neighbours is None else whole(neighbours, "neighbours", 1, n)
    return DensityEstimate("knn", partial(_share_per_volume, X, k), neighbours=k)


def _share_per_volume(X: Array, k: int, points: Array) -> Array:
    from scipy.spatial import KDTree

    (n, d), radius = X.shape, KDTree(X).query(points, [k])[0][:, 0]
    with np.errstate(divide="ignore", over="ignore"):
        log_volume = d * np.log(math.sqrt(math.pi) * radius) - math.lgamma(d / 2 + 1)
        return np.exp(math.log(k / n) - log_volume)
