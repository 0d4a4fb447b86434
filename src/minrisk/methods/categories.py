"""How often each class has each category, and the densities that follow from that."""

from collections.abc import Mapping

import numpy as np

from minrisk.inputs.sample import Sample
from minrisk.numerics import Array

CategoryCounts = Mapping[int, Array]
"""For the position of each categorical column, its (K, categories) counts."""


def category_counts(sample: Sample) -> CategoryCounts:
    """The weight of each class's rows in each category."""
    K, counts = len(sample.classes), {}
    for j, texts in sample.schema.categories.items():
        cells = np.fmax(sample.X.column(j) + 1, 0).astype(np.intp)  # Gaps come first.
        cells *= K
        cells += sample.y.codes
        found = np.bincount(cells, sample.weights, K * (len(texts) + 1))
        counts[j] = found.reshape(-1, K)[1:].T.astype(np.float64)
    return counts


def category_shares(counts: Array, smoothing: float) -> Array:
    """One column's probabilities by class; the same for all classes if one has no values."""
    if not counts.any(axis=1).all():
        counts = np.tile(counts.sum(axis=0), (len(counts), 1))
    # A fold may lack a category altogether. It is then as good as missing: equal in all classes.
    known = counts.any(axis=0)
    table = np.where(known, counts + smoothing, 0.0)
    table[~table.any(axis=1)] = known if known.any() else 1
    return np.where(known, table / table.sum(axis=1, keepdims=True), 1e-12)
