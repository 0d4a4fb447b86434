"""Confidence intervals for rates and weighted sums of rates."""

import math
from bisect import bisect_right
from statistics import NormalDist

import numpy as np

from minrisk.inputs.values import number
from minrisk.numerics import Array

Interval = tuple[float, float]


def z_value(level: float) -> float:
    """The normal quantile for a two-sided interval."""
    return NormalDist().inv_cdf((1 + number(level, "level", 0, 1, ends=False)) / 2)


def wilson(hits: Array, total: float, z: float) -> tuple[Array, Array]:
    """Wilson's limits, which stay honest when there are few hits or none."""
    centre = (hits + z * z / 2) / (total + z * z)
    half = z * np.sqrt(np.maximum(hits * (total - hits), 0) / total + z * z / 4) / (total + z * z)
    return centre - half, centre + half


def allowed_errors(rows: int, cap: float, level: float) -> int:
    """The most errors in `rows` that show a true rate under `cap`; -1 if even none would not."""
    from scipy.special import bdtr

    return bisect_right(range(rows + 1), 1 - level, key=lambda k: bdtr(k, rows, cap)) - 1


def rows_needed(cap: float, level: float) -> int:
    """The fewest rows in which no error at all shows a true rate under `cap`."""
    return math.ceil(math.log1p(-level) / math.log1p(-cap))


def effective_rows(weights: Array) -> float:
    """How many equal, independent rows say as much as units of these weights (Kish)."""
    return float(weights.sum() ** 2 / (weights @ weights))


def mean_cost(counts: Array, costs: Array, shares: Array, level: float) -> tuple[float, Interval]:
    """The mean of `costs` over strata with the given `shares`; each row is one stratum.

    The interval adds up the Wilson intervals of each cost's rate in squares (the method of
    variance estimates recovery), so a costly error that was never seen still widens it.
    """
    z, mean, down, up = z_value(level), 0.0, 0.0, 0.0
    for row, prices, share in zip(counts, costs, shares, strict=True):
        if not share:
            continue
        if not (total := row.sum()):
            return np.nan, (np.nan, np.nan)
        # With many classes nearly every outcome is unseen, and has the price of the one before.
        values, seen = np.unique(prices[np.diff(prices, prepend=np.nan) != 0]), np.flatnonzero(row)
        hits = np.bincount(values.searchsorted(prices[seen]), row[seen], len(values))
        mean += share * (values @ hits) / total
        moves = (
            share
            * (values - values[hits.argmax()])
            * (np.array(wilson(hits, total, z)) - hits / total)
        )
        down += np.square(moves.min(axis=0)).sum()
        up += np.square(moves.max(axis=0)).sum()
    low, high = np.clip([mean - np.sqrt(down), mean + np.sqrt(up)], costs.min(), costs.max())
    return float(mean), (float(low), float(high))
