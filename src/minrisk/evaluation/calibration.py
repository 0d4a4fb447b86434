"""Whether posteriors mean what they say: reliability, log loss and the Brier score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from minrisk.decision.loss import probabilities
from minrisk.evaluation.intervals import wilson, z_value
from minrisk.inputs.cluster import is_lazy, summed
from minrisk.inputs.labels import Label, Priors, encode, position, prior_array
from minrisk.methods.weights import checked_weights
from minrisk.numerics import Array

# Unequal costs put the threshold near 0 or 1, so the bins narrow towards both ends.
EDGES = np.array([0, 0.001, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99, 0.999, 1])
_LEAST_POSTERIOR = np.finfo(float).eps
# Far off: beyond chance at this level, the odds are over twice those stated, plus a margin.
_SURE, _FACTOR, _MARGIN = 0.9999, 2.0, 0.02
FEW_EVENTS = 5
"""On fewer events than this, Wilson's lower limit is too high."""


@dataclass(frozen=True, repr=False)
class Calibration:
    """Stated probabilities against what happened, in the bins that hold any rows.

    Attributes
    ----------
    positive : label or None
        The class whose posteriors are binned. None pools those of every class, so that each
        row counts once for each class.
    bins : (B, 2) array
        The limits of each bin; the upper one belongs to the next.
    counts, predicted, observed : (B,) arrays
        The rows in each bin, their mean posterior, and the share that had the class.
    intervals : (B, 2) array
        Wilson's limits of `observed`, at the confidence `level`.
    log_loss, brier : float
        The mean of -ln P(true class), at most 36 a row; and of the squared errors summed over
        the classes, from 0 to 2.
    worst_bin : int or None
        The bin that misleads most, if any is far off: its odds are wrong by a factor above 2,
        and by more than chance.
    """

    positive: Label
    bins: Array
    counts: Array
    predicted: Array
    observed: Array
    intervals: Array
    level: float
    log_loss: float
    brier: float
    worst_bin: int | None

    def __repr__(self) -> str:
        lines = ["posterior           rows  predicted  observed"]
        rows = zip(self.bins, self.counts, self.predicted, self.observed, strict=True)
        lines += [f"{a:<5g} to {b:<5g} {n:9.0f}  {p:9.4f}  {o:8.4f}" for (a, b), n, p, o in rows]
        return "\n".join([*lines, f"log_loss {self.log_loss:.4g}, brier {self.brier:.4g}"])


