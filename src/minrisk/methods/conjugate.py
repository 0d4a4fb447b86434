"""The Bayesian estimate of a Gaussian's mean when its spread is known."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.densities.gaussian import Gaussian, covariance_from
from minrisk.inputs.matrix import Schema
from minrisk.messages import InputError
from minrisk.numerics.covariance import Covariance


@dataclass(frozen=True)
class MeanEstimate:
    """The `posterior` of the mean, N(μ_n, Σ_n), and the `predictive` density N(μ_n, Σ + Σ_n)."""

    posterior: Gaussian
    predictive: Gaussian


def estimate_mean(
    X: Any, *, prior: Gaussian, var: Any = None, sd: Any = None, cov: Any = None
) -> MeanEstimate:
    """Update a Gaussian `prior` on the mean with rows of one class.

    Give the class's known spread as exactly one of `var`, `sd` and `cov`. A row with gaps
    counts with the columns that it has.

    Parameters
    ----------
    X : (n, d) array
    prior : Gaussian
    var, sd, cov
        As in `Gaussian`.

    Returns
    -------
    MeanEstimate

    Examples
    --------
    >>> estimate_mean([1, 2, 3], prior=Gaussian(0, var=1), var=1).posterior
    Gaussian(1.5, var=0.25)
    """
    if not isinstance(prior, Gaussian):
        raise InputError(
            "`prior` must be a Gaussian over the mean.", "Pass one such as Gaussian(0, var=1)."
        )
    known, schema = covariance_from(prior.size, var=var, sd=sd, cov=cov).matrix, Schema(prior.size)
    schema.refuse_infinity(rows := schema.rows(X))
    residuals = np.asarray(rows[:], dtype=np.float64) - prior.mean
    precision, pull = prior.covariance.precision.copy(), np.zeros(prior.size)
    seen = ~np.isnan(residuals)
    for pattern in np.unique(seen, axis=0) if not seen.all() else [np.ones(prior.size, dtype=bool)]:
        alike, block = (
            residuals[(seen == pattern).all(axis=1)][:, pattern],
            np.ix_(pattern, pattern),
        )
        each = Covariance(known[block]).precision
        precision[block] += len(alike) * each
        pull[pattern] += each @ alike.sum(axis=0)
    spread = Covariance(precision).precision
    mean = prior.mean + spread @ pull
    return MeanEstimate(*(Gaussian.of(mean, Covariance(c)) for c in (spread, spread + known)))
