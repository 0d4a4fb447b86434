"""Which shares of new rows are further from the training rows' than chance and priors explain."""

import math
from statistics import NormalDist

import numpy as np

from minrisk.numerics import Array
from minrisk.numerics.deciles import BELOW, UP_TO, ColumnSummary

_FALSE_ALARMS = 0.05
# A share must move by this much beyond chance, or a large file would show every trifle.
_MARGIN = 0.01
# A class that is known from no row could be anything.
_FEWEST_ROWS = 0.01


def plausible(shares: Array, noise: float, comparisons: int) -> tuple[Array, Array]:
    """The least and greatest shares that another sample of the same population could have.

    `noise` is 1/n + 1/m for samples of n and m rows. The arcsine of a share's root has a variance
    that does not depend on the share; a row of slack keeps that true near 0 and 1.
    """
    reach = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / comparisons) * math.sqrt(noise) / 2

    def limit(side: int) -> Array:
        angle = np.arcsin(np.sqrt(np.clip(shares + side * noise, 0, 1))) + side * reach
        return np.sin(angle.clip(0, math.pi / 2)) ** 2 + side * _MARGIN

    return limit(-1), limit(1)


def with_ties(shares: Array) -> Array:
    """A summary's shares, followed by those of the rows that equal each edge."""
    return np.concatenate([shares, shares[..., UP_TO] - shares[..., BELOW]], axis=-1)


def moved_columns(training: ColumnSummary, new: ColumnSummary) -> Array:
    """Mark the columns that no one mix of the training classes explains.

    The worst columns are set aside, and the mix found again, until it suits all the others. So a
    column in a wrong unit cannot drag the mix away and put the blame on them.
    """
    known, seen = with_ties(training.shares), with_ties(new.pooled)
    mix, moved = training.weights / training.weights.sum(), np.zeros(len(seen), dtype=bool)
    # A column has about as many distinct shares as edges, and one for gaps.
    comparisons = training.edges.size + len(seen)

    def noise_of(mix: Array) -> float:
        return float(1 / new.rows[0] + mix**2 @ (1 / np.maximum(training.rows, _FEWEST_ROWS)))

    def excess(mix: Array, low: Array, high: Array) -> Array:
        expected = np.tensordot(mix, known[:, ~moved], 1)
        return np.maximum(low - expected, expected - high).max(axis=1, initial=0)

    noise = noise_of(mix)
    while excess(mix, *(limits := plausible(seen[~moved], noise, comparisons))).any():
        mix = _nearest_mix(known[:, ~moved], *limits)
        if (worst := (left := excess(mix, *limits)).max()) < _MARGIN / 100:
            break
        # A mix that leans on a small class is less well known, and is judged again as such.
        if noise_of(mix) > 1.05 * noise:
            noise = noise_of(mix)
        else:
            moved[~moved] = left > worst / 2
    return moved


def _nearest_mix(known: Array, low: Array, high: Array) -> Array:
    """The class shares that leave the columns least outside their limits, in total."""
    from scipy import sparse
    from scipy.optimize import linprog

    K, d, _ = known.shape
    terms, bounds = np.concatenate([known, -known], axis=2), np.hstack([high, -low])
    # A limit that every class keeps is kept by any mix.
    columns, places = np.nonzero(terms.max(axis=0) > bounds)
    slack = sparse.eye_array(d, format="csr")[columns]
    matrix = sparse.hstack([sparse.csr_array(terms[:, columns, places].T), -slack])
    is_slack = np.r_[np.zeros(K), np.ones(d)]
    return linprog(is_slack, matrix, bounds[columns, places], [1 - is_slack], [1]).x[:K]