@dataclass(frozen=True)
class BinnedPosteriors:
    """Sums over rows, apart for each true class so that priors can weigh them. Two add.

    `cells` is (3, K, B): the posteriors that were wrong, those that came true, and the sum of
    both. `scores` is (3, K): rows, log loss and squared error. `cells` holds one such table
    under each class that can be the positive one, or under None for all classes pooled.
    """

    classes: tuple[Label, ...]
    cells: dict[int | None, Array]
    scores: Array

    @classmethod
    def of(
        cls,
        classes: tuple[Label, ...],
        posterior: Array,
        truth: Array,
        weights: Array | None = None,
        positive: Label = None,
    ) -> Self:
        """One batch of (n, K) posteriors. With many classes, `positive` is chosen here."""
        K, B, truth = len(classes), len(EDGES) - 1, truth.astype(np.intp)
        weights = np.ones(len(truth)) if weights is None else weights
        binned: list[int | None] = [0, 1] if K == 2 else [None]
        if K != 2 and positive is not None:
            binned = [position(positive, classes, "positive")]
        cells: dict[int | None, Array] = {}
        for k in binned:
            columns = np.arange(K) if k is None else np.array([k])
            stated = posterior.T if k is None else posterior.T[k : k + 1]
            places = (truth + K * (truth == columns[:, None])) * B
            places += EDGES[1:-1].searchsorted(stated, "right")
            counts, sums = (
                np.bincount(places.ravel(), w.ravel(), 2 * K * B).reshape(2, K, B)
                for w in (np.broadcast_to(weights, stated.shape), weights * stated)
            )
            cells[k] = np.array([*counts, sums.sum(axis=0)])
        true = posterior[np.arange(len(truth)), truth]
        squares = np.maximum(np.einsum("nk,nk->n", posterior, posterior) - 2 * true + 1, 0)
        terms = (1, -np.log(np.maximum(true, _LEAST_POSTERIOR)), squares)
        return cls(classes, cells, np.array([np.bincount(truth, weights * t, K) for t in terms]))

    def __add__(self, other: "BinnedPosteriors") -> "BinnedPosteriors":
        cells = {k: table + other.cells[k] for k, table in self.cells.items()}
        return BinnedPosteriors(self.classes, cells, self.scores + other.scores)

    def calibration(
        self, priors: Priors = None, positive: Label = None, level: float = 0.95
    ) -> Calibration:
        """The table, as it would be if the classes had the shares `priors`."""
        totals = self.scores[0]
        shares = prior_array(priors, self.classes, totals)
        weights = np.divide(shares, totals, out=np.zeros(len(totals)), where=totals > 0)
        if positive is not None:
            k: int | None = position(positive, self.classes, "positive")
        else:
            k = None if None in self.cells else int(shares[1] <= shares[0])
        used = weights @ self.cells[k][:2].sum(axis=0) > 0
        cells = self.cells[k][..., used] * (weights > 0)[:, None]
        (wrong, right, stated), hits = weights @ cells, cells[1].sum(axis=0)
        counts = cells[:2].sum(axis=(0, 1))
        # Priors multiply the odds of a bin's raw share, and so of its limits. A bin with no rows
        # on one side borrows that side's weight from the whole table.
        padded = cells[:2] + 1e-9 * cells[:2].sum(axis=2, keepdims=True) + 1e-100
        light, heavy = weights @ padded / padded.sum(axis=1)

        def limits(confidence: float) -> Array:
            raw = np.clip(wilson(hits, counts, z_value(confidence)), 0, 1)
            return np.transpose(heavy * raw / (heavy * raw + light * (1 - raw)))

        predicted, observed = stated / (wrong + right), right / (wrong + right)
        low, high = limits(_SURE).T
        far = _far_above(low, predicted) & (hits >= FEW_EVENTS)
        far |= _far_above(1 - high, 1 - predicted) & (counts - hits >= FEW_EVENTS)
        _, log_loss, brier = self.scores @ weights
        return Calibration(
            None if k is None else self.classes[k],
            np.column_stack([EDGES[:-1], EDGES[1:]])[used],
            counts,
            predicted,
            observed,
            limits(level),
            level,
            float(log_loss),
            float(brier),
            int((far * np.abs(right - stated)).argmax()) if far.any() else None,
        )


def _far_above(share: Array, stated: Array) -> Array:
    """Compares odds without dividing, as either may be certain."""
    return share * (1 - stated) > (1 - share) * (_FACTOR * stated + _MARGIN * (1 - stated))


def calibration(
    y: Any,
    P: Any,
    classes: Sequence[Label],
    *,
    positive: Label = None,
    priors: Priors = None,
    weights: Any = None,
    level: float = 0.95,
) -> Calibration:
    """Check any classifier's probabilities against the labels of rows that it was not fitted on.

    Parameters
    ----------
    y, P : (n,) labels and (n, K) probabilities
    classes : sequence of labels
        The columns of `P`.
    positive : label, optional
        The class whose probabilities are binned. By default the rarer of two, or all of many.
    priors, weights, level
        As in `evaluate`.

    Returns
    -------
    Calibration

    Examples
    --------
    >>> calibration(list("aaab"), [[0.75, 0.25]] * 4, ["a", "b"]).observed
    array([0.25])
    """
    names, lazy = tuple(classes), is_lazy(P)

    def batch(P: Any, y: Any, weights: Any, _: object) -> BinnedPosteriors:
        table = probabilities(P, names)
        truth = encode(y, len(table)).codes_in(names)
        weights = checked_weights(weights, len(table), partition=lazy)
        return BinnedPosteriors.of(names, table, truth, weights, positive)

    return summed(batch, P, y, weights).calibration(priors, positive, level)
