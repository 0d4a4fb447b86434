"""Parzen bandwidths by leave-one-out likelihood."""

import math
from collections.abc import Sequence

import numpy as np

from minrisk.densities.kept_rows import Points
from minrisk.numerics import Array

SEARCH_ROWS = 4_000
SEARCH_QUERIES = 500

# In more columns, classes with different bandwidths differ by that factor to the power d, which
# swamps the data. They then share one.
_OWN_BANDWIDTH_WIDTH = 3
_OWN_BANDWIDTH_ROWS = 20
_SHAPE_WIDTH = 32


def bandwidths(classes: Sequence[Points]) -> Array:
    """(K, d) bandwidths for classes whose points are in units of the columns' scales."""
    curves = [_Likelihood(points) for points in classes]
    unit = classes[0].unit.copy()
    if (shape := _shape([curve for curve in curves if curve.distinct > 1])) is not None:
        unit[unit > 0] *= shape
        curves = [_Likelihood(Points(p.rows, unit, p.weights)) for p in classes]
    known, d = [curve for curve in curves if curve.distinct > 1], curves[0].d
    own = [d <= _OWN_BANDWIDTH_WIDTH and curve.distinct >= _OWN_BANDWIDTH_ROWS for curve in curves]
    shared = _peak(known) if known and not all(own) else 1.0
    factors = [_peak([c]) if alone else shared for c, alone in zip(curves, own, strict=True)]
    return np.outer(factors, unit)


def _shape(curves: Sequence["_Likelihood"]) -> Array | None:
    """The columns' relative bandwidths, if they raise the likelihood by more than BIC asks.

    A column with several modes needs a narrower window than its spread suggests.
    """
    votes = sum(curve.votes.sum() for curve in curves)
    if not curves or not 1 < (d := curves[0].d) <= min(_SHAPE_WIDTH, votes / 10):
        return None
    common = _peak(curves)
    # Ties would pull a column's bandwidth to 0.
    rows = np.concatenate([curve.points for curve in curves])
    tied = np.array([np.unique(x, return_counts=True)[1].max() for x in rows.T]) > 0.05 * len(rows)
    widths, heights = np.full(d, common), list[float]()
    while len(heights) < 2 or (len(heights) < 20 and heights[-1] - heights[-2] > 1e-3 * votes):
        steps = [curve.step(widths) for curve in curves]
        heights.append(sum(height for height, _ in steps))
        widths = np.sqrt(np.maximum(sum(squares for _, squares in steps) / votes, 0))
        widths = np.where(tied, common, np.maximum(widths, common / 20))
    return widths / common if heights[-1] - heights[0] > (d - 1) * math.log(votes) / 2 else None


class _Likelihood:
    """The leave-one-out log likelihood of one class as a function of log bandwidth.

    A row's exact copies are left out with it, or they would pull the bandwidth to 0. Ties in some
    columns only would do the same. So a value that a share p of the rows have is taken to cover an
    interval of about 2p scales, and a narrower window raises its likelihood no further.
    """

    def __init__(self, points: Points) -> None:
        _, first, copies = np.unique(
            points.rows[:, points.used], axis=0, return_index=True, return_inverse=True
        )
        self.distinct, self.d = len(first), points.scaled.shape[1]
        if self.distinct < 2:
            return
        order = np.random.default_rng(1).permutation(first.argsort())[:SEARCH_ROWS]
        some = Points(points.scaled[first[order]], 1, np.bincount(copies, points.weights)[order])
        # The best bandwidth for all rows is smaller than that for a sample, by a known rate.
        self.thinning = math.log(self.distinct / len(order)) / (self.d + 4)
        closeness = some.closeness(some.scaled[:SEARCH_QUERIES])
        np.fill_diagonal(closeness, -np.inf)
        nearest = closeness.max(axis=1)
        self.ceiling = _rounding_ceiling(nearest, points)
        # One far outlier would otherwise set the bandwidth for all.
        near = nearest >= min(-4.5, 25 * np.quantile(nearest, 0.1, method="higher"))
        self.nearest, self.rest = nearest[near], (closeness - nearest[:, None])[near]
        self.weights, self.votes = some.weights, some.weights[:SEARCH_QUERIES][near]
        self.points, self.queries = some.scaled, np.flatnonzero(near)
        shared = np.column_stack([_tied_share(column) for column in some.scaled.T])
        self.finest = np.minimum(2 * shared[self.queries], _reference(len(order), self.d))

    def step(self, widths: Array) -> tuple[float, Array]:
        """EM on a bandwidth per column: the log likelihood, and the expected squared gaps."""
        some = Points(self.points, widths * math.exp(self.thinning))
        queries = some.scaled[self.queries]
        shares = some.closeness(queries)
        shares[np.arange(len(queries)), self.queries] = -np.inf
        top = shares.max(axis=1)
        shares = np.exp(np.maximum(shares - top[:, None], -60)) * self.weights
        sums = shares.sum(axis=1)
        first, second = (shares @ some.scaled**p / sums[:, None] for p in (1, 2))
        squares = self.votes @ (second - 2 * first * queries + queries**2) * widths**2
        return float(self.votes @ (np.log(sums) + top - np.log(widths).sum())), squares

    def __call__(self, log_factor: float) -> float:
        log_factor += self.thinning
        precision = math.exp(-2 * log_factor)
        sums = np.exp(np.maximum(self.rest * precision, -60)) @ self.weights
        volumes = np.log(np.maximum(self.finest, math.exp(log_factor))).sum(axis=1)
        return float(self.votes @ (np.log(sums) + self.nearest * precision - volumes))


def _tied_share(column: Array) -> Array:
    """For each row, the share of the rows that repeat its value."""
    _, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    return (counts[places] - 1) / len(column)


def _reference(count: float, d: int) -> float:
    """The normal reference rule."""
    return float(1.06 * count ** (-1 / (d + 4)))


def _rounding_ceiling(nearest: Array, points: Points) -> float:
    """The widest sensible bandwidth for rows that were rounded to a grid; inf for other rows.

    On a grid, leaving out a row's copies leaves a hole that only too wide a window can cross.
    """
    count, step = points.weights.sum(), nearest.max()
    on_grid = (nearest >= step * (1 + 1e-3)).sum() > max(2, len(nearest) / 3)
    if not on_grid or count < 1.5 * len(np.unique(points.scaled, axis=0)):
        return math.inf
    # The normal reference rule, but wide enough to leave no dip between grid points.
    return max(_reference(count, points.scaled.shape[1]), 0.6 * math.sqrt(max(0, -2 * step)))


def _peak(curves: Sequence[_Likelihood]) -> float:
    from scipy.optimize import minimize_scalar

    best = minimize_scalar(
        lambda t: -sum(c(t) for c in curves), bounds=(-9, 2), options={"xatol": 0.002}
    )
    return min(math.exp(round(best.x, 3)), max(c.ceiling for c in curves))
