"""Tell copies of a row from rows that are equal by chance."""

import numpy as np

from minrisk.inputs.sample import Sample
from minrisk.numerics import Array

# A row that recurs more often than this, or than 1 in 100, is a common value and no copy.
_MOST_COPIES = 12
_LEAST_SHARE = 0.05
_TIMES_CHANCE = 20
_GOLDEN, _MIXER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)


def copy_groups(sample: Sample) -> Array | None:
    """A code for each row that its copies share; None unless copies are too many to be chance.

    A model that is tested on a copy of a training row looks better than it is. Rows that merely
    tie, as they do in a few rounded or categorical columns, will tie with new rows too.
    """
    X, codes, n = sample.X.array(), sample.y.codes, len(sample)
    keys, enough = _GOLDEN * codes, np.maximum(_LEAST_SHARE * sample.y.counts, 5)
    for j, column in enumerate(X.T, 1):
        keys = (keys ^ (keys >> 29) ^ _comparable(column).view(np.uint64)) * _MIXER
        # The first few columns mostly tell all rows apart.
        if j.bit_count() == 1 and 2 * np.count_nonzero(np.diff(np.sort(keys)) == 0) < enough.min():
            return None
    _, first, groups, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    suspect = (sizes > 1) & (sizes <= max(_MOST_COPIES, n // 100))
    copied = np.bincount(codes, suspect[groups], len(sample.classes))
    if not (copied >= enough).any():
        return None
    by_column = [_tie_chance(column) for column in _comparable(X[first]).T]
    chance = np.square(sample.y.counts).sum() / 2 * np.prod(by_column)
    if (sizes * (sizes - 1) / 2)[suspect].sum() < _TIMES_CHANCE * chance:
        return None
    return np.where(suspect[groups], groups, len(sizes) + np.arange(n))


def _comparable(values: Array) -> Array:
    """Equal values with equal bits: one zero, and one number for every gap."""
    values = values + 0.0
    values[np.isnan(values)] = np.e
    return values


def _tie_chance(column: Array) -> float:
    """How likely two rows are to agree in a column, judged from rows that are all distinct."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) < 2:
        return 1.0
    # Distinct rows of one column never agree, but its step shows how finely it was rounded.
    by_step = np.diff(values).min() / (2 * np.sqrt(np.pi) * column.std())
    return float(np.clip(counts @ (counts - 1) / len(column) ** 2, min(by_step, 1), 1))
