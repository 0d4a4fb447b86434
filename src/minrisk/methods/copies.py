"""Tell copies of a row from rows that are equal by chance."""

import numpy as np

from minrisk.inputs.sample import Sample
from minrisk.numerics import Array

# A row that recurs more often than this, or than 1 in 100, is a common value and no copy.
_MOST_COPIES = 12
_LEAST_SHARE = 0.05
_TIMES_CHANCE = 20


def copy_groups(sample: Sample) -> Array | None:
    """A code for each row that its copies share; None unless copies are too many to be chance.

    A model that is tested on a copy of a training row looks better than it is. Rows that merely
    tie, as they do in a few rounded or categorical columns, will tie with new rows too.
    """
    X, codes, n = np.nan_to_num(sample.X.array(), nan=np.e), sample.y.codes, len(sample)
    keys = np.full(n, 0x9E3779B97F4A7C15, dtype=np.uint64) * codes
    for column in X.T:
        keys = (keys ^ (keys >> 29) ^ (column + 0.0).view(np.uint64)) * np.uint64(
            0xBF58476D1CE4E5B9
        )
    _, first, groups, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    suspect = (sizes > 1) & (sizes <= max(_MOST_COPIES, n // 100))
    copied = np.bincount(codes, suspect[groups], len(sample.classes))
    if not (copied >= np.maximum(_LEAST_SHARE * sample.y.counts, 5)).any():
        return None
    chance = np.square(sample.y.counts).sum() / 2 * np.prod(list(map(_tie_chance, X[first].T)))
    if (sizes * (sizes - 1) / 2)[suspect].sum() < _TIMES_CHANCE * chance:
        return None
    return np.where(suspect[groups], groups, len(sizes) + np.arange(n))


def _tie_chance(column: Array) -> float:
    """How likely two rows are to agree in a column, judged from rows that are all distinct."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) < 2:
        return 1.0
    # Distinct rows of one column never agree, but its step shows how finely it was rounded.
    by_step = np.diff(values).min() / (2 * np.sqrt(np.pi) * column.std())
    return float(np.clip(counts @ (counts - 1) / len(column) ** 2, min(by_step, 1), 1))
