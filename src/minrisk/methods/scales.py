"""How fine and how wide each column is."""

from contextlib import suppress
from typing import Any

import numpy as np

from minrisk.inputs.sample import Sample
from minrisk.methods.gaussians import GaussianEstimate
from minrisk.numerics import Array


def _some_rows(sample: Sample) -> slice:
    return slice(None, None, 1 + len(sample) // 20_000)


def pooled_variances(start: GaussianEstimate) -> Array:
    """Each column's variance within the classes; 0 if it is not used."""
    roles = start.plan.roles
    variances = start.moments.squares.sum(axis=0) / start.moments.count.sum()
    return np.where(roles.flat, roles.flat_variance, variances) * roles.used


def column_scales(sample: Sample, start: GaussianEstimate) -> Array:
    """Each column's spread within the classes, not inflated by outliers; 0 if it is not used."""
    sd, rows = np.sqrt(pooled_variances(start)), _some_rows(sample)
    X, codes = np.array(sample.X.rows[rows], dtype=np.float64), sample.y.codes[rows]
    for j in np.flatnonzero(start.plan.roles.varying):
        seen = ~np.isnan(X[:, j])
        groups = [X[seen & (codes == k), j] for k in np.unique(codes[seen])]
        deviations = np.concatenate([np.abs(x - np.median(x)) for x in groups] or [[0]])
        # Nine in ten normal values lie within 1.645 standard deviations.
        bulk = np.quantile(deviations, 0.9) / 1.645
        sd[j] = bulk if 0 < 3 * bulk < sd[j] else sd[j]
    return sd


def variance_floor(sample: Sample, start: GaussianEstimate) -> Array:
    """The least variance that a component may have in each column.

    Where values repeat it is that of rounding to their usual step; a density narrower than
    that would only describe the rounding.
    """
    variances = np.square(column_scales(sample, start))
    floor = 1e-9 * variances
    for j, column in enumerate(np.asarray(sample.X.rows[_some_rows(sample)], dtype=np.float64).T):
        values = np.unique(column := column[~np.isnan(column)])
        if 1 < len(values) < 0.8 * len(column):
            floor[j] = np.clip(
                np.median(np.diff(values)) ** 2 / 12, 1e-4 * variances[j], variances[j] / 4
            )
    return floor


def at_least(covariances: Array, floor: Array) -> Array:
    """Raise any direction of a stack of covariances that is narrower than `floor`."""
    used = floor > 0
    block: Any = ... if used.all() else (slice(None), *np.ix_(used, used))
    scale = np.sqrt(np.outer(floor[used], floor[used]))
    scaled = covariances[block] / scale
    # Nearly always none is too narrow, and a factorisation shows that at a fraction of the cost.
    with suppress(np.linalg.LinAlgError):
        np.linalg.cholesky(scaled - np.eye(len(scale)))
        return covariances
    values, axes = np.linalg.eigh(scaled)
    raised = covariances.copy()
    raised[block] += axes * np.maximum(1 - values, 0)[:, None, :] @ axes.transpose(0, 2, 1) * scale
    return raised
