"""Count rows above every cut of their scores, for ROC and error-reject curves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.decision.loss import probabilities
from minrisk.inputs.labels import Label, encode
from minrisk.inputs.values import number
from minrisk.numerics import Array
from minrisk.numerics.blocks import BLOCK_NUMBERS, each_block, map_lanes
from minrisk.numerics.logs import first_best


def rates_at_cuts(scores: Array, positive: Array) -> tuple[Array, Array, Array]:
    """Falling thresholds from +inf, and the share of negatives and positives at or above each.

    Sorting values is several times faster than sorting indices, so each class is sorted on
    its own, and the two are merged in pieces that fit the cache.
    """
    runs = [scores[:0]] * 2

    def sort(sides: Iterable[slice]) -> None:
        for span in sides:
            for side in range(2)[span]:
                runs[side] = scores.compress(positive if side else ~positive)
                runs[side].sort()

    map_lanes(sort, 2, 1 if len(scores) > BLOCK_NUMBERS else 2)
    # Equal scores stay in one piece, because pieces are cut by value.
    stride = BLOCK_NUMBERS // 8
    borders = np.unique(np.concatenate([run[stride::stride] for run in runs]))
    edges = np.array([[0, *run.searchsorted(borders), len(run)] for run in runs])
    n, sizes = len(scores), edges[:, -1]
    table = np.empty((3, n + 1))
    table[:, 0] = np.inf, 0, 0
    distinct = np.ones(n + 1, dtype=bool)

    def merge(pieces: slice) -> None:
        for piece in range(len(borders) + 1)[pieces]:
            (a, b), (c, d) = edges[:, piece : piece + 2]
            values = np.concatenate([runs[0][a:b], runs[1][c:d]])
            order = values.argsort(kind="stable")[::-1]
            span = slice(n + 1 - b - d, n + 1 - a - c)
            cuts, fpr, tpr = table[:, span]
            cuts[:] = values.take(order)
            hits = (order >= b - a).cumsum()
            np.divide(hits + (sizes[1] - d), sizes[1], out=tpr)
            np.divide(np.arange(1, len(order) + 1) - hits + (sizes[0] - b), sizes[0], out=fpr)
            distinct[span][:-1] = cuts[:-1] != cuts[1:]

    each_block(merge, len(borders) + 1, 1)
    thresholds, fpr, tpr = table if distinct.all() else table.compress(distinct, axis=1)
    return thresholds, fpr, tpr


def weighted_rates(scores: Array, positive: Array, weights: Array) -> tuple[Array, Array, Array]:
    """`rates_at_cuts` for rows that count `weights` times."""
    counted = weights > 0
    cuts, group = np.unique(-scores[counted], return_inverse=True)
    false, true = (
        np.bincount(group + 1, (weights * side)[counted]).cumsum() for side in (~positive, positive)
    )
    return np.concatenate([[np.inf], -cuts]), false / false[-1], true / true[-1]


@dataclass(frozen=True)
class ErrorReject:
    """How the error rate falls as more of the doubtful rows are rejected.

    A row's doubt is 1 minus its largest posterior. At each of the `thresholds`, the rows with at
    least that doubt are rejected; `reject_rate` and `error_rate` are shares of all rows. If an
    error costs 1 and rejecting costs c, the best threshold is c (Chow's rule).
    """

    thresholds: Array
    reject_rate: Array
    error_rate: Array

    def best(self, reject_cost: float) -> int:
        """The index of the cheapest point when an error costs 1."""
        costs = self.error_rate + number(reject_cost, "reject_cost", 0) * self.reject_rate
        return int(first_best(-costs[:, None], relative=True)[0])


@documented("ErrorReject")
def error_reject(y: Any, P: Any, classes: Sequence[Label]) -> ErrorReject:
    """The error-reject curve of any classifier's probabilities `P`, whose columns are `classes`."""
    table = probabilities(P, classes).T.copy()
    chosen = first_best(table - 1, relative=True)
    wrong = chosen != encode(y, len(chosen)).codes_in(tuple(classes))
    # Adding up the other classes keeps doubts that 1 - max P would round to 0.
    table[chosen, np.arange(len(chosen))] = 0
    thresholds, *shares = rates_at_cuts(table.sum(axis=0), wrong)
    right_rejected, wrong_rejected = np.nan_to_num(shares)
    error = wrong.mean()
    rejected = (1 - error) * right_rejected + error * wrong_rejected
    return ErrorReject(thresholds, rejected, error * (1 - wrong_rejected))
