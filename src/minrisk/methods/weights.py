"""The one rule for weights: whole numbers are repeated rows, and any others are importance."""

from dataclasses import replace
from typing import Any

import numpy as np

from minrisk.inputs.sample import Sample
from minrisk.inputs.values import row_weights
from minrisk.messages import InputError
from minrisk.numerics import Array


def are_counts(weights: Array | None) -> bool:
    """Whether the weights are whole numbers, or absent."""
    return weights is None or not (weights % 1).any()


def scaled_weights(weights: Array | None) -> Array | None:
    """Counts as they are; importance weights with a mean of 1 over the rows that have any."""
    if weights is None or are_counts(weights):
        return weights
    shares = weights / weights.max()
    scaled = shares * (np.count_nonzero(shares) / shares.sum())
    # One that lands on a whole number would pass for a count, so it moves by its last bit.
    return np.where((scaled > 1) & (scaled % 1 == 0), np.nextafter(scaled, 0), scaled)


def weighed(sample: Sample, *, partition: bool = False) -> Sample:
    """The sample with `checked_weights`, and with none if all of them are 1."""
    weights = checked_weights(sample.weights, len(sample), partition=partition)
    return replace(sample, weights=None if weights is None or (weights == 1).all() else weights)


def refuse_importance(weights: Array | None) -> None:
    """Refuse a batch whose weights are not counts, since their scale depends on all the rows."""
    if not are_counts(weights):
        raise InputError(
            "Weights that are not whole numbers are relative to all rows, so they cannot be "
            "added up in batches or partitions.",
            "Give whole counts, or give all rows at once, in memory.",
        )


def checked_weights(weights: Any, n: int, *, partition: bool = False) -> Array | None:
    """The `scaled_weights` of what the user passed for `n` rows, which may be one `partition`."""
    checked = row_weights(weights, n)
    if partition:
        refuse_importance(checked)
    return scaled_weights(checked)
